"""The synthetic insurance portfolio on which speed is measured."""

import sys

import numpy as np
import pandas as pd

INTEGER_SPANS = (4, 10, 20, 50, 80, 200)
LEVEL_COUNTS = (2, 3, 5, 8, 12, 31)
PREDICTORS = tuple(
    f"{letter}{number:02}"
    for letter, count in (("x", 8), ("k", 6), ("c", 6))
    for number in range(1, count + 1)
)


def make_portfolio(rows: int, seed: int = 1, missing: float = 0.0) -> pd.DataFrame:
    """Eight continuous, six integer and six categorical predictors, an exposure, three targets.

    `missing` is the share of cells blanked in four of the predictors.
    """
    rng = np.random.default_rng(seed)
    continuous = rng.normal(size=(rows, 8)).T
    continuous[1] += 0.7 * continuous[0]
    continuous[3] += 0.5 * continuous[2]
    integers = [rng.integers(0, span, rows) for span in INTEGER_SPANS]
    codes = [rng.integers(0, count, rows) for count in LEVEL_COUNTS]
    level_rng = np.random.default_rng(0)
    by_level = sum(level_rng.normal(0, 0.4, LEVEL_COUNTS[at])[codes[at]] for at in (2, 4, 5))
    risk = 0.8 * continuous[0] - 0.5 * continuous[2]
    risk += 0.9 * (continuous[4] > 0.5) * (integers[1] < 4)
    risk += 0.4 * np.sin(2 * continuous[5])
    risk += 0.01 * (integers[3] - 25)
    risk += by_level
    labels = np.array([f"L{code:02}" for code in range(max(LEVEL_COUNTS))])
    columns = [*continuous.round(4), *integers, *(labels[each] for each in codes)]
    frame = pd.DataFrame(dict(zip(PREDICTORS, columns, strict=True)))
    frame["exposure"] = exposure = rng.uniform(0.05, 1, rows).round(3)
    frame["lapse"] = np.where(rng.random(rows) < 1 / (1 + np.exp(1 - risk)), "yes", "no")
    frame["claims"] = rng.poisson(exposure * np.exp(0.4 * risk - 1.5))
    frame["cost"] = (rng.gamma(2, np.exp(6 + 0.3 * risk) / 2) + 0.01).round(2)
    if missing:
        for name in ("x01", "x03", "k04", "c05"):
            frame.loc[rng.random(rows) < missing, name] = None
    return frame


if __name__ == "__main__":
    make_portfolio(int(sys.argv[1]), missing=float(sys.argv[2])).to_csv(sys.argv[3], index=False)

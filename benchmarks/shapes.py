"""Seeded, synthetic tables in five shapes that the portfolio lacks. The target is always `y`.

python -m benchmarks.shapes SHAPE ROWS OUT.csv [--seed N]
"""

import argparse
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.processes import measure

TARGET = "y"
Draw = tuple[np.ndarray, dict[str, np.ndarray]]  # the numeric predictors, and the other columns


def _answers(rng: np.random.Generator, log_odds: np.ndarray) -> np.ndarray:
    return np.where(rng.logistic(size=len(log_odds)) < log_odds, "yes", "no")


def _wide(rng: np.random.Generator, rows: int) -> Draw:
    """Three predictors that matter among 2,000."""
    x = rng.standard_normal((rows, 2000))
    return x, {TARGET: _answers(rng, x[:, :3] @ [1.5, -1, 1])}


def _classes(rng: np.random.Generator, rows: int, count: int = 26) -> Draw:
    """Each class is a cloud around its own centre in 16 dimensions."""
    centres, member = rng.standard_normal((count, 16)), rng.integers(count, size=rows)
    return rng.normal(centres[member]), {TARGET: np.char.mod("c%d", member)}


def _postcode(rng: np.random.Generator, rows: int) -> Draw:
    """Eight numbers, and a category of 2,000 levels that each shift the odds a little."""
    x, level = rng.standard_normal((rows, 8)), rng.integers(2000, size=rows)
    shifts = rng.normal(-1, 0.5, 2000)
    answers = _answers(rng, x[:, :2] @ [1, -0.5] + shifts[level])
    return x, {"postcode": np.char.mod("PC%04d", level), TARGET: answers}


def _rare(rng: np.random.Generator, rows: int) -> Draw:
    """17 events in 10,000 rows. 85% of them stand out in six of the 30 predictors."""
    x, rank = rng.standard_normal((rows, 30)), rng.permutation(rows)
    events = round(rows * 17 / 10_000)
    marked = rank < int(0.85 * events)
    x[marked, :6] += rng.normal(2.5, 2, (marked.sum(), 6))
    return x, {TARGET: (rank < events).astype(int)}


def _skewed(rng: np.random.Generator, rows: int) -> Draw:
    """Log-normal amounts, which depend on two of 20 predictors."""
    x = rng.standard_normal((rows, 20))
    return x, {TARGET: rng.lognormal(7 + x[:, :2] @ [0.5, -0.3], 1.2).round(2)}


SHAPES: dict[str, Callable[..., Draw]] = {
    "wide": _wide,
    "classes": _classes,
    "postcode": _postcode,
    "rare": _rare,
    "skewed": _skewed,
}


def make_shape(shape: str, rows: int, seed: int = 1, **options: int) -> pd.DataFrame:
    """`classes` takes their `count` as an option."""
    x, others = SHAPES[shape](np.random.default_rng(seed), rows, **options)
    numbers = pd.DataFrame(x.round(4), columns=[f"x{at}" for at in range(x.shape[1])])
    return pd.concat([numbers, pd.DataFrame(others)], axis=1)


@contextmanager
def shape_file(shape: str, rows: int, seed: int = 1) -> Iterator[Path]:
    """Written by another process, because a child's peak memory starts from its parent's."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / f"{shape}.csv"
        measure(sys.executable, "-m", "benchmarks.shapes", shape, rows, path, "--seed", seed)
        yield path


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shape", choices=SHAPES)
    parser.add_argument("rows", type=int)
    parser.add_argument("out", type=Path)
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    make_shape(arguments.shape, arguments.rows, arguments.seed).to_csv(arguments.out, index=False)


if __name__ == "__main__":
    main()

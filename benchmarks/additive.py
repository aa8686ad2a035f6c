"""The additive model beside InterpretML's EBM and our boosting: python -m benchmarks.additive

Each has its defaults, is fitted to the same synthetic rows, and is judged on 50,000 more. EBM
needs the package interpret-core, which Leafwise does not depend on. --without-ebm skips it.
"""

import argparse
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pandas as pd
from sklearn.metrics import log_loss, mean_poisson_deviance, mean_squared_error

from analysis.core.progress import Progress
from analysis.core.threads import thread_count
from analysis.data.roles import Roles
from analysis.data.table import Table, category_column, number_column
from analysis.models.fitting import Request, fit_model
from analysis.models.warm_up import warm_up
from analysis.prepare.partition import Partition
from benchmarks.ensembles import timed
from benchmarks.portfolio import make_portfolio

TEST_ROWS = 50_000
TELLING = ("x01", "x05", "k02", "c05", "x03", "x06", "k04", "c03", "c06")
IDLE = ("x02", "c01", "k01", "c02", "x04", "k03", "c04", "x07", "k05", "x08", "k06")
LOSSES: dict[str, Callable[[np.ndarray, np.ndarray], float]] = {
    "lapse": log_loss,
    "cost": mean_squared_error,
    "claims": mean_poisson_deviance,
}


class Work(NamedTuple):
    rows: int
    columns: int
    target: str

    @property
    def predictors(self) -> list[str]:
        return [*TELLING, *IDLE][: self.columns]

    @property
    def exposure(self) -> str | None:
        return "exposure" if self.target == "claims" else None


# The sizes of well-known tables of sales, credit, churn, hospital stays and motor claims.
WORKS = (
    Work(280, 10, "cost"),
    Work(700, 20, "lapse"),
    Work(5_000, 19, "lapse"),
    Work(12_000, 9, "cost"),
    Work(47_000, 8, "lapse"),
    Work(50_000, 9, "claims"),
)
Outcome = tuple[float, np.ndarray]  # seconds, and the test rows' probabilities or rates


def leafwise(kind: str, work: Work, frame: pd.DataFrame) -> Outcome:
    table = Table(
        tuple(
            number_column(name, frame[name].to_numpy())
            if frame[name].dtype.kind in "if"
            else category_column(name, frame[name])
            for name in frame.columns
        )
    )
    train = table.take(np.arange(work.rows))
    request = Request(kind, Roles(work.target, tuple(work.predictors), None, work.exposure), {})
    seconds, model = timed(lambda: fit_model(train, (), Partition(0), request, Progress()), 3)
    predicted = model.predict(model.values(table)[:, work.rows :])
    return seconds, predicted[:, 1] if model.outcome.classes else predicted


def ebm(work: Work, frame: pd.DataFrame) -> Outcome:
    from interpret.glassbox import ExplainableBoostingClassifier, ExplainableBoostingRegressor

    x, train = frame[work.predictors], frame[: work.rows]
    y, weights = train[work.target], train[work.exposure] if work.exposure else None
    if work.target == "lapse":
        model = ExplainableBoostingClassifier(n_jobs=thread_count())
        seconds, _ = timed(lambda: model.fit(x[: work.rows], y), 1)
        return seconds, model.predict_proba(x[work.rows :])[:, 1]
    objective = "poisson_deviance" if work.exposure else "rmse"
    model = ExplainableBoostingRegressor(objective=objective, n_jobs=thread_count())
    rates = y if weights is None else y / weights
    seconds, _ = timed(lambda: model.fit(x[: work.rows], rates, sample_weight=weights), 1)
    return seconds, model.predict(x[work.rows :])


def skill(work: Work, frame: pd.DataFrame, predicted: np.ndarray) -> float:
    """The share of a constant's held-out loss that it removes, in points."""
    y, loss = frame[work.target].to_numpy(float), LOSSES[work.target]
    years = frame[work.exposure].to_numpy() if work.exposure else np.ones(len(y))
    train, test = slice(work.rows), slice(work.rows, None)
    constant = y[train].sum() / years[train].sum()
    return 100 * (
        1 - loss(y[test], predicted * years[test]) / loss(y[test], constant * years[test])
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--without-ebm", action="store_true")
    parser.add_argument("--rows", type=int, help="one table of claim counts, of this size")
    arguments = parser.parse_args()
    warm_up("additive", "boosting")
    print("| Table | Model | Time | Against the additive model's | Skill |")
    print("|---|---|--:|--:|--:|")
    for work in [Work(arguments.rows, 9, "claims")] if arguments.rows else WORKS:
        frame = make_portfolio(work.rows + TEST_ROWS)
        frame["lapse"] = (frame["lapse"] == "yes").astype(float)
        found = {kind.title(): leafwise(kind, work, frame) for kind in ("additive", "boosting")}
        if not arguments.without_ebm:
            found["EBM"] = ebm(work, frame)
        for name, (seconds, predicted) in found.items():
            print(
                f"| {work.rows:,} × {work.columns}, {work.target} | {name} | {seconds:.2f} s "
                f"| {seconds / found['Additive'][0]:.1f}× | {skill(work, frame, predicted):.2f} |",
                flush=True,
            )


if __name__ == "__main__":
    main()

"""Synthetic tables, and short ways to fit them."""

import numpy as np

from analysis.core.progress import Progress
from analysis.data.roles import Roles
from analysis.data.table import Column, Table, category_column, number_column
from analysis.export.tables import table_rows, write_rows
from analysis.models.fitting import Request, fit_model
from analysis.prepare.partition import Partition

ALL_ROWS = Partition(test_share=0)
PREDICTORS = ("x", "z", "small", "plan", "region")


def table_of(**columns):
    def column(name, values):
        if isinstance(values, Column):
            return values
        if any(isinstance(value, str) for value in values):
            return category_column(name, [value and str(value) for value in values])
        return number_column(name, values)

    return Table(tuple(column(name, values) for name, values in columns.items()))


def mixed_table(rows=400, seed=0, missing=0.1):
    """PREDICTORS, with the targets amount, yes, grade and claims, a weight and an exposure."""
    rng = np.random.default_rng(seed)
    x = rng.normal(size=rows)
    z, small = x + rng.normal(size=rows), rng.integers(0, 6, rows)
    plan, region = rng.integers(0, 3, rows), rng.integers(0, 7, rows)
    signal = x + 0.3 * small + (plan == 1) - (region % 3 == 0) - 0.7
    exposure = rng.uniform(0.2, 1, rows)

    def blanked(values, blank=np.nan):
        return np.where(rng.random(rows) < missing, blank, values)

    return table_of(
        x=blanked(x),
        z=z,
        small=blanked(small),
        plan=blanked(np.array(["A", "B", "C"], object)[plan], None),
        region=[f"R{code}" for code in region],
        amount=signal + rng.normal(size=rows),
        yes=np.where(signal + rng.logistic(size=rows) > 0.5, "yes", "no"),
        grade=np.array(["low", "mid", "top"])[np.digitize(signal + rng.normal(size=rows), [-1, 1])],
        claims=rng.poisson(exposure * np.exp(0.5 + 0.6 * signal)),
        weight=rng.uniform(0.5, 2, rows),
        exposure=exposure,
    )


def fit(
    table, target, kind="tree", *, predictors=None, weights=None, exposure=None,
    partition=ALL_ROWS, recipe=(), **settings,
):  # fmt: skip
    if predictors is None:
        others = [name for name in table.names if name not in (target, weights, exposure)]
        predictors = PREDICTORS if set(PREDICTORS) <= set(others) else others
    request = Request(kind, Roles(target, tuple(predictors), weights, exposure), settings)
    return fit_model(table, recipe, partition, request, Progress())


def predict(model, table):
    return model.predict(model.values(table))


def write(table, path):
    write_rows(table_rows(table, Progress()), path)
    return path

"""Partial dependence: the mean prediction when every row is given the same value."""

import itertools
from dataclasses import dataclass

import numpy as np

from analysis.core.errors import InputError
from analysis.core.progress import Progress
from analysis.core.wording import quoted
from analysis.data.table import Kind
from analysis.explain.sampling import Focus, Sample, value_label
from analysis.models.protocol import Model
from analysis.prepare.encoding import Predictor

POINTS, POINTS_OF_A_PAIR = 30, 14
ROWS_OF_A_PAIR = 200
_BATCH_CELLS = 200_000


@dataclass(frozen=True, eq=False)
class Axis:
    predictor: Predictor
    values: np.ndarray  # encoded, in order
    observed: np.ndarray  # the sampled rows' own, to show where the data are

    @property
    def labels(self) -> list[str]:
        return [value_label(self.predictor, value) for value in self.values]

    @property
    def left_out(self) -> int:
        """Levels too rare to be shown."""
        return max(len(self.predictor.levels) - len(self.values), 0)


@dataclass(frozen=True, eq=False)
class Dependence:
    focus: Focus
    axes: tuple[Axis, ...]
    mean: np.ndarray  # one dimension for each axis
    by_row: np.ndarray  # and one more, for the rows: the ICE lines


def axis_of(predictor: Predictor, column: np.ndarray, points: int) -> Axis:
    """The commonest levels, every value if they are few, or else values spaced evenly by rows."""
    observed = column[~np.isnan(column)]
    if predictor.kind is Kind.CATEGORY:
        counts = np.bincount(observed.astype(int), minlength=len(predictor.levels))
        values = np.sort(np.argsort(-counts, kind="stable")[:points]).astype(float)
    elif len(values := np.unique(observed)) > points:
        shares = np.linspace(0.01, 0.99, points)
        values = np.unique(np.quantile(observed, shares, method="nearest"))
    if len(values) < 2 and predictor.span:  # a rare value, which the sample has missed
        values = np.unique(predictor.span)
    if not len(values):
        raise InputError(f"{quoted(predictor.name)} has no value in the training rows.")
    return Axis(predictor, values, observed)


def partial_dependence(
    model: Model,
    background: Sample,
    columns: tuple[int, ...],
    progress: Progress,
    code: int | None = None,
) -> Dependence:
    """On one predictor or two. Rows count by their weight and exposure."""
    focus, is_pair = Focus.of(model, code), len(columns) > 1
    points, kept = (POINTS_OF_A_PAIR, slice(ROWS_OF_A_PAIR)) if is_pair else (POINTS, slice(None))
    axes = tuple(axis_of(model.predictors[at], background.values[at], points) for at in columns)
    grid = np.array(list(itertools.product(*(axis.values for axis in axes)))).T
    rows = background.values[:, kept]
    mass = (background.target.weight * background.target.exposure)[kept]
    found, batch = [], max(_BATCH_CELLS // rows.size, 1)
    for start in range(0, grid.shape[1], batch):
        progress.report(start / grid.shape[1])
        own = grid[:, start : start + batch]
        values = np.tile(rows, own.shape[1])
        values[list(columns)] = np.repeat(own, rows.shape[1], axis=1)
        found.append(focus.read(model.predict(values)))
    by_row = np.concatenate(found).reshape(*(len(axis.values) for axis in axes), -1)
    mean = np.average(by_row, axis=-1, weights=mass if mass.any() else None)
    return Dependence(focus, axes, mean, by_row)

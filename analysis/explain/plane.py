"""Any model along one predictor or two, over the training rows."""

from dataclasses import dataclass

import numpy as np

from analysis.core.progress import Progress
from analysis.explain.sampling import sample_of
from analysis.models.protocol import Model
from analysis.prepare.encoding import Predictor

MOST_POINTS = 4000
_GRID, _ALONG_ONE = 100, 300
Span = tuple[float, float]  # a level n spans n ± 0.5


@dataclass(frozen=True, eq=False)
class Plane:
    columns: tuple[int, ...]
    bounds: tuple[Span, ...]
    shading: np.ndarray  # the predictions: a dimension for each column, and one for any classes
    points: np.ndarray  # [row, column], a sample of the training rows; levels are jittered
    responses: np.ndarray


@dataclass(frozen=True, eq=False)
class Boundary(Plane):
    margins: np.ndarray | None  # over the plane, of a model that has a margin at ±1
    supports: np.ndarray  # per point, whether it is on that margin or the wrong side of it
    own: np.ndarray  # per point, the prediction from all its own values


def bounds_of(predictor: Predictor, values: np.ndarray) -> Span:
    if predictor.levels:
        return -0.5, len(predictor.levels) - 0.5
    values = values[~np.isnan(values)]
    low, high = (values.min(), values.max()) if len(values) else (0.0, 0.0)
    margin = 0.02 * (high - low) or 0.5
    return float(low - margin), float(high + margin)


def centres_of(bounds: Span, count: int) -> np.ndarray:
    return bounds[0] + (np.arange(count) + 0.5) * (bounds[1] - bounds[0]) / count


def as_points(predictors: list[Predictor], values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Of the rows that have all those values, and which they are."""
    points, rng = values.T.copy(), np.random.default_rng(0)
    for axis, predictor in enumerate(predictors):
        if predictor.levels:
            points[:, axis] += rng.uniform(-0.35, 0.35, len(points))
    complete = ~np.isnan(points).any(axis=1)
    return points[complete], complete


def _typical(predictor: Predictor, values: np.ndarray) -> float:
    if not len(values := values[~np.isnan(values)]):
        return np.nan
    if predictor.levels:
        return float(np.bincount(values.astype(np.intp)).argmax())
    return float(np.quantile(values, 0.5, method="lower"))


def boundary(model: Model, columns: tuple[int, ...], progress: Progress) -> Boundary:
    """The other predictors are at their medians and commonest levels."""
    sample, shown = sample_of(model, model.data, most=MOST_POINTS), list(columns)
    predictors = [model.predictors[at] for at in columns]
    bounds = tuple(map(bounds_of, predictors, sample.values[shown]))
    axes = [centres_of(each, _GRID if columns[1:] else _ALONG_ONE) for each in bounds]
    axes = [np.rint(x) if each.levels else x for each, x in zip(predictors, axes, strict=True)]
    grid, shape = np.array(np.meshgrid(*axes, indexing="ij")), tuple(map(len, axes))
    typical = np.array(list(map(_typical, model.predictors, sample.values)))
    predicted, margins, strips = [], [], np.array_split(grid.reshape(len(axes), -1), 10, axis=1)
    for done, strip in enumerate(strips):
        progress.report(done / len(strips))
        values = np.repeat(typical[:, None], strip.shape[1], axis=1)
        values[shown] = strip
        predicted.append(model.predict(values))
        margins += [] if (own := model.fitted.margin(values)) is None else [own]
    points, complete = as_points(predictors, sample.values[shown])
    response, _, exposure = sample.target
    supports = np.zeros(len(response), bool)
    if (own := model.fitted.margin(sample.values)) is not None:
        supports = (2 * response - 1) * own <= 1.001  # the solver's tolerance
    return Boundary(
        columns,
        bounds,
        np.concatenate(predicted).reshape(*shape, *predicted[0].shape[1:]),
        points,
        (response / exposure)[complete],
        np.concatenate(margins).reshape(shape) if margins else None,
        supports[complete],
        model.predict(sample.values)[complete],
    )

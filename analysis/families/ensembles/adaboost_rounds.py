"""AdaBoost played again from its trees: each one's say, the rows' weights, and the error so far."""

from dataclasses import dataclass, replace

import numpy as np

from analysis.core.progress import Progress
from analysis.evaluate.refitting import data_of
from analysis.evaluate.scoreboard import judged_on
from analysis.explain.plane import Span, as_points, bounds_of
from analysis.explain.sampling import sample_of
from analysis.families.ensembles.adaboost import (
    LEAST_WEIGHT,
    FittedAdaBoost,
    RunningError,
    losses_of,
    per_row,
)
from analysis.families.ensembles.tree_ensemble import Curve, History
from analysis.models.protocol import Model
from analysis.models.weighted_rows import distinct_rows
from analysis.prepare.encoding import encode
from analysis.prepare.partition import Part

MOST_POINTS, _HELD_ROWS = 1000, 5000


@dataclass(frozen=True, eq=False)
class Rounds:
    errors: np.ndarray  # of each tree by itself, on the weights that it was given
    history: History  # with the held-out error too
    columns: tuple[int, int]  # the predictors that gain most; one twice, if there is no other
    bounds: tuple[Span, ...]
    points: np.ndarray  # [row, 2], a sample of the training rows
    responses: np.ndarray
    weights: np.ndarray  # [round, point], where the mean of all rows is 1
    losses: np.ndarray  # [round, point], from 0 to 1


def rounds_of(model: Model, progress: Progress) -> Rounds:
    fitted, classes = model.fitted, len(model.outcome.classes)
    assert isinstance(fitted, FittedAdaBoost)
    data = data_of(model, model.data)
    rows, (response, weight, _) = distinct_rows(data)
    values = encode(model.predictors, data.table, rows)
    order = np.argsort(-fitted.gains(len(values)), kind="stable").tolist()
    columns = order[0], order[:2][-1]
    predictors = [model.predictors[at] for at in columns]
    some = np.random.default_rng(0).permutation(len(weight))[:MOST_POINTS]
    points, complete = as_points(predictors, values[np.ix_(list(columns), some)])
    some, part = some[complete], judged_on(model)
    held = sample_of(model, model.data, part, _HELD_ROWS)
    running, errors, weights, losses = RunningError(held.target, classes), [], [], []
    votes = fitted.votes.tolist()
    for done, tree in enumerate(fitted.grove.trees, 1):
        progress.report(done / len(votes))
        weight = np.maximum(weight / weight.mean(), LEAST_WEIGHT)
        own = losses_of(per_row(fitted.objective, tree, values), response, classes)
        errors.append(np.average(own, weights=weight))
        weights.append(weight[some])
        losses.append(own[some])
        weight = weight * np.exp(votes[done - 1] * own)
        running.add(per_row(fitted.objective, tree, held.values), votes[:done], done == len(votes))
    (curve,), history = running.history(0).curves, fitted.history
    if part is not Part.TRAIN:
        history = replace(
            history, curves=(*history.curves, Curve(part.label, curve.members, curve.loss))
        )
    bounds = tuple(map(bounds_of, predictors, points.T))
    shown = points, response[some], np.array(weights), np.array(losses)
    return Rounds(np.array(errors), history, columns, bounds, *shown)

"""A model's results on each part of the project's rows."""

from dataclasses import asdict, dataclass
from functools import cached_property

import numpy as np

from analysis.data.table import Table
from analysis.metrics.errors import Errors, errors
from analysis.metrics.roc import Roc, roc_curve, share
from analysis.models.decision_tree import FittedTree
from analysis.models.protocol import Model, correct
from analysis.models.training import target_of
from analysis.prepare.partition import Part
from analysis.prepare.recipe import apply_recipe
from analysis.tree.held_out import poisson_deviances
from analysis.tree.objectives import Target

REPORTED_PARTS = (Part.TRAIN, Part.VALIDATION, Part.TEST)


@dataclass(frozen=True, eq=False)
class ScoredPart:
    """One part's rows, each with its prediction or, for a tree, its leaf in the grown tree."""

    rows: np.ndarray
    target: Target
    scores: np.ndarray

    @cached_property
    def by_leaf_and_class(self) -> tuple[np.ndarray, Target]:
        """A tree cannot tell apart the rows of one leaf and class, so they count as one."""
        codes = self.target.response.astype(int)
        width = codes.max() + 1
        weight = np.bincount(self.scores * width + codes, self.target.weight)
        cells = np.flatnonzero(weight)
        return cells // width, Target(cells % width, weight[cells], np.ones(len(cells)))


Scored = dict[Part, ScoredPart]


def scoring_key(model: Model) -> object:
    """Models with the same key share their scored rows: all prunings of one tree do."""
    return model.fitted.grown if isinstance(model.fitted, FittedTree) else model.fitted


def _known(predictions: np.ndarray) -> np.ndarray:
    return np.flatnonzero(~np.isnan(predictions.reshape(len(predictions), -1)[:, 0]))


def score_parts(model: Model, source: Table) -> Scored:
    """The slow half of an assessment. Empty parts are left out."""
    values, fitted = model.values(source), model.fitted
    if isinstance(fitted, FittedTree):
        scores = fitted.grown.tree.leaves_of(values)
    else:
        scores = model.predict(values)
    if fitted.out_of_bag is not None:
        unseen = _known(fitted.out_of_bag)
        scores[model.rows[unseen]] = correct(fitted.out_of_bag[unseen], model.correction)
    target = target_of(apply_recipe(model.recipe, source), model.roles, model.outcome)
    scored = {}
    for part in REPORTED_PARTS:
        rows = np.flatnonzero(model.parts == part)
        if len(rows):
            scored[part] = ScoredPart(rows, target.take(rows), scores[rows])
    return scored


@dataclass(frozen=True, eq=False)
class BinaryResult:
    roc: Roc


@dataclass(frozen=True, eq=False)
class ClassesResult:
    matrix: np.ndarray  # [actual, predicted]
    auc: float  # the mean over classes, each against the rest

    @property
    def accuracy(self) -> float:
        return share(float(np.trace(self.matrix)), float(self.matrix.sum()))


@dataclass(frozen=True, eq=False)
class NumberResult:
    actual: np.ndarray
    predicted: np.ndarray
    errors: Errors
    deviance: float | None  # Poisson, per unit of weight; for counts only


Result = BinaryResult | ClassesResult | NumberResult
Assessment = dict[Part, Result]


def _predictions(model: Model, rows: ScoredPart) -> tuple[np.ndarray, Target]:
    if not isinstance(model.fitted, FittedTree):
        return rows.scores, rows.target
    leaves, target = rows.by_leaf_and_class if model.outcome.classes else (rows.scores, rows.target)
    return model.fitted.grown.estimates[model.fitted.home][leaves], target


def result_of(model: Model, scores: np.ndarray, target: Target) -> Result:
    actual, weight, exposure = target
    if model.outcome.binary:
        return BinaryResult(roc_curve(scores[:, model.event], actual == model.event, weight))
    if count := len(model.outcome.classes):
        cells = actual.astype(int) * count + model.decide(scores)
        curves = (roc_curve(scores[:, code], actual == code, weight) for code in range(count))
        areas = [curve.auc for curve in curves if curve.has_both_classes]
        matrix = np.bincount(cells, weight, count * count).reshape(count, count)
        return ClassesResult(matrix, share(sum(areas), len(areas)))
    predicted, deviance = scores * exposure, None
    if model.outcome.counts:
        total = float(np.sum(weight * poisson_deviances(actual, predicted)))
        deviance = share(total, float(weight.sum()))
    return NumberResult(actual, predicted, errors(actual, predicted, weight), deviance)


def assess(model: Model, scored: Scored) -> Assessment:
    """Nothing here depends on the cutoff, which is applied when figures are read."""
    return {part: result_of(model, *_predictions(model, rows)) for part, rows in scored.items()}


def cross_validated(model: Model, scored: Scored) -> Result | None:
    if model.out_of_fold is None:
        return None
    held = _known(model.out_of_fold)
    return result_of(model, model.out_of_fold[held], scored[Part.TRAIN].target.take(held))


def figures(model: Model, result: Result) -> dict[str, float]:
    """By name, with the one that ranks models first. NaN where a figure is undefined."""
    if isinstance(result, BinaryResult):
        confusion = result.roc.confusion(model.cutoff)
        rates = ("accuracy", "sensitivity", "specificity", "precision")
        return {"auc": result.roc.auc} | {name: getattr(confusion, name) for name in rates}
    if isinstance(result, ClassesResult):
        return {"accuracy": result.accuracy, "auc": result.auc}
    first = {} if result.deviance is None else {"deviance": result.deviance}
    return first | asdict(result.errors)


def headline(model: Model, assessment: Assessment) -> tuple[Part, str, float]:
    """The ranking figure on the part that is furthest from training."""
    part = max(assessment)
    name, value = next(iter(figures(model, assessment[part]).items()))
    return part, name, value

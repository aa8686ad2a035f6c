"""A model's results on each part of the project's rows."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from analysis.data.table import Table
from analysis.metrics.errors import (
    Errors,
    ProbabilityErrors,
    errors,
    probability_errors,
    tweedie_deviance,
)
from analysis.metrics.roc import Confusion, Roc, roc_curve, share
from analysis.models.decision_tree import FittedTree
from analysis.models.ensembles.previous_value import FittedPrevious, one_period_ahead
from analysis.models.protocol import Model, correct
from analysis.models.training import target_of
from analysis.prepare.partition import Part
from analysis.prepare.recipe import apply_recipe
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


def predicted_rows(predictions: np.ndarray) -> np.ndarray:
    return np.flatnonzero(~np.isnan(predictions.reshape(len(predictions), -1)[:, 0]))


def score_parts(model: Model, source: Table) -> Scored:
    """The slow half of an assessment. Empty parts are left out."""
    values, fitted = model.values(source), model.fitted
    if isinstance(fitted, FittedTree):
        scores = fitted.grown.tree.leaves_of(values)
    elif isinstance(fitted, FittedPrevious):
        scores = one_period_ahead(model, source)
    else:
        scores = model.predict(values)
    if fitted.out_of_bag is not None:
        unseen = predicted_rows(fitted.out_of_bag)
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
    errors: ProbabilityErrors


@dataclass(frozen=True, eq=False)
class ClassesResult:
    matrix: np.ndarray  # [actual, predicted]
    curves: tuple[Roc, ...]  # each class against the rest
    errors: ProbabilityErrors

    @property
    def accuracy(self) -> float:
        return share(float(np.trace(self.matrix)), float(self.matrix.sum()))

    @property
    def auc(self) -> float:
        areas = [curve.auc for curve in self.curves if curve.has_both_classes]
        return share(sum(areas), len(areas))

    def confusion(self, code: int) -> Confusion:
        """One class against the rest."""
        right = float(self.matrix[code, code])
        alarms, missed = (
            float(self.matrix[:, code].sum()) - right,
            float(self.matrix[code].sum()) - right,
        )
        return Confusion(right, alarms, missed, float(self.matrix.sum()) - right - alarms - missed)


@dataclass(frozen=True, eq=False)
class NumberResult:
    actual: np.ndarray
    predicted: np.ndarray
    errors: Errors
    power: float | None  # of the Tweedie deviance, where that is the model's own measure
    total_deviance: float

    @cached_property
    def residual_counts(self) -> tuple[np.ndarray, np.ndarray]:
        """Rows per bin, and the bins' edges."""
        residuals = self.actual - self.predicted
        return np.histogram(residuals[np.isfinite(residuals)], min(50, 5 + len(residuals) // 10))


Result = BinaryResult | ClassesResult | NumberResult
Assessment = dict[Part, Result]


def row_predictions(model: Model, rows: ScoredPart) -> np.ndarray:
    if isinstance(model.fitted, FittedTree):
        return model.fitted.grown.estimates[model.fitted.home][rows.scores]
    return rows.scores


def _predictions(model: Model, rows: ScoredPart) -> tuple[np.ndarray, Target]:
    if isinstance(model.fitted, FittedTree) and model.outcome.classes:
        leaves, target = rows.by_leaf_and_class
        return model.fitted.grown.estimates[model.fitted.home[leaves]], target
    return row_predictions(model, rows), rows.target


def deviance_power(model: Model) -> float | None:
    return model.fitted.deviance_power or (1.0 if model.outcome.counts else None)


def result_of(
    model: Model, scores: np.ndarray, target: Target, power: float | None = None
) -> Result:
    """`power` asks for another family's deviance, so that models can be compared on one."""
    actual, weight, exposure = target
    if count := len(model.outcome.classes):
        codes = actual.astype(int)
        wrong = probability_errors(codes, scores, weight)
        if count == 2:
            roc = roc_curve(scores[:, model.event], codes == model.event, weight)
            return BinaryResult(roc.ready_to_draw(), wrong)
        matrix = np.bincount(codes * count + model.decide(scores), weight, count * count)
        curves = tuple(roc_curve(scores[:, code], codes == code, weight) for code in range(count))
        return ClassesResult(matrix.reshape(count, count), curves, wrong)
    predicted, power = scores * exposure, power or deviance_power(model)
    deviance = math.nan if power is None else tweedie_deviance(actual, predicted, weight, power)
    return NumberResult(actual, predicted, errors(actual, predicted, weight), power, deviance)


def assess(model: Model, scored: Scored, power: float | None = None) -> Assessment:
    """Nothing here depends on the cutoff, which is applied when figures are read."""
    return {
        part: result_of(model, *_predictions(model, rows), power) for part, rows in scored.items()
    }


def cross_validated(model: Model, scored: Scored, power: float | None = None) -> Result | None:
    if model.out_of_fold is None:
        return None
    held = predicted_rows(model.out_of_fold)
    return result_of(model, model.out_of_fold[held], scored[Part.TRAIN].target.take(held), power)


def figures(model: Model, result: Result) -> dict[str, float]:
    """By name, with the one that ranks models first. NaN where a figure is undefined."""

    def named(source: object, *names: str) -> dict[str, float]:
        return {name: getattr(source, name) for name in names}

    if isinstance(result, NumberResult):
        deviance = {"deviance": share(result.total_deviance, result.errors.weight)}
        return (deviance if result.power else {}) | named(result.errors, "rmse", "mae", "r2", "mse")
    if isinstance(result, ClassesResult):
        first = named(result, "accuracy", "auc")
    else:
        rates = ("accuracy", "sensitivity", "specificity", "precision", "f1")
        first = named(result.roc, "auc") | named(result.roc.confusion(model.cutoff), *rates)
    return first | named(result.errors, "log_loss", "brier")


def headline(model: Model, assessment: Assessment) -> tuple[Part, str, float]:
    """The ranking figure on the part that is furthest from training."""
    part = max(assessment)
    name, value = next(iter(figures(model, assessment[part]).items()))
    return part, name, value

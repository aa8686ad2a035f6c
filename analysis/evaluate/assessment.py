"""A model's results on each part of the project's rows."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial
from statistics import fmean

import numpy as np

from analysis.data.table import Table
from analysis.data.target import Target
from analysis.metrics.errors import (
    Errors,
    ProbabilityErrors,
    errors,
    probability_errors,
    tweedie_deviance,
)
from analysis.metrics.roc import Confusion, Roc, roc_curve, share
from analysis.models.out_of_fold import FOLDS
from analysis.models.protocol import Model, correct
from analysis.models.registry import family_of
from analysis.models.training import AMOUNTS_POWER, target_of
from analysis.prepare.folds import Folds
from analysis.prepare.partition import Part, SplitBy
from analysis.prepare.recipe import apply_recipe

REPORTED_PARTS = (Part.TRAIN, Part.VALIDATION, Part.TEST)
AT_A_CUTOFF = ("accuracy", "sensitivity", "specificity", "precision", "f1", "cost")


@dataclass(frozen=True, eq=False)
class ScoredPart:
    """One part's rows, each with its prediction or, if the model has Cells, its cell."""

    rows: np.ndarray
    target: Target
    scores: np.ndarray
    groups: np.ndarray | None = None  # of rows that are not independent
    # Of training rows that are dealt by group or time: how cross-validation deals them.
    folds: Callable[[], Folds] | None = None

    @cached_property
    def by_cell_and_class(self) -> tuple[np.ndarray, Target]:
        """The model cannot tell apart the rows of one cell and class, so they count as one."""
        codes = self.target.response.astype(int)
        width = codes.max() + 1
        weight = np.bincount(self.scores * width + codes, self.target.weight)
        cells = np.flatnonzero(weight)
        return cells // width, Target(cells % width, weight[cells], np.ones(len(cells)))


Scored = dict[Part, ScoredPart]


def scoring_key(model: Model) -> object:
    """Models with the same key share their scored rows: all prunings of one tree do."""
    return cells.owner if (cells := model.fitted.cells) else model.fitted


def predicted_rows(predictions: np.ndarray) -> np.ndarray:
    return np.flatnonzero(~np.isnan(predictions.reshape(len(predictions), -1)[:, 0]))


def score_parts(model: Model, source: Table) -> Scored:
    """The slow half of an assessment. Empty parts are left out."""
    values, fitted = model.values(source), model.fitted
    if fitted.cells:
        scores = fitted.cells.of_rows(values)
    elif backtest := family_of(model.kind).backtest:
        scores = backtest(model, source)
    else:
        scores = model.predict(values)
    if fitted.out_of_bag is not None:
        unseen = predicted_rows(fitted.out_of_bag)
        scores[model.rows[unseen]] = correct(fitted.out_of_bag[unseen], model.correction)
    table, split = apply_recipe(model.recipe, source), model.partition
    target, groups = target_of(table, model.roles, model.outcome), split.groups(source, table)
    scored = {}
    for part in REPORTED_PARTS:
        rows = np.flatnonzero(model.parts == part)
        if len(rows):
            own, folds = target.take(rows), None
            if part is Part.TRAIN and (groups is not None or split.by is SplitBy.TIME):
                setup = (table, groups, rows, own, bool(model.outcome.classes))
                folds = partial(split.folds, *setup, FOLDS, split.seed)
            in_part = None if groups is None else groups[rows]
            scored[part] = ScoredPart(rows, own, scores[rows], in_part, folds)
    return scored


@dataclass(frozen=True, eq=False)
class BinaryResult:
    roc: Roc
    errors: ProbabilityErrors
    fold_aucs: tuple[float, ...] = ()  # if there are any, the figure is their mean

    @property
    def auc(self) -> float:
        return self.roc.auc


@dataclass(frozen=True, eq=False)
class ClassesResult:
    matrix: np.ndarray  # [actual, predicted]
    curves: tuple[Roc, ...]  # each class against the rest
    errors: ProbabilityErrors
    fold_aucs: tuple[float, ...] = ()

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
        alarms = float(self.matrix[:, code].sum()) - right
        missed = float(self.matrix[code].sum()) - right
        return Confusion(right, alarms, missed, float(self.matrix.sum()) - right - alarms - missed)


@dataclass(frozen=True, eq=False)
class NumberResult:
    actual: np.ndarray
    predicted: np.ndarray
    errors: Errors
    power: float | None  # of the Tweedie deviance, where that is a measure of this target
    total_deviance: float
    is_of_rates: bool = False

    @property
    def residuals(self) -> np.ndarray:
        return self.actual - self.predicted

    @cached_property
    def residual_counts(self) -> tuple[np.ndarray, np.ndarray]:
        """Rows per bin, and the bins' edges."""
        residuals = self.residuals
        return np.histogram(residuals[np.isfinite(residuals)], min(50, 5 + len(residuals) // 10))


Result = BinaryResult | ClassesResult | NumberResult
Assessment = dict[Part, Result]


def row_predictions(model: Model, rows: ScoredPart) -> np.ndarray:
    return cells.predictions[rows.scores] if (cells := model.fitted.cells) else rows.scores


def _predictions(model: Model, rows: ScoredPart) -> tuple[np.ndarray, Target]:
    if model.fitted.cells and model.outcome.classes:
        cells, target = rows.by_cell_and_class
        return model.fitted.cells.predictions[cells], target
    return row_predictions(model, rows), rows.target


def deviance_power(model: Model) -> float | None:
    usual = AMOUNTS_POWER if model.outcome.amounts else 1.0 if model.outcome.counts else None
    return model.fitted.deviance_power or usual


def result_of(
    model: Model, scores: np.ndarray, target: Target, power: float | None = None, drawn: bool = True
) -> Result:
    """`power` asks for another family's deviance, so that models can be compared on one."""
    actual, weight, exposure = target
    if count := len(model.outcome.classes):
        codes = actual.astype(int)
        wrong = probability_errors(codes, scores, weight)
        if count == 2:
            roc = roc_curve(scores[:, model.event], codes == model.event, weight)
            return BinaryResult(roc.ready_to_draw() if drawn else roc, wrong)
        matrix = np.bincount(codes * count + model.decide(scores), weight, count * count)
        curves = tuple(roc_curve(scores[:, code], codes == code, weight) for code in range(count))
        return ClassesResult(matrix.reshape(count, count), curves, wrong)
    predicted, power = scores * exposure, power or deviance_power(model)
    deviance = math.nan
    if power is not None:  # of the rates, weighted by exposure; for Poisson that is the counts' own
        rates = target.as_rates()
        deviance = tweedie_deviance(rates.response, scores, rates.weight, power)
    found = errors(actual, predicted, weight)
    return NumberResult(actual, predicted, found, power, deviance, bool(model.roles.exposure))


def assess(model: Model, scored: Scored, power: float | None = None) -> Assessment:
    """Nothing here depends on the cutoff, which is applied when figures are read."""
    return {
        part: result_of(model, *_predictions(model, rows), power) for part, rows in scored.items()
    }


def cross_validated(model: Model, scored: Scored, power: float | None = None) -> Result | None:
    if model.out_of_fold is None:
        return None
    train, predicted = scored[Part.TRAIN], model.out_of_fold
    held = predicted_rows(predicted)
    result = result_of(model, predicted[held], train.target.take(held), power)
    if train.folds is None or isinstance(result, NumberResult):
        return result
    # Such folds differ in their share of events, and pooling them would rank the folds too.
    block = train.folds().block
    each = (held[block[held] == fold] for fold in np.unique(block[held]))
    by_fold = [result_of(model, predicted[rows], train.target.take(rows)) for rows in each]
    areas = (fold.auc for fold in by_fold if not isinstance(fold, NumberResult))
    return replace(result, fold_aucs=tuple(a for a in areas if not math.isnan(a)) or (math.nan,))


def figures(model: Model, result: Result) -> dict[str, float]:
    """By name, with the one that ranks models first. NaN where a figure is undefined."""

    def named(source: object, *names: str) -> dict[str, float]:
        return {name: getattr(source, name) for name in names}

    if isinstance(result, NumberResult):
        usual = named(result.errors, "rmse", "mae", "r2", "mse")
        if not result.power:
            return usual
        deviance = {"deviance": share(result.total_deviance, result.errors.weight)}
        return deviance | usual | named(result.errors, "actual_to_expected")
    auc = {"auc": fmean(result.fold_aucs) if result.fold_aucs else result.auc}
    losses = named(result.errors, "log_loss", "brier")
    if isinstance(result, ClassesResult):
        return named(result, "accuracy") | auc | losses
    c = result.roc.confusion(model.cutoff)
    cost = {"cost": share(model.costs.total(c), c.rows)}
    return auc | named(c, *AT_A_CUTOFF[:-1]) | losses | cost

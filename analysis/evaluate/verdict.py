"""Whether a model does on new rows what it did on its held-out ones."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import StrEnum

import numpy as np
from scipy.special import ndtri

from analysis.core.progress import Progress
from analysis.core.wording import counted, listed, quoted, rounded
from analysis.evaluate import refitting
from analysis.evaluate.assessment import (
    Scored,
    ScoredPart,
    deviance_power,
    predicted_rows,
    row_predictions,
)
from analysis.evaluate.decision import rows_of
from analysis.evaluate.glossary import METRICS
from analysis.evaluate.shifts import Shift, watched_classes
from analysis.metrics.change import Change, Totals, concordance, concordance_change, ratio_change
from analysis.models.protocol import Model
from analysis.prepare.partition import Part

RISK = 0.005  # of a false alarm, for the skill and again for the level
LEAST_EVENTS = 10
# What is too small to matter, however sure.
SMALL_AUC, SMALL_ACCURACY, SMALL_RATIO, SMALL_BIAS = 0.02, 0.02, 0.05, 0.1
# In multiples of that: an interval that is too wide to vouch for a model, and a fall that is.
_BLIND, _DOUBTFUL = 5, 3
_MOST_NAMED = 4


class Standing(StrEnum):
    HOLDS = "holds"
    FAILS = "fails"
    UNCLEAR = "unclear"
    UNTESTED = "untested"  # for want of a target


@dataclass(frozen=True)
class Check:
    name: str
    title: str
    then: float
    now: float
    reach: float  # of the 95% interval of their difference
    standing: Standing
    text: Callable[[float], str]

    @property
    def phrase(self) -> str:
        return f"{self.title} is {self.text(self.now)} against {self.text(self.then)}"


@dataclass(frozen=True, eq=False)
class _Judged:
    rows: ScoredPart
    predicted: np.ndarray

    def totals(self, above: np.ndarray, below: np.ndarray | float = 1.0) -> Totals:
        weight = self.rows.target.weight
        return Totals.of(weight * above, weight * below, self.rows.groups)

    @property
    def actual(self) -> np.ndarray:
        return self.rows.target.response

    @property
    def expected(self) -> np.ndarray:
        return self.predicted * self.rows.target.exposure


def _standing(change: Change, worse_by: float, small: float, risk: float) -> Standing:
    if worse_by >= small and abs(change.z) > -ndtri(risk):
        return Standing.FAILS
    is_seen = math.isfinite(change.z) and max(change.reach / _BLIND, worse_by / _DOUBTFUL) <= small
    return Standing.HOLDS if is_seen else Standing.UNCLEAR


def _check(name: str, change: Change, standing: Standing, title: str = "") -> Check:
    metric = METRICS[name]
    values = change.then, change.now, change.reach
    return Check(name, title or metric.title, *values, standing, metric.text)


def _is_of_amounts(model: Model, held: _Judged) -> bool:
    """Or of counts. Any number that is as skewed has squared errors too wild to test."""
    actual = held.actual
    is_skewed = not model.outcome.classes and actual.min() >= 0 and actual.std() > actual.mean()
    return bool(deviance_power(model) or is_skewed)


def _ranking(model: Model, both: Sequence[_Judged]) -> Check | None:
    found = []
    for each in both:
        (actual, weight, exposure), groups = each.rows.target, each.rows.groups
        if model.outcome.binary:
            scores, events = each.predicted[:, model.event], weight * (actual == model.event)
            found.append(concordance(scores, events, weight - events, groups))
        else:
            events = weight * np.maximum(actual, 0)
            found.append(concordance(each.predicted, events, weight * exposure, groups))
    if found[0] is None or found[1] is None:
        return None
    change = concordance_change(found[0], found[1], LEAST_EVENTS)
    standing = _standing(change, change.then - change.now, SMALL_AUC, RISK)
    if model.outcome.binary:
        return _check("auc", change, standing)
    ginis = 2 * change.then - 1, 2 * change.now - 1, 2 * change.reach
    return Check("gini", "Gini", *ginis, standing, METRICS["auc"].text)


def _skill(model: Model, both: Sequence[_Judged]) -> Check | None:
    """For counts and amounts not the deviance, which moves with the rows' exposures and mix."""
    if model.outcome.binary or _is_of_amounts(model, both[0]):
        return _ranking(model, both)
    if model.outcome.classes:
        wrong = ratio_change(*(x.totals(model.decide(x.predicted) != x.actual) for x in both))
        change = wrong._replace(then=1 - wrong.then, now=1 - wrong.now)
        standing = _standing(change, change.then - change.now, SMALL_ACCURACY, RISK)
        return _check("accuracy", change, standing, "accuracy")
    squares = ratio_change(*(x.totals((x.actual - x.expected) ** 2) for x in both))
    then, now = math.sqrt(squares.then), math.sqrt(squares.now)
    change = Change(then, now, squares.standard_error / ((then + now) or 1), squares.z)
    # Rounding alone is no error.
    small = max(SMALL_RATIO * then, 1e-9 * float(np.abs(both[0].actual).max()))
    return _check("rmse", change, _standing(change, now - then, small, RISK))


def _ratio(name: str, totals: Sequence[Totals], risk: float) -> Check:
    change = ratio_change(*totals)
    # Coming nearer to 1 is no fault.
    worse_by = min(abs(change.now - change.then), abs(change.now - 1))
    standing = _standing(change, worse_by, SMALL_RATIO, risk / 2)
    return _check("actual_to_expected", change, standing, f"actual over expected{name}")


def _level(model: Model, both: Sequence[_Judged], codes: list[int]) -> Check:
    if classes := model.outcome.classes:
        checks = [
            _ratio(
                f" for {quoted(classes[code])}",
                [x.totals(x.actual == code, x.predicted[:, code]) for x in both],
                RISK / len(codes),
            )
            for code in codes
        ]
        return next((each for each in checks if each.standing is Standing.FAILS), checks[0])
    if _is_of_amounts(model, both[0]):
        return _ratio("", [x.totals(x.actual, x.expected) for x in both], RISK)
    change = ratio_change(*(x.totals(x.actual - x.expected) for x in both))
    held, worse_by = both[0], min(abs(change.now - change.then), abs(change.now))
    rmse = math.sqrt(held.totals((held.actual - held.expected) ** 2).ratio)
    small = max(SMALL_BIAS * rmse, 1e-9 * float(np.abs(held.actual).max()))
    standing = _standing(change, worse_by, small, RISK / 2)
    values = change.then, change.now, change.reach
    return Check("mean_error", "the mean of actual − predicted", *values, standing, rounded)


def _out_of_fold(model: Model, train: ScoredPart) -> _Judged | None:
    if model.out_of_fold is None:
        return None
    held = predicted_rows(model.out_of_fold)
    groups = None if train.groups is None else train.groups[held]
    rows = ScoredPart(train.rows[held], train.target.take(held), train.scores[held], groups)
    return _Judged(rows, model.out_of_fold[held])


@dataclass(frozen=True, eq=False)
class Verdict:
    standing: Standing
    checks: tuple[Check, ...] = ()
    against: str = ""  # the earlier rows
    is_flattered: bool = False  # those are its own training rows, on which any model does better

    def sentence(self, model: Model, rows: int) -> str:
        new = counted(rows, "new row")
        if self.standing is Standing.UNTESTED:
            return f"Without a target, the {new} cannot show whether {model.name} still holds."
        failed = [each for each in self.checks if each.standing is Standing.FAILS]
        facts = f"{listed([each.phrase for each in failed or self.checks])} on {self.against}"
        if self.standing is Standing.HOLDS:
            return f"{model.name} still holds on {new}: {facts}."
        if self.standing is Standing.FAILS:
            return f"{model.name} no longer holds on {new}: {facts}. Chance does not explain that."
        if self.is_flattered:
            return (
                f"{model.name} does worse on {new}: {facts}. No row was held out, so it may have "
                "been overfitted from the start."
            )
        return f"There is too little evidence to tell whether {model.name} holds on {new}: {facts}."


def verdict(model: Model, scored: Scored, new: ScoredPart | None, progress: Progress) -> Verdict:
    if new is None:
        return Verdict(Standing.UNTESTED)
    now, train, part = _Judged(new, row_predictions(model, new)), scored[Part.TRAIN], max(scored)
    codes = watched_classes(model, train)

    def against(then: _Judged, name: str) -> Verdict:
        skill, level = _skill(model, (then, now)), _level(model, (then, now), codes)
        checks = (skill, level) if skill else (level,)
        standings = {each.standing for each in checks}
        if Standing.FAILS in standings:
            return Verdict(Standing.FAILS, checks, name)
        is_clear = skill is not None and standings == {Standing.HOLDS}
        return Verdict(Standing.HOLDS if is_clear else Standing.UNCLEAR, checks, name)

    held = _Judged(scored[part], row_predictions(model, scored[part]))
    is_bagged = part is Part.TRAIN and model.fitted.out_of_bag is not None
    found = against(held, "the out-of-bag rows" if is_bagged else f"the {rows_of(part)}")
    if part is not Part.TRAIN or is_bagged or found.standing is Standing.HOLDS:
        return found
    # Only a model that falls short of its training figures needs the slow, fair ones.
    if folded := _out_of_fold(refitting.with_out_of_fold(model, progress), train):
        return against(folded, "the cross-validated rows")
    is_flattered = found.standing is Standing.FAILS
    return Verdict(Standing.UNCLEAR, found.checks, found.against, is_flattered)


def what_moved(score: Shift, predictors: Sequence[Shift]) -> str:
    moved = [each for each in predictors if each.has_moved]
    names = [f"{quoted(each.name)} (PSI {each.index:.2f})" for each in moved]
    of_score = f"The score has moved{' too' if moved else ''} (PSI {score.index:.2f})."
    if moved:
        first = moved[0]
        return (
            f"{listed(names, _MOST_NAMED)} {'has' if len(moved) == 1 else 'have'} moved: "
            f"in {quoted(first.name)}, {first.change}. "
            f"{of_score if score.has_moved else 'The score has not.'}"
        )
    if score.has_moved:
        return f"{of_score} No one predictor has."
    beyond = " by more than chance explains" if score.limit > 0.25 else " notably"
    return f"Neither the score nor any predictor has moved{beyond}."

"""One target's models, by one measure and on the same rows. Every list of models reads this."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from weakref import WeakKeyDictionary

import numpy as np

from analysis.core.weak_cache import weak_cache
from analysis.core.wording import exact, rounded
from analysis.evaluate.assessment import (
    AT_A_CUTOFF,
    Assessment,
    Result,
    Scored,
    assess,
    cross_validated,
    deviance_power,
    figures,
    score_parts,
    scoring_key,
)
from analysis.evaluate.glossary import METRICS
from analysis.evaluate.measures import loss_sign
from analysis.evaluate.new_rows import New
from analysis.models.protocol import Model
from analysis.prepare.partition import Part
from analysis.prepare.preparing import digest
from analysis.prepare.recipe import trace_back

TRAIN, VALIDATION, TEST = Part.TRAIN.label, Part.VALIDATION.label, Part.TEST.label
CROSS_VALIDATED = "Cross-validated"
COLUMNS = (TRAIN, CROSS_VALIDATED, VALIDATION, TEST, New.DATA.label)
_DEVIANCES = {1.0: "Poisson", 2.0: "Gamma", 3.0: "inverse Gaussian"}
# A model's results by column, for a Tweedie power. Empty while they are being worked out.
Results = Callable[[Model, float | None], Mapping[str, Result]]


class Cutoffs(StrEnum):
    BY_COSTS = "by costs"
    OWN = "own"


@dataclass(frozen=True)
class Ranking:
    """What the user has chosen for a target."""

    metric: str | None = None  # None is the usual one
    cutoffs: Cutoffs = Cutoffs.BY_COSTS


@dataclass(frozen=True)
class Measure:
    name: str
    offered: tuple[str, ...]
    power: float | None = None  # of the one deviance
    cutoffs: Cutoffs | None = None  # if the figure depends on a cutoff

    @property
    def title(self) -> str:
        return METRICS[self.name].title

    def text(self, value: float) -> str:
        return METRICS[self.name].text(value)

    def judged(self, model: Model) -> Model:
        """With the cutoff at which it is measured."""
        by_costs = self.cutoffs is Cutoffs.BY_COSTS
        return replace(model, cutoff=model.costs.break_even) if by_costs else model

    def full_title(self, model: Model) -> str:
        """For the middle of a phrase, with the kind of deviance or the cutoff."""
        title = self.title if self.title.isupper() or self.name == "brier" else self.title.lower()
        if self.name == "deviance" and self.power:
            return f"{_DEVIANCES.get(self.power, 'Tweedie')} {title}"
        if self.cutoffs is Cutoffs.BY_COSTS and 0 < model.costs.break_even < 1:
            return f"{title} at {rounded(model.costs.break_even, 3)}"
        return title

    def terms(self, model: Model) -> str:
        """What a reader must know of it. Empty if its name says all."""
        if self.name == "deviance" and self.power:
            kind = _DEVIANCES.get(self.power, f"Tweedie (power {exact(self.power)})")
            return f"Every model is measured by the {kind} deviance."
        if self.cutoffs is Cutoffs.OWN:
            return "Each model is measured at its own cutoff, so they may flag different shares."
        if self.cutoffs is None:
            return ""
        cutoff = model.costs.break_even
        if not 0 < cutoff < 1:
            return f"By these costs, every model flags {'no' if cutoff else 'every'} row."
        return f"Every model flags from {rounded(cutoff, 3)}, the cutoff of least expected cost."


def measure_for(model: Model, peers: Sequence[Model], chosen: Ranking) -> Measure:
    """The deviance is that of the first model to have its own, so later fits do not change it."""
    if model.outcome.binary:
        offered: tuple[str, ...] = ("auc", *AT_A_CUTOFF, "log_loss", "brier")
        name = chosen.metric if chosen.metric in offered else offered[0]
        return Measure(name, offered, None, chosen.cutoffs if name in AT_A_CUTOFF else None)
    power = None
    if model.outcome.classes:
        offered = ("accuracy", "auc", "log_loss", "brier")
    else:
        alike = [each for each in (*peers, model) if _subject(each) == _subject(model)]
        powers = (*(each.fitted.deviance_power for each in alike), *map(deviance_power, alike))
        power = next(filter(None, powers), None)
        offered = (*(("deviance",) if power else ()), "rmse", "mae", "r2", "mse")
    return Measure(chosen.metric if chosen.metric in offered else offered[0], offered, power)


def _subject(model: Model) -> object:
    """What it predicts."""
    target = model.roles.target
    return target, trace_back(model.recipe, [target])[0], model.outcome.classes


_held_out: WeakKeyDictionary[object, tuple[Part, bytes]] = WeakKeyDictionary()
_contents = weak_cache(lambda column: digest(column.values))


def _parts_of(model: Model) -> tuple[Part, bytes]:
    """Its last part, and a digest of the rows that it holds out or else of those it trains on."""
    if (key := scoring_key(model)) not in _held_out:
        held = np.where(model.parts == Part.UNUSED, Part.TRAIN, model.parts).astype(np.int8)
        _held_out[key] = Part(held.max()), digest(held if held.any() else model.parts)
    return _held_out[key]


def judged_on(model: Model) -> Part:
    """The part that is furthest from training."""
    return _parts_of(model)[0]


def _rows_judged(model: Model) -> object:
    """A table that is read again, perhaps with more columns, may still have the same rows."""
    names = sorted(trace_back(model.recipe, [model.roles.target])[1])
    return _parts_of(model), [_contents(model.source[name]) for name in names if model.source]


def _weighing(model: Model) -> object:
    names = [name for name in (model.roles.weights, model.roles.exposure) if name]
    return model.roles.weights, model.roles.exposure, trace_back(model.recipe, names)[0]


def incomparability(model: Model, other: Model) -> str:
    """Why its figures cannot be set against the other's, as words to follow "fitted"."""
    if _subject(model) != _subject(other):
        if bool(model.outcome.classes) != bool(other.outcome.classes):
            return f"to the target as {'classes' if model.outcome.classes else 'a number'}"
        return "to other values of the target"
    if _rows_judged(model) != _rows_judged(other):
        return "to all rows" if model.final else "on other rows"
    if _weighing(model) != _weighing(other):
        uses = {"weights": model.roles.weights, "exposure": model.roles.exposure}
        named = [f"{use} {name}" for use, name in uses.items() if name]
        return f"with {' and '.join(named) or 'no weights or exposure'}"
    return ""


def same_cases(one: Model, other: Model) -> bool:
    """The same target on the same rows, however those are weighted."""
    return _subject(one) == _subject(other) and _rows_judged(one) == _rows_judged(other)


def same_question(one: Model, other: Model) -> bool:
    """The same target, weighted alike. On new rows they compare, whatever each held out."""
    return _subject(one) == _subject(other) and _weighing(one) == _weighing(other)


def same_rows(one: Model, other: Model) -> bool:
    """Their recipes may well differ."""
    return not incomparability(one, other)


def by_column(assessment: Assessment, validated: Result | None) -> dict[str, Result]:
    found = {part.label: result for part, result in assessment.items()}
    found |= {CROSS_VALIDATED: validated} if validated else {}
    return {title: found[title] for title in COLUMNS if title in found}


def all_results(
    model: Model, power: float | None, scored: Scored | None = None
) -> dict[str, Result]:
    if model.source is None:
        return {}
    scored = scored or score_parts(model, model.source)
    return by_column(assess(model, scored, power), cross_validated(model, scored, power))


@dataclass(frozen=True, eq=False)
class Line:
    model: Model
    results: Mapping[str, Result]
    figures: dict[str, float]  # by column; absent where the measure does not apply
    apart: str  # why it is not ranked with the rest

    def figure(self, column: str) -> float:
        return self.figures.get(column, math.nan)


@dataclass(frozen=True, eq=False)
class Scoreboard:
    measure: Measure
    lines: tuple[Line, ...]  # from the best down, and then those that stand apart
    ranked_by: str

    @property
    def columns(self) -> list[str]:
        return [title for title in COLUMNS if any(title in each.results for each in self.lines)]

    @property
    def ranked(self) -> list[Line]:
        return [each for each in self.lines if not each.apart]

    @property
    def text(self) -> Callable[[float], str]:
        """Writes its figures with the same decimals, wherever they are shown."""
        known = (line.figure(title) for line in self.lines for title in self.columns)
        return METRICS[self.measure.name].text_among(known)

    def line(self, model: Model) -> Line:
        return next(each for each in self.lines if each.model.name == model.name)

    def caption(self, model: Model) -> str:
        rows = self.ranked_by.lower().replace("train", "training")
        title = self.measure.full_title(model)
        ranking = f"Ranked by {rows} {title}." if self.ranked[1:] else ""
        return f"{ranking} {self.measure.terms(model)}".strip()


def scoreboard(
    model: Model, peers: Sequence[Model], measure: Measure, results: Results = all_results
) -> Scoreboard:
    """Those of `peers` that have the rows of `model` are ranked, by a figure that they all have."""

    def line(of: Model) -> Line:
        apart = incomparability(of, model)
        is_alike = _subject(of) == _subject(model)
        found = results(of, measure.power if is_alike else None)
        every = {title: figures(measure.judged(of), result) for title, result in found.items()}
        own = {title: each[measure.name] for title, each in every.items() if is_alike}
        return Line(of, found, own, apart)

    lines = [line(each) for each in peers]
    known = [each.results for each in lines if each.results and not each.apart]
    shared = (t for t in (CROSS_VALIDATED, VALIDATION, TEST) if all(t in each for each in known))
    ranked_by = next(shared, TRAIN)

    def place(of: Line) -> tuple[bool, float]:
        loss = loss_sign(measure.name) * of.figure(ranked_by)
        return bool(of.apart), math.inf if of.apart or math.isnan(loss) else loss

    return Scoreboard(measure, tuple(sorted(lines, key=place)), ranked_by)

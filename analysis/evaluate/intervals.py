"""Intervals for a predicted number: exact where the family has them, and otherwise conformal."""

import math
from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from analysis.core.errors import InputError
from analysis.core.notices import Notice
from analysis.core.progress import Progress
from analysis.core.wording import counted, percent, rounded
from analysis.data.table import Column, Kind, Table
from analysis.evaluate import refitting
from analysis.evaluate.assessment import Scored, row_predictions, score_parts
from analysis.models.protocol import Model
from analysis.models.registry import family_of
from analysis.models.scoring import LevelMap, require_inputs, score
from analysis.prepare.partition import Part

USUAL_LEVEL = 0.95
_MOST_BANDS, _TAIL_ROWS = 10, 10  # a band has about that many errors beyond each end
_REWEIGHTINGS = 20


class Bounds(NamedTuple):
    lower: np.ndarray
    upper: np.ndarray
    mean_margin: np.ndarray | None = None  # either way, of the mean of all such rows


@dataclass(frozen=True, eq=False)
class Intervals:
    level: float
    method: str
    bounds: Callable[[np.ndarray, np.ndarray], Bounds]  # from rows' values and their predictions
    coverage: str = ""  # a sentence, if any rows are held out

    def columns(self, values: np.ndarray, predicted: np.ndarray) -> list[Column]:
        lower, upper = self.bounds(values, predicted)[:2] if len(predicted) else [predicted] * 2
        return [Column("lower", Kind.NUMBER, lower), Column("upper", Kind.NUMBER, upper)]

    @property
    def notice(self) -> Notice:
        return Notice("interval", f"{self.method} {self.coverage}".strip())

    def in_words(self, values: np.ndarray, predicted: float) -> str:
        """For one case."""
        lower, upper, margin = self.bounds(values[:, None], np.array([predicted]))

        def within(low: float, high: float) -> str:
            return f"within {rounded(low, 5)} to {rounded(high, 5)}"

        text = f"With {percent(self.level, 0)} confidence it is {within(lower[0], upper[0])}"
        if margin is not None:
            ends = within(predicted - margin[0], predicted + margin[0])
            text += f", and the mean of all such rows {ends}"
        return f"{text}. {self.method} {self.coverage}".strip()


def needs_folds(model: Model) -> bool:
    return refitting.has_folds(model) and not family_of(model.kind).exact_margins(model)


def _unseen(model: Model, scored: Scored, progress: Progress) -> tuple[np.ndarray, np.ndarray, str]:
    """Predictions and actual values of rows that it had not seen, and what those are."""
    if model.out_of_fold is not None or refitting.has_folds(model):
        rates, rows = refitting.with_out_of_fold(model, progress).out_of_fold, scored[Part.TRAIN]
        basis = "cross-validated"
    elif Part.VALIDATION in scored:
        rows, basis = scored[Part.VALIDATION], "validation"
        rates = row_predictions(model, rows)
    else:
        raise InputError(
            f"No fold can repeat how {model.name} was made, so an interval needs validation rows. "
            "Hold some out, and refit it."
        )
    assert rates is not None
    actual, weight, exposure = rows.target
    known = ~np.isnan(rates) & (weight > 0)
    return (rates * exposure)[known], actual[known], basis


def _spread(predicted: np.ndarray, actual: np.ndarray) -> Callable[[np.ndarray], np.ndarray]:
    """How errors grow with the prediction μ: their variance is taken as a + bμ + cμ².

    That spans the normal, Poisson, negative binomial and Gamma. It is fitted by reweighted least
    squares, for a target that is never negative.
    """
    from scipy.optimize import nnls

    squares, positive = (actual - predicted) ** 2, predicted[predicted > 0]
    if actual.min() < 0 or not (len(positive) and squares.any()):
        return np.ones_like
    least, usual = np.quantile(positive, [0.05, 0.5])

    def powers(own: np.ndarray) -> np.ndarray:
        return np.vander(np.maximum(own, least) / usual, 3)

    design, squares, terms = powers(predicted), squares / squares.mean(), np.ones(3)
    for _ in range(_REWEIGHTINGS):
        variance = design @ terms
        terms = (terms + nnls(design / variance[:, None], squares / variance)[0]) / 2
    return lambda own: np.sqrt(powers(own) @ terms)


def _conformal(model: Model, scored: Scored, level: float, progress: Progress) -> Intervals:
    """Errors are scaled by their spread, and taken by bands of the prediction (Mondrian)."""
    predicted, actual, basis = _unseen(model, scored, progress)
    tail, count = (1 - level) / 2, len(actual)
    if count < (least := math.ceil(1 / tail - 1 - 1e-9)):
        raise InputError(
            f"An interval of {percent(level)} takes {least:,} {basis} errors, and {model.name} has "
            f"{count:,}. Ask for a lower level."
        )
    bands = int(np.clip(count * tail // _TAIL_ROWS, 1, _MOST_BANDS))
    edges = np.unique(np.quantile(predicted, np.arange(1, bands) / bands))
    while len(edges):  # equal predictions may leave a band too few rows
        sizes = np.bincount(np.searchsorted(edges, predicted), minlength=len(edges) + 1)
        if sizes.min() >= least:
            break
        edges = np.delete(edges, min(int(sizes.argmin()), len(edges) - 1))
    band, ends = np.searchsorted(edges, predicted), []
    scaled = (actual - predicted) / (spread := _spread(predicted, actual))(predicted)
    for errors in (np.sort(scaled[band == at]) for at in range(len(edges) + 1)):
        beyond = max(math.floor((len(errors) + 1) * tail + 1e-9), 1)
        ends.append((errors[beyond - 1], errors[-beyond]))
    floor = 0.0 if actual.min() >= 0 else -np.inf

    def bounds(_values: np.ndarray, own: np.ndarray) -> Bounds:
        margins = np.array(ends)[np.searchsorted(edges, own)].T * spread(own)
        return Bounds(*np.maximum(own + margins, floor))

    return Intervals(
        level, f"The interval is conformal, from {counted(count, f'{basis} error')}.", bounds
    )


def intervals_for(model: Model, level: float, progress: Progress) -> Intervals:
    if model.outcome.classes:
        raise InputError(f"{model.name} predicts classes. An interval is for a number.")
    if not 0.5 <= level < 1:
        raise InputError(
            f"An interval's level is from 0.5 to below 1, such as 0.95, not {level:g}."
        )
    scored = score_parts(model, model.data)
    if exact := family_of(model.kind).exact_margins(model):
        margins = exact(level, progress)

        def bounds(values: np.ndarray, own: np.ndarray) -> Bounds:
            of_row, of_mean = margins(values)
            return Bounds(own - of_row, own + of_row, of_mean)

        found = Intervals(
            level, "The interval is exact, if the errors are normal and of one size.", bounds
        )
    else:
        found = _conformal(model, scored, level, progress)
    part = max(scored)
    if part is Part.TRAIN or part.label.lower() in found.method:
        return found
    rows, (actual, weight, exposure) = scored[part], scored[part].target
    values = model.values(model.data.take(rows.rows))
    lower, upper, _ = found.bounds(values, row_predictions(model, rows) * exposure)
    inside = ((actual >= lower) & (actual <= upper))[weight > 0]
    held = counted(len(inside), f"{part.label.lower()} row")
    return replace(found, coverage=f"Such intervals hold {percent(inside.mean())} of the {held}.")


def score_with_interval(
    model: Model,
    raw: Table,
    levels: LevelMap,
    may_be_blank: Collection[str],
    with_leaf: bool,
    level: float | None,
    progress: Progress,
) -> tuple[Table, list[Notice]]:
    """As `score`, with `lower` and `upper` if a level is given."""
    if level is None:
        return score(model, raw, levels, may_be_blank, with_leaf)
    require_inputs(model, raw)  # before any folds are fitted
    intervals = intervals_for(model, level, progress)
    added, notices = score(model, raw, levels, may_be_blank, with_leaf, intervals.columns)
    return added, [*notices, intervals.notice]

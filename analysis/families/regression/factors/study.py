"""The rows of one fit, kept ready so that a chart or an edit takes a few passes over them."""

import math
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

import numpy as np

from analysis.core.errors import InputError
from analysis.core.progress import Progress
from analysis.data.target import Target
from analysis.evaluate.assessment import REPORTED_PARTS, deviance_power
from analysis.families.regression.fitted import FittedLinear
from analysis.families.regression.form import LinearForm
from analysis.families.regression.links import LINKS
from analysis.families.regression.results.coefficients import linear
from analysis.families.regression.tables import Axis, FactorTable, Totals
from analysis.metrics.errors import LEAST_PROBABILITY, tweedie_deviance
from analysis.models.protocol import Model
from analysis.models.training import target_of
from analysis.prepare.partition import Part
from analysis.prepare.recipe import apply_recipe

_MOST_STEPS = 60


def has_factors(model: Model) -> bool:
    return isinstance(model.fitted, FittedLinear) and len(model.fitted.form.coefficients) == 1


def shifts(
    form: LinearForm,
    eta: np.ndarray,
    volume: np.ndarray,
    wanted: np.ndarray,
    cells: np.ndarray | None = None,
    rate: np.ndarray | None = None,
) -> np.ndarray:
    """Per cell, what to add to `eta` so that the predictions total `wanted`. 0 for an empty one.

    `rate` is that of `eta`, if it is known. It is Newton's method on the link of the mean, which
    takes one step for log and identity.
    """

    def sums(per_row: np.ndarray) -> np.ndarray:
        if cells is None:
            return np.einsum("i,i", volume, per_row)[None]
        return np.bincount(cells, volume * per_row, len(wanted))

    link, shift, moved = LINKS[form.link], np.zeros(len(wanted)), eta
    with np.errstate(all="ignore"):
        size = (
            volume.sum(keepdims=True) if cells is None else np.bincount(cells, volume, len(wanted))
        )
        goal = link.apply(wanted / size)
        for _ in range(_MOST_STEPS):
            rate = form.inverse_link(moved) if rate is None else rate
            mean = sums(rate) / size
            step = np.nan_to_num(goal - (now := link.apply(mean)), nan=0, posinf=0, neginf=0)
            if form.link in ("log", "identity") or np.all(np.abs(step) <= 1e-9 * np.abs(now).max()):
                return shift + step
            steepness = sums(link.slope(moved, rate)) / size / link.slope(now, mean)
            shift += step / np.fmax(steepness, 0.2)
            moved, rate = eta + (shift[0] if cells is None else shift[cells]), None
    return shift


@dataclass(frozen=True, eq=False)
class _Prediction:
    form: LinearForm
    eta: np.ndarray
    rate: np.ndarray
    volume: np.ndarray

    @cached_property
    def expected(self) -> np.ndarray:
        return self.volume * self.rate


class FactorStudy:
    """It serves a model and all that is edited from it. Jobs may share it."""

    def __init__(self, model: Model, progress: Progress) -> None:
        if model.correction is not None:
            raise InputError(f"The factors of {model.name} are those of resampled rows. Refit it.")
        self.automatic = automatic = linear(model).automatic
        self.model, self.predictors = replace(model, fitted=automatic), model.predictors
        members = [np.flatnonzero(model.parts == part) for part in REPORTED_PARTS]
        ends = np.cumsum([0, *map(len, members)]).tolist()
        spans = zip(REPORTED_PARTS, ends, ends[1:], strict=False)
        self.parts = {part: slice(start, stop) for part, start, stop in spans if stop > start}
        self.train, rows = self.parts[Part.TRAIN], np.concatenate(members)
        self.values = model.values(model.data).take(rows, axis=1)
        progress.check()
        table = apply_recipe(model.recipe, model.data)
        response, weight, exposure = target_of(table, model.roles, model.outcome).take(rows)
        if model.outcome.classes:
            response = 1.0 * (response == automatic.event)
        self.target = Target(response, weight, exposure)
        self.volume, self.actual = weight * exposure, weight * response
        self.cells, self.distinct = lru_cache(12)(self._cells), lru_cache(6)(self._distinct)
        self._counted = lru_cache(100)(self._count)
        eta = automatic.form.linear_predictor(self.values)[0]
        self._first = _Prediction(
            automatic.form, eta, automatic.form.inverse_link(eta), self.volume
        )
        self._recent: tuple[_Prediction, ...] = (self._first,)
        # An effect beyond this is no judgement but a slip, and would swamp the others' digits.
        self.reach = 1000 * max(float(np.abs(each).max()) for each in (eta, response / exposure))

    def _distinct(self, at: int) -> tuple[np.ndarray, np.ndarray]:
        """A number's values, with NaN last, and each row's place among them."""
        return np.unique(self.values[at], return_inverse=True)

    def _cells(self, axes: tuple[Axis, ...]) -> np.ndarray:
        """Each row's place in the flattened table."""

        def places(axis: Axis) -> np.ndarray:
            if axis.groups:
                return axis.cells(self.values[axis.predictor])
            values, which = self.distinct(axis.predictor)
            return axis.cells(values).take(which)

        return (
            places(axes[0]) if len(axes) == 1 else places(axes[0]) * axes[1].size + places(axes[1])
        )

    def effect(self, table: FactorTable) -> np.ndarray:
        return table.values.take(self.cells(table.axes))

    def _from(self, known: _Prediction, form: LinearForm) -> _Prediction:
        """By what differs."""
        last, eta = known.form, known.eta
        change = form.coefficients - last.coefficients
        if form.link == "log" and form.tables == last.tables and not change[0, 1:].any():
            return _Prediction(
                form, eta + change[0, 0], known.rate * np.exp(change[0, 0]), self.volume
            )
        if change[0, 1:].any():
            terms = replace(form, coefficients=change, tables=(), offset=None)
            eta = eta + terms.linear_predictor(self.values)[0]
        else:
            eta = eta + change[0, 0]
        moves = {table.axes: -table.values for table in last.tables if table not in form.tables}
        for table in (each for each in form.tables if each not in last.tables):
            moves[table.axes] = table.values + moves.get(table.axes, 0)
        for axes, values in moves.items():
            eta += values.take(self.cells(axes))
        return _Prediction(form, eta, form.inverse_link(eta), self.volume)

    def predicted(self, form: LinearForm) -> _Prediction:
        recent = self._recent
        found = next((each for each in (*recent, self._first) if each.form is form), None)
        if found is None:
            found = self._from(recent[0], form)
            self._recent = (found, *recent[:2])
        return found

    def mean(self, form: LinearForm) -> float:
        return float(
            self.predicted(form).expected[self.train].sum() / self.volume[self.train].sum()
        )

    def shifts(
        self, form: LinearForm, wanted: np.ndarray, axes: tuple[Axis, ...] = ()
    ) -> np.ndarray:
        """To those totals of the training rows: in all, or in each cell."""
        known, rows = self.predicted(form), self.train
        cells = self.cells(axes)[rows] if axes else None
        return shifts(form, known.eta[rows], self.volume[rows], wanted, cells, known.rate[rows])

    def _count(self, axes: tuple[Axis, ...], part: Part) -> tuple[np.ndarray, ...]:
        rows, count = self.parts[part], math.prod(axis.size for axis in axes)
        amounts = (None, self.volume[rows], self.actual[rows])
        return tuple(np.bincount(self.cells(axes)[rows], each, count) for each in amounts)

    def totals(self, form: LinearForm, axes: tuple[Axis, ...], part: Part = Part.TRAIN) -> Totals:
        rows, (counts, volume, actual) = self.parts[part], self._counted(axes, part)
        expected = np.bincount(
            self.cells(axes)[rows], self.predicted(form).expected[rows], len(counts)
        )
        return Totals(counts, volume, actual, expected)

    @cached_property
    def first_figures(self) -> dict[Part, tuple[float, float]]:
        return self.figures(self.automatic.form)

    @property
    def measure(self) -> str:
        """The name of the figure that `figures` gives, as `assessment.figures` has it."""
        power = deviance_power(self.model)
        return "log_loss" if self.model.outcome.classes else "deviance" if power else "rmse"

    def figures(self, form: LinearForm) -> dict[Part, tuple[float, float]]:
        """The measure, and actual ÷ expected. Neither sorts the rows, so they can follow a drag."""
        found, rates = {}, self.predicted(form).rate
        for part, rows in self.parts.items():
            (y, weight, exposure), rate = (each[rows] for each in self.target), rates[rows]
            if self.measure == "log_loss":
                given = np.maximum(np.where(y > 0, rate, 1 - rate), LEAST_PROBABILITY)
                loss = -np.einsum("i,i", weight, np.log(given))
            elif power := deviance_power(self.model):
                loss = tweedie_deviance(y / exposure, rate, self.volume[rows], power)
            else:
                loss = np.einsum("i,i", weight, (y - rate * exposure) ** 2)
            with np.errstate(all="ignore"):
                loss /= weight.sum()
                ratio = self.actual[rows].sum() / np.einsum("i,i", self.volume[rows], rate)
            found[part] = float(loss**0.5 if self.measure == "rmse" else loss), float(ratio)
        return found

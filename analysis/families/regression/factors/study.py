"""The rows of one fit, kept ready so that a chart or an edit takes a few passes over them."""

import math
from dataclasses import replace
from functools import lru_cache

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

_REMEMBERED_AXES = 12
_MOST_STEPS = 60


def has_factors(model: Model) -> bool:
    return isinstance(model.fitted, FittedLinear) and len(model.fitted.form.coefficients) == 1


def shifts(
    form: LinearForm,
    eta: np.ndarray,
    volume: np.ndarray,
    wanted: np.ndarray,
    cells: np.ndarray | None = None,
) -> np.ndarray:
    """Per cell, what to add to `eta` so that the predictions total `wanted`. 0 for an empty one.

    It is Newton's method on the link of the mean, which takes one step for log and identity.
    """

    def sums(per_row: np.ndarray) -> np.ndarray:
        if cells is None:
            return np.einsum("i,i", volume, per_row)[None]
        return np.bincount(cells, volume * per_row, len(wanted))

    link, shift, moved = LINKS[form.link], np.zeros(len(wanted)), eta
    with np.errstate(all="ignore"):
        size = sums(np.ones(len(eta)))
        goal = link.apply(wanted / size)
        for _ in range(_MOST_STEPS):
            rate = form.inverse_link(moved)
            mean = sums(rate) / size
            step = np.nan_to_num(goal - (now := link.apply(mean)), nan=0, posinf=0, neginf=0)
            if form.link in ("log", "identity") or np.all(np.abs(step) <= 1e-9 * np.abs(now).max()):
                return shift + step
            steepness = sums(link.slope(moved, rate)) / size / link.slope(now, mean)
            shift += step / np.fmax(steepness, 0.2)
            moved = eta + (shift[0] if cells is None else shift[cells])
    return shift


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
        self.cells = lru_cache(_REMEMBERED_AXES)(self._cells)
        eta = automatic.form.linear_predictor(self.values)[0]
        self._latest = automatic.form, eta, automatic.form.inverse_link(eta)

    def _cells(self, axes: tuple[Axis, ...]) -> np.ndarray:
        """Each row's place in the flattened table."""
        places = [axis.cells(self.values[axis.predictor]) for axis in axes]
        return places[0] if len(axes) == 1 else places[0] * axes[1].size + places[1]

    def effect(self, table: FactorTable) -> np.ndarray:
        return table.values.take(self.cells(table.axes))

    def eta(self, form: LinearForm) -> np.ndarray:
        """From the latest form that was predicted with, by what differs."""
        last, eta, _ = self._latest
        if form is last:
            return eta
        change = form.coefficients - last.coefficients
        if change[0, 1:].any():
            terms = replace(form, coefficients=change, tables=(), offset=None)
            eta = eta + terms.linear_predictor(self.values)[0]
        else:
            eta = eta + change[0, 0]
        for table in (each for each in last.tables if each not in form.tables):
            eta -= self.effect(table)
        for table in (each for each in form.tables if each not in last.tables):
            eta += self.effect(table)
        return eta

    def rate(self, form: LinearForm) -> np.ndarray:
        if (latest := self._latest)[0] is not form:
            self._latest = latest = form, (eta := self.eta(form)), form.inverse_link(eta)
        return latest[2]

    def mean(self, form: LinearForm) -> float:
        return float(np.average(self.rate(form)[self.train], weights=self.volume[self.train]))

    def totals(self, form: LinearForm, axes: tuple[Axis, ...], part: Part = Part.TRAIN) -> Totals:
        rows, count = self.parts[part], math.prod(axis.size for axis in axes)
        cells, volume = self.cells(axes)[rows], self.volume[rows]
        amounts = (None, volume, self.actual[rows], volume * self.rate(form)[rows])
        return Totals(*(np.bincount(cells, each, count) for each in amounts))

    @property
    def measure(self) -> str:
        """The name of the figure that `figures` gives, as `assessment.figures` has it."""
        power = deviance_power(self.model)
        return "log_loss" if self.model.outcome.classes else "deviance" if power else "rmse"

    def figures(self, form: LinearForm) -> dict[Part, tuple[float, float]]:
        """The measure, and actual ÷ expected. Neither sorts the rows, so they can follow a drag."""
        found, rates = {}, self.rate(form)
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

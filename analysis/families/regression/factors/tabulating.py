"""Any factor of a model as a table, also one that is terms with coefficients."""

import math
from collections import defaultdict
from dataclasses import replace
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np

from analysis.core.progress import Progress
from analysis.families.regression.factors.study import FactorStudy
from analysis.families.regression.form import LinearForm
from analysis.families.regression.results.coefficients import has_intervals
from analysis.families.regression.results.study import study_of
from analysis.families.regression.tables import Axis, FactorTable, Key, by_level, round_cuts
from analysis.families.regression.terms import Basis, FactorKind, spans
from analysis.models.protocol import Model

MOST_VALUES = 200  # of a number, up to which a curve has an entry for each
CURVE_BANDS, EVEN_BANDS, PAIR_BANDS = 50, 150, 8


class Spread(NamedTuple):
    """A number's distinct training values."""

    values: np.ndarray
    volume: np.ndarray


def key_of(bases: tuple[Basis, ...]) -> Key:
    return tuple(sorted({basis.predictor for basis in bases}))


def columns_of(form: LinearForm, key: Key) -> list[int]:
    """The coefficients of the terms on just those predictors."""
    own = zip(form.terms, spans(form.terms), strict=True)
    return [at for term, span in own if key_of(term.bases) == key for at in span]


def with_table(form: LinearForm, table: FactorTable) -> LinearForm:
    """In place of whatever its factor was."""
    coefficients, tables = form.coefficients.copy(), {each.key: each for each in form.tables}
    coefficients[:, columns_of(form, table.key)] = 0
    return replace(
        form, coefficients=coefficients, tables=(*(tables | {table.key: table}).values(),)
    )


class Factors(FactorStudy):
    def __init__(self, model: Model, progress: Progress) -> None:
        super().__init__(model, progress)
        self.spread = lru_cache(30)(self._spread)
        self._covariance: tuple[np.ndarray, np.ndarray] | None = None

    def _spread(self, at: int) -> Spread:
        values, which = self.distinct(at)
        rows, volume = (
            np.bincount(which[self.train], x, len(values)) for x in (None, self.volume[self.train])
        )
        known = (rows > 0) & ~np.isnan(values)
        return Spread(values[known], volume[known])

    def cuts(self, at: int, bands: int) -> tuple[float, ...]:
        """Into about equal volumes, or else between all the values if those are so few."""
        return round_cuts(self.predictors[at], *self.spread(at), bands)

    def _curve_cuts(self, at: int) -> tuple[float, ...]:
        """By width as well as by volume, or a thin tail would be one band with one price."""
        values, predictor = self.spread(at).values, self.predictors[at]
        if len(values) <= MOST_VALUES:
            return self.cuts(at, len(values))
        # A gap counts for at most one band, so that a wild value does not take them all.
        widths = np.gradient(values)
        for _ in range(8):
            widths = np.minimum(widths, widths.sum() / EVEN_BANDS)
        cuts = np.array(
            self.cuts(at, CURVE_BANDS) + round_cuts(predictor, values, widths, EVEN_BANDS)
        )
        return tuple(cuts[np.unique(np.searchsorted(values, cuts), return_index=True)[1]].tolist())

    def _axis(self, form: LinearForm, at: int, key: Key) -> Axis:
        """The coarsest on which the terms' flags do not change. A curve gets narrow bands."""
        predictor, terms = self.predictors[at], (t for t in form.terms if key_of(t.bases) == key)
        bases = [basis for term in terms for basis in term.bases if basis.predictor == at]
        apart = [basis for basis in bases if basis.factors[0].kind is FactorKind.MISSING]
        flags = [basis for basis in bases if basis.is_flags and basis not in apart]
        is_curve = not flags or len(flags) + len(apart) < len(bases)
        if predictor.levels:
            axis, groups = by_level(at, predictor), defaultdict(list)
            if not is_curve:
                places = [basis.flagged(np.arange(len(predictor.levels))) for basis in flags]
                for code, own in enumerate(zip(*places, strict=True)):
                    groups[own].append(code)
                axis = Axis(at, groups=tuple(map(tuple, groups.values())))
        else:
            ends = {end for b in flags for f in b.factors for end in (f.low, f.high)}
            if is_curve:
                ends |= set(self._curve_cuts(at) if len(key) == 1 else self.cuts(at, PAIR_BANDS))
            axis = Axis(at, tuple(sorted(end for end in ends if end is not None)))
        fill = int(axis.cells(form.fills[at, None])[0])
        return replace(axis, missing=fill) if bases and not apart else axis

    def centres(self, axis: Axis) -> np.ndarray:
        """A value for each cell: its first level, or the mean of its training rows."""
        if axis.groups:
            return np.array([*(group[0] if group else np.nan for group in axis.groups), np.nan])
        (values, volume), ends = self.spread(axis.predictor), axis.cuts or (0.0,)
        cells = axis.cells(values)
        sums, sizes = (np.bincount(cells, x, axis.size) for x in (values * volume, volume))
        lows = np.array([np.nextafter(ends[0], -math.inf), *axis.cuts, np.nan])
        means = np.divide(sums, sizes, out=lows.copy(), where=sizes > 0)
        return np.where(axis.cells(means) == axis.cells(lows), means, lows)

    def _design(self, form: LinearForm, axes: tuple[Axis, ...]) -> np.ndarray:
        """[cell, coefficient] of the factor's terms. A lone curve is 0 at the median."""
        key = tuple(axis.predictor for axis in axes)
        grid = np.meshgrid(*map(self.centres, axes), indexing="ij")
        values = {at: np.append(x, form.fills[at]) for at, x in zip(key, grid, strict=True)}
        blocks, rows = [np.zeros((grid[0].size, 0))], np.arange(grid[0].size + 1)
        for term in (each for each in form.terms if key_of(each.bases) == key):
            block = np.zeros((len(rows), term.width + 1))
            for column, value in term.slots(values, form.fills):
                block[rows, column] = value
            is_curve = len(key) == 1 and not term.has_flags
            blocks.append((block - block[-1] if is_curve else block)[:-1, :-1])
        return np.hstack(blocks)

    def _errors(self, form: LinearForm, design: np.ndarray, columns: list[int]) -> np.ndarray:
        """The covariance holds until a refit moves the coefficients."""
        now, known = form.coefficients[0], self._covariance
        for basis in (self.automatic.form, form):
            if known and np.all((now == known[0])[1:] | (now == 0)[1:]):
                break
            fitted = replace(self.automatic, form=basis)
            study = study_of(replace(self.model, fitted=fitted), self.model.data, Progress())
            used = study.columns
            if basis is not self.automatic.form:
                used = np.union1d([0], np.flatnonzero(now))
            covariance = np.zeros((len(now), len(now)))
            covariance[np.ix_(used, used)] = study.likelihood.covariance(study.point, used)
            dispersion = study.likelihood.dispersion(study.point, len(used))
            self._covariance = known = basis.coefficients[0], dispersion * covariance
        assert known is not None
        return np.sqrt(np.abs(np.sum(design @ known[1][np.ix_(columns, columns)] * design, 1)))

    def table(self, form: LinearForm, key: Key, with_errors: bool = False) -> FactorTable:
        """One that the model does not use is flat."""
        if own := next((each for each in form.tables if each.key == key), None):
            return own
        axes, columns = tuple(self._axis(form, at, key) for at in key), columns_of(form, key)
        design, shape = self._design(form, axes), tuple(axis.size for axis in axes)
        errors = None
        if with_errors and columns and has_intervals(self.automatic):
            errors = self._errors(form, design, columns).reshape(shape)
        return FactorTable(axes, (design @ form.coefficients[0, columns]).reshape(shape), errors)

    def importance(self, form: LinearForm, key: Key) -> float:
        """Its effect's mean absolute deviation on the training rows, on the link's scale."""
        effect, volume = self.effect(self.table(form, key))[self.train], self.volume[self.train]
        if not np.ptp(effect):
            return 0.0
        return float(np.average(abs(effect - np.average(effect, weights=volume)), weights=volume))

    @cached_property
    def ranking(self) -> dict[Key, float]:
        """Every predictor and pair, by its importance before any edit."""
        form = self.automatic.form
        used = {table.key for table in form.tables} | {key_of(term.bases) for term in form.terms}
        keys: list[Key] = [(at,) for at in range(len(self.predictors)) if at != form.offset]
        keys += sorted(key for key in used if len(key) == 2)
        sizes = {key: self.importance(form, key) if key in used else 0.0 for key in keys}
        return dict(sorted(sizes.items(), key=lambda pair: (len(pair[0]), -pair[1])))

"""What the chart's tools do to a factor. Each gives the Edit, in words too."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from analysis.core.errors import InputError
from analysis.core.wording import counted, listed
from analysis.families.regression.factors.editing import grouping_of
from analysis.families.regression.scale import Scale
from analysis.families.regression.tables import Axis, FactorTable, by_level
from analysis.models.hand_edits import Edit
from analysis.prepare.encoding import Predictor
from analysis.tree.rules import Condition, cut_text

MOST_BANDS = 500


@dataclass(frozen=True, eq=False)
class Shaper:
    """Its entries are a category's levels or a number's bands, and last the missing values.

    For a pair they are the cells, row by row.
    """

    table: FactorTable
    predictors: Sequence[Predictor]
    scale: Scale
    pairs: int = 0  # those that its predictor is in

    @property
    def axis(self) -> Axis:
        return self.table.axes[0]

    @property
    def predictor(self) -> Predictor:
        return self.predictors[self.axis.predictor]

    @property
    def is_pair(self) -> bool:
        return len(self.table.axes) == 2

    @cached_property
    def entries(self) -> tuple[Axis, ...]:
        if self.is_pair:
            return self.table.axes
        if self.axis.groups:
            return (by_level(self.axis.predictor, self.predictor),)
        return (replace(self.axis, missing=None),)

    @cached_property
    def cells(self) -> np.ndarray:
        """Per entry, its place in the flattened table."""
        if self.is_pair:
            return np.arange(self.table.values.size)
        count = self.entries[0].size - 1
        x = np.arange(count) if self.axis.groups else [-math.inf, *self.axis.cuts]
        return self.axis.cells(np.append(x, np.nan))

    @property
    def values(self) -> np.ndarray:
        return self.table.values.take(self.cells)

    @cached_property
    def labels(self) -> list[str]:
        first, *second = (axis.labels(self.predictors[axis.predictor]) for axis in self.entries)
        return [f"{a} × {b}" for a in first for b in second[0]] if second else first

    def _named(self, entries: Sequence[int]) -> str:
        is_run = list(entries) == list(range(entries[0], entries[-1] + 1))
        if self.is_pair or self.axis.groups or not is_run or entries[-1] > len(self.axis.cuts):
            return listed([self.labels[at] for at in entries], 4)
        ends = (-math.inf, *self.axis.cuts, math.inf)
        run = Condition(self.predictor, None, ends[entries[0]], ends[entries[-1] + 1])
        return "all values" if run.holds_always else run.values_text()

    def _edit(self, what: str, axes: Iterable[Axis], values: np.ndarray | None) -> Edit:
        groupings = tuple(grouping_of(axis, self.predictors) for axis in axes)
        return Edit(groupings, () if values is None else tuple(values.ravel().tolist()), what=what)

    def _revalued(self, what: str, entries: Sequence[int], new: np.ndarray | float) -> Edit:
        values = self.table.values.copy()
        values.flat[self.cells[list(entries)]] = new
        return self._edit(what, self.table.axes, values)

    def set_to(self, entries: Sequence[int], shown: float) -> Edit:
        value, old = self.scale.value(shown), np.unique(self.values[list(entries)])
        was = f" from {self.scale.text(old[0])}" if len(old) == 1 else ""
        what = f"Set {self._named(entries)}{was} to {self.scale.text(value)}"
        return self._revalued(what, entries, value)

    def moved(self, entries: Sequence[int], grabbed: int, value: float) -> Edit:
        """The grabbed entry goes to a round value near that, and the others keep their distance."""
        value, old = self.scale.near(value, float(np.ptp(self.values))), self.values[list(entries)]
        if not np.ptp(old):
            return self.set_to(entries, float(self.scale.shown(value)))
        by = value - self.values[grabbed]
        sign = "× " if self.scale.multiplies else ""
        return self._revalued(
            f"Moved {self._named(entries)} by {sign}{self.scale.text(by)}", entries, old + by
        )

    def fixed(self, fixes: bool) -> Edit:
        values = self.table.values if fixes else None
        edit = self._edit("Fixed" if fixes else "Freed for a refit", self.table.axes, values)
        return replace(edit, frees=not fixes)

    def removed(self) -> Edit:
        return self._edit("Took out its effect", self.table.axes, np.zeros_like(self.table.values))

    def _regrouped(self, what: str, axis: Axis) -> Edit:
        return self._edit(what, [axis], None)

    def with_cuts(self, cuts: Iterable[float], what: str = "") -> Edit:
        """Missing values stay with the band that holds the start of theirs."""
        new, old = Axis(self.axis.predictor, tuple(sorted(set(cuts)))), self.axis
        if len(new.cuts) >= MOST_BANDS:
            raise InputError(f"A factor takes at most {MOST_BANDS} bands.")
        if old.missing is not None:
            is_moved = len(new.cuts) == len(old.cuts)
            start = np.array([-math.inf, *old.cuts])[[old.missing]]
            new = replace(new, missing=old.missing if is_moved else int(new.cells(start)[0]))
        edges = listed([cut_text(self.predictor, cut) for cut in new.cuts], 9)
        return self._regrouped(what or (f"Banded at {edges}" if edges else "Made one band"), new)

    def edge_moved(self, edge: int, to: float) -> Edit:
        cuts = self.axis.cuts
        texts = [cut_text(self.predictor, cut) for cut in (cuts[edge], to)]
        what = f"Moved the edge at {texts[0]} to {texts[1]}"
        return self.with_cuts([*cuts[:edge], to, *cuts[edge + 1 :]], what)

    def _with_groups(self, what: str, new: list[set[int]]) -> Edit:
        """Those entries leave their groups for these. Missing values are the last entry."""
        last, taken = len(self.cells) - 1, set[int]().union(*new)
        old = [set(np.flatnonzero(self.cells == cell).tolist()) - taken for cell in set(self.cells)]
        groups = sorted(sorted(group) for group in (*old, *new) if group - {last})
        missing = next((at for at, group in enumerate(groups) if last in group), None)
        levels = tuple(tuple(code for code in group if code != last) for group in groups)
        return self._regrouped(what, Axis(self.axis.predictor, groups=levels, missing=missing))

    def grouped(self, entries: Sequence[int]) -> Edit:
        """Bands join with all those between them."""
        what = f"Grouped {self._named(entries)}"
        if self.axis.groups:
            return self._with_groups(what, [set(entries)])
        cuts, bands = self.axis.cuts, [at for at in entries if at <= len(self.axis.cuts)]
        edit = self.with_cuts([*cuts[: bands[0]], *cuts[bands[-1] :]], what)
        if len(bands) == len(entries):
            return edit
        return replace(edit, groupings=(replace(edit.groupings[0], missing=bands[0]),))

    def parted(self, entries: Sequence[int], middles: Iterable[float] = ()) -> Edit:
        """Levels and missing values get entries of their own, and bands are cut at `middles`."""
        what = f"Parted {self._named(entries)}"
        if self.axis.groups:
            return self._with_groups(what, [{at} for at in entries])
        edit = self.with_cuts([*self.axis.cuts, *middles], what)
        if entries[-1] <= len(self.axis.cuts):
            return edit
        return replace(edit, groupings=(replace(edit.groupings[0], missing=None),))

    def _stretch(
        self, entries: Sequence[int], volume: np.ndarray
    ) -> tuple[list[int], np.ndarray, np.ndarray]:
        """One entry of each cell, in order, with its value and weight. By default, all."""
        own = [at for at in entries if at < len(self.cells) - 1]
        own = own if len(own) > 1 else list(range(len(self.cells) - 1))
        first = np.sort(np.unique(self.cells[own], return_index=True)[1])
        own = np.take(own, first).tolist()
        weight = np.bincount(self.cells, volume)[self.cells[own]]
        return own, self.values[own], weight / (weight.mean() or 1) + 1e-6

    def smoothed(self, entries: Sequence[int], volume: np.ndarray) -> Edit:
        """Whittaker's graduation. Levels with no order are drawn to their mean, thin ones most."""
        from scipy import sparse
        from scipy.sparse.linalg import spsolve

        own, values, weight = self._stretch(entries, volume)
        if self.predictor.splits_by_subset or len(own) < 3:
            mean = np.average(values, weights=weight)
            new = mean + (values - mean) * weight / (weight + 0.5)
        else:
            bends = sparse.diags([1.0, -2.0, 1.0], [0, 1, 2], shape=(len(own) - 2, len(own)))
            stiffness = max(len(own) / 15, 0.8) ** 4
            new = spsolve(
                (sparse.diags(weight) + stiffness * bends.T @ bends).tocsc(), weight * values
            )
        return self._revalued(f"Smoothed {self._named(own)}", own, new)

    def monotone(self, entries: Sequence[int], volume: np.ndarray, rises: bool, up: bool) -> Edit:
        """The nearest such values, by weighted least squares. `up` if a higher value is a rise."""
        from scipy.optimize import isotonic_regression

        own, values, weight = self._stretch(entries, volume)
        new = isotonic_regression(values, weights=weight, increasing=rises == up).x
        what = f"Made {self._named(own)} {'rise' if rises else 'fall'}"
        if self.pairs:  # which could turn it back
            what += f", and took out {counted(self.pairs, 'pair')}"
        return replace(self._revalued(what, own, new), alone=self.pairs > 0)

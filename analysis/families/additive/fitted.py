"""Fitting an additive model, and fitting it again around tables that a user has fixed."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from analysis.core.notices import Notice
from analysis.core.one_thread import one_blas_thread
from analysis.core.progress import Progress
from analysis.core.settings import Values
from analysis.core.wording import named
from analysis.data.target import Target
from analysis.families.additive import building
from analysis.families.additive.binning import Binned, binned, fine_axis
from analysis.families.additive.response import Response
from analysis.families.additive.settings import forced_pairs, refuse_monotone_pairs
from analysis.families.additive.solver import Solver
from analysis.families.additive.tabulating import table_of
from analysis.families.additive.terms import main_effect, pair
from analysis.families.regression.distributions import is_whole
from analysis.families.regression.fitted import FittedLinear, RowBasis
from analysis.families.regression.form import LinearForm
from analysis.families.regression.formula import parse_formula
from analysis.families.regression.problem import _distribution, fitted_rows, modelled_classes
from analysis.families.regression.settings import AUTO
from analysis.families.regression.tables import Axis, FactorTable, Key
from analysis.models.monotone import directions
from analysis.models.protocol import Fit
from analysis.models.training import TrainingData
from analysis.prepare.encoding import Predictor


@dataclass(frozen=True, eq=False)
class FittedAdditive(FittedLinear):
    tag = "additive"

    def reads(self, column_count: int) -> np.ndarray:
        return np.isin(np.arange(column_count), [at for t in self.form.tables for at in t.key])

    def report(self, predictors: tuple[Predictor, ...]) -> dict[str, Any]:
        modelled = {"modelled_class": self.classes[self.event]} if self.classes else {}
        return modelled | {
            "family": self.distribution.name,
            "link": self.form.link,
            "intercept": float(self.form.coefficients[0, 0]),
            "factors": self._tables(predictors),
        }

    def with_term(self, settings: Values, columns: Sequence[str], curved: bool) -> Values:
        if len(columns) == 1:
            return settings
        pairs = replace(parse_formula(settings["with_pairs"]), every=False)
        return {**settings, "with_pairs": pairs.with_interactions([columns]).text}

    def refitted(
        self,
        form: LinearForm,
        fixed: Collection[Key],
        data: TrainingData,
        settings: Values,
        progress: Progress,
    ) -> LinearForm:
        """`form` with its intercept and the tables that are not fixed estimated on their axes."""
        with one_blas_thread():
            tables = form.for_event(1).tables
            held = [table for table in tables if table.key in fixed]
            free = [table for table in tables if table.key not in fixed]
            fitting = _Fitting(data, settings, progress, held)
            solver, signs = fitting.solver, directions(data, settings["monotone"])
            keys = {table.key for table in free}
            refuse_monotone_pairs(data, keys, signs)
            for table in free:
                if len(table.axes) == 1:
                    solver.terms.append(
                        main_effect(fitting.bin(*table.axes), signs[table.key[0]], len(free))
                    )
            building.settle_roughly(solver)
            mains = {table.key: table for table in (*held, *fitting.tables(keys))}
            for table in free:
                if len(table.axes) == 2:
                    a, b = map(fitting.bin, table.axes)
                    effects = (fitting.effect(a, mains), fitting.effect(b, mains))
                    solver.terms.append(pair((a, b), effects))
            building.settle_roughly(solver)
            building.settle_finally(solver)
            found = {table.key: table for table in (*held, *fitting.tables(keys))}
            new = fitting.form([found[table.key] for table in tables])
        return new.for_event(form.modelled[0]) if form.modelled else new


def _is_tabulated(data: TrainingData, rows: np.ndarray, target: Target) -> bool:
    """Whether each row is a cell's count of one class. Survey weights may be whole numbers too."""
    if not data.roles.weights or not is_whole(target.weight):
        return False
    from pandas import DataFrame

    cells = DataFrame(data.values(rows).T)
    is_second = cells.duplicated()
    return bool(is_second.mean() > 0.25 and not cells.assign(y=target.response).duplicated().any())


class _Fitting:
    """The rows and their likelihood. Of two classes it is always the second that is modelled."""

    def __init__(
        self,
        data: TrainingData,
        settings: Values,
        progress: Progress,
        held: Sequence[FactorTable] = (),
    ) -> None:
        progress.check()
        self.data = data
        self.rows, kept, self.notices = fitted_rows(data, AUTO)
        self._weighed = self.rows[data.target_at(self.rows).weight > 0]
        target = data.target_at(self._weighed)
        self.distribution, link = _distribution(data, settings, target.response)
        per_unit = data.roles.exposure is not None and not self.distribution.traits.for_counts
        self.basis = RowBasis(per_unit, kept)
        groups = None if data.groups is None else data.groups[self._weighed]
        self.response = Response.of(target, link, self.distribution.power or 0, groups)
        if link == "logit" and _is_tabulated(data, self._weighed, target):
            self.response = replace(self.response, cases=float(target.weight.mean()))
        # Sampling by class moves the log odds by a known amount.
        self._sampling = float(np.log(kept[1] / kept[0])) if kept else 0.0
        self.solver = Solver(self.response, self._eta(held), settings["smoothing"], progress)

    def column(self, at: int) -> np.ndarray:
        predictor = self.data.predictors[at]
        return predictor.encode(self.data.table[predictor.name].take(self._weighed))

    def bin(self, axis: Axis) -> Binned:
        at = axis.predictor
        return binned(axis, self.data.predictors[at], self.column(at), self.response.weight)

    def effect(self, side: Binned, mains: dict[Key, FactorTable]) -> np.ndarray:
        """The mean of a predictor's main effect in each cell of another axis."""
        at = side.axis.predictor
        if (at,) not in mains:
            return np.zeros(side.axis.size)
        values = mains[at,].values[mains[at,].axes[0].cells(self.column(at))] / self.response.unit
        counts = np.bincount(side.cells, minlength=side.axis.size)
        return np.bincount(side.cells, values, side.axis.size) / np.maximum(counts, 1)

    def _eta(self, tables: Sequence[FactorTable]) -> np.ndarray:
        eta = np.full(len(self._weighed), self._sampling)
        for table in tables:
            cells = tuple(axis.cells(self.column(axis.predictor)) for axis in table.axes)
            eta += table.values[cells] / self.response.unit
        return eta

    def tables(self, whole: Collection[Key]) -> list[FactorTable]:
        """Those in `whole` keep their axes, and stay even if they are flat."""
        information, weight, unit = (
            self.solver.slopes.information,
            self.response.weight,
            self.response.unit,
        )
        terms = sorted(self.solver.terms, key=lambda term: (len(term.key), term.key))
        found = (table_of(t, weight, None if t.key in whole else information, unit) for t in terms)
        return [table for table in found if table]

    def form(self, tables: Sequence[FactorTable]) -> LinearForm:
        response = self.response
        intercept = response.origin + response.unit * response.balancing(self._eta(tables))
        return LinearForm(
            response.link,
            (),
            np.array([[intercept]]),
            np.zeros(len(self.data.predictors)),
            np.ones(1),
            (1,) if self.data.outcome.classes else (),
            tables=tuple(tables),
        )


def fit_additive(data: TrainingData, settings: Values, progress: Progress) -> Fit:
    signs = directions(data, settings["monotone"])
    forced = forced_pairs(data, settings["with_pairs"])
    refuse_monotone_pairs(data, forced, signs)
    with one_blas_thread():
        fitting, sides, constant = _Fitting(data, settings, progress), [], []
        for at, predictor in enumerate(data.predictors):
            progress.report(0.1 * at / len(data.predictors), "Bands")
            side = fitting.bin(fine_axis(at, predictor, fitting.column(at)))
            if np.count_nonzero(side.shares) > 1:
                sides.append(side)
            elif not predictor.pooled:  # which has its own notice
                constant.append(predictor.name)
        building.add_main_effects(fitting.solver, sides, signs)
        most = building.AUTOMATIC_PAIRS if settings["pairs"] == AUTO else settings["pairs"]
        if forced:
            building.force_pairs(fitting.solver, sides, forced)
        building.add_pairs(fitting.solver, most)
        building.settle_finally(fitting.solver)
        form = fitting.form(fitting.tables(forced))
    notices = fitting.notices
    if constant:
        text = f"Left out, with only one level or value in the training rows: {named(constant)}."
        notices.append(Notice("constant_predictors", text, tuple(constant)))
    if data.outcome.classes:
        form = form.for_event(modelled_classes(data, settings["event"])[0])
    fitted = FittedAdditive(form, fitting.distribution, data.outcome.classes, basis=fitting.basis)
    return Fit(fitted, fitting.rows, tuple(notices))

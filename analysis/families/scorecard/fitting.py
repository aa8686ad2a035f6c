"""A logistic regression on weights of evidence, rounded to whole points."""

import math
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from analysis.core.errors import InputError
from analysis.core.notices import Notice
from analysis.core.one_thread import one_blas_thread
from analysis.core.progress import Progress
from analysis.core.settings import Values
from analysis.core.wording import counted, named, quoted
from analysis.data.table import Column, Kind
from analysis.families.regression.algebra import block, independent, inverse
from analysis.families.regression.distributions import Distribution
from analysis.families.regression.factors.study import shifts
from analysis.families.regression.fitted import FittedLinear, RowBasis
from analysis.families.regression.form import LinearForm
from analysis.families.regression.formula import parse_formula
from analysis.families.regression.newton import maximise
from analysis.families.regression.problem import likelihood_of, modelled_classes
from analysis.families.regression.scale import Scale
from analysis.families.regression.tables import Axis, FactorTable, Key, Totals
from analysis.families.regression.terms import Basis, Factor, FactorKind, Term
from analysis.families.scorecard import evidence
from analysis.families.scorecard.binning import Limits, binned, fit_of, sums_of
from analysis.models.protocol import Fit
from analysis.models.training import Outcome, TrainingData
from analysis.models.weighted_rows import evidence_weights
from analysis.prepare.encoding import Predictor
from analysis.prepare.steps.selection import log_p_value

BINOMIAL = Distribution("binomial")
REASONS = 3
_ENTRY = math.log(0.02)  # the p-value of a characteristic's bins, on their own
_FALSE_SHARE = 0.1  # of those that enter
_STAYS = 1.96  # the z of its slope among the others
_MOST_TRIED = 60


@dataclass(frozen=True, eq=False)
class FittedScorecard(FittedLinear):
    """Every predictor has a table of its bins. Those that are not on the card have no points."""

    tag = "scorecard"
    base_score: float
    base_odds: float  # goods to one bad, at that score
    doubling: float  # the points that double them

    @property
    def scale(self) -> Scale:
        step = -math.log(2) / self.doubling
        return Scale("Points", step=step, origin=-math.log(self.base_odds) - step * self.base_score)

    def for_event(self, event: int) -> "FittedScorecard":
        """Its points are written for one bad outcome."""
        return self

    def regrouped(
        self, old: FactorTable, axes: tuple[Axis, ...], totals: Callable[[tuple[Axis, ...]], Totals]
    ) -> np.ndarray | None:
        """Its points stay the same multiple of the weights of evidence."""
        if len(old.axes) > 1:
            return None
        before, after = totals(old.axes), totals(axes)
        was = evidence.weights_of_evidence(before)
        centred = before.volume * (was - np.average(was, weights=before.volume))
        # Off the card it stays off. One that had a single bin starts at full weight.
        slope = centred @ old.values / spread if (spread := centred @ was) > 1e-12 else -1
        return slope * evidence.weights_of_evidence(after)

    def with_term(self, settings: Values, columns: Sequence[str], curved: bool) -> Values:
        kept = replace(parse_formula(settings["keep"]), every=False).with_interactions([columns])
        return {**settings, "keep": kept.text}

    def refitted(
        self,
        form: LinearForm,
        fixed: Collection[Key],
        data: TrainingData,
        settings: Values,
        progress: Progress,
    ) -> LinearForm:
        first = {table.axes for table in self.form.tables}
        free = [x for x in form.tables if x.key not in fixed and len(x.axes) == 1]
        free = [x for x in free if x.values.any() or x.axes not in first]  # new bins get a chance
        rows = _Rows(data, form.modelled[0])
        held = replace(form, tables=tuple(x for x in form.tables if x not in free))
        axes = [table.axes[0] for table in free]
        kept = [table.axes[0] for table in free if table.values.any()]
        new = rows.card(held, axes, kept, self.scale, progress)
        by_key = {table.key: table for table in new.tables}
        return replace(new, tables=tuple(by_key[table.key] for table in form.tables))

    def columns_of(
        self, form: LinearForm, predictors: tuple[Predictor, ...], values: np.ndarray
    ) -> list[Column]:
        """The score, and the characteristics that cost it the most points against their best."""
        scale, tables = self.scale, [table for table in form.tables if table.values.any()]
        score = scale.shown(form.linear_predictor(values)[0] - scale.origin)
        lost = np.zeros((len(tables), values.shape[1]), np.float32)
        for at, table in enumerate(tables):
            lost[at] = scale.shown(best_of(table) - table.at(values))
        worst = np.argsort(-lost, axis=0, kind="stable")[:REASONS]
        codes = np.where(np.take_along_axis(lost, worst, 0) > 0, worst, -1).astype(np.int32)
        names = tuple(" × ".join(predictors[at].name for at in table.key) for table in tables)
        reasons = (Column(f"reason_{at}", Kind.CATEGORY, x, names) for at, x in enumerate(codes, 1))
        return [Column("score", Kind.NUMBER, score), *reasons]

    def check(self, predictors: tuple[Predictor, ...], outcome: Outcome) -> None:
        super().check(predictors, outcome)
        if not (outcome.binary and self.base_odds > 0 and self.doubling > 0):
            raise ValueError("the scorecard does not fit its target")

    def report(self, predictors: tuple[Predictor, ...]) -> dict[str, Any]:
        scale = self.scale
        cells = [x | {"points": int(scale.shown(x["value"]))} for x in self._tables(predictors)]
        return {
            "modelled_class": self.classes[self.event],
            "base_points": int(scale.shown(self.form.coefficients[0, 0] - scale.origin)),
            "factors": cells,
        }


def best_of(table: FactorTable) -> float:
    """Its best points, as a log odds. To have no value is no aim."""
    return float(table.values[tuple(slice(-1) for _ in table.axes)].min())


class _Rows:
    """As they were before any resampling, so that the evidence is on the true scale."""

    def __init__(self, data: TrainingData, event: int) -> None:
        self.rows = data.original_rows
        weighed = self.rows[data.target_at(self.rows).weight > 0]
        self.values, target = data.values(weighed), data.target_at(weighed)
        # Weighting a class moves no weight of evidence, so only the base needs the true weights.
        self.target = target._replace(weight=evidence_weights(data, weighed, target)[0])
        self._true_weight = target.weight
        self.weight, self.bad = self.target.weight, 1.0 * (target.response == event)

    def totals(self, axis: Axis) -> Totals:
        cells = axis.cells(self.values[axis.predictor])
        amounts = (None, self.weight, self.weight * self.bad, self.weight * self.bad)
        return Totals(*(np.bincount(cells, each, axis.size) for each in amounts))

    def slopes(
        self, held: LinearForm, axes: Sequence[Axis], kept: Collection[Axis], progress: Progress
    ) -> np.ndarray:
        """Of the good odds on each weight of evidence. Weak ones go in turn, unless `kept`."""
        evidences = [evidence.weights_of_evidence(self.totals(axis)) for axis in axes]
        pairs = zip(axes, evidences, strict=True)
        values = np.vstack(
            [self.values, *(own[x.cells(self.values[x.predictor])] for x, own in pairs)]
        )
        line, places = (Factor(FactorKind.POWER, ""),), range(len(self.values), len(values))
        terms = tuple(Term("", (Basis(at, line),)) for at in places)
        outline = replace(held, terms=terms, fills=np.zeros(len(values)))
        likelihood = likelihood_of(outline, BINOMIAL, RowBasis(), values, self.target, progress)
        columns = independent(likelihood.gram, np.arange(len(axes) + 1), progress)
        # A wide normal prior keeps the slopes finite where a characteristic separates the classes.
        ridge = 0.01 * (np.arange(len(axes) + 1) > 0)
        staying = {at for at, axis in enumerate(axes, 1) if axis in kept}
        point = maximise(likelihood, columns, None, ridge).point
        while open_ := [place for place, at in enumerate(columns) if at and at not in staying]:
            information = block(likelihood.information(point), columns) + np.diag(ridge[columns])
            z = -point.beta[columns] / np.sqrt(np.diag(inverse(information, progress)))
            if z[weakest := min(open_, key=z.__getitem__)] >= _STAYS:
                break
            fewer = np.delete(columns, weakest)
            without = maximise(likelihood, fewer, point.beta, ridge).point
            # Wald's z fails near separation, so the likelihood ratio has the last word.
            if z[weakest] > 0 and without.deviance - point.deviance >= _STAYS**2:
                staying.add(columns[weakest])
            else:
                columns, point = fewer, without
        return -point.beta[1:]

    def card(
        self,
        held: LinearForm,
        axes: Sequence[Axis],
        kept: Collection[Axis],
        scale: Scale,
        progress: Progress,
    ) -> LinearForm:
        tables = list(held.tables)
        with one_blas_thread():
            slopes = self.slopes(held, axes, kept, progress)
        for axis, slope in zip(axes, slopes, strict=True):
            totals = self.totals(axis)
            values = scale.rounded(-slope * evidence.weights_of_evidence(totals))
            tables.append(
                FactorTable((axis,), values, abs(slope) * evidence.standard_errors(totals))
            )
        form = replace(held, tables=tuple(tables), coefficients=np.zeros((1, 1)))
        eta, bads = form.linear_predictor(self.values)[0], np.array([self._true_weight @ self.bad])
        intercept = shifts(form, eta, self._true_weight, bads) - scale.origin
        return replace(form, coefficients=scale.origin + scale.rounded(intercept)[None])


def _kept(data: TrainingData, text: str) -> set[str]:
    names = {use.column for product in parse_formula(text).products for use in product}
    for name in names - set(data.roles.predictors):
        raise InputError(f"{quoted(name)} is to be kept on the card, but is not a predictor.")
    return names


def fit_scorecard(data: TrainingData, settings: Values, progress: Progress) -> Fit:
    (event,), asked = modelled_classes(data, settings["event"]), _kept(data, settings["keep"])
    rows, ranked, axes = _Rows(data, event), dict[Axis, float](), []
    candidates: list[tuple[float, float, Axis]] = []
    limits = Limits(settings["bins"], settings["smallest"], settings["monotone_bins"])
    for at, (predictor, x) in enumerate(zip(data.predictors, rows.values, strict=True)):
        progress.report(0.6 * at / len(data.predictors), "binning")
        axis, df = binned(at, predictor, x, rows.weight, rows.bad, limits)
        value = evidence.information_value(rows.totals(axis))
        fit = fit_of(sums_of(axis, x, rows.weight, rows.bad))
        axes.append(axis)
        if predictor.name in asked:
            ranked[axis] = math.inf
        elif df and value >= settings["least_iv"] and (log_p := log_p_value(fit, df)) < _ENTRY:
            candidates.append((log_p, value, axis))
    # Among thousands of columns, many would pass by chance (Benjamini and Hochberg).
    candidates.sort(key=lambda each: each[0])
    while candidates and candidates[-1][0] > math.log(_FALSE_SHARE * len(candidates) / len(axes)):
        candidates.pop()
    ranked |= {axis: value for _, value, axis in candidates}
    tried = sorted(ranked, key=lambda axis: -ranked[axis])[: max(_MOST_TRIED, len(asked))]
    kept = [axis for axis in tried if ranked[axis] == math.inf]
    fills = np.zeros(len(axes))
    bare = LinearForm("logit", (), np.zeros((1, 1)), fills, np.ones(1), (event,))
    scaling = (settings["base_score"], settings["base_odds"], settings["pdo"])
    fitted = FittedScorecard(bare, BINOMIAL, data.outcome.classes, *scaling)
    form = rows.card(bare, tried, kept, fitted.scale, progress)
    on_card = {table.axes[0]: table for table in form.tables if table.values.any()}
    tables = tuple(on_card.get(x) or FactorTable((x,), np.zeros(x.size)) for x in axes)
    notices = []
    if left := tuple(data.predictors[x.predictor].name for x in axes if x not in on_card):
        text = (
            f"The card has {counted(len(on_card), 'characteristic')}. Left off, as weak or as "
            f"adding nothing to those: {named(left)}."
        )
        notices.append(Notice("left_off_the_card", text, left))
    if data.correction is not None:
        text = "A scorecard takes the rows as they were before resampling."
        notices.append(Notice("all_rows_used", text))
    return Fit(replace(fitted, form=replace(form, tables=tables)), rows.rows, tuple(notices))

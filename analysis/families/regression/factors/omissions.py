"""What a model lacks: columns, curves and pairs, ranked by Rao's score test."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from analysis.core.progress import Progress
from analysis.data.table import Column
from analysis.evaluate import refitting
from analysis.explore.bands import Bands, bands_of
from analysis.families.regression.algebra import independent
from analysis.families.regression.factors.tabulating import Factors, columns_of
from analysis.families.regression.results.coefficients import linear
from analysis.families.regression.results.study import Study, study_of
from analysis.families.regression.tables import Totals
from analysis.families.regression.terms import FactorKind
from analysis.models.monotone import read_constraints
from analysis.models.protocol import Model
from analysis.prepare.partition import Partition
from analysis.prepare.recipe import Recipe, apply_recipe
from analysis.prepare.steps.selection import log_p_value

MOST_LEVELS, RANGES = 40, 10
PAIR_LEVELS, PAIR_RANGES = 8, 4
MOST_PAIRED = 10  # of the model's predictors, the most important


@dataclass(frozen=True, eq=False)
class Omission:
    sources: tuple[Column, ...]
    is_curve: bool  # the model has the column, as a straight line
    statistic: float
    df: int
    labels: tuple[tuple[str, ...], ...]  # per column, of its bands
    totals: Totals  # on the rows of the fit, per band or pair of bands

    @property
    def columns(self) -> tuple[str, ...]:
        return tuple(each.name for each in self.sources)

    @property
    def name(self) -> str:
        return " × ".join(self.columns)

    @property
    def what(self) -> str:
        return "a curve" if self.is_curve else "a pair" if self.columns[1:] else "a predictor"

    @property
    def log_p(self) -> float:
        return log_p_value(self.statistic, self.df)


class _Tester:
    """It allows for the model's coefficients, and takes its tables as they stand."""

    def __init__(self, study: Study, progress: Progress) -> None:
        likelihood, point = study.likelihood, study.point
        self.design, self.weight = likelihood.design, likelihood.working_weights(point)
        self.columns = independent(likelihood.information(point), study.columns, progress)
        self.scores, self.covariance = (
            likelihood.row_scores(point),
            likelihood.covariance(point, self.columns),
        )
        self.step = self.covariance @ self.design.column_sums(self.scores)[self.columns]
        self.dispersion = likelihood.dispersion(point, len(self.columns))
        y, weight, exposure = likelihood.target
        self.amounts = (None, weight * exposure, weight * y, weight * likelihood.mean(point))

    def test(self, bands: Sequence[Bands]) -> tuple[float, int, Totals]:
        """Of a flag for each cell. A pair is tested beyond the flags of its two sides."""
        shape = tuple(map(len, bands))
        cells, count = np.ravel_multi_index([x.codes for x in bands], shape), int(np.prod(shape))
        crossed = self.design.crossed_with(cells, count, self.weight)[:, self.columns]
        sizes = np.bincount(cells, self.weight, count)
        scores = np.bincount(cells, self.scores, count) - crossed @ self.step
        variance = np.diag(sizes) - crossed @ self.covariance @ crossed.T

        def form(flags: np.ndarray) -> np.ndarray:
            scaled = flags / np.sqrt(np.maximum(sizes @ flags, 1e-300))
            spreads, directions = np.linalg.eigh(scaled.T @ variance @ scaled)
            free = spreads > 1e-8
            return np.array(
                [np.sum((scores @ scaled @ directions[:, free]) ** 2 / spreads[free]), free.sum()]
            )

        found = form(np.eye(count))
        if len(bands) == 2:
            places = np.unravel_index(np.arange(count), shape)
            found -= form(
                np.hstack([np.eye(size)[at] for size, at in zip(shape, places, strict=True)])
            )
        totals = Totals(*(np.bincount(cells, each, count) for each in self.amounts))
        return max(found[0], 0) / self.dispersion, int(found[1]), totals


def _candidates(
    factors: Factors, model: Model, others: Sequence[Column]
) -> Iterator[tuple[list[Column], bool]]:
    form, table = linear(model).form, apply_recipe(model.recipe, model.data)
    own = [table[each.name] for each in model.predictors]
    tabled = {each.key for each in form.tables if np.ptp(each.values)}
    has = {key for key in factors.ranking if form.coefficients[0, columns_of(form, key)].any()}
    lines = {
        (term.bases[0].predictor,)
        for term in form.terms
        if len(term.bases) == term.width == 1 and term.bases[0].factors[0].kind is FactorKind.POWER
    }
    singles = [key for key in factors.ranking if len(key) == 1]
    yield from (([column], False) for column in others)
    yield from (
        ([own[key[0]]], key in has)
        for key in singles
        if key in lines & has or key not in has | tabled
    )
    if not linear(model).scale.step:  # a scorecard has no pairs
        # A pair could turn a monotone curve back.
        monotone = read_constraints(str(model.settings.get("monotone", "")))
        free = [key for key in singles if not monotone.get(own[key[0]].name)]
        used = sorted([key[0] for key in free if key in has | tabled][:MOST_PAIRED])
        pairs = (key for key in itertools.combinations(used, 2) if key not in has | tabled)
        yield from (([own[at] for at in key], False) for key in pairs)


def omissions(
    factors: Factors, model: Model, others: Sequence[Column], progress: Progress
) -> list[Omission]:
    """The most telling first. `others` are columns that might be predictors."""
    study = study_of(model, model.data, progress)
    tester, candidates = _Tester(study, progress), list(_candidates(factors, model, others))
    found, banded = [], dict[Column, Bands]()
    for done, (columns, is_curve) in enumerate(candidates):
        progress.report(done / len(candidates))
        if len(columns) == 1:
            bands = [bands_of(columns[0].take(study.rows), MOST_LEVELS, RANGES)]
        else:
            for each in {*columns} - banded.keys():
                banded[each] = bands_of(each.take(study.rows), PAIR_LEVELS, PAIR_RANGES)
            bands = [banded[each] for each in columns]
        statistic, df, totals = tester.test(bands)
        if df > 0:
            labels = tuple(each.labels for each in bands)
            found.append(Omission(tuple(columns), is_curve, statistic, df, labels, totals))
    return sorted(found, key=lambda each: each.log_p)


def with_omission(
    model: Model, omission: Omission, recipe: Recipe, partition: Partition, progress: Progress
) -> Model:
    """A new fit that has it too, and any edits."""
    predictors = tuple(dict.fromkeys((*model.roles.predictors, *omission.columns)))
    settings = linear(model).automatic.with_term(
        model.settings, omission.columns, omission.is_curve
    )
    wider = replace(model, roles=replace(model.roles, predictors=predictors))
    return refitting.refit(wider, model.data, recipe, partition, settings, progress)

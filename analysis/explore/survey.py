"""Every column's distribution, ranked by how much it tells about the target."""

import math
from dataclasses import dataclass, replace

import numpy as np

from analysis.core.errors import InputError
from analysis.core.progress import Progress
from analysis.data.table import number_column
from analysis.explore.bands import Bands, bands_of, groups_of
from analysis.explore.distributions import Histogram, histogram
from analysis.explore.notices import explained_share
from analysis.explore.scope import Scope
from analysis.explore.tabulation import response_of
from analysis.prepare.steps.multivariate.space import sample_of

_MOST_ROWS, _MOST_CELLS, _MOST_CLASSES, _BINS = 50_000, 4_000_000, 10, 24
_RATE_BANDS = 4


@dataclass(frozen=True, eq=False)
class Glance:
    name: str
    histogram: Histogram | None  # None if it has nothing to plot
    share: float  # of the target's variance that it alone explains; NaN if that does not apply


@dataclass(frozen=True, eq=False)
class Survey:
    glances: list[Glance]
    target: str | None
    groups: Bands
    rows: int  # that were looked at


def _rates(scope: Scope) -> tuple[np.ndarray, np.ndarray]:
    """[response, row]: the target per unit of exposure; and each row's weight times that."""
    chosen: list[int | None] = [None]
    if len(scope.classes) > 2:
        codes = scope.class_codes()
        chosen = [*np.argsort(-np.bincount(codes[codes >= 0]), kind="stable")[:_MOST_CLASSES]]
    responses = [response_of(scope, each) for each in chosen]
    volume = responses[0].volume
    return np.array([x.amount / np.where(volume > 0, volume, np.nan) for x in responses]), volume


def survey(scope: Scope, progress: Progress) -> Survey:
    """The target comes first. Without one, the columns keep their order."""
    columns, groups = scope.table.columns, groups_of(scope, scope.target)
    most = max(min(_MOST_ROWS, _MOST_CELLS // len(columns)), 2_000)
    some = sample_of(np.arange(len(scope.rows)), most, scope.seed)
    responses, weight, used = np.zeros((1, 0)), np.zeros(0), np.zeros(0, int)
    if scope.target:
        responses, weight = _rates(scope)
        if scope.exposure and not scope.classes:  # a large count may be a low rate
            rates = number_column(f"{scope.target} per {scope.exposure}", responses[0])
            groups = replace(bands_of(rates, 2, _RATE_BANDS), graded=True)
        used = np.flatnonzero(weight[some] > 0)
        responses, weight = responses[:, some[used]], weight[some[used]]
    groups = replace(groups, codes=groups.codes[some])
    varies = len(used) > 1 and bool(np.ptp(responses, axis=1).any())
    if varies:
        responses, weight = responses / np.abs(responses).max(), weight / weight.max()
        responses -= np.average(responses, axis=1, weights=weight, keepdims=True)
    glances = []
    for done, whole in enumerate(columns):
        progress.report(done / len(columns))
        column, share = whole.take(scope.rows[some]), math.nan
        if varies and column.name not in (scope.target, scope.weights, scope.exposure):
            share = max(explained_share(column.take(used), responses, weight), 0)
        try:
            glances.append(Glance(column.name, histogram(column, groups, _BINS), share))
        except InputError:
            glances.append(Glance(column.name, None, share))
    glances.sort(key=lambda x: (x.name != scope.target, -np.nan_to_num(x.share, nan=-1)))
    return Survey(glances, scope.target, groups, len(some))

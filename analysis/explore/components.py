"""Principal components as they are looked at: the scree, the loadings and the biplot."""

from collections.abc import Container, Sequence
from dataclasses import dataclass, replace

import numpy as np

from analysis.core.errors import InputError
from analysis.core.progress import Progress
from analysis.core.wording import numbered
from analysis.data.table import Column, Table
from analysis.explore.bands import groups_of
from analysis.explore.distributions import Scatter, scatter
from analysis.explore.scope import Scope
from analysis.prepare.steps.multivariate.components import (
    Components,
    KeepComponents,
    find_components,
)
from analysis.prepare.steps.multivariate.space import Space

MOST_NAMED_ROWS = 60
MOST_ARROWS = 12


def free_names(taken: Container[str], names: Sequence[str]) -> tuple[str, ...]:
    """As they are if none is taken, or else all with (2), or (3)…"""
    ending = next(end for end in numbered("") if not any(name + end in taken for name in names))
    return tuple(name + ending for name in names)


@dataclass(frozen=True, eq=False)
class ComponentStudy:
    columns: tuple[str, ...]
    scaled: bool
    space: Space
    components: Components

    @property
    def names(self) -> list[str]:
        return [f"PC{at + 1}" for at in range(len(self.components.variances))]

    @property
    def deviations(self) -> np.ndarray:
        return np.sqrt(self.components.variances)

    @property
    def cumulative_shares(self) -> np.ndarray:
        return np.cumsum(self.components.shares)

    def step(self, table: Table, count: int) -> KeepComponents:
        names = free_names(table, self.names[:count])
        return KeepComponents(self.columns, self.scaled, names=names)


def study_components(
    scope: Scope, columns: tuple[str, ...], scaled: bool, progress: Progress
) -> ComponentStudy:
    if len(columns) < 2:
        raise InputError("Tick two or more columns of numbers to see their principal components.")
    space = KeepComponents(columns, scaled, names=()).space(scope.table, scope.rows, progress)
    return ComponentStudy(columns, scaled, space, find_components(space, progress))


def scores(
    table: Table, columns: tuple[str, ...], found: Components, pair: list[int], progress: Progress
) -> tuple[Column, ...]:
    """On two of the components, for every row of the table."""
    names = tuple(f"PC{at + 1}" for at in pair)
    chosen = replace(found, loadings=found.loadings[pair])
    return tuple(KeepComponents(columns, names=names, learned=chosen).make(table, progress))


@dataclass(frozen=True, eq=False)
class Biplot:
    scatter: Scatter
    scores: tuple[Column, ...]
    shares: np.ndarray  # of the variance, along each axis
    arrows: dict[str, np.ndarray]  # the longest loadings, stretched to the points' extent
    row_names: list[str]  # of the points, if there are few


def biplot(
    scope: Scope, study: ComponentStudy, pair: list[int], split: str | None, progress: Progress
) -> Biplot:
    made = scores(scope.table, study.columns, study.components, pair, progress)
    x, y = (column.take(scope.rows) for column in made)
    points = scatter(x, y, groups_of(scope, split), scope.seed)
    loadings = study.components.loadings[pair].T
    lengths = np.hypot(*loadings.T)
    # One factor for both axes keeps the angles between the arrows.
    reach = np.abs(points.points).max(axis=1) / np.maximum(np.abs(loadings).max(axis=0), 1e-9)
    longest = np.argsort(-lengths, kind="stable")[:MOST_ARROWS]
    arrows = {study.columns[at]: 0.8 * reach.min() * loadings[at] for at in longest}
    few = len(points.shown) <= MOST_NAMED_ROWS
    names = scope.row_names(scope.rows[points.shown]) if few else []
    return Biplot(points, made, study.components.shares[pair], arrows, names)

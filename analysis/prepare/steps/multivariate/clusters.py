"""The step that keeps each row's cluster."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from analysis.core.errors import InputError
from analysis.core.progress import Progress
from analysis.core.wording import listed
from analysis.data.table import MISSING_CODE, Column, Kind, Table
from analysis.prepare.expression import Expression
from analysis.prepare.step import TrainingSet
from analysis.prepare.steps.multivariate.clustering import (
    MOST_DENDROGRAM_ROWS,
    MOST_KMEANS_CELLS,
    MOST_KMEANS_ROWS,
    BisectingClustering,
    Clustering,
    ClusterRule,
    HierarchicalClustering,
    KMeansClustering,
    Linkage,
    Method,
)
from analysis.prepare.steps.multivariate.expressions import cluster_of
from analysis.prepare.steps.multivariate.space import (
    MultivariateStep,
    Scaling,
    Space,
    blocks,
    sample_of,
)

MOST_CLUSTERS = 30
METHOD_NAMES = {
    Method.KMEANS: "k-means",
    Method.BISECTING: "bisecting k-means",
    Method.HIERARCHICAL: "hierarchical",
}


@dataclass(frozen=True, kw_only=True)
class KeepClusters(MultivariateStep):
    tag = "clusters"
    name: str
    count: int
    method: Method = Method.KMEANS
    linkage: Linkage = Linkage.COMPLETE
    scaling: Scaling | None = field(default=None, compare=False)
    rule: ClusterRule | None = field(default=None, compare=False)

    def __post_init__(self) -> None:
        if not 1 <= self.count <= MOST_CLUSTERS:
            raise InputError(f"There can be 1 to {MOST_CLUSTERS} clusters, not {self.count:,}.")
        if (self.scaling is None) != (self.rule is None):
            raise ValueError("a rule and its scaling go together")
        if self.scaling and self.rule:
            self.scaling.check(len(self.columns))
            self.rule.check(len(self.columns), self.count)

    @property
    def writes(self) -> tuple[str, ...]:
        return (self.name,)

    def unnamed(self) -> Self:
        return replace(self, name="")

    def clustering(self, space: Space, seed: int) -> tuple[Clustering, np.ndarray]:
        """Also the rows that its points are: a sample where there are too many."""
        if self.method is Method.HIERARCHICAL:
            rows = sample_of(space.rows, MOST_DENDROGRAM_ROWS, seed)
            return HierarchicalClustering(space.points(rows), seed, self.linkage), rows
        most = min(MOST_KMEANS_ROWS, MOST_KMEANS_CELLS // len(self.columns))
        rows = sample_of(space.rows, most, seed)
        kind = KMeansClustering if self.method is Method.KMEANS else BisectingClustering
        return kind(space.points(rows), seed), rows

    def learn(self, training: TrainingSet) -> Self:
        space = self.space(training.table, training.rows, training.progress)
        rule = self.clustering(space, training.seed)[0].rule(self.count, training.progress)
        return replace(self, scaling=space.scaling, rule=rule)

    def places(
        self, table: Table, scaling: Scaling, rule: ClusterRule, progress: Progress
    ) -> np.ndarray:
        values, codes = self.values(table), np.empty(table.row_count, np.int32)
        # Each row's distances to the anchors take room too.
        for block in blocks(table.row_count, len(values) + MOST_CLUSTERS, progress):
            codes[block] = rule.place(scaling.points(values, block))
        codes[self.blank_rows(table)] = MISSING_CODE
        return codes

    def column(self, codes: np.ndarray) -> Column:
        levels = tuple(str(number + 1) for number in range(self.count))
        return Column(self.name, Kind.CATEGORY, codes, levels)

    def make(self, table: Table) -> Sequence[Column]:
        assert self.scaling is not None and self.rule is not None
        return [self.column(self.places(table, self.scaling, self.rule, Progress()))]

    def expressions(self, table: Table) -> Mapping[str, Expression] | None:
        """None for a dendrogram: placing a row in it takes a search among its rows."""
        assert self.scaling is not None and self.rule is not None
        if self.method is Method.HIERARCHICAL:
            return None
        expression = cluster_of(self.columns, self.scaling, self.rule)
        return None if expression is None else {self.name: expression}

    def describe(self) -> str:
        how = f" ({self.linkage} linkage)" if self.method is Method.HIERARCHICAL else ""
        return (
            f"Add {self.name}: {self.count} {METHOD_NAMES[self.method]} clusters{how} of "
            f"{'' if self.scaled else 'unscaled '}{listed(self.columns, 4)}"
        )

"""Clusters as they are looked at: the elbow, the silhouette, the dendrogram and the profiles."""

from dataclasses import dataclass, replace

import numpy as np

from analysis.core.errors import InputError
from analysis.core.progress import Progress
from analysis.core.threads import map_on_threads
from analysis.data.table import MISSING_CODE, Column, Kind
from analysis.explore.bands import Bands, bands_of
from analysis.explore.components import MOST_NAMED_ROWS, free_names, scores
from analysis.explore.distributions import Scatter, scatter
from analysis.explore.scope import Scope, numbers_of
from analysis.explore.tabulation import TargetMeans, response_of, target_means
from analysis.prepare.steps.multivariate.clustering import (
    Clustering,
    ClusterRule,
    HierarchicalClustering,
    Method,
    sum_of_squares,
)
from analysis.prepare.steps.multivariate.clusters import MOST_CLUSTERS, KeepClusters
from analysis.prepare.steps.multivariate.components import find_components
from analysis.prepare.steps.multivariate.space import Space, sample_of

ELBOW_CLUSTERS = 10
MOST_SILHOUETTE_ROWS = 2_000


@dataclass(frozen=True, eq=False)
class Dendrogram:
    clustering: HierarchicalClustering
    order: np.ndarray  # the points, from left to right
    x: np.ndarray  # [merge, corner] of the bracket that joins its two parts
    y: np.ndarray
    members: np.ndarray  # one point of each merge
    names: list[str]  # from left to right, if there are few

    @property
    def heights(self) -> np.ndarray:
        return self.clustering.merges[:, 2]

    def count_at(self, height: float) -> int:
        return min(int(np.sum(self.heights > max(height, 0))) + 1, MOST_CLUSTERS)

    def height_for(self, count: int) -> float:
        """Midway between the merges that a cut into that many clusters falls between."""
        levels = np.concatenate([[1.06 * self.heights[-1]], self.heights[::-1], [0]])
        count = min(count, len(levels) - 1)
        return float(levels[count - 1 : count + 1].mean())

    def merge_clusters(self, count: int) -> np.ndarray:
        """Each merge's cluster; -1 for those above the cut."""
        clusters = self.clustering.cut(count)
        below = np.arange(len(self.members)) < len(clusters) - clusters.max() - 1
        return np.where(below, clusters[self.members], -1)


def _dendrogram(clustering: HierarchicalClustering, scope: Scope, rows: np.ndarray) -> Dendrogram:
    """SciPy's own layout recurses, and single linkage can make a tree as deep as it is wide."""
    from scipy.cluster.hierarchy import leaves_list

    merges, order, count = clustering.merges, leaves_list(clustering.merges), len(rows)
    parts = merges[:, :2].astype(int)
    places, members = np.zeros(2 * count - 1), np.arange(2 * count - 1)
    places[order] = np.arange(count)
    for node, (left, right) in enumerate(parts, count):
        places[node], members[node] = (places[left] + places[right]) / 2, members[left]
    heights = np.append(np.zeros(count), merges[:, 2])
    y = np.column_stack([heights[parts[:, 0]], merges[:, 2], merges[:, 2], heights[parts[:, 1]]])
    names = scope.row_names(rows[order]) if count <= MOST_NAMED_ROWS else []
    return Dendrogram(clustering, order, places[parts].repeat(2, axis=1), y, members[count:], names)


@dataclass(frozen=True, eq=False)
class ClusterStudy:
    """One solution for each number of clusters, from 1 up."""

    step: KeepClusters
    space: Space
    clustering: Clustering
    rules: list[ClusterRule]
    within: np.ndarray  # the sum of squares within the clusters, in scaled units
    silhouettes: np.ndarray  # the mean width; NaN where it has no meaning
    dendrogram: Dendrogram | None

    @property
    def explained(self) -> np.ndarray:
        """R's between_SS / total_SS."""
        return 1 - self.within / (self.within[0] or np.nan)


def study_clusters(scope: Scope, step: KeepClusters, progress: Progress) -> ClusterStudy:
    """With up to `step.count` clusters."""
    from scipy.spatial.distance import pdist, squareform
    from sklearn.metrics import silhouette_score

    if not step.columns:
        raise InputError("Tick one or more columns of numbers to cluster the rows on.")
    space = step.space(scope.table, scope.rows, progress)
    clustering, rows = step.clustering(space, scope.seed)
    points, dendrogram = clustering.points, None
    if isinstance(clustering, HierarchicalClustering):
        dendrogram = _dendrogram(clustering, scope, rows)
    judged = sample_of(np.arange(len(points)), MOST_SILHOUETTE_ROWS, scope.seed)
    distances, done = squareform(pdist(points[judged])), []

    def solve(count: int) -> tuple[ClusterRule, float, float]:
        rule = clustering.rule(count, progress)
        clusters = rule.place(points)
        within = sum(sum_of_squares(points[clusters == each]) for each in np.unique(clusters))
        silhouette = np.nan
        if 1 < len(np.unique(clusters[judged])) < len(judged):
            silhouette = silhouette_score(distances, clusters[judged], metric="precomputed")
        done.append(count)
        progress.report(len(done) / step.count, f"{len(done)} of {step.count} solutions")
        return rule, within, silhouette

    counts = range(1, min(step.count, len(points)) + 1)
    threads = None if step.method is Method.KMEANS else 1  # the others reuse earlier work
    solved = map_on_threads(solve, counts, progress, most_threads=threads)
    rules, within, silhouettes = map(list, zip(*solved, strict=True))
    return ClusterStudy(
        step, space, clustering, rules, np.array(within), np.array(silhouettes), dendrogram
    )


@dataclass(frozen=True, eq=False)
class Placement:
    """What holds for any number of clusters, for every row of the table."""

    scores: tuple[Column, ...]  # the plane of the scatter, where there are more than two columns
    nearest: np.ndarray | None  # of the dendrogram's points, so that moving its cut is a look-up


def place_rows(scope: Scope, study: ClusterStudy, progress: Progress) -> Placement:
    plane: tuple[Column, ...] = ()
    if len(study.step.columns) > 2:
        found = find_components(study.space, progress.stage(0, 3, ""))
        plane = scores(scope.table, study.step.columns, found, [0, 1], progress.stage(1, 3, ""))
    if study.dendrogram is None:
        return Placement(plane, None)
    points = study.clustering.points
    each_its_own = ClusterRule(points, np.arange(len(points)))
    stage = progress.stage(2, 3, "")
    return Placement(
        plane, study.step.places(scope.table, study.space.scaling, each_its_own, stage)
    )


@dataclass(frozen=True, eq=False)
class Profiles:
    step: KeepClusters  # that would keep these clusters
    made: tuple[Column, ...]  # the cluster, then any scores that the scatter is drawn on
    clusters: Bands
    means: np.ndarray  # [column, cluster], in the columns' own units
    target: TargetMeans | None
    scatter: Scatter

    @property
    def shares(self) -> np.ndarray:
        return self.clusters.counts / len(self.clusters.codes)


def cluster_profiles(
    scope: Scope, study: ClusterStudy, placement: Placement, count: int, progress: Progress
) -> Profiles:
    table, columns, rule = scope.table, study.step.columns, study.rules[count - 1]
    step = replace(study.step, name=free_names(table, ["Cluster"])[0], count=count)
    if placement.nearest is None:
        codes = step.places(table, study.space.scaling, rule, progress)
    else:
        codes = np.append(rule.clusters, MISSING_CODE).astype(np.int32)[placement.nearest]
    cluster = replace(step.column(codes), name=free_names(columns, ["Cluster"])[0])
    clusters = bands_of(cluster.take(scope.rows), MOST_CLUSTERS)
    means = np.empty((len(columns), len(clusters)))
    for at, name in enumerate(columns):
        progress.check()
        values = numbers_of(scope.column(name))
        known = ~np.isnan(values)
        sums, sizes = (  # in half the time of pandas' groupby
            np.bincount(clusters.codes[known], by, len(clusters)) for by in (values[known], None)
        )
        means[at] = sums / np.where(sizes > 0, sizes, np.nan)
    plane = placement.scores or [*(table[name] for name in columns), cluster][:2]
    x, y = (column.take(scope.rows) for column in plane)
    has_mean = scope.classes or (scope.target and table[scope.target].kind is Kind.NUMBER)
    target = target_means(clusters, response_of(scope)) if has_mean else None
    made = (cluster, *placement.scores)
    return Profiles(step, made, clusters, means, target, scatter(x, y, clusters, scope.seed))

"""Three ways to cluster points. Each gives a rule that can place any other point."""

from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property

import numpy as np

from analysis.core.one_thread import one_thread
from analysis.core.progress import Progress
from analysis.prepare.steps.multivariate.space import check_numbers, sample_of

MOST_KMEANS_ROWS = 100_000
MOST_KMEANS_CELLS = 2_000_000
MOST_DENDROGRAM_ROWS = 2_000  # SciPy holds the GIL while linking, so more would stall the window
_ROWS_TO_TRY_STARTS = 4_000
_CELLS_TO_TRY_STARTS = 200_000
_FEW_ROWS = 500
_CANDIDATES = 10
_ITERATIONS_PER_ROUND, _ROUNDS = 25, 12


class Method(StrEnum):
    KMEANS = "kmeans"
    BISECTING = "bisecting"
    HIERARCHICAL = "hierarchical"


class Linkage(StrEnum):
    COMPLETE = "complete"
    AVERAGE = "average"
    SINGLE = "single"
    WARD = "ward"


def _nearest(anchors: np.ndarray, points: np.ndarray) -> np.ndarray:
    from scipy.spatial import KDTree
    from scipy.spatial.distance import cdist
    from sklearn.metrics import pairwise_distances_argmin

    if len(anchors) <= 100:
        return cdist(points, anchors, "sqeuclidean").argmin(axis=1)
    if anchors.shape[1] <= 8:  # in more dimensions a tree visits most of its points anyway
        return KDTree(anchors).query(points)[1]
    with one_thread():
        return pairwise_distances_argmin(points, anchors)


@dataclass(frozen=True, eq=False)
class ClusterRule:
    """A point joins the cluster of its nearest anchor: a centre, or a row of the dendrogram.

    With `parents` it goes down a series of splits instead. Split s divides group `parents[s]`:
    points nearer to anchor 2s + 1 than to anchor 2s leave it, and form group s + 1.
    """

    anchors: np.ndarray  # [anchor, column], in scaled units
    clusters: np.ndarray  # of each anchor, or of each group; from 0
    parents: tuple[int, ...] = ()

    @property
    def count(self) -> int:
        return int(self.clusters.max()) + 1

    def check(self, columns: int, most_clusters: int) -> None:
        clusters, splits = self.clusters, len(self.parents)
        check_numbers(self.anchors, 2 * splits or len(clusters), columns)
        if not (
            clusters.dtype.kind == "i"
            and clusters.shape == (splits + 1 if splits else len(self.anchors),)
            and 0 <= clusters.min() <= clusters.max() < most_clusters
            and all(0 <= parent <= split for split, parent in enumerate(self.parents))
        ):
            raise ValueError("the clusters do not match their anchors")

    def place(self, points: np.ndarray) -> np.ndarray:
        if not self.parents:
            return self.clusters[_nearest(self.anchors, points)]
        groups = np.zeros(len(points), int)
        for split, parent in enumerate(self.parents):
            inside = np.flatnonzero(groups == parent)
            side = _nearest(self.anchors[2 * split : 2 * split + 2], points[inside])
            groups[inside[side == 1]] = split + 1
        return self.clusters[groups]


def _places_in_order(keys: np.ndarray) -> np.ndarray:
    return np.argsort(np.argsort(keys, kind="stable")).astype(np.int32)


def _largest_first(groups: np.ndarray, count: int) -> np.ndarray:
    return _places_in_order(-np.bincount(groups, minlength=count))


def _after_single_moves(points: np.ndarray, groups: np.ndarray, count: int) -> np.ndarray:
    """The centres once no move of one point lowers the sum of squares: Hartigan's rule, as in R.

    Lloyd's iterations ignore that a move shifts both centres, which matters in small clusters.
    """
    from scipy.spatial.distance import cdist

    groups, each = groups.copy(), np.arange(len(points))
    for _ in points:
        members = groups == np.arange(count)[:, None]
        sizes = members.sum(axis=1)
        centres = members @ points / np.maximum(sizes, 1)[:, None]
        squares = cdist(points, centres, "sqeuclidean")
        saved = squares[each, groups] * (sizes / np.maximum(sizes - 1, 1))[groups]
        gains = np.where(members.T, 0, (1 - 1e-9) * saved[:, None] - squares * sizes / (sizes + 1))
        if gains.max() <= 0:
            break
        point, group = divmod(int(gains.argmax()), count)
        groups[point] = group
    return centres


def _centres(points: np.ndarray, count: int, seed: int, progress: Progress) -> np.ndarray:
    """The best of many k-means++ starts on a sample, then Lloyd's iterations on all the points."""
    from scipy.spatial.distance import cdist
    from sklearn.cluster import KMeans

    tried = sample_of(points, min(_ROWS_TO_TRY_STARTS, _CELLS_TO_TRY_STARTS // points.shape[1]), 0)
    if len(np.unique(tried, axis=0)) < count:
        tried = np.unique(points, axis=0)
        count = min(count, len(tried))
    if count == 1:
        return points.mean(axis=0, keepdims=True)
    few, state = len(points) <= _FEW_ROWS, np.random.RandomState(seed % 2**32)

    def candidate() -> np.ndarray:
        progress.check()
        fit = KMeans(count, n_init=10 if few else 1, random_state=state).fit(tried)
        return _after_single_moves(tried, fit.labels_, count) if few else fit.cluster_centers_

    with one_thread():
        centres = min(
            (candidate() for _ in range(_CANDIDATES)),
            key=lambda each: cdist(each, points, "sqeuclidean").min(axis=0).sum(),
        )
        for _ in range(_ROUNDS):
            progress.check()
            fit = KMeans(count, init=centres, max_iter=_ITERATIONS_PER_ROUND, tol=0).fit(points)
            centres = fit.cluster_centers_
            if fit.n_iter_ < _ITERATIONS_PER_ROUND:
                break
    return centres


def sum_of_squares(points: np.ndarray) -> float:
    return float(np.sum((points - points.mean(axis=0)) ** 2))


class Clustering:
    """Of these points, into any number of clusters: fewer if the points run out."""

    def __init__(self, points: np.ndarray, seed: int) -> None:
        self.points, self._seed = points, seed

    def rule(self, count: int, progress: Progress) -> ClusterRule:
        raise NotImplementedError


class KMeansClustering(Clustering):
    def rule(self, count: int, progress: Progress) -> ClusterRule:
        centres = _centres(self.points, count, self._seed, progress)
        return ClusterRule(centres, _largest_first(_nearest(centres, self.points), len(centres)))


class BisectingClustering(Clustering):
    """Splits the cluster with the largest sum of squares in two, again and again.

    scikit-learn's BisectingKMeans keeps its splits private, so they could not be saved.
    """

    def __init__(self, points: np.ndarray, seed: int) -> None:
        super().__init__(points, seed)
        self._halves: dict[tuple[int, int], np.ndarray] = {}  # the elbow meets each split often

    def rule(self, count: int, progress: Progress) -> ClusterRule:
        groups, parents, anchors = np.zeros(len(self.points), int), [], []
        for split in range(count - 1):
            members = [self.points[groups == group] for group in range(split + 1)]
            spreads = [sum_of_squares(each) * np.ptp(each, axis=0).any() for each in members]
            parent = int(np.argmax(spreads))
            if spreads[parent] == 0:
                break
            if (split, parent) not in self._halves:
                self._halves[split, parent] = _centres(members[parent], 2, self._seed, progress)
            halves = self._halves[split, parent]
            leaving = _nearest(halves, members[parent]) == 1
            if leaving.all() or not leaving.any():
                break  # they differ by no more than rounding
            groups[np.flatnonzero(groups == parent)[leaving]] = split + 1
            parents.append(parent)
            anchors.append(halves)
        stacked = np.vstack(anchors or [self.points.mean(axis=0)])
        return ClusterRule(stacked, _largest_first(groups, len(parents) + 1), tuple(parents))


class HierarchicalClustering(Clustering):
    def __init__(self, points: np.ndarray, seed: int, linkage: Linkage) -> None:
        super().__init__(points, seed)
        self._linkage = linkage

    @cached_property
    def merges(self) -> np.ndarray:
        """SciPy's linkage matrix: the two parts, the height and the size of each merge."""
        from scipy.cluster import hierarchy
        from scipy.spatial.distance import pdist

        return hierarchy.linkage(pdist(self.points), str(self._linkage))

    def cut(self, count: int) -> np.ndarray:
        """Each point's cluster, numbered by first appearance as R's cutree numbers them."""
        from scipy.cluster.hierarchy import fcluster

        # Equal points stay together.
        undone = min(count - 1, int(np.count_nonzero(self.merges[:, 2])))
        # Cutting by the merges' order gives exactly that many clusters where heights tie.
        in_order = self.merges.copy()
        in_order[:, 2] = np.arange(1, len(in_order) + 1)
        groups = fcluster(in_order, len(in_order) - undone + 0.5, "distance") - 1
        return _places_in_order(np.unique(groups, return_index=True)[1])[groups]

    def rule(self, count: int, progress: Progress) -> ClusterRule:
        return ClusterRule(self.points, self.cut(count))

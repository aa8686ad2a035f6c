"""k-nearest neighbours: a row is predicted by the training rows most like it."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from analysis.core.errors import InputError
from analysis.core.notices import Notice
from analysis.core.one_thread import one_blas_thread, one_thread
from analysis.core.progress import Progress
from analysis.core.settings import AUTOMATIC, Choice, RealOrChoice, Value, Values
from analysis.core.threads import map_on_threads
from analysis.core.wording import counted
from analysis.data.target import Target
from analysis.models.choosing import choosing_folds, summed_loss
from analysis.models.nearest import Nearest, Sieve
from analysis.models.protocol import Family, Fit, Fitted
from analysis.models.scaling import Scaling, learn_scaling
from analysis.models.training import Outcome, TrainingData
from analysis.models.weighted_rows import distinct_rows
from analysis.prepare.encoding import Predictor

MOST_ROWS = 100_000  # every prediction measures its distance to each of them
CANDIDATES = (1, 3, 5, 9, 15, 25, 41, 65, 101, 161, 251)
_FOLDS = 5
_BLOCK = 1024
_MOST_FEATURES_FOR_A_TREE = 3  # with more, measuring every distance is quicker than a k-d tree
_TIE = 1e-6  # distances are found from inner products, which lose half their digits


@dataclass(frozen=True, eq=False)
class FittedKnn(Fitted):
    """Rows with the same predictors are one point, so their order in the file decides nothing."""

    tag = "knn"
    scaling: Scaling
    points: np.ndarray  # [point, feature]
    rows: np.ndarray  # per point
    totals: np.ndarray  # [point, class] of weight; for a number, its mass and its weighted sum
    prior: np.ndarray  # added to every neighbourhood's totals, so that no rate is zero
    of_classes: bool
    k: int
    by_distance: bool
    metric: str

    @cached_property
    def _index(self) -> Any:
        from sklearn.neighbors import NearestNeighbors

        return NearestNeighbors(metric=self.metric).fit(self.points)

    @cached_property
    def _sieve(self) -> Sieve | None:
        is_for_tree = self.points.shape[1] <= _MOST_FEATURES_FOR_A_TREE
        return None if is_for_tree or self.metric != "euclidean" else Sieve(self.points)

    def predictions(self, values: np.ndarray, ks: list[int], progress: Progress) -> np.ndarray:
        """For each of `ks`, from one search."""
        self._sieve or self._index  # noqa: B018 - built once, before the threads need it

        def of_block(start: int) -> np.ndarray:
            features = self.scaling.dense(values[:, start : start + _BLOCK])
            return self._search(features, ks, max(ks) + 8, self._sieve)

        blocks = map_on_threads(of_block, range(0, values.shape[1], _BLOCK), progress)
        shape = (len(ks), 0, *([self.totals.shape[1]] if self.of_classes else []))
        return np.concatenate([np.zeros(shape), *blocks], axis=1)

    def _nearest(self, features: np.ndarray, wanted: int, sieve: Sieve | None) -> Nearest:
        if sieve:
            with one_blas_thread():
                return sieve.nearest(features, wanted)
        with one_thread():
            distances, points = self._index.kneighbors(features, wanted)
        return Nearest(distances, points, distances[:, -1])

    def _search(
        self, features: np.ndarray, ks: list[int], wanted: int, sieve: Sieve | None = None
    ) -> np.ndarray:
        """Rows whose ties may go on beyond the points that were fetched are searched again."""
        distances, nearest, beyond = self._nearest(features, min(wanted, len(self.points)), sieve)
        counted_rows = np.cumsum(self.rows[nearest], 1)
        # Rows as near as the kth count too, as in R's `knn`.
        lasts = {k: np.minimum(np.sum(counted_rows < k, 1), nearest.shape[1] - 1) for k in ks}
        reach = {k: distances[np.arange(len(at)), at] + _TIE for k, at in lasts.items()}
        found = np.stack([self._average(distances, nearest, reach[k]) for k in ks])
        if wanted < len(self.points) and len(again := np.flatnonzero(beyond <= reach[max(ks)])):
            found[:, again] = self._search(features[again], ks, 4 * wanted)
        return found

    def _average(self, distances: np.ndarray, nearest: np.ndarray, reach: np.ndarray) -> np.ndarray:
        votes = 1.0 * (distances <= reach[:, None])
        if self.by_distance:
            votes *= np.maximum(distances[:, :1], _TIE) / np.maximum(distances, _TIE)
        used = np.count_nonzero(votes.any(axis=0))
        votes, nearest = votes[:, :used], nearest[:, :used]
        # In order, so that a row's sum does not depend on how many the block's other rows use.
        each_sum = [np.cumsum(votes * each[nearest], 1)[:, -1] for each in self.totals.T]
        sums = np.column_stack(each_sum) + self.prior
        return sums / sums.sum(1, keepdims=True) if self.of_classes else sums[:, 1] / sums[:, 0]

    def predict(self, values: np.ndarray) -> np.ndarray:
        return self.predictions(values, [self.k], Progress())[0]

    def chosen_settings(self) -> dict[str, Value]:
        return {"k": self.k}

    def check(self, predictors: tuple[Predictor, ...], outcome: Outcome) -> None:
        self.scaling.check(len(predictors))
        count, width = len(self.rows), len(outcome.classes) or 2
        shapes = (self.points.shape, self.rows.shape, self.totals.shape, self.prior.shape)
        if not (
            shapes == ((count, len(self.scaling)), (count,), (count, width), (width,))
            and self.of_classes == bool(outcome.classes)
            and self.metric in METRIC.options
            and 0 < self.k <= self.rows.sum()
        ):
            raise ValueError("the neighbours do not fit their predictors or target")

    def report(self, predictors: tuple[Predictor, ...]) -> dict[str, Any]:
        return {"k": self.k}


def _prior(target: Target, outcome: Outcome) -> np.ndarray:
    """A rate is shrunk as a leaf's is: by one event, or average amount, at the overall rate."""
    if not outcome.counts:
        return np.zeros(len(outcome.classes) or 2)
    response, weight, exposure = target
    total = np.sum(weight * response)
    one = total / np.sum(weight[response > 0]) if outcome.amounts and total else 1.0
    return weight.mean() * np.array([one * np.sum(weight * exposure) / (total or one), one])


def _memorise(data: TrainingData, settings: Values) -> FittedKnn:
    (rows, target), classes = distinct_rows(data), len(data.outcome.classes)
    values, (response, weight, exposure) = data.values(rows), target
    scaling = learn_scaling(data.predictors, values)
    points, point, counts = np.unique(
        scaling.dense(values), axis=0, return_inverse=True, return_counts=True
    )
    amounts = [response == code for code in range(classes)] or [exposure, response]
    totals = np.column_stack([np.bincount(point, weight * each) for each in amounts])
    options = (settings["weighting"] == "distance", settings["metric"])
    prior = _prior(target, data.outcome)
    return FittedKnn(scaling, points, counts, totals, prior, classes > 0, 1, *options)


def _best_k(data: TrainingData, settings: Values, rows: int, progress: Progress) -> tuple[int, str]:
    folds, basis = choosing_folds(data, _FOLDS)
    ks, losses = [k for k in CANDIDATES if k == 1 or k <= rows / 2], []
    for done, fold in enumerate(folds):
        progress.report(done / len(folds), "choosing k")
        by_k = _memorise(fold.data, settings).predictions(fold.values, ks, progress)
        losses.append([summed_loss(fold, each) for each in by_k])
    return ks[int(np.argmin(np.sum(losses, axis=0)))], basis


def fit_knn(data: TrainingData, settings: Values, progress: Progress) -> Fit:
    rows, k, notices = distinct_rows(data)[0], settings["k"], []
    if len(rows) > MOST_ROWS:
        raise InputError(
            f"Nearest neighbours takes at most {MOST_ROWS:,} training rows, and there are "
            f"{len(rows):,}. Filter or under-sample the rows, or fit a forest."
        )
    if k == "auto":
        k, basis = _best_k(data, settings, len(rows), progress)
        text = f"Each row is predicted by {counted(k, 'neighbour')}, the best on {basis}."
        text += " No more were tried, and more may do better." if k == CANDIDATES[-1] else ""
        notices.append(Notice("chosen_k", text, figures={"k": k}))
    elif k > len(rows):
        k, text = len(rows), f"There are fewer than {k:,} training rows, so all are neighbours."
        notices.append(Notice("too_few_rows", text))
    return Fit(replace(_memorise(data, settings), k=k), rows, tuple(notices))


def _warm_up(_progress: Progress) -> None:
    Sieve(np.eye(2)).nearest(np.eye(2), 1)


METRIC = Choice(
    "metric",
    "Distance",
    "euclidean",
    "Numbers are standardised first, and each level of a category is a column of 0 and 1.",
    {"euclidean": "Straight line (Euclidean)", "manhattan": "Sum of differences (Manhattan)"},
    advanced=True,
)

KNN = Family(
    "knn",
    "k-nearest neighbours",
    "k-NN",
    "Predicts each row by the training rows most like it. It suits a few predictors that all "
    "matter.",
    (
        RealOrChoice(
            "k",
            "Neighbours (k)",
            "auto",
            "More give a smoother prediction. Automatic takes the best on held-out rows.",
            1,
            1000,
            AUTOMATIC,
            whole=True,
            search=(1, 5, 15, 41, 101),
            restrains="raise",
        ),
        Choice(
            "weighting",
            "Votes",
            "uniform",
            "By distance, a neighbour twice as far counts half as much.",
            {"uniform": "Equal", "distance": "By distance"},
            search=("uniform", "distance"),
        ),
        METRIC,
    ),
    fit_knn,
    FittedKnn,
    warm_up=_warm_up,
)

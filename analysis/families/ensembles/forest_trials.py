"""Small forests, judged on rows that they have not seen, which choose the size of the leaves."""

import math
from collections.abc import Iterator
from functools import reduce
from typing import NamedTuple

import numpy as np

from analysis.core.threads import map_on_threads
from analysis.core.wording import counted
from analysis.data.target import Target
from analysis.families.ensembles.forest_growing import Grower
from analysis.models.calibration import calibration_folds
from analysis.models.weighted_rows import joined, reweighted
from analysis.tree.nodes import Tree

FOLDS = 3
# Under an exposure, the least automatic leaf expects this many events or amounts above zero.
LEAF_EVENTS = 5
_STEP = 3
_MOST_JUDGED_CELLS = 200_000


class Tally(NamedTuple):
    """Per judged row, what the trees that did not see it say."""

    votes: np.ndarray
    sums: np.ndarray  # [row, output]
    squares: np.ndarray  # of all outputs


class _Trial(NamedTuple):
    """Where trees are grown, and the rows that they are judged on."""

    grower: Grower
    rows: np.ndarray
    values: np.ndarray
    target: Target
    positions: np.ndarray | None  # among the grower's rows, if they are judged out of bag


class Trials:
    """Out of bag where that is honest, and otherwise on folds."""

    def __init__(self, grower: Grower) -> None:
        self._grower, self._trials = grower, list(self._choose_trials(grower))
        self.grown: dict[int, tuple[Tree, np.ndarray]] = {}  # the latest, if they are `grower`'s

    @staticmethod
    def _choose_trials(grower: Grower) -> Iterator[_Trial]:
        data, settings = grower.data, grower.settings
        most = _MOST_JUDGED_CELLS // max(len(data.outcome.classes) - 1, 1)

        def trial(own: Grower, rows: np.ndarray, values: np.ndarray, target: Target) -> _Trial:
            at = np.arange(len(rows))
            if len(rows) > most:
                at = np.sort(np.random.default_rng([13, data.seed]).choice(at, most, replace=False))
                rows, values, target = rows[at], values.take(at, axis=1), target.take(at)
            return _Trial(own, rows, values, target, at if own is grower else None)

        takes_most = not settings["replace"] and settings["sample"] != "auto"
        if not (grower.leak or (takes_most and settings["sample"] > 0.8)):
            yield trial(grower, grower.rows, grower.values, grower.target)
            return
        for fold in calibration_folds(data, FOLDS):
            own, target = Grower(fold.data, settings, grower.progress), fold.target
            if data.correction is not None:  # the leaves hold the rows that under-sampling left
                target = reweighted(target, 1 / fold.data.correction_of(own.target))
            yield trial(own, fold.rows, fold.values, target)

    @property
    def targets(self) -> list[Target]:
        return [trial.target for trial in self._trials]

    def _judge(self, trial: _Trial, leaf: int, trees: int) -> Tally:
        grower, _, values, target, positions = trial

        def judge(index: int) -> tuple[np.ndarray, np.ndarray]:
            tree, left_out = grower.grow(index, leaf)
            unseen = np.ones(len(target.response), bool)
            if positions is not None:
                self.grown[index], unseen = (tree, left_out), left_out[positions]
            return unseen, grower.outputs(tree, values, unseen)

        unseen, outputs = zip(*map_on_threads(judge, range(trees), grower.progress), strict=True)
        squares = [np.einsum("ij,ij->i", each, each) for each in outputs]
        return Tally(*(reduce(np.add, each, np.zeros(())) for each in (unseen, outputs, squares)))

    def tallies(self, leaf: int, votes: int) -> list[Tally]:
        """For each of `targets`, with about that many votes on a row."""
        self._grower.progress.report(None, f"trying leaves of {counted(leaf, 'row')}")
        self.grown = {}
        return [
            self._judge(trial, leaf, votes if trial.positions is None else 3 * votes)
            for trial in self._trials
        ]

    def losses(self, leaf: int) -> np.ndarray:
        """The weighted squared error of each judged row or group, in a forest of endless trees.

        The mean of a few votes errs by their variance over their number besides, which is taken
        off. Otherwise small leaves, whose trees differ most, would look worse than they are.
        """
        # Many rows need few votes each, and a small forest is not worth long trials.
        affordable = min(60_000 // len(self._grower.rows), self._grower.settings["trees"] // 9)
        tallies = self.tallies(leaf, min(max(affordable, 3), 33))
        votes, sums, squares = map(np.concatenate, zip(*tallies, strict=True))
        response, weight, _ = joined(self.targets).as_rates()
        known = np.flatnonzero((votes > 1) & (weight > 0))
        votes, sums, squares, response = (a[known] for a in (votes, sums, squares, response))
        if self._grower.data.outcome.classes:
            agreement = sums[np.arange(len(known)), response.astype(int)]
        else:
            agreement = sums[:, 0] * response
        # The actual value's own square is the same for every leaf, and is left out.
        pairs = (np.einsum("ij,ij->i", sums, sums) - squares) / (votes * (votes - 1))
        losses = weight[known] * (pairs - 2 * agreement / votes)
        if (groups := self._grower.data.groups) is None:
            return losses
        rows = np.concatenate([trial.rows for trial in self._trials])[known]
        return np.bincount(np.unique(groups[rows], return_inverse=True)[1], losses)


def _least_leaf(grower: Grower) -> int:
    """It grows with the table, so that the forest fits in memory."""
    outcome, rows, response = grower.data.outcome, len(grower.rows), grower.target.response
    leaf = math.sqrt(rows) / (10 if outcome.classes else 25)
    if outcome.counts:
        events = np.count_nonzero(response) if outcome.amounts else response.sum()
        leaf = max(leaf, min(LEAF_EVENTS * rows / max(events, 1), rows / 20))
    return max(round(leaf), 1)


def best_leaf(grower: Grower) -> tuple[int, dict[int, tuple[Tree, np.ndarray]]]:
    """The smallest leaf, and those of the forest's trees that were grown to choose it.

    It goes from the least leaf upwards, until a larger one does clearly worse than the best,
    and takes the largest that is within half a standard error of it.
    """
    best = leaf = _least_leaf(grower)
    # Still larger leaves say little but their bag's mean, which a row left out pulls the wrong
    # way. Out-of-bag figures would then fall below chance.
    rows, trials = len(grower.rows), Trials(grower)
    most = max(rows // 8, min(rows // 4, 15))
    if leaf >= most or not trials.targets:
        return best, {}
    lowest, grown = trials.losses(leaf), trials.grown
    while leaf < most and len(lowest):
        leaf = min(leaf * _STEP, most)
        excess = (losses := trials.losses(leaf)) - lowest
        error = excess.std() / math.sqrt(len(excess))
        if excess.mean() > 2 * error:
            break
        if excess.mean() <= error / 2:
            best, grown = leaf, trials.grown
        if excess.mean() < 0:
            lowest = losses
    return best, grown

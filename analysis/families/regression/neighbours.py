"""The models that differ from one fit by a few columns, worked out from that fit's information."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from analysis.families.regression.algebra import block, inverse, solve
from analysis.families.regression.likelihood import Likelihood
from analysis.families.regression.newton import TOLERANCE, Solution

# What a quadratic promises is trusted to within this factor of the change in deviance. That holds
# from the start under a canonical link, and under any once the steps shrink by as much.
TRUST = 4.0
_SURELY_UNALIASED = 1e-6  # the share of a column's information that the others leave


@dataclass(eq=False)
class Move:
    columns: np.ndarray
    beta: np.ndarray  # the best that is known
    gone: np.ndarray  # the coefficients that it lacks
    change: float = math.nan  # in deviance, were that quadratic; NaN if columns both come and go
    least: float | None = None  # its deviance once it has settled, or a bound that rules it out
    # From its score, and the current covariance times that, to Newton's step.
    step: Callable[[np.ndarray, np.ndarray], np.ndarray] | None = None


class Neighbours:
    def __init__(self, likelihood: Likelihood, current: Solution) -> None:
        self.current, self._likelihood = current, likelihood
        self._progress, self._beta = likelihood.design.progress, current.point.beta
        self._free = likelihood.parameters(current.columns)
        self.information = likelihood.information(current.point)
        self.covariance = inverse(block(self.information, self._free), self._progress)
        self._score = likelihood.score(current.point)

    def single_changes(self) -> np.ndarray:
        """Per column, the `change` of it alone coming or going. NaN where only `move` can tell."""
        changes = np.full(self._likelihood.design.width, np.nan)
        if self._likelihood.equations > 1:
            return changes
        free, new = self._free, np.setdiff1d(np.arange(len(changes)), self._free)
        coupling, own = block(self.information, free, new), self.information[new, new]
        left = own - np.einsum("ij,ij->j", coupling, self.covariance @ coupling)
        sure = left > _SURELY_UNALIASED * own
        changes[new[sure]] = -(self._score[new[sure]] ** 2) / left[sure]
        changes[free] = self._beta[free] ** 2 / self.covariance.diagonal()
        return changes

    def move(self, columns: np.ndarray) -> Move:
        """To the model of those columns, starting from Wald's or the score test's estimate."""
        parameters, beta, free = self._likelihood.parameters, self._beta.copy(), self._free
        gone = parameters(np.setdiff1d(self.current.columns, columns, assume_unique=True))
        new = parameters(np.setdiff1d(columns, self.current.columns, assume_unique=True))
        if bool(len(gone)) == bool(len(new)):
            return Move(columns, beta, gone)
        if len(gone):
            at = np.searchsorted(free, gone)
            spread, own = self.covariance[at], block(self.covariance, at)

            def without(_score: np.ndarray, plain: np.ndarray) -> np.ndarray:
                step = np.zeros(len(beta))
                step[free] = plain - solve(own, plain[at], self._progress) @ spread
                step[gone] = 0
                return step

            shift = solve(own, beta[gone], self._progress)
            beta[free] -= shift @ spread
            beta[gone] = 0
            return Move(columns, beta, gone, float(self._beta[gone] @ shift), step=without)
        coupling = block(self.information, free, new)
        explained = self.covariance @ coupling
        unexplained = block(self.information, new) - coupling.T @ explained

        def with_new(score: np.ndarray, plain: np.ndarray) -> np.ndarray:
            step = np.zeros(len(beta))
            step[new] = solve(unexplained, score[new] - score[free] @ explained, self._progress)
            step[free] = plain - explained @ step[new]
            return step

        first = with_new(self._score, np.zeros(len(free)))
        return Move(columns, beta + first, gone, -float(self._score @ first), step=with_new)

    def settle(
        self,
        moves: Sequence[Move],
        matters: Callable[[float, np.ndarray], bool] = lambda _deviance, _columns: True,
    ) -> None:
        """Fits them together, all with this fit's information, which spares each its own X'WX.

        A move that is too far for that keeps a `least` of None. One is left early once it is plain
        that its deviance cannot matter.
        """
        size = self._likelihood.batch_size
        for start in range(0, len(moves), size):
            going = {move: abs(move.change) for move in moves[start : start + size] if move.step}
            while going:
                going = self._stepped(going, matters)

    def _stepped(
        self, going: dict[Move, float], matters: Callable[[float, np.ndarray], bool]
    ) -> dict[Move, float]:
        """Those that need another step, each with what its last one promised."""
        self._progress.check()
        likelihood, further = self._likelihood, {}
        points = list(likelihood.at_each(np.array([move.beta for move in going])))
        with np.errstate(all="ignore"):
            rows = np.array([likelihood.row_scores(point) for point in points])
            scores = likelihood.design.column_sums(rows).reshape(len(points), -1)
            for move, score in zip(going, scores, strict=True):
                score[move.gone] = 0  # it would only cancel, and take digits with it
            plains = scores[:, self._free] @ self.covariance
            for (move, last), point, *own in zip(
                going.items(), points, scores, plains, strict=True
            ):
                assert move.step
                step = move.step(*own)
                promised = abs(float(own[0] @ step))
                if not math.isfinite(point.deviance + promised):
                    continue
                if promised <= TOLERANCE * (point.deviance + 1e-4 * likelihood.origin.deviance):
                    move.least = point.deviance - promised
                elif promised < last / TRUST:
                    move.beta = move.beta + step
                    if matters(bound := point.deviance - TRUST * promised, move.columns):
                        further[move] = promised
                    else:
                        move.least = bound
        return further

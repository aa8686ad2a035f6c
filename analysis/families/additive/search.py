"""Score tests on the residuals, for what the model lacks: predictors, jumps and pairs."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from analysis.families.additive.binning import Binned
from analysis.families.additive.kernels.histograms import add_crossed, cell_sums
from analysis.families.additive.solver import Solver
from analysis.families.additive.terms import MOST_JOINT_LEVELS, centred, seen_cells, standardised

_MOST_NEW_JUMPS = 4
_MOST_ADJUSTED_CELLS = 700
_TWINS, _COMPARED_ROWS = 0.7, 20_000  # a correlation, and the rows that it is taken over


def _noise(solver: Solver) -> np.ndarray:
    """Each row's score variance, half as expected and half as found.

    By the expected alone, one outlier or one rare event in a small cell would pass for a finding.
    """
    score, information = solver.slopes
    return (information + solver.smoothing * score**2) / 2


def _contrasts(side: Binned) -> np.ndarray:
    """[cell, contrast]: above each cut or else each level, and missing."""
    size = side.axis.size
    if side.centres is None:
        return np.eye(size)
    steps = np.tri(size)[:, 1:]
    steps[-1, :-1] = side.shares[:-1] @ steps[:-1, :-1] / side.shares[:-1].sum()
    return steps


def add_jumps(solver: Solver) -> bool:
    """Give a step or a single cell a variance of its own, where the smooth shapes cannot follow."""
    noise, added = _noise(solver), False
    for term in solver.terms:
        solver.progress.check()
        side, size = term.sides[0], len(term.values)
        if term.stands_alone or size <= 4 or len(term.sides) == 2:
            continue
        score, weight, spread = (cell_sums(term.cells, x, size) for x in (*solver.slopes, noise))
        tried = np.eye(size)
        if side.centres is not None:
            tried = np.hstack([_contrasts(side)[:, :-1], tried])
        # What the term's own shapes and the intercept would leave of each.
        own = np.hstack([term.shapes * np.sqrt(term.variances @ term.spectra), np.ones((size, 1))])
        weighted = own.T * weight
        inner = weighted @ own
        inner += np.diag(np.append(1 + 1e-11 * np.diag(inner)[:-1], 0))
        left = tried - own @ (np.linalg.solve(inner, weighted) @ tried)
        score = (score - weight * score.sum() / weight.sum()) @ tried
        expected, found = np.array([weight, spread]) @ left**2 + 1e-300
        excess = np.maximum(found / expected, 1) * solver.design_effect(term.cells, term.shapes)
        for _ in range(_MOST_NEW_JUMPS):
            information = np.maximum(weight @ (tried * left), 1e-6 + 1e-9 * weight.sum())
            tests = score**2 / information / excess
            best = int(tests.round(6).argmax())
            # About what the largest would be by chance, among the cells of all the terms.
            if tests[best] < 1 + 2 * np.log(size * len(solver.terms)):
                break
            term.add_single(tried[:, best], (score[best] / information[best]) ** 2)
            overlap = (weight * left[:, best]) @ tried / information[best]
            score, left = score - score[best] * overlap, left - np.outer(left[:, best], overlap)
            added = True
    return added


class Probes(NamedTuple):
    """The shapes in which a predictor's part in an effect is looked for."""

    side: Binned
    shapes: np.ndarray  # [cell, shape], with mean 0
    chances: np.ndarray  # the prior probability of each
    design_effect: float


def probes(solver: Solver, side: Binned, effect: np.ndarray) -> Probes:
    smooth = [standardised(side, effect)] if effect.any() else []
    smooth += [] if side.centres is None else [standardised(side, side.ranks)]
    shapes = centred(np.hstack([*smooth, _contrasts(side)]), side.shares, seen_cells((side,)))
    chances = np.where(np.arange(shapes.shape[1]) < len(smooth), 0.5, 1 / side.axis.size)
    useful = side.shares @ shapes**2 > 1e-12
    shapes, chances = shapes[:, useful], chances[useful]
    return Probes(side, shapes, chances / chances.sum(), solver.design_effect(side.cells, shapes))


def _evidence(tests: np.ndarray, chances: np.ndarray) -> float:
    """The log Bayes factor for an effect in one of some shapes, from their squared z scores.

    The effect's variance is taken as 8 times its estimate's, which is about where it starts to pay.
    """
    logs = tests * (4 / 9) - np.log(9) / 2
    # Rounded, so that of twin predictors the first wins, and not the last digit.
    return round(float(logs.max() + np.log(np.sum(chances * np.exp(logs - logs.max())))), 6)


def needed(rivals: int, rank: int | np.ndarray) -> np.ndarray:
    """A log Bayes factor. As in Benjamini and Hochberg's rule, the k-th of n needs odds of n/k."""
    return np.log(rivals / rank)


def passing(evidence: np.ndarray, least: np.ndarray) -> int:
    """How many of the best: up to the last that has what its rank needs."""
    return int(np.flatnonzero(evidence > least).max(initial=-1) + 1)


def main_evidence(solver: Solver, sides: Sequence[Binned]) -> np.ndarray:
    noise, found = _noise(solver), []
    for side in sides:
        solver.progress.check()
        if side.axis.size > MOST_JOINT_LEVELS:  # it is cheaper to fit than to test
            found.append(np.inf)
            continue
        score, spread = (
            cell_sums(side.cells, x, side.axis.size) for x in (solver.slopes[0], noise)
        )
        _, shapes, chances, effect = probes(solver, side, np.zeros(1))
        found.append(_evidence((score @ shapes) ** 2 / (spread @ shapes**2 * effect), chances))
    return np.array(found)


class Candidate(NamedTuple):
    evidence: float
    sides: tuple[Binned, Binned]
    shapes: tuple[np.ndarray, np.ndarray]  # whose product fits the residuals best
    size: float  # its coefficient


def pair_evidence(solver: Solver, pairs: Sequence[tuple[Probes, Probes]]) -> list[Candidate]:
    noise = _noise(solver)

    def weighed(a: Probes, b: Probes) -> Candidate:
        solver.progress.check()
        score, spread = np.zeros((2, a.side.axis.size, b.side.axis.size))
        add_crossed(b.side.cells, a.side.cells, solver.slopes.score, score)
        add_crossed(b.side.cells, a.side.cells, noise, spread)
        sums = a.shapes.T @ score @ b.shapes
        information = (a.shapes**2).T @ spread @ b.shapes**2 + 1e-9
        if score.size <= _MOST_ADJUSTED_CELLS:
            of_sums, of_information = _in_main_effects(a.shapes, b.shapes, score, spread)
            sums, information = sums - of_sums, information - of_information
        tests = sums**2 / (information * min(a.design_effect, b.design_effect))
        i, j = divmod(int(tests.round(6).argmax()), tests.shape[1])
        evidence, size = _evidence(tests, np.outer(a.chances, b.chances)), sums / information
        return Candidate(evidence, (a.side, b.side), (a.shapes[:, i], b.shapes[:, j]), size[i, j])

    return [weighed(*each) for each in pairs]


def _in_main_effects(
    a: np.ndarray, b: np.ndarray, score: np.ndarray, spread: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The part of each product's score and information that the two curves could take up.

    Of correlated predictors that is most of it, and left in, it would hide their pairs.
    """
    from scipy.linalg.lapack import dpotrf, dtrtri

    margins = np.diag(1.05 * np.append(spread.sum(axis=1), spread.sum(axis=0)) + 1e-9)
    margins[len(a) :, : len(a)] = spread.T
    root = dtrtri(dpotrf(margins, lower=True)[0], lower=True)[0]
    own = np.vstack([a, spread.T @ a])[:, :, None] * np.vstack([spread @ b, b])[:, None, :]
    shared = root @ own.reshape(len(root), -1)
    sums = root @ np.append(score.sum(axis=1), score.sum(axis=0)) @ shared
    return sums.reshape(own.shape[1:]), np.sum(shared**2, axis=0).reshape(own.shape[1:])


def unlike(candidates: Sequence[Candidate], most: int) -> list[int]:
    """The first few that do not repeat an earlier one, as those of twin predictors would."""
    chosen: dict[int, np.ndarray] = {}
    for at, (_, sides, shapes, _) in enumerate(candidates):
        rows = slice(None, None, 1 + len(sides[0].cells) // _COMPARED_ROWS)
        own = shapes[0][sides[0].cells[rows]] * shapes[1][sides[1].cells[rows]]
        own -= own.mean()
        own /= np.linalg.norm(own) or 1
        if len(chosen) < most and all(abs(own @ other) < _TWINS for other in chosen.values()):
            chosen[at] = own
    return list(chosen)

"""Score tests on the residuals, for what the model lacks: predictors, jumps and pairs."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from analysis.families.additive.binning import Binned
from analysis.families.additive.kernels.histograms import add_crossed, cell_sums
from analysis.families.additive.solver import Solver
from analysis.families.additive.terms import centred, seen_cells, standardised

_MOST_NEW_JUMPS = 4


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
        if len(term.sides) == 2 or term.stands_alone or size <= 4:
            continue
        score, weight, spread = (cell_sums(term.cells, x, size) for x in (*solver.slopes, noise))
        tried = np.eye(size)
        if side.centres is not None:
            tried = np.hstack([_contrasts(side)[:, :-1], tried])
        # What the term's own shapes and the intercept leave of the cells' information.
        shapes = np.hstack(
            [term.shapes * np.sqrt(term.variances @ term.spectra), np.ones((size, 1))]
        )
        weighted = weight[:, None] * shapes
        inner = shapes.T @ weighted
        inner += np.diag(np.append(1 + 1e-11 * np.diag(inner)[:-1], 0))
        left = (np.diag(weight) - weighted @ np.linalg.solve(inner, weighted.T)) @ tried
        score = (score - weight * score.sum() / weight.sum()) @ tried
        unexplained = tried - shapes @ np.linalg.solve(inner, weighted.T @ tried)
        excess = np.maximum(spread @ unexplained**2 / (weight @ unexplained**2 + 1e-300), 1)
        excess *= solver.design_effect(term.cells, term.shapes)
        for _ in range(_MOST_NEW_JUMPS):
            information = np.maximum(np.einsum("ij,ij->j", tried, left), 1e-6 + 1e-9 * weight.sum())
            tests = score**2 / information / excess
            best = int(tests.round(6).argmax())
            if tests[best] < 4.0 + 2 * np.log(size) * 0.7:
                break
            term.add_single(tried[:, best], (score[best] / information[best]) ** 2)
            if side.centres is not None:
                cells = [best + 1] if best < size - 2 else [best - size + 2, best - size + 3]
                term.jumps += [cell for cell in cells if 0 < cell < size - 1]
            overlap = left[:, best] @ tried / information[best]
            score, left = score - score[best] * overlap, left - np.outer(left[:, best], overlap)
            added = True
    return added


class Probes(NamedTuple):
    """The shapes in which a predictor's part in an effect is looked for."""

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
    return Probes(shapes, chances / chances.sum(), solver.design_effect(side.cells, shapes))


def _evidence(tests: np.ndarray, chances: np.ndarray) -> float:
    """The log Bayes factor for an effect in one of some shapes, from their squared z scores.

    The effect's variance is taken as 8 times its estimate's, which is about where it starts to pay.
    """
    logs = tests * (4 / 9) - np.log(9) / 2
    return float(logs.max() + np.log(np.sum(chances * np.exp(logs - logs.max()))))


def discoveries(evidence: Sequence[float], margin: float) -> np.ndarray:
    """Best first. As in Benjamini and Hochberg's rule, the k-th of n needs odds of n / k."""
    order = np.argsort(-np.round(evidence, 6), kind="stable")
    needed = margin + np.log(len(order) / np.arange(1, len(order) + 1))
    return order[: np.flatnonzero(np.take(evidence, order) > needed).max(initial=-1) + 1]


def main_evidence(solver: Solver, sides: Sequence[Binned]) -> list[float]:
    noise, found = _noise(solver), []
    for side in sides:
        solver.progress.check()
        score, spread = (
            cell_sums(side.cells, x, side.axis.size) for x in (solver.slopes[0], noise)
        )
        shapes, chances, effect = probes(solver, side, np.zeros(1))
        found.append(_evidence((score @ shapes) ** 2 / (spread @ shapes**2 * effect), chances))
    return found


class Candidate(NamedTuple):
    evidence: float
    shapes: tuple[np.ndarray, np.ndarray]  # whose product fits the residuals best
    size: float  # its coefficient


def pair_evidence(
    solver: Solver, sides: Sequence[tuple[Binned, Binned]], tried: dict[int, Probes]
) -> list[Candidate]:
    noise, found = _noise(solver), []
    for first, second in sides:
        solver.progress.check()
        a, b = tried[first.axis.predictor], tried[second.axis.predictor]
        score, spread = np.zeros((2, first.axis.size, second.axis.size))
        add_crossed(second.cells, first.cells, solver.slopes.score, score)
        add_crossed(second.cells, first.cells, noise, spread)
        score = a.shapes.T @ score @ b.shapes
        spread = (a.shapes**2).T @ spread @ b.shapes**2 + 1e-9
        tests = score**2 / (spread * min(a.design_effect, b.design_effect))
        i, j = divmod(int(tests.round(6).argmax()), tests.shape[1])
        evidence = _evidence(tests, a.chances[:, None] * b.chances)
        shapes = (a.shapes[:, i], b.shapes[:, j])
        found.append(Candidate(evidence, shapes, score[i, j] / spread[i, j]))
    return found

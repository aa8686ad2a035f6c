"""The order of a fit: main effects, their jumps, then pairs while the residuals show any."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np

from analysis.families.additive import search
from analysis.families.additive.binning import Binned, coarse_labels
from analysis.families.additive.solver import Solver
from analysis.families.additive.terms import Term, main_effect, pair
from analysis.families.regression.tables import Key

AUTOMATIC_PAIRS = 20
_UNSCREENED = 100  # with more predictors than this, each must first show some effect
_MOST_PAIRED = 40  # pairs are looked for among this many predictors, the strongest
_ROUNDS = 3


def settle_roughly(solver: Solver) -> None:
    solver.settle(3, 2.0 + 0.05 * sum(term.degrees for term in solver.terms))


def settle_finally(solver: Solver) -> None:
    solver.settle(8, 0.1 + 0.003 * sum(term.degrees for term in solver.terms))


def add_main_effects(solver: Solver, sides: Sequence[Binned], directions: Sequence[int]) -> None:
    waiting = list(sides)
    for _ in range(_ROUNDS):
        chosen = waiting
        if len(sides) > _UNSCREENED and waiting:
            chosen = [
                waiting[at] for at in search.discoveries(search.main_evidence(solver, waiting), 0)
            ]
        if not chosen:
            break
        solver.terms += [main_effect(side, directions[side.axis.predictor]) for side in chosen]
        waiting = [side for side in waiting if side not in chosen]
        settle_roughly(solver)
    if search.add_jumps(solver):
        settle_roughly(solver)


def _coarse(term: Term) -> tuple[Binned, np.ndarray]:
    """As the side of a pair, with the main effect on it."""
    fine = term.sides[0]
    bands = int(np.clip(1.0 * len(fine.cells) ** (1 / 3), 8, 16))
    labels = coarse_labels(fine, term.values, bands, term.jumps)
    weight = fine.shares[:-1] + 1e-12
    effect = np.bincount(labels, weight * term.values[:-1]) / np.bincount(labels, weight)
    return fine.joined(labels), effect


def add_pairs(solver: Solver, sides: Sequence[Binned], forced: Sequence[Key], most: int) -> None:
    """`most` does not count those that are forced. A monotone predictor is in no pair."""
    mains = {term.key[0]: term for term in solver.terms}
    named = {at for key in forced for at in key}
    for side in sides:
        if (at := side.axis.predictor) in named - set(mains):
            mains[at] = main_effect(side)
            solver.terms.append(mains[at])
    for a, b in forced:
        if a in mains and b in mains:
            solver.terms.append(pair(*zip(_coarse(mains[a]), _coarse(mains[b]), strict=True)))
    if forced:
        settle_roughly(solver)
    free = [at for at, term in mains.items() if not term.direction]
    free.sort(key=lambda at: -round(mains[at].shares @ mains[at].values ** 2, 12))
    untried = [key for key in combinations(sorted(free[:_MOST_PAIRED]), 2) if key not in forced]
    found: list[Term] = []
    for _ in range(_ROUNDS):
        if not untried or len(found) >= most:
            break
        coarse = {at: _coarse(mains[at]) for at in free[:_MOST_PAIRED]}
        probes = {at: search.probes(solver, *each) for at, each in coarse.items()}
        crossed = [(coarse[a][0], coarse[b][0]) for a, b in untried]
        candidates = search.pair_evidence(solver, crossed, probes)
        best = search.discoveries([each.evidence for each in candidates], 0.5)
        best = best[: min(most - len(found), 8)]
        if not len(best):
            break
        for at in best:
            found.append(pair(crossed[at], (coarse[untried[at][0]][1], coarse[untried[at][1]][1])))
            found[-1].add_single(np.outer(*candidates[at].shapes).ravel(), candidates[at].size ** 2)
            solver.terms.append(found[-1])
        untried = [key for at, key in enumerate(untried) if at not in best]
        settle_roughly(solver)
        weak = [term for term in found if term.evidence < 3.0]
        solver.remove(weak)
        found = [term for term in found if term not in weak]
        if len(weak) >= len(best):
            break
        if weak:
            solver.settle(1, 0)

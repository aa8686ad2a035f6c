"""The order of a fit: main effects, their jumps, then pairs while the residuals show any."""

from collections.abc import Callable, Sequence
from itertools import chain, combinations
from typing import NamedTuple

import numpy as np

from analysis.families.additive import search
from analysis.families.additive.binning import Binned, coarse_labels
from analysis.families.additive.solver import Solver
from analysis.families.additive.terms import Term, main_effect, pair, steps_of
from analysis.families.regression.tables import Key

AUTOMATIC_PAIRS = 20
_UNSCREENED = 100  # with more predictors than this, each must first show some effect
_MOST_PAIRED = 40  # pairs are looked for among this many predictors, the strongest
_ROUNDS, _NEW_PAIRS = 3, 8


def settle_roughly(solver: Solver) -> None:
    solver.settle(6, 2.0 + 0.05 * sum(term.degrees for term in solver.terms))


def settle_finally(solver: Solver) -> None:
    search.add_jumps(solver)
    solver.settle(8, 0.1 + 0.003 * sum(term.degrees for term in solver.terms))


def add_main_effects(solver: Solver, sides: Sequence[Binned], directions: Sequence[int]) -> None:
    waiting = list(sides)
    for _ in range(_ROUNDS):
        chosen = waiting
        if len(sides) > _UNSCREENED and waiting:
            evidence = search.main_evidence(solver, waiting)
            order = np.argsort(-evidence, kind="stable")
            least = search.needed(len(waiting), np.arange(1, len(waiting) + 1))
            chosen = [waiting[at] for at in order[: search.passing(evidence[order], least)]]
        if not chosen:
            break
        solver.terms += [
            main_effect(side, directions[side.axis.predictor], len(sides)) for side in chosen
        ]
        waiting = [side for side in waiting if side not in chosen]
        settle_roughly(solver)
    if search.add_jumps(solver):
        settle_roughly(solver)


class _Side(NamedTuple):
    """A predictor as one side of a pair."""

    binned: Binned
    effect: np.ndarray  # its main effect on those cells
    from_fine: Callable[[np.ndarray], np.ndarray]


def _coarse(main: Term, jumps: Sequence[int] = ()) -> _Side:
    fine = main.sides[0]
    bands = int(np.clip(len(fine.cells) ** (1 / 3), 8, 16))
    labels = coarse_labels(fine, main.values, bands, [*jumps, *main.jumps])
    cells, weight = np.append(labels, labels.max() + 1), fine.shares + 1e-12

    def from_fine(values: np.ndarray) -> np.ndarray:
        return np.bincount(cells, weight * values) / np.bincount(cells, weight)

    return _Side(fine.joined(labels), from_fine(main.values), from_fine)


def _pair_of(solver: Solver, mains: Sequence[Term], rivals: int) -> Term:
    """Its bands part where the residuals' best corner lies, which is looked for on fine ones."""
    tried = []
    for main in mains:
        if main.sides[0].centres is None:
            tried.append(search.probes(solver, *_coarse(main)[:2]))
        else:
            tried.append(search.probes(solver, main.sides[0], main.values))
    (best,) = search.pair_evidence(solver, [(tried[0], tried[1])])
    sides, shapes = [], []
    for main, probes, shape in zip(mains, tried, best.shapes, strict=True):
        is_fine = probes.side is main.sides[0]
        sides.append(_coarse(main, steps_of(shape) if is_fine else ()))
        shapes.append(sides[-1].from_fine(shape) if is_fine else shape)
    a, b = sides
    term = pair((a.binned, b.binned), (a.effect, b.effect))
    if best.evidence > search.needed(rivals, 1):  # else it is only the best of many by chance
        term.add_single(np.outer(*shapes).ravel(), best.size**2)
    return term


def force_pairs(solver: Solver, sides: Sequence[Binned], keys: Sequence[Key]) -> None:
    """But for those on a predictor that is constant."""
    mains, named = {term.key[0]: term for term in solver.terms}, {*chain(*keys)}
    for side in sides:
        if (at := side.axis.predictor) in named and at not in mains:
            mains[at] = main_effect(side, 0, len(sides))
            solver.terms.append(mains[at])
    for a, b in keys:
        if a in mains and b in mains:
            solver.terms.append(_pair_of(solver, (mains[a], mains[b]), 1))
    settle_roughly(solver)


def add_pairs(solver: Solver, most: int) -> None:
    """Score tests propose them, and their Bayes factors in the whole model decide.

    A monotone predictor is in none, since a pair could turn it back.
    """
    free = [term for term in solver.terms if len(term.key) == 1 and not term.direction]
    free.sort(key=lambda term: -round(term.shares @ term.values**2, 12))
    mains, present = {t.key[0]: t for t in free[:_MOST_PAIRED]}, {t.key for t in solver.terms}
    untried = [key for key in combinations(sorted(mains), 2) if key not in present]
    rivals = len(untried)
    found: list[Term] = []
    for _ in range(_ROUNDS):
        if not untried or len(found) >= most:
            break
        probes = {at: search.probes(solver, *_coarse(main)[:2]) for at, main in mains.items()}
        candidates = search.pair_evidence(solver, [(probes[a], probes[b]) for a, b in untried])
        evidence = np.array([each.evidence for each in candidates])
        order, room = np.argsort(-evidence, kind="stable"), min(most - len(found), _NEW_PAIRS)
        best = order[search.unlike([candidates[at] for at in order[: 5 * room]], room)]
        least = search.needed(len(untried), len(found) + np.arange(1, len(best) + 1)) - 1
        best = best[: search.passing(evidence[best], np.maximum(least, 0))]
        if not len(best):
            break
        new = [_pair_of(solver, [mains[at] for at in untried[k]], len(untried)) for k in best]
        untried = [key for k, key in enumerate(untried) if k not in best]
        solver.terms += new
        settle_roughly(solver)
        weak = solver.unsupported(found + new, lambda k: max(search.needed(rivals, k) - 0.5, 1))
        solver.remove(weak)
        found = [term for term in found + new if term not in weak]
        if len(weak) >= len(new):
            break
        if weak:
            solver.settle(1, 0)

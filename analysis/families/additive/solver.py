"""Penalised Fisher scoring, with the variances estimated again at each step.

Tables are solved jointly, in blocks of a bounded size that take turns. Most models are one block.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from itertools import accumulate, groupby, pairwise
from typing import NamedTuple

import numpy as np

from analysis.core.progress import Progress
from analysis.core.threads import map_on_threads
from analysis.core.wording import counted
from analysis.families.additive.kernels.histograms import add_crossed, add_looked_up, cell_sums
from analysis.families.additive.response import Response, Slopes
from analysis.families.additive.terms import Term, seen_cells
from analysis.families.additive.variances import Posterior, improved, posterior

_BLOCK_SHAPES = 1000
_VARIANCE_STEPS = 3  # for each pass over the rows
_THREADED_SUMS = 5_000_000


class _Solved(NamedTuple):
    block: list[Term]
    spans: list[slice]
    design_effects: list[float]
    prior: np.ndarray
    found: Posterior


class Solver:
    """The terms so far, and the rows' linear predictor and slopes under them."""

    def __init__(
        self, response: Response, offset: np.ndarray, smoothing: float, progress: Progress
    ) -> None:
        self.response, self.offset, self.smoothing = response, offset, smoothing
        self.progress = progress
        self.terms: list[Term] = []
        self._sweeps = 0
        self._solved: list[_Solved] = []  # in the last sweep
        self._move_to(offset + response.balancing(offset))

    def _move_to(self, eta: np.ndarray, deviance: float | None = None) -> None:
        self.eta, slopes = eta, self.response.slopes(eta)
        self.deviance = self.response.deviance(eta) if deviance is None else deviance
        degrees = 1 + sum(term.degrees for term in self.terms)
        self.dispersion = self.smoothing * self.response.dispersion(slopes, degrees)
        self.slopes = Slopes(slopes.score / self.dispersion, slopes.information / self.dispersion)

    def remove(self, terms: Sequence[Term]) -> None:
        for term in terms:
            self.terms.remove(term)
            add_looked_up(term.cells, -term.values, self.eta)
        self._move_to(self.eta)

    def unsupported(self, terms: Sequence[Term], least: Callable[[int], float]) -> list[Term]:
        """Those whose log Bayes factor is less than so many terms need, as of the last sweep."""
        return [term for each in self._solved for term in _eliminated(each, terms, least)]

    def settle(self, most_sweeps: int, tolerance: float) -> None:
        """Until a sweep moves the fit by less than that many squared standard errors."""
        for _ in range(most_sweeps):
            before, self._solved, self._sweeps = self.eta, [], self._sweeps + 1
            # There are about fifteen in all, but how many is not known ahead.
            self.progress.report(1 - 0.85**self._sweeps, counted(len(self.terms), "table"))
            for term in self.terms:
                if term.stands_alone:
                    self._step_alone(term)
            for block in self._blocks():
                self._step(block)
            if self.slopes.information @ (self.eta - before) ** 2 < tolerance:
                break

    def _blocks(self) -> Iterator[list[Term]]:
        joint = [term for term in self.terms if not term.stands_alone]
        ends = list(accumulate(len(term.coefficients) for term in joint))

        def number(end: int) -> int:  # the blocks are of about one size
            return (end - 1) * math.ceil(ends[-1] / _BLOCK_SHAPES) // ends[-1]

        for _, own in groupby(zip(joint, ends, strict=True), lambda each: number(each[1])):
            yield [term for term, _ in own]

    def design_effect(self, cells: np.ndarray, shapes: np.ndarray) -> float:
        """How many times a score's variance exceeds that of independent rows, by the sandwich."""
        groups = self.response.groups
        if groups is None:
            return 1.0
        scores = [self.slopes.score * shape[cells] for shape in shapes.T[:4]]
        together = sum(np.sum(np.bincount(groups, each) ** 2) for each in scores)
        return max(float(together / (sum(each @ each for each in scores) or 1)), 1.0)

    def _gram(self, block: list[Term], spans: list[slice]) -> tuple[np.ndarray, np.ndarray]:
        """X'WX and X'W1 of the shapes."""
        information = self.slopes.information
        starts = [0, *accumulate(len(term.values) for term in block)]
        half = np.zeros((starts[-1], spans[-1].stop))  # [cell, shape]

        def cross(at: int) -> np.ndarray:
            self.progress.check()
            term, size = block[at], len(block[at].values)
            sums = np.zeros((starts[at], size))
            for other, start in zip(block[:at], starts, strict=False):
                add_crossed(term.cells, other.cells, information, sums[start:])
            own = cell_sums(term.cells, information, size)
            half[: starts[at], spans[at]] = sums @ term.shapes
            half[starts[at] : starts[at + 1], spans[at]] = own[:, None] * term.shapes / 2
            return own @ term.shapes

        places = range(len(block))
        if len(information) * len(block) ** 2 > _THREADED_SUMS:
            totals = map_on_threads(cross, places, self.progress)
        else:
            totals = [cross(at) for at in places]
        gram = np.zeros((half.shape[1],) * 2)
        for term, span, (start, stop) in zip(block, spans, pairwise(starts), strict=True):
            gram[span, span.start :] = term.shapes.T @ half[start:stop, span.start :]
        return gram + gram.T, np.concatenate(totals)

    def _step(self, block: list[Term]) -> None:
        from scipy.linalg import block_diag

        score, information = self.slopes
        spans = _spans([len(term.coefficients) for term in block])
        gram, totals = self._gram(block, spans)
        old = np.concatenate([term.coefficients for term in block])
        right = np.concatenate([cell_sums(t.cells, score, len(t.values)) @ t.shapes for t in block])
        # The intercept has no penalty, so it is solved for and taken out.
        means = totals / information.sum()
        gram -= np.outer(totals, means)
        right += gram @ old - means * score.sum()

        spectra = block_diag(*(term.spectra for term in block))
        kinds = np.concatenate([term.kinds for term in block])
        variances = np.concatenate([term.variances for term in block])
        first = 0.7 / np.maximum(spectra @ np.diag(gram), 1)  # under one degree of freedom
        variances = np.where(np.isnan(variances), first, variances)
        effects = [self.design_effect(term.cells, term.shapes) for term in block]
        inflation = np.repeat(effects, [len(term.kinds) for term in block])
        for _ in range(_VARIANCE_STEPS):
            self.progress.check()
            found = posterior(gram, right, variances @ spectra)
            variances = improved(
                variances, kinds, spectra @ found.found / inflation, spectra @ found.expected
            )
        prior = variances @ spectra
        found = posterior(gram, right, prior)
        new = np.zeros(len(old))
        new[found.kept] = found.root @ _constrained(found, block, spans)

        parts = _spans([len(term.kinds) for term in block])
        for term, span, part, effect in zip(block, spans, parts, effects, strict=True):
            term.variances = variances[part]
            term.degrees = float(prior[span] @ found.expected[span])
            term.errors = np.sqrt(effect) * _errors(term, found, span, prior)
        self._solved.append(_Solved(block, spans, effects, prior, found))
        move = new - old
        change = np.full(len(score), score.sum() / information.sum() - means @ move)
        for term, span in zip(block, spans, strict=True):
            add_looked_up(term.cells, term.shapes @ move[span], change)
        new = old + move * self._advance(change, old, move, prior)
        for term, span in zip(block, spans, strict=True):
            term.coefficients, term.values = new[span], term.shapes @ new[span]

    def _step_alone(self, term: Term) -> None:
        """Levels share no rows, so each is its own mean times its credibility."""
        score, information = (cell_sums(term.cells, x, len(term.values)) for x in self.slopes)
        right, seen = score + information * term.values, seen_cells(term.sides)
        probe = np.cos(np.arange(len(right)) ** 2.0)[:, None]  # any contrast of the levels
        effect = self.design_effect(term.cells, probe)
        variance = term.variances if len(term.variances) else 1 / information.max(keepdims=True)
        for _ in range(20):
            left = 1 / (1 + variance * information)
            mean = left @ right / (left @ information)
            found = np.sum((left * (right - mean * information)) ** 2) / effect
            variance = improved(variance, np.array(["level"]), found, left @ information)
        new = variance * (right - mean * information) / (1 + variance * information)
        term.variances, term.degrees = variance, float(np.sum(1 - left))
        term.errors = seen * np.sqrt(effect * variance * left)
        move = new - term.values
        taken = self._advance((move + mean)[term.cells], term.values, move, variance)
        term.values = term.values + taken * move

    def _advance(
        self, change: np.ndarray, old: np.ndarray, move: np.ndarray, prior: np.ndarray
    ) -> float:
        """Take the step, halved until it lowers the penalised deviance. Returns the share taken."""
        prior = np.maximum(prior, 1e-30) / self.dispersion
        limit = (self.deviance + np.sum(old**2 / prior)) * (1 + 1e-9)
        # Under a log or logit, a rare level could leap to where the likelihood is flat.
        share = 1.0 if self.response.link == "identity" else 4 / max(np.abs(change).max(), 4)
        for _ in range(12):
            self.progress.check()
            eta = self.eta + share * change
            deviance = self.response.deviance(eta)
            if deviance + np.sum((old + share * move) ** 2 / prior) <= limit:
                self._move_to(eta, deviance)
                return share
            share /= 2
        return 0.0


def _spans(sizes: list[int]) -> list[slice]:
    return [slice(*ends) for ends in pairwise([0, *accumulate(sizes)])]


def _own(found: Posterior, span: slice) -> tuple[np.ndarray, np.ndarray]:
    """Which of a term's shapes are kept, and their rows of the root."""
    start, stop = np.searchsorted(found.kept, [span.start, span.stop])
    return found.kept[start:stop] - span.start, found.root[start:stop]


def _errors(term: Term, found: Posterior, span: slice, prior: np.ndarray) -> np.ndarray:
    kept, root = _own(found, span)
    covariance = np.diag(prior[span])
    covariance[np.ix_(kept, kept)] = root @ root.T
    return np.sqrt(np.maximum(np.einsum("ij,ij->i", term.shapes @ covariance, term.shapes), 0))


def _eliminated(
    solved: _Solved, terms: Sequence[Term], least: Callable[[int], float]
) -> Iterator[Term]:
    """The weakest goes first, and the rest are weighed without it, since it may be another's twin.

    A Bayes factor is the prior's density at 0 over the posterior's (Savage and Dickey).
    """
    block, spans, effects, prior, found = solved
    roots = {}
    for at, term in enumerate(block):
        if term in terms:
            kept, root = _own(found, spans[at])
            roots[at] = root / np.sqrt(prior[spans[at]][kept, None])

    def evidence(at: int) -> float:
        mean, covariance = roots[at] @ found.whitened, roots[at] @ roots[at].T
        fit = mean @ np.linalg.solve(covariance, mean) / effects[at]
        return round(float(fit + np.linalg.slogdet(covariance)[1]) / 2, 6)

    while roots and evidence(weakest := min(roots, key=evidence)) < least(len(roots)):
        yield block[weakest]
        gone = np.linalg.qr(roots.pop(weakest).T)[0]
        roots = {at: root - root @ gone @ gone.T for at, root in roots.items()}


def _constrained(found: Posterior, block: list[Term], spans: list[slice]) -> np.ndarray:
    """The nearest whitened coefficients at which no monotone curve turns back.

    That is a projection on a cone, whose dual is least squares with no negative multiplier.
    """
    rises = []
    for term, span in zip(block, spans, strict=True):
        if term.direction:
            kept, root = _own(found, span)
            rises.append(term.direction * np.diff(term.shapes[:-1, kept], axis=0) @ root)
    if not rises or np.all((cone := np.vstack(rises)) @ found.whitened >= 0):
        return found.whitened
    from scipy.optimize import nnls  # only now, since it is slow to load

    cone /= np.maximum(np.linalg.norm(cone, axis=1, keepdims=True), 1e-300)
    return found.whitened + nnls(cone.T, -found.whitened, maxiter=30 * len(cone))[0] @ cone

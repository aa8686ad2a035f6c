"""A fitted linear model in full: enough to score it, explain it, or write it in other code."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from analysis.families.regression.links import LINKS, TINY
from analysis.families.regression.tables import FactorTable
from analysis.families.regression.terms import Factor, FactorKind, Term, filled, spans
from analysis.metrics.errors import softmax
from analysis.models.training import Outcome
from analysis.prepare.encoding import Predictor


@dataclass(frozen=True, eq=False)
class LinearForm:
    """link(prediction) = intercept + Σ coefficient × column + Σ table + offset.

    A number has one equation. Classes have one for each class in `modelled`: with two classes it
    gives that class's probability, and with more, its log odds against the one class left over.
    A penalised fit leaves no class over, since its result would depend on which.
    """

    link: str
    terms: tuple[Term, ...]
    coefficients: np.ndarray  # [equation, column]; column 0 is the intercept
    fills: np.ndarray  # per predictor, the value or level code for a missing or unseen one
    column_means: np.ndarray  # over the training rows
    modelled: tuple[int, ...] = ()
    offset: int | None = None  # the predictor that is added as it is
    offset_mean: float = 0.0
    tables: tuple[FactorTable, ...] = ()  # only where there is one equation
    has_base: bool = True  # whether a class is left over

    def effects(self, values: np.ndarray) -> Iterator[tuple[Term, range, np.ndarray]]:
        """Of each term that has any, as [equation, row]."""
        for term, span in zip(self.terms, spans(self.terms), strict=True):
            if self.coefficients[:, span].any():
                own = np.pad(self.coefficients[:, span], ((0, 0), (0, 1)))
                parts = (
                    own[:, np.atleast_1d(at)] * value
                    for at, value in term.slots(values, self.fills)
                )
                yield term, span, sum(parts, np.zeros((1, 1)))

    def linear_predictor(self, values: np.ndarray) -> np.ndarray:
        """[equation, row], from [predictor, row]."""
        eta = np.repeat(self.coefficients[:, :1], values.shape[1], axis=1)
        for _, _, effect in self.effects(values):
            eta += effect
        return eta if self.offset is None and not self.tables else eta + self.given(values)

    def given(self, values: np.ndarray) -> np.ndarray | float:
        """The part that has no coefficient: the tables and the offset."""
        total = sum((table.at(values) for table in self.tables), 0.0)
        if self.offset is None:
            return total
        return total + filled(values[self.offset, None], self.fills[self.offset, None])[0]

    def inverse_link(self, eta: np.ndarray) -> np.ndarray:
        link = LINKS[self.link]
        # New rows may lie where the link has no mean. They get the nearest one that it has.
        with np.errstate(divide="ignore"):
            return link.inverse(np.maximum(eta, TINY**2) if link.positive else eta)

    def scores(self, eta: np.ndarray) -> np.ndarray:
        """[row, score] from [equation, row]. Of three or more classes the base scores 0."""
        if len(self.modelled) < 2:
            return eta.T
        odds = np.zeros((len(eta) + self.has_base, eta.shape[1]))
        odds[list(self.modelled)] = eta
        return odds.T

    def from_scores(self, scores: np.ndarray) -> np.ndarray:
        if len(self.modelled) > 1:
            return np.ascontiguousarray(softmax(scores))
        mean = self.inverse_link(scores[:, 0])
        if not self.modelled:
            return mean
        own = np.minimum(mean, 1)
        other = self.inverse_link(-scores[:, 0]) if LINKS[self.link].symmetric else 1 - own
        return np.column_stack([other, own] if self.modelled[0] else [own, other])

    def predict(self, values: np.ndarray) -> np.ndarray:
        with np.errstate(over="ignore", invalid="ignore"):
            eta = self.linear_predictor(values)
        return self.from_scores(self.scores(eta))

    def for_event(self, event: int) -> "LinearForm":
        """The same predictions written for that one of two classes, if the link allows it."""
        if (
            self.modelled != (1 - event,)
            or not LINKS[self.link].symmetric
            or self.offset is not None
        ):
            return self
        tables = tuple(replace(each, values=0.0 - each.values) for each in self.tables)
        return replace(self, coefficients=0.0 - self.coefficients, modelled=(event,), tables=tables)

    def check(self, predictors: tuple[Predictor, ...], outcome: Outcome) -> None:
        def fits(factor: Factor, predictor: Predictor) -> bool:
            if factor.kind is FactorKind.LEVELS:
                return min(factor.levels) >= 0 and max(factor.levels) < len(predictor.levels)
            shape = (len(factor.knots) + 1, 4)
            return factor.kind is not FactorKind.SPLINE or np.shape(factor.pieces) == shape

        bases = [basis for term in self.terms for basis in term.bases]
        width, classes = 1 + sum(term.width for term in self.terms), len(outcome.classes)
        arrays = (self.coefficients, self.fills, self.column_means)
        if not (
            self.link in LINKS
            and len(set(self.modelled) & set(range(classes))) == len(self.modelled)
            and len(self.modelled) == max(classes - self.has_base, 0)
            and (self.has_base or classes > 2)
            and [each.shape for each in arrays]
            == [(max(len(self.modelled), 1), width), (len(predictors),), (width,)]
            and all(each.dtype == float and np.isfinite(each).all() for each in arrays)
            and self.offset in (None, *range(len(predictors)))
            and all(term.bases for term in self.terms)
            and all(classes <= 2 and table.fits(predictors) for table in self.tables)
            and len({table.key for table in self.tables}) == len(self.tables)
            and all(0 <= basis.predictor < len(predictors) for basis in bases)
            and all(len({factor.kind for factor in basis.factors}) == 1 for basis in bases)
            and all(fits(f, predictors[basis.predictor]) for basis in bases for f in basis.factors)
        ):
            raise ValueError("the coefficients do not fit the terms, predictors or target")

"""The deviance of a design's coefficients, with its slope and curvature."""

import copy
import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from analysis.data.target import Target
from analysis.families.regression.algebra import block, inverse
from analysis.families.regression.design import Design
from analysis.families.regression.distributions import Distribution, is_whole
from analysis.families.regression.links import LINKS, TINY
from analysis.metrics.errors import softmax

_MOST_WORSENING = 6.0
_PREDICTORS_AT_ONCE = 1 << 21
_FEW_COLUMNS = 0.5  # below this share, copying them out costs less than it saves


@dataclass(frozen=True, eq=False)
class Point:
    beta: np.ndarray  # equation after equation, for the centred design
    eta: np.ndarray
    rate: np.ndarray  # the mean per unit of exposure
    deviance: float  # infinite where some mean is impossible
    worst: float = 0.0  # for classes, the greatest deviance of one row

    def overshoots(self, start: "Point") -> bool:
        """Whether a step from there has thrown some row far to the wrong side.

        A rare level can go there while the deviance as a whole falls. The likelihood is then so
        flat that no later step finds the way back.
        """
        return self.worst > start.worst + _MOST_WORSENING


class Likelihood:
    """Of one equation. For two classes the response is 1 for the modelled class."""

    equations = 1

    def __init__(
        self,
        design: Design,
        target: Target,
        offset: np.ndarray | float,
        distribution: Distribution,
        link: str,
    ) -> None:
        self.design, self.target, self.offset = design, target, offset
        self.distribution, self.link = distribution, link
        self.y, self.weight, self.exposure = target
        self.is_quadratic = (distribution.name, link) == ("gaussian", "identity")
        self.is_canonical = (distribution.power, link) in ((0, "identity"), (1, "log")) or (
            link == "logit"
        )
        self._weighted_exposure = self.weight * self.exposure
        self._is_exposed = bool(np.any(self.exposure != 1))
        two_classes = distribution.name == "binomial" and not np.any((self.y > 0) & (self.y < 1))
        self._other_class = 1 - self.y if two_classes else None

    def take(self, rows: np.ndarray) -> "Likelihood":
        offset = self.offset[rows] if isinstance(self.offset, np.ndarray) else self.offset
        design, target = self.design.take(rows), self.target.take(rows)
        return Likelihood(design, target, offset, self.distribution, self.link)

    def parameters(self, columns: np.ndarray) -> np.ndarray:
        """Where those columns' coefficients are in `beta`."""
        return (self.design.width * np.arange(self.equations)[:, None] + columns).ravel()

    def mean(self, point: Point) -> np.ndarray:
        return point.rate * self.exposure if self._is_exposed else point.rate

    def deviances(self, mean: np.ndarray) -> np.ndarray:
        if self._other_class is None:
            return self.distribution.deviances(self.y, mean)
        each = self._other_class - mean  # one log, in under half statsmodels' time
        np.log(np.abs(each, out=each), out=each)
        return np.multiply(each, -2, out=each)

    @cached_property
    def origin(self) -> Point:
        """Every row at about the overall mean."""
        rate = np.sum(self.weight * self.y) / self._weighted_exposure.sum()
        if self.distribution.name != "gaussian":
            rate = rate if 0 < rate != 1 else 1e-9 if rate == 0 else 1 - 1e-9
        beta = np.zeros(self.design.width)
        with np.errstate(all="ignore"):
            beta[0] = LINKS[self.link].apply(rate) - np.mean(self.offset)
        return self.at(beta)

    def linear_predictor(self, beta: np.ndarray) -> np.ndarray:
        eta = self.design.times(beta)
        eta += self.offset
        return eta

    def at(self, beta: np.ndarray, eta: np.ndarray | None = None) -> Point:
        """`eta` is their linear predictor, if that is known."""
        link, name = LINKS[self.link], self.distribution.name
        eta = self.linear_predictor(beta) if eta is None else eta
        with np.errstate(all="ignore"):
            rate = link.inverse(eta)
            possible = not link.positive or eta.min() > 0
            if name == "binomial":
                possible = rate.max() <= 1
                np.clip(rate, TINY, 1 - TINY, out=rate)
            elif name != "gaussian":
                possible = possible and rate.min() > 0
            each = self.deviances(rate * self.exposure if self._is_exposed else rate)
            deviance = float(np.einsum("i,i", self.weight, each))
        deviance = deviance if possible and deviance < math.inf else math.inf
        return Point(beta, eta, rate, deviance, float(each.max()) if name == "binomial" else 0.0)

    @property
    def batch_size(self) -> int:
        """How many sets of coefficients may have their linear predictors in memory at once."""
        return max(_PREDICTORS_AT_ONCE // (self.design.rows * self.equations), 1)

    def at_each(self, betas: np.ndarray) -> Iterator[Point]:
        """Of [set, coefficient], with one pass over the design for each batch."""
        for start in range(0, len(betas), self.batch_size):
            batch = betas[start : start + self.batch_size]
            yield from map(self.at, batch, self.linear_predictor(batch))

    def _slope_and_variance(self, point: Point) -> tuple[np.ndarray, np.ndarray]:
        slope = LINKS[self.link].slope(point.eta, point.rate) * self.exposure
        return slope, np.maximum(self.distribution.variance(self.mean(point)), 1e-300)

    def score(self, point: Point) -> np.ndarray:
        """Minus half the deviance's gradient."""
        return self.design.column_sums(self.row_scores(point)).ravel()

    def row_scores(self, point: Point) -> np.ndarray:
        residual = self.y - self.mean(point)
        residual *= self._weighted_exposure if self.is_quadratic else self.weight
        if not self.is_canonical:
            residual *= np.divide(*self._slope_and_variance(point))
        return residual

    def working_weights(self, point: Point) -> np.ndarray:
        if self.is_quadratic:
            return self._weighted_exposure * self.exposure
        if self.is_canonical:  # the link's slope is the variance
            return self.distribution.variance(point.rate) * self._weighted_exposure
        slope, variance = self._slope_and_variance(point)
        return self.weight * slope * (slope / variance)

    def row_curvatures(self, point: Point) -> np.ndarray:
        """The true second derivatives where those cannot be negative, and otherwise Fisher's."""
        weights, power = self.working_weights(point), self.distribution.power or 0
        if self.link == "log" and 1 < power <= 2:
            weights *= 2 - power + (power - 1) * self.y / self.mean(point)
        return weights

    def curvature(self, point: Point) -> np.ndarray:
        return self.design.cross_products(self.row_curvatures(point))

    @cached_property
    def _first_information(self) -> np.ndarray:
        return self._information(self.origin)

    @property
    def gram(self) -> np.ndarray:
        """X'WX under weights that are all positive, for telling which columns are aliased."""
        return self._first_information[: self.design.width, : self.design.width]

    def _information(self, point: Point) -> np.ndarray:
        return self.design.cross_products(self.working_weights(point))

    def information(self, point: Point, columns: np.ndarray | None = None) -> np.ndarray:
        """Fisher's, at dispersion 1, of those columns' coefficients or of all.

        Only the first kind is the caller's to change.
        """
        if self.is_quadratic or point is self.origin:
            whole = self._first_information
        elif columns is not None and len(columns) < _FEW_COLUMNS * self.design.width:
            narrower = copy.copy(self)
            narrower.design = self.design.select(columns)
            return narrower._information(point)
        else:
            whole = self._information(point)
            if columns is not None and np.array_equal(columns, np.arange(self.design.width)):
                return whole
        return whole if columns is None else block(whole, self.parameters(columns))

    def information_times(self, point: Point) -> Callable[[np.ndarray], np.ndarray]:
        """Its product with a vector of all coefficients, without forming it."""
        weights = self.working_weights(point)
        return lambda vector: self.design.column_sums(weights * self.design.times(vector))

    def covariance(self, point: Point, columns: np.ndarray) -> np.ndarray:
        """Of those columns' coefficients, at dispersion 1."""
        return inverse(self.information(point, columns), self.design.progress)

    def pearson_residuals(self, point: Point) -> np.ndarray:
        mean = self.mean(point)
        spread = np.sqrt(np.maximum(self.distribution.variance(mean), 1e-300))
        return (self.y - mean) * np.sqrt(self.weight) / spread

    def dispersion(self, point: Point, rank: int) -> float:
        if self.distribution.traits.known_dispersion:
            return 1.0
        return float(np.sum(self.pearson_residuals(point) ** 2)) / max(self.design.rows - rank, 1)

    def log_likelihood(self, point: Point) -> float | None:
        mean = self.mean(point)
        return self.distribution.log_likelihood(self.y, mean, self.weight, point.deviance)

    def criterion(self, point: Point, rank: int, price: float) -> float | None:
        """AIC at a price of 2. As in R, a dispersion or theta counts as a parameter."""
        fit = self.log_likelihood(point)
        extra = self.distribution.name not in ("binomial", "multinomial", "poisson")
        return None if fit is None else price * (rank + extra) - 2 * fit

    def at_the_edge(self, point: Point, margin: float) -> int:
        """How many rows have all but reached a mean that the link would let them pass."""
        if self.distribution.name == "binomial":
            return int(np.sum(point.rate > 1 - margin)) if self.link == "log" else 0
        if self.distribution.name in ("gaussian", "multinomial") or self.link == "log":
            return 0
        return int(np.sum(point.eta < margin * point.eta.mean()))

    @cached_property
    def separating_deviance(self) -> float:
        """Below it, every row is all but certain of its own class."""
        has_classes = self.distribution.name in ("binomial", "multinomial") and is_whole(self.y)
        return 1e-4 * float(self.weight.min()) if has_classes else -math.inf

    def misplaced(self, point: Point) -> np.ndarray:
        """For classes, the rows whose own is not the likeliest."""
        return np.abs(self.y - point.rate) > 0.5

    def escaping(self, point: Point, step: np.ndarray) -> np.ndarray:
        """The rows whose mean is all but 0 or 1, and which this step would push further."""
        if (self.distribution.power or 0) >= 2 or self.distribution.name == "gaussian":
            return np.zeros(len(self.y), bool)
        move, mean = self.design.times(step), self.mean(point)
        down = (self.y == 0) & (move < -1e-3) & (mean < 1e-4 * mean.mean())
        if self.distribution.name != "binomial":
            return down
        return down | ((self.y == 1) & (move > 1e-3) & (mean > 1 - 1e-4))


class Multinomial(Likelihood):
    """The response counts the base class first, if there is one, and then each equation's."""

    def __init__(
        self, design: Design, target: Target, offsets: np.ndarray, has_base: bool = True
    ) -> None:
        super().__init__(design, target, offsets[:, None], Distribution("multinomial"), "logit")
        self.equations, self._bases = len(offsets), int(has_base)
        self._own = (self.y.astype(np.intp), np.arange(design.rows))

    def take(self, rows: np.ndarray) -> "Multinomial":
        design, target = self.design.take(rows), self.target.take(rows)
        return Multinomial(design, target, np.ravel(self.offset), bool(self._bases))

    def linear_predictor(self, beta: np.ndarray) -> np.ndarray:
        eta = super().linear_predictor(beta.reshape(*beta.shape[:-1], self.equations, -1))
        return np.insert(eta, 0, 0, axis=-2) if self._bases else eta

    @cached_property
    def origin(self) -> Point:
        logs = np.log(np.bincount(self._own[0], self.weight, self._bases + self.equations) + 1e-9)
        beta = np.zeros((self.equations, self.design.width))
        beta[:, 0] = logs[self._bases :] - logs[0] - np.ravel(self.offset)
        return self.at(beta.ravel())

    def at(self, beta: np.ndarray, eta: np.ndarray | None = None) -> Point:
        eta = self.linear_predictor(beta) if eta is None else eta
        shares = softmax(eta.T).T
        np.maximum(shares, TINY**2, out=shares)
        each = -2 * np.log(shares[self._own])
        return Point(beta, eta, shares, float(np.sum(self.weight * each)), float(each.max()))

    def row_scores(self, point: Point) -> np.ndarray:
        residuals = point.rate * -self.weight
        residuals[self._own] += self.weight
        return residuals[self._bases :]

    def curvature(self, point: Point) -> np.ndarray:
        """A class's own block is the sum of those that it shares with each of the others."""
        count, width = len(point.rate), self.design.width
        a, b = np.triu_indices(count, 1)
        matrix, own = np.zeros((count, width, count, width)), np.arange(count)
        matrix[a, :, b] = matrix[b, :, a] = -self.design.paired_cross_products(
            self.weight, point.rate
        )
        matrix[own, :, own] = -matrix.sum(axis=0).swapaxes(0, 1)
        first = self._bases * width
        return matrix.reshape(count * width, -1)[first:, first:]

    def _information(self, point: Point) -> np.ndarray:
        return self.curvature(point)

    def information_times(self, point: Point) -> Callable[[np.ndarray], np.ndarray]:
        shares = point.rate[self._bases :]
        weighted = shares * self.weight

        def times(vector: np.ndarray) -> np.ndarray:
            move = self.design.times(vector.reshape(self.equations, -1))
            move -= np.einsum("ki,ki->i", shares, move)
            move *= weighted
            return self.design.column_sums(move).ravel()

        return times

    def misplaced(self, point: Point) -> np.ndarray:
        return point.rate[self._own] < point.rate.max(axis=0)

    def escaping(self, point: Point, step: np.ndarray) -> np.ndarray:
        move = self.linear_predictor(step) - self.linear_predictor(0 * step)
        return np.any((move - move[self._own] < -1e-3) & (point.rate < 1e-6), axis=0)

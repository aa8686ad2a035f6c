"""A table as a sum of shapes with random coefficients, whose variances say how smooth it is.

A curve is a straight line, plus waves whose variances fall with their frequency as those of a
random walk do, or of its integral. A category is a random effect for each level. A pair is the
products of its two sides' shapes. Each such component has one variance, which the data choose.
"""

from dataclasses import dataclass, field

import numpy as np

from analysis.families.additive.binning import CELL, Binned
from analysis.families.regression.tables import Key

MOST_JOINT_LEVELS = 200  # a category with more is solved by itself, level by level
_WAVES_IN_ALL, _MOST_PAIR_SHAPES = 600, 120
SINGLE = "single"  # a component of one shape, that was found by a search


@dataclass(eq=False)
class Term:
    sides: tuple[Binned, ...]
    cells: np.ndarray  # per row, in the flattened table
    shares: np.ndarray  # of the weight, per cell
    shapes: np.ndarray  # [cell, shape], each with mean 0. Very many levels have none
    values: np.ndarray  # per cell
    errors: np.ndarray
    direction: int = 0  # 1 if it may only rise, and -1 if it may only fall
    kinds: list[str] = field(default_factory=list)  # per component
    spectra: np.ndarray = field(default_factory=lambda: np.zeros((0, 0)))  # [component, shape]
    variances: np.ndarray = field(default_factory=lambda: np.zeros(0))  # NaN until estimated
    coefficients: np.ndarray = field(default_factory=lambda: np.zeros(0))
    degrees: float = 0.0  # of freedom that it has used

    @property
    def key(self) -> Key:
        return tuple(side.axis.predictor for side in self.sides)

    @property
    def stands_alone(self) -> bool:
        return not self.kinds

    @property
    def jumps(self) -> list[int]:
        """The bands at which a curve steps."""
        singles = self.spectra[np.array(self.kinds, str) == SINGLE].any(axis=0)
        return [at for shape in self.shapes.T[singles] for at in steps_of(shape)]

    def add(self, shapes: np.ndarray, **spectra: np.ndarray) -> None:
        """More shapes, with the relative variances that each new component gives them."""
        shapes = centred(shapes, self.shares, seen_cells(self.sides))
        (count, width), new = self.spectra.shape, np.array(list(spectra.values()))
        whole = np.zeros((count + len(new), width + shapes.shape[1]))
        whole[:count, :width], whole[count:, width:] = self.spectra, new
        self.shapes, self.spectra = np.hstack([self.shapes, shapes]), whole
        self.kinds += spectra
        self.variances = np.append(self.variances, np.full(len(new), np.nan))
        self.coefficients = np.append(self.coefficients, np.zeros(shapes.shape[1]))

    def add_single(self, shape: np.ndarray, variance: float) -> None:
        self.add(shape[:, None], **{SINGLE: np.ones(1)})
        self.variances[-1] = variance


def steps_of(shape: np.ndarray) -> list[int]:
    """The bands at which it changes, if it is a step or a spike."""
    changes = np.flatnonzero(np.diff(shape[:-1])) + 1
    return changes.tolist() if len(changes) <= 2 else []


def seen_cells(sides: tuple[Binned, ...]) -> np.ndarray:
    """All but those for missing values that training never saw, which stay at the average."""
    seen = [np.append(np.ones(side.axis.size - 1), side.shares[-1] > 0) for side in sides]
    return seen[0] if len(seen) == 1 else np.outer(*seen).ravel()


def centred(shapes: np.ndarray, shares: np.ndarray, seen: np.ndarray) -> np.ndarray:
    return (shapes - shares @ shapes) * seen[:, None]


def standardised(side: Binned, values: np.ndarray) -> np.ndarray:
    """[cell, 1] with mean 0 and variance 1, from a value per band. Missing values get the mean."""
    shares = side.shares[:-1]
    values = values[: len(shares)] - shares @ values[: len(shares)] / (shares.sum() or 1)
    return np.append(values / (np.sqrt(shares @ values**2) or 1), 0)[:, None]


def _waves(side: Binned, places: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Cosines over places from 0 to 1, and their frequencies."""
    frequencies = np.arange(1.0, min(count, len(places) - 1) + 1)
    waves = np.sqrt(2) * np.cos(np.pi * np.outer(places, frequencies))
    waves -= side.shares[:-1] @ waves / side.shares[:-1].sum()
    return np.vstack([waves, np.zeros(len(frequencies))]), frequencies


def _empty(sides: tuple[Binned, ...], cells: np.ndarray, shares: np.ndarray) -> Term:
    size = len(shares)
    return Term(sides, cells, shares, np.zeros((size, 0)), np.zeros(size), np.zeros(size))


def _tamed(side: Binned, centres: np.ndarray) -> np.ndarray:
    """Values far outside the bulk are drawn in, so that they cannot decide a line's slope."""
    cumulative = np.cumsum(side.shares[:-1]) / side.shares[:-1].sum()
    low, high = centres[np.searchsorted(cumulative, [0.05, 0.95])]
    if low == high:
        return side.ranks
    within = centres.clip(low, high)
    return within + (high - low) * np.arcsinh((centres - within) / (high - low))


def main_effect(side: Binned, direction: int, curves: int) -> Term:
    """The fewer `curves` the model has, the more waves each can afford."""
    term, size = _empty((side,), side.cells, side.shares), side.axis.size
    term.direction = 0 if side.centres is None else direction
    if side.centres is None or size <= 3:
        if size <= MOST_JOINT_LEVELS:
            term.add(np.eye(size), level=np.ones(size))
        return term
    x = _tamed(side, side.centres)
    term.add(standardised(side, x), line=np.ones(1))
    if size > 8 and np.ptp(x):
        waves, frequencies = _waves(side, (x - x.min()) / np.ptp(x), 4)
        term.add(waves, curve=frequencies**-4)
    count = max(int(2.2 * len(side.cells) ** 0.25), _WAVES_IN_ALL // curves)
    waves, frequencies = _waves(side, side.ranks, size if size <= 1.5 * count else count)
    term.add(
        waves, bend=frequencies**-4, walk=frequencies**-2, rough=np.full(len(frequencies), 1 / size)
    )
    if side.shares[-1]:
        term.add(np.eye(size)[:, -1:], missing=np.ones(1))
    return term


def _side_shapes(side: Binned, effect: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The main effect comes first, since one predictor often scales another's effect."""
    size = side.axis.size
    if side.centres is None or size <= 3:
        shapes, spectrum = np.eye(size), np.ones(size)
        if np.count_nonzero(side.shares) == 2:
            shapes = shapes[:, [side.shares.argmax()]]
            return 2 * centred(shapes, side.shares, seen_cells((side,))), np.ones(1)
    else:
        waves, frequencies = _waves(side, side.ranks, size)
        shapes, spectrum = np.hstack([waves, np.eye(size)[:, -1:]]), np.append(frequencies**-2, 1)
    shapes = np.hstack([standardised(side, effect), shapes])
    return centred(shapes, side.shares, seen_cells((side,))), np.append(1, spectrum)


def pair(sides: tuple[Binned, Binned], effects: tuple[np.ndarray, np.ndarray]) -> Term:
    """With the products that are likely to matter most, and more of them for more rows."""
    first, second = sides
    cells = (first.cells * second.axis.size + second.cells).astype(CELL)
    shares = np.bincount(cells, minlength=first.axis.size * second.axis.size) / len(cells)
    term = _empty(sides, cells, shares)
    (a, own), (b, other) = map(_side_shapes, sides, effects)
    sizes = np.outer(own * (first.shares @ a**2), other * (second.shares @ b**2))
    most = min(int(len(cells) ** 0.5), _MOST_PAIR_SHAPES, np.count_nonzero(sizes > 1e-12))
    i, j = np.unravel_index(
        np.argsort(-sizes.round(12), None, "stable")[: max(most, 1)], sizes.shape
    )
    spectrum, shapes = own[i] * other[j], (a[:, None, i] * b[None, :, j]).reshape(len(shares), -1)
    term.add(
        shapes, product=1.0 * (i + j == 0), twist=spectrum**2, surface=spectrum, grain=spectrum**0.3
    )
    return term

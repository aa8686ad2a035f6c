"""The nearest points in many dimensions, where no search tree helps.

Single precision picks the candidates, in about a third of scikit-learn's time. Their distances are
then worked out in double precision, with a bound on how near any other point can be.
"""

from typing import NamedTuple

import numpy as np

from analysis.models.kernels.nearest import BITS_SHIFT, POINT_MASK, collect, distances_to

_ROWS, _POINTS = 256, 1024  # at a time, so that their distances stay in the cache
_NONE = np.iinfo(np.uint64).max


class Nearest(NamedTuple):
    distances: np.ndarray  # [row, place], ascending
    points: np.ndarray
    beyond: np.ndarray  # per row: no point that is not listed is nearer than this


def _widened(features: np.ndarray, *last: np.ndarray) -> np.ndarray:
    return np.ascontiguousarray(np.column_stack([features, *last]), np.float32)


class Sieve:
    def __init__(self, points: np.ndarray) -> None:
        self._points = np.ascontiguousarray(points, float)
        # In sorted order each point would be nearer than the last, and so be collected.
        self._order = np.random.default_rng(0).permutation(len(points))
        mixed = self._points[self._order]
        self._factors = _widened(-2 * mixed, np.sum(mixed**2, axis=1), np.ones(len(mixed)))

    def _candidates(self, factors: np.ndarray, wanted: int) -> np.ndarray:
        found = np.full((len(factors), 2 * wanted + _POINTS + 1), _NONE, np.uint64)
        counts = np.zeros(len(factors), np.int64)
        bars = np.full(len(factors), np.iinfo(np.int32).max, np.int32)
        for first in range(0, len(self._factors), _POINTS):
            squares = factors @ self._factors[first : first + _POINTS].T
            collect(squares.view(np.int32), first, bars, found, counts)
            if (most := counts.max()) >= 2 * wanted or first + _POINTS >= len(self._factors):
                found[:, :most].partition(wanted - 1)
                found[:, wanted:most], counts[:] = _NONE, wanted
                bars[:] = found[:, wanted - 1] >> BITS_SHIFT
        return found[:, :wanted]

    def nearest(self, rows: np.ndarray, wanted: int) -> Nearest:
        """`rows` is [row, feature], and not empty. No more are wanted than there are points."""
        rows = np.ascontiguousarray(rows)
        squares = np.sum(rows**2, axis=1)
        factors = _widened(rows, np.ones(len(rows)), squares)
        starts = range(0, len(rows), _ROWS)
        found = np.vstack([self._candidates(factors[at : at + _ROWS], wanted) for at in starts])
        points = self._order[found & POINT_MASK]
        distances = distances_to(self._points, rows, points)
        order = np.argsort(distances, axis=1)
        # A product of n terms errs by at most n ε times the sum of their sizes (Higham 2002, 3.1),
        # which is (|row| + |point|)² here. And a point within `bar` has |point| ≤ |row| + √bar.
        bar = (found[:, -1] >> BITS_SHIFT).astype(np.uint32).view(np.float32).astype(float)
        error = (factors.shape[1] + 2) * 2.0**-23 * (2 * np.sqrt(squares) + np.sqrt(bar)) ** 2
        return Nearest(
            np.take_along_axis(distances, order, 1),
            np.take_along_axis(points, order, 1),
            np.sqrt(np.maximum(bar - error, 0)),
        )

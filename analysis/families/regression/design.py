"""The design matrix, held without its zeros: a category takes one slot, whatever its levels."""

import copy
import itertools
import operator
from collections.abc import Callable, Sequence
from functools import reduce

import numpy as np

from analysis.core.errors import InputError
from analysis.core.one_thread import one_blas_thread
from analysis.core.progress import Progress
from analysis.core.threads import map_on_threads
from analysis.core.wording import quoted
from analysis.families.regression.algebra import block
from analysis.families.regression.kernels import products
from analysis.families.regression.kernels.descent import Columns
from analysis.families.regression.terms import Term, spans

_LARGEST_ENTRY = 1e100
_MOST_BYTES = 8 << 30
_BLAS_GAIN = 10  # how many of its multiplications take the time of one of ours
_BUILT_ROWS, _CACHED_ROWS = 1 << 15, 1 << 12
_PRODUCTS_PER_CHUNK = 1 << 20
_WORK_PER_CHECK = 1 << 26
# The number of parts follows from the data alone, so that no sum depends on the threads.
_ROWS_PER_PART, _WORK_PER_PART, _MOST_PARTS = 100_000, 1 << 29, 8
_WIDEST_IN_PARTS, _WIDEST_IN_HALVES = 1_000, 3_000


def _products(factors: np.ndarray, gap: int) -> np.ndarray:
    """Of each two rows that are at least `gap` apart, in the order of `triu_indices`."""
    count, start = len(factors) - gap, 0
    found = np.empty((count * (count + 1) // 2, factors.shape[1]))
    for at in range(count):
        np.multiply(factors[at], factors[at + gap :], out=found[start : start + count - at])
        start += count - at
    return found


class Design:
    """Numeric columns are centred, which keeps X'WX well conditioned and moves the intercept."""

    def __init__(
        self, terms: Sequence[Term], values: np.ndarray, fills: np.ndarray, progress: Progress
    ) -> None:
        self.terms, self.spans, self.progress = terms, spans(terms), progress
        self.rows, self.width = values.shape[1], 1 + sum(term.width for term in terms)
        flagged = np.repeat([False, *(t.has_flags for t in terms)], [1, *(t.width for t in terms)])
        self._order = np.argsort(flagged, kind="stable")  # the kernels want dense columns first
        self._place = np.argsort(self._order)
        dense, slots = int(np.sum(~flagged)), sum(t.slot_count for t in terms if t.has_flags)
        self.entries = dense + slots  # of a row
        if self.rows * (8 * dense + 12 * slots) > _MOST_BYTES:
            raise InputError(
                f"{len(terms):,} terms on {self.rows:,} rows would need more than "
                f"{_MOST_BYTES >> 30} GB of memory. Use fewer terms or fewer rows."
            )
        self._dense = np.ones((dense, self.rows))  # BLAS is quickest along long rows
        self._columns = np.empty((self.rows, slots), np.uint32)
        self._values = np.empty((self.rows, slots))
        with np.errstate(over="ignore", invalid="ignore"):
            for start in range(0, self.rows, _BUILT_ROWS):
                self._build(slice(start, start + _BUILT_ROWS), values, fills)
        self.means = self.column_sums(np.ones(self.rows)) / self.rows
        self._centres = np.where(flagged, 0, self.means)
        self._centres[0] = 0
        self._dense -= self._centres[~flagged, None]

    def _build(self, rows: slice, values: np.ndarray, fills: np.ndarray) -> None:
        slot = 0
        for term, span in zip(self.terms, self.spans, strict=True):
            self.progress.check()
            first = self._place[span.start]
            for column, value in term.slots(values[:, rows], fills):
                if not np.max(np.abs(value)) < _LARGEST_ENTRY:
                    raise InputError(
                        f"{quoted(term.label)} has values too large to compute with. Rescale it."
                    )
                if term.has_flags:
                    self._columns[rows, slot] = first + np.minimum(column, term.width - 1)
                    self._values[rows, slot] = value * (column < term.width)
                    slot += 1
                else:
                    self._dense[first + column, rows] = value

    def _part(self, rows: slice) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        return np.ascontiguousarray(self._dense[:, rows].T), self._columns[rows], self._values[rows]

    def _chunks(self, start: int, stop: int) -> list[slice]:
        size = max(min(_WORK_PER_CHECK // self.entries**2, _CACHED_ROWS), 1024)
        return [slice(at, min(at + size, stop)) for at in range(start, stop, size)]

    @property
    def work(self) -> int:
        """Of one pass, in multiplications of dense numbers. A slot's look-up costs three."""
        return self._dense.size + 3 * self._columns.size

    def _in_parts(self, add: Callable[[int, int], np.ndarray], wanted: int) -> np.ndarray:
        """The sum of what `add` gives for each part's rows. A wide matrix is held only twice."""
        parts = min(wanted, _MOST_PARTS if self.width < _WIDEST_IN_PARTS else 2)
        if parts < 2 or self.width > _WIDEST_IN_HALVES:
            return add(0, self.rows)
        ends = [*itertools.pairwise(self.rows * part // parts for part in range(parts + 1))]
        return reduce(operator.iadd, map_on_threads(lambda own: add(*own), ends, self.progress))

    def take(self, rows: np.ndarray) -> "Design":
        """Those rows, with the same centres."""
        part = copy.copy(self)
        part._columns, part._values = self._columns.take(rows, 0), self._values.take(rows, 0)
        part._dense, part.rows = self._dense.take(rows, axis=1), len(rows)
        return part

    def select(self, columns: np.ndarray) -> "Design":
        """Those columns, for their products alone: it no longer matches its terms."""
        part, places = copy.copy(self), self._place[columns]
        flagged = places >= len(self._dense)
        part._order = np.argsort(flagged, kind="stable")
        part._place, part._dense = np.argsort(part._order), self._dense[places[~flagged]]
        moved = np.full(self.width, -1)
        moved[places] = part._place
        kept = (slots := moved[self._columns]) >= 0
        used = kept.any(axis=0)
        part._columns = (slots * kept).compress(used, axis=1).astype(np.uint32, order="C")
        part._values = np.ascontiguousarray((self._values * kept).compress(used, axis=1))
        part.width, part.entries = len(columns), len(part._dense) + int(used.sum())
        return part

    def by_column(self) -> Columns:
        rows, slots = np.nonzero(self._values)
        places = self._columns[rows, slots].astype(np.min_scalar_type(self.width))
        order = np.argsort(places, kind="stable")
        starts = np.searchsorted(places[order], np.arange(self.width + 1)).astype(np.uint64)
        entries = rows[order].astype(np.uint32), self._values[rows, slots][order]
        return self._dense, starts, *entries, self._place

    @one_blas_thread()
    def times(self, beta: np.ndarray) -> np.ndarray:
        """[..., row] from [..., column]."""
        vectors = beta.reshape(-1, self.width).take(self._order, axis=1)
        results = vectors[:, : len(self._dense)] @ self._dense
        if self._columns.size:
            products.add_slots_times(self._columns, self._values, vectors, results)
        return results.reshape(*beta.shape[:-1], self.rows)

    @one_blas_thread()
    def column_sums(self, weight: np.ndarray) -> np.ndarray:
        """[..., column] from [..., row]."""
        weights = np.ascontiguousarray(weight.reshape(-1, self.rows))
        sums = np.zeros((len(weights), self.width))
        sums[:, : len(self._dense)] = weights @ self._dense.T
        if self._columns.size:
            products.add_slot_sums(self._columns, self._values, weights, sums)
        return sums.take(self._place, axis=1).reshape(*weight.shape[:-1], self.width)

    @one_blas_thread()
    def cross_products(self, weight: np.ndarray) -> np.ndarray:
        """X'WX, for weights that are not negative."""
        dense = len(self._dense)

        def add(start: int, stop: int) -> np.ndarray:
            half = np.zeros((self.width, self.width))
            for rows in self._chunks(start, stop):
                self.progress.check()
                if self._columns.size:
                    products.add_cross_products(*self._part(rows), weight[rows], half)
                numbers = self._dense[:, rows] * np.sqrt(weight[rows])
                half[:dense, :dense] += numbers @ numbers.T
            return half

        half = self._in_parts(
            add, max(self.rows // _ROWS_PER_PART, self.rows * dense**2 // (16 * _WORK_PER_PART))
        )
        if not self._columns.size:
            return half
        half[:dense, :dense] /= 2
        half[range(dense, self.width), range(dense, self.width)] /= 2
        half += half.T
        self.progress.check()
        return block(half, self._place)

    @one_blas_thread()
    def paired_cross_products(self, weight: np.ndarray, shares: np.ndarray) -> np.ndarray:
        """[pair, column, column]: X'WX with the weights times each two different rows of `shares`.

        With many pairs and few columns, it is one product of the pairs of each.
        """
        pairs, (left, right) = np.triu_indices(len(shares), 1), np.triu_indices(self.width)
        if len(left) * (len(pairs[0]) / _BLAS_GAIN + 4) > len(pairs[0]) * self.entries**2 / 2:
            weights = (weight * shares[a] * shares[b] for a, b in zip(*pairs, strict=True))
            return np.array([self.cross_products(each) for each in weights])
        size = max(_PRODUCTS_PER_CHUNK // max(len(pairs[0]), len(left)), 256)

        def add(start: int, stop: int) -> np.ndarray:
            sums = np.zeros((len(pairs[0]), len(left)))
            for at in range(start, stop, size):
                self.progress.check()
                rows = np.arange(at, min(at + size, stop))
                x = self.take(rows).times(np.eye(self.width)) * np.sqrt(weight[rows])
                sums += _products(shares[:, rows], 1) @ _products(x, 0).T
            return sums

        sums = self._in_parts(add, len(pairs[0]) * len(left) * self.rows // _WORK_PER_PART)
        cells = np.empty((self.width, self.width), np.intp)
        cells[left, right] = cells[right, left] = np.arange(len(left))
        return sums.take(cells, axis=1)

    def crossed_with(self, cells: np.ndarray, count: int, weight: np.ndarray) -> np.ndarray:
        """[cell, column]: Z'WX, where Z has a flag for each cell."""
        from scipy.sparse import csc_array

        flags = csc_array((weight, cells, np.arange(self.rows + 1)), (count, self.rows))
        sums, starts = np.zeros(count * self.width), cells * self.width
        for columns, values in zip(self._columns.T, self._values.T, strict=True):
            sums += np.bincount(starts + columns, weight * values, len(sums))
        crossed = sums.reshape(count, -1)
        crossed[:, : len(self._dense)] = flags @ self._dense.T
        return crossed[:, self._place]

    def quadratic_forms(self, matrix: np.ndarray) -> np.ndarray:
        """x'Mx for each row."""
        matrix, dense = block(matrix, self._order), len(self._dense)
        forms = np.empty(self.rows)
        for rows in self._chunks(0, self.rows):
            self.progress.check()
            numbers = self._dense[:, rows].T
            forms[rows] = np.einsum("ij,ij->i", numbers @ matrix[:dense, :dense], numbers)
            forms[rows] += products.quadratic_forms(*self._part(rows), matrix)
        return forms

    def spreads(self, weight: np.ndarray) -> np.ndarray:
        """Each column's weighted standard deviation with divisor n; 0 for a constant one."""
        weight, squares = weight / weight.sum(), np.zeros((1, self.width))
        squares[0, : len(self._dense)] = np.einsum("ji,ji,i->j", *[self._dense] * 2, weight)
        products.add_slot_sums(self._columns, self._values**2, weight[None], squares)
        second = squares[0, self._place]
        variance = second - self.column_sums(weight) ** 2
        return np.sqrt(np.where(variance > 1e-11 * second, variance, 0))

    def uncentred(self, beta: np.ndarray, sign: int = 1) -> np.ndarray:
        """[..., column] coefficients for the columns as the terms define them."""
        beta = beta.copy()
        beta[..., 0] -= sign * (beta @ self._centres)
        return beta

    def centred(self, beta: np.ndarray) -> np.ndarray:
        return self.uncentred(beta, -1)

    @property
    def intercept_weights(self) -> np.ndarray:
        """The uncentred intercept as a combination of the centred coefficients."""
        return np.concatenate([[1.0], -self._centres[1:]])

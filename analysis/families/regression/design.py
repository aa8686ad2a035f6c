"""The design matrix, held without its zeros: a category takes one slot, whatever its levels."""

from collections.abc import Sequence

import numpy as np

from analysis.core.errors import InputError
from analysis.core.progress import Progress
from analysis.core.threads import map_on_threads
from analysis.core.wording import quoted
from analysis.families.regression.algebra import block
from analysis.families.regression.kernels import products
from analysis.families.regression.terms import Term, spans

_LARGEST_ENTRY = 1e100
_MOST_BYTES = 8 << 30
_BLAS_FROM_COLUMNS = 40
_BUILT_ROWS = 1 << 15
_WORK_PER_CHECK = 1 << 26
# The number of parts follows from the data alone, so that no sum depends on the threads.
_ROWS_PER_PART, _MOST_PARTS, _WIDEST_IN_PARTS = 100_000, 8, 1_000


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
        if self.rows * (8 * dense + 12 * slots) > _MOST_BYTES:
            raise InputError(
                f"{len(terms):,} terms on {self.rows:,} rows would need more than "
                f"{_MOST_BYTES >> 30} GB of memory. Use fewer terms or fewer rows."
            )
        self._dense = np.ones((self.rows, dense))
        self._columns = np.empty((self.rows, slots), np.uint32)
        self._values = np.empty((self.rows, slots))
        with np.errstate(over="ignore", invalid="ignore"):
            for start in range(0, self.rows, _BUILT_ROWS):
                self._build(slice(start, start + _BUILT_ROWS), values, fills)
        self.means = self.column_sums(np.ones(self.rows)) / self.rows
        self._centres = np.where(flagged, 0, self.means)
        self._centres[0] = 0
        self._dense -= self._centres[~flagged]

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
                    self._dense[rows, first + column] = value

    def _part(self, rows: slice = slice(None)) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        return self._dense[rows], self._columns[rows], self._values[rows]

    def _chunks(self, start: int, stop: int) -> list[slice]:
        entries = self._dense.shape[1] + self._columns.shape[1]
        size = max(_WORK_PER_CHECK // entries**2, 256)
        return [slice(at, min(at + size, stop)) for at in range(start, stop, size)]

    def times(self, beta: np.ndarray) -> np.ndarray:
        return products.times_vector(*self._part(), beta[self._order])

    def column_sums(self, weight: np.ndarray) -> np.ndarray:
        sums = np.zeros(self.width)
        products.add_column_sums(*self._part(), weight, sums)
        return sums[self._place]

    def cross_products(self, weight: np.ndarray) -> np.ndarray:
        """X'WX."""
        dense = self._dense.shape[1]
        narrow = dense < _BLAS_FROM_COLUMNS
        most = _MOST_PARTS if self.width < _WIDEST_IN_PARTS else 1
        parts = min(self.rows // _ROWS_PER_PART, most) or 1

        def add(part: int) -> np.ndarray:
            half = np.zeros((self.width, self.width))
            for rows in self._chunks(self.rows * part // parts, self.rows * (part + 1) // parts):
                self.progress.check()
                products.add_cross_products(*self._part(rows), weight[rows], narrow, half)
                if not narrow:
                    numbers = self._dense[rows]
                    half[:dense, :dense] += np.tril((numbers.T * weight[rows]) @ numbers)
            return half

        half = add(0) if parts == 1 else np.sum(map_on_threads(add, range(parts), self.progress), 0)
        half[np.diag_indices(self.width)] /= 2
        half += half.T
        self.progress.check()
        return block(half, self._place)

    def crossed_with(self, cells: np.ndarray, count: int, weight: np.ndarray) -> np.ndarray:
        """[cell, column]: Z'WX, where Z has a flag for each cell."""
        from scipy.sparse import csc_array

        flags = csc_array((weight, cells, np.arange(self.rows + 1)), (count, self.rows))
        sums, starts = np.zeros(count * self.width), cells * self.width
        for columns, values in zip(self._columns.T, self._values.T, strict=True):
            sums += np.bincount(starts + columns, weight * values, len(sums))
        crossed = sums.reshape(count, -1)
        crossed[:, : self._dense.shape[1]] = flags @ self._dense
        return crossed[:, self._place]

    def quadratic_forms(self, matrix: np.ndarray) -> np.ndarray:
        """x'Mx for each row."""
        matrix, dense = block(matrix, self._order), self._dense.shape[1]
        forms = np.empty(self.rows)
        for rows in self._chunks(0, self.rows):
            self.progress.check()
            numbers = self._dense[rows]
            forms[rows] = np.einsum("ij,ij->i", numbers @ matrix[:dense, :dense], numbers)
            forms[rows] += products.quadratic_forms(*self._part(rows), matrix)
        return forms

    def spreads(self, weight: np.ndarray) -> np.ndarray:
        """Each column's weighted standard deviation with divisor n; 0 for a constant one."""
        moments = self.cross_products(weight / weight.sum())
        variance = np.diag(moments) - moments[0] ** 2
        return np.sqrt(np.where(variance > 1e-11 * np.diag(moments), variance, 0))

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

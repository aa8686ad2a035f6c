"""Solving with cross-product matrices, and finding the columns that earlier ones explain.

Nothing can cancel one call of LAPACK, and SciPy's calls also hold the GIL, which stops the window.
So the factor is NumPy's, which takes 1.3 s at 5,000 columns, and the rest is worked in blocks.
"""

from collections.abc import Callable, Iterator
from contextlib import suppress

import numpy as np

from analysis.core.progress import Progress

# A column is aliased if earlier ones leave less than this share of its sum of squares.
ALIAS_TOLERANCE = 1e-11
_BLOCK = 128
_ROUGH, _MOST_PRODUCTS = 0.1, 40  # the residual that may be left, and when to give up


def _unit_diagonal(matrix: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    diagonal = np.diag(matrix)
    scale = 1 / np.sqrt(np.where(diagonal > 0, diagonal, 1))
    scaled = matrix * scale
    scaled *= scale[:, None]
    return scaled, scale


def _blocks(size: int, progress: Progress) -> Iterator[slice]:
    for start in range(0, size, _BLOCK):
        progress.check()
        yield slice(start, min(start + _BLOCK, size))


def _factor(matrix: np.ndarray, progress: Progress) -> tuple[np.ndarray, np.ndarray]:
    """Of the matrix scaled to a unit diagonal, with that scale. A singular one is nudged."""
    for nudge in (0, 1e-13, 1e-10, 1e-6, 1.0):
        progress.check()
        scaled, scale = _unit_diagonal(matrix)
        np.fill_diagonal(scaled, 1 + nudge)
        with suppress(np.linalg.LinAlgError):
            return np.linalg.cholesky(scaled.T), scale
    return np.full(matrix.shape, np.nan), scale


def solve(matrix: np.ndarray, right: np.ndarray, progress: Progress) -> np.ndarray:
    """For a symmetric matrix with no negative eigenvalue."""
    from scipy.linalg import cho_solve

    if not right.size:
        return np.zeros(right.shape)
    if len(matrix) == 1 and matrix[0, 0] > 0:  # a search solves thousands of these
        return right / matrix[0, 0]
    factor, scale = _factor(matrix, progress)
    found = np.atleast_2d(scale * right.T)
    for own in _blocks(len(found), progress):
        found[own] = cho_solve((factor.T, False), found[own].T, check_finite=False).T
    return (scale * found).T.reshape(right.shape)


class Factored:
    """A matrix, for solving with it and then with others that are near it."""

    def __init__(self, matrix: np.ndarray, progress: Progress) -> None:
        self._factor, self._scale = _factor(matrix, progress)

    def _forward(self, right: np.ndarray) -> np.ndarray:
        from scipy.linalg.blas import dtrsv

        return dtrsv(self._factor.T, self._scale * right, trans=1)

    def _back(self, right: np.ndarray) -> np.ndarray:
        from scipy.linalg.blas import dtrsv

        return self._scale * dtrsv(self._factor.T, right)

    def solve(self, right: np.ndarray) -> np.ndarray:
        return self._back(self._forward(right))

    def solve_near(
        self, times: Callable[[np.ndarray], np.ndarray], right: np.ndarray
    ) -> np.ndarray | None:
        """Roughly, by conjugate gradients. None if the matrix of `times` is not near enough."""
        from scipy.sparse.linalg import LinearOperator, cg

        def whitened(vector: np.ndarray) -> np.ndarray:
            return self._forward(times(self._back(vector)))

        operator = LinearOperator(self._factor.shape, whitened, dtype=float)
        found, failed = cg(operator, self._forward(right), rtol=_ROUGH, maxiter=_MOST_PRODUCTS)
        return None if failed else self._back(found)


def block(matrix: np.ndarray, rows: np.ndarray, columns: np.ndarray | None = None) -> np.ndarray:
    return matrix[np.ix_(rows, rows if columns is None else columns)]


def inverse(matrix: np.ndarray, progress: Progress) -> np.ndarray:
    """L⁻¹ and then its cross product. SciPy's inverse holds the GIL for 3 s at 5,000 columns."""
    factor, scale = _factor(matrix, progress)
    half, whole = np.eye(len(factor)), factor
    for own in _blocks(len(factor), progress):
        done = slice(own.start)
        half[own, done] = -factor[own, done] @ half[done, done]
        half[own, : own.stop] = np.linalg.solve(factor[own, own], half[own, : own.stop])
    half *= scale
    for own in _blocks(len(factor), progress):
        strip = half[own.start :, own].T @ half[own.start :, : own.stop]
        whole[own, : own.stop], whole[: own.stop, own] = strip, strip.T
    return whole


def log_determinant(matrix: np.ndarray, progress: Progress) -> float:
    factor, scale = _factor(matrix, progress)
    return 2 * float(np.sum(np.log(np.abs(np.diag(factor)) / scale)))


def independent(gram: np.ndarray, columns: np.ndarray, progress: Progress) -> np.ndarray:
    """Those of `columns` that are no combination of earlier ones.

    It is Cholesky's method, passing over each such column. LAPACK would stop there, or reorder.
    """
    progress.check()
    rest, _ = _unit_diagonal(block(gram, columns))
    kept: list[int] = []
    for start in range(0, len(columns), _BLOCK):
        progress.check()
        size = min(_BLOCK, len(rest))
        factor, own = np.zeros((size, size)), []
        for at in range(size):
            left = rest[at:size, at] - factor[at:, :at] @ factor[at, :at]
            if left[0] > ALIAS_TOLERANCE:
                factor[at:, at] = left / np.sqrt(left[0])
                own.append(at)
        kept += [start + at for at in own]
        coupling, rest = rest[own, size:], rest[size:, size:]
        if coupling.size:
            solved = np.linalg.solve(block(factor, np.array(own, int)), coupling)
            rest -= solved.T @ solved
    return columns[kept]


def explained_by(
    gram: np.ndarray, kept: np.ndarray, aliased: np.ndarray, progress: Progress
) -> np.ndarray:
    """[kept, aliased]: whether that kept column is part of that aliased one."""
    size = np.sqrt(np.diag(gram))
    parts = solve(block(gram, kept), block(gram, kept, aliased), progress)
    return np.abs(parts) * size[kept, None] > 1e-5 * size[aliased]

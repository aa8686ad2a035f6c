"""Solving with cross-product matrices, and finding the columns that earlier ones explain."""

import numpy as np

from analysis.core.progress import Progress

# A column is aliased if earlier ones leave less than this share of its sum of squares.
ALIAS_TOLERANCE = 1e-11
_BLOCK = 128


def _unit_diagonal(matrix: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    diagonal = np.diag(matrix)
    scale = 1 / np.sqrt(np.where(diagonal > 0, diagonal, 1))
    scaled = matrix * scale
    scaled *= scale[:, None]
    return scaled, scale


def solve(matrix: np.ndarray, right: np.ndarray) -> np.ndarray:
    """For a symmetric matrix with no negative eigenvalue. A singular one is nudged."""
    from scipy.linalg.lapack import dpotrf, dpotrs

    if not len(matrix):
        return np.zeros(right.shape)
    scaled, scale = _unit_diagonal(matrix)
    for nudge in (0, 1e-13, 1e-10, 1e-6, 1.0):
        np.fill_diagonal(scaled, 1 + nudge)
        factor, failed = dpotrf(scaled.T, lower=True)
        if not failed:
            break
    return (scale * dpotrs(factor, (scale * right.T).T, lower=True)[0].T).T


def block(matrix: np.ndarray, rows: np.ndarray, columns: np.ndarray | None = None) -> np.ndarray:
    return matrix[np.ix_(rows, rows if columns is None else columns)]


def inverse(matrix: np.ndarray) -> np.ndarray:
    return solve(matrix, np.eye(len(matrix)))


def independent(gram: np.ndarray, columns: np.ndarray, progress: Progress) -> np.ndarray:
    """Those of `columns` that are no combination of earlier ones: Cholesky without pivoting."""
    from scipy.linalg import solve_triangular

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
            solved = solve_triangular(block(factor, np.array(own)), coupling, lower=True)
            rest -= solved.T @ solved
    return columns[kept]


def explained_by(gram: np.ndarray, kept: np.ndarray, aliased: np.ndarray) -> np.ndarray:
    """[kept, aliased]: whether that kept column is part of that aliased one."""
    size = np.sqrt(np.diag(gram))
    parts = solve(block(gram, kept), block(gram, kept, aliased))
    return np.abs(parts) * size[kept, None] > 1e-5 * size[aliased]

"""Principal components, as R's prcomp finds them."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from analysis.core.progress import Progress
from analysis.core.wording import listed
from analysis.data.table import Column, Kind, Table
from analysis.prepare.step import Lesson
from analysis.prepare.steps.multivariate.one_thread import one_blas_thread
from analysis.prepare.steps.multivariate.space import (
    MultivariateStep,
    Scaling,
    Space,
    blocks,
)


@dataclass(frozen=True, eq=False)
class Components:
    scaling: Scaling
    loadings: np.ndarray  # [component, column]
    variances: np.ndarray

    @property
    def shares(self) -> np.ndarray:
        return self.variances / self.variances.sum()


def find_components(space: Space, progress: Progress) -> Components:
    """The SVD of the points' QR triangle: as accurate as their own, but built block by block."""
    from scipy.linalg import svd

    width = len(space.values)
    triangle = np.zeros((0, width))
    with one_blas_thread():
        for block in blocks(len(space.rows), width, progress):
            stacked = np.vstack([triangle, space.points(space.rows[block])])
            triangle = np.asarray(np.linalg.qr(stacked, "r"))
        _, singular, loadings = svd(triangle, full_matrices=False)
    # A component's sign is arbitrary. Its largest loading is made positive; of equals, the first.
    largest = np.abs(loadings).round(9).argmax(axis=1)
    signs = np.sign(loadings[np.arange(len(loadings)), largest])
    variances = singular**2 / (len(space.rows) - 1)
    return Components(space.scaling, np.ascontiguousarray(loadings * signs[:, None]), variances)


@dataclass(frozen=True, kw_only=True)
class KeepComponents(MultivariateStep):
    tag = "principal_components"
    names: tuple[str, ...]  # of the first so many components' scores
    learned: Components | None = field(default=None, compare=False)

    @property
    def writes(self) -> tuple[str, ...]:
        return self.names

    def unnamed(self) -> Self:
        return replace(self, names=("",) * len(self.names))

    def learn(self, lesson: Lesson) -> Self:
        found = find_components(self.space(lesson.table, lesson.rows, Progress()), Progress())
        kept = slice(len(self.names))
        return replace(
            self, learned=Components(found.scaling, found.loadings[kept], found.variances[kept])
        )

    def make(self, table: Table, progress: Progress | None = None) -> Sequence[Column]:
        assert self.learned is not None
        values, loadings = self.values(table), self.learned.loadings
        # A fold may have too few rows for the last components. Their scores stay zero.
        scores = np.zeros((len(self.names), table.row_count))
        for block in blocks(table.row_count, len(values), progress or Progress()):
            points = self.learned.scaling.points(values, block)
            # Unlike BLAS, einsum gives a row the same score whichever rows come with it.
            scores[: len(loadings), block] = np.einsum("kc,rc->kr", loadings, points)
        scores[:, self.blank_rows(table)] = np.nan
        return [Column(name, Kind.NUMBER, scores[at]) for at, name in enumerate(self.names)]

    def describe(self) -> str:
        kind = "principal components" if self.scaled else "unscaled principal components"
        return f"Add {listed(self.names, 3)}: {kind} of {listed(self.columns, 4)}"

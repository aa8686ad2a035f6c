"""Principal components, as R's prcomp finds them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from analysis.core.one_thread import one_blas_thread
from analysis.core.progress import Progress
from analysis.core.wording import listed, percent
from analysis.data.table import Column, Kind, Table
from analysis.prepare.expression import Expression
from analysis.prepare.step import TrainingSet
from analysis.prepare.steps.multivariate.expressions import projection, unless_blank
from analysis.prepare.steps.multivariate.space import (
    MultivariateStep,
    Scaling,
    Space,
    blocks,
    check_numbers,
)


@dataclass(frozen=True, eq=False)
class Components:
    scaling: Scaling
    loadings: np.ndarray  # [component, column]
    variances: np.ndarray  # of all the components, kept or not

    @property
    def shares(self) -> np.ndarray:
        return self.variances / self.variances.sum()


def find_components(space: Space, progress: Progress) -> Components:
    """The SVD of the points' QR triangle: as accurate as their own, but built block by block."""
    width = len(space.values)
    triangle = np.zeros((0, width))
    with one_blas_thread():
        for block in blocks(len(space.rows), width, progress):
            stacked = np.vstack([triangle, space.points(space.rows[block])])
            triangle = np.asarray(np.linalg.qr(stacked, "r"))
        _, singular, loadings = np.linalg.svd(triangle, full_matrices=False)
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

    def __post_init__(self) -> None:
        if (found := self.learned) is not None:
            found.scaling.check(len(self.columns))
            count = min(len(self.names), len(found.variances))
            check_numbers(found.loadings, count, len(self.columns))

    @property
    def writes(self) -> tuple[str, ...]:
        return self.names

    def unnamed(self) -> Self:
        return replace(self, names=("",) * len(self.names))

    def learn(self, training: TrainingSet) -> Self:
        found = find_components(
            self.space(training.table, training.rows, training.progress), training.progress
        )
        return replace(self, learned=replace(found, loadings=found.loadings[: len(self.names)]))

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

    def expressions(self, table: Table) -> Mapping[str, Expression]:
        assert self.learned is not None
        scaling, loadings = self.learned.scaling, self.learned.loadings
        padded = np.pad(loadings, ((0, len(self.names) - len(loadings)), (0, 0)))
        return {
            name: unless_blank(self.columns, projection(self.columns, scaling, direction))
            for name, direction in zip(self.names, padded, strict=True)
        }

    def findings(self) -> str:
        if self.learned is None:
            return ""
        share = percent(self.learned.shares[: len(self.names)].sum())
        return f"The scores carry {share} of the variance in the training rows."

    def describe(self) -> str:
        kind = "principal components" if self.scaled else "unscaled principal components"
        return f"Add {listed(self.names, 3)}: {kind} of {listed(self.columns, 4)}"

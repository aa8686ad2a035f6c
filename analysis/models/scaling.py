"""Raw predictors as the complete, scaled numbers that distances and networks need."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from analysis.core.progress import Progress
from analysis.prepare.encoding import Predictor

# Of a category's levels, this many of the commonest get a column, and the rest share none.
MOST_DUMMIES = 50
NUMBER, MISSING = -1, -2
# In standard deviations. It keeps the square of a wild value in a new file finite.
_FURTHEST = 1e6
_BLOCK_CELLS = 500_000


@dataclass(frozen=True, eq=False)
class Scaling:
    """Per feature: a standardised number, the flag of a level, or the flag of a missing value."""

    columns: np.ndarray
    codes: np.ndarray  # the level, NUMBER or MISSING
    centres: np.ndarray
    scales: np.ndarray

    def __len__(self) -> int:
        return len(self.columns)

    def dense(self, values: np.ndarray) -> np.ndarray:
        """[row, feature]. A missing number is at the mean."""
        features, codes = values[self.columns].astype(float, copy=False), self.codes
        number, level, flag = codes == NUMBER, codes >= 0, codes == MISSING
        scaled = (features[number] - self.centres[number, None]) / self.scales[number, None]
        features[number] = np.clip(np.nan_to_num(scaled), -_FURTHEST, _FURTHEST)
        features[level] = features[level] == codes[level, None]
        features[flag] = np.isnan(features[flag])
        return features.T

    def blocks(self, values: np.ndarray) -> Iterator[np.ndarray]:
        """As `dense`, some rows at a time. There is always one block."""
        step = max(_BLOCK_CELLS // len(self), 1000)
        for start in range(0, values.shape[1] or 1, step):
            yield self.dense(values[:, start : start + step])

    def sparse(self, values: np.ndarray, progress: Progress) -> Any:
        from scipy.sparse import csr_array, vstack

        blocks = []
        for block in self.blocks(values):
            progress.check()
            blocks.append(csr_array(block))
        return vstack(blocks)

    def check(self, column_count: int) -> None:
        shapes = {each.shape for each in (self.columns, self.codes, self.centres, self.scales)}
        inside = np.all((self.columns >= 0) & (self.columns < column_count))
        if shapes != {(len(self),)} or self.columns.dtype.kind != "i" or not inside:
            raise ValueError("the scaling does not fit the predictors")


def learn_scaling(predictors: tuple[Predictor, ...], values: np.ndarray) -> Scaling:
    features: list[tuple[int, int, float, float]] = []
    for at, (predictor, column) in enumerate(zip(predictors, values, strict=True)):
        present = column[~np.isnan(column)]
        if predictor.splits_by_subset:
            counts = np.bincount(present.astype(int))
            common = np.argsort(-counts, kind="stable")[:MOST_DUMMIES]
            features += [(at, int(code), 0, 1) for code in np.sort(common)]
        elif len(present):
            features.append((at, NUMBER, present.mean(), present.std() or 1))
        if len(present) < len(column):
            features.append((at, MISSING, 0, 1))
    columns, codes, centres, scales = zip(*features, strict=True)
    return Scaling(
        np.array(columns), np.array(codes), np.array(centres, float), np.array(scales, float)
    )

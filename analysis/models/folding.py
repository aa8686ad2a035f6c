"""The folds of a model's training rows."""

import numpy as np

from analysis.data.table import Table
from analysis.data.target import Target
from analysis.prepare.folds import Folds, strata
from analysis.prepare.partition import Partition


def folds_of(
    partition: Partition,
    table: Table,
    groups: np.ndarray | None,
    rows: np.ndarray,
    target: Target,
    has_classes: bool,
    count: int,
    seed: int,
) -> Folds:
    """`target` is that of those rows."""
    weighs = target.weight > 0
    # Rows without weight are a stratum too, so that every fold has some that weigh.
    row_strata = np.where(weighs, strata(target.response, has_classes) + 1, 0)
    return partition.folds(table, groups, rows, row_strata, min(count, int(weighs.sum())), seed)

"""The values of columns, as the lists from which a user picks them."""

from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np

from analysis.data.table import Column
from analysis.prepare.conversion import as_category
from analysis.prepare.step import TrainingSet

MOST_LISTED = 1000


def value_counts(column: Column, rows: np.ndarray) -> dict[str, int]:
    """In the column's order. Of more than MOST_LISTED values, the most frequent."""
    values = column.values[rows][~column.missing[rows]]
    if column.coded:
        distinct = np.arange(len(column.levels), dtype=np.int32)
        counts = np.bincount(values, minlength=len(distinct))
    else:
        distinct, counts = np.unique(values, return_counts=True)
    listed = np.sort(np.argsort(-counts, kind="stable")[:MOST_LISTED])
    shown = as_category(Column("", column.kind, distinct[listed], column.levels))
    return {shown.text(at): count for at, count in enumerate(counts[listed].tolist())}


def pooled(columns: Iterable[dict[str, int]]) -> dict[str, int]:
    """The counts of several columns' values together."""
    total: Counter[str] = Counter()
    for counts in columns:
        total.update(counts)
    return dict(list(total.items())[:MOST_LISTED])


def training_counts(training: TrainingSet, names: Sequence[str]) -> dict[str, dict[str, int]]:
    return {name: value_counts(training.table[name], training.rows) for name in names}

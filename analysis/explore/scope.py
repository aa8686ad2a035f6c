"""The rows that are being explored, and what is known of the target."""

from collections.abc import Hashable
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import cached_property

import numpy as np

from analysis.core.errors import InputError
from analysis.data.table import Column, Kind, Table
from analysis.prepare.conversion import recoded
from analysis.prepare.encoding import as_days
from analysis.prepare.partition import Part
from analysis.prepare.preparing import Prepared


class Rows(Enum):
    ALL = auto()  # that the filters leave
    TRAINING = auto()
    ORIGINAL = auto()  # the training rows as a new step would get them, without removed outliers


def numbers_of(column: Column) -> np.ndarray:
    """Numbers, days since 1970, or levels' positions. NaN where missing or infinite."""
    if column.kind is Kind.DATE:
        return as_days(column.values)
    return np.where(column.missing | np.isinf(column.values), np.nan, column.values)


@dataclass(frozen=True)
class Scope:
    """Equal scopes give equal results."""

    prepared: Prepared
    parts: np.ndarray = field(compare=False)
    which: Rows = Rows.ALL
    seed: int = 1
    target: str | None = None
    classes: tuple[str, ...] = ()  # the target's, if it has classes
    event: int | None = None  # of two classes
    weights: str | None = None
    exposure: str | None = None

    @property
    def table(self) -> Table:
        return self.prepared.table

    @cached_property
    def rows(self) -> np.ndarray:
        if self.which is Rows.ORIGINAL:
            return self.prepared.original_rows
        training = self.which is Rows.TRAINING
        return np.flatnonzero(self.parts == Part.TRAIN if training else self.prepared.kept)

    @property
    def has_original_rows(self) -> bool:
        return np.array_equal(self.rows, self.prepared.original_rows)

    @cached_property
    def _rows_digest(self) -> int:
        return hash(self.rows.tobytes())

    def key_for(self, names: tuple[str, ...]) -> Hashable:
        """For work that reads only these columns, and so outlasts the adding of others."""
        return tuple(self.table[name] for name in names), self._rows_digest, self.seed

    def column(self, name: str) -> Column:
        if not len(self.rows):
            raise InputError("No row is left to explore. Look at the recipe and the split.")
        return self.table[name].take(self.rows)

    def class_codes(self) -> np.ndarray:
        """Positions in `classes`; negative where the target is missing."""
        return recoded(self.column(str(self.target)), self.classes)

    def row_names(self, rows: np.ndarray) -> list[str]:
        """From the first column of labels that never repeat, or else the rows' numbers."""
        for column in self.table.columns:
            if column.coded and column.distinct_count == len(column):
                return [column.text(row) for row in rows]
        return [str(row + 1) for row in rows]

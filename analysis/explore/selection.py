"""A selection describes rows by their values, so it can be shown, counted and made a filter."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce

import numpy as np

from analysis.core.errors import InputError
from analysis.core.wording import exact, listed, rounded
from analysis.data.table import Column, Kind, Table, date_text
from analysis.explore.scope import Scope, numbers_of
from analysis.prepare.conversion import recoded
from analysis.prepare.encoding import from_days
from analysis.prepare.formula import MOST_CHARACTERS, literal, reference
from analysis.prepare.steps.rows import FilterRows


def value_text(kind: Kind, value: float, digits: int = 6) -> str:
    return date_text(from_days(value)) if kind is Kind.DATE else rounded(value, digits)


@dataclass(frozen=True)
class Condition:
    """A column has one of these levels, lies in one of these spans, or is missing."""

    column: str
    kind: Kind
    levels: tuple[str, ...] = ()
    # From the first to below the second; where the two are equal, just that value.
    spans: tuple[tuple[float, float], ...] = ()
    missing: bool = False

    def holds(self, column: Column) -> np.ndarray:
        values = numbers_of(column)
        found = np.isnan(values) & self.missing
        if self.levels:
            found |= recoded(column, self.levels) >= 0
        for low, high in self.spans:
            found |= (values == low) | ((values > low) & (values < high))
        return found

    def _span_text(self, low: float, high: float) -> str:
        if low == -np.inf:
            return "present" if high == np.inf else f"under {value_text(self.kind, high)}"
        start = value_text(self.kind, low)
        if high == np.inf:
            return f"{start} or more"
        return start if low == high else f"{start} to under {value_text(self.kind, high)}"

    def describe(self) -> str:
        spans = [self._span_text(*span) for span in self.spans]
        options = [*self.levels, *spans, *(["missing"] if self.missing else [])]
        return f"{self.column} is {listed(options, 4, 'or')}"

    def _literal(self, value: float) -> str:
        return literal(value_text(self.kind, value)) if self.kind is Kind.DATE else exact(value)

    def alternatives(self) -> list[str]:
        """Formulas, of which a row has to meet one."""
        name = reference(self.column)
        values = [*map(literal, self.levels), *(self._literal(a) for a, b in self.spans if a == b)]
        found = (
            [f"{name} in ({', '.join(values)})"]
            if values[1:]
            else [f"{name} = {value}" for value in values]
        )
        for low, high in self.spans:
            ends = ((">=", low), ("<", high))
            bounds = [f"{name} {sign} {self._literal(x)}" for sign, x in ends if np.isfinite(x)]
            if low < high:
                found.append(" and ".join(bounds) or f"not is_missing({name})")
        return [*found, f"is_missing({name})"] if self.missing else found


def _all_of(case: tuple[Condition, ...]) -> str:
    parts = [each.alternatives() for each in case]
    return " and ".join(f"({' or '.join(part)})" if part[1:] else part[0] for part in parts)


def either(conditions: Sequence[Condition]) -> Condition:
    """Of conditions on one column, in order. Spans that touch become one."""
    spans: list[tuple[float, float]] = []
    for low, high in (span for each in conditions for span in each.spans):
        touches = spans and spans[-1][1] == low < high
        spans.append((spans.pop()[0] if touches else low, high))
    levels = tuple(level for each in conditions for level in each.levels)
    missing = any(each.missing for each in conditions)
    return Condition(conditions[0].column, conditions[0].kind, levels, tuple(spans), missing)


@dataclass(frozen=True)
class Selection:
    """The rows that meet all the conditions of any one of the cases."""

    cases: tuple[tuple[Condition, ...], ...]
    made: tuple[Column, ...] = ()  # scores or clusters that it refers to, as they are on show

    def mask(self, table: Table) -> np.ndarray:
        table, found = reduce(Table.with_column, self.made, table), np.zeros(table.row_count, bool)
        for case in self.cases:
            found |= np.all([each.holds(table[each.column]) for each in case], axis=0)
        return found

    def describe(self) -> str:
        cases = [" and ".join(each.describe() for each in case) for case in self.cases]
        return "; or ".join([*cases[:2], f"{len(cases) - 2:,} more"] if cases[2:] else cases)

    @property
    def is_of_the_table(self) -> bool:
        """If not, it rests on scores or clusters that no step of the recipe could read."""
        made = {column.name for column in self.made}
        return made.isdisjoint(each.column for case in self.cases for each in case)

    def filter(self, keep: bool) -> FilterRows:
        formula = " or ".join(map(_all_of, self.cases))
        if len(formula) > MOST_CHARACTERS:
            raise InputError("This selection names too many levels for one step. Select fewer.")
        return FilterRows(formula, keep)


def selected_rows(selection: Selection, scope: Scope) -> tuple[np.ndarray, int]:
    """Those in the scope, and the number in all parts, which is what a filter would remove."""
    mask = selection.mask(scope.table)
    return np.unique(scope.rows[mask[scope.rows]]), int(np.sum(mask & scope.prepared.kept))

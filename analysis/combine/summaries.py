"""Counts, sums, means and extremes of groups of rows."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import ClassVar

import numpy as np

from analysis.combine.keys import NO_KEY, first_rows, tally
from analysis.combine.size import refuse_too_large
from analysis.core.errors import InputError
from analysis.core.progress import Progress
from analysis.core.wording import listed, named, numbered, quoted
from analysis.data.sources import TableStep
from analysis.data.table import MISSING_CODE, Column, Kind, Table


class Statistic(StrEnum):
    COUNT = "count"
    SUM = "sum"
    MEAN = "mean"
    LEAST = "least"
    GREATEST = "greatest"

    def suits(self, column: Column) -> bool:
        is_extreme = self in (Statistic.LEAST, Statistic.GREATEST)
        has_order = column.kind is Kind.DATE or column.ordered
        return self is Statistic.COUNT or column.kind is Kind.NUMBER or (is_extreme and has_order)


Wanted = tuple[str | None, Statistic | None]  # as the fields of a NewColumn


@dataclass(frozen=True)
class NewColumn:
    """Its name is settled when its step is made, so that recipes and models can rely on it."""

    name: str
    source: str | None  # None for the count of rows
    statistic: Statistic | None = None  # None for the source as it is

    @property
    def wanted(self) -> Wanted:
        return self.source, self.statistic

    def describe(self) -> str:
        if self.source is None:
            return "the count of rows"
        column = quoted(self.source)
        return f"the {self.statistic} of {column}" if self.statistic else column


def new_columns(
    wanted: Sequence[Wanted],
    taken: Iterable[str],
    stem: str = "",
    earlier: Sequence[NewColumn] = (),
) -> tuple[NewColumn, ...]:
    """Named for their sources. A name that is taken ends in the stem of its file's name.

    Those among `earlier` keep their names and their order, and come first.
    """
    taken, asked = set(taken), set(wanted)
    found = [each for each in earlier if each.wanted in asked and each.name not in taken]
    asked -= {each.wanted for each in found}
    plain = [
        NewColumn("_".join(filter(None, [source or stem or "row", statistic])), source, statistic)
        for source, statistic in wanted
        if (source, statistic) in asked
    ]
    # SQL does not tell cases apart.
    taken = {name.casefold() for name in (*taken, *(each.name for each in found))}
    used = taken | {each.name.casefold() for each in plain}
    for each in plain:
        if each.name.casefold() in taken:
            longer = numbered(f"{each.name}_{stem}" if stem and each.source else each.name)
            each = replace(each, name=next(x for x in longer if x.casefold() not in used))
        used.add(each.name.casefold())
        taken.add(each.name.casefold())
        found.append(each)
    return tuple(found)


def refuse_clashes(columns: Sequence[NewColumn], taken: Iterable[str]) -> None:
    used = set(taken)
    for each in columns:
        if each.name in used:
            raise InputError(f"The table already has a column {quoted(each.name)}.")
        used.add(each.name)


def summarised(table: Table, wanted: NewColumn, groups: np.ndarray, count: int) -> Column:
    """A row for each group, and a last one for NO_KEY, which has no rows.

    Missing values are passed over. No rows sum to 0, but rows that are all missing have no sum.
    """
    import pandas as pd

    name, statistic = wanted.name, wanted.statistic
    if wanted.source is None or statistic is Statistic.COUNT:
        present = groups if wanted.source is None else groups[~table[wanted.source].missing]
        return Column(name, Kind.NUMBER, tally(present, count).astype(float))
    column = table[wanted.source]
    if statistic is None or not statistic.suits(column):
        raise InputError(f"{quoted(column.name)} does not hold numbers, so it has no {statistic}.")
    values = np.where(column.missing, np.nan, column.values) if column.coded else column.values
    labels = pd.Categorical.from_codes(groups, pd.RangeIndex(count + 1))
    grouped = pd.Series(values).groupby(pd.CategoricalIndex(labels), observed=False)
    if statistic is Statistic.SUM:
        found = np.where(tally(groups, count) == 0, 0.0, grouped.sum(min_count=1).to_numpy())
    else:
        method = {Statistic.MEAN: "mean", Statistic.LEAST: "min", Statistic.GREATEST: "max"}
        found = grouped.agg(method[statistic]).to_numpy()
    if column.coded:
        found = np.nan_to_num(found, nan=MISSING_CODE).astype(np.int32)
    return Column(name, column.kind, found, column.levels, column.ordered)


def _groups(columns: Sequence[Column]) -> np.ndarray:
    """Numbered in the order of their values, with missing last."""
    import pandas as pd

    groups = np.zeros(len(columns[0]), np.int64)
    for column in columns:
        codes = column.values if column.coded else pd.factorize(column.values, sort=True)[0]
        last = int(codes.max(initial=0)) + 1
        pairs = groups * (last + 1) + np.where(codes == NO_KEY, last, codes)
        groups = pd.factorize(pairs, sort=True)[0]
    return groups


@dataclass(frozen=True, eq=False)
class Summarise(TableStep):
    """One row for each group. The rows that lack a value are a group too."""

    tag: ClassVar[str] = "summarise"
    by: tuple[str, ...]
    columns: tuple[NewColumn, ...]

    def describe(self) -> str:
        return f"Summarise by {named(self.by)}: {listed([x.describe() for x in self.columns], 4)}"

    def apply(self, table: Table, progress: Progress) -> Table:
        if not self.by:
            raise InputError("Choose a column to group the rows by.")
        if not self.columns:
            raise InputError("Choose a summary, such as the count of rows.")
        refuse_clashes(self.columns, self.by)
        groups = _groups([table[name] for name in self.by])
        count = int(groups.max(initial=NO_KEY)) + 1
        width = len(self.by) + len(self.columns)
        refuse_too_large(count, width, 8 * width)
        firsts = first_rows(groups, count)[:count]
        columns = [table[name].take(firsts) for name in self.by]
        for done, each in enumerate(self.columns):
            progress.report(done / len(self.columns))
            columns.append(summarised(table, each, groups, count).take(np.arange(count)))
        return Table(tuple(columns))

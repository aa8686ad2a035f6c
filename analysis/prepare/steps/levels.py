"""Steps that merge, pool, fuse and code the levels of categories."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from analysis.core.errors import InputError
from analysis.core.wording import counted, exact, listed, quoted
from analysis.data.table import Column, Kind, Table
from analysis.prepare.conversion import recoded
from analysis.prepare.expression import Constant, Expression, Lookup, Ref, call
from analysis.prepare.flags import Flags, unseen_level
from analysis.prepare.formula import check_level
from analysis.prepare.step import ManyColumnsStep, Step, TrainingSet
from analysis.prepare.steps.computed import LABELS, ComputedStep, OneColumnStep

MOST_INDICATORS = 200
JOINT = " / "


def _unseen(column: Column, known: tuple[str, ...], fate: str) -> Flags:
    return {unseen_level(column.name, fate): (recoded(column, known) < 0) & ~column.missing}


@dataclass(frozen=True)
class MergeLevels(OneColumnStep):
    """With one level, it renames that."""

    tag = "merge_levels"
    kinds = LABELS
    levels: tuple[str, ...]
    name: str = ""  # by default, the levels joined

    @property
    def merged(self) -> str:
        return self.name or " + ".join(self.levels)

    def check(self, table: Table, kept: np.ndarray) -> None:
        super().check(table, kept)
        if len(self.levels) < 2 - bool(self.name):
            raise InputError("Tick the levels to merge, or one level to rename.")
        for level in self.levels:
            check_level(table[self.column], level)

    def expression(self, column: Column) -> Expression:
        return Lookup(Ref(self.column), tuple((level, self.merged) for level in self.levels))

    def make(self, table: Table) -> Sequence[Column]:
        old, (new,) = table[self.column], super().make(table)
        base = self.merged if old.base in self.levels else old.base
        return [replace(new, ordered=old.ordered, base=base)]

    def describe(self) -> str:
        return f"In {self.column}, merge {listed(self.levels)} into {self.merged}"


@dataclass(frozen=True)
class PoolRare(OneColumnStep):
    tag = "pool_rare"
    learns = True
    kinds = LABELS
    share: float = 0.01  # of the training rows that have a value
    name: str = "Other"
    common: tuple[str, ...] = field(default=(), compare=False)
    rare: tuple[str, ...] = field(default=(), compare=False)

    def check(self, table: Table, kept: np.ndarray) -> None:
        super().check(table, kept)
        if not (0 < self.share < 1 and self.name):
            raise InputError("Pooling needs a share between 0% and 100%, and a name for the pool.")

    def learn(self, training: TrainingSet) -> Self:
        column = training.table[self.column]
        counts = np.bincount(column.values[training.rows] + 1)[1:]
        is_rare = counts / max(counts.sum(), 1) < self.share
        common, rare = (
            tuple(column.levels[code] for code in np.flatnonzero(side & (counts > 0)))
            for side in (~is_rare, is_rare)
        )
        return replace(self, common=common, rare=rare)

    def expression(self, column: Column) -> Expression:
        """A level that training never saw is the rarest of all."""
        if not self.rare:
            return Ref(self.column)
        return Lookup(Ref(self.column), tuple((x, x) for x in self.common), Constant(self.name))

    def make(self, table: Table) -> Sequence[Column]:
        (new,) = super().make(table)
        if not self.rare:
            return [new]
        levels = tuple(dict.fromkeys((*self.common, self.name)))  # the pool goes last
        values = recoded(new, levels)
        return [replace(new, kind=Kind.CATEGORY, values=values, levels=levels, ordered=False)]

    def unseen(self, table: Table) -> Flags:
        known = self.common + self.rare
        return _unseen(table[self.column], known, f"taken as {self.name}") if self.rare else {}

    def findings(self) -> str:
        if not self.rare:
            return f"No level of {quoted(self.column)} is that rare."
        pooled = counted(len(self.rare), "level")
        return f"{quoted(self.name)} takes in {pooled}: {listed(self.rare, 12)}."

    def describe(self) -> str:
        share = exact(round(100 * self.share, 10))
        return f"Pool levels of {self.column} under {share}% as {self.name}"


@dataclass(frozen=True)
class Fuse(ManyColumnsStep, ComputedStep):
    """One category with a level for each combination."""

    tag = "fuse"
    kinds = (*LABELS, Kind.NUMBER)
    name: str = ""
    keep: bool = False  # the columns that it is made from

    @property
    def writes(self) -> tuple[str, ...]:
        return (self.name or JOINT.join(self.columns),)

    @property
    def removes(self) -> tuple[str, ...]:
        return () if self.keep else tuple(x for x in self.columns if x != self.name)

    def check(self, table: Table, kept: np.ndarray) -> None:
        if not 2 <= len(self.columns) <= 10:
            raise InputError("Select 2 to 10 columns to fuse.")
        super().check(table, kept)

    def expressions(self, table: Table) -> Mapping[str, Expression]:
        parts = [part for name in self.columns for part in (Constant(JOINT), Ref(name))]
        return {self.writes[0]: call("concat", *parts[1:])}

    def make(self, table: Table) -> Sequence[Column]:
        return [replace(column, kind=Kind.CATEGORY) for column in super().make(table)]

    def describe(self) -> str:
        return f"Fuse {listed(self.columns)}" + (f" as {self.name}" if self.name else "")


@dataclass(frozen=True)
class OneHot(OneColumnStep):
    """A column of 0 and 1 for each of `levels`."""

    tag = "one_hot"
    kinds = LABELS
    levels: tuple[str, ...]
    keep: bool = False  # the category itself
    known: tuple[str, ...] = ()  # the levels that get no column on purpose, such as the base

    @property
    def writes(self) -> tuple[str, ...]:
        return tuple(f"{self.column} = {level}" for level in self.levels)

    @property
    def removes(self) -> tuple[str, ...]:
        return () if self.keep else (self.column,)

    def check(self, table: Table, kept: np.ndarray) -> None:
        super().check(table, kept)
        if not 0 < len(self.levels) <= MOST_INDICATORS:
            raise InputError(f"Tick 1 to {MOST_INDICATORS} levels of {quoted(self.column)}.")
        for level in self.levels:
            check_level(table[self.column], level)

    def expressions(self, table: Table) -> Mapping[str, Expression]:
        flags = (call("=", Ref(self.column), level) for level in self.levels)
        return dict(zip(self.writes, flags, strict=True))

    def unseen(self, table: Table) -> Flags:
        return _unseen(table[self.column], self.levels + self.known, "coded as all zeros")

    def describe(self) -> str:
        return f"Code {self.column} as {counted(len(self.levels), 'column')} of 0 and 1"


@dataclass(frozen=True)
class Ordinal(OneColumnStep):
    tag = "ordinal"
    kinds = LABELS
    levels: tuple[str, ...]

    def expression(self, column: Column) -> Expression:
        ranks = tuple((level, float(rank)) for rank, level in enumerate(self.levels, 1))
        return Lookup(Ref(self.column), ranks, Constant(None))

    def unseen(self, table: Table) -> Flags:
        return _unseen(table[self.column], self.levels, "taken as missing")

    def describe(self) -> str:
        return f"Code {self.column} as 1, 2, …: {listed(self.levels)}"


STEPS: tuple[type[Step], ...] = (MergeLevels, PoolRare, Fuse, OneHot, Ordinal)

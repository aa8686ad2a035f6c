"""Running a recipe: first what learns nothing, then the split, then the rest on training rows."""

import hashlib
from collections.abc import Callable, Container, Hashable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

import numpy as np

from analysis.core.errors import InputError
from analysis.core.progress import Progress
from analysis.core.wording import quoted
from analysis.data.roles import Roles
from analysis.data.table import Column, Kind, Table
from analysis.prepare.partition import Part, Partition, SplitBy
from analysis.prepare.recipe import Recipe, for_target, with_made
from analysis.prepare.step import (
    ColumnStep,
    PredictorStep,
    RowFilter,
    Step,
    TrainingSet,
    TrainingStep,
)

Result = TypeVar("Result")


@dataclass(eq=False)
class Memo:
    """Steps' results by their inputs, so that an edit or a fold repeats only what it must."""

    earlier: Mapping[Hashable, Any] = field(default_factory=dict)
    used: dict[Hashable, Any] = field(default_factory=dict)
    progress: Progress = field(default_factory=Progress)

    def of(self, step: Step, table: Table, work: Callable[[], Result], *more: Hashable) -> Result:
        key = (step, *(table[name] for name in step.reads), *more)
        if key not in self.used:
            self.progress.check()
            self.used[key] = self.earlier[key] if key in self.earlier else work()
        return self.used[key]


def digest(array: np.ndarray) -> bytes:
    return hashlib.blake2b(np.ascontiguousarray(array).view(np.uint8).data, digest_size=16).digest()


@dataclass(frozen=True, eq=False)
class Unlearned:
    """The table as far as it does not depend on which rows train."""

    source: Table
    table: Table
    kept: np.ndarray  # the rows that the filters leave
    dealt: np.ndarray  # those that the filters for every target leave
    pending: Mapping[str, Step]  # each column that does depend on it, with the step to blame

    def column(self, name: str, role: str) -> Column:
        if name in self.pending:
            raise InputError(
                f"The {role} {quoted(name)} comes from the step "
                f"{quoted(self.pending[name].describe())}, "
                f"which learns from the training rows. But it is needed to choose those "
                "rows. Remove that step, or use another column."
            )
        return self.table[name]

    def deal(self, partition: Partition, target: str | None) -> np.ndarray:
        """Each row's Part, which is the same for every target once the partition is settled."""
        by = None if partition.column is None else self.column(partition.column, "split column")
        first, basis = partition.dealt_for, self
        if first:
            basis = run_unlearned(self.source, first.steps, first.target, Memo())
            target = first.target
        ties = partition.groups(self.source, self.table) if partition.is_random else None
        column = None if target is None else basis.column(target, "target")
        # Filtering out the newest periods must move the cut, or it would leave no test rows.
        dealt = self.dealt if partition.by is SplitBy.TIME else np.ones(len(self.kept), bool)
        return partition.assign(column, by, dealt, ties, basis.kept)


def run_unlearned(source: Table, recipe: Recipe, target: str | None, memo: Memo) -> Unlearned:
    table, kept = source, np.ones(source.row_count, bool)
    dealt, pending = kept, dict[str, Step]()
    for step in for_target(recipe, target):
        blamed = (
            step if step.learns else next((pending[n] for n in step.reads if n in pending), None)
        )
        for name in (*step.writes, *step.removes):
            pending.pop(name, None)
        if blamed is not None:
            pending |= dict.fromkeys(step.writes, blamed)
        elif isinstance(step, ColumnStep):
            table = with_made(
                table, step, _make(step, TrainingSet(table, kept[:0], None, 0), memo)[1]
            )
        elif isinstance(step, RowFilter):
            if step.only_for is None:
                dealt = _filter(step, table, dealt, memo)
            kept = _filter(step, table, kept, memo)
    return Unlearned(source, table, kept, dealt, pending)


def _make(step: ColumnStep, training: TrainingSet, memo: Memo) -> tuple[ColumnStep, list[Column]]:
    def work() -> tuple[ColumnStep, list[Column]]:
        learned = step.learn(replace(training, progress=memo.progress)) if step.learns else step
        return learned, list(learned.make(training.table))

    learned_from = (digest(training.rows), training.seed) if step.learns else ()
    return memo.of(step, training.table, work, *learned_from)


def _filter(step: RowFilter, table: Table, kept: np.ndarray, memo: Memo) -> np.ndarray:
    return memo.of(step, table, lambda: kept & step.keeps(table, kept), digest(kept))


@dataclass(frozen=True, eq=False)
class Prepared:
    table: Table  # it has all the source's rows, in order
    steps: Recipe  # with what they have learned
    kept: np.ndarray  # the rows that the filters leave
    rows: np.ndarray  # those to train on
    passed_over: frozenset[str]  # predictors that a step has ruled out
    unbalanced_rows: np.ndarray | None  # the training rows as they were before any rebalancing
    lost: tuple[int, ...]  # per step, the rows that it filters out or takes from training

    @property
    def original_rows(self) -> np.ndarray:
        """Those to train on before any under- or over-sampling. A new step learns from these."""
        return self.rows if self.unbalanced_rows is None else self.unbalanced_rows


def run_recipe(
    source: Table, recipe: Recipe, rows: np.ndarray, roles: Roles | None, seed: int, memo: Memo
) -> Prepared:
    """Every step in order, learning from `rows` alone."""
    table, kept, unbalanced = source, np.ones(source.row_count, bool), None
    steps: list[Step] = []
    lost: list[int] = []
    passed_over: set[str] = set()
    for step in for_target(recipe, roles.target if roles else None):
        present = roles
        if roles and isinstance(step, PredictorStep):
            left = (name for name in roles.predictors if name in table and name not in passed_over)
            present = replace(roles, predictors=tuple(left))
        training, change = TrainingSet(table, rows, present, seed, memo.progress), 0
        if isinstance(step, ColumnStep):
            step, made = _make(step, training, memo)
            table = with_made(table, step, made)
        elif isinstance(step, RowFilter):
            before, kept = kept, _filter(step, table, kept, memo)
            rows, change = rows[kept[rows]], int(np.count_nonzero(before != kept))
        elif isinstance(step, TrainingStep):
            unbalanced = rows if step.rebalances and unbalanced is None else unbalanced
            rows = step.choose_rows(training)
            change = len(training.rows) - len(rows)
        elif isinstance(step, PredictorStep) and present and present.predictors:
            passed_over |= set(present.predictors) - set(step.choose_predictors(training))
        steps.append(step)
        lost.append(change)
    return Prepared(
        table, tuple(steps), kept, rows, frozenset(passed_over), unbalanced, tuple(lost)
    )


def stages(
    training: TrainingSet, recipe: Recipe, applied: Container[Step], memo: Memo
) -> Iterator[tuple[Table, np.ndarray]]:
    """The table and the kept rows that each step meets. A step runs when the next is asked for."""
    table, kept = training.table, np.ones(training.table.row_count, bool)
    for step in recipe:
        yield table, kept
        if step in applied and isinstance(step, ColumnStep):
            table = with_made(table, step, _make(step, replace(training, table=table), memo)[1])
        elif step in applied and isinstance(step, RowFilter):
            kept = _filter(step, table, kept, memo)
    yield table, kept


def _measured(fixed: Unlearned, roles: Roles) -> np.ndarray:
    """The rows that have the weight and the exposure which a model needs."""
    usable = np.ones(len(fixed.kept), bool)
    for name in (roles.weights, roles.exposure):
        if name in fixed.table and (column := fixed.table[str(name)]).kind is Kind.NUMBER:
            usable &= ~column.missing & ((column.values != 0) | (name == roles.weights))
    return usable


def preview(
    source: Table, recipe: Recipe, partition: Partition, roles: Roles | None, memo: Memo
) -> tuple[Prepared, np.ndarray]:
    """The table as a model of that target would see it, and each row's Part."""
    target = roles.target if roles else None
    fixed = run_unlearned(source, recipe, target, memo)
    parts = fixed.deal(partition, target)
    parts[~fixed.kept] = Part.UNUSED
    if roles:
        parts[fixed.table[roles.target].missing | ~_measured(fixed, roles)] = Part.UNUSED
    prepared = run_recipe(
        source, recipe, np.flatnonzero(parts == Part.TRAIN), roles, partition.seed, memo
    )
    return prepared, np.where(prepared.kept, parts, Part.UNUSED).astype(np.int8)

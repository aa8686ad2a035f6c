"""The rows that a family trains on, and their folds."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from functools import cached_property

import numpy as np

from analysis.core.errors import InputError
from analysis.core.notices import Notice
from analysis.core.wording import counted, named, quoted
from analysis.data.roles import Roles
from analysis.data.table import Column, Kind, Table
from analysis.data.target import Target
from analysis.models.admission import (
    StrayCodes,
    check_variation,
    classes_of,
    left_out,
    stray_codes,
    usable_rows,
)
from analysis.models.many_levels import Pooling
from analysis.prepare.conversion import recoded
from analysis.prepare.encoding import Predictor, encode
from analysis.prepare.folds import Folds
from analysis.prepare.partition import Part, Partition
from analysis.prepare.preparing import Memo, Prepared, run_recipe, run_unlearned
from analysis.prepare.recipe import Recipe, followed, for_model, relatives, trace_back
from analysis.prepare.ties import ties_in

AMOUNTS_POWER = 1.5  # Tweedie's: midway between Poisson and Gamma, as is usual for claim costs
_SMALL_COUNT = 30


class Task(Enum):
    """How a numeric target is taken."""

    AUTO = auto()  # as classes if it has two values
    NUMBER = auto()
    COUNT = auto()


@dataclass(frozen=True)
class Outcome:
    """What is predicted: one of `classes`, or a number if there are none."""

    classes: tuple[str, ...] = ()
    counts: bool = False  # the number is a count, or has an exposure
    amounts: bool = False  # it has an exposure, but is money or the like, and not a count

    @property
    def binary(self) -> bool:
        return len(self.classes) == 2

    @property
    def holds(self) -> str:
        count = len(self.classes)
        return f"{count} classes" if count else "counts or rates" if self.counts else "numbers"

    @property
    def task(self) -> Task:
        return Task.AUTO if self.classes else Task.COUNT if self.counts else Task.NUMBER


def target_of(table: Table, roles: Roles, outcome: Outcome) -> Target:
    def factor(name: str | None) -> np.ndarray:
        return np.ones(table.row_count) if name is None else table[name].values

    column = table[roles.target]
    response = recoded(column, outcome.classes).astype(float) if outcome.classes else column.values
    return Target(response, factor(roles.weights), factor(roles.exposure))


def predicts_classes(target: Column, as_number: bool) -> bool:
    return target.coded or (target.distinct_count == 2 and not as_number)


def looks_like_counts(values: np.ndarray) -> bool:
    """Whole numbers, some of them small. Money may be whole too, but is rarely so small."""
    positive = values[values > 0]
    is_whole = bool(np.all(values == np.rint(values)))
    return is_whole and (not len(positive) or np.quantile(positive, 0.1) < _SMALL_COUNT)


def rarer_class(second_share: float) -> int:
    """Of two equal classes, the later: "yes" rather than "no"."""
    return int(second_share <= 0.5)


def own_recipe(recipe: Recipe, roles: Roles, partition: Partition) -> Recipe:
    """The steps that matter to a model with these roles."""
    columns = [*roles.columns, *([partition.column] if partition.column else [])]
    applied = for_model(recipe, roles.target, roles.weights, roles.exposure, partition.column)
    return trace_back(applied, columns, model_steps=True)[0]


@dataclass(frozen=True, eq=False)
class TrainingData:
    """Rows are numbered as in the source table throughout."""

    source: Table
    roles: Roles
    outcome: Outcome
    partition: Partition
    parts: np.ndarray
    pool: np.ndarray  # the training rows before the recipe drops or repeats any
    prepared: Prepared
    memo: Memo
    shared_rows: np.ndarray  # those dealt to training, before any target narrows them
    notices: tuple[Notice, ...] = ()
    pooling: Pooling = field(default_factory=Pooling)

    @property
    def table(self) -> Table:
        return self.prepared.table

    @property
    def rows(self) -> np.ndarray:
        """Those to train on. After over-sampling some repeat."""
        return self.prepared.rows

    @property
    def original_rows(self) -> np.ndarray:
        return self.prepared.original_rows

    @property
    def validation_rows(self) -> np.ndarray:
        return np.flatnonzero(self.parts == Part.VALIDATION)

    @property
    def seed(self) -> int:
        return self.partition.seed

    @property
    def relearns(self) -> bool:
        """If not, a fold's data is just a subset of these rows, and may share their encoding."""
        pools = any(each.pooled for each in self.predictors)
        return pools or any(step.learns for step in self.prepared.steps)

    @property
    def learns_from_target(self) -> bool:
        """Whether the recipe has looked at the target to choose predictors, values or rows."""
        return bool(self.prepared.passed_over) or any(
            step.learns and self.roles.target in step.reads for step in self.prepared.steps
        )

    @cached_property
    def predictors(self) -> tuple[Predictor, ...]:
        return self.pooling.predictors(self)

    @cached_property
    def target(self) -> Target:
        return self.target_at(self.rows)

    def target_at(self, rows: np.ndarray) -> Target:
        return target_of(self.table, self.roles, self.outcome).take(rows)

    def values(self, rows: np.ndarray | None = None) -> np.ndarray:
        """[predictor, row], for the training rows unless others are given."""
        return encode(self.predictors, self.table, self.rows if rows is None else rows)

    @cached_property
    def correction(self) -> np.ndarray | None:
        """Per class, the factor that undoes under- or over-sampling in a probability."""
        if self.prepared.unbalanced_rows is None or not self.outcome.classes:
            return None
        return self.correction_of(self.target)

    def correction_of(self, sample: Target) -> np.ndarray:
        """Per class, the factor that brings its weight in a sample to that in the original rows."""
        before = self.target_at(self.original_rows).class_weights(len(self.outcome.classes))
        after = sample.class_weights(len(before))
        return np.divide(before, after, out=np.ones(len(after)), where=after > 0)

    @cached_property
    def groups(self) -> np.ndarray | None:
        """Per row of the source, a code that it shares with the rows that it must stay with.

        None if every row stands alone. No held-out figure may have a group on both sides.
        """
        return self.partition.groups(self.source, self.table)

    def folds(self, count: int, seed: int | None = None, rows: np.ndarray | None = None) -> Folds:
        """Of the pool, or of `rows`: stratified, grouped or in time order, as the partition is."""
        rows, seed = self.pool if rows is None else rows, self.seed if seed is None else seed
        target, has_classes = self.target_at(rows), bool(self.outcome.classes)
        return self.partition.folds(self.table, self.groups, rows, target, has_classes, count, seed)

    def judges(self, held: np.ndarray) -> np.ndarray:
        """Of a fold's held-out rows, those that may choose a size, a lambda or the rounds.

        Outliers that the recipe takes out of training would otherwise make the choice.
        """
        if len(self.original_rows) == len(self.pool):
            return held
        return held[np.isin(held, self.original_rows)]

    def on(self, rows: np.ndarray) -> "TrainingData":
        """With just these rows to train on, and the recipe learned again from them."""
        memo = Memo(self.memo.used)
        prepared = run_recipe(self.source, self.prepared.steps, rows, self.roles, self.seed, memo)
        return replace(self, pool=rows, prepared=prepared, notices=())


def _recipe_notices(data: TrainingData) -> Iterator[Notice]:
    for name in data.roles.predictors:
        column = data.table[name]
        if column.kind is Kind.NUMBER and (count := int(np.isinf(column.values).sum())):
            text = f"{quoted(name)} has {counted(count, 'infinite value')}, taken as missing."
            yield Notice("infinite_values", text, (name,))
    if len(data.rows) != len(data.pool):
        before = counted(len(data.pool), "training row")
        yield Notice("recipe_changes_rows", f"The recipe turns {before} into {len(data.rows):,}.")
    if data.correction is not None:
        yield Notice("corrected", "Probabilities are corrected back to the classes' true shares.")
    if names := tuple(name for name in data.roles.predictors if name in data.prepared.passed_over):
        yield Notice("passed_over", f"The recipe passes over {named(names)}.", names)


def _refuse_leaves_as_predictors(recipe: Recipe, roles: Roles) -> None:
    for step in trace_back(recipe, roles.predictors)[0]:
        if step.shaped_by and step.shaped_by in {roles.target, *relatives(recipe, roles.target)}:
            raise InputError(
                f"{quoted(step.writes[0])} holds the leaves of a tree that has seen "
                f"{quoted(step.shaped_by)}, so held-out figures would flatter this model. Leave it "
                "out, or use “To GLM” in the Tree pane, which grows the tree again in each fold."
            )


def prepare_training(
    source: Table,
    recipe: Recipe,
    roles: Roles,
    partition: Partition,
    task: Task = Task.AUTO,
    parts: np.ndarray | None = None,
) -> TrainingData:
    """`parts` are those of a model that has been fitted, if the rows are to be its own."""
    roles = followed(roles, recipe)
    _refuse_leaves_as_predictors(recipe, roles)
    recipe, memo = own_recipe(recipe, roles, partition), Memo()
    fixed = run_unlearned(source, recipe, roles.target, memo)
    counts = task is Task.COUNT or roles.exposure is not None
    used, notices = usable_rows(fixed, roles, counts)
    is_open = parts is None and task is Task.AUTO and not counts  # to being taken as classes
    if is_open and (codes := stray_codes(fixed.table[roles.target], used)):
        raise StrayCodes(fixed.table[roles.target], codes)
    dealt = fixed.deal(partition, roles.target)
    parts = (dealt if parts is None else parts).copy()
    if partition.is_random and partition.keeps_ties and (ties := ties_in(source)):
        notices.append(
            Notice("ties_kept", f"In the split and the folds, {ties.describe()} stay together.")
        )
    if unmarked := int(np.sum(used & (parts == Part.UNUSED))):
        reason = f"no value for {quoted(str(partition.column))}, which splits the rows"
        notices.append(left_out(unmarked, reason))
    pool = np.flatnonzero(used & (parts == Part.TRAIN))
    prepared = run_recipe(source, recipe, pool, roles, partition.seed, memo)
    if filtered := int(np.sum(used & ~prepared.kept)):
        notices.append(left_out(filtered, "the recipe filters them out"))
    parts[~(used & prepared.kept)] = Part.UNUSED
    target = prepared.table[roles.target]
    is_classes = predicts_classes(target, counts or task is Task.NUMBER)
    resampled = prepared.unbalanced_rows is not None and not np.array_equal(
        prepared.unbalanced_rows, prepared.rows
    )
    if resampled and not is_classes and predicts_classes(target, False):
        raise InputError(
            f"The recipe resamples the classes of {quoted(roles.target)}, but this model takes it "
            "as a number, and would be biased. Remove that step, or choose a model of classes."
        )
    amounts = roles.exposure is not None and not looks_like_counts(target.values[pool])
    outcome = Outcome(classes_of(target, used) if is_classes else (), counts, amounts)
    data = TrainingData(
        source,
        roles,
        outcome,
        partition,
        parts,
        pool[prepared.kept[pool]],
        prepared,
        memo,
        np.flatnonzero(dealt == Part.TRAIN),
    )
    check_variation(data.table, roles, data.target, data.rows)
    return replace(data, notices=(*notices, *_recipe_notices(data)))

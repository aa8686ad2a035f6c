"""Rows that came after a model was fitted, taken through its own recipe."""

from dataclasses import dataclass, replace
from enum import IntEnum

import numpy as np

from analysis.core.errors import InputError
from analysis.core.notices import Notice, in_words
from analysis.core.progress import Progress
from analysis.core.wording import counted, named, quoted, suggestion
from analysis.data.table import Table
from analysis.data.target import Target
from analysis.evaluate.assessment import Result, ScoredPart, assess
from analysis.models.admission import LARGEST_VALUE, left_out
from analysis.models.protocol import Model
from analysis.models.scoring import score, unknown_levels
from analysis.prepare.conversion import numbers_or_missing, recoded
from analysis.prepare.encoding import encode
from analysis.prepare.partition import Part, SplitBy
from analysis.prepare.recipe import Recipe, apply_recipe, trace_back
from analysis.prepare.step import ColumnStep, RowFilter, Step
from analysis.prepare.ties import cell_hashes


class New(IntEnum):
    """It is no Part, so that nothing which learns from a split's parts can meet these rows."""

    DATA = len(Part)

    @property
    def label(self) -> str:
        return "New data"


Rows = Part | New


def rows_label(model: Model, rows: Rows) -> str:
    return model.part_label(rows) if isinstance(rows, Part) else rows.label


def columns_read(model: Model) -> set[str]:
    """Of a raw table: all that testing the model on it may use."""
    roles, split = model.roles, model.partition.column
    uses = filter(None, (*model.scoring_columns, roles.target, roles.weights, split))
    steps = tuple(step for step in model.recipe if isinstance(step, ColumnStep | RowFilter))
    return trace_back(steps, uses, model_steps=True)[1]


def target_sources(model: Model) -> set[str]:
    return trace_back(model.recipe, filter(None, (model.roles.target, model.roles.weights)))[1]


@dataclass(frozen=True, eq=False)
class NewRows:
    raw: Table
    table: Table  # what the recipe makes of it, as far as its columns allow
    rows: np.ndarray  # those that the model is meant for, with a target or without
    scores: np.ndarray  # of each of those, as in a ScoredPart
    groups: np.ndarray | None  # per row of the table
    scored: ScoredPart | None  # those that have a target, if any do
    # The steps that ran, if a filter could not. The earlier rows must then go without it too.
    unfiltered: Recipe | None
    notices: tuple[Notice, ...]


def filtered(model: Model, steps: Recipe, raw: Table) -> tuple[Table, np.ndarray, Recipe]:
    """The table, the rows kept, and the steps that its columns allow. None of them balances."""
    table, kept, ran = raw, np.ones(raw.row_count, bool), list[Step]()
    for step in steps:
        if not all(name in table for name in step.reads):  # nor may a later step use what it makes
            table = Table(tuple(x for x in table.columns if x.name not in step.writes))
        elif isinstance(step, ColumnStep):
            table = apply_recipe((step,), table)
            ran.append(step)
        elif isinstance(step, RowFilter):
            left = kept & step.keeps(table, kept)
            # One that leaves nothing chose the period or the part to fit on, not a kind of case.
            if left.any() or target_sources(model) & trace_back(tuple(ran), step.reads)[1]:
                kept = left
                ran.append(step)
    return table, kept, tuple(ran)


def _amounts(table: Table, name: str | None) -> np.ndarray:
    return numbers_or_missing(table[name]).values if name else np.ones(table.row_count)


def _is_within(values: np.ndarray, least: float) -> np.ndarray:
    return (values >= least) & (values <= LARGEST_VALUE)


def _seen_before(model: Model, raw: Table) -> int:
    """How many are copies of training rows, unless rows coincide about as often by chance."""
    if (source := model.source) is None:
        return 0
    old, new = source.take(np.flatnonzero(model.parts == Part.TRAIN)), raw
    before, now = (np.zeros(each.row_count, np.uint64) for each in (old, new))
    for at, column in enumerate(old.columns):
        if column.name in new and (other := new[column.name]).kind is column.kind:
            if column.coded:
                other = replace(column, values=recoded(other, column.levels))
            before += cell_hashes(column, slice(None), at)
            now += cell_hashes(other, slice(None), at)
    distinct, copies = np.unique(before, return_counts=True)
    seen = int(np.sum(distinct[np.searchsorted(distinct[:-1], now)] == now))
    return seen if seen / len(now) > 2 * copies[copies > 1].sum() / len(before) + 0.02 else 0


def new_rows(model: Model, raw: Table, progress: Progress) -> NewRows:
    if not raw.row_count:
        raise InputError("The new data has no rows.")
    score(model, raw.take(np.arange(1)))  # which names the columns that it lacks
    blank = {x for x in target_sources(model) if x in raw and raw[x].distinct_count == 0}
    if blank := blank - model.inputs.keys():
        raw = Table(tuple(x for x in raw.columns if x.name not in blank))
    roles, notices = model.roles, list[Notice]()
    table, kept, ran = filtered(model, model.recipe, raw)
    used = np.ones(raw.row_count, bool)

    def leave_out(bad: np.ndarray, reason: str, code: str = "rows_left_out") -> None:
        if count := int(np.sum(bad & used)):
            notices.append(replace(left_out(count, reason), code=code))
            used[bad] = False

    leave_out(~kept, "the recipe filters them out")
    exposure = _amounts(table, roles.exposure)
    is_exposed = _is_within(exposure, 0) & (exposure > 0)
    leave_out(~is_exposed, f"no positive exposure {quoted(str(roles.exposure))}")
    if not used.any():
        raise InputError(in_words([f"No new row is left for {model.name}.", *notices]))
    rows, skipped = np.flatnonzero(used), []
    for step in model.recipe:
        if isinstance(step, RowFilter) and step not in ran:
            lacks = any(name not in table for name in step.reads)
            why = "the file lacks its columns" if lacks else "it would leave no row"
            text = f"The step {quoted(step.describe())} is passed over, as {why}."
            notices.append(Notice("filter_passed_over", text))
            skipped.append(lacks)
    progress.report(0.2)
    values, cells = encode(model.predictors, table, rows), model.fitted.cells
    scores = cells.of_rows(values) if cells else model.predict(values)
    progress.report(0.7)
    split, scored = model.partition, None
    lacks_groups = split.by is SplitBy.GROUP and split.column not in table
    groups = None if lacks_groups else split.groups(raw, table)
    if absent := sorted(target_sources(model) - set(raw.names)):
        text = f"The new data has no values of {named(absent)}, so {model.name} cannot be tested."
        hint = suggestion(absent[0], set(raw.names) - columns_read(model))
        notices.append(Notice("no_target", text + hint, tuple(absent)))
    else:
        column, classes, name = table[roles.target], model.outcome.classes, quoted(roles.target)
        leave_out(column.missing, f"no value for the target {name}")
        if classes:
            response = recoded(column, classes).astype(float)
            leave_out(response < 0, f"a class of {name} unknown to the model", "unknown_class")
        else:
            response = _amounts(table, roles.target)
            least = 0 if model.outcome.counts else -LARGEST_VALUE
            leave_out(~_is_within(response, least), f"an impossible value of {name}")
        weight = _amounts(table, roles.weights)
        leave_out(~_is_within(weight, 0), f"no usable weight {quoted(str(roles.weights))}")
        if weight[own := np.flatnonzero(used)].any():
            target = Target(response, weight, exposure).take(own)
            scored = ScoredPart(own, target, scores[used[rows]], _at(groups, own))
    notices += unknown_levels(model, raw.take(rows))
    if seen := _seen_before(model, raw):
        text = f"{counted(seen, 'row')} of the new data trained {model.name}, which flatters it."
        notices.insert(0, Notice("seen_before", text, figures={"rows": seen}))
    unfiltered = ran if any(skipped) else None
    return NewRows(raw, table, rows, scores, groups, scored, unfiltered, tuple(notices))


def _at(groups: np.ndarray | None, rows: np.ndarray) -> np.ndarray | None:
    return None if groups is None else groups[rows]


def result_on(model: Model, rows: ScoredPart, power: float | None = None) -> Result:
    return assess(model, {Part.TEST: rows}, power)[Part.TEST]

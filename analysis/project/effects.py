"""What steps would do to a project, worked out before they are added."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from analysis.core.progress import Progress
from analysis.core.wording import counted, listed, named, percent, quoted
from analysis.data.table import Column, Table
from analysis.prepare.conversion import as_category, recoded
from analysis.prepare.partition import Part
from analysis.prepare.preparing import Memo, run_recipe
from analysis.prepare.step import (
    ColumnStep,
    ModelStep,
    PredictorStep,
    RowFilter,
    Step,
    TrainingSet,
    TrainingStep,
)
from analysis.prepare.steps.columns import KindStep
from analysis.prepare.steps.selection import KeepBest, Score
from analysis.project.overview import has_classes
from analysis.project.project import Project
from analysis.project.recipe_edits import training_set_at, with_steps

EXAMPLE_ROWS = 50
MOST_DESCRIBED = 3


@dataclass(frozen=True, eq=False)
class Effect:
    sentences: tuple[str, ...]
    # For a step that changes rows: the target's classes, and their rows before and after.
    classes: tuple[str, ...] = ()
    before: tuple[int, ...] = ()
    after: tuple[int, ...] = ()
    # For a step that makes columns: some rows of what it reads, then of what it makes.
    examples: tuple[Column, ...] = ()
    # For a step that chooses predictors: all of them from the best down, and how many it keeps.
    scores: tuple[Score, ...] = ()
    kept: int = 0

    @property
    def changes(self) -> np.ndarray:
        return np.subtract(self.after, self.before)

    @property
    def shares_after(self) -> np.ndarray:
        return np.divide(self.after, max(sum(self.after), 1))


def _on_rows(
    project: Project, table: Table, before: np.ndarray, after: np.ndarray, noun: str
) -> Effect:
    change = abs(len(after) - len(before))
    verb, result = ("Adds", "makes") if len(after) > len(before) else ("Removes", "leaves")
    share = percent(change / max(len(before), 1))
    sentences = (f"{verb} {counted(change, noun)} ({share}), which {result} {len(after):,}.",)
    name = project.choices.target
    if name is None:
        return Effect((*sentences, "Choose a target to see the rows of each class."))
    if not has_classes(table[name], bool(project.choices.exposure)):
        return Effect(sentences)
    target = as_category(table[name])
    was, now = (
        np.bincount(target.values[rows] + 1, minlength=len(target.levels) + 1)[1:]
        for rows in (before, after)
    )
    shown = np.flatnonzero(was + now)
    classes = tuple(target.levels[code] for code in shown)
    return Effect(sentences, classes, tuple(was[shown].tolist()), tuple(now[shown].tolist()))


def _changed(old: Column, new: Column) -> np.ndarray:
    if old.coded or new.coded:
        new = as_category(new)
        return (recoded(old, new.levels) != new.values) | (old.missing != new.missing)
    if old.kind is not new.kind:
        return ~old.missing
    return (old.values != new.values) & ~(old.missing & new.missing)


def _on_columns(step: ColumnStep, table: Table, kept: np.ndarray) -> Effect:
    made, sentences, notable = step.make(table), [step.findings()], np.zeros(len(kept), bool)
    for column in made[:MOST_DESCRIBED]:
        name, part = quoted(column.name), column.take(np.flatnonzero(kept))
        facts = [counted(part.distinct_count, "level")] if column.coded else []
        if part.missing_count:
            facts.append(counted(part.missing_count, "missing value"))
        having = listed(facts) or "no missing value"
        if column.name not in table:
            sentences.append(f"Adds {name}, with {having}.")
        elif isinstance(step, KindStep):
            kind = "an ordered category" if column.ordered else f"a {column.kind} column"
            sentences.append(f"{name} is then {kind}, with {having}.")
        else:
            notable = _changed(table[column.name], column) & kept
            changed = counted(int(notable.sum()), "value")
            sentences.append(f"Changes {changed} of {name}, which then has {having}.")
    if len(made) > MOST_DESCRIBED:
        sentences[1:] = [f"Adds {counted(len(made), 'column')}."]
    if step.removes:
        sentences.append(f"Takes away {named(step.removes)}.")
    rows = np.flatnonzero(notable if notable.any() else kept)[:EXAMPLE_ROWS]
    new = [replace(x, name="becomes") if x.name in table else x for x in made[:EXAMPLE_ROWS]]
    shown = [*(table[name] for name in step.reads[:EXAMPLE_ROWS]), *new]
    return Effect(tuple(filter(None, sentences)), examples=tuple(x.take(rows) for x in shown))


def _on_predictors(project: Project, after: Project, parts: np.ndarray, memo: Memo) -> Effect:
    roles, rows = project.roles(), np.flatnonzero(parts == Part.TRAIN)
    run = run_recipe(after.source, after.applied, rows, roles, after.partition.seed, memo)
    kept = [quoted(name) for name in roles.predictors if name not in run.passed_over]
    scores = KeepBest.ranking(TrainingSet(run.table, run.original_rows, roles, 0, memo.progress))
    others = counted(len(run.passed_over), "other")
    sentence = f"Keeps {listed(kept, 8)}, and passes over {others}."
    return Effect((sentence,), scores=tuple(scores), kept=len(kept))


def effect_of(
    project: Project, steps: Sequence[Step], replacing: int | None, progress: Progress
) -> Effect:
    """`steps` are of one kind. Whatever would refuse them is raised here."""
    memo = project.memo(progress)
    after = with_steps(project, steps, replacing, memo)
    (prepared, parts), step = after.run(after.applied, memo), steps[0]
    if isinstance(step, PredictorStep):
        return _on_predictors(project, after, parts, memo)
    if isinstance(step, RowFilter | TrainingStep):
        others = tuple(each for each in after.applied if each != step)
        without = project.prepared if replacing is None else after.run(others, memo)[0]
        if isinstance(step, TrainingStep):
            return _on_rows(after, prepared.table, without.rows, prepared.rows, "training row")
        before, left = np.flatnonzero(without.kept), np.flatnonzero(prepared.kept)
        return _on_rows(after, prepared.table, before, left, "row")
    table = training_set_at(project, replacing, progress).table
    learned = {each: each for each in prepared.steps if isinstance(each, ColumnStep)}
    shown = [learned[each] for each in steps[:MOST_DESCRIBED] if each in learned]
    effects = [_on_columns(each, table, prepared.kept) for each in shown]
    if not effects and not set(steps) & set(after.recipe):
        return Effect(("Goes back to the kind that the file has, which takes no step.",))
    more = len(steps) - MOST_DESCRIBED
    return Effect(
        (
            *(sentence for effect in effects for sentence in effect.sentences),
            *([f"Likewise for {counted(more, 'more column')}."] if more > 0 else []),
        ),
        examples=effects[0].examples if effects else (),
    )


def step_notes(project: Project) -> list[tuple[bool, str]]:
    """For each step of the recipe, whether the next model gets it, and what it does or why not."""
    prepared, notes = project.prepared, []
    done = list(zip(prepared.steps, prepared.lost, strict=True))[::-1]
    for step in project.recipe:
        scope = step.only_for if isinstance(step, ModelStep) else None
        only = f"Only for models of {quoted(scope)}." if scope else ""
        if not done or done[-1][0] != step:
            notes.append((False, only or "Skipped: the column is no predictor now."))
            continue
        learned, lost = done.pop()
        note = learned.findings() if isinstance(learned, ColumnStep) else ""
        if isinstance(step, RowFilter | TrainingStep):
            rows = counted(abs(lost), "row" if isinstance(step, RowFilter) else "training row")
            note = f"{'Adds' if lost < 0 else 'Removes'} {rows}."
        notes.append((True, f"{note} {only}".strip()))
    return notes

"""A recipe is a tuple of steps. These functions follow columns through one."""

from collections.abc import Iterable, Sequence

from analysis.data.table import Column, Table
from analysis.prepare.step import ColumnStep, ModelStep, Step

Recipe = tuple[Step, ...]


def with_made(table: Table, step: Step, made: Sequence[Column]) -> Table:
    """New columns take the place of the first one removed, or else go last."""
    fresh = [column for column in made if column.name not in table]
    replaced = {column.name: column for column in made}
    columns: list[Column] = []
    for column in table.columns:
        if column.name in step.removes:
            columns, fresh = columns + fresh, []
        else:
            columns.append(replaced.get(column.name, column))
    return Table((*columns, *fresh))


def apply_recipe(learned: Recipe, table: Table) -> Table:
    for step in learned:
        if isinstance(step, ColumnStep):
            table = with_made(table, step, step.make(table))
    return table


def for_target(recipe: Recipe, target: str | None) -> Recipe:
    """Without the steps that are meant for other targets' models."""
    return tuple(s for s in recipe if not isinstance(s, ModelStep) or s.only_for in (None, target))


def trace_back(
    recipe: Recipe, columns: Iterable[str], model_steps: bool = False
) -> tuple[Recipe, set[str]]:
    """The steps that shape these columns, and the raw columns that they start from."""
    needed, steps = set(columns), []
    for step in reversed(recipe):
        if needed.intersection(step.writes) or (model_steps and isinstance(step, ModelStep)):
            needed = needed.difference(step.writes).union(step.reads)
            steps.append(step)
    return tuple(reversed(steps)), needed


def relatives(recipe: Recipe, column: str) -> set[str]:
    """The columns that one is made from, and those made from any of them."""
    related = trace_back(recipe, [column])[1] | {column}
    for step in recipe:
        if related.intersection(step.reads):
            related.update(step.writes)
    return related - {column}

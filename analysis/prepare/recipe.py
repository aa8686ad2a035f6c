"""A recipe is a tuple of steps. These functions follow columns through one."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from analysis.core.errors import InputError
from analysis.core.wording import quoted
from analysis.data.roles import Roles
from analysis.data.table import Column, ColumnType, Table
from analysis.prepare.expression import Expression
from analysis.prepare.flags import Flags
from analysis.prepare.step import ColumnStep, ModelStep, Step

Recipe = tuple[Step, ...]


def with_made(table: Table, step: Step, made: Sequence[Column]) -> Table:
    """New columns take the place of the first one removed, or else go last."""
    fresh = [column for column in made if column.name not in table]
    replaced, removed = {column.name: column for column in made}, set(step.removes)
    columns: list[Column] = []
    for column in table.columns:
        if column.name in removed:
            columns, fresh = columns + fresh, []
        else:
            columns.append(replaced.get(column.name, column))
    return Table((*columns, *fresh))


def apply_recipe(learned: Recipe, table: Table) -> Table:
    for step in learned:
        if isinstance(step, ColumnStep):
            table = with_made(table, step, step.make(table))
    return table


def unseen_levels(learned: Recipe, table: Table) -> Flags:
    """Flags for the rows whose new level a step hides from the model, as pooling does."""
    flags: Flags = {}
    for step in learned:
        if isinstance(step, ColumnStep):
            flags |= step.unseen(table)
            table = apply_recipe((step,), table)
    return flags


def as_expressions(
    learned: Recipe, inputs: Mapping[str, ColumnType]
) -> list[tuple[Column, Expression]]:
    """Assignments to carry out in order. The column has no rows: it gives the name and kind."""
    table = Table(tuple(type_.empty(name) for name, type_ in inputs.items()))
    assignments = []
    for step in learned:
        if isinstance(step, ColumnStep):
            made = step.expressions(table)
            if made is None:
                raise InputError(f"The step {quoted(step.describe())} cannot be exported.")
            table = apply_recipe((step,), table)
            assignments += [(table[name], expression) for name, expression in made.items()]
    return assignments


def for_target(recipe: Recipe, target: str | None) -> Recipe:
    """Without the steps that are meant for other targets' models."""
    return tuple(s for s in recipe if not isinstance(s, ModelStep) or s.only_for in (None, target))


def for_every_target(recipe: Recipe) -> Recipe:
    """The same steps, with none tied to a target."""
    return tuple(replace(s, only_for=None) if isinstance(s, ModelStep) else s for s in recipe)


def for_model(recipe: Recipe, target: str | None, *others: str | None) -> Recipe:
    """Also without the steps that would learn new values for the target or for `others`.

    Those are the weights, the exposure and the split's column. So a column can be standardised
    as one model's predictor, and still be another's target as it stands.
    """
    guarded, steps = {target, *others}, []
    for step in reversed(for_target(recipe, target)):
        if guarded.intersection(step.writes):
            if step.learns and step.writes == step.reads:
                continue
            if step.removes:  # follow it to its earlier name
                guarded = guarded.difference(step.writes).union(step.removes)
        steps.append(step)
    return tuple(reversed(steps))


def followed(roles: Roles, recipe: Recipe) -> Roles:
    """An earlier model's roles, now that columns may be renamed, recoded or dropped."""
    successors: dict[str, tuple[str, ...]] = {}
    for step in recipe:
        if step.removes:
            successors = {
                name: tuple(n for x in now for n in (step.writes if x in step.removes else (x,)))
                for name, now in successors.items()
            }
            successors |= dict.fromkeys(step.removes, step.writes)
        for name in step.writes:
            successors.pop(name, None)

    def one(name: str) -> str:
        return successors[name][0] if len(successors.get(name, ())) == 1 else name

    if not successors.keys() & set(roles.columns):
        return roles
    predictors = dict.fromkeys(
        n for name in roles.predictors for n in successors.get(name, (name,))
    )
    weights, exposure = (name and one(name) for name in (roles.weights, roles.exposure))
    return Roles(one(roles.target), tuple(predictors), weights, exposure)


def trace_back(
    recipe: Recipe, columns: Iterable[str], model_steps: bool = False
) -> tuple[Recipe, set[str]]:
    """The steps that shape these columns, and the raw columns that they start from."""
    needed, steps = set(columns), []
    for step in reversed(recipe):
        if needed.intersection(step.writes) or (model_steps and isinstance(step, ModelStep)):
            needed.difference_update(step.writes)
            needed.update(step.reads)
            steps.append(step)
    return tuple(reversed(steps)), needed


def relatives(recipe: Recipe, column: str) -> set[str]:
    """The columns that one is made from, and those made from any of them."""
    related, makers = {column}, []
    for step in reversed(recipe):
        if related.intersection(step.writes):
            related = related.difference(step.writes).union(step.sources)
            makers.append(step)
    for step in recipe:
        if related.intersection(step.sources) or step in makers:
            related.update(step.writes)
        else:  # the name may have passed to another column
            related.difference_update(step.writes)
    return related - {column}

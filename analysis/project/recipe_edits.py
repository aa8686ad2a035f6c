"""Changes to a project's recipe. Each keeps the later steps, the roles and the split working."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from analysis.core.errors import InputError
from analysis.core.progress import Progress
from analysis.core.wording import quoted, suggestion
from analysis.data.roles import Role, RoleChoices, unsuitability
from analysis.data.table import Table
from analysis.prepare.partition import Part, Partition
from analysis.prepare.preparing import Memo, run_recipe, stages
from analysis.prepare.recipe import Recipe
from analysis.prepare.step import ModelStep, Step, TrainingSet
from analysis.prepare.steps.columns import ChangeKind, KindStep, OrderLevels, Rename, SetBase
from analysis.project.project import EarlierTable, Project


def _stages(project: Project, rows: np.ndarray, memo: Memo) -> Iterator[tuple[Table, np.ndarray]]:
    training = TrainingSet(project.source, rows, None, project.partition.seed)
    return stages(training, project.recipe, set(project.applied), memo)


def _training_rows(project: Project) -> np.ndarray:
    return np.flatnonzero(project.parts == Part.TRAIN)


def training_set_at(project: Project, position: int | None, progress: Progress) -> TrainingSet:
    """The table and the training rows that the step at that position meets, or else a new step."""
    at, applied = next_position(project.recipe) if position is None else position, project.applied
    earlier = tuple(step for step in project.recipe[:at] if step in applied)
    roles, seed = project.bare_roles, project.partition.seed
    run = run_recipe(
        project.source, earlier, _training_rows(project), roles, seed, project.memo(progress)
    )
    return TrainingSet(run.table, run.rows, roles, seed)


def _fault(step: Step, table: Table, kept: np.ndarray) -> str:
    try:
        step.check(table, kept)
    except InputError as error:
        return str(error)
    return ""


def _faulty(project: Project, position: int) -> bool:
    """A step added under one target's filter may object to the rows that another leaves."""
    met = _stages(project, _training_rows(project), project.memo())
    stage = next(stage for at, stage in enumerate(met) if at == position)
    return bool(_fault(project.recipe[position], *stage))


def _renamed(project: Project, names: Mapping[str, str]) -> Project:
    """With every mention of those columns, other than as a step's input, under the new names."""

    def new(name: str | None) -> str | None:
        return name and names.get(name, name)

    def renamed(old: RoleChoices) -> RoleChoices:
        predicts = {
            names.get(name, name): used
            for name, used in old.predicts.items()
            if name not in names.values()
        }
        return RoleChoices(new(old.target), new(old.weights), new(old.exposure), predicts)

    return replace(
        project,
        recipe=tuple(
            replace(step, only_for=new(step.only_for)) if isinstance(step, ModelStep) else step
            for step in project.recipe
        ),
        choices=renamed(project.choices),
        earlier_choices=tuple(map(renamed, project.earlier_choices)),
        partition=replace(project.partition, column=new(project.partition.column)),
        events={**project.events, **{names.get(k, k): v for k, v in project.events.items()}},
    )


def _checked(before: Project, after: Project, fresh: Sequence[Step], memo: Memo) -> Project:
    """`after`, if its steps and roles all still work."""
    pairs = zip(before.recipe, after.recipe, strict=False)
    unchanged = next((at for at, (a, b) in enumerate(pairs) if a != b), len(before.recipe))
    met, new = _stages(after, _training_rows(before), memo), set(fresh)
    for position, step in enumerate(after.recipe):
        table, kept = next(met)
        if position < unchanged:
            continue
        absent = [name for name in step.reads if name not in table]
        if absent and step not in new:
            raise InputError(
                f"The step {quoted(step.describe())} needs the column {quoted(absent[0])}, "
                "which it would no longer have. Remove or change that step first."
            )
        if fault := _fault(step, table, kept):
            if step in new:
                raise InputError(fault)
            if step not in before.recipe or not _faulty(before, before.recipe.index(step)):
                raise InputError(f"The step {quoted(step.describe())} would stop working: {fault}")
    table, _ = next(met)
    for name, use in after.reserved.items():
        if name not in table and name in before.table:
            raise InputError(
                f"{quoted(name)} is the {use}, and that would take it away. Change the {use} first."
            )
    after.remember(memo)
    return after


def next_position(recipe: Recipe) -> int:
    """New steps go before those that work on the finished columns."""
    return next((at for at, step in enumerate(recipe) if step.comes_last), len(recipe))


def _supersedes(step: Step, earlier: Step) -> bool:
    if isinstance(step, SetBase):
        return isinstance(earlier, SetBase)
    return isinstance(step, ChangeKind) and isinstance(earlier, KindStep)


def _with_step(project: Project, recipe: list[Step], step: Step) -> list[Step]:
    """A column has one kind. Going back to the file's leaves no step, so no model is stale."""
    if isinstance(step, KindStep):
        about = [each for each in recipe if step.column in (*each.reads, *each.writes)]
        while about and (
            _supersedes(step, about[-1])
            or (isinstance(step, OrderLevels) and isinstance(about[-1], OrderLevels))
        ):
            last = about.pop()
            recipe = [each for each in recipe if each is not last]
        if isinstance(step, ChangeKind) and not about and step.column in project.source:
            column = project.source[step.column]
            if (column.kind, column.ordered) == (step.kind, False):
                return recipe
    at = len(recipe) if step.comes_last else next_position(tuple(recipe))
    return [*recipe[:at], step, *recipe[at:]]


def _refuse_if_idle(project: Project, steps: Sequence[Step]) -> None:
    applied = set(project.applied)
    for step in steps:
        if step.writes and step not in applied and step in project.recipe:
            name = step.writes[0]
            raise InputError(
                f"{quoted(name)} is the {project.reserved.get(name, 'target')}, so a step that "
                "learns from the training rows may not change it."
            )


def _successors(old: Step, steps: Sequence[Step]) -> dict[str, str]:
    """When a step is edited, the column that takes over the roles of the one it made."""
    new = steps[0]
    if isinstance(old, Rename) and isinstance(new, Rename) and old.column != new.column:
        return {old.name: old.column, new.column: new.name}
    if not len(steps) == len(old.writes) == len(new.writes) == 1:
        return {}
    # A formula that replaced its input, or comes to, leaves that column its own roles.
    replaces = {*old.writes, *new.writes} & {*old.reads, *new.reads}
    return {} if replaces else {old.writes[0]: new.writes[0]}


def with_steps(
    project: Project, steps: Sequence[Step], replacing: int | None = None, memo: Memo | None = None
) -> Project:
    """Added, or in place of the step at that position. The result is checked, but not yet run."""
    recipe = list(project.recipe)
    if replacing is None:
        for step in steps:
            recipe = _with_step(project, recipe, step)
        names = {step.column: step.name for step in steps if isinstance(step, Rename)}
    else:
        names = _successors(recipe[replacing], steps)
        recipe[replacing : replacing + 1] = steps
    after = _renamed(replace(project, recipe=tuple(recipe)), names)
    _refuse_if_idle(after, steps)
    return _checked(project, after, steps, memo or project.memo())


def usual_scope(project: Project) -> str | None:
    """The target that a new step is tied to, so that it spares the fitted models of others."""
    target = project.choices.target
    return target if any(model.roles.target != target for model in project.models) else None


def add_steps(project: Project, steps: list[Step], progress: Progress | None = None) -> Project:
    return with_summaries(with_steps(project, steps, None, project.memo(progress)), progress)


def remove_steps(
    project: Project, positions: Sequence[int], progress: Progress | None = None
) -> Project:
    """The later first, since it may need the earlier."""
    for position in sorted(positions, reverse=True):
        step = project.recipe[position]
        after = replace(project, recipe=project.recipe[:position] + project.recipe[position + 1 :])
        names = {step.name: step.column} if isinstance(step, Rename) else {}
        project = _checked(project, _renamed(after, names), (), project.memo(progress))
    return with_summaries(project, progress)


def move_step(
    project: Project, position: int, to: int, progress: Progress | None = None
) -> Project:
    recipe = list(project.recipe)
    recipe.insert(to, recipe.pop(position))
    if not all(step.comes_last for step in recipe[next_position(tuple(recipe)) :]):
        raise InputError(
            "Resampling and keeping the best predictors come last, since they work on the "
            "finished columns."
        )
    after = replace(project, recipe=tuple(recipe))
    return with_summaries(_checked(project, after, (), project.memo(progress)), progress)


def among_predictors(project: Project, names: Sequence[str]) -> list[str]:
    """Of several selected columns, those that a step should change.

    Selecting all must not alter the target, nor turn an identifier into a likely predictor.
    """
    predictors = [name for name in names if project.role(name)[0] is Role.PREDICTOR]
    return [name for name in predictors if name not in project.reserved] or list(names)


def _same_cells(one: Table, other: Table) -> bool:
    return one.names == other.names and all(
        (a.type, a.ordered) == (b.type, b.ordered) and np.array_equal(a.values, b.values, True)
        for a, b in zip(one.columns, other.columns, strict=True)
    )


def with_source(project: Project, new: Project, progress: Progress) -> tuple[Project, list[str]]:
    """The same work on `new`, the file as read anew, and sentences on what could not be kept."""
    if _same_cells(project.source, new.source):
        return replace(project, read_options=new.read_options), []
    earlier = (
        *project.without_unused_tables().earlier,
        EarlierTable(project.title, project.source),
    )
    runs = (replace(r, earlier_table=r.earlier_table or project.title) for r in project.tuning)
    new = replace(
        project,
        title=new.title,
        source=new.source,
        read_options=new.read_options,
        recipe=(),
        choices=RoleChoices(),
        partition=Partition(),
        earlier=earlier,
        tuning=tuple(runs),
    )
    lost = []
    for step in project.recipe:
        progress.check()
        try:
            new = with_steps(new, [step], None, new.memo(progress))
        except InputError:
            lost.append(f"The step {quoted(step.describe())} no longer applies.")
    old, split, table = project.choices, replace(project.partition, dealt_for=None), new.table
    roles = [name if name in table else None for name in (old.target, old.weights, old.exposure)]
    predicts = {name: used for name, used in old.predicts.items() if name in table}
    if split.column is not None and split.column not in table:
        lost.append(f"The rows are no longer split by {quoted(split.column)}.")
        split = Partition(split.test_share, split.validation_share, split.seed)
    for use, name in (("target", old.target), ("weights", old.weights), ("exposure", old.exposure)):
        if name is not None and name not in table:
            hint = suggestion(name, table.names)
            lost.insert(0, f"This table lacks the {use} {quoted(name)}, so none is set.{hint}")
    if project.models:
        lost.append("Your models are kept as they were. Refit one to fit it to this table.")
    choices = RoleChoices(roles[0], roles[1], roles[2], predicts)
    new = replace(new, choices=choices, partition=split)
    try:
        return with_summaries(new, progress), lost
    except InputError as error:
        lost.append(f"The rows are split afresh. {error}")
        return with_summaries(replace(new, partition=Partition(seed=split.seed)), progress), lost


def with_summaries(project: Project, progress: Progress | None = None) -> Project:
    """Work out now what columns remember about themselves, so that showing them is quick."""
    project.prepare(progress := progress or Progress())
    for column in project.table.columns:
        progress.check()
        unsuitability(column)
        _ = column.missing_count
    return project

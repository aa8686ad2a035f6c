"""Changes to a project's recipe."""

from dataclasses import replace

from analysis.data.roles import unsuitability
from analysis.prepare.step import Step
from analysis.prepare.steps.columns import ChangeKind, OrderLevels
from analysis.project.project import Project


def add_steps(project: Project, steps: list[Step]) -> Project:
    for step in steps:
        step.check(project.table, project.prepared.kept)
        recipe = project.recipe
        if isinstance(step, ChangeKind | OrderLevels):
            # A column has one kind. Going back to the file's leaves no step, so no model is stale.
            recipe = tuple(
                earlier
                for earlier in recipe
                if not (
                    isinstance(earlier, ChangeKind | OrderLevels) and earlier.reads == step.reads
                )
            )
            column = replace(project, recipe=recipe).table[step.column]
            if isinstance(step, ChangeKind) and (column.kind, column.ordered) == (step.kind, False):
                project = replace(project, recipe=recipe)
                continue
        project = replace(project, recipe=(*recipe, step))
    return summarised(project)


def summarised(project: Project) -> Project:
    """Work out now what columns remember about themselves, so that showing them is quick."""
    for column in project.table.columns:
        unsuitability(column)
        _ = column.missing_count
    return project

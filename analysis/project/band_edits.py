"""Bands of a number that are kept from a chart, and can be changed there."""

from analysis.data.roles import Role
from analysis.prepare.steps.scales import Cut
from analysis.project.edits import assign_role
from analysis.project.project import Project
from analysis.project.recipe_edits import with_steps


def kept_cut(project: Project, name: str) -> Cut | None:
    """The step that cuts that column, unless a later step has changed the column's values."""
    for step in reversed(project.recipe):
        if isinstance(step, Cut) and step.column == name:
            return step
        if name in step.writes:
            break
    return None


def with_cut(project: Project, cut: Cut) -> Project:
    """New bands take the number's place as a predictor. Later ones replace them."""
    if earlier := kept_cut(project, cut.column):
        return with_steps(project, [cut], project.recipe.index(earlier))
    role, project = project.role(cut.column)[0], with_steps(project, [cut])
    return assign_role(project, [cut.column], Role.IGNORED) if role is Role.PREDICTOR else project

"""Setting up and fitting from names given in advance, as the commands and the Python API do."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from analysis.core.errors import InputError
from analysis.core.notices import Notice
from analysis.core.wording import listed, named, quoted
from analysis.data.roles import Roles
from analysis.models.protocol import Model
from analysis.project.project import Project


def with_predictors(
    project: Project, predictors: Sequence[str] | None, exclude: Sequence[str] = ()
) -> tuple[Project, Roles]:
    """None leaves them to the project. The roles have them in the order given."""
    table, predicts = project.table, project.choices.predicts
    excluded = {table[name].name: False for name in exclude}
    if predictors is not None:
        predictors = [table[name].name for name in predictors if name not in excluded]
        predicts = {name: name in predictors for name in table.names}
    project = replace(project, choices=replace(project.choices, predicts={**predicts, **excluded}))
    roles = project.roles()
    return project, roles if predictors is None else replace(roles, predictors=tuple(predictors))


def ignored_notices(project: Project, most: int = 12) -> list[Notice]:
    """On the columns that are no predictors, though the user has not said so."""
    reasons = {name: why for name in project.table.names if (why := project.role(name)[1])}
    text = listed([f"{quoted(name)} ({why})" for name, why in reasons.items()], most)
    return [Notice("ignored", f"Not used as predictors: {text}.", (*reasons,))] if reasons else []


def check_event(model: Model, event: str | None, option: str) -> None:
    """Only a fit tells which classes the usable rows have."""
    classes = model.outcome.classes
    if event is not None and (len(classes) != 2 or event not in classes):
        raise InputError(
            f"{option} must be one of the target's two classes. {quoted(model.roles.target)} has "
            f"{named(classes) or 'none'}."
        )


def check_columns(project: Project, columns: Iterable[str]) -> None:
    """A fit passes over settings for columns that are no predictors, but a mistyped one stops."""
    for name in columns:
        project.table[name]

"""Adding a model that is made of others in the project, as they stand."""

from collections.abc import Sequence

from analysis.core.progress import Progress
from analysis.evaluate.refitting import combined
from analysis.evaluate.scoreboard import same_rows
from analysis.models.protocol import Model
from analysis.project import edits
from analysis.project.project import Project


def with_its_baseline(project: Project, model: Model, progress: Progress) -> list[Model]:
    """With none, if the project's recipe gives other rows than the model has."""
    return [x for x in edits.with_baseline(project, model, progress) if same_rows(x, model)]


def combine(
    project: Project, kind: str, names: Sequence[str], progress: Progress, baseline: bool = True
) -> list[Model]:
    """The new model last. One that is out of date gets no baseline."""
    model = combined(kind, [project.model(name) for name in names])
    if not baseline or project.staleness(model):
        return [model]
    return with_its_baseline(project, model, progress)


def add_with_roles(project: Project, models: list[Model]) -> Project:
    """The next fit then has the last one's target and roles, and so can be compared with it."""
    project = edits.add_models(project, models)
    return edits.select(project, str(project.selected))

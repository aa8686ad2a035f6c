"""Finding the best model of a project's target, and adding what was fitted on the way."""

from dataclasses import replace

from analysis.core.progress import Progress
from analysis.data.roles import Roles
from analysis.evaluate.scoreboard import Measure
from analysis.models.fitting import Request, for_event, training_data
from analysis.models.protocol import Model
from analysis.models.training import TrainingData
from analysis.project.edits import add_models, put_model
from analysis.project.project import Project
from analysis.tuning.best_model import BestModelSearch, Finding
from analysis.tuning.time_limit import TimeLimit


def find_best(project: Project, roles: Roles, limit: TimeLimit, progress: Progress) -> Finding:
    def prepare(kind: str) -> tuple[Request, TrainingData]:
        request = for_event(Request(kind, roles, {}), project.events.get(roles.target))
        return request, training_data(project.source, project.recipe, project.partition, request)

    def judged(model: Model) -> tuple[Model, Measure]:
        added = add_models(project, [model])
        joined = added.model(str(added.selected))
        # A baseline would come back as the project's own, if that has one.
        own = replace(joined, name=model.name) if model.predictors else model
        return own, added.measure(joined)

    return BestModelSearch(prepare, judged, limit, progress).run()


def with_finding(project: Project, finding: Finding) -> Project:
    """The most accurate model is selected, and carries the verdict."""
    names = {}
    for model in finding.models:
        project = add_models(project, [model])
        names[model.name] = str(project.selected)
    if finding.verdict is None:
        return project
    best = project.model(str(project.selected))
    return put_model(project, replace(best, notices=(finding.verdict.notice(names), *best.notices)))

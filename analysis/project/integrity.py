"""Checking that a project from a file holds together, before anything relies on it."""

import math
from dataclasses import astuple

import numpy as np

from analysis.core.progress import Progress
from analysis.core.settings import complete
from analysis.explain.what_if import case_table
from analysis.models.protocol import Model
from analysis.models.registry import family_of
from analysis.models.scoring import score
from analysis.models.training import target_of
from analysis.prepare.partition import Part
from analysis.prepare.recipe import apply_recipe
from analysis.project.project import Project


class BrokenModel(ValueError):
    def __init__(self, name: str) -> None:
        super().__init__(f"{name} does not hold together")
        self.name = name


def _holds_indices(array: np.ndarray, limit: int) -> bool:
    return array.ndim == 1 and array.dtype.kind == "i" and 0 <= array.min() <= array.max() < limit


def _fits_its_rows(model: Model, row_count: int) -> bool:
    classes = (len(model.outcome.classes),) if model.outcome.classes else ()
    if not (_holds_indices(model.parts, len(Part)) and _holds_indices(model.rows, row_count)):
        return False
    shapes = (
        (model.out_of_fold, (int(np.sum(model.parts == Part.TRAIN)), *classes)),
        (model.fitted.out_of_bag, (len(model.rows), *classes)),
        (model.correction, classes),
    )
    return (
        len(model.parts) == row_count
        and bool(np.all(model.parts[model.rows] == Part.TRAIN))
        and all(a is None or (a.shape, a.dtype.kind) == (shape, "f") for a, shape in shapes)
    )


def _check_model(model: Model) -> None:
    family, source = family_of(model.kind), model.source
    model.fitted.check(model.predictors, model.outcome)
    if not (
        isinstance(model.fitted, family.fitted_types)
        and isinstance(model.fitted.automatic, family.fitted_type)
        and complete(family.settings, model.settings).keys() == model.settings.keys()
        and _fits_its_rows(model, len(model.parts) if source is None else source.row_count)
        and model.event in (0, 1)
        and all(map(math.isfinite, (model.cutoff, *astuple(model.costs))))
    ):
        raise ValueError("it does not fit its table")
    # The arrays are safe for the kernels now, and a trial finds whatever else is amiss.
    if source is None:
        score(model, case_table(model, {}))
    else:
        rows = source.take(model.rows[:2])
        score(model, rows)
        target_of(apply_recipe(model.recipe, rows), model.roles, model.outcome)


def check_project(project: Project, progress: Progress) -> None:
    """Raises an error of any kind if it does not."""
    names, choices = [model.name for model in project.models], project.choices
    named = {project.selected, *project.versions, *project.versions.values()}
    if len(set(names)) < len(names) or not named <= {None, *names}:
        raise ValueError("the models' names do not fit together")
    table = project.table
    if any(
        name is not None and name not in table
        for name in (choices.target, choices.weights, choices.exposure)
    ):
        raise ValueError("a role names a column that is not there")
    for model in project.models:
        progress.check()
        try:
            _check_model(model)
        except MemoryError:
            raise
        except Exception as error:
            raise BrokenModel(model.name) from error
    for run in project.tuning:
        run.check()

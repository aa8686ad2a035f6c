"""A fitted regression put back on the rows that it was fitted to."""

from dataclasses import dataclass

import numpy as np

from analysis.core.progress import Progress
from analysis.data.table import Table
from analysis.evaluate.refitting import data_of
from analysis.families.regression.fitted import FittedGlm
from analysis.families.regression.likelihood import Likelihood, Point
from analysis.families.regression.problem import likelihood_of
from analysis.families.regression.results.coefficients import linear
from analysis.models.protocol import Model
from analysis.prepare.encoding import encode


@dataclass(frozen=True, eq=False)
class Study:
    likelihood: Likelihood
    point: Point
    columns: np.ndarray  # those with a coefficient
    rows: np.ndarray  # of the table, without those that have no weight


def study_of(model: Model, source: Table, progress: Progress) -> Study:
    fitted = linear(model)
    data = data_of(model, source)
    rows = model.rows[data.target_at(model.rows).weight > 0]
    progress.check()
    values, form = encode(model.predictors, data.table, rows), fitted.form
    target = data.target_at(rows)
    likelihood = likelihood_of(form, fitted.distribution, fitted.basis, values, target, progress)
    point = likelihood.at(likelihood.design.centred(form.coefficients).ravel())
    used = fitted.in_model if isinstance(fitted, FittedGlm) else form.coefficients != 0
    return Study(likelihood, point, np.union1d([0], np.flatnonzero(used.any(axis=0))), rows)

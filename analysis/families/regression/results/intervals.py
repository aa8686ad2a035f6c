"""Least squares' exact intervals for a new row and for its mean, as R's `predict.lm` gives."""

from collections.abc import Callable
from functools import partial

import numpy as np

from analysis.core.one_thread import one_blas_thread
from analysis.core.progress import Progress
from analysis.families.regression.design import Design
from analysis.families.regression.fitted import FittedGlm
from analysis.families.regression.results.study import study_of
from analysis.models.protocol import Margins, Model


def _is_least_squares(model: Model) -> bool:
    """With no weights, since a new row's variance would need its own."""
    fitted, roles = model.fitted, model.roles
    if not isinstance(fitted, FittedGlm) or fitted.form.tables or roles.weights or roles.exposure:
        return False
    is_plain = (fitted.distribution.name, fitted.form.link) == ("gaussian", "identity")
    return is_plain and fitted.figures.residual_df > 0


@one_blas_thread()
def _margins(model: Model, level: float, progress: Progress) -> Margins:
    from scipy.special import stdtrit

    assert isinstance(model.fitted, FittedGlm)
    form, figures = model.fitted.form, model.fitted.figures
    study = study_of(model, model.data, progress)
    width, centring = study.likelihood.design.width, study.likelihood.design.intercept_weights
    unscaled = np.zeros((width, width))
    unscaled[np.ix_(*[study.columns] * 2)] = study.likelihood.covariance(study.point, study.columns)
    scale = stdtrit(figures.residual_df, (1 + level) / 2) * np.sqrt(figures.dispersion)

    @one_blas_thread()
    def margins(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        design, covariance = Design(form.terms, values, form.fills, Progress()), unscaled.copy()
        shift = centring - design.intercept_weights  # each design is centred on its own rows
        covariance[0] += shift @ covariance
        covariance[:, 0] += covariance @ shift
        leverage = np.maximum(design.quadratic_forms(covariance), 0)
        return scale * np.sqrt(1 + leverage), scale * np.sqrt(leverage)

    return margins


def exact_margins(model: Model) -> Callable[[float, Progress], Margins] | None:
    return partial(_margins, model) if _is_least_squares(model) else None

"""The kinds of regression that a user can choose."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

from analysis.core.progress import Progress
from analysis.core.settings import Values
from analysis.families.regression import settings
from analysis.families.regression.code import regression_predictions
from analysis.families.regression.elastic_net import fit_elastic_net
from analysis.families.regression.factors.editing import EDITING
from analysis.families.regression.fitted import FittedGlm, FittedNet
from analysis.families.regression.glm import OVERDISPERSION, SEPARATION, fit_glm
from analysis.families.regression.report import regression_report
from analysis.families.regression.results.intervals import exact_margins
from analysis.families.regression.tree_terms import mark_terms_from_a_tree, repeats_in_folds
from analysis.families.regression.warm_up import warm_up
from analysis.models.protocol import Family, Fit, Variant
from analysis.models.training import Task, TrainingData


def _from_format_1(model: dict[str, Any]) -> None:
    """Its notices had no codes. These two have remedies, and began with their names."""
    for notice in model["notices"]:
        if (code := notice["text"].partition(":")[0].lower()) in (OVERDISPERSION, SEPARATION):
            notice["code"] = code
    if model["kind"] == "glm":
        mark_terms_from_a_tree(model)


_regression = partial(
    Family,
    pane="regression",
    warm_up=warm_up,
    named_levels=settings.named_levels,
    repeats_in_folds=repeats_in_folds,
    code=regression_predictions,
    has_ratings=True,
    editing=EDITING,
    exact_margins=exact_margins,
    report=regression_report,
    from_format_1=_from_format_1,
)


def _glm_of(family: str) -> Callable[[TrainingData, Values, Progress], Fit]:
    return lambda data, given, progress: fit_glm(data, {**given, "family": family}, progress)


LINEAR = _regression(
    "linear",
    "Linear and multiple regression",
    "Linear",
    "A number as a weighted sum of one predictor or several, by least squares.",
    settings.LINEAR,
    _glm_of("gaussian"),
    FittedGlm,
    task=lambda _settings: Task.NUMBER,
    suits=lambda outcome: not outcome.classes,
)
POLYNOMIAL = replace(
    LINEAR,
    kind="polynomial",
    title="Polynomial regression",
    short_title="Polynomial",
    summary="Linear regression with the powers of each number, so that it can follow a curve.",
    settings=(settings.DEGREE, *settings.LINEAR),
)
LOGISTIC = _regression(
    "logistic",
    "Logistic and multinomial regression",
    "Logistic",
    "The odds of a class as a product of one factor per predictor. Multinomial for three or more.",
    settings.LOGISTIC,
    _glm_of(settings.AUTO),
    FittedGlm,
    suits=lambda outcome: bool(outcome.classes),
)
GLM = _regression(
    "glm",
    "Generalised linear model (GLM)",
    "GLM",
    "Regression for classes, counts and skewed amounts, with a family and a link of your choice.",
    settings.GLM,
    fit_glm,
    FittedGlm,
    task=settings.task_of,
)
ELASTIC_NET = _regression(
    "elastic_net",
    "Ridge, lasso and elastic net",
    "Elastic net",
    "Regression that shrinks its coefficients, which suits many or correlated predictors.",
    settings.NET,
    fit_elastic_net,
    FittedNet,
    task=settings.task_of,
    variants=(
        Variant(
            "Lasso",
            "Lasso",
            "Shrinks the coefficients, some to zero. It picks a few of many predictors.",
            {"alpha": 1},
        ),
        Variant(
            "Ridge",
            "Ridge",
            "Shrinks all the coefficients, and drops none. It suits correlated predictors.",
            {"alpha": 0},
        ),
        Variant(
            "Elastic net",
            "Elastic net",
            "Between the lasso and ridge. It keeps or drops correlated predictors together.",
            {"alpha": 0.5},
        ),
    ),
)
REGRESSIONS = (LINEAR, POLYNOMIAL, LOGISTIC, GLM, ELASTIC_NET)

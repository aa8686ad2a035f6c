"""The kinds of regression that a user can choose."""

from collections.abc import Callable

from analysis.core.progress import Progress
from analysis.core.settings import Values
from analysis.families.regression import settings
from analysis.families.regression.elastic_net import fit_elastic_net
from analysis.families.regression.fitted import FittedGlm, FittedNet
from analysis.families.regression.glm import fit_glm
from analysis.models.protocol import Family, Fit
from analysis.models.training import Task, TrainingData

PANE = "regression"


def _glm_of(family: str) -> Callable[[TrainingData, Values, Progress], Fit]:
    return lambda data, given, progress: fit_glm(data, {**given, "family": family}, progress)


LINEAR = Family(
    "linear",
    "Linear and multiple regression",
    "Linear",
    "A number as a weighted sum of one predictor or several, by least squares.",
    settings.LINEAR,
    _glm_of("gaussian"),
    FittedGlm,
    task=lambda _settings: Task.NUMBER,
    suits=lambda outcome: not outcome.classes,
    pane=PANE,
)
POLYNOMIAL = Family(
    "polynomial",
    "Polynomial regression",
    "Polynomial",
    "Linear regression with the powers of each number, so that it can follow a curve.",
    (settings.DEGREE, *settings.LINEAR),
    LINEAR.fit,
    FittedGlm,
    task=LINEAR.task,
    suits=LINEAR.suits,
    pane=PANE,
)
LOGISTIC = Family(
    "logistic",
    "Logistic and multinomial regression",
    "Logistic",
    "The odds of a class as a product of one factor per predictor. Multinomial for three or more.",
    settings.LOGISTIC,
    _glm_of(settings.AUTO),
    FittedGlm,
    suits=lambda outcome: bool(outcome.classes),
    pane=PANE,
)
GLM = Family(
    "glm",
    "Generalised linear model (GLM)",
    "GLM",
    "Regression for classes, counts and skewed amounts, with a family and a link of your choice.",
    settings.GLM,
    fit_glm,
    FittedGlm,
    task=settings.task_of,
    pane=PANE,
)
ELASTIC_NET = Family(
    "elastic_net",
    "Ridge, lasso and elastic net",
    "Elastic net",
    "Regression that shrinks its coefficients, which suits many or correlated predictors.",
    settings.NET,
    fit_elastic_net,
    FittedNet,
    task=settings.task_of,
    suits=lambda outcome: len(outcome.classes) <= 2,
    pane=PANE,
)
REGRESSIONS = (LINEAR, POLYNOMIAL, LOGISTIC, GLM, ELASTIC_NET)

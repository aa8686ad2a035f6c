"""The settings of the regressions."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from analysis.core.settings import Choice, Integer, Real, RealOrChoice, Structured, Value, Values
from analysis.families.regression.distributions import TRAITS
from analysis.families.regression.formula import EVERY, MOST_DEGREE, parse_formula
from analysis.families.regression.links import LINKS
from analysis.families.regression.tree_terms import ORIGIN, Origin
from analysis.models.protocol import EVENT_SETTING
from analysis.models.training import Task

AUTO = "auto"
NET_FAMILIES = ("gaussian", "binomial", "poisson", "gamma", "tweedie")  # those of one equation
PENALISED_FAMILIES = tuple(name for name in TRAITS if name in (*NET_FAMILIES, "multinomial"))


@dataclass(frozen=True)
class Terms(Structured):
    def parse(self, value: Value) -> Value:
        parse_formula(str(value))
        return str(value)

    def in_words(self, value: Value) -> str:
        """A formula's dot stands for every predictor."""
        return re.sub(r"^\s*\.(?=\s|[-+]|$)", "every predictor", super().in_words(value))


@dataclass(frozen=True)
class FromTree(Structured):
    def parse(self, value: Value) -> Value:
        return Origin.read(str(value)).text if value else ""

    def shown(self, value: Value) -> Value:
        return Origin.read(str(value)).name if value else ""


def _family(names: Iterable[str]) -> Choice:
    return Choice(
        "family",
        "Family",
        AUTO,
        "How the target varies around its mean. By default binomial or multinomial for classes, "
        "Poisson for counts with an exposure, Tweedie for amounts with one, and otherwise "
        "Gaussian.",
        {AUTO: "From the target"} | {name: TRAITS[name].title for name in names},
    )


def task_of(settings: Values) -> Task:
    if settings["family"] in (AUTO, "binomial", "multinomial"):
        return Task.AUTO
    return Task.COUNT if TRAITS[settings["family"]].for_counts else Task.NUMBER


def named_levels(settings: Values) -> dict[str, frozenset[str]]:
    named: dict[str, frozenset[str]] = {}
    for product in parse_formula(settings["terms"]).products:
        for use in product:
            named[use.column] = named.get(use.column, frozenset()).union(*use.arguments)
    return named


def _has_link(link: str, values: Values) -> bool:
    return AUTO in (link, values["family"]) or link in TRAITS[values["family"]].links


TERMS = Terms(
    "terms",
    "Terms",
    EVERY,
    "Such as “. + a:b + poly(x, 2) + spline(x, 4) + bands(x, 30, 50) + levels(c, A|B, C) + "
    "base(c, A) + omit(x)”. The dot is a main effect for every other predictor.",
)
FROM_TREE = FromTree(
    ORIGIN, "Made from", "", "The tree that gave the terms, which each fold grows again."
)
OFFSET = Structured("offset", "Offset", "", "A predictor whose coefficient is fixed at 1.")
EVENT = Structured(
    EVENT_SETTING,
    "Modelled class",
    "",
    "Of two classes, the one whose probability the link describes.",
)
MISSING = Choice(
    "missing",
    "Missing predictors",
    "impute",
    "Fill them with the training rows' median or most frequent level, or drop those rows.",
    {"impute": "Impute", "drop": "Drop the rows"},
    advanced=True,
)
SEPARATION = Choice(
    "separation",
    "If the classes separate",
    "ridge",
    "When the predictors tell the classes apart perfectly, no coefficients are best. "
    "A light ridge penalty keeps them finite, but gives no p-values.",
    {"ridge": "Say so, and add a light ridge penalty", "stop": "Stop"},
    advanced=True,
    for_classes=True,
)
DEGREE = Integer(
    "degree",
    "Degree",
    2,
    "The highest power of each number.",
    1,
    MOST_DEGREE,
    search=(1, 2, 3, 4),
    restrains="lower",
)
POWER = Real(
    "power",
    "Variance power",
    1.5,
    "Tweedie's variance is the mean to this power. Below 2 it allows exact zeros.",
    1,
    5,
    applies=lambda values: values["family"] == "tweedie",
)
ESTIMABLE_POWER = RealOrChoice(
    POWER.name,
    POWER.label,
    POWER.default,
    f"{POWER.help} With auto it is estimated between 1 and 2, by profile likelihood.",
    POWER.low,
    POWER.high,
    {AUTO: "Estimate it"},
    applies=POWER.applies,
)
LINEAR = (
    Choice(
        "stepwise",
        "Stepwise",
        "none",
        "Add or drop one term at a time while that improves the criterion. "
        "Both ways starts from all the terms.",
        {"none": "None", "forward": "Forward", "backward": "Backward", "both": "Both ways"},
        restrains="turn on",
    ),
    Choice(
        "penalty",
        "Criterion",
        "aic",
        "AIC charges 2 for a coefficient. BIC charges the log of the rows, and keeps fewer.",
        {"aic": "AIC", "bic": "BIC"},
        applies=lambda values: values["stepwise"] != "none",
    ),
    Choice(
        "moves",
        "Each step moves",
        "terms",
        "A category as a whole, or one level at a time. A dropped level joins the base.",
        {"terms": "Whole terms", "levels": "Single levels"},
        applies=lambda values: values["stepwise"] != "none",
    ),
    MISSING,
    TERMS,
    FROM_TREE,
    OFFSET,
)
LOGISTIC = (*LINEAR, SEPARATION, EVENT)
GLM = (
    _family(TRAITS),
    Choice(
        "link",
        "Link",
        AUTO,
        "The function of the mean that the terms add up to. By default identity for Gaussian, "
        "logit for classes, and otherwise log.",
        {AUTO: "The family's usual"} | {name: link.title for name, link in LINKS.items()},
        offers=_has_link,
    ),
    ESTIMABLE_POWER,
    *LOGISTIC,
)
NET = (
    _family(PENALISED_FAMILIES),
    POWER,
    Real(
        "alpha",
        "Lasso share (alpha)",
        1.0,
        "1 is the lasso, which sets coefficients to zero. 0 is ridge, which only shrinks them.",
        0,
        1,
        search=(0.0, 0.25, 0.5, 0.75, 1.0),
        restrains="raise",
    ),
    RealOrChoice(
        "lambda",
        "Penalty (lambda)",
        "cv_min",
        "How strongly the coefficients shrink. You can drag it after the fit.",
        options={"cv_min": "Least CV error", "cv_1se": "Within 1 SE of that"},
        restrains="raise",
    ),
    Integer("folds", "Folds", 10, "For cross-validation. 0 skips it.", 0, 1000, advanced=True),
    MISSING,
    TERMS,
    FROM_TREE,
    OFFSET,
)

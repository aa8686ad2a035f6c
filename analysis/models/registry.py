"""Finds a family by its name. A new one is a module in `analysis.families` and a line here."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from importlib import import_module

from analysis.core.errors import InputError
from analysis.core.wording import listed, quoted
from analysis.models.many_levels import with_many_levels
from analysis.models.protocol import Family, Fitted

BASELINE_KIND = "baseline"
# In the order in which they are offered. The module declares the kind under its name in capitals.
_MODULES = {
    "tree": "tree.family",
    "chaid": "tree.family",
    "linear": "regression.family",
    "polynomial": "regression.family",
    "logistic": "regression.family",
    "glm": "regression.family",
    "elastic_net": "regression.family",
    "additive": "additive.family",
    "scorecard": "scorecard.family",
    "frequency_severity": "pricing.family",
    "forest": "ensembles.forest",
    "bagging": "ensembles.forest",
    "boosting": "ensembles.boosting",
    "adaboost": "ensembles.adaboost",
    "voting": "ensembles.combined",
    "stacking": "ensembles.combined",
    "svm": "svm",
    "knn": "knn",
    "naive_bayes": "naive_bayes",
    "lda": "discriminants",
    "qda": "discriminants",
    "neural_net": "neural_net",
    "previous": "baselines",
    BASELINE_KIND: "baselines",
}
KINDS = tuple(_MODULES)


@cache
def family_of(kind: str) -> Family:
    """Loaded when first asked for, so a family may itself ask for others."""
    if kind not in _MODULES:
        known = listed(KINDS, len(KINDS))
        raise InputError(f"There is no model {quoted(kind)}. The models are {known}.")
    family: Family = getattr(import_module(f"analysis.families.{_MODULES[kind]}"), kind.upper())
    if not family.uses_predictors:
        return family
    return replace(family, settings=with_many_levels(family.settings))


def families() -> Iterator[Family]:
    return map(family_of, KINDS)


def fitted_type(tag: str) -> type[Fitted]:
    """Families are loaded until it is found. Nearly every project has a baseline."""
    for kind in (BASELINE_KIND, *KINDS):
        for each in family_of(kind).fitted_types:
            if each.tag == tag:
                return each
    raise KeyError(tag)

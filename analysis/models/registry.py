"""Every family of models. A new one is a module and a line here."""

from dataclasses import replace

from analysis.core.errors import InputError
from analysis.core.wording import listed, quoted
from analysis.models.baseline import BASELINE
from analysis.models.ensembles import ENSEMBLES
from analysis.models.many_levels import with_many_levels
from analysis.models.protocol import Family
from analysis.models.regression import REGRESSIONS
from analysis.models.tree_fitting import TREE

FAMILIES = {
    each.kind: replace(each, settings=with_many_levels(each.settings))
    if each.uses_predictors
    else each
    for each in (TREE, *REGRESSIONS, *ENSEMBLES, BASELINE)
}


def family_of(kind: str) -> Family:
    if kind not in FAMILIES:
        known = listed(list(FAMILIES), len(FAMILIES))
        raise InputError(f"There is no model {quoted(kind)}. The models are {known}.")
    return FAMILIES[kind]

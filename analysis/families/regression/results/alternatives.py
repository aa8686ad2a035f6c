"""Fits one step from a regression: another link or family, a selection, a penalty."""

from collections.abc import Iterator

from analysis.core.notices import Notice
from analysis.core.settings import Value
from analysis.families.regression.coding import expand
from analysis.families.regression.distributions import TRAITS
from analysis.families.regression.family import ELASTIC_NET, GLM, POLYNOMIAL
from analysis.families.regression.fitted import FittedGlm
from analysis.families.regression.formula import Formula, parse_formula
from analysis.families.regression.glm import OVERDISPERSION, SEPARATION
from analysis.families.regression.links import LINKS
from analysis.families.regression.results.coefficients import linear
from analysis.families.regression.settings import AUTO, PENALISED_FAMILIES
from analysis.models.fitting import Request
from analysis.models.protocol import Model
from analysis.models.registry import family_of
from analysis.models.training import AMOUNTS_POWER

Alternatives = dict[str, Request]
_LASSO, _RIDGE = ("Lasso", 1.0), ("Ridge", 0.0)
_KIN = (
    ("poisson", "quasi_poisson", "negative_binomial"),
    ("gamma", "inverse_gaussian"),
)


def _request(model: Model, kind: str, **changes: Value) -> Request:
    fitted, settings = linear(model), dict(model.settings)
    if model.kind == POLYNOMIAL.kind != kind:
        free = [each for each in model.predictors if each.name != settings["offset"]]
        products = expand(parse_formula(str(settings["terms"])), free, int(settings["degree"]))
        settings["terms"] = Formula(tuple(products), every=False).text
    settings |= {"family": fitted.distribution.name, "link": fitted.form.link} | changes
    if kind == ELASTIC_NET.kind and settings.get("power") == AUTO:  # which it cannot estimate
        settings["power"] = fitted.distribution.parameter or AMOUNTS_POWER
    known = {setting.name for setting in family_of(kind).settings}
    given = {name: value for name, value in settings.items() if name in known}
    return Request(kind, model.roles, given, model.outcome.task)


def _other_families(model: Model) -> Alternatives:
    name = linear(model).distribution.name
    kin = next((group for group in _KIN if name in group), ())
    return {
        TRAITS[other].title: _request(model, GLM.kind, family=other, link="auto")
        for other in kin
        if other != name
    }


def _penalised(model: Model, alphas: tuple[tuple[str, float], ...]) -> Alternatives:
    fitted = linear(model)
    usual_link = fitted.distribution.traits.links[0]
    return {
        title: _request(model, ELASTIC_NET.kind, alpha=alpha, **{"lambda": "cv_min"}, folds=10)
        for title, alpha in alphas
        if fitted.distribution.name in PENALISED_FAMILIES and fitted.form.link == usual_link
    }


def alternatives(model: Model) -> Iterator[Alternatives]:
    """In groups, for a menu."""
    fitted = linear(model)
    traits, link = fitted.distribution.traits, fitted.form.link
    if isinstance(fitted, FittedGlm):
        yield {
            f"{LINKS[other].title} link": _request(model, GLM.kind, link=other)
            for other in traits.links
            if other != link
        }
        yield _other_families(model)
        yield {
            f"{direction.capitalize()} AIC on {unit}": _request(
                model, model.kind, stepwise=direction, penalty="aic", moves=moves
            )
            for direction in ("backward", "forward")
            for moves, unit in (("terms", "whole terms"), ("levels", "single levels"))
        }
    else:
        yield {"GLM with no penalty": _request(model, GLM.kind)}
    if penalised := _penalised(model, (_LASSO, ("Elastic net", 0.5), _RIDGE)):
        yield penalised


def remedies(model: Model, notice: Notice) -> Alternatives:
    """The fits that one of the model's notices suggests."""
    fitted = linear(model)
    if isinstance(fitted, FittedGlm) and notice.code == OVERDISPERSION:
        return _other_families(model)
    if notice.code == SEPARATION:
        return _penalised(model, (_LASSO, _RIDGE))
    return {}

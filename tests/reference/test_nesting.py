"""Tests of nested GLMs against R's anova, which nesting.R ran, and pairs that have no test."""

import json
import math
from dataclasses import replace

import pytest
from pytest import approx

from analysis.core.progress import Progress
from analysis.families.regression.results.nesting import contrast
from analysis.prepare.partition import Partition
from analysis.prepare.steps.levels import MergeLevels
from tests.reference.test_regression import HERE, TABLE
from tests.tables import fit

ANSWERS = json.loads((HERE / "nesting.json").read_text("utf-8"))
POISSON, WEIGHTED = {"family": "poisson"}, {"weights": "weight"}
COASTS = (MergeLevels("region", ("R1", "R2")), MergeLevels("region", ("R3", "R4", "R5")))
# The target, what the two share, and each one's predictors with its own settings.
PAIRS = {
    "added": ("claims", {"exposure": "exposure"}, ("x", {}), ("x plan", {"terms": "x * plan"})),
    "merged": ("yes", {}, ("x region", {"recipe": COASTS}), ("x region", {})),
    "bands": (
        "claims",
        POISSON,
        ("small", {"terms": "bands(small, 4.5)"}),
        ("small", {"terms": "bands(small, 2.5, 4.5, 7.5)"}),
    ),
    "offset": ("claims", POISSON, ("x prior", {"offset": "prior"}), ("x prior", {})),
    "aliased": ("yes", {}, ("twice", {}), ("x small twice", {})),
    "spline": ("cost", WEIGHTED | {"family": "gamma"}, ("x", {}), ("x", {"terms": "spline(x, 4)"})),
    "polynomial": ("amount", WEIGHTED, ("year", {}), ("year", {"terms": "poly(year, 3)"})),
    "quasi": ("visits", WEIGHTED | {"family": "quasi_poisson"}, ("x", {}), ("x region", {})),
    "tweedie": ("loss", WEIGHTED | {"family": "tweedie"}, ("x", {}), ("x region", {})),
    "negative_binomial": ("visits", {"family": "negative_binomial"}, ("x", {}), ("x region", {})),
    "multinomial": ("grade", {}, ("x", {}), ("x plan", {})),
}


def glm(predictors, target="claims", **settings):
    return fit(TABLE, target, "glm", predictors=predictors.split(), **settings)


@pytest.mark.parametrize("name", PAIRS)
def test_nested_glms_are_tested_as_by_anova(name):
    target, shared, *both = PAIRS[name]
    small, large = (glm(columns, target, **shared, **own) for columns, own in both)
    small, large = replace(small, name="Small"), replace(large, name="Large")
    for pair in ((small, large), (large, small)):
        found = contrast(*pair, Progress())
        assert [found.df, found.statistic, found.p_value] == approx(ANSWERS[name], 1e-4)
        assert found.verdict.startswith("Small is nested in Large")


@pytest.mark.parametrize(
    ("predictors", "settings", "why"),
    [
        ("x plan region", {}, "neither is a special case"),
        ("x small", {"terms": "x + bands(small, 2.5, 5.5)"}, "neither is a special case"),
        ("x small prior", {"terms": "x + bands(small, 4.5)", "offset": "prior"}, "neither is"),
        ("x small", {"terms": "x + bands(small, 4.2)"}, "they are the same model"),
        ("x", {"family": "quasi_poisson"}, "its family is Quasi-Poisson"),
        ("small", {"link": "sqrt"}, "square root link"),
        ("x", {"exposure": "exposure"}, "other exposures"),
        ("x", WEIGHTED, "other weights"),
        ("x", {"partition": Partition()}, "other rows"),
        ("holes", {"missing": "drop"}, "other rows"),
    ],
)
def test_a_pair_with_no_test_is_told_why(predictors, settings, why):
    model = glm("x small", terms="x + bands(small, 4.5)", **POISSON)
    found = contrast(model, glm(predictors, **POISSON | settings), Progress())
    assert why in found.verdict and math.isnan(found.p_value)


def test_the_terms_that_differ_are_named():
    other = glm("x plan", terms="poly(x, 2) + plan")
    changes = contrast(glm("x region"), other, Progress()).changes
    assert changes == "It adds plan; it lacks region; it has another form of x."

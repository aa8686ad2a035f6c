"""`fit` for regressions, on the synthetic table that R also fitted."""

import json

import pytest
from pytest import approx

from analysis.cli import main
from tests.reference.test_regression import ANSWERS, HERE, USUAL

FIT = ["fit", str(HERE / "regression.csv"), "--model", "glm", "--test-share", "0"]
FIT += ["--target", "yes", "--predictors", ",".join(USUAL), "--set", "link=cloglog", "--json"]


def test_the_report_has_the_figures_of_r(capsys):
    assert main(FIT) == 0
    report, case = json.loads(capsys.readouterr().out), ANSWERS["glms"]["cloglog"]
    assert (report["deviance"], report["aic"]) == approx((case["deviance"], case["aic"]))
    slope = report["coefficients"][1]
    assert slope["term"] == "x"
    assert [slope["estimate"], slope["std_error"]] == approx(case["coefficients"]["x"][:2], 1e-4)


@pytest.mark.parametrize("option", [["--event", "no"], ["--set", "event=no"]])
def test_the_event_is_the_class_that_the_link_describes(capsys, option):
    assert main([*FIT, *option]) == 0
    report = json.loads(capsys.readouterr().out)
    assert report["modelled_class"] == report["event"] == "no"
    assert report["deviance"] != approx(ANSWERS["glms"]["cloglog"]["deviance"])


def test_a_mistyped_term_is_an_error(capsys):
    assert main([*FIT, "--set", "terms=. + x:plann"]) == 2
    assert "Did you mean “plan”" in capsys.readouterr().err

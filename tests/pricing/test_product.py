"""Frequency × severity is its two models multiplied, wherever it goes."""

import json
import shutil
import sqlite3
import subprocess
import sys
from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from python_calamine import CalamineWorkbook

import analysis as lw
from analysis import steps
from analysis.cli import main
from analysis.core.progress import Progress
from analysis.evaluate import refitting
from analysis.evaluate.scoreboard import same_rows
from analysis.export.code.python import as_python
from analysis.export.code.sql import SQLITE
from analysis.export.code.workbook import has_rating_table, write_rating_table
from analysis.export.report.contents import compose
from analysis.export.script import as_script
from analysis.models.out_of_fold import FOLDS
from analysis.models.scoring import score
from analysis.prepare.partition import Part
from analysis.project.severity import likely_pairs
from tests.export.conftest import _spoilt
from tests.export.test_code import check, query, rating_rows, raw_rows, without_results
from tests.pricing.policies import policies
from tests.tables import predict

pytestmark = pytest.mark.filterwarnings("ignore::analysis.NoticeWarning")
KIND, FRAME, FEW = "frequency_severity", policies(), ["area", "band"]


def product(project, predictors=FEW, kind="glm", **settings):
    frequency = project.fit(kind, "claims", exposure="years", predictors=predictors, **settings)
    severity = project.fit_severity("cost", "claims")
    return project.fit(KIND, frequency=frequency, severity=severity)


def codes(model):
    return {notice.code for notice in model.notices}


def unlike_parts():
    """They differ in kinds, learned steps, fills, pooled levels, base levels and band edges."""
    project = lw.read(FRAME).add_steps(steps.Impute("age", "mean"), steps.Bin("value", 3))
    names = [name for name in project.table if name not in ("years", "claims", "cost")]
    project.fit("glm", "claims", exposure="years", predictors=names, terms=". + bands(age, 30)")
    project.add_steps(steps.ChangeKind("band", "category"))
    project.fit_severity("cost", "claims")
    severity = project.fit("glm", family="gamma", terms=". + bands(age, 45, 60) + base(area, C)")
    return project, project.fit(KIND, frequency="GLM 1", severity=severity), severity


@cache
def case(name):
    if name == "unlike":
        return unlike_parts()[1]._model
    project = lw.read(FRAME.assign(cost=FRAME.cost.where(FRAME.index % 9 > 0, 0)))
    if name == "from roles":
        with pytest.raises(lw.InputError, match="cannot be a predictor"):
            project.fit(KIND, "cost", exposure="years", claims="claims")
        return project.fit(KIND, "cost", exposure="years", exclude="claims", claims="claims")._model
    more = {"terms": ". + area:band + spline(value, 3)"} if name == "glm" else {}
    return product(project, ["area", "band", "town", "value"], name, **more)._model


def test_it_is_statsmodels_poisson_times_its_weighted_gamma(tmp_path, capsys):
    frame = FRAME.dropna(subset="area")
    claimed = frame[frame.claims > 0]
    counts = smf.glm(
        "claims ~ area + band", frame, family=sm.families.Poisson(), exposure=frame.years
    ).fit(tol=1e-13)
    gamma = sm.families.Gamma(sm.families.links.Log())
    sizes = smf.glm(
        "I(cost / claims) ~ area + band", claimed, family=gamma, var_weights=claimed.claims
    ).fit(tol=1e-13)
    expected = counts.fittedvalues * sizes.predict(frame)
    final = product(lw.read(frame)).refit_on_all_rows()
    np.testing.assert_allclose(final.predict().prediction, expected, 1e-6)
    frame.to_csv(file := tmp_path / "policies.csv", index=False)
    options = "--target cost --exposure years --predictors area,band --test-share 0 --json"
    saved = str(tmp_path / "p.leafwise")
    main(
        [
            "fit",
            str(file),
            "--model",
            KIND,
            "--set",
            "claims=claims",
            "--save",
            saved,
            *options.split(),
        ]
    )
    assert json.loads(capsys.readouterr().out)["severity_family"] == "gamma"
    main(["score", saved, str(file), "--out", str(tmp_path / "out.csv")])
    np.testing.assert_allclose(pd.read_csv(tmp_path / "out.csv").prediction, expected, 1e-6)


def test_unlike_parts_multiply_on_new_rows_and_outlive_their_deletion(tmp_path):
    project, model, severity = unlike_parts()
    rows = _spoilt(project._state.source)
    expected = predict(project["GLM 1"]._model, rows) * predict(severity._model, rows)
    del project["GLM 1"], project[severity.name]
    again = lw.load(project.save(tmp_path / "p"))[model.name]
    np.testing.assert_allclose(predict(again._model, rows), expected, 1e-12)
    assert np.isfinite(again.cross_validate().loc["Cross-validated", "deviance"])
    assert compose(project._state, Progress()).blocks


def test_it_is_ranked_with_a_tweedie_and_no_test_row_has_trained_it():
    project = lw.read(FRAME)
    project.add_steps(steps.FilterRows("value > 2"))
    model = product(project)
    tweedie = project.fit("glm")
    assert tweedie.report()["family"] == "tweedie" and same_rows(model._model, tweedie._model)
    assert not any(map(project._state.staleness, project._state.models))
    test = model._model.parts == Part.TEST
    assert not any(test[part.rows].any() for part in model._model.fitted.components)
    other = lw.read(FRAME.assign(cost=FRAME.cost.where(~test, FRAME.cost * 7)))
    other.add_steps(*project.steps)
    np.testing.assert_array_equal(product(other).predict().prediction, model.predict().prediction)


def test_a_fold_is_predicted_by_parts_that_never_saw_it():
    def made(frame, partition):
        project = lw.read(frame).add_steps(steps.Impute("age", "mean"))
        project.partition = partition
        return product(project, ["age", "area"])._model

    frame = FRAME.assign(cost=FRAME.cost.where(FRAME.index % 9 > 0, 0))
    model = made(frame, lw.Partition(0))
    held = refitting.data_of(model, model.data).folds(FOLDS).split(0)[1]
    apart = lw.Partition(by="column", column="held", test_values=["1"])
    without = made(frame.assign(held=frame.index.isin(held) * 1), apart)
    folded = refitting.cross_validate(model, model.data, Progress())
    np.testing.assert_allclose(folded[held], predict(without, without.data)[held])


def test_a_part_made_by_hand_keeps_its_splits_and_has_no_folds():
    project = lw.read(FRAME)
    model = product(project, kind="tree", splits=[lw.Split(1, "band", below=1.5)])._model
    assert not refitting.has_folds(model) and not has_rating_table(model)
    setup = (model.data, project.steps, replace(project.partition, seed=5), model.settings)
    again = refitting.refit(model, *setup, Progress())
    assert again.fitted.components[0].fitted.tree.leaf_count == 2
    assert not np.array_equal(again.parts, model.parts)
    with pytest.raises(lw.InputError, match=r"since its frequency, Baseline.*, cannot"):
        as_python(product(project, kind="baseline")._model)


@pytest.mark.parametrize("name", ["unlike", "glm", "tree", "boosting", "from roles"])
def test_its_code_gives_its_predictions(name):
    model, space = case(name), {}
    table = _spoilt(model.data)
    check(model, table, query(sqlite3.connect(":memory:"), model, table, SQLITE))
    exec(as_python(model), space)
    rows = [dict(zip(table.names, row, strict=True)) for row in raw_rows(table)]
    check(model, table, [space["predict"](row) for row in rows])


@pytest.mark.parametrize("name", ["unlike", "glm", "from roles"])
def test_its_workbook_has_one_table_for_a_factor(name, tmp_path):
    model = case(name)
    write_rating_table(model, table := _spoilt(model.data), path := tmp_path / "r.xlsx")
    check(model, table, rating_rows(path))
    sheet = CalamineWorkbook.from_path(path).get_sheet_by_name("Tables", load_merged_cells=False)
    lines = [line[:4] for line in sheet.to_python()]
    headings = [line[0] for line in lines if line[1:] == ["Frequency", "Severity", "Relativity"]]
    assert headings.count("Base") == headings.count("area") == 1
    assert [1, 1, 1] in [line[1:] for line in lines if line[0] == "A"]
    whole = sheet.to_python()
    titles, base = whole[(at := [line[0] for line in whole].index("Base"))], whole[at + 1]
    summed = ["years", "cost"] if name == "from roles" else ["years", "cost", "claims"]
    totals = {f"Total {x}": model.data[x].values[model.rows].sum() for x in summed}
    assert {x: base[titles.index(x)] for x in totals} == pytest.approx(totals)
    if name == "from roles":
        assert headings.count("age") == 1 and "for each unit" in {line[0] for line in lines}
    if name == "unlike":
        assert {"under 30", "from 30, under 45", "from 60"} < {line[0] for line in lines}


@pytest.mark.skipif(not shutil.which("soffice"), reason="needs LibreOffice, which CI installs")
def test_its_workbook_recalculates_to_the_same(tmp_path):
    write_rating_table(model := case("unlike"), table := _spoilt(model.data), tmp_path / "r.xlsx")
    without_results(tmp_path / "r.xlsx", bare := tmp_path / "bare.xlsx")
    profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
    converting = ["--headless", "--convert-to", "xlsx", "--outdir", tmp_path / "new"]
    subprocess.run(["soffice", profile, *converting, bare], check=True)
    check(model, table, rating_rows(tmp_path / "new" / bare.name))


def test_claims_that_cost_nothing_do_not_raise_the_price():
    cost = FRAME.cost.where(FRAME.index % 3 > 0, 0).where(FRAME.claims > 0)
    cost[FRAME.index[FRAME.claims == 0][:2]] = 50
    project = lw.read(FRAME.assign(cost=cost))
    project.partition = lw.Partition(0)
    model = product(project)
    assert {"claims_without_amount", "amounts_without_claim"} < codes(project["Severity 1"])
    assert {"paid_share", "blank_amounts"} < codes(model) and set(model.parts) == {"Train"}
    assert model.predict().prediction.sum() == pytest.approx(cost.sum(), rel=0.03)


def test_a_level_without_a_claim_is_not_free(tmp_path):
    is_rare = (FRAME.claims == 0) & (FRAME.index < 20)
    frame = FRAME.assign(area=FRAME.area.mask(is_rare, "Z"))
    project = lw.read(frame)
    project.partition = lw.Partition(0)
    model = product(project)
    expected = frame.years[is_rare].sum() * frame.claims.sum() / frame.years.sum()
    claims = model.predict().prediction / project["Severity 1"].predict().prediction
    assert claims[is_rare].sum() == pytest.approx(expected / (1 + expected))
    np.testing.assert_allclose(claims[~is_rare], project["GLM 1"].predict().prediction[~is_rare])
    table = project._state.source.take(np.arange(20))
    write_rating_table(model._model, table, tmp_path / "r.xlsx")
    check(model._model, table, rating_rows(tmp_path / "r.xlsx"))
    check(model._model, table, query(sqlite3.connect(":memory:"), model._model, table, SQLITE))


def test_a_severity_of_single_claims_and_what_is_offered():
    project = lw.read(FRAME.assign(any=(FRAME.claims > 0) * 1))
    assert likely_pairs(project._state, "cost") == [("cost", "claims"), ("cost", "any")]
    assert likely_pairs(project._state, "claims") == [("cost", "claims")]
    for frame in (FRAME[FRAME.claims == 1], FRAME[FRAME.claims < 2]):
        project = lw.read(frame[["area", "cost"]])
        assert likely_pairs(project._state, "cost") == [("cost", None)]
        model = project.fit_severity("cost")
        assert "one_claim_a_row" in codes(model) and model.predictors == ["area"]
        trained = (model.parts == "Train") & (frame.area == "B")
        np.testing.assert_allclose(model.predict().prediction[trained], frame.cost[trained].mean())


def test_models_that_do_not_go_together_are_refused():
    project = lw.read(FRAME)
    product(project)

    def refused(text, frequency="GLM 1", severity="Severity 1"):
        with pytest.raises(lw.InputError, match=text):
            project.fit(KIND, frequency=frequency, severity=severity)

    refused("not a model of counts", "Severity 1", "GLM 1")
    refused("needs a model for each", severity="")
    refused("hold out different rows", project["GLM 1"].refit_on_all_rows())
    refused("without a claim too", severity=project.fit("linear", "cost", predictors=FEW))
    refused("predicts from “cost”", project.fit("glm", "claims", exposure="years"))
    project.add_steps(steps.FilterRows("claims = 0", only_for="cost"))
    refused("No column holds", severity=project.fit("glm", "cost", predictors=FEW, family="gamma"))
    per_claim = project.fit("glm", "cost", predictors=FEW, exposure="claims", family="gamma")
    same = project.fit(KIND, frequency="GLM 1", severity=per_claim).predict().prediction
    np.testing.assert_allclose(same, project["Freq × sev 1"].predict().prediction, 1e-6)


def test_scripts_name_the_models_that_others_are_made_of(tmp_path, monkeypatch):
    project = lw.read(FRAME)
    product(project).refit_on_all_rows("Final")
    tweedie = project.fit("glm", "cost", exposure="years", predictors=FEW, name="Tweedie")
    project.fit("stacking", members=[tweedie, "tree"], folds=2)
    voting = project.fit("voting", members={"Tweedie": 3, "tree": 1})
    assert voting.report()["members"].weight.tolist() == [0.75, 0.25]
    with pytest.raises(lw.InputError, match="cannot be a member"):
        project.fit("voting", members=["Final", "tree"])
    state = lw.load(path := project.save(tmp_path / "p"))._state
    monkeypatch.setattr(sys, "argv", ["script", str(path)])
    text, space = as_script(state), {}
    assert "frequency='GLM 1', severity='Severity 1'" in text
    assert "members=['Tweedie', 'tree']" in text and "members={'Tweedie': 3.0, 'tree': 1.0}" in text
    exec(text, space)
    assert list(space["project"].models) == list(project.models)
    for one, other in zip(state.models, space["project"]._state.models, strict=True):
        found, expected = (score(x, state.source)[0]["prediction"].values for x in (one, other))
        np.testing.assert_allclose(found, expected)

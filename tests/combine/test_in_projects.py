import runpy
import sys

import pandas as pd
import pytest

import analysis as lw
from analysis import cli
from analysis.core.progress import Progress
from analysis.export.code.python import as_python
from analysis.export.code.sources import with_sources
from analysis.export.report import setup_sections
from analysis.export.script import as_script
from analysis.project.new_data import completed
from tests.tables import table_of

pytestmark = pytest.mark.filterwarnings("ignore::analysis.NoticeWarning")
TOTALS = {"claims": "count", "paid": ("paid", "sum")}


@pytest.fixture
def project(book):
    project = lw.read("policies.csv").join("claims.csv", "policy_id", summaries=TOTALS)
    project.join("more/regions.csv", {"region": "code"}, drop_unmatched=True)
    project.join("zones.csv", "zone").fit("linear", "premium", predictors=["age", "risk"])
    return project


def test_a_file_with_just_the_key_is_scored_after_its_look_up_files_have_gone(
    project, book, tmp_path
):
    expected = project.selected.predict()["prediction"]
    project.save("p.leafwise")
    for name in ("claims.csv", "zones.csv", "more/regions.csv"):
        (tmp_path / name).unlink()
    again = lw.load("p.leafwise")
    assert again.table_steps == project.table_steps
    pd.testing.assert_series_equal(again.selected.predict("policies.csv")["prediction"], expected)
    cli.main(["score", "p.leafwise", "policies.csv", "--out", "out.csv"])
    scored = pd.read_csv("out.csv")
    assert list(scored) == [*book[0], "prediction"]
    pd.testing.assert_series_equal(scored["prediction"], expected)
    with pytest.raises(lw.InputError, match=r"from regions\.csv without “region”"):
        again.selected.predict(book[0][["age"]])


def test_completing_takes_only_what_is_lacking_and_keeps_the_rows(project, book):
    new = table_of(region=["R5", "R9"], policy_id=[900, 901])
    made = completed(project._state, new, ["risk", "age"], Progress())
    assert made.names == ("region", "policy_id", "zone", "risk")
    assert [made["risk"].text(row) for row in range(made.row_count)] == ["4", ""]
    own = table_of(region=["R5"], zone=["a"])
    assert completed(project._state, own, ["risk"], Progress())["risk"].values.tolist() == [1.5]
    long = lw.read("policies.csv").join("claims.csv", "policy_id", repeats="all")
    assert completed(long._state, new, ["paid"], Progress()) is new
    project.summarise("policy_id", {"paid": ("paid", "mean")})
    assert completed(project._state, new, ["paid"], Progress()) is new


def test_the_script_repeats_every_step_from_files_or_from_a_project(book, tmp_path, monkeypatch):
    book[0].to_csv("more/old.txt", sep="|", index=False, header=True)
    project = lw.read("policies.csv").append("more/old.txt", file_column="file", separator="|")
    project.join("claims.csv", "policy_id", summaries=TOTALS)
    project.join("claims.csv", "policy_id", repeats="all", drop_unmatched=True)
    same = {"region": {"R1": "r1"}}
    project.join("more/regions.csv", {"region": "code"}, exact=True, same_levels=same)
    project.summarise(["file", "age", "zone"], {"n": "count", "top": ("paid_claims", "greatest")})
    project.fit("linear", "top", predictors=["age"])
    assert set(project.table["zone"].dropna()) == {"a"}
    (tmp_path / "repeat.py").write_text(as_script(project._state), "utf-8")
    monkeypatch.chdir(tmp_path / "more")
    for given in ("../policies.csv", str(project.save("p.leafwise"))):
        monkeypatch.setattr(sys, "argv", ["repeat.py", given])
        again = runpy.run_path("../repeat.py")["project"]
        assert again.table_steps == project.table_steps
        pd.testing.assert_frame_equal(again.table, project.table)
        pd.testing.assert_frame_equal(again.figures(), project.figures())


def test_code_and_the_report_name_the_joined_files(project):
    state, model = project._state, project._state.selected_model
    code = with_sources(as_python(model), "#", state, model)
    assert "from 'zones.csv' on 'zone' = 'zone':\n#   'risk': its column 'risk'" in code
    assert "regions.csv" in code and "claims.csv" not in code
    compile(code, "model.py", "exec")
    written = str(list(setup_sections.data(state, model)))
    assert all(step in written for step in project.table_steps)


def test_the_api_says_what_did_not_match_and_keeps_the_index_while_the_rows_stay(book):
    project = lw.read(book[0].set_axis(range(1000, 1400)))
    with pytest.raises(lw.InputError, match="Pass summaries="):
        project.join(book[1], "policy_id")
    with pytest.warns(lw.NoticeWarning) as caught:
        project.join(book[1], "policy_id", summaries=TOTALS)
    figures = {each.message.notice.code: each.message.notice.figures for each in caught}
    assert figures["unused_rows"] == {"rows": 2, "keys": 1}
    assert {each.filename for each in caught} == {__file__}
    assert (project.table.index[0], project.table["claims"].sum()) == (1000, 150)
    assert len(project.append(book[0]).table) == 800

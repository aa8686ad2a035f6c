import json
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import analysis as lw
from analysis import api, cli, steps
from analysis.prepare.steps import STEPS
from analysis.prepare.steps.leaves import Fork, Question

ROOT = Path(__file__).parents[2]
pytestmark = pytest.mark.filterwarnings("ignore::analysis.NoticeWarning")


def test_the_manuals_examples_run(customers):
    customers.drop(columns="churn").head(9).to_csv("new_customers.csv", index=False)
    page, space = (ROOT / "docs/python.md").read_text("utf-8"), {}
    exec("\n".join(re.findall(r"```python\n(.*?)```", page, re.S)), space)
    assert list(space["predictions"]) == ["prediction", "p_no", "p_yes", "flag"]
    assert len(space["held_out"]) == 90
    assert space["by_hand"].report()["leaves"] == 3
    assert (space["again"]["Tree 1"].event, space["again"]["Tree 1"].cutoff) == ("no", 0.7)
    assert all(name in page for name in lw.__all__ if name != "VERSION")


def test_every_name_and_step_is_offered_and_none_is_loaded_before_its_use():
    assert set(lw.__all__) == {*api.__all__, "VERSION"}
    assert {getattr(steps, name) for name in steps.__all__} == {*STEPS.values(), Fork, Question}
    code = "import sys, analysis; sys.exit('numpy' in sys.modules or 'pandas' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], cwd=ROOT).returncode == 0


@pytest.mark.parametrize(("kind", "target"), [("tree", "churn"), ("glm", "calls")])
def test_it_gives_what_the_commands_give(customers, capsys, kind, target):
    cli.main(f"fit customers.csv --target {target} --model {kind} --json --save p.leafwise".split())
    printed = capsys.readouterr()
    with pytest.warns(lw.NoticeWarning) as caught:
        project = lw.read(customers)
        model = project.fit(kind, target)
    assert [f"Note: {each.message}" for each in caught] == printed.err.splitlines()
    assert {each.filename for each in caught} == {__file__}
    report = json.loads(printed.out)
    assert (model.predictors, model.event) == (report["predictors"], report.get("event"))
    assert model.figures().loc["Test"].to_dict() == report["metrics"]["test"]
    pd.testing.assert_frame_equal(project.figures(), lw.load("p.leafwise").figures())
    cli.main(["score", str(project.save("own")), "customers.csv", "--out", "out.csv"])
    last = "p_yes" if model.event else "prediction"
    np.testing.assert_allclose(model.predict(customers)[last], pd.read_csv("out.csv")[last])


def test_a_doubt_names_the_option_that_settles_it():
    frame = pd.DataFrame({"day": ["01/02/2024", "03/04/2024", "05/06/2024"]})
    with pytest.warns(lw.DoubtWarning, match="date_order=") as caught:
        lw.read(frame)
    assert caught[0].message.notice.columns == ("day",)
    project = lw.read(frame, date_order="month-first")
    assert (project.notices, list(project.table["day"].dt.month)) == ((), [1, 3, 5])


def test_a_choice_given_as_text_is_that_choice(customers):
    table = lw.read(customers).add_steps(steps.Impute("age", "mean"))
    table.partition = lw.Partition(0)
    assert table.table["age"][customers["age"].isna()].iloc[0] == pytest.approx(
        customers.age.mean()
    )


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda p: p.fit("trees", "churn"), "no model “trees”"),
        (lambda p: p.fit("tree", "chrun"), "no column “chrun”.*churn"),
        (lambda p: p.fit("tree", "churn", exclude="agee"), "no column “agee”"),
        (lambda p: p.fit("tree", "churn", weights="w"), "no column “w”"),
        (lambda p: p.fit("tree", "churn", predictors=["churn", "age"]), "churn"),
        (lambda p: p.fit("tree", "churn", max_depth=2), "maxdepth"),
        (lambda p: p.fit("tree", "churn", cp=None), "cp must be"),
        (lambda p: p.fit("tree", "churn", event="maybe"), "two classes"),
        (lambda p: p.fit("tree", "churn", name="Tree 1"), "already"),
        (lambda p: p.fit("tree", splits=[lw.Split(2, "age", below=3)]), "no node 2"),
        (lambda p: p.fit("tree", splits=[lw.Split(1, "plan", left="D")]), "no level “D”"),
        (lambda p: p.fit("tree", splits=[lw.Split(1, "age", below="x")]), "is a number"),
        (lambda p: p.add_steps(steps.Impute("age", "mode")), "mean, median or most_frequent"),
        (lambda p: p.add_steps(steps.Bin("age", 2.5)), "whole number"),
        (lambda p: p.set_costs("calls", missed=2), "two classes"),
        (lambda p: p["Tree 1"].resize(lambda_=1), "leaves"),
        (lambda p: setattr(p["Tree 1"], "cutoff", 30), "probability"),
        (lambda p: p["Tree 1"].predict(p.table[["plan"]]), "lacks"),
        (lambda p: p["Tree 1"].predict(p.table.assign(years=None)), "allow_blank"),
        (lambda p: p["Tree 1"].predict(np.ones((2, 2))), "not ndarray"),
        (lambda p: lw.read("customers.csv", seperator=";"), "separator"),
        (lambda p: lw.read("nowhere.csv"), "nowhere.csv"),
        (lambda p: lw.read(p.table[:0]), "no rows"),
    ],
)
def test_bad_input_names_its_cause_and_changes_nothing(customers, call, message):
    project = lw.read(customers)
    project.fit("tree", "churn", folds=0)
    before = project._state
    with pytest.raises(lw.InputError, match=message):
        call(project)
    assert project._state is before

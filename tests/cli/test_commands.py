import csv
import json
from pathlib import Path

import numpy as np
import pytest

from analysis import cli
from analysis.data.table import number_column
from analysis.project.storage import load_project
from tests.tables import PREDICTORS, mixed_table, predict, table_of, write

MAIN = Path(__file__).parents[2] / "main.py"
X = np.arange(60.0) % 30


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def call(line, *more, status=0):
        found = cli.main([*line.split(), *more])
        out, err = capsys.readouterr()
        assert found == status, err
        return json.loads(out) if out.startswith("{") else out, err

    return call


def read_rows(name):
    with Path(name).open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def test_fit_save_and_score(run):
    table = mixed_table()
    write(table, Path("t.csv"))
    report, _ = run(
        "fit t.csv --target yes --model tree --save p.leafwise --json --predictors",
        ",".join(PREDICTORS),
    )
    assert report["rows"] == {"train": 280, "test": 120}
    assert 0.6 < report["metrics"]["test"]["auc"] < report["metrics"]["train"]["auc"]
    assert report["cp_table"][0].keys() == {"cp", "splits", "rel_error", "cv_error", "cv_se"}
    run("score p.leafwise t.csv --out o.csv")
    rows, model = read_rows("o.csv"), load_project(Path("p.leafwise")).selected_model
    assert list(rows[0])[: len(table.names) + 3] == [*table.names, "prediction", "p_no", "p_yes"]
    assert [float(row["p_yes"]) for row in rows] == predict(model, table)[:, 1].tolist()
    run("score p.leafwise o.csv --out again.csv --model Baseline")
    again = read_rows("again.csv")
    assert {row["prediction"] for row in again} == {"no"}
    assert [row["p_yes_input"] for row in again] == [row["p_yes"] for row in rows]


def test_identifiers_text_and_constants_are_left_out(run):
    names = [f"person {at}" for at in range(60)]
    write(
        table_of(
            row=np.arange(60), name=names, same=[1] * 60, year=np.arange(1960, 2020), x=X, y=X > 9
        ),
        Path("t.csv"),
    )
    report, notes = run("fit t.csv --target y --model tree --json")
    assert report["predictors"] == ["year", "x"]
    assert "“row” (identifier)" in notes and "“same” (constant)" in notes


def changed(values, at, to):
    return np.where(np.arange(60) == at, to, values)


@pytest.mark.parametrize(
    ("columns", "options", "message"),
    [
        ({}, "--target Y", "no column “Y”. Did you mean “y”?"),
        ({}, "--predictors x,height", "no column “height”"),
        ({}, "--weights mass", "no column “mass”"),
        ({}, "--predictors x,y", "“y” is named twice"),
        ({"y": [7] * 60}, "", "“y” is constant: “7” in every row"),
        ({"y": ["a"] * 60}, "", "“y” is constant"),
        ({"y": [np.nan] * 60}, "", "“y” is missing in every row"),
        ({"y": changed(X, 4, np.inf)}, "", "“y” has 1 infinite value"),
        (
            {"w": changed(1, 2, -1)},
            "--weights w",
            "“w” has 1 negative value and weights cannot be negative (the first is -1, in row 3)",
        ),
        ({"w": changed(1, 2, np.inf)}, "--weights w", "“w” has 1 infinite value"),
        ({"w": [0] * 60}, "--weights w", "“w” are zero in every row"),
        ({"w": ["a", "b"] * 30}, "--weights w", "“w” must hold numbers"),
        ({"e": changed(1, 0, -2)}, "--exposure e", "“e” has 1 negative value"),
        ({"y": X - 3}, "--set objective=poisson", "a count cannot be negative"),
        ({"x": [1] * 60}, "", "no predictor for “y”"),
        ({}, "--set minsplit=few", "minsplit must be a whole number"),
        ({}, "--set cp=nan", "cp must be a number from 0 to 1"),
        ({}, "--set folds=1", "folds must be at least 2"),
        ({}, "--set minbuckets=3", "Did you mean “minbucket”?"),
        ({"y": X > 9}, "--set priors=1,2,3", "is for 3 classes, but the target has 2"),
        ({}, "--test-share 1", "test share"),
        ({}, "--model oak", "no model “oak”"),
        ({}, "--save t.csv", "is an input"),
        ({}, "--save nowhere/p.leafwise", "could not be written"),
    ],
)
def test_bad_input_is_named(run, columns, options, message):
    write(table_of(**{"x": X, "y": X**2} | columns), Path("t.csv"))
    assert message in run(f"fit t.csv --target y --model tree {options}", status=2)[1]


def test_an_empty_file_is_named(run):
    Path("t.csv").touch()
    assert "empty" in run("fit t.csv --target y --model tree", status=2)[1]


def test_a_class_smaller_than_the_folds_still_fits(run):
    write(table_of(x=X, y=["rare", *np.where(X > 14, "a", "b")[1:]]), Path("t.csv"))
    report, notes = run("fit t.csv --target y --model tree --json")
    assert "“rare” (1 row) has fewer training rows than the 10 folds" in notes
    assert report["metrics"]["test"]["accuracy"] > 0.9


def test_infinite_predictors_count_as_missing(run):
    reports = []
    for value in (np.nan, np.inf):
        write(table_of(x=changed(X, 5, value), z=X % 7, y=X**2), Path("t.csv"))
        reports.append(run("fit t.csv --target y --model tree --json"))
    assert reports[0][0]["cp_table"] == reports[1][0]["cp_table"]
    assert "“x” has 1 infinite value, taken as missing" in reports[1][1]


@pytest.mark.parametrize("classes", [2, 3])
def test_a_predictor_with_5000_levels(run, classes):
    code = np.arange(60_000) % 5000
    write(
        table_of(shop=[f"s{at}" for at in code], y=[f"k{at % classes}" for at in code]),
        Path("t.csv"),
    )
    report, _ = run("fit t.csv --target y --model tree --json")
    assert report["leaves"] == classes and report["metrics"]["test"]["accuracy"] > 0.999


def test_rows_left_out_are_counted(run):
    exposure = np.where(X == 3, 0, changed(1, 0, np.nan))
    write(table_of(x=X, y=changed(X, 1, np.nan), e=exposure), Path("t.csv"))
    report, notes = run("fit t.csv --target y --model tree --exposure e --test-share 0 --json")
    assert report["rows"]["train"] == 56
    assert "2 rows are left out: the exposure “e” is zero, though 2 of them have events" in notes


def test_a_count_with_two_values_and_an_exposure_is_a_rate(run):
    table = table_of(x=X, y=X > 19, e=[1.0] * 60)
    write(table, Path("t.csv"))
    run("fit t.csv --target y --model tree --exposure e --test-share 0 --save p.leafwise")
    write(
        table.take(np.array([29, 29])).with_column(number_column("e", [2, np.nan])), Path("n.csv")
    )
    run("score p.leafwise n.csv --out o.csv")
    twice, unknown = read_rows("o.csv")
    assert float(twice["prediction"]) == pytest.approx(2 * (20 + 1) / (20 + 3))
    assert unknown["prediction"] == "" and "no prediction" in unknown["flag"]


def test_scoring_matches_columns_by_name_and_keeps_cells_as_written(run):
    Path("t.csv").write_text("zip,n,y\n" + "01234,1,a\n90210,2,b\n" * 20)
    run("fit t.csv --target y --model tree --save p.leafwise")
    Path("n.csv").write_text("note,n,zip\n=1+1,1.0,90210\n")
    run("score p.leafwise n.csv --out o.csv")
    assert read_rows("o.csv") == [
        {"note": "'=1+1", "n": "1.0", "zip": "90210", "prediction": "b", "p_a": "0", "p_b": "1"}
    ]
    Path("n.csv").write_text("Zip,n\n90210,1\n")
    assert "needs the column “zip”" in run("score p.leafwise n.csv --out o.csv", status=2)[1]

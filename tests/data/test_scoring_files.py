"""Scoring a file cannot quietly go wrong. All data are synthetic."""

import csv
import datetime
from pathlib import Path

import pytest
from PySide6.QtCore import QLocale
from PySide6.QtWidgets import QApplication
from python_calamine import CalamineWorkbook

from analysis import cli
from analysis.core.errors import InputError
from analysis.data.reading.levels import matched_levels
from analysis.data.table import ColumnType, Kind, Spelling
from analysis.models.program import respellings
from analysis.models.scoring import score, unknown_levels
from analysis.prepare.steps.columns import ChangeKind
from analysis.prepare.steps.levels import PoolRare
from tests.gui.driver import choosing
from tests.tables import fit, table_of

# The cost is the age, and 100 more for the plan Plus.
TRAINING = "age,plan,cost\n" + "".join(
    f"{20 + at},{('Basic', 'Plus')[at % 2]},{20 + at + 100 * (at % 2) + (-1) ** (at // 2) / 1e4}\n"
    for at in range(40)
)
NO_AGES = "age,plan\n" + ",Basic\n" * 12


@pytest.fixture
def scored(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    Path("t.csv").write_text(TRAINING)
    fitting = "fit t.csv --target cost --model glm --test-share 0 --save p.leafwise"
    assert cli.main(fitting.split()) == 0

    def scored(text, *options, out="out.csv", status=0):
        Path("new.csv").write_text(text)
        capsys.readouterr()
        assert cli.main(["score", "p.leafwise", "new.csv", "--out", out, *options]) == status
        lines = Path(out).read_text("utf-8-sig") if out == "out.csv" and not status else ""
        return list(csv.DictReader(lines.splitlines())), capsys.readouterr()

    return scored


def predictions(rows):
    return [round(float(row["prediction"])) for row in rows]


def test_unknown_levels_are_named_and_can_be_mapped(scored):
    text = "age,plan\n30,PLUS\n30,Gold\n40,Gold\n30,Lite\n"
    rows, printed = scored(text)
    assert "“Gold” (2 rows) and “Lite” (1 row) in “plan”" in printed.err
    assert (printed.out, rows[0]["flag"]) == ("Scored 4 rows with GLM 1.\n", "")
    rows, printed = scored(text, "--map-level", "plan", "Gold", "Plus")
    assert (predictions(rows[:3]), rows[1]["plan"]) == ([130, 130, 140], "Gold")
    assert "Gold" not in printed.err
    assert "Did you mean “Plus”" in scored(text, "--map-level", "plan", "x", "Plu", status=2)[1].err


def test_codes_and_pooled_levels_are_named_too():
    table = table_of(zone=[1, 2] * 20, make=["Kia"] * 20 + ["VW"] * 19 + ["Fiat"], y=range(40))
    recipe = (ChangeKind("zone", Kind.CATEGORY), PoolRare("make", 0.1))
    model, new = fit(table, "y", "glm", recipe=recipe), table_of(zone=[7, 1], make=["Kia", "Audi"])
    found = {each.column: each.counts for each in unknown_levels(model, new)}
    assert found == {"zone": {"7": 1}, "make": {"Audi": 1}}
    mapped = score(model, new, {"zone": {"7": "2"}, "make": {"Audi": "VW"}})[0]
    clean = score(model, table_of(zone=[2, 1], make=["Kia", "VW"]))[0]
    assert mapped.names == ("prediction",)
    assert mapped["prediction"].values.tolist() == clean["prediction"].values.tolist()


def test_a_blank_predictor_stops_the_scoring_and_single_blanks_are_flagged(scored):
    assert '--allow-blank "age"' in scored(NO_AGES, status=2)[1].err
    assert "missing age" in scored(NO_AGES, "--allow-blank", "age")[0][11]["flag"]
    rows = scored("age,plan\n30,Plus\n,Plus\n")[0]
    assert [row["flag"] for row in rows] == ["", "missing age, unlike in training"]


def test_blanks_that_training_had_too():
    nan = float("nan")
    model = fit(table_of(x=[nan, *range(29)], y=range(30)), "y", "glm")
    assert "flag" not in score(model, table_of(x=[nan] + [3] * 30))[0]
    assert score(model, table_of(x=[nan] * 30))[0]["flag"].missing_count == 0
    with pytest.raises(InputError, match="blank in every row"):
        score(fit(table_of(x=range(30), y=range(30)), "y"), table_of(x=[nan] * 30))


def test_a_scored_workbook_holds_numbers_and_dates(scored):
    text = "age;plan;on;zip;paid\n" + "30,5;Plus;31.01.2024;01234;1.200,5\n" * 4
    scored(text + "31;Plus;01.02.2024 10:30;02134;<5\n", out="out.xlsx")
    sheet = CalamineWorkbook.from_path("out.xlsx").get_sheet_by_index(0, load_merged_cells=False)
    first, *_, last = (row[:5] for row in sheet.to_python()[1:])
    assert first == [30.5, "Plus", datetime.date(2024, 1, 31), "01234", 1200.5]
    assert last == [31, "Plus", datetime.datetime(2024, 2, 1, 10, 30), "02134", "<5"]


def test_a_csv_for_a_locale_with_decimal_commas(scored):
    scored("age,plan\n30.5,Plus\n", "--out-decimal", "comma")
    assert Path("out.csv").read_text("utf-8-sig").splitlines()[1].startswith("30,5;Plus;130,")


def test_in_the_window(app, tmp_path):
    (tmp_path / "t.csv").write_text(TRAINING)
    (tmp_path / "new.csv").write_text(NO_AGES + ",Gold\n")
    app.open(tmp_path / "t.csv")
    app.fit("cost")
    app.press("Keep it and fit")
    app.go("Predict")
    app.tab("A file")
    app.answering(choosing(tmp_path / "new.csv"))
    app.press("Choose a file…")
    app.press("Score anyway")
    matching, grid = app.field("Unknown levels"), app.field("Predictions")
    assert app.cells(matching) == [["plan", "Gold", "1", "unknown"]]
    app.pick(app.field("Take it as"), "Plus")
    assert app.cells(matching) == [["plan", "Gold", "1", "Plus"]]
    assert float(app.cells(grid)[12][0]) > float(app.cells(grid)[0][0]) + 50
    before = QLocale()
    QLocale.setDefault(QLocale("de_DE"))
    try:
        grid.copy([12])
    finally:
        QLocale.setDefault(before)
    copied = QApplication.clipboard().text().splitlines()[1].split("\t")[0]
    assert float(copied.replace(",", ".")) > 100 and "," in copied


@pytest.mark.parametrize(
    "cells",
    [
        ["4111111111111111", "4111111111111112"],
        ["12E3", "14"],
        ["1.10", "1.1"],
        ["$5", "€6"],
        ["7.6 p", "7.7"],
        ["2024-01-02T01:00:00+09:00", "2024-01-03T01:00:00+09:00"],
    ],
)
def test_a_scored_workbook_keeps_the_text_that_says_more_than_its_value(scored, cells):
    scored("age,plan,own\n" + "".join(f"30,Plus,{cell}\n" for cell in cells), out="out.xlsx")
    sheet = CalamineWorkbook.from_path("out.xlsx").get_sheet_by_index(0, load_merged_cells=False)
    assert [row[2] for row in sheet.to_python()[1:]] == cells


@pytest.mark.parametrize("last", ["Total Fitness,50,Plus", ",50,", "Mean Green,25,Plus"])
def test_a_row_that_adds_up_by_chance_is_scored(scored, last):
    assert len(scored(f"name,age,plan\nAl,20,Plus\nBo,30,Basic\n{last}\n")[0]) == 3


def test_a_column_holds_either_codes_or_labels():
    codes = (("1", "0"), ("2", "1"), ("3", "2 or more"))
    trained = ColumnType(Kind.CATEGORY, ("0", "1", "2 or more"), Spelling(codes=codes))
    assert matched_levels(["1", "2", "3"], trained) == dict(codes)
    assert matched_levels(["0", "1", "2 OR MORE"], trained) == {"2 OR MORE": "2 or more"}
    assert respellings(trained).keys().isdisjoint({"1", "2"})

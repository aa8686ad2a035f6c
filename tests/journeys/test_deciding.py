"""From fitted models to a decision, a scored file and a report, by mouse."""

import base64
import re
from dataclasses import replace

import docx
import numpy as np
import pytest
from PySide6.QtWidgets import QApplication
from python_calamine import CalamineWorkbook

from analysis.data.reading import read_table
from analysis.data.roles import Role
from analysis.data.table import Table, category_column
from analysis.evaluate.decision import amount
from analysis.prepare.partition import Part
from analysis.project import edits
from tests.gui.driver import choosing
from tests.tables import PREDICTORS, mixed_table, predict, table_of, write

TABLE = mixed_table(1200)


def start(app, tmp_path, target, *kinds, table=TABLE, exposure=None):
    names = [*PREDICTORS, target, *filter(None, [exposure])] if table is TABLE else table.names
    app.open(write(Table(tuple(table[name] for name in names)), tmp_path / "rows.csv"))
    if exposure:
        app.state.edit("", lambda p: edits.assign_role(p, [exposure], Role.EXPOSURE))
    app.fit(target)
    for kind in kinds:
        app.workspace.bench.fit(kind)
        app.settle()
    return app.go("Evaluate")


def click_cell(app, grid, row, column):
    app.click(grid.viewport(), grid.visualRect(grid.model().index(row, column)).center())


def held_out(model):
    test = model.parts == Part.TEST
    return predict(model, TABLE)[test, model.event], TABLE["yes"].values[test] == model.event


def test_costs_choose_a_cutoff_out_of_fold_and_the_test_rows_report(app, tmp_path):
    results = start(app, tmp_path, "yes", "logistic").results
    controls = results.controls
    for name, cost in (("caught", "2"), ("false alarm", "2"), ("missed", "9,5")):
        app.type(app.field(f"Cost: {name}"), cost)
    app.press("Choose")
    model = app.model
    folded, event = (
        model.out_of_fold[:, model.event],
        TABLE["yes"].values[model.rows] == model.event,
    )

    def cost(scores, is_event, cutoff):
        return np.where(scores >= cutoff, 2, 9.5 * is_event).sum()

    assert cost(folded, event, model.cutoff) == min(cost(folded, event, at) for at in folded)
    assert "out-of-fold" in controls.chosen.text()
    scores, is_event = held_out(model)
    assert (
        f"at a cost of {amount(cost(scores, is_event, model.cutoff))}." in controls.sentence.text()
    )
    assert f"everybody costs {2 * len(scores)}." in controls.sentence.text()
    assert {each.costs.missed for each in app.project.models} == {9.5}

    app.pick(controls.rule, "Flag about")
    app.type(controls.amount, "36")
    assert np.mean(folded >= app.model.cutoff) == pytest.approx(36 / len(scores), abs=0.002)
    app.drag_plot(results.histograms, (0.8, 5), (0.3, 5))
    assert app.model.cutoff == pytest.approx(0.3, abs=0.01) and not controls.chosen.isVisible()
    app.drag_plot(results.cost_plot, (0.6, results.cost_plot.plotItem.viewRange()[1][0] + 20))
    assert app.model.cutoff == pytest.approx(0.6, abs=0.01)
    app.type(controls.cutoff, "7")
    assert "from 0 to 1" in app.message and controls.cutoff.text() == str(app.model.cutoff)

    app.type(controls.cutoff, "0.4")
    click_cell(app, controls.matrix, 0, 2)
    missed = np.sort(scores[is_event & (scores < 0.4)])
    assert [float(line[0]) for line in app.cells(results.rows.grid)] == pytest.approx(
        missed, abs=1e-4
    )
    click_cell(app, results.figures, 2, 2)
    caught = int(np.sum(is_event)) - len(missed)
    assert f"= {caught} / ({caught} + {len(missed)}) =" in results.figures.working.formula.text()
    results.figures.working.hide()

    app.answering(choosing(tmp_path / "cutoffs.csv"))
    app.press("Save all cutoffs…")
    saved = read_table(tmp_path / "cutoffs.csv").table
    assert saved["cutoff"].values == pytest.approx(np.unique(scores)[::-1])


@pytest.mark.parametrize("target", ["yes", "grade", "amount", "claims"])
def test_models_are_ranked_by_cross_validation_and_every_chart_draws(app, tmp_path, target):
    pane = start(
        app,
        tmp_path,
        target,
        "glm" if target != "grade" else "logistic",
        exposure="exposure" if target == "claims" else None,
    )
    figures = pane.results.figures
    for row in range(figures.model().rowCount()):
        click_cell(app, figures, row, 2)
        assert figures.working.isVisible() and figures.working.formula.text().count("=") >= 2
        figures.working.hide()
    compare = app.tab("Compare")
    board = app.cells(compare.board)
    assert [line[0] for line in board] == [app.model.name, "Tree 1", "Baseline"]
    assert all(line[2] for line in board)
    for at in range(compare.charts.count()):
        app.click(compare.charts, compare.charts.tabRect(at).center())
        is_blank = "never negative" in compare.sentence.text()
        assert is_blank == (target == "amount" and at == 1) == (len(compare.plot.lines) < 2)
    app.click_row(compare.board, "Tree 1")
    assert app.model.name == "Tree 1"


def test_three_classes_have_a_square_matrix(app, tmp_path):
    results = start(app, tmp_path, "grade").results
    test = app.model.parts == Part.TEST
    actual, said = TABLE["grade"].values[test], predict(app.model, TABLE)[test].argmax(axis=1)
    lines = app.cells(results.large_matrix)
    assert lines[3][1:5] == [*(str(np.sum(said == at)) for at in range(3)), str(test.sum())]
    assert [line[1:4] for line in lines[:3]] == [
        [str(np.sum((actual == row) & (said == at))) for at in range(3)] for row in range(3)
    ]
    assert lines[0][5:7] == [
        f"{np.mean(said[actual == 0] == 0):.1%}",
        f"{np.mean(said[actual != 0] != 0):.1%}",
    ]
    click_cell(app, results.large_matrix, 1, 1)
    assert str(results.rows.grid.model().rowCount()) == lines[1][1]


def test_an_overfitted_tree_is_told_what_to_change(app, tmp_path):
    results = start(app, tmp_path, "yes").results
    app.workspace.bench.refit(app.model, {"cp": 0, "prune": "none", "minsplit": 2, "minbucket": 1})
    app.settle()
    app.go("Evaluate")
    assert "raise Complexity (cp)" in results.warning.text()


@pytest.mark.parametrize("method", ["by time", "by a column"])
def test_a_forest_that_falls_on_later_rows_is_not_called_overfitted(app, tmp_path, method):
    at = np.arange(400)
    x = np.sin(7 * at)
    app.open(write(table_of(x=x, year=at // 140, y=(x > 0) == (at < 280)), tmp_path / "t.csv"))
    app.pick(app.workspace.target_bar.target, "y")
    app.pick(app.field("Split method"), method)
    app.pick(app.field("Split column"), "year")
    app.pick(app.go("Models").family, "Random forest")
    app.type(app.field("Trees"), "20")
    app.fit()
    app.press("Keep it and fit")
    warning = app.go("Evaluate").results.warning.text()
    assert ("out-of-bag to" in warning) == (method != "by time") and "overfitted" not in warning


def test_the_leaderboard_gives_five_digits_of_the_auc(app, tmp_path):
    start(app, tmp_path, "yes", "logistic")
    scores, is_event = held_out(app.model)
    gaps = scores[is_event, None] - scores[~is_event]
    auc = np.mean(gaps > 0) + np.mean(gaps == 0) / 2
    assert app.cells(app.tab("Compare").board)[0][5].startswith(f"{auc:.5f} (")


def test_price_a_case_refit_and_take_the_rating_table(app, tmp_path):
    start(app, tmp_path, "claims", "glm", exposure="exposure")
    form, case = app.go("Predict").case, {"x": 0.5, "z": 99, "small": np.nan, "exposure": 350}
    for name, value in case.items():
        app.type(form.fields[name], "" if np.isnan(value) else str(value))
    app.pick(form.fields["plan"], "B")
    app.pick(form.fields["region"], "R4")
    raw = table_of(**{name: [value] for name, value in case.items()}, plan=["B"], region=["R4"])
    rate = predict(app.model, raw)[0]
    assert float(form.figure.text().replace(",", "")) == pytest.approx(350 * rate, rel=1e-5)
    reasons = form.waterfall.reasons
    assert reasons.base + reasons.parts.sum() == pytest.approx(rate)
    assert "z outside the training range" in form.warning.text()
    app.type(form.fields["x"], "lots")
    assert "x takes a number" in form.warning.text() and form.figure.text() == "–"

    app.press("Refit on all rows")
    assert app.model.final and len(app.model.rows) == TABLE.row_count
    assert [each.title for each in app.go("Evaluate").results.figures.cells.fields] == ["", "Train"]
    app.go("Export")
    app.answering(choosing(tmp_path / "rating"))
    app.press("Excel rating table…")
    tables = (
        CalamineWorkbook.from_path(tmp_path / "rating.xlsx")
        .get_sheet_by_name("Tables", load_merged_cells=False)
        .to_python()
    )
    base = next(line[1] for line in tables if line[0] == "All rows")
    assert base == pytest.approx(np.exp(app.model.fitted.form.coefficients[0, 0]))
    app.tab("Code")
    app.pick(app.field("Language"), "Python function")
    app.press("Copy")
    space = {}
    exec(QApplication.clipboard().text(), space)
    priced = space["predict"](case | {"plan": "B", "region": "R4"})["prediction"]
    assert priced == pytest.approx(350 * predict(app.model, raw)[0])


def test_score_a_file_with_an_unseen_level(app, tmp_path):
    start(app, tmp_path, "yes")
    app.go("Predict")
    scoring, new = app.tab("A file"), TABLE.take(np.arange(4))
    ids = category_column("id", ["007", "=1+1", "O'Brien", "<b>"])
    new = Table((ids, *(new[name] for name in reversed(PREDICTORS))))
    app.answering(choosing(write(Table(new.columns[:-1]), tmp_path / "short.csv")))
    app.press("Choose a file…")
    assert "needs the column “x”" in scoring.notices.text.text()
    new = new.with_column(category_column("region", ["R1", "Mars", "R2", "R3"]))
    app.answering(choosing(write(new, tmp_path / "new.xlsx")))
    app.press("Choose a file…")
    app.click(
        app.button("Only rows with a flag"),
        app.button("Only rows with a flag").rect().adjusted(6, 6, 0, 0).topLeft(),
    )
    assert [line[3:5] for line in app.cells(scoring.grid)] == [
        ["unseen level of region, taken as missing", "=1+1"]
    ]
    app.answering(choosing(tmp_path / "scored.xlsx"))
    app.press("Save predictions…")
    saved = read_table(tmp_path / "scored.xlsx").table
    assert saved.names == (*new.names, "prediction", "p_no", "p_yes", "flag")
    assert [saved["id"].text(row) for row in range(4)] == [ids.text(row) for row in range(4)]
    assert saved["p_yes"].values == pytest.approx(predict(app.model, new)[:, 1])


@pytest.mark.parametrize(
    ("target", "kind"), [("yes", "tree"), ("grade", "logistic"), ("amount", "forest")]
)
def test_reports_hold_the_figures_and_keep_text_as_text(app, tmp_path, target, kind):
    plans = replace(TABLE["plan"], name="<b>", levels=("O'Brien", "=1+1", "<script>\x01"))
    start(app, tmp_path, target, kind, table=Table((TABLE["x"], plans, TABLE[target])))
    shown = [line[:3] for line in app.cells(app.go("Evaluate").results.figures)]
    pane = app.go("Export")
    app.click_item(pane.report.outline.parts, "Recipe")
    app.press("Remove")
    for name in ("Word", "PDF", "HTML"):
        app.answering(choosing(tmp_path / "report"))
        app.press(f"{name}…")
        assert app.message.startswith("Saved report.")
    word = docx.Document(tmp_path / "report.docx")
    cells = [[cell.text for cell in row.cells] for table in word.tables for row in table.rows]
    headings = [each.text for each in word.paragraphs if each.style.name == "Heading 1"]
    assert all(line in cells for line in shown) and ["Seed", "1"] in cells
    assert any(line[0] == "<b>" and "O'Brien" in line[2] for line in cells)
    assert "Recipe" not in headings and "Versions" in headings and len(word.inline_shapes) >= 2
    page = (tmp_path / "report.html").read_text("utf-8")
    assert "&lt;b&gt;" in page and "<b>" not in page and "<script" not in page
    sources = re.findall(r'(?:src|href)="([^"]*)"', page)
    assert len(sources) == len(word.inline_shapes)
    assert all(
        base64.b64decode(each.removeprefix("data:image/png;base64,"))[1:4] == b"PNG"
        for each in sources
    )
    pdf = (tmp_path / "report.pdf").read_bytes()
    assert pdf.count(b"/Subtype /Image") == len(sources) and pdf.endswith(b"%%EOF\n")

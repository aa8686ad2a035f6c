"""Composing a report by mouse, and the costs that a tree shares with Evaluate."""

import docx
import numpy as np
from PySide6.QtCore import QPoint
from PySide6.QtWidgets import QApplication, QTabBar

from analysis.core.document import Tabular, text_width
from analysis.metrics.cutoffs import Costs
from analysis.project import edits
from analysis.project.storage import load_project, save_project
from gui.navigation import Pane
from gui.workspace.places import PLACES
from tests.gui.driver import choosing
from tests.journeys.test_deciding import start
from tests.tables import mixed_table, table_of, write


def titles(outline):
    return [outline.parts.item(at).text() for at in range(outline.parts.count())]


def test_a_report_of_two_models_with_notes_and_added_parts(app, tmp_path):
    results = start(app, tmp_path, "yes", "logistic").results
    app.context(results.roc_plot.viewport(), QPoint(50, 50), "Add picture to the report")
    app.context(results.controls.matrix.viewport(), QPoint(9, 9), "Add table to the report")
    counts, name = app.cells(results.controls.matrix), app.model.name
    view = app.go("Export").report
    outline = view.outline
    app.type(outline.title, "<b>Lapses</b>")
    app.click_item(outline.parts, "Summary")
    app.choose("Add", "Note")
    outline.note.setPlainText("In <i>my</i> words.")
    app.press("Up")
    app.choose("Add", "Tree 1", "The model and its results")
    assert titles(outline)[:3] == [
        "Note: In <i>my</i> words.",
        "The model: Tree 1",
        "Results: Tree 1",
    ]
    outline.parts.setFocus()
    app.until(lambda: "Results: Tree 1" in view.page.toPlainText())
    assert view.page.toPlainText().startswith("<b>Lapses</b>")

    app.select_model("Tree 1")  # which no longer changes what the report is about
    app.answering(choosing(tmp_path / "report"))
    app.press("Word…")
    word = docx.Document(tmp_path / "report.docx")
    texts = [each.text for each in word.paragraphs]
    assert texts.index("In <i>my</i> words.") < texts.index(f"Summary: {name}")
    assert f"Confusion matrix ({name})" in texts and not any("Out of date" in x for x in texts)
    assert counts in [[[x.text for x in row.cells] for row in t.rows[1:]] for t in word.tables]

    save_project(app.project, tmp_path / "p.leafwise")
    app.state.open(load_project(tmp_path / "p.leafwise"))
    app.settle()
    outline = app.go("Export").report.outline
    assert outline.title.text() == "<b>Lapses</b>" and "out of date" not in str(titles(outline))
    app.select_model(name)
    app.go("Evaluate")
    app.type(app.field("Cutoff"), "0.2")
    app.go("Export")
    assert [x for x in titles(outline) if "out of date" in x] == [
        f"{part} ({name}) (out of date)" for part in ("ROC curve", "Confusion matrix")
    ]


def test_advice_to_the_modeller_stays_out_of_the_report(app, tmp_path):
    rows = mixed_table(300)
    start(
        app,
        tmp_path,
        "y",
        "glm",
        table=table_of(x=rows["z"].values, twice=2 * rows["z"].values, y=rows["amount"].values),
    )
    advice = next(each.advice for each in app.model.notices if each.code == "aliased")
    page = app.go("Export").report.page.toPlainText()
    assert "Aliased" in page and advice and advice not in page and "Lorenz" not in page


def test_the_loss_matrix_and_the_costs_are_one(app, tmp_path):
    start(app, tmp_path, "yes")
    app.type(app.field("Cost: missed"), "4")
    form = app.go("Models").form
    app.click(form.more)
    app.pick(app.field("Loss matrix"), "The costs under Evaluate")
    app.go("Evaluate")
    app.type(app.field("Cost: missed"), "9")
    app.fit()
    assert app.model.settings["loss"] == "0,1;9,0" and np.isclose(app.model.cutoff, 0.1)
    for event in (0, 1):
        assert Costs.of_loss(Costs(missed=9).as_loss(event), event) == Costs(missed=9)


def test_explore_opens_on_every_column_with_the_most_telling_first(app, tmp_path):
    rng = np.random.default_rng(0)
    strong, weak, noise = rng.normal(size=(3, 4000))
    y = 2 * strong + weak + rng.normal(size=4000)
    names = [f"P{at}" for at in range(4000)]
    table = table_of(name=names, noise=noise, weak=weak, strong=strong, empty=y * np.nan, y=y)
    app.open(write(table, tmp_path / "rows.csv"))
    app.pick(app.workspace.target_bar.target, "y")
    pane = app.go("Explore")
    tiles = pane.tab.tiles
    glances = tiles.survey.glances
    assert [each.name for each in glances[:3]] == ["y", "strong", "weak"]
    assert np.allclose([each.share for each in glances[1:]], [4 / 6, 1 / 6, 0, 0, 0], atol=0.03)
    assert not tiles.grab().isNull() and not tiles.picture().image().isNull()
    app.click_item(tiles, "weak")
    assert pane.tabs.current == "Distribution" and pane.tab.bars._histogram.axis.name == "weak"


def test_a_comparison_is_outdated_by_any_of_its_models_and_the_report_turns_to_another(
    app, tmp_path
):
    start(app, tmp_path, "yes", "logistic")
    name = app.model.name
    app.go("Regression")
    app.context(app.field("Coefficients").viewport(), QPoint(9, 9), "Add table to the report")
    app.context(app.go("Models").comparison.viewport(), QPoint(9, 9), "Add table to the report")
    app.go("Evaluate")
    app.type(app.field("Cutoff"), "0.2")
    app.state.edit("Rename", lambda now: edits.rename_model(now, name, "Mine"))
    view = app.go("Export").report
    assert titles(view.outline)[-3:-1] == ["Coefficients (Mine)", "Models compared"]
    app.choose("Model", "Tree 1")
    app.until(lambda: "Tree 1 (decision tree) predicts" in view.page.toPlainText())
    app.state.edit("Delete", lambda now: edits.remove_model(now, "Baseline"))
    app.settle()
    assert [x for x in titles(view.outline) if "out of" in x] == ["Models compared (out of date)"]


def test_a_table_too_wide_for_the_page_is_divided_and_breaks_no_number():
    header, row = ["Term", *(f"c{at}" for at in range(9))], ["Intercept", *["-10.7117865"] * 9]
    parts = list(Tabular(header, [row]).that_fit())
    assert [name for part in parts for name in part.header[1:]] == header[1:] and parts[1:]
    for part in parts:
        assert part.rows[0][0] == "Intercept"
        assert min(part.widths(text_width)[1:]) > text_width(row[1])


def test_the_palette_reaches_every_place_that_it_names(app, tmp_path):
    start(app, tmp_path, "yes", "logistic")
    app.workspace.bench.fit("forest")
    app.settle()
    app.select_model("Tree 1")
    for pane, tabs in PLACES.items():
        app.go(pane.label)
        shown = app.workspace.pane(pane).findChildren(QTabBar)
        assert set(tabs) <= {bar.tabText(at) for bar in shown for at in range(bar.count())}
    for words, pane in (
        ("profiler", Pane.PREDICT),
        ("pdf", Pane.EXPORT),
        ("roc cur", Pane.EVALUATE),
    ):
        app.menu("Help", "Find a command")
        app.type(QApplication.activeModalWidget().words, words)
        assert app.workspace.current is pane
    assert app.workspace.pane(Pane.PREDICT)._tabs.current == "Profiler"


def test_with_an_exposure_explore_goes_by_the_rate(app, tmp_path):
    """The large policies have the most claims, and the lowest rate."""
    rng = np.random.default_rng(0)
    is_large = rng.random(2000) < 0.5
    years = np.where(is_large, 100.0, 10.0)
    claims = rng.poisson(years * np.where(is_large, 1, 3))
    table = table_of(size=np.where(is_large, "large", "small"), years=years, claims=claims)
    app.open(write(table, tmp_path / "rows.csv"))
    app.pick(app.workspace.target_bar.target, "claims")
    app.go("Models")
    app.pick(app.field("Exposure"), "years")
    found = app.go("Explore").tab.tiles.survey
    size, rates = found.glances[1], claims / years
    means = np.where(is_large, 1, 3)
    whole = np.average(rates, weights=years)
    expected = 1 - np.sum(years * (rates - means) ** 2) / np.sum(years * (rates - whole) ** 2)
    assert found.groups.name == "claims per years" and np.isclose(size.share, expected, atol=0.02)
    assert size.histogram.shares[0, 0] > 0.4 and size.histogram.shares[1, -1] > 0.4

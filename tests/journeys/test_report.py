"""Composing a report by mouse, and the costs that a tree shares with Evaluate."""

import docx
import numpy as np
from PySide6.QtCore import QPoint

from analysis.metrics.cutoffs import Costs
from analysis.project.storage import load_project, save_project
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

"""Grouping and banding from a chart, then checking the models, by mouse."""

import numpy as np
import pytest
from PySide6.QtCore import Qt

from analysis.cli.fit import report_on
from analysis.core.progress import Progress
from analysis.export.report.result_sections import Subject
from analysis.export.report.result_sections import results as report_results
from analysis.prepare.partition import Part
from analysis.prepare.steps.levels import MergeLevels
from analysis.prepare.steps.scales import Cut
from gui.navigation import Pane
from tests.journeys.test_exploring_data import click_column, tab
from tests.prepare.mouse import select
from tests.tables import PREDICTORS, mixed_table, predict, table_of, write

MIXED = mixed_table(900, missing=0)
TABLE = table_of(**{name: MIXED[name] for name in (*PREDICTORS, "claims", "exposure")})
CLAIMS, EXPOSURE, SMALL = (TABLE[name].values for name in ("claims", "exposure", "small"))


@pytest.fixture(autouse=True)
def portfolio(app, tmp_path):
    app.window.resize(1280, 720)
    app.open(write(TABLE, tmp_path / "t.csv"))
    app.pick(app.workspace.target_bar.target, "claims")
    app.go("Data")
    select(app, "exposure")
    app.pick(app.field("Role"), "exposure")


def test_levels_are_grouped_on_the_training_rows_only(app):
    pane, means = app.go("Explore"), tab(app, "Target by level")
    click_column(app, means.columns, "region")
    trained = np.sum(app.project.parts == Part.TRAIN)
    assert sum(int(line[1]) for line in app.cells(means.grid)) == trained

    def choose(*levels):
        for level in levels:
            at = means.plot.pixel_of(level, 1.5)
            app.click(means.plot.viewport(), at, Qt.KeyboardModifier.ControlModifier)

    app.pick(pane.row_picker, "All rows")
    choose(0, 3)
    assert not means.group.isEnabled() and "held-out" in means.group.toolTip()
    app.pick(pane.row_picker, "Training rows")
    choose(0, 2, 3, 6, 2)
    app.press("Group levels")
    assert app.project.recipe == (MergeLevels("region", ("R0", "R3", "R6")),)
    assert len(app.cells(means.grid)) == 5 and not means.group.isEnabled()
    app.menu("Edit", "Undo")
    assert app.project.recipe == ()


def test_edges_are_placed_moved_removed_and_kept(app):
    app.go("Explore")
    means, before = tab(app, "Target by level"), app.project
    click_column(app, means.columns, "small")
    app.press("Make bands")
    for path in ([0.5], [2.5], [4.5], [2.5, 3, 3.5], [4.5]):
        app.drag_plot(means.edge_plot, *((x, 1.5) for x in path))
    assert means.edges.text() == "0; 3"
    rows = (app.project.parts == Part.TRAIN) & (SMALL > 0) & (SMALL <= 3)
    shown = app.cells(means.grid)
    assert float(shown[1][3]) == pytest.approx(CLAIMS[rows].sum() / EXPOSURE[rows].sum(), 1e-3)
    app.press("Keep bands")
    assert app.project.recipe == (Cut("small", (0, 3)),)
    assert {"small", "small band"} & set(app.project.roles().predictors) == {"small band"}
    assert means.title.text().endswith("small band") and app.cells(means.grid) == shown

    click_column(app, means.columns, "small")
    app.press("Make bands")
    assert means.edges.text() == "0; 3"
    app.type(means.edges, "two")
    assert "not a number" in app.message
    app.type(means.edges, "4; 1.5")
    app.press("Keep bands")
    assert app.project.recipe == (Cut("small", (1.5, 4)),)
    app.menu("Edit", "Undo")
    app.menu("Edit", "Undo")
    assert (app.project.recipe, app.project.choices) == (before.recipe, before.choices)


def test_counts_open_on_lift_and_glms_are_tested_side_by_side(app):
    app.fit()
    results, tree = app.go("Evaluate").results, app.model
    test = tree.parts == Part.TEST
    ratio = CLAIMS[test].sum() / (predict(tree, TABLE) * EXPOSURE)[test].sum()
    assert app.cells(results.figures)[-1][::2] == ["A / E", f"{ratio:.3f}"]
    in_json = report_on(app.project, tree)["metrics"]["test"]["actual_to_expected"]
    lift = results.totals.lift.experience
    assert [in_json, lift.actual.sum() / lift.expected.sum()] == pytest.approx([ratio] * 2)
    *_, in_report = report_results(Subject(app.project, tree), Progress())
    assert sum(float(line[2]) for line in in_report.rows) == CLAIMS[test].sum()
    app.pick(app.field("By column"), "plan")
    totals = [float(line[3]) for line in app.cells(results.totals.by_column.grid)]
    assert totals == np.bincount(TABLE["plan"].values[test], CLAIMS[test]).tolist()
    app.pick(results.charts, "Predictions")
    assert results.number_plots[0].isVisible() and not results.totals.isVisible()

    for predictors in (("x",), ("x", "plan")):
        app.tick(*predictors)
        app.workspace.bench.fit("glm")
        app.settle()
    assert app.workspace.current is Pane.REGRESSION
    others = app.tab("Other GLMs")
    larger, smaller = app.cells(others.grid)
    assert (larger[1], smaller[1], smaller[6]) == ("4", "2", "2")
    assert float(smaller[7]) == pytest.approx(float(smaller[2]) - float(larger[2]), 1e-3)
    assert "It lacks plan. GLM 1 is nested in GLM 2" in others.verdicts.text()
    app.go("Evaluate")
    app.pick(results.charts, "Lift")
    volume = results.totals.lift.experience.volume
    assert volume == pytest.approx(np.full(10, EXPOSURE[test].sum() / 10), abs=1)

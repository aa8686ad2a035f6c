"""Looking at a table, cleaning it from a plot, and keeping scores and clusters, by mouse."""

import threading

import numpy as np
import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtWidgets import QLabel

from analysis.data.table import number_column
from analysis.prepare.partition import Part
from analysis.prepare.steps.multivariate.clusters import KeepClusters
from gui.navigation import Pane
from gui.panes.explore import components
from tests.explore.scopes import ANSWERS, COMPLETE, MEASURES, PATH
from tests.explore.scopes import TABLE as KNOWN
from tests.prepare.mouse import select
from tests.tables import mixed_table, table_of, write

TABLE = mixed_table(600)
PLAN, REGION = TABLE["plan"].values, TABLE["region"].values


@pytest.fixture
def explore(app, tmp_path):
    def start(table=TABLE, target=None):
        app.window.resize(1280, 720)
        app.open(PATH if table is KNOWN else write(table, tmp_path / "t.csv"))
        if target:
            app.pick(app.workspace.target_bar.target, target)
        return app.go("Explore")

    return start


def tab(app, title):
    app.tab(title)
    return app.workspace.pane(Pane.EXPLORE).tab


def click_column(app, columns, name, on_its_box=False):
    (item,) = columns.list.findItems(name, Qt.MatchFlag.MatchExactly)
    box = columns.list.visualItemRect(item)
    app.click(columns.list.viewport(), QPoint(10 if on_its_box else 90, box.center().y()))


def tick(app, columns, *names):
    app.press("None")
    for name in names:
        click_column(app, columns, name, on_its_box=True)


def click_cell(app, grid, row, column):
    app.click(grid.viewport(), grid.visualRect(grid.model().index(row, column)).center())


def words(widget):
    return " ".join(each.text() for each in widget.findChildren(QLabel) if each.isVisible())


def test_remove_the_rows_of_a_cell_then_undo_and_redo(app, explore):
    pane, crossed = explore(target="yes"), tab(app, "Cross-table")
    app.pick(crossed.down, "region")
    app.pick(crossed.across, "plan")
    odd = (REGION == 2) & (PLAN == 1)
    assert app.cells(crossed.grid)[2][2] == str(odd.sum())
    click_cell(app, crossed.grid, 2, 2)
    assert pane.selection.title.text() == f"{odd.sum()} rows where region is R2 and plan is B"
    assert [line[4] for line in app.cells(pane.selection.grid)] == ["R2"] * odd.sum()

    app.press("Remove these rows")
    assert np.array_equal(app.project.prepared.kept, ~odd)  # those with no plan stay
    assert app.cells(crossed.grid)[2][2] == "0" and not pane.selection.isVisible()
    app.menu("Edit", "Undo: Remove the selected rows")
    assert app.cells(crossed.grid)[-1][-1] == "600"
    app.menu("Edit", "Redo")
    assert app.cells(crossed.grid)[-1][-1] == str(600 - odd.sum())

    click_cell(app, crossed.grid, 7, 5)
    app.press("Remove these rows")
    assert app.message == "That would remove every row."
    assert app.button("Keep only these").isEnabled()


def test_each_plot_selects_the_rows_under_the_mouse(app, explore):
    pane, one = explore(target="yes"), tab(app, "Distribution")

    def selected(mask):
        return mask.any() and np.array_equal(pane.selection.rows, np.flatnonzero(mask))

    click_column(app, one.columns, "small")
    small = TABLE["small"].values
    app.drag_plot(one.bars, (1, 5), (3, 5))
    assert selected((small >= 1) & (small <= 3))
    app.key(one.bars, Qt.Key.Key_Right)
    assert selected(small == 4)
    app.pick(one.kind, "Box plot")
    app.drag_plot(one.boxes, (1, 2.5), (1.1, 4.5))
    assert selected((TABLE["yes"].values == 1) & ((small == 3) | (small == 4)))

    gaps = tab(app, "Missing")
    assert not pane.selection.isVisible()
    app.drag_plot(gaps.plot, (300, 1))
    assert selected(TABLE[app.cells(gaps.grid)[1][0]].missing)

    two = tab(app, "Scatter")
    app.pick(two.across, "small")
    app.pick(two.up, "region")
    app.drag_plot(two.plot, (3.5, 0.7), (5.1, 2.3))
    inside = (small >= 4) & ((REGION == 1) | (REGION == 2))
    assert selected(inside)
    app.pick(pane.row_picker, "Training rows")
    app.drag_plot(two.plot, (3.5, 0.7), (5.1, 2.3))
    assert selected(inside & (app.project.parts == Part.TRAIN))
    assert f"among {inside.sum()}" in pane.selection.note.text()
    app.press("Keep only these")
    assert np.array_equal(app.project.prepared.kept, inside)


def test_claim_frequency_by_level_is_weighted_by_exposure(app, explore):
    pane = explore(KNOWN, "claims")
    app.go("Data")
    select(app, "exposure")
    app.pick(app.field("Role"), "exposure")
    app.go("Explore")
    means = tab(app, "Target by level")
    click_column(app, means.columns, "plan")
    app.pick(pane.row_picker, "All rows")
    assert means.title.text() == "claims per exposure, by plan"
    rates = [float(line[3]) for line in app.cells(means.grid)]
    assert rates == pytest.approx(ANSWERS["rates"], 1e-3)
    app.click_row(means.grid, "C")
    assert len(pane.selection.rows) == ANSWERS["crossed"][2][-1]


def test_notices_then_correlations_on_a_balanced_subsample(app, explore):
    rng, fraud = np.random.default_rng(0), np.arange(500) % 50 < 3
    age = rng.normal(40, 9, 500) - 12 * fraud
    table = table_of(
        PolicyNumber=np.arange(1, 501),
        age=age,
        recovered=fraud * rng.uniform(1, 9, 500),
        fraud=np.where(fraud, "yes", "no"),
    )
    explore(table, "fraud")
    summary = tab(app, "Summary")
    assert "Always saying “no” is 94.0% accurate" in words(summary)
    assert "“PolicyNumber” is an identifier" in words(summary)
    assert "“recovered” predicts “fraud” suspiciously well" in words(summary)
    app.press("Leave it out")
    assert app.project.roles().predictors == ("age",)

    heat = tab(app, "Correlation")
    tick(app, heat.columns, "age", "fraud")
    overall = np.corrcoef(age, fraud)[0, 1]
    assert app.cells(heat.grid) == [["age and fraud = yes", f"−{-overall:.3f}"]]
    app.click(heat.balanced, QPoint(8, heat.balanced.height() // 2))
    assert "On 60 rows, equally many of each class" in heat.note.text()
    assert float(app.cells(heat.grid)[0][1][1:]) > -1.3 * overall
    app.drag_plot(heat.plot, (0, 1))
    scatter = app.workspace.pane(Pane.EXPLORE).tab
    assert (scatter.across.value, scatter.up.value) == ("age", "fraud")


def test_read_the_elbow_keep_the_cluster_and_fit_on_it(app, explore):
    explore(target="yes")
    clusters = tab(app, "Clusters")
    tick(app, clusters.columns, "x", "z")
    app.drag_plot(clusters.elbow, (2, 100), (5, 100), (4, 100))
    sizes = [int(line[1]) for line in app.cells(clusters.grid)]
    app.press("Keep cluster")
    assert app.project.recipe == (KeepClusters(("x", "z"), name="Cluster", count=4),)
    kept = app.project.table["Cluster"].values
    assert np.bincount(kept[app.project.parts == Part.TRAIN]).tolist() == sizes
    assert "Kept as “Cluster”" in words(clusters) and not clusters.keep_button.isEnabled()
    app.tick("Cluster")
    app.fit()
    assert app.model.recipe == app.project.recipe and len(app.model.fitted.tree) > 1

    app.pick(app.workspace.target_bar.target, "amount")
    app.go("Explore")
    click_cell(app, tab(app, "Cross-table").grid, 0, 0)
    app.press("Remove these rows")
    assert not app.project.prepared.kept.all()
    assert not app.project.staleness(app.model)  # it has another target


def test_without_a_target_cut_a_dendrogram_by_dragging(app, explore):
    pane, clusters = explore(KNOWN), tab(app, "Clusters")
    tick(app, clusters.columns, *MEASURES)
    app.pick(clusters.method, "Hierarchical")
    expected = ANSWERS["trees"]["complete"]
    heights = expected["heights"]
    app.drag_plot(clusters.dendrogram, (50, heights[-1]), (50, (heights[-5] + heights[-4]) / 2))
    assert clusters.count.value() == 5
    app.click_row(clusters.grid, 1)
    assert pane.selection.title.text().endswith("where Cluster is 2")
    assert not app.button("Remove these rows").isEnabled()
    app.press("Keep cluster")
    assert not app.project.recipe  # it would differ from what is on show, so it asks first
    app.press("Hold out none, and keep")
    assert (app.project.table["Cluster"].values[COMPLETE] + 1).tolist() == expected["cuts"][3]


def test_read_the_loadings_and_keep_the_scores(app, explore):
    pane, pca = explore(KNOWN), tab(app, "PCA")
    tick(app, pca.columns, *MEASURES)
    expected = ANSWERS["scaled"]
    shown = [abs(float(line[1])) for line in app.cells(pca.loadings)]
    assert shown == pytest.approx(np.abs(expected["loadings"][0]), abs=5e-5)
    assert app.cells(pca.variances)[1][1] == f"{expected['sd'][0] ** 2 / 4:.1%}"
    app.drag_plot(pca.scree, (1, 50), (3, 50))
    app.press("Keep scores")
    app.press("Keep from training rows")
    assert app.project.table.names[-3:] == ("PC1", "PC2", "PC3")
    assert pane.row_picker.currentText() == "Training rows"
    taught = app.project.table["PC1"].values[COMPLETE & (app.project.parts == Part.TRAIN)]
    assert app.cells(pca.variances)[0][1] == f"{taught.std(ddof=1):.5g}"


def test_a_slow_result_hides_the_last_and_can_be_cancelled(app, explore, monkeypatch):
    explore()
    pca, release, study = tab(app, "PCA"), threading.Event(), components.study_components
    monkeypatch.setattr(components, "study_components", lambda *a: release.wait() and study(*a))
    try:
        pca.scaled.click()
        assert not pca.keep_button.isEnabled()
        app.until(lambda: not pca.loadings.isVisible())
        app.until(lambda: "Finding the principal components" in words(app.window.statusBar()))
        app.press("Cancel")
    finally:
        release.set()
    assert "This was stopped" in words(pca)
    app.press("Start again")
    assert pca.loadings.isVisible() and pca.keep_button.isEnabled()


def test_search_narrows_a_long_list_and_all_ticks_what_is_left(app, explore):
    rng = np.random.default_rng(0)
    explore(table_of(**{f"{kind}{at}": rng.random(30) for kind in "ab" for at in range(12)}))
    pca = tab(app, "PCA")
    app.press("None")
    app.type(pca.columns.search, "B1")
    app.press("All")
    assert [line[0] for line in app.cells(pca.loadings)] == ["b1", "b10", "b11"]


@pytest.mark.parametrize(
    "table",
    [
        table_of(**{"<b>값</b>": ["가", None, "<15"], "same": [2, 2, 2]}),
        table_of(only=number_column("only", [1e300, -1e300, np.nan, 0.5]), blank=[np.nan] * 4),
    ],
    ids=["nothing to learn", "extremes"],
)
def test_every_tab_copes_with_an_awkward_table(app, explore, table, caplog):
    pane = explore(table)
    for target in (None, table.names[0]):
        if target:
            app.pick(app.workspace.target_bar.target, target)
        for index in range(pane.tabs.count()):
            assert "…" not in words(tab(app, pane.tabs.tabText(index)))
    assert not caplog.records and not app.message

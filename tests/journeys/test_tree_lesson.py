"""Exploring, pruning and hand-building trees, by mouse."""

from xml.etree import ElementTree

import numpy as np
import pytest
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QImage, QWheelEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from analysis.data.table import number_column
from analysis.prepare.partition import Part
from tests.gui.driver import LEFT, PLAIN, choosing
from tests.tables import PREDICTORS, mixed_table, predict, table_of, write

TABLE = mixed_table(900)
Key = Qt.Key


def grown(app, tmp_path, target, table=TABLE, predictors=PREDICTORS):
    app.open(write(table, tmp_path / "t.csv"))
    app.pick(app.workspace.target_bar.target, target)
    app.tick(*predictors)
    if target == "claims":
        app.pick(app.field("Exposure"), "exposure")
    app.fit()
    return app.tree


@pytest.fixture(params=["yes", "grade", "amount", "claims"])
def any_tree(app, tmp_path, request):
    return grown(app, tmp_path, request.param)


@pytest.fixture
def tree(app, tmp_path):
    return grown(app, tmp_path, "amount")


def leaves(app):
    return app.model.fitted.tree.leaf_count


def test_a_log_target_dragged_to_three_leaves_and_back(app, tmp_path):
    rng = np.random.default_rng(3)
    years, hits = rng.integers(1, 15, 320), rng.integers(40, 200, 320)
    pay = np.exp(5 + (years > 4) * (1 + 0.7 * (hits > 117)) + rng.normal(0, 0.3, 320))
    app.open(
        write(
            table_of(years=years, hits=hits, pay=np.where(np.arange(320) < 59, np.nan, pay)),
            tmp_path / "t.csv",
        )
    )
    app.click_row(app.go("Data").columns.grid, "pay")
    app.press("Add log")
    app.type(app.field("Test"), "0")
    app.fit("log(pay)")
    tree, plot, sizes = app.tree, app.tree.pruning.plot, []
    assert app.model.roles.predictors == ("years", "hits")
    assert "59 rows are left out" in tree.inspector.rule.text()
    first, end = app.model.fitted, plot.positions[-1]
    drawn = lambda: sizes.append(len(tree.diagram.canvas.drawing.layout.nodes))  # noqa: E731
    app.drag_plot(plot, *((x, 0.5) for x in plot.positions[[0, 1, 2, -1]]), each=drawn)
    assert sizes[:2] == [3, 5] and sizes[2] > 5 and app.model.fitted.grown is first.grown
    *_, best, last = (app.cells(app.tab("cp table").grid)[at] for at in (2, -1))
    assert float(last[3]) < float(best[3]) and float(last[4]) > float(best[4])
    app.menu("Edit", "Undo: Prune")
    assert app.model.fitted is first
    app.tab("Pruning")
    app.drag_plot(plot, (end, 0.5), (plot.positions[2], 0.5))
    rules = [line[0] for line in app.cells(app.tab("Rules").grid)]
    assert rules == ["years < 5", "years ≥ 5 and hits < 118", "years ≥ 5 and hits ≥ 118"]
    app.press("Other seeds")
    assert "Over 20 other seeds" in tree.pruning.note.text()


def test_size_buttons_and_evaluate_follow(app, tmp_path):
    app.open(write(TABLE, tmp_path / "t.csv"))
    app.type(app.field("Validation"), "20")
    app.pick(app.workspace.target_bar.target, "amount")
    app.tick(*PREDICTORS)
    app.fit()
    table = np.array([line[2:] for line in app.cells(app.tab("cp table").grid)], float)
    sizes, _, error, spread, validation = table.T
    app.tab("Pruning")
    within = error <= error.min() + spread[error.argmin()]
    for name, step in (
        ("1 SE", within.argmax()),
        ("Best on validation", validation.argmin()),
        ("Minimum", error.argmin()),
    ):
        app.press(name)
        assert leaves(app) == sizes[step]
    app.type(app.field("Leaves"), "2")
    test = app.model.parts == Part.TEST
    mae = np.abs(predict(app.model, TABLE) - TABLE["amount"].values)[test].mean()
    assert leaves(app) == 2
    assert float(
        next(line for line in app.cells(app.go("Evaluate").results.figures) if line[0] == "MAE")[3]
    ) == pytest.approx(mae, abs=1e-3)


def test_split_the_root_by_hand_grow_compare_and_undo(app, any_tree):
    tree, automatic = any_tree, app.model
    app.click_node(1)
    rivals = app.cells(tree.inspector.rivals)
    assert len(rivals) == 5 and tree.inspector.workings
    editor = app.tab("Split by hand")
    app.click_row(editor.ranked, "z <")
    app.drag_plot(editor.gain, (-1, 0), (0.5, 0))
    cut = editor.draft.cut
    assert cut == pytest.approx(0.5, abs=0.06)
    app.press("Split")
    assert (app.model.name, leaves(app), app.model.fitted.tree.split(0)["cut"]) == (
        "Tree 1 by hand",
        2,
        cut,
    )
    assert [line.text for line in tree.diagram.canvas.drawing.blocks[0].variable] == [
        "z",
        "by hand",
    ]
    assert "does not apply" in tree.pruning.note.text() and not tree.pruning.choices[0].isVisible()
    app.press("Grow the rest")
    assert leaves(app) > 2 and app.model.fitted.tree.split(0)["cut"] == cut
    app.go("Models")
    assert sorted(line[0] for line in app.cells(app.field("Models compared"))) == [
        "Baseline",
        "Tree 1",
        "Tree 1 by hand",
    ]
    app.menu("Edit", "Undo")
    app.menu("Edit", "Undo")
    assert app.model is automatic and len(app.project.models) == 2


def test_a_tree_on_one_predictor_offers_no_axes_of_an_earlier_one(app, tree):
    axes = app.tab("Partition").axes
    assert axes[0].count() == len(PREDICTORS)
    app.tick("x")
    app.fit()
    assert [(each.count(), each.isEnabled()) for each in axes] == [(0, False)] * 2


def test_from_a_bare_root_with_levels_moved(app, tree, tmp_path):
    editor = app.tab("Split by hand")
    app.press("Bare root")
    assert leaves(app) == 1 and "bare root" in tree.only_root.text.text()
    app.click_row(editor.ranked, "region")
    (item,) = editor.levels.findItems("R1", Qt.MatchFlag.MatchRecursive)
    app.click(editor.levels.viewport(), editor.levels.visualItemRect(item).center())
    app.choose("Move to", "Branch 1")
    app.press("Split")
    assert app.cells(app.tab("Rules").grid)[0][0] == "region is R0, R1, R3 or R6"
    app.tab("Tree")
    app.context(tree.diagram.canvas, app.node_box(3).center(), "Split on the best")
    assert leaves(app) == 3
    before = predict(app.model, TABLE)
    app.answering(choosing(tmp_path / "hand.leafwise"))
    app.menu("File", "Save")
    app.open(tmp_path / "hand.leafwise")
    np.testing.assert_array_equal(predict(app.model, TABLE), before)
    app.context(app.tree.diagram.canvas, app.node_box(3).center(), "Prune here")
    assert leaves(app) == 2


def test_a_row_without_its_value_follows_a_surrogate(app, tmp_path):
    tree = grown(app, tmp_path, "amount", predictors=("x", "z"))
    rows = app.tab("Rows")
    row = int(np.flatnonzero(TABLE["x"].missing)[0])
    app.click_row(rows.grid, row)
    marks = tree.diagram.canvas.marks
    assert "x is missing. Surrogate 1, “z " in tree.case.story.text() and 0 in marks.detours
    assert app.model.fitted.grown.estimates[max(marks.path)] == predict(app.model, TABLE)[row]
    app.type(tree.case.fields["x"], "9")
    assert "Surrogate" not in tree.case.story.text()
    app.type(tree.case.fields["z"], "")
    app.type(tree.case.fields["x"], "")
    assert "goes with the majority" in tree.case.story.text()


def test_every_view_shares_the_selection(app, any_tree):
    tree = any_tree
    grid = app.tab("Rules").grid
    header = grid.horizontalHeader()
    column = [field.title for field in grid.cells.fields].index("Rows")
    app.click(header.viewport(), QPoint(header.sectionViewportPosition(column) + 12, 8))
    sizes = [int(line[column]) for line in app.cells(grid)]
    assert sizes == sorted(sizes, reverse=True) and sum(sizes) == 630
    app.click_row(grid, 0)
    node = tree.explorer.node
    assert app.cells(tree.inspector.counts)[0][1] == str(sizes[0])
    app.tab("Tree")
    assert tree.diagram.canvas.marks.selected == node
    app.choose("Cards", "Held-out figure")
    drawing = tree.diagram.canvas.drawing
    assert drawing.blocks[drawing.entry(node)].lines[-1].text.startswith("Test: ")
    outline = app.tab("Outline")
    assert outline.nodes[outline.grid.chosen_rows()].tolist() == [node]
    app.click_row(outline.grid, 1)
    flow = app.tab("Flow").canvas
    assert flow.marks.selected == tree.explorer.node == 1
    app.click(flow, QPointF(flow.flow.left[-1] + flow.flow.width[-1] / 2, flow.flow.floor - 1))
    assert tree.explorer.node == app.model.fitted.leaves[-1]
    app.tab("Tree")
    app.press("Overview")
    app.click_node(1)
    plot = app.tab("Partition").plot
    app.drag_plot(plot, (0, 0))
    assert app.model.fitted.is_leaf[tree.explorer.node]


def in_view(canvas, *nodes):
    shown = (
        canvas.drawing.shows(n) and canvas.rect().contains(canvas.box(n).toRect()) for n in nodes
    )
    return all(shown)


def test_a_click_opens_a_folded_card_and_the_rest_makes_room(app, tree):
    canvas, path = tree.diagram.canvas, []
    app.type(app.field("Leaves"), "999")
    first, fitted = canvas.drawing.layout.nodes, app.model.fitted
    assert len(first) < len(fitted.nodes) and not any(bar.isVisible() for bar in canvas.bars)
    deepest = fitted.leaves[fitted.grown.tree.depth[fitted.leaves].argmax()]
    for node in fitted.grown.tree.lineage(deepest)[:-1]:
        if canvas.drawing.is_folded(node):
            app.click(canvas, canvas.box(node).center())
            assert in_view(canvas, node, *fitted.branches(node))
            path.append(node)
    assert path and canvas.bars[1].value() > 0 and not canvas.bars[0].isVisible()
    spot = canvas.box(deepest).center()
    app.drag(canvas, QPoint(5, 100), QPoint(5, 130))
    assert canvas.box(deepest).center() - spot == QPointF(0, 30)
    app.press("Overview")
    assert canvas.drawing.layout.nodes == first
    app.click(canvas, canvas.box(1).center())
    assert canvas.drawing.layout.nodes == first  # selecting moves nothing
    QTest.mouseDClick(canvas, LEFT, PLAIN, canvas.box(1).center().toPoint())
    assert canvas.drawing.is_folded(1)
    app.context(canvas, canvas.box(0).center(), "Open down to the leaves")
    assert canvas.drawing.layout.nodes == fitted.nodes.tolist()


def test_moving_about(app, tree):
    canvas = tree.diagram.canvas
    app.type(app.field("Leaves"), "999")
    app.click_node(5)
    for key, number in ((Key.Key_Left, 4), (Key.Key_Up, 2), (Key.Key_Right, 3), (Key.Key_Down, 6)):
        app.key(canvas, key)
        assert tree.explorer.number == number and in_view(canvas, tree.explorer.node)
    width, shown, spot = app.node_box(1).width(), len(canvas.drawing.blocks), QPointF(50, 50)
    turn = (QPoint(), QPoint(0, 360), Qt.MouseButton.NoButton, Qt.KeyboardModifier.ControlModifier)
    QApplication.sendEvent(
        canvas, QWheelEvent(spot, spot, *turn, Qt.ScrollPhase.NoScrollPhase, False)
    )
    assert app.node_box(1).width() > 1.5 * width and len(canvas.drawing.blocks) < shown
    for _ in range(5):
        app.press("Smaller cards")
    assert app.node_box(1).width() == width
    app.pick(tree.diagram.direction, "Left to right")
    assert app.node_box(2).left() > app.node_box(1).right()
    app.pick(tree.diagram.finder, "region")
    found = canvas.marks.found
    assert tree.explorer.node == min(found) and in_view(canvas, min(found))
    assert {app.model.fitted.grown.tree.split(node)["column"] for node in found} == {4}


def test_the_tree_gets_the_room_of_the_panels_or_the_screen(app, tree):
    canvas = tree.diagram.canvas
    app.type(app.field("Leaves"), "999")
    shown = len(canvas.drawing.blocks)
    app.press("Lower panel")
    app.press("Side panel")
    assert not tree.inspector.isVisible() and len(canvas.drawing.blocks) > shown
    app.press("Present")
    presented = tree.diagram.findChild(type(tree.diagram))
    assert presented.isFullScreen() and len(presented.canvas.drawing.blocks) > 3
    app.click(presented.canvas, presented.canvas.box(1).center())
    app.key(presented.canvas, Key.Key_Escape)
    assert tree.explorer.number == 2 and not tree.diagram.findChild(type(tree.diagram))


def test_resampling_marks_each_split(app, tree):
    tree.inspector.scroller.ensureWidgetVisible(tree.inspector.resample)
    app.press("Resample")
    splits = [block.variable for block in tree.diagram.canvas.drawing.blocks if block.variable]
    assert splits and all(lines[-1].text.startswith("wins ") for lines in splits)
    assert tree.inspector.stability.text().startswith("In 50 resamples")


def test_a_root_alone_is_explained_and_mended(app, tmp_path):
    rng = np.random.default_rng(0)
    x = rng.random(3000)
    app.open(write(table_of(x=x, y=rng.random(3000) < 0.01 + 0.15 * (x > 0.7)), tmp_path / "t.csv"))
    app.pick(app.workspace.target_bar.target, "y")
    app.go("Models")
    app.type(app.field("Complexity (cp)"), "0.05")
    app.press("More settings")
    app.pick(app.field("Error for pruning"), "Misclassification")
    app.fit()
    assert leaves(app) == 1 and "the common class is right" in app.tree.only_root.text.text()
    app.press("Prune on the Brier score")
    assert leaves(app) > 1 and "Brier" in app.tree.risk.text()


def test_pictures_and_rules_keep_the_users_text(app, tmp_path):
    x = np.arange(120)
    table = table_of(**{"<b>나이": x % 40, "plan": np.where(x % 3, "<15 & up", "B")})
    tree = grown(
        app,
        tmp_path,
        "y",
        table.with_column(number_column("y", 5 * (x % 40 > 19) + (x % 3 > 0))),
        table.names,
    )
    canvas, clipboard = tree.diagram.canvas, QApplication.clipboard()

    def words(svg):
        nodes = ElementTree.fromstring(svg).iter()
        return "".join(node.text for node in nodes if node.tag.endswith("text"))

    app.context(canvas, app.node_box(1).center(), "Copy tree picture")
    drawn = words(clipboard.mimeData().data("image/svg+xml").data())
    assert "<b>나이" in drawn and "< 20" in drawn and "<15 & up" in drawn
    app.context(canvas, app.node_box(1).center(), "Copy tree rules")
    assert clipboard.text().startswith("If <b>나이 < 20 and plan is B, y: mean 0;")
    for name in ("tree.png", "tree.pdf", "branch.svg"):
        app.answering(choosing(tmp_path / name))
        app.context(canvas, app.node_box(3).center(), f"Save {name.split('.')[0]} picture")
    assert QImage(str(tmp_path / "tree.png")).width() > 1000
    assert b"/FontDescriptor" in (tmp_path / "tree.pdf").read_bytes()
    drawn = words((tmp_path / "branch.svg").read_bytes())
    assert "나이 ≥ 20" in drawn and "< 20" not in drawn
    clipboard.clear()


def test_rparts_error_is_one_click_away(app, tmp_path):
    pane = grown(app, tmp_path, "yes")
    assert "Brier" in pane.risk.text()
    app.press("Prune as rpart does")
    assert app.model.fitted.grown.objective.risk_name == "errors"
    assert "misclassification" in pane.risk.text()

"""Splitting many ways, naming leaves and handing them over, by mouse."""

import csv

import numpy as np
from PySide6.QtCore import QMimeData, QPointF, Qt
from PySide6.QtGui import QDropEvent, QImage
from PySide6.QtTest import QTest

from tests.gui.driver import LEFT, PLAIN, choosing
from tests.journeys.test_tree_lesson import TABLE, grown, in_view, leaves
from tests.tables import write


def rules(app):
    found = [line[0] for line in app.cells(app.tab("Rules").grid)]
    app.tab("Tree")
    return found


def drag_level(app, levels, name, branch):
    (item,) = levels.findItems(name, Qt.MatchFlag.MatchRecursive)
    app.click(levels.viewport(), levels.visualItemRect(item).center())
    spot = QPointF(levels.visualItemRect(levels.topLevelItem(branch)).center())
    data = QMimeData()
    levels.dropEvent(QDropEvent(spot, Qt.DropAction.MoveAction, data, LEFT, PLAIN))
    app.settle()


def test_levels_are_dragged_into_groups_and_a_number_gets_several_cuts(app, tmp_path):
    tree, editor = grown(app, tmp_path, "amount"), app.tab("Split by hand")
    app.press("Bare root")
    app.click_row(editor.ranked, "region")
    drag_level(app, editor.levels, "R1", 2)
    drag_level(app, editor.levels, "R0", 2)
    app.press("Split")
    assert rules(app) == ["region is R3 or R6", "region is R2, R4 or R5", "region is R0 or R1"]
    app.click_node(7)
    app.click_row(editor.ranked, "x <")
    app.type(editor.cuts, "-0.55; 0.55")
    app.press("+ Cut")
    assert len(editor.draft.cuts) == 3
    app.press("− Cut")
    app.pick(editor.missing, "A branch of their own")
    app.press("Split")
    ends = [each.split(" and ", 1)[1] for each in rules(app)[2:]]
    assert ends == ["x < -0.55", "-0.55 ≤ x < 0.55", "x ≥ 0.55", "x is missing"]
    assert in_view(tree.diagram.canvas, *app.model.fitted.leaves[2:])
    app.tab("Node")
    assert [line[0] for line in app.cells(tree.inspector.observed)][-1] == "missing"
    app.type(app.field("Leaves"), "5")
    assert leaves(app) in (1, 3)  # no pruning parts a split
    app.type(app.field("Leaves"), "6")
    app.visit_every_tab(["Tree", "Explain", "Evaluate", "Export"])


def test_chaid_shows_its_test_and_prunes_by_alpha(app, tmp_path):
    tree = grown(app, tmp_path, "yes")
    app.workspace.bench.fit("chaid")
    app.settle()
    statistic, p, adjusted = (each.text() for each in tree.inspector.workings)
    best = app.cells(tree.inspector.rivals)[0]
    assert (
        best[0] == "x"
        and p.startswith("p = ")
        and adjusted.endswith(best[-1])
        and ")²/" in statistic
    )
    view = app.tab("Prune by α")
    app.pick(view.error, "Misclassified rows")
    app.type(view.alpha, "2.5")
    lines = app.cells(view.grid)
    sizes, errors, _, costs = np.array([line[:4] for line in lines], float).T
    assert np.array_equal(costs, errors + 2.5 * sizes) and lines[costs.argmin()][4] == "← least"
    app.press("Prune to it")
    assert leaves(app) == sizes[costs.argmin()] > 1
    app.type(view.alpha, "much")
    assert "must be a number" in view.verdict.text()
    app.visit_every_tab(["Tree", "Explain", "Evaluate", "Export"])


def read(path):
    with path.open(encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


def test_leaves_are_named_grouped_saved_and_handed_over(app, tmp_path):
    tree = grown(app, tmp_path, "yes")
    app.type(app.field("Leaves"), "4")
    canvas, first = tree.diagram.canvas, int(app.model.fitted.leaves[0])
    app.context(canvas, canvas.box(first).center(), "Name it")
    app.type(tree.naming.fields["name"], "Safe <b>bets")
    app.type(tree.naming.fields["action"], "Leave be")
    QTest.keyClicks(tree.naming.note, "Seen in May")
    assert canvas.drawing.blocks[canvas.drawing.entry(first)].lines[1].text == "Safe <b>bets"
    grid = app.tab("Rules").grid
    app.click_row(grid, 1)
    app.click_row(grid, 2, Qt.KeyboardModifier.ControlModifier)
    app.answering(lambda dialog: (dialog.setTextValue("Watch"), dialog.accept()))
    app.press("Group as a segment…")
    gains = app.tab("Gains")
    app.pick(gains.lines, "By segment")
    app.choose("Other column", "Total of", "amount")
    lines = app.cells(gains.grid)
    assert {"Watch", "Safe <b>bets"} < {line[0] for line in lines} and len(lines) == leaves(app) - 1
    assert lines[-1][6] == "100.0%" and gains.grid.cells.fields[-1].title == "total amount"
    app.tab("Tree")
    app.answering(choosing(tmp_path / "rows.csv"))
    app.context(canvas, canvas.box(first).center(), "Save its rows")
    saved = read(tmp_path / "rows.csv")
    assert {(row["leaf"], row["action"]) for row in saved} == {("Safe <b>bets", "Leave be")}
    app.context(canvas, canvas.box(0).center(), "Keep the leaves")
    column = app.project.table["Tree 1 leaf"]
    assert np.sum(column.values == column.levels.index("Safe <b>bets")) == len(saved)
    app.answering(choosing(tmp_path / "named.leafwise"))
    app.menu("File", "Save")
    labels = app.model.fitted.labels
    app.open(tmp_path / "named.leafwise")
    assert app.model.fitted.labels == labels and labels[0].note == "Seen in May"
    app.go("Predict")
    scoring = app.tab("A file")
    app.answering(choosing(write(TABLE, tmp_path / "new.csv")))
    app.press("Choose a file…")
    assert {"leaf", "segment", "action"} <= set(scoring.scores.table.names)


def test_a_large_tree_is_saved_in_pages(app, tmp_path):
    grown(app, tmp_path, "amount")
    app.type(app.field("Leaves"), "24")
    for name in ("all.pdf", "all.png"):
        app.answering(choosing(tmp_path / name))
        app.choose("Export", "Save the whole tree")
    images = sorted(tmp_path.glob("all*.png"))
    assert (tmp_path / "all.pdf").read_bytes().count(b"/Type /Page\n") == len(images) > 1
    assert {QImage(str(each)).size().toTuple() for each in images} == {(3840, 2160)}


def test_any_model_is_explained_as_a_tree(app, tmp_path):
    tree = grown(app, tmp_path, "yes")
    for kind, pane in (("glm", "Regression"), ("forest", "Explain")):
        app.workspace.bench.fit(kind)
        app.settle()
        app.go(pane)
        (app.model_menu if kind == "glm" else app.press)("Explain as a tree")
        assert (
            f"leaves fitted to the predictions of {app.model.name}" in tree.surrogate.caption.text()
        )
        assert tree.diagram.canvas.drawing.blocks[0].lines[0].text.endswith("% yes")
        app.visit_every_tab(["Tree"])
    app.type(tree.surrogate.leaves, "3")
    assert len(rules(app)) == 3 and len(app.project.models) == 4
    app.press("Its own trees")
    assert tree.members.isVisible() and not tree.surrogate.isVisible()

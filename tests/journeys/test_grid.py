"""Sorting, finding, filtering and correcting in the Data pane. All data are synthetic."""

import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QMenu

from analysis.data.roles import Role
from analysis.prepare.steps.rows import FilterRows
from tests.gui.driver import LEFT, PLAIN
from tests.prepare.mouse import CONTROL, select

Key = Qt.Key
TEXT = "age,plan,cost\n" + "".join(
    f"{age},{plan},{10.5 + at}\n"
    for at, (age, plan) in enumerate(zip([40, 25, "", 61, 25, 33] * 5, "ABB" * 10, strict=True))
)


@pytest.fixture
def pane(app, tmp_path):
    (path := tmp_path / "t.csv").write_text(TEXT)
    app.open(path)
    yield app.go("Data")
    assert path.read_text() == TEXT


def numbers(grid):
    return [
        int(grid.cells.headerData(at, Qt.Orientation.Vertical)) for at in range(grid.cells.count)
    ]


def header_at(grid, section):
    return QPoint(grid.horizontalHeader().sectionViewportPosition(section) + 15, 8)


def sort(app, grid, section):
    app.click(grid.horizontalHeader().viewport(), header_at(grid, section))


def middle(grid, row, column):
    return grid.visualRect(grid.cells.index(row, column)).center()


def type_into(app, grid, row, column, text):
    app.click(grid.viewport(), middle(grid, row, column))
    QTest.keyClicks(grid, text[0])
    if grid.state() == grid.State.EditingState:
        editor = app.field("Cell")
        QTest.keyClicks(editor, text[1:])
        app.key(editor, Key.Key_Return)


def from_header(app, grid, section, *titles):
    grid.horizontalHeader().customContextMenuRequested.emit(header_at(grid, section))
    menu = top = next(each for each in app.window.findChildren(QMenu) if each.isVisible())
    for title in titles:
        action = next(each for each in menu.actions() if each.text().startswith(title))
        menu = action.menu()
    offered = [each.text() for each in top.actions()]
    action.trigger()
    top.close()
    app.settle()
    return offered


def test_sort_filter_find_and_copy(app, pane):
    grid, project = pane.table, app.project
    sort(app, grid, 0)
    assert numbers(grid)[:3] == [2, 5, 8] and numbers(grid)[-1] == 27
    sort(app, grid, 0)
    assert numbers(grid)[:2] == [4, 10] and numbers(grid)[-1] == 27
    app.context(grid.viewport(), middle(grid, 0, 1), "Show only this value")
    app.type(app.field("Filter the view"), 'plan = "C"')
    assert "has no level" in app.message
    app.type(app.field("Filter the view"), "cost < 20")
    assert numbers(grid) == [4, 10, 1, 7] and pane.rows.count.text() == "4 of 30 rows"
    grid.copy()
    assert QApplication.clipboard().text().splitlines()[1:3] == ["61\tA\t13.5", "61\tA\t19.5"]
    app.type(app.field("Find"), "40")
    assert (pane.rows.finder.count.text(), grid.currentIndex().row()) == ("1 of 2", 2)
    app.press("Previous match")
    assert (pane.rows.finder.count.text(), grid.currentIndex().row()) == ("2 of 2", 3)
    assert app.project is project
    sort(app, grid, 0)
    app.press("Make it a step")
    assert app.project.recipe == (FilterRows('plan = "A" and cost < 20', keep=True),)
    assert numbers(grid) == [1, 4, 7, 10] and not pane.rows.conditions


def test_typing_corrects_the_row_on_show(app, pane):
    grid = pane.table
    app.type(app.field("Filter the view"), "cost > 12")
    app.press("Make it a step")
    app.type(app.field("Filter the view"), 'plan = "B"')
    sort(app, grid, 0)
    assert numbers(grid)[1] == 8
    type_into(app, grid, 1, 2, "99,5")
    assert app.project.source["cost"].values[7] == 99.5
    assert "Corrected from “17.5”" in grid.cells.index(1, 2).data(Qt.ItemDataRole.ToolTipRole)
    type_into(app, grid, 1, 2, "9x")
    assert "holds numbers" in app.message
    app.context(grid.viewport(), middle(grid, 1, 2), "Restore")
    assert not app.project.table_steps
    app.key(grid, Key.Key_Delete)
    assert app.project.source["cost"].missing[7] and "leaves row 8 out" in app.message
    app.menu("Edit", "Undo")
    assert app.cells(grid)[1][2] == "17.5"
    type_into(app, grid, 1, 1, "Cd")
    assert app.project.source["plan"].text(7) == "Cd" and 8 not in numbers(grid)
    row, at = numbers(grid)[0] - 1, middle(grid, 0, 1)
    app.click(grid.viewport(), at)
    QTest.mouseDClick(grid.viewport(), LEFT, PLAIN, at)
    app.pick(app.field("Cell"), "A")
    assert app.project.source["plan"].text(row) == "A" and len(app.project.table_steps) == 2
    select(app, "cost")
    app.press("Add log")
    type_into(app, grid, 0, 3, "1")
    assert "is worked out by the step" in app.message


def test_keys_and_the_headers_menu(app, pane):
    grid = pane.table
    select(app, "age", "cost")
    offered = from_header(app, grid, 2, "Role", "target")
    assert app.project.role("cost")[0] is Role.TARGET and "Numbers" in offered
    app.fit()
    app.go("Data")
    app.window.activateWindow()
    app.click(grid.viewport(), middle(grid, 0, 0))
    app.key(grid, Key.Key_F2)
    app.type(app.field("Cell"), "41")
    assert app.project.source["age"].values[0] == 41 and app.button("Refit")
    app.key(grid, Key.Key_F, CONTROL)
    assert app.field("Find").hasFocus()
    from_header(app, grid, 0, "Show only missing")
    assert grid.cells.count == 5
    from_header(app, grid, 0, "Missing", "Impute")
    assert pane.editor.columns.ticked == ("age",)

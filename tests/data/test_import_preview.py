"""The import preview and pasting, in the real window. All data are synthetic."""

import pytest
import xlsxwriter
from PySide6.QtWidgets import QApplication

from analysis.data.reading import ReadOptions
from analysis.data.table import Kind
from analysis.models.scoring import score
from analysis.project.storage import load_project, save_project
from gui.navigation import Pane
from gui.widgets.import_preview.origin import Origin
from tests.gui.driver import choosing
from tests.prepare.mouse import select

DOUBTFUL = "on,paid,zone\n" + "".join(
    f"0{1 + at % 9}/02/2024,{'lots' if at == 4 else at},{('XA', 'XB', 'NA')[at % 3]}\n"
    for at in range(30)
)


@pytest.fixture
def file(tmp_path):
    def written(text, encoding="utf-8"):
        (tmp_path / "t.csv").write_text(text, encoding)
        return tmp_path / "t.csv"

    return written


def test_doubts_open_the_preview_and_are_settled_there(app, file):
    app.open(file(DOUBTFUL))
    page = app.window.files.preview
    assert not app.state.is_open
    assert all(f"“{name}”" in page.doubts.text() for name in ("on", "paid", "zone"))
    app.click_row(page.columns.grid, "paid")
    assert app.cells(page.columns.strays) == [["6", "lots"]]
    app.pick(app.field("Kind"), "number")
    app.click_row(page.columns.grid, "zone")
    app.pick(app.field("NA means"), "a level")
    app.pick(app.field("Date order"), "day first")
    assert not page.doubts.isVisible()
    app.press("Open")
    table = app.project.source
    assert (table["on"].text(2), table["zone"].text(2)) == ("2024-02-03", "NA")
    assert app.workspace.isVisible()


def test_the_file_options_change_the_reading(app, file):
    app.answering(choosing(file("имя|n\nда|1.234\nнет|-9\n", "cp1251")))
    app.menu("File", "Open with import settings")
    page = app.window.files.preview
    app.pick(app.field("Encoding"), "Cyrillic")
    app.pick(app.field("Decimal mark"), "comma")
    app.type(app.field("More markers"), "-9")
    assert app.cells(page.table) == [["да", "1234"], ["нет", "missing"]]
    app.type(app.field("Header rows"), "0")
    app.pick(app.field("Separator"), "none")
    assert app.cells(page.table)[0] == ["имя|n"]
    app.press("Cancel")
    assert app.window.start.isVisible()


def test_another_sheet_keeps_the_recipe_and_can_be_undone(app, tmp_path):
    with xlsxwriter.Workbook(tmp_path / "t.xlsx") as book:
        for name, start in (("old", 1), ("new", 101)):
            sheet = book.add_worksheet(name)
            sheet.write_column(0, 0, ["x", *range(start, start + 5)])
            sheet.write_column(0, 1, ["g", *"ababa"])
    app.open(tmp_path / "t.xlsx")
    assert app.window.files.preview is None and "“new”" in app.message
    select(app, "x")
    app.press("Add log")
    app.press("Import settings…")
    app.pick(app.field("Sheet or table"), "new")
    app.press("Apply")
    assert app.project.table["log(x)"].values[0] == pytest.approx(4.61512)
    save_project(app.project, tmp_path / "p.leafwise")
    assert load_project(tmp_path / "p.leafwise").read_options.sheet == "new"
    app.menu("Edit", "Undo: Import settings")
    assert app.project.table["log(x)"].values[0] == 0


def test_an_unchanged_reading_keeps_the_models(app, file):
    app.open(file("x,y\n" + "".join(f"{at % 7},{at % 5}\n" for at in range(50))))
    app.fit("y")
    app.menu("File", "Import settings")
    app.press("Apply")
    assert score(app.model, app.project.source)[0].row_count == 50


def test_a_reading_that_fails_cannot_be_opened_but_can_be_mended(app, file):
    app.open(file(DOUBTFUL))
    page = app.window.files.preview
    app.type(app.field("Header starts in row"), "500")
    assert page.fault.isVisible() and not page.accept.isEnabled()
    app.press("Start afresh")
    assert page.accept.isEnabled() and page.table.cells.count == 30


def test_any_row_can_be_made_the_header_or_left_out(app, file):
    rows = "".join(f"s{at},{at},{at % 7}\n" for at in range(300))
    app.open(file(f"a,b,c\nshop,sales,staff\n{rows}".replace("s250,", "Later shops,,\ns250,")))
    page = app.window.files.preview
    app.click_row(page.cells, 1)
    app.press("Make header")
    assert [field.title for field in page.table.cells.fields] == ["shop", "sales", "staff"]
    assert page.cells.chosen_rows() == [1] and not app.button("Make header").isEnabled()
    app.click_row(page.cells, 0)
    app.press("Add to header")
    app.click_row(page.cells, 252)
    app.press("Leave out")
    assert page.cells.cells.row_title(252) == "253  left out"
    app.tab("As read")
    app.click_row(page.table, 0)
    app.press("Leave out")
    app.tab("As in the file")
    app.click_row(page.cells, 2)
    app.press("Keep as data")
    app.press("Open")
    assert (app.project.source.names[0], app.project.source.row_count) == ("a shop", 300)
    assert app.project.read_options.skip_rows == (253,)


def test_a_question_is_its_columns_tooltip(app, file):
    rows = "".join(f"{at},{20 + at},{at % 3}\n" for at in range(9))
    app.open(file(f"id,Q1,Q2\nNumber,How old are you?,Any pets?\n{rows}"))
    pane = app.workspace.pane(Pane.DATA)
    assert pane.table.cells.fields[1].help == "Q1: How old are you?"
    assert pane.columns.grid.cells.fields[0].tips(2) == "Q2: Any pets?"


def test_pasting(app):
    QApplication.clipboard().setText("")
    app.press("Paste a table")
    assert "no text to paste" in app.message
    QApplication.clipboard().setText("나이\tplan\n31\tA\n45\tB\n")
    app.press("Paste a table")
    first = app.project
    assert [(x.name, x.kind) for x in first.source.columns] == [
        ("나이", Kind.NUMBER),
        ("plan", Kind.CATEGORY),
    ]
    app.menu("Edit", "Paste a table")  # over a project, it shows first what would replace it
    app.press("Cancel")
    assert app.project is first and app.workspace.isVisible()


def test_a_pane_can_borrow_the_preview(app, file):
    answers = []
    origin = Origin(file(DOUBTFUL), ReadOptions())
    app.state.preview_wanted.emit(origin, None, lambda _, reading: answers.append(reading))
    app.settle()
    app.press("Use")
    assert answers[0].table.row_count == 30 and not app.state.is_open

import datetime
import io
import zipfile

import pytest
import xlsxwriter

from analysis.core.errors import InputError
from analysis.data.table import ColumnType, Kind

ROWS = [["plan", "paid"], ["A", 1.234], ["B", 2.345]]


def workbook(corner=(0, 0), **sheets):
    file = io.BytesIO()
    with xlsxwriter.Workbook(file, {"default_date_format": "dd/mm/yyyy"}) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for number, row in enumerate(rows, corner[0]):
                sheet.write_row(number, corner[1], row)
                if "#DIV/0!" in row:
                    sheet.write_formula(number, row.index("#DIV/0!"), "=1/0", None, "#DIV/0!")
    return file.getvalue()


def test_cells_of_every_type(read, cells):
    reading = read(
        workbook(
            data=[
                ["paid", "day", "open", "zip", "share", 2024],
                [1.234, datetime.date(2024, 2, 1), True, "01234", 0.5, 1],
                ["2,5", datetime.datetime(2024, 4, 3, 10, 30), False, 90210, "#DIV/0!", 2],
            ]
        )
    )
    assert cells(reading.table) == {
        "paid": ["1.234", "2.5"],
        "day": ["2024-02-01", "2024-04-03 10:30"],
        "open": ["TRUE", "FALSE"],
        "zip": ["01234", "90210"],
        "share": ["0.5", ""],
        "2024": ["1", "2"],
    }
    assert reading.doubts == ()
    assert cells(reading.original())["share"] == ["0.5", "#DIV/0!"]
    assert [reading.original()[name].kind for name in ("day", "2024")] == [Kind.DATE, Kind.NUMBER]


def test_stored_numbers_are_never_ambiguous(read):
    reading = read(workbook(data=ROWS), decimal=",")
    assert reading.table["paid"].values.tolist() == [1.234, 2.345]
    assert read(workbook(data=ROWS)).doubts == ()


def test_rows_keep_the_numbers_that_the_spreadsheet_shows(read):
    reading = read(workbook((3, 2), data=ROWS))
    assert (reading.table.names, reading.decisions.header_row) == (("plan", "paid"), 4)


def test_empty_sheets_and_cover_pages_are_passed_over(read):
    data = workbook(empty=[], cover=[["Claims"], ["By Ann"]], data=ROWS, other=[["n"], [1]])
    reading = read(data)
    assert reading.decisions.sheet == "data"
    assert reading.decisions.sheets == ("empty", "cover", "data", "other")
    assert read(data, sheet="other").table.names == ("n",)
    with pytest.raises(InputError, match=r"no sheet “dat”.*“data”"):
        read(data, sheet="dat")
    with pytest.raises(InputError, match="“empty” is empty"):
        read(data, sheet="empty")


def test_a_first_sheet_of_one_column_is_a_table(read):
    assert read(workbook(first=[["n"], [1], [2]], second=ROWS)).decisions.sheet == "first"


def test_numbers_meet_expected_levels(read, cells):
    expected = {"band": ColumnType(Kind.CATEGORY, ("1.50", "2.00"))}
    assert cells(read(workbook(data=[["band"], [1.5]]), expected=expected).table)["band"] == [
        "1.50"
    ]


def test_opendocument(read, cells):
    urn = "urn:oasis:names:tc:opendocument:xmlns"
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", f'<manifest xmlns="{urn}:manifest:1.0"/>')
        archive.writestr(
            "content.xml",
            f'<office:document-content xmlns:office="{urn}:office:1.0" xmlns:text="{urn}:text:1.0"'
            f' xmlns:table="{urn}:table:1.0"><office:body><office:spreadsheet>'
            '<table:table table:name="data"><table:table-row>'
            '<table:table-cell office:value-type="string"><text:p>n</text:p></table:table-cell>'
            '<table:table-cell office:value-type="string"><text:p>m</text:p></table:table-cell>'
            "</table:table-row><table:table-row>"
            '<table:table-cell office:value-type="float" office:value="1.5"'
            ' table:number-rows-spanned="2"/>'
            '<table:table-cell office:value-type="float" office:value="7"/></table:table-row>'
            "<table:table-row><table:covered-table-cell/>"
            '<table:table-cell office:value-type="float" office:value="8"/></table:table-row>'
            "</table:table></office:spreadsheet></office:body></office:document-content>",
        )
    assert cells(read(file.getvalue()).table) == {"n": ["1.5", "1.5"], "m": ["7", "8"]}


def test_a_stray_cell_in_the_far_corner(read):
    file = io.BytesIO()
    with xlsxwriter.Workbook(file) as book:
        sheet = book.add_worksheet()
        sheet.write("A1", "n")
        sheet.write("XFD1048576", "x")
    with pytest.raises(InputError, match="stray cells"):
        read(file.getvalue())


def test_a_workbook_cut_short(read):
    with pytest.raises(InputError, match="damaged or incomplete"):
        read(workbook(data=ROWS)[:-200])


def test_a_merged_cell_holds_its_value_in_every_row(read, cells):
    file = io.BytesIO()
    with xlsxwriter.Workbook(file) as book:
        sheet = book.add_worksheet()
        sheet.merge_range("B1:D1", "A title")
        sheet.write_row("B3", ["group", "dose", "score"])
        sheet.merge_range("B4:B6", "control")
        sheet.merge_range("C5:C6", "")
        sheet.write_column("C4", [1, 2.5])
        sheet.write_column("D4", [7, 8, 9])
    assert cells(read(file.getvalue()).table) == {
        "group": ["control"] * 3,
        "dose": ["1", "2.5", "2.5"],
        "score": ["7", "8", "9"],
    }


@pytest.mark.parametrize(
    "cover",
    [
        {"Summary": [["Jobless"], [], ["Updated:", "", "May"], [], ["Sheet", "Unit"], ["1", "%"]]},
        {"first": [["Claims"], [], ["Year", 2024], ["Rows", 2], ["By", "Ann"], ["Confidential"]]},
        {"Codebook": [["name", "meaning"], ["plan", "The plan"], ["paid", "In euros"]]},
    ],
)
def test_the_data_sheet_is_preferred_to_a_cover(read, cover):
    assert read(workbook(**cover, data=ROWS)).decisions.sheet == "data"


def test_a_far_longer_sheet_is_a_doubt(read):
    (doubt,) = read(workbook(pivot=ROWS, rows=ROWS + ROWS[1:] * 20)).doubts
    assert "“rows”" in doubt.message


@pytest.mark.parametrize("name", ["Coverages", "Titles", "Infections"])
def test_a_name_that_only_starts_like_a_covers_is_none(read, name):
    assert read(workbook(**{name: ROWS}, other=ROWS)).decisions.sheet == name

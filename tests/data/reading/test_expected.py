"""A file to be scored is read as the training file was."""

import pytest

from analysis.core.errors import InputError
from analysis.data.reading import ColumnOptions
from analysis.data.table import ColumnType, Kind
from tests.tables import fit

NUMBER = ColumnType(Kind.NUMBER)


@pytest.mark.parametrize(
    ("levels", "value", "level"),
    [
        (("01234", "90210"), "90210", "90210"),
        (("01234", "90210"), "1234", "01234"),
        (("1", "2", "3+"), "2.0", "2"),
        (("1.50", "2.00"), "1,5", "1.50"),
        (("1.1", "1.10"), "1.100", "1.100"),
        (("NA", "x"), "NA", "NA"),
        (("DE", "FR"), "NA", ""),
        (("false", "true"), "TRUE", "true"),
        (("a", "b"), "new", "new"),
    ],
)
def test_categories(read_column, levels, value, level):
    column = read_column([value], expected={"v": ColumnType(Kind.CATEGORY, levels)}).table["v"]
    assert (column.kind, column.levels[: len(levels)]) == (Kind.CATEGORY, levels)
    assert column.text(0) == level


@pytest.mark.parametrize("kind", Kind)
def test_an_empty_column_takes_the_kind(read_column, kind):
    column = read_column(["", "NA"], expected={"v": ColumnType(kind)}).table["v"]
    assert (column.kind, column.missing_count) == (kind, 2)


def test_a_cell_that_is_no_number_is_refused_unless_the_user_accepts_it(read_column):
    values, expected = ["1", "n/a", "ten"], {"v": NUMBER}
    with pytest.raises(InputError, match=r"“v”.*row 4.*“ten”"):
        read_column(values, expected=expected)
    accepted = read_column(values, expected=expected, columns={"v": ColumnOptions(Kind.NUMBER)})
    assert accepted.table["v"].missing_count == 2


@pytest.mark.parametrize(
    ("text", "table"),
    [
        ("New cases,May\n2019,2020\n7,8\n", {"2019": ["7"], "2020": ["8"]}),
        ("a,b\n007,\n", {"a": ["7"], "b": [""]}),
        ("net paid\n1 200\n", {"net paid": ["1200"]}),
        ("a,b\n1,2\nNA,NA\n", {"a": ["1", ""], "b": ["2", ""]}),
    ],
)
def test_the_names_find_the_header(read, cells, text, table):
    reading = read(text, expected=dict.fromkeys(table, NUMBER))
    assert (cells(reading.table), reading.doubts) == (table, ())


def test_one_row_without_a_header(read, cells):
    expected = {"Column 1": NUMBER, "Column 2": ColumnType(Kind.CATEGORY, ("a", "b"))}
    assert cells(read("1.5,b\n", expected=expected).table) == {
        "Column 1": ["1.5"],
        "Column 2": ["b"],
    }


def types_of(reading):
    return {column.name: column.type for column in reading.table.columns}


def test_an_ambiguous_file_is_read_as_the_training_file_was(read, cells):
    trained = read("on\tpaid\n31/01/2024\t1,5\n01/02/2024\t-99\n", missing_markers=("-99",))
    reading = read("on\tpaid\n03/04/2024\t1,250\n03/04/2024\t-99\n", expected=types_of(trained))
    assert cells(reading.table) == {"on": ["2024-04-03"] * 2, "paid": ["1.25", ""]}
    assert reading.doubts == ()


def test_a_file_that_proves_to_be_written_otherwise_is_believed(read, cells):
    trained = read("start,end\n31/01/2024,30/04/2024\n")
    reading = read("start,end\n03/04/2024,04/30/2024\n", expected=types_of(trained))
    assert cells(reading.table) == {"start": ["2024-03-04"], "end": ["2024-04-30"]}


def test_a_fitted_model_remembers_how_its_file_was_written(read, cells):
    lines = (f"{day}/01/2024;{day},5;{day % 3}\n" for day in range(1, 32))
    model = fit(read("on;paid;y\n" + "".join(lines)).table, "y")
    reading = read("on;paid\n03/04/2024;1,250\n", expected=model.inputs)
    assert cells(reading.table) == {"on": ["2024-04-03"], "paid": ["1.25"]}
    assert reading.doubts == ()

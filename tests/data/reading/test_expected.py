"""A file to be scored is read as the training file was."""

import pandas as pd
import pyreadstat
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


@pytest.mark.parametrize(
    ("levels", "values", "read_as"),
    [
        (("No", "Yes"), ["YES", "no", "Yes"], ["Yes", "No", "Yes"]),
        (("New York", "Ohio"), ["newyork", "NEW  YORK"], ["New York"] * 2),
        (("Plus", "plus"), ["PLUS"], ["PLUS"]),
        (("FALSE", "TRUE"), ["1", "0", "1.0"], ["TRUE", "FALSE", "TRUE"]),
        (("No", "Yes"), ["TRUE", "FALSE"], ["Yes", "No"]),
        (("No", "Yes"), ["1", "2"], ["1", "2"]),
        (("N", "S"), ["0"], ["0"]),
    ],
)
def test_levels_are_matched_where_only_one_can_be_meant(
    read_column, cells, levels, values, read_as
):
    reading = read_column(values, expected={"v": ColumnType(Kind.CATEGORY, levels)})
    assert cells(reading.table)["v"] == read_as
    assert bool(reading.notices) == (values != read_as)


def test_truths_meet_a_column_of_ones_and_zeros(read, cells):
    expected = types_of(read("a,b\n1,2\n0,3\n"))
    assert cells(read("a,b\nTRUE,2\nfalse,2\n", expected=expected).table)["a"] == ["1", "0"]


def test_value_codes_meet_their_labels(tmp_path, read, cells):
    labels = {"plan": {1: "No", 2: "Yes"}}
    path = tmp_path / "plans.sav"
    pyreadstat.write_sav(pd.DataFrame({"plan": [1, 2]}), str(path), variable_value_labels=labels)
    expected = types_of(read(path.read_bytes()))
    assert cells(read("plan\n2\n1.0\n3\n", expected=expected).table)["plan"] == ["Yes", "No", "3"]


@pytest.mark.parametrize(
    ("trained", "cell", "number"),
    [
        ("18.5,45.25", "28,385", 28.385),
        ("18,45", "28,385", 28.385),
        ("12000.5,45000", "28,385", 28385),
        ("12000,45000", "28.385", 28385),
        ("0.5,45000", "28.385", 28.385),
    ],
)
def test_the_training_range_settles_a_decimal_mark(read, trained, cell, number):
    expected = types_of(read("n,v\n" + "".join(f"1,{x}\n" for x in trained.split(","))))
    reading = read(f"n\tv\n1\t{cell}\n", expected=expected)
    assert (reading.table["v"].values[0], reading.doubts) == (number, ())


def test_a_mark_that_nothing_settles_stops_the_reading(read):
    expected = types_of(read("n,v\n1,0.5\n1,45000\n"))
    with pytest.raises(InputError, match=r"“28,385” could be 28385 or 28\.385"):
        read("n\tv\n1\t28,385\n", expected=expected)
    assert read("n\tv\n1\t28,385\n", expected=expected, decimal=",").table["v"].values[0] == 28.385
    assert read("n\tv\n1,5\t28,385\n", expected=expected).table["v"].values[0] == 28.385


@pytest.mark.parametrize("last", ["walk-in customer,,", "walk-in customer", "\nwalk-in customer,,"])
def test_each_row_to_be_scored_is_kept(read, cells, last):
    text = f"id,a,b\n\n1,50,1\n,,\n2,60,2\n3,41,0\n{last}\n\n"
    table = cells(read(text, expected={"a": NUMBER, "b": NUMBER}).table)
    assert table["a"] == ["", "50", "", "60", "41", *[""] * (1 + last.count("\n"))]


def test_a_model_accepts_the_odd_cells_of_its_training_file(read):
    text = "v,y\n<5,1\n" + "".join(f"{n}.5,{n}\n" for n in range(30))
    inputs = fit(read(text).table, "y").inputs
    for cell in ("<5", "<0.1"):
        reading = read(text.replace("<5", cell), expected=inputs)
        assert (reading.table["v"].missing_count, cell in reading.doubts[0].message) == (1, True)
    with pytest.raises(InputError, match="“five”"):
        read(text.replace("<5", "five"), expected=inputs)

import math

import pytest

from analysis.data.reading import MISSING_MARKERS, ColumnOptions, DateOrder, Topic
from analysis.data.table import Kind


@pytest.mark.parametrize(
    ("values", "numbers"),
    [
        (["0,512", "1,250"], [0.512, 1.25]),
        (["1.200,50", "12.000"], [1200.5, 12000]),
        (["1,234,567", "1,000"], [1234567, 1000]),
        (["1\xa0234,5", "2\u202f000", "3\u2009000"], [1234.5, 2000, 3000]),
        (["1'234.5", "1’000"], [1234.5, 1000]),
        (["12,34,567.5", "1,00,000"], [1234567.5, 100000]),
        (["$1,200.50", "($300.00)", "-$5", "$ -"], [1200.5, -300, -5, 0]),
        (["12,5 €", "-3 €"], [12.5, -3]),
        (["1.1%", "-20 %"], [0.011, -0.2]),
        (["−3", "12-", "+4", "１２"], [-3, -12, 4, 12]),
        (["3504.", ".5", "1.5E+03"], [3504, 0.5, 1500]),
        (["1", "inf", "-Inf", "Infinity"], [1, math.inf, -math.inf, math.inf]),
        (["1.5", "inf", "-Inf", "Infinity"], [1.5, math.inf, -math.inf, math.inf]),
    ],
)
def test_numbers(read_column, values, numbers):
    reading = read_column(values)
    assert reading.table["v"].values.tolist() == numbers
    assert reading.doubts == ()


@pytest.mark.parametrize("marker", ["", "NA", "n/a", "?", ".", "-", "NULL", "#DIV/0!", "#N/A"])
def test_missing_numbers(read_column, cells, marker):
    reading = read_column(["1.5", marker, "2"])
    assert cells(reading.table)["v"] == ["1.5", "", "2"]
    assert reading.doubts == ()


def test_a_numeric_marker_matches_however_it_is_spelled(read_column):
    values = [*map(str, range(30)), "-200", "-200,0", "-200"]
    assert "-200 recurs" in read_column(values).notices[0]
    marked = read_column(values, missing_markers=(*MISSING_MARKERS, "-200"))
    assert (marked.table["v"].missing_count, marked.table["v"].kind) == (3, Kind.NUMBER)


def test_an_ambiguous_mark_is_a_doubt_until_something_settles_it(read):
    (doubt,) = read("a\tb\n1.234\t1\n2.500\t2\n").doubts
    assert (doubt.topic, doubt.column) == (Topic.DECIMAL, "a")
    for reading, first in [
        (read("a\tb\n1.234\t1,5\n2.500\t2\n"), 1234),
        (read("a;b\n1.234;1.5\n2.500;2\n"), 1.234),
        (read("a,b\n1.234,1\n2.500,2\n"), 1.234),
        (read("a\tb\n1.234\t1\n2.500\t2\n", decimal=","), 1234),
    ]:
        assert (reading.table["a"].values[0], reading.doubts) == (first, ())


@pytest.mark.parametrize(
    ("usual", "telling", "first"),
    [
        ("1,250", "0,5", "1.25"),
        ("1234", "01234", "1234"),
        ("01/02/2024", "25/02/2024", "2024-02-01"),
    ],
)
def test_the_telling_value_may_come_last(read_column, usual, telling, first):
    early, late = (read_column(x) for x in ([telling] + [usual] * 3000, [usual] * 3000 + [telling]))
    assert late.table["v"].text(0) == early.table["v"].text(1) == first
    assert late.decisions == early.decisions


def test_a_mostly_numeric_column_lists_the_other_cells(read_column):
    reading = read_column([f"{n}.5" for n in range(30)] + ["about 12"])
    assert (reading.table["v"].kind, reading.table["v"].missing_count) == (Kind.NUMBER, 1)
    assert reading.decisions.columns[1].strays == ((32, "about 12"),)
    assert "“about 12” (row 32)" in reading.doubts[0].message


@pytest.mark.parametrize("values", [["10%", "20"], ["$5", "€6"]])
def test_mixed_units_are_a_doubt(read_column, values):
    assert "mixes" in read_column(values).doubts[0].message


@pytest.mark.parametrize(
    "levels",
    [
        ["01234", "02134", "90210"],
        ["1", "2", "3", "4", "5+"],
        ["<8", "8-12", "13-20", "45+"],
        ["[0-25)", "[75-100)", "[100-125)", ">200"],
        ["(-Inf,-5]", "(-5,0]", "(0,0.25]", "(0.25,0.5]", "(0.5,10]"],
        ["$900", "$900 to $1,000", "$1,000 to $20,000"],
        ["apple", "Éclair", "fig", "Zebra"],
        ["A-1", "A-2", "A-10"],
        ["Attached", "None"],
        ["DE", "FR", "NA"],
        ["+", "-"],
        ["FALSE", "TRUE"],
        ["2011-12", "2012-13"],
        ["1.2.10", "1.3.11"],
        ["9:30", "10:15"],
    ],
)
def test_categories_and_their_order(read_column, levels):
    column = read_column(levels[::-1] * 2).table["v"]
    assert (column.kind, column.levels, column.ordered) == (Kind.CATEGORY, tuple(levels), False)


@pytest.mark.parametrize(("others", "missing"), [(["TX", "NY"], True), (["DE", "FR"], False)])
def test_na_is_shown_and_can_be_switched(read_column, others, missing):
    reading = read_column([*others, "NA"])
    assert reading.decisions.columns[1].na_is_missing is missing
    assert "“NA”" in reading.notices[0]
    switched = read_column([*others, "NA"], columns={"v": ColumnOptions(na_is_missing=not missing)})
    assert switched.table["v"].missing_count == (not missing)


def test_text_is_what_nearly_always_differs(read_column):
    assert read_column([f"name {n}" for n in range(50)]).table["v"].kind is Kind.TEXT
    many = read_column([f"L{n % 5000}" for n in range(20_000)]).table["v"]
    assert (many.kind, len(many.levels)) == (Kind.CATEGORY, 5000)


def test_long_identifiers_keep_every_digit(read_column):
    column = read_column(["9007199254740993", "9007199254740992"]).table["v"]
    assert (column.kind, column.text(0)) == (Kind.TEXT, "9007199254740993")


def test_levels_that_look_alike_are_pointed_out(read_column):
    assert "“Plus” and “plus”" in read_column(["Plus", "plus", "Basic"]).notices[0]


@pytest.mark.parametrize(
    ("value", "moment"),
    [
        *[
            (value, "2024-01-31")
            for value in (
                "2024-01-31", "2024/1/31", "31.01.2024", "1/31/2024", "31/01/24", "31-Jan-24",
                "31JAN2024", "Wednesday, January 31st, 2024", "31 janv. 2024",
                "31 de enero de 2024", "2024년 1월 31일", "2024. 1. 31.", "2024年1月31日",
            )
        ],
        ("31/12/68", "1968-12-31"),
        ("Mar 2024", "2024-03-01"),
        ("9999-12-31", "9999-12-31"),
        ("1/31/2024 12:05 AM", "2024-01-31 00:05"),
        ("2024-01-31 오후 3:04:05", "2024-01-31 15:04:05"),
        ("2024-01-31T10:00:00.250Z", "2024-01-31 10:00:00.250"),
        ("2024/01/31 2:15:33 PM GMT+9", "2024-01-31 05:15:33"),
        ("2024/01/31 2:15:33 오후 GMT+9", "2024-01-31 05:15:33"),
        ("2024-01-31 10:00 UTC+5:30", "2024-01-31 04:30"),
        ("2024-01-31 10:00 GMT-10", "2024-01-31 20:00"),
        ("Wed Jan 31 2024 10:00:00 GMT+0900 (Korean Standard Time)", "2024-01-31 01:00"),
        ("2024-01-31T10:00:00-05:30", "2024-01-31 15:30"),
    ],
)  # fmt: skip
def test_dates(read_column, value, moment):
    reading = read_column([value, "", value])
    assert (reading.table["v"].kind, reading.table["v"].text(0)) == (Kind.DATE, moment)
    assert reading.doubts == ()


def test_day_against_month_is_a_doubt_until_something_settles_it(read):
    (doubt,) = read("a,b\n01/02/2024,1\n03/04/2024,2\n").doubts
    assert (doubt.topic, doubt.column) == (Topic.DATE_ORDER, "a")
    for reading in (
        read("a,b\n01/02/2024,25/02/2024\n"),
        read("a,b\n01/02/2024,1\n", date_order=DateOrder.DAY_FIRST),
    ):
        assert (reading.table["a"].text(0), reading.doubts) == ("2024-02-01", ())


@pytest.mark.parametrize("odd", ["30/02/2024", "01/25/2024"])
def test_dates_that_do_not_fit_are_listed(read_column, odd):
    reading = read_column(["25/01/2024", "26/01/2024", "27/01/2024", odd])
    assert reading.decisions.columns[1].strays == ((5, odd),)


def test_a_two_digit_year_that_may_come_first(read_column):
    values = ["24/01/31", "24/02/15", "24/03/01"]
    assert "year first" in read_column(values).doubts[0].message
    assert read_column(values, date_order=DateOrder.YEAR_FIRST).table["v"].text(0) == "2024-01-31"


def test_numbers_become_dates_on_request(read_column, cells):
    reading = read_column(["45322", "20240131"], columns={"v": ColumnOptions(Kind.DATE)})
    assert cells(reading.table)["v"] == ["2024-01-31"] * 2


def test_eurostats_gaps_and_flags(read_column, cells):
    reading = read_column([":", "7.6 p", ": c", "8 bep", "9.5"])
    assert (cells(reading.table)["v"], reading.doubts) == (["", "7.6", "", "8", "9.5"], ())
    assert "“7.6 p”" in read_column(["7.6 p", "8.1", "9.5"]).doubts[0].message
    assert read_column(["10 s", "20 s", "30 s"]).table["v"].kind is Kind.CATEGORY


@pytest.mark.parametrize(
    "values",
    [
        ["2005.01", "2005.10", "2005.11"],
        ["2005.01", "2005.1", "2005.11"],
        ["2005.1", "2005.10", "2005.11"],
        ["2005M01", "2005M10", "2005M11"],
        ["2005. 01", "2005. 10", "2005. 11"],
    ],
)
def test_months(read_column, cells, values):
    reading = read_column(values)
    assert cells(reading.table)["v"] == ["2005-01-01", "2005-10-01", "2005-11-01"]
    assert reading.doubts == ()


@pytest.mark.parametrize("values", [["2005.01", "2005.25", "2005.11"], ["2005.1", "2005.2"] * 2])
def test_numbers_that_are_no_months(read_column, values):
    reading = read_column(values)
    assert (reading.table["v"].kind, reading.doubts) == (Kind.NUMBER, ())


def test_a_leading_zero_makes_codes_of_decimals(read_column):
    column = read_column(["250.10", "250.1"] * 1000 + ["038.9"]).table["v"]
    assert (column.kind, set(column.levels)) == (Kind.CATEGORY, {"038.9", "250.1", "250.10"})
    padded = read_column(["012.50", "100.25"])
    assert (padded.table["v"].values[0], "a code" in padded.doubts[0].message) == (12.5, True)

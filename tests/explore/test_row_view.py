"""Sorting, filtering and finding. All data are synthetic."""

import numpy as np

from analysis.core.progress import Progress
from analysis.data.table import DATE_TYPE, Column, Kind, Table, category_column
from analysis.explore.finding import cell_number, find, number_texts
from analysis.explore.row_view import all_of, cell_conditions, meeting, sort_order
from tests.tables import table_of

DAYS = np.array(["2024-03-01", "NaT", "2023-12-31T10:30", "2024-03-01", "2025-01-01"], DATE_TYPE)
TABLE = table_of(
    **{"a b": [2, np.nan, -1e-7, 2, 1 / 3]},
    name=Column("name", Kind.TEXT, np.array([0, -1, 1, 0, 2], np.int32), ('B"', "a9", "A10")),
    grade=category_column("grade", ["mid", None, "low", "mid", "top"], ["top", "mid", "low"], True),
    day=Column("day", Kind.DATE, DAYS),
)


def test_sorting_is_stable_with_missing_last():
    expected = {
        "a b": ([2, 4, 0, 3, 1], [0, 3, 4, 2, 1]),
        "name": ([2, 4, 0, 3, 1], [0, 3, 4, 2, 1]),
        "grade": ([4, 0, 3, 2, 1], [2, 0, 3, 4, 1]),
        "day": ([2, 0, 3, 4, 1], [4, 0, 3, 2, 1]),
    }
    for name, orders in expected.items():
        assert tuple(sort_order(TABLE[name], x, Progress()).tolist() for x in (0, 1)) == orders


def test_a_cells_conditions_pick_the_rows_that_they_name():
    for column in TABLE.columns:
        values, known = column.values, ~column.missing
        for row in range(TABLE.row_count):
            expected = {
                "only this value": values == values[row],
                "all but this value": values != values[row],
                "at least this": known & (values >= values[row]),
                "at most this": known & (values <= values[row]),
                "only missing": ~known,
                "all but missing": known,
            }
            for words, condition in cell_conditions(column, row).items():
                assert np.array_equal(meeting(condition, TABLE), expected[words]), condition


def test_conditions_are_joined_whole():
    for first in (
        "[a b] = 2 OR [a b] < 0",
        "[a b]=2|[a b]<0",
        "if [a b] = 2 then 1 else [a b] < 0",
    ):
        assert np.flatnonzero(meeting(all_of([first, 'grade = "low"']), TABLE)).tolist() == [2]


def test_the_quick_texts_are_those_of_the_grid():
    rng = np.random.default_rng(0)
    spread = rng.normal(size=30_000) * 10.0 ** rng.integers(-7, 18, 30_000)
    edges = np.outer(10.0 ** np.arange(-6, 17), [1, 1 - 1e-16, 1 - 1e-14, 1 - 1e-8, 1 + 1e-15])
    rounded = [np.round(spread[:5000], places) for places in (0, 2, 9, 10)]
    values = np.concatenate(
        [spread, *rounded, edges.ravel(), [0, np.inf, 0.1 + 0.2, 1.00000050001]]
    )
    for each in (values, np.arange(1.0, 9) * 1e13):
        assert number_texts(each).to_pylist() == list(map(cell_number, each.tolist()))


def test_matches_are_in_the_order_on_show():
    def cells(text, table=TABLE):
        found = find(table.columns, np.array([4, 2, 1]), text, "missing", Progress())
        each = [found.cell(number) for number in range(found.count)]
        assert [found.before(*cell) for cell in each] == list(range(found.count))
        assert all(found.holds(*cell) for cell in each)
        return each

    assert cells("a") == [(0, 1), (1, 1)]
    assert cells("10") == [(0, 1), (1, 3)]
    assert cells("0.3333333") == [(0, 0)] and not cells("0.33333333")
    assert cells("31 10:30") == [(1, 3)] and cells("e-07") == [(1, 0)]
    assert cells("MISS") == [(2, 0), (2, 1), (2, 2), (2, 3)]
    assert not cells("1", Table((category_column("empty", [None] * 5),)))

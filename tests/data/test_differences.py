"""What is said of two readings of a table, and which levels are taken for renamed."""

import pytest

from analysis.data.differences import differences
from analysis.data.table import Kind, Table, category_column, number_column


def table_of(counts: dict[str, int], name: str = "region") -> Table:
    return Table((category_column(name, [x for x, rows in counts.items() for _ in range(rows)]),))


def test_rows_columns_kinds_and_levels_are_counted() -> None:
    old = table_of({"a": 2, "b": 1}).with_column(number_column("x", [1, 2, 3]))
    new = table_of({"a": 1, "c": 3}).with_column(category_column("x", "1234"))
    found = differences(
        old.with_column(number_column("gone", [0] * 3)),
        new.with_column(number_column("come", [0] * 4)),
    )
    assert (found.rows_before, found.rows_now) == (3, 4)
    assert (found.added, found.vanished) == (("come",), ("gone",))
    assert found.kinds == {"x": (Kind.NUMBER, Kind.CATEGORY)}
    assert [(x.column, x.new, x.vanished) for x in found.levels] == [("region", {"c": 3}, {"b": 1})]


@pytest.mark.parametrize(
    ("before", "now", "suggested"),
    [
        ({"Diesel": 50, "Regular": 50}, {"Diesel": 20, "Petrol": 22}, {}),  # it may be new
        ({"2024-01": 50, "November": 50}, {"2024-02": 50, "December": 50}, {}),
        ({"Male": 50, "Female": 50}, {"M": 50, "F": 50}, {"M": "Male", "F": "Female"}),
        ({"Île": 50, "B": 50}, {"Île": 40, "ILE ": 1, "B": 50}, {"ILE ": "Île"}),
        ({"A+": 50, "B": 50}, {"A+": 50, "A-": 50, "B": 50}, {}),
        ({"R11": 1, "R20": 999}, {"R12": 1, "R20": 99}, {}),  # absent by chance
        ({"North": 500, "South": 500}, {"Online": 5, "South": 995}, {}),
        ({"red": 50, "blue": 50}, {"1": 50, "2": 50}, {}),  # either might be either
    ],
)
def test_only_a_likely_match_is_suggested(
    before: dict[str, int], now: dict[str, int], suggested: dict[str, str]
) -> None:
    assert differences(table_of(before), table_of(now)).suggested.get("region", {}) == suggested


def test_new_identifiers_are_no_news() -> None:
    for name, rows in (("reference", 1), ("customer_id", 4)):
        old, new = (table_of({f"{x}{n}": rows for n in range(50)}, name) for x in "AB")
        assert not differences(old, new).levels

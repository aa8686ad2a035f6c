import numpy as np
import pytest

from analysis.combine.append import Append
from analysis.combine.guessing import guess_keys
from analysis.combine.join import Join, RepeatedKeys, Repeats
from analysis.combine.preview import preview
from analysis.combine.summaries import NewColumn, Statistic, Summarise, new_columns
from analysis.core.errors import InputError
from analysis.core.progress import Progress
from analysis.data.sources import TableFile
from analysis.data.table import Column, Kind, category_column
from tests.tables import table_of

DAYS = Column("k", Kind.DATE, np.array(["2024-01-02", "NaT"], "M8[ms]"))


def cells(column):
    return [column.text(row) for row in range(len(column))]


def join_of(keys, **options):
    file = TableFile("b.csv", table_of(k=keys, at=range(len(keys))))
    return Join(file, (("k", "k"),), (NewColumn("at", "at"),), **options)


@pytest.mark.parametrize(
    ("own", "other", "places", "notice"),
    [
        ([123, 0, 7], ["00123", "000", "7.0"], "0 1 2", "loose_keys"),
        (["ab ", "\u00a0Cd", "e\u0301"], ["CD", "AB", "É"], "1 0 2", "loose_keys"),
        ([1.5, 2], ["2", "1.5"], "1 0", None),
        (["1e3", "0a", "1.10"], ["1000", "a", "1.1"], "- - -", None),
        ([None, " ", "a"], [None, " ", "a"], "- - 2", None),
        ([np.nan, 1], [np.nan, 1], "- 1", None),
        (["9007199254740993"], ["9007199254740992", "09007199254740993"], "1", "loose_keys"),
        ([2.0**53 + 1, 5], ["9007199254740992", "5"], "- 1", "long_keys"),
        ([2.0**60, 5], [2.0**60, 5], "- 1", "long_keys"),
        (["007", "7"], ["7", "007"], "1 0", None),
        (["007", "7"], ["7"], "- 0", "look_alike_keys"),
        (["aB", "Ab"], ["ab"], "- -", "look_alike_keys"),
        ([7], ["007", "07"], "-", "look_alike_keys"),
        (["North", "north ", "North"], ["NORTH"], "0 0 0", "loose_keys"),
        (DAYS, DAYS, "0 -", None),
        (DAYS, [np.nan], "- -", None),
    ],
)
def test_what_matches(own, other, places, notice):
    found = preview(join_of(other), table_of(k=own), Progress())
    assert " ".join(each or "-" for each in cells(found.result["at"])) == places
    assert {x.code for x in found.notices if x.code.endswith("_keys")} == {notice} - {None}


def test_dates_match_neither_text_nor_numbers():
    for other in (["2024-01-02"], [19724]):
        with pytest.raises(InputError, match="holds dates"):
            join_of(other).apply(table_of(k=DAYS), Progress())


def test_a_join_leaves_the_rows_alone_and_refuses_a_new_file_that_would_not():
    table, join = table_of(k=[2, 1, 3]), join_of([1, 2, 9, 9])
    assert join.apply(table, Progress())["k"] is table["k"]
    with pytest.raises(RepeatedKeys, match=r"b\.csv: 1 row of the table, such as “1”"):
        join.with_files(join_of([1, 1]).files).apply(table, Progress())
    with pytest.raises(InputError, match=r"c\.csv has no column “at”"):
        join.with_files([TableFile("c.csv", table)]).apply(table, Progress())
    with pytest.raises(InputError, match="already has a column “at”"):
        join.apply(table_of(k=[1], at=[1]), Progress())
    with pytest.raises(InputError, match="none would be left"):
        join_of([8], drops_unmatched=True).apply(table, Progress())


@pytest.mark.parametrize("labels", [{"Paris": "R11"}, {"R11": "Paris"}])
@pytest.mark.parametrize("own", ["Paris", "R11"])
@pytest.mark.parametrize("other", ["Paris", "R11"])
def test_a_key_matches_whichever_file_has_renamed_it(labels, own, other):
    join = join_of(["R24", other]).relabelled({"k": labels})
    assert join.apply(table_of(k=[own, "R24"]), Progress())["at"].values.tolist() == [1, 0]


def test_a_result_past_the_limits_is_refused():
    with pytest.raises(InputError, match="10,000,000,000 rows"):
        join_of([1] * 10**5, repeats=Repeats.ALL).apply(table_of(k=[1] * 10**5), Progress())
    wide = table_of(k=[1] * 4000, **{f"x{n}": [0] * 4000 for n in range(30)})
    with pytest.raises(InputError, match="GB more memory"):
        join_of([1] * 4000, repeats=Repeats.ALL).apply(wide, Progress())
    file = TableFile("b", table_of(k=[1], **{f"y{n}": [0] for n in range(4980)}))
    with pytest.raises(InputError, match="5,011 columns"):
        Append((file,)).apply(wide, Progress())


def test_names_that_clash_end_in_the_files():
    wanted = [("age", None), ("age_cars", None), ("MAKE", None), (None, Statistic.COUNT)]
    found = new_columns(wanted, ["age", "make", "cars_count"], "cars")
    assert [x.name for x in found] == ["age_cars (2)", "age_cars", "MAKE_cars", "cars_count (2)"]
    assert new_columns(wanted[::-1], [], "vans", found) == found


def test_a_look_up_tables_names_become_a_category_of_those_in_use():
    names = Column("name", Kind.TEXT, np.arange(3, dtype=np.int32), ("x", "y", "z"))
    file = TableFile("b", table_of(k=[1, 2, 3], name=names))
    join = Join(file, (("k", "k"),), (NewColumn("name", "name"),))
    made = join.apply(table_of(k=[3, 3, 1, 1, 4]), Progress())["name"]
    assert (made.kind, made.levels, cells(made)) == ("category", ("x", "z"), [*"zzxx", ""])


def test_extremes_follow_a_categorys_order():
    grade = category_column("grade", ["low", "high", "mid", None], ["low", "mid", "high"], True)
    table = table_of(k=[1, 1, 1, 2], grade=grade)
    step = Summarise(("k",), (NewColumn("top", "grade", Statistic.GREATEST),))
    assert cells(step.apply(table, Progress())["top"]) == ["high", ""]
    with pytest.raises(InputError, match="has no mean"):
        Summarise(("k",), (NewColumn("m", "grade", Statistic.MEAN),)).apply(table, Progress())


def test_appending_loses_no_cell():
    own = table_of(zip=["00123", "0450"], age=[30, 40], day=DAYS, blank=[np.nan] * 2, gone=[1, 2])
    other = table_of(zip=[123, 999], AGE=["50", "old"], k=[np.nan] * 2, blank=["a", "b"])
    file = TableFile("b.csv", other)
    found = preview(Append((file,), "file", "b.csv"), own, Progress())
    assert {each.name: cells(each) for each in found.result.columns} == {
        "zip": ["00123", "0450", "00123", "999"],
        "age": ["30", "40", "50", "old"],
        "k": ["2024-01-02", "", "", ""],
        "blank": ["", "", "a", "b"],
        "gone": ["1", "2", "", ""],
        "file": ["b.csv", "b.csv", "b.csv (2)", "b.csv (2)"],
    }
    assert found.result["k"].kind is Kind.DATE
    assert {("mixed_kinds", ("age",)), ("absent_columns", ("gone",))} <= {
        (each.code, each.columns) for each in found.notices
    }
    again = Append((TableFile("c.csv", other),), "file", "x").apply(found.result, Progress())
    assert again["file"].levels == ("b.csv", "b.csv (2)", "c.csv")
    with pytest.raises(InputError, match="none of the table's columns"):
        Append((TableFile("c.csv", table_of(other=[1])),)).apply(own, Progress())


def test_keys_are_guessed():
    rng = np.random.default_rng(0)
    region, year = rng.choice(list("abcd"), 200), rng.integers(2020, 2023, 200)
    own = table_of(year=year, region=region, PolicyNo=range(200), doors=rng.integers(2, 6, 200))
    ids, years = rng.integers(200, size=90), rng.integers(2020, 2023, 90)
    rates = table_of(Region=list("abcd") * 3, year=np.repeat([2020, 2021, 2022], 4))
    for other, keys in (
        (table_of(year=years, policy_no=ids), {("PolicyNo", "policy_no")}),
        (table_of(id=range(900, 990), year=years, ref=ids), {("PolicyNo", "ref")}),
        (rates, {("region", "Region"), ("year", "year")}),
        (table_of(code=list("ABCD"), zone=[2, 3, 2, 3]), {("region", "code")}),
        (table_of(name=["x", "y"]), set()),
    ):
        assert set(guess_keys(own, other, Progress())) == keys


def test_appended_levels_match_across_case_unless_a_file_tells_them_apart():

    def appended(own, other):
        step = Append((TableFile("more", table_of(sex=other)),))
        return set(step.apply(table_of(sex=own), Progress())["sex"].levels)

    assert appended(["male", "female"], ["MALE", "other"]) == {"male", "female", "other"}
    assert appended(["a", "A"], ["a", "B"]) == {"a", "A", "B"}

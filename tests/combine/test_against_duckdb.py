"""Joins and summaries of synthetic tables with awkward keys, against DuckDB's."""

import duckdb
import numpy as np
import pandas as pd
import pytest

from analysis.api.tables import as_frame
from analysis.combine.append import Append
from analysis.combine.join import Join, Repeats
from analysis.combine.preview import preview
from analysis.combine.summaries import NewColumn, Statistic, Summarise
from analysis.core.progress import Progress
from analysis.data.sources import TableFile
from analysis.data.table import Column, Kind, category_column, number_column
from tests.tables import table_of

SUMMARIES = (
    NewColumn("n", None, Statistic.COUNT),
    *(NewColumn(f"x_{each}", "x", each) for each in Statistic),
    NewColumn("earliest", "day", Statistic.LEAST),
)
IN_SQL = """count(b.line), count(x), case when count(b.line) = 0 then 0 else sum(x) end,
    avg(x), min(x), max(x), min(day)"""
SPELLINGS = (str, str.upper, " {}".format, "{}  ".format, lambda x: x.zfill(25 * x.isdigit()))
KEYS = [
    *map(str, range(25)),
    *(str(2**53 + n) for n in range(6)),
    *(f"p-{n}" for n in range(15)),
    *("é1", "서울", "0x", "x", "1e3", "1000", "1.5", "1.50", "o'k", "nan"),
]


def loose(name):
    return rf"nullif(regexp_replace(lower(trim({name})), '^0+(\d+)$', '\1'), '')"


def tables(seed):
    """The first spells each key in one way, and the second in many."""
    rng = np.random.default_rng(seed)
    ways = {key: SPELLINGS[rng.integers(5)](key) for key in KEYS}

    def side(rows, spell):
        known = rng.choice(KEYS, 45, replace=False).tolist()
        keys = [spell(key) for key in rng.choice(known, rows).tolist()]
        keys = [[None, " "][at % 2] if rng.random() < 0.1 else x for at, x in enumerate(keys)]
        year = rng.choice([2023, 2024, np.nan, 0.0, -0.0], rows)
        return {"key": category_column("key", keys), "year": number_column("year", year)}

    own = table_of(**side(120, ways.get), line=range(120))
    x = np.where(rng.random(200) < 0.3, np.nan, rng.normal(size=200))
    days = np.datetime64("2024-01-01", "ms") + rng.integers(300, size=200).astype("m8[D]")
    days[rng.random(200) < 0.3] = np.datetime64("NaT")
    other = side(200, lambda key: SPELLINGS[rng.integers(5)](key))
    return own, table_of(**other, line=range(200), x=x, day=Column("day", Kind.DATE, days))


def frame(table):
    made = as_frame(table, None)
    return made.astype({each.name: object for each in table.columns if each.coded})


def asked(sql, **named):
    with duckdb.connect(config={"threads": 1}) as database:
        for name, table in named.items():
            database.register(name, frame(table))
        return database.sql(sql).df()


def assert_equal(ours, theirs):
    assert ours.shape == theirs.shape and len(ours)
    for (_, one), (_, other) in zip(ours.items(), theirs.items(), strict=True):
        pd.testing.assert_series_equal(one, other.astype(one.dtype), check_names=False, rtol=1e-12)


@pytest.mark.parametrize("is_exact", [False, True])
@pytest.mark.parametrize("keys", [["key"], ["key", "year"], ["year"]])
@pytest.mark.parametrize("seed", range(3))
def test_joins(seed, keys, is_exact):
    own, other = tables(seed)
    file, pairs = TableFile("b", other), tuple((name, name) for name in keys)
    written = " and ".join(f"a.{name} = b.{name}" for name in keys)
    on = written if is_exact else written.replace("a.key", loose("a.key"))
    on = on if is_exact else on.replace("b.key", loose("b.key"))
    plain = (NewColumn("theirs", "line"), NewColumn("x", "x"), NewColumn("day", "day"))
    for drops, kind in ((False, "left"), (True, "inner")):
        rows = f"from a {kind} join b on {on}"
        each = f"select a.line, b.line, x, day {rows}"
        first = "qualify row_number() over (partition by a.line order by b.line) = 1"
        for repeats, columns, sql in (
            (Repeats.ALL, plain, f"{each} order by 1, 2"),
            (Repeats.FIRST, plain, f"{each} {first} order by 1"),
            (Repeats.SUMMARISE, SUMMARIES, f"select a.line, {IN_SQL} {rows} group by 1 order by 1"),
        ):
            found = preview(Join(file, pairs, columns, repeats, drops, is_exact), own, Progress())
            assert_equal(frame(found.result).iloc[:, 2:], asked(sql, a=own, b=other))
    for side, (mine, theirs) in zip(found.sides, ("ab", "ba"), strict=True):
        some, same = (f"exists (from {theirs} where {each})" for each in (on, written))
        sql = f"select count_if({some}), count_if({some} and not {same}), count_if(not {some})"
        counts = asked(f"{sql} from {mine}", a=own, b=other).iloc[0].tolist()
        assert [side.matched, side.loose, side.unmatched] == counts


@pytest.mark.parametrize("by", [("key",), ("year", "key"), ("day",)])
@pytest.mark.parametrize("seed", range(3))
def test_summaries(seed, by):
    table, names = tables(seed)[1], ", ".join(by)
    sql = f"select {names}, {IN_SQL} from b group by all order by {names}"
    ours = frame(Summarise(by, SUMMARIES).apply(table, Progress()))
    assert_equal(ours.fillna({"key": "none"}), asked(sql, b=table).fillna({"key": "none"}))


def test_appending():
    own, other = tables(0)
    ours = frame(Append((TableFile("b", other),)).apply(own, Progress()))
    theirs = asked("from a union all by name from b", a=own, b=other)
    assert_equal(ours.fillna({"key": "none"}), theirs.fillna({"key": "none"}))

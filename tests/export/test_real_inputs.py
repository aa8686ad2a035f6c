"""Exported code meets rows as databases and pandas hand them over. The data are synthetic."""

import re
import sqlite3
import zipfile

import duckdb
import numpy as np
import pytest

from analysis.data.reading import read_pasted
from analysis.export.code.python import as_python
from analysis.export.code.sql import DUCKDB, SQLITE, as_sql
from analysis.export.code.workbook import write_rating_table
from analysis.models.scoring import score
from tests.export.test_code import check, query, rating_rows
from tests.tables import fit, table_of


def results(cursor):
    names = [each[0] for each in cursor.description]
    return [dict(zip(names, row, strict=True)) for row in cursor.fetchall()]


def by_python(model, rows):
    exec(as_python(model), space := {})
    return [space["predict"](row) for row in rows]


def on_csv(model, text, tmp_path, zone="UTC"):
    (path := tmp_path / "rows.csv").write_text(text)
    database = duckdb.connect()
    database.execute(f"SET TimeZone = '{zone}'")
    database.read_csv(str(path)).create_view("input_rows")
    return results(database.execute(as_sql(model, DUCKDB)))


@pytest.mark.parametrize("zone", ["", "Z", "-05:30"])
def test_times_are_moved_to_utc(tmp_path, zone):
    stamps = [f"2024-03-01T{hour:02}:00:00{zone}" for hour in range(24)]
    text = "at,y\n" + "".join(f"{stamp},{n + n % 2}\n" for n, stamp in enumerate(stamps))
    table = read_pasted(text).table
    model, rows = fit(table, "y", "glm", predictors=["at"]), [{"at": each} for each in stamps]
    check(model, table, by_python(model, rows))
    check(model, table, on_csv(model, text, tmp_path, "Asia/Seoul"))
    for database, dialect in ((duckdb.connect(), DUCKDB), (sqlite3.connect(":memory:"), SQLITE)):
        database.execute('CREATE TABLE input_rows ("at" VARCHAR)')
        database.executemany("INSERT INTO input_rows VALUES (?)", [[each] for each in stamps])
        check(model, table, results(database.execute(as_sql(model, dialect))))


@pytest.mark.parametrize(
    "levels", [("Yes", "No"), ("TRUE", "FALSE"), ("Yes", "No", "Maybe"), ("01", "1.50", "2")]
)
def test_labels_that_a_reader_takes_for_truths_or_numbers(tmp_path, levels):
    labels = np.array(levels * 10)
    model = fit(table_of(v=labels, y=np.arange(len(labels)) % len(levels) + 0.5), "y", "glm")
    new = levels[:2] if "Yes" in levels else levels[-2:]
    table = table_of(v=list(new))
    found = on_csv(model, "v,n\n" + "".join(f"{each},1\n" for each in new), tmp_path)
    assert not isinstance(found[0]["v"], str)
    for each in (found, by_python(model, found)):
        check(model, table, each)
        assert [row["flag"] for row in each] == [None, None]


@pytest.mark.parametrize(
    ("connect", "dialect"), [(duckdb.connect, DUCKDB), (sqlite3.connect, SQLITE)]
)
def test_no_input_column_hides_a_result(connect, dialect):
    x = np.arange(20.0)
    model = fit(table_of(x=x, y=2 * x + x % 2), "y", "glm")
    table = table_of(x=x, Prediction=x * 0 - 1, v1_x=x * 0 - 2, leafwise_row=x * 0)
    found = query(connect(":memory:"), model, table, dialect)
    check(model, table, found)
    assert sum(name.lower() == "prediction" for name in found[0]) == 1
    assert {-1, -2} <= set(found[0].values())


def test_sqlite_with_many_predictors():
    random = np.random.default_rng(1)
    table = table_of(**{f"x{at}": random.normal(size=600) for at in range(551)})
    model, rows = fit(table, "x0", "glm"), table.take(np.arange(3))
    assert len(model.inputs) == 550
    check(model, rows, query(sqlite3.connect(":memory:"), model, rows, SQLITE))
    assert np.ptp(score(model, rows)[0]["prediction"].values) > 0


def test_a_rating_workbook_of_many_categories(tmp_path):
    random = np.random.default_rng(1)
    columns = {f"c{at}": random.choice(["a", "b"], 300) for at in range(130)}
    table = table_of(y=random.normal(size=300), **columns)
    model, cases = fit(table, "y", "glm"), table.take(np.arange(2))
    cases = cases.with_column(table_of(c129=["a", "new"])["c129"])
    write_rating_table(model, cases, tmp_path / "rating.xlsx")
    check(model, cases, found := rating_rows(tmp_path / "rating.xlsx"))
    assert [row["flag"] for row in found] == ["", "unseen level of c129"]
    with zipfile.ZipFile(tmp_path / "rating.xlsx") as book:
        formulas = re.findall("<f>(.*?)</f>", book.read("xl/worksheets/sheet1.xml").decode())
    steps = ([(sign == "(") - (sign == ")") for sign in formula] for formula in formulas)
    assert max(np.cumsum(each).max() for each in steps) <= 64

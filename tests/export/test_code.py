"""Exported code is run, and must give the app's own predictions."""

import csv
import io
import itertools
import re
import shutil
import sqlite3
import subprocess
import sys
import zipfile

import duckdb
import numpy as np
import pytest
from python_calamine import CalamineWorkbook

from analysis.core.errors import InputError
from analysis.core.progress import Progress
from analysis.data.table import Kind
from analysis.export.code.dialects import DUCKDB, POSTGRESQL, SQLITE
from analysis.export.code.python import as_python
from analysis.export.code.sql import as_sql
from analysis.export.code.workbook import HEADER_ROW, write_rating_table
from analysis.export.tables import table_rows
from analysis.models.scoring import score
from analysis.prepare.steps.columns import ChangeKind
from tests.export.postgresql import table_script
from tests.prepare.recipes import TABLE
from tests.tables import fit

TYPES = {Kind.NUMBER: "DOUBLE", Kind.DATE: "TIMESTAMP"}


def raw_rows(table):
    return [
        [None if cell != cell else cell for cell in row] for row in table_rows(table, Progress())
    ][1:]


def check(model, table, results):
    """`results` has a dict for each row."""
    expected = score(model, table)[0]
    for column in expected.columns:
        if column.name == "flag":
            continue
        found = [row[column.name] for row in results]
        if column.coded:
            assert [each or "" for each in found] == [
                column.text(row) for row in range(table.row_count)
            ]
        else:
            found = np.array([None if each == "" else each for each in found], float)
            np.testing.assert_allclose(found, column.values, rtol=1e-9, atol=1e-12)
    for row, result in enumerate(results):
        assert not result.get("flag") or result["flag"] in expected["flag"].text(row)


def query(database, model, table, dialect):
    fields = ", ".join(
        f'"{each.name.replace(chr(34), chr(34) * 2)}" {TYPES.get(each.kind, "VARCHAR")}'
        for each in table.columns
    )
    database.execute(f"CREATE TABLE input_rows (place INTEGER, {fields})")
    rows = [[place, *row] for place, row in enumerate(raw_rows(table))]
    marks = f"({', '.join('?' * len(rows[0]))})"
    database.execute(
        f"INSERT INTO input_rows VALUES {', '.join([marks] * len(rows))}", [*itertools.chain(*rows)]
    )
    cursor = database.execute(as_sql(model, dialect))
    names = [each[0] for each in cursor.description]
    results = [dict(zip(names, row, strict=True)) for row in cursor.fetchall()]
    return sorted(results, key=lambda row: row["place"])


def on_postgresql(psql, model, columns, rows, before=""):
    table = table_script([("place", "INT"), *columns], ([at, *x] for at, x in enumerate(rows)))
    printed = psql(table + before + as_sql(model, POSTGRESQL))
    return sorted(csv.DictReader(io.StringIO(printed)), key=lambda row: int(row["place"]))


def query_postgresql(psql, model, table, before=""):
    types = TYPES | {Kind.NUMBER: "FLOAT8"}
    columns = [(each.name, types.get(each.kind, "TEXT")) for each in table.columns]
    return on_postgresql(psql, model, columns, raw_rows(table), before)


def test_postgresql(case, psql):
    check(*case, query_postgresql(psql, *case))


def test_sqlite(case):
    check(*case, query(sqlite3.connect(":memory:"), *case, SQLITE))


def test_duckdb(case):
    check(*case, query(duckdb.connect(), *case, DUCKDB))


def test_python(case):
    model, table = case
    code, space = as_python(model), {}
    exec(code, space)
    rows = [dict(zip(table.names, row, strict=True)) for row in raw_rows(table)]
    check(model, table, [space["predict"](row) for row in rows])
    as_in_csv = [
        {name: "NA" if cell is None else str(cell) for name, cell in row.items()} for row in rows
    ]
    check(model, table, [space["predict"](row) for row in as_in_csv])
    assert set(re.findall(r"(?m)^import (\w+)", code)) <= sys.stdlib_module_names


def test_an_unseen_level_is_flagged_and_an_absent_column_is_an_error(regressions):
    model, table = regressions["Poisson"]
    results = query(sqlite3.connect(":memory:"), model, table, SQLITE)
    unseen = [table["plan"].text(row) == "new" for row in range(table.row_count)]
    assert [row["flag"] == "unseen level of plan" for row in results] == unseen and any(unseen)
    database = sqlite3.connect(":memory:")
    database.execute("CREATE TABLE input_rows (x, z, small, region, exposure)")
    with pytest.raises(sqlite3.OperationalError, match="plan"):
        database.execute(as_sql(model, SQLITE))


def test_what_cannot_be_exported_is_named():
    dated = fit(TABLE, "yes", predictors=["when", "x"], recipe=(ChangeKind("when", Kind.CATEGORY),))
    with pytest.raises(InputError, match=re.escape(dated.recipe[0].describe())):
        as_sql(dated)
    with pytest.raises(InputError, match="cannot be written as code"):
        as_python(fit(TABLE, "yes", "knn"))
    with pytest.raises(InputError, match="since its member Baseline cannot"):
        as_python(fit(TABLE, "yes", "voting", members="tree,baseline"))


def rating_rows(path):
    header, *rows = (
        CalamineWorkbook.from_path(path)
        .get_sheet_by_name("Rating", load_merged_cells=False)
        .to_python(False)[HEADER_ROW:]
    )
    return [dict(zip(header[::-1], row[::-1], strict=True)) for row in rows]


def without_results(path, copy, change=lambda sheet: sheet):
    with zipfile.ZipFile(path) as book, zipfile.ZipFile(copy, "w") as bare:
        for name in book.namelist():
            text = re.sub(r"</f><v>[^<]*</v>", "</f>", book.read(name).decode())
            bare.writestr(name, change(text) if name.endswith("sheet2.xml") else text)


@pytest.mark.skipif(not shutil.which("soffice"), reason="needs LibreOffice, which CI installs")
def test_the_workbook_recalculates_to_the_same(regressions, tmp_path):
    (bare := tmp_path / "bare").mkdir()
    for name, (model, table) in regressions.items():
        write_rating_table(model, table, tmp_path / f"{name}.xlsx")
        check(model, table, rating_rows(tmp_path / f"{name}.xlsx"))  # as Protected View shows it
        without_results(tmp_path / f"{name}.xlsx", bare / f"{name}.xlsx")
    model, table = regressions["Poisson"]
    base = f"<v>{np.exp(model.fitted.form.coefficients[0, 0]):.16G}</v>"
    without_results(
        tmp_path / "Poisson.xlsx",
        bare / "edited.xlsx",
        lambda sheet: sheet.replace(base, "<v>1</v>"),
    )
    profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
    converting = ["--headless", "--convert-to", "xlsx", "--outdir", tmp_path / "new"]
    subprocess.run(["soffice", profile, *converting, *bare.iterdir()], check=True)
    edited = [row["prediction"] or 0 for row in rating_rows(tmp_path / "new" / "edited.xlsx")]
    expected = score(model, table)[0]["prediction"].values / np.exp(
        model.fitted.form.coefficients[0, 0]
    )
    np.testing.assert_allclose(edited, np.nan_to_num(expected))
    for name, (model, table) in regressions.items():
        check(model, table, rating_rows(tmp_path / "new" / f"{name}.xlsx"))

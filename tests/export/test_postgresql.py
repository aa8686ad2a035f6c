"""Where PostgreSQL differs from the other databases. The data are synthetic."""

import numpy as np
import pytest

from analysis.core.errors import InputError
from analysis.data.reading import read_pasted
from analysis.export.code.dialects import POSTGRESQL
from analysis.export.code.sql import as_sql
from analysis.prepare.steps.columns import AddFormula
from tests.export.test_code import check, on_postgresql, query_postgresql
from tests.tables import fit, table_of

X = np.arange(1.0, 41)
LINE = table_of(x=X, z=X % 7 + 1, y=2 * X + X % 3)


@pytest.mark.parametrize(
    ("type_", "cells", "numbers"),
    [
        ("FLOAT8", ["NaN", "Infinity", "-Infinity", 0.1 + 0.2], [np.nan] * 3 + [0.1 + 0.2]),
        ("TEXT", ["n/a", "", "1e999", "true", "1-2", "."], [np.nan] * 6),
        ("TEXT", [" 7 ", "-.5", "+3.", "2E1", "1e-999"], [7, -0.5, 3, 20, 0]),
        ("INT", [7, None], [7, np.nan]),
        ("NUMERIC(6, 2)", [7.25, "NaN"], [7.25, np.nan]),
        ("BOOLEAN", [True, False, None], [1, 0, np.nan]),
    ],
)
def test_numbers_in_columns_of_any_type(psql, type_, cells, numbers):
    model = fit(LINE, "y", "glm", predictors=["x"])
    found = on_postgresql(psql, model, [("x", type_)], [[each] for each in cells])
    check(model, table_of(x=numbers), found)


@pytest.mark.parametrize(
    "formula", ["x / z", "mod(x, z)", "exp(-x) + z ^ -x", "pnorm(-x)", "x + 1 / 2 + log(z - z + 1)"]
)
def test_arithmetic_that_would_be_whole_or_fail(psql, formula):
    model = fit(LINE, "y", "glm", predictors=["made"], recipe=(AddFormula(formula, "made"),))
    new = table_of(x=[7, 1, 1, -1, 0.3, 900, 1e5, 1e15 + 1], z=[2, 0, 0.1, 0.1, 0.1, 9, -7, 7])
    check(model, new, query_postgresql(psql, model, new))


@pytest.mark.parametrize(
    ("zone", "type_"), [("", "TEXT"), ("", "TIMESTAMP"), ("Z", "TEXT"), ("-05:30", "TIMESTAMPTZ")]
)
def test_times_whatever_the_sessions_zone_and_style(psql, zone, type_):
    stamps = [f"2024-03-01T{hour:02}:00:00{zone}" for hour in range(24)]
    text = "at,y\n" + "".join(f"{stamp},{n + n % 2}\n" for n, stamp in enumerate(stamps))
    table = read_pasted(text).table
    model = fit(table, "y", "glm", predictors=["at"])
    session = "SET TimeZone = 'Asia/Seoul'; SET DateStyle = 'SQL, DMY';"
    check(model, table, on_postgresql(psql, model, [("at", type_)], zip(stamps), session))


def test_text_stays_text_where_a_backslash_escapes(psql):
    levels = ["\\", "a\\'", "\\n", ":name", "$$", "%s"]
    table = table_of(**{"two\nlines": levels * 5, "y": np.arange(30) % 6 + X[:30] / 100})
    model = fit(table, "y", "glm")
    found = query_postgresql(psql, model, table, "SET standard_conforming_strings = off;")
    check(model, table, found)
    assert not any(row["flag"] for row in found)


def test_names_past_63_bytes_or_like_the_querys_own(psql):
    long = "서울" * 12
    columns = {long: X, "input_rows": X % 2, "leafwise_row": X % 3, "v1_input_rows": X % 5}
    table = table_of(**columns, y=[long + "ab"[at % 7 > 3] for at in range(40)])
    model = fit(table, "y", "glm")
    found = query_postgresql(psql, model, table)
    shares = [name for name in found[0] if name.startswith("p_")]
    names = dict(zip(shares, (f"p_{label}" for label in model.outcome.classes), strict=True))
    check(model, table, [{names.get(name, name): x for name, x in row.items()} for row in found])
    alike = fit(table_of(**{long + "a": X, long + "b": X % 3}, y=X + X % 4), "y", "glm")
    with pytest.raises(InputError, match="63 bytes"):
        as_sql(alike, POSTGRESQL)

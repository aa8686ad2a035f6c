"""Ensembles at the limits of what a language takes. The data are synthetic."""

import re
import sqlite3
from dataclasses import replace

import numpy as np
import pytest

from analysis.core.errors import Cancelled, InputError
from analysis.core.progress import Progress
from analysis.export.code.dialects import POSTGRESQL, SQLITE
from analysis.export.code.python import as_python
from analysis.export.code.sql import as_sql
from analysis.families.ensembles import tree_sums
from tests.export.test_code import check, query
from tests.tables import fit, mixed_table, table_of


@pytest.mark.parametrize("kind", ["forest", "voting"])
def test_too_many_splits_are_refused_before_any_is_written(monkeypatch, kind):
    table = table_of(x=np.arange(300.0), y=np.random.default_rng(0).normal(size=300))
    member = '{"name": "F", "kind": "forest", "settings": {"trees": 5, "minbucket": 5}}'
    if kind == "forest":
        model = fit(table, "y", kind, trees=10, minbucket=5)
        groves, advice = [model.fitted.grove], "Lower Trees from 10 to about 9,"
    else:
        model = fit(table, "y", kind, members=f"[{member}, {member}]")
        groves, advice = [each.fitted.grove for each in model.fitted.members], "fewer trees"
    splits = sum(grove.leaf_count - len(grove) for grove in groves)
    assert as_sql(model, replace(SQLITE, most_splits=splits)).count("WHEN") > splits
    monkeypatch.delattr(tree_sums, "_steps")
    with pytest.raises(InputError, match=f"counts as {splits} splits.*{advice}"):
        as_sql(model, replace(SQLITE, most_splits=splits - 1))


def test_too_many_columns_are_refused():
    with pytest.raises(InputError, match="PostgreSQL holds 5"):
        as_sql(fit(mixed_table(), "amount", "glm"), replace(POSTGRESQL, most_columns=5))


def test_a_tree_too_bushy_for_one_expression():
    x, z = np.divmod(np.arange(4096.0), 64)
    table = table_of(x=x, z=z, y=64 * x + z)
    model = fit(table, "y", "bagging", trees=1, minbucket=1, replace=False, sample=1)
    rows = table.take(np.arange(0, 4096, 7))
    assert re.search(r"AS v\d+_branch", as_sql(model, SQLITE))
    check(model, rows, query(sqlite3.connect(":memory:"), model, rows, SQLITE))


def test_writing_can_be_stopped():
    model, progress = fit(mixed_table(), "yes", "forest", trees=2), Progress()
    progress.cancel()
    for write in (as_python, as_sql):
        with pytest.raises(Cancelled):
            write(model, progress=progress)

"""The synthetic table that explore.R wrote, R's answers on it, and scopes of any table."""

import json
from pathlib import Path

from analysis.data.reading import read_table
from analysis.data.roles import Roles
from analysis.explore.scope import Rows, Scope
from analysis.prepare.preparing import Memo, preview
from tests.tables import ALL_ROWS

PATH = Path(__file__).parent.parent / "reference" / "explore.csv"
ANSWERS = json.loads(PATH.with_suffix(".json").read_text("utf-8"))
TABLE = read_table(PATH).table
MEASURES = ("a", "b", "c", "e")
COMPLETE = ~(TABLE["a"].missing | TABLE["b"].missing)


def scope_of(table=TABLE, which=Rows.ALL, partition=ALL_ROWS, recipe=(), **known):
    roles = Roles(known["target"], ()) if known.get("target") else None
    prepared, parts = preview(table, recipe, partition, roles, Memo())
    return Scope(prepared, parts, which, partition.seed, **known)

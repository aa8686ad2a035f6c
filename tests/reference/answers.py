"""The synthetic table that trees.R wrote, and R's answers on it."""

import json
from dataclasses import replace
from pathlib import Path

from analysis.data.reading import read_table

_HERE = Path(__file__).parent
ANSWERS = json.loads((_HERE / "trees.json").read_text("utf-8"))
_READ = read_table(_HERE / "trees.csv").table
TABLE = _READ.with_column(replace(_READ["band"], ordered=True))

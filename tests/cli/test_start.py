"""A short command's time is that of its imports, so each loads only what its job needs."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from analysis.models.warm_up import warm_up
from tests.tables import mixed_table, write

ROOT = Path(__file__).parents[2]
LISTING = (
    "import main, sys; code = main.main(); print(*sys.modules, file=sys.stderr); sys.exit(code)"
)
HEAVY = {"pandas", "sklearn", "statsmodels", "lightgbm", "PySide6"}
HEAVY |= {"scipy.linalg", "scipy.special", "scipy.stats", "analysis.families.regression"}


def run(*words):
    command = [sys.executable, "-c", LISTING, *map(str, words)]
    done = subprocess.run(command, capture_output=True, encoding="utf-8", check=True, cwd=ROOT)
    return done.stdout, set(done.stderr.splitlines()[-1].split())


@pytest.fixture
def file(tmp_path):
    write(mixed_table(200), tmp_path / "table.csv")
    return tmp_path / "table.csv"


def test_inspecting_loads_no_model(file):
    assert not run("inspect", file)[1] & {*HEAVY, "numba", "analysis.models"}


def test_a_tree_is_fitted_and_scored_without_the_large_libraries(file):
    warm_up("tree")  # compiling needs more of numba than loading does
    fit, saved = (
        ("fit", file, "--target", "amount", "--model", "tree"),
        file.with_name("p.leafwise"),
    )
    loaded = run(*fit)[1]
    assert "numba" in loaded and not loaded & {*HEAVY, "cattrs", "analysis.families.ensembles"}
    run(*fit, "--save", saved)
    assert not run("score", saved, file, "--out", file.with_name("scored.csv"))[1] & HEAVY


def test_pandas_still_loads_for_a_column_of_dates(tmp_path):
    (file := tmp_path / "dates.csv").write_text("day,x\n2024-01-31,1\n2024-02-29,2\n,7\n")
    output, loaded = run("inspect", file, "--json")
    day = json.loads(output)["columns"][0]
    assert "pandas" in loaded and (day["kind"], day["missing"]) == ("date", 1)

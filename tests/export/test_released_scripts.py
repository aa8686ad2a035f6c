"""Scripts that a release has exported keep running. They are kept byte for byte, so as text."""

import runpy
from pathlib import Path

import numpy as np

from analysis.project.storage import load_project
from tests.project.released.make import HERE
from tests.tables import predict, write

SCRIPTS = Path(__file__).parent / "released"


def test_one_with_every_step_and_model_repeats_its_project(tmp_path, capsys):
    released = load_project(HERE / "format-1.leafwise")
    write(released.source, tmp_path / "table.csv")
    script = runpy.run_path(str(SCRIPTS / "every-step-0.1.0.txt"))
    script["main"]([str(tmp_path / "table.csv"), str(tmp_path / "again")])
    again = load_project(tmp_path / "again.leafwise")
    assert [each.name for each in again.models] == [each.name for each in released.models]
    assert capsys.readouterr().out.count("  Test: ") == len(again.models) - 1  # one is final
    assert (again.model("Tree 1").cutoff, again.model("Tree 1").costs.missed) == (0.3, 9)
    assert again.model("Tree 1 by hand").fitted.tree.leaf_count == 2
    np.testing.assert_allclose(
        *(predict(each.model("Baseline"), each.source) for each in (again, released))
    )


def test_one_of_a_sample_needs_no_file(capsys):
    runpy.run_path(str(SCRIPTS / "sample-0.1.0.txt"))["main"]([])
    assert "Tree 1\n  Train: deviance 0." in capsys.readouterr().out

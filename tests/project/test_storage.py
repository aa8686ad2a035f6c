import io
import json
import os
import zipfile

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from analysis.core.errors import InputError
from analysis.data.roles import RoleChoices
from analysis.data.table import DATE_TYPE, Column, Kind
from analysis.prepare.partition import Partition
from analysis.project import edits
from analysis.project.project import Project
from analysis.project.storage import load_project, save_project
from tests.tables import fit, mixed_table, predict

DATES = np.array(["2024-02-29T12:30", "NaT"] * 60, DATE_TYPE)
TABLE = mixed_table(120).with_column(Column("날짜", Kind.DATE, DATES))


@pytest.fixture(scope="module")
def project():
    empty = Project("표", TABLE, choices=RoleChoices("yes"), partition=Partition(0.2, 0.1, 5))
    added = edits.add_models(empty, [fit(TABLE, "yes", partition=empty.partition, prune="none")])
    return edits.set_cutoff(added, "Tree 1", 0.3)


@pytest.fixture(scope="module")
def saved(project, tmp_path_factory):
    path = tmp_path_factory.mktemp("saved") / "p.leafwise"
    save_project(project, path)
    return path.read_bytes()


def rewritten(saved, path, change):
    with zipfile.ZipFile(io.BytesIO(saved)) as old, zipfile.ZipFile(path, "w") as new:
        for name in old.namelist():
            new.writestr(name, change(name, old.read(name)))
    return path


def test_everything_comes_back(project, saved, tmp_path):
    (tmp_path / "p.leafwise").write_bytes(saved)
    again = load_project(tmp_path / "p.leafwise")
    for field in ("title", "choices", "partition", "events", "selected", "recipe"):
        assert getattr(again, field) == getattr(project, field)
    for before, after in zip(TABLE.columns, again.source.columns, strict=True):
        assert (before.name, before.kind, before.levels) == (after.name, after.kind, after.levels)
        np.testing.assert_array_equal(before.values, after.values)
    model = again.selected_model
    assert model.cutoff == 0.3 and not again.staleness(model)
    assert model.fitted.cp_table() == project.selected_model.fitted.cp_table()


def test_a_failed_save_leaves_the_old_file(project, tmp_path, monkeypatch):
    path = tmp_path / "p.leafwise"
    path.write_bytes(b"earlier work")

    def full(_descriptor):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(InputError, match="the disk is full"):
        save_project(project, path)
    assert list(tmp_path.iterdir()) == [path] and path.read_bytes() == b"earlier work"


def test_a_newer_format_is_named(saved, tmp_path):
    def newer(name, data):
        return json.dumps(json.loads(data) | {"format": 99}) if name.endswith("json") else data

    with pytest.raises(InputError, match="newer Leafwise"):
        load_project(rewritten(saved, tmp_path / "p.leafwise", newer))


@pytest.mark.parametrize("field", ["right", "first_split", "column", "first_level"])
def test_indices_that_point_outside_a_tree_are_refused(saved, tmp_path, field):
    def stray(name, data):
        array = np.load(io.BytesIO(data)) if name.endswith("npy") else np.zeros(0)
        if field not in (array.dtype.names or ()):
            return data
        array[field][0], buffer = 10**6, io.BytesIO()
        np.save(buffer, array)
        return buffer.getvalue()

    with pytest.raises(InputError, match="damaged"):
        load_project(rewritten(saved, tmp_path / "p.leafwise", stray))


def test_pickled_arrays_are_refused(saved, tmp_path):
    buffer = io.BytesIO()
    np.save(buffer, np.array([{}], object))
    with pytest.raises(InputError, match="damaged"):
        load_project(
            rewritten(
                saved,
                tmp_path / "p.leafwise",
                lambda n, d: buffer.getvalue() if n.endswith("npy") else d,
            )
        )


@given(st.floats(0, 1, exclude_max=True), st.booleans())
def test_a_cut_or_flipped_file_is_refused_or_unharmed(project, saved, tmp_path_factory, where, cut):
    at, path = int(where * len(saved)), tmp_path_factory.mktemp("bad") / "p.leafwise"
    path.write_bytes(saved[:at] if cut else saved[:at] + bytes([saved[at] ^ 85]) + saved[at + 1 :])
    try:
        model = load_project(path).selected_model
    except InputError as error:
        assert "damaged" in str(error)
    else:
        np.testing.assert_array_equal(predict(model, TABLE), predict(project.selected_model, TABLE))

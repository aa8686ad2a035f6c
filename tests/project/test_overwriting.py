"""What may be written over, and what is said when a file cannot be written."""

import errno
import json
import os
import zipfile
from dataclasses import replace
from pathlib import Path

import pytest

from analysis import cli
from analysis.core.errors import InputError
from analysis.core.files import refuse_to_overwrite
from analysis.core.progress import Progress
from analysis.data.table import number_column
from analysis.export.tables import EXCEL_COLUMNS, write_rows
from analysis.prepare.partition import Partition
from analysis.project import edits, storage
from analysis.project.migration import without_strays
from analysis.project.project import Project
from analysis.project.storage import DOCUMENT, load_project, save_project
from analysis.project.table_edits import with_first_file
from tests.project.released.make import HERE, predictions
from tests.project.test_storage import rewritten
from tests.tables import fit, mixed_table, write

TABLE = mixed_table(80)
ROWS = [["a", "b"], *[["text", 1.5]] * 2000]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write(TABLE, Path("data.csv"))


def fit_saving(name, *more):
    words = ["fit", "data.csv", "--target", "yes", "--model", "tree", "--save", name]
    return cli.main([*words, *more])


def scoring_to(name, *more):
    return cli.main(["score", "p.leafwise", "data.csv", "--out", name, *more])


def project_of(*models):
    return edits.add_models(Project("t", TABLE), list(models))


def altered(path, change):
    def member(name, data):
        if name == DOCUMENT:
            change(document := json.loads(data))
            return json.dumps(document)
        return data

    return rewritten(path.read_bytes(), Path("altered.leafwise"), member)


def test_the_same_commands_run_twice():
    for _ in range(2):
        assert fit_saving("p.leafwise") == 0
        assert [scoring_to(name) for name in ("out.csv", "out.xlsx", "odd.leafwise")] == [0] * 3


@pytest.mark.parametrize("name", ["other.leafwise", "renamed.csv", "cut short.leafwise"])
def test_a_table_replaces_a_project_only_when_told_to(name, capsys):
    fit_saving("p.leafwise")
    before = Path("p.leafwise").read_bytes()[: 900 if "cut" in name else None]
    Path(name).write_bytes(before)
    assert scoring_to(name) == 2 and "--overwrite" in capsys.readouterr().err
    assert Path(name).read_bytes() == before
    assert scoring_to(name, "--overwrite") == 0 and b"prediction" in Path(name).read_bytes()


@pytest.mark.parametrize("what", ["table", "window", "script", "format 1"])
def test_fit_replaces_other_work_only_when_told_to(what):
    path = Path("mine.csv" if what == "table" else "mine.leafwise")
    if what == "table":
        write(TABLE, path)
    elif what == "format 1":
        path.write_bytes((HERE / "format-1.leafwise").read_bytes())
    else:
        save_project(project_of(fit(TABLE, "yes", "baseline"), fit(TABLE, "yes")), path, None, what)
    before = path.read_bytes()
    assert fit_saving(path.name) == 2 and path.read_bytes() == before
    assert fit_saving(path.name, "--overwrite") == 0 and path.read_bytes() != before


def test_fit_replaces_a_format_1_project_of_one_model():
    def as_fit_wrote_it(document):
        document["project"]["models"][2:] = []

    assert fit_saving(altered(HERE / "format-1.leafwise", as_fit_wrote_it).name) == 0


def test_an_input_is_never_replaced():
    assert fit_saving("./data.csv", "--overwrite") == 2
    fit_saving("p.leafwise")
    assert scoring_to("p.leafwise", "--overwrite") == 2


def test_files_are_told_apart_on_a_drive_without_inodes(monkeypatch):
    real = Path.stat

    def without_inode(path, **options):
        found = real(path, **options)
        return os.stat_result((found[0], 0, *found[2:]))

    monkeypatch.setattr(Path, "stat", without_inode)
    Path("out.csv").touch()
    refuse_to_overwrite(Path("out.csv"), Path("data.csv"))
    with pytest.raises(InputError, match="is an input"):
        refuse_to_overwrite(Path("data.csv").absolute(), Path("data.csv"))


@pytest.mark.parametrize("name", ["held.csv", "held.xlsx"])
def test_a_file_that_another_program_holds_is_named_and_kept(monkeypatch, name):
    def denied(*_):
        raise PermissionError(errno.EACCES, "Access is denied")  # as Windows says it

    Path(name).write_text("earlier")
    monkeypatch.setattr(os, "replace", denied)
    with pytest.raises(InputError, match=r"open in another program.*Close it"):
        write_rows(ROWS, Path(name))
    assert Path(name).read_text() == "earlier" and len(list(Path().iterdir())) == 2


@pytest.mark.filterwarnings("ignore::pytest.PytestUnraisableExceptionWarning")
@pytest.mark.parametrize(
    ("fault", "said"),
    [
        (OSError(errno.ENOSPC, "No space left on device"), "the disk is full"),
        (zipfile.LargeZipFile(), "too large for Excel"),
    ],
)
def test_a_workbook_that_cannot_be_packed_gets_a_plain_message(monkeypatch, fault, said):
    def failing(*_):
        raise fault

    monkeypatch.setattr(zipfile.ZipFile, "write", failing)
    with pytest.raises(InputError, match=said):
        write_rows(ROWS, Path("out.xlsx"))
    assert [each.name for each in Path().iterdir()] == ["data.csv"]


def test_a_sheet_with_too_many_columns_is_refused_rather_than_cut():
    with pytest.raises(InputError, match="16,384 columns"):
        write_rows([["x"] * (EXCEL_COLUMNS + 1)], Path("out.xlsx"))


def test_a_project_that_would_not_open_does_not_replace_the_file():
    path, model = Path("p.leafwise"), fit(TABLE, "yes")
    path.write_bytes(b"earlier work")
    with pytest.raises(InputError, match="Refit or delete Tree 1"):
        save_project(project_of(replace(model, source=mixed_table(50))), path)
    assert path.read_bytes() == b"earlier work"


@pytest.mark.parametrize(
    "place", ["", "tables 0", "tables 0 columns 0", "project", "project models 0 fitted grown"]
)
def test_an_unknown_key_is_refused_wherever_it_stands(place):
    def add_key(document):
        for key in place.split():
            document = document[int(key) if key.isdigit() else key]
        document["offset"] = 1

    save_project(project_of(fit(TABLE, "yes")), path := Path("p.leafwise"))
    with pytest.raises(InputError, match="holds “offset”, which this Leafwise does not know"):
        load_project(altered(path, add_key))


def test_a_damaged_project_of_format_1_opens_and_its_models_still_score(damaged):
    whole, project = load_project(HERE / "format-1.leafwise"), load_project(damaged)
    save_project(project, damaged)
    for opened in (project, load_project(damaged)):
        assert [opened.staleness(model) for model in opened.models] == ["to other data"] * 4
        found, expected = predictions(replace(opened, source=whole.source)), predictions(whole)
        assert found == {name: expected[name] for name in found}


@pytest.mark.parametrize("change", ["values", "order"])
def test_a_model_of_other_rows_is_found_out_though_their_number_is_the_same(change):
    models = (fit(TABLE, "yes", kind, partition=Partition()) for kind in ("baseline", "tree"))
    project = project_of(*models)
    other = TABLE.with_column(number_column("z", TABLE["z"].values * 1.5))
    if change == "order":
        other = TABLE.with_column(replace(TABLE["yes"], values=TABLE["yes"].values[::-1].copy()))
    assert all(each.source for each in without_strays(project).models)
    assert not any(each.source for each in without_strays(replace(project, source=other)).models)


def test_an_earlier_table_is_saved_only_while_a_model_needs_it():
    def tables(project):
        save_project(project, Path("p.leafwise"))
        return len(storage.document_at(Path("p.leafwise"))["tables"])

    new = Project("new", mixed_table(60))
    project, _ = with_first_file(project_of(fit(TABLE, "yes")), new.first_file, Progress())
    assert (tables(project), tables(edits.remove_model(project, "Tree 1"))) == (2, 1)

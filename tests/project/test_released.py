"""Projects that a release has saved must always open. Altered ones must do no harm."""

import json
import random
import zipfile

import pytest

from analysis.core.errors import InputError
from analysis.evaluate.assessment import assess, score_parts
from analysis.models.registry import KINDS
from analysis.prepare.steps import STEPS
from analysis.project import storage
from analysis.project.storage import DOCUMENT, FORMAT, load_project, save_project
from tests.project.released.make import HERE, predictions

CURRENT = HERE / f"format-{FORMAT}.leafwise"
STRANGE = (
    None,
    -1,
    0,
    7,
    1e300,
    10**30,
    "",
    "x",
    "../../x",
    "arrays/0.npy",
    "arrays/20.npy",
    [],
    {},
    [1],
    True,
)


@pytest.mark.parametrize("number", range(1, FORMAT + 1))
def test_it_opens_and_predicts_the_same(number, tmp_path):
    project = load_project(HERE / f"format-{number}.leafwise")
    save_project(project, tmp_path / "again.leafwise")
    expected = json.loads((HERE / f"format-{number}.json").read_text())
    for opened in (project, load_project(tmp_path / "again.leafwise")):
        found = predictions(opened)
        assert list(found) == list(expected) and not any(map(opened.staleness, opened.models))
        for name, columns in expected.items():
            for key, values in columns.items():
                are_labels = isinstance(values[0], str)
                assert found[name][key] == (values if are_labels else pytest.approx(values, 1e-10))
        assert (opened.model("Tree 1").cutoff, opened.model("Tree 1").costs.missed) == (0.3, 9)


def test_the_current_one_holds_every_kind_of_model_and_step():
    project = load_project(CURRENT)
    assert {model.kind for model in project.models} == set(KINDS)
    assert {step.tag for step in project.recipe} == STEPS.keys()


def places(value):
    """Each (container, key) in a document, with just the first entry of a long list."""
    for key in (
        value if isinstance(value, dict) else range(min(len(value), 1 if len(value) > 3 else 3))
    ):
        yield value, key
        if isinstance(value[key], dict | list):
            yield from places(value[key])


@pytest.mark.parametrize("seed", range(3))
def test_an_altered_document_is_refused_or_works(seed, tmp_path):
    rng, refused, path = random.Random(seed), 0, tmp_path / "altered.leafwise"
    with zipfile.ZipFile(CURRENT) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    for _ in range(40):
        document = json.loads(members[DOCUMENT])
        whole = document["project"]
        whole["models"], whole["selected"] = [model := rng.choice(whole["models"])], None
        container, key = rng.choice(list(places(rng.choice([whole, model, model["fitted"]]))))
        container[key] = rng.choice(STRANGE)
        with zipfile.ZipFile(path, "w") as archive:
            text = json.dumps(document)
            for name, contents in (members | {DOCUMENT: text}).items():
                if name == DOCUMENT or f'"{name}"' in text:
                    archive.writestr(name, contents)
        try:
            project = load_project(path)
        except InputError as error:
            refused += "is damaged" in str(error)
            continue
        for each in project.models:
            assert assess(each, score_parts(each, project.source))
    assert refused > 10 and list(tmp_path.iterdir()) == [path]


def test_a_file_that_would_unpack_too_far_is_refused_unread(monkeypatch):
    monkeypatch.setattr(storage, "MOST_UNPACKED_BYTES", CURRENT.stat().st_size)
    with pytest.raises(InputError, match="would unpack to more"):
        load_project(CURRENT)

"""Corrections of single cells. All data are synthetic."""

from dataclasses import replace

import numpy as np
import pytest

from analysis.api.corrections import corrected
from analysis.core.errors import InputError
from analysis.core.progress import Progress
from analysis.data.reading import ReadOptions, read_table
from analysis.data.roles import RoleChoices
from analysis.data.sources import TableFile, TableStep
from analysis.data.table import Kind, Table, category_column
from analysis.prepare.steps.columns import AddLog, Rename
from analysis.prepare.steps.missing import Impute
from analysis.prepare.steps.rows import FilterRows
from analysis.project import edits
from analysis.project.corrections import correct, earlier_values, restore
from analysis.project.project import Project
from analysis.project.recipe_edits import add_steps
from analysis.project.storage import load_project, save_project
from analysis.project.table_edits import assembled, with_labels, with_table_steps
from tests.tables import mixed_table, table_of

GO = Progress()


def project_of(table):
    return Project.of(TableFile("t", table))


def read(tmp_path, text, options=None):
    (path := tmp_path / "t.csv").write_text(text)
    options = options or ReadOptions()
    return Project.of(TableFile.of(path, options, read_table(path, options)))


def typed(project, *cells):
    for cell in cells:
        project = correct(project, *cell, GO)[0]
    return project


def lines(table):
    return [tuple(each.text(row) for each in table.columns) for row in range(table.row_count)]


def refreshed(project, table):
    """The rows that differ once the corrections are repeated, and the sentences."""
    after, _, lost = assembled(table, project.table_steps, GO)
    pairs = enumerate(zip(lines(table), lines(after), strict=True))
    return {row: new for row, (old, new) in pairs if old != new}, lost


def changed(table, name, row, value):
    values = table[name].values.copy()
    values[row] = value
    return table.with_column(replace(table[name], values=values))


GERMAN = "x;day;kind\n1,5;13.02.2024;Yes\n2.500,25;14.02.2024;No\n3,5;15.02.2024;Yes\n"


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        ("x", "1,234", "1.234"),
        ("x", "1.234,5", "1234.5"),
        ("x", "2.5", "2.5"),
        ("x", "12 %", "0.12"),
        ("x", "n/a", ""),
        ("x", "-", ""),
        ("day", "01.03.2024", "2024-03-01"),
        ("day", "2024-03-01 10:30", "2024-03-01 10:30"),
        ("kind", " no ", "No"),
        ("kind", "Maybe", "Maybe"),
        ("kind", "NA", ""),
    ],
)
def test_text_is_read_as_the_column_was(tmp_path, name, text, expected):
    assert typed(read(tmp_path, GERMAN), (0, name, text)).table[name].text(0) == expected


def test_what_does_not_suit_is_refused(tmp_path):
    project = read(tmp_path, GERMAN)
    for name, text, words in (
        ("x", "4O", "holds numbers"),
        ("x", "1.234", "Type 1,234 or 1234"),
        ("day", "31.02.2024", "holds dates"),
    ):
        with pytest.raises(InputError, match=words):
            typed(project, (0, name, text))
    with pytest.raises(InputError, match="2024-01-03 or 2024-03-01"):
        typed(read(tmp_path, "d,n\n2024-01-01,1\n2024-01-02,2\n"), (0, "d", "01/03/2024"))
    graded = Table((category_column("g", ["low", "high"], ["low", "high"], True),))
    with pytest.raises(InputError, match="ordered levels"):
        typed(project_of(graded), (0, "g", "mid"))


def test_a_program_gives_values(tmp_path):
    project = read(tmp_path, GERMAN)
    for name, value in (("x", 1.234), ("day", np.datetime64("2024-03-01")), ("kind", None)):
        project = corrected(project, 1, name, value)[0]
    assert lines(project.table)[1] == ("1.234", "2024-03-01", "")
    for row in (-1, 3, 1.5, {"kind": "Yes"}, {"x": 7}):
        with pytest.raises(InputError):
            corrected(project, row, "x", 1)


def test_a_script_repeats_them(tmp_path):
    first = read(tmp_path, GERMAN + "3,5;15.02.2024;Yes\n")
    made = typed(first, (0, "x", "1,234"), (0, "kind", ""), (3, "day", "01.03.2024"))
    again, rows = first, []
    for step in made.table_steps:
        row, *rest = step.arguments(again.source)
        again, rows = corrected(again, row, *rest)[0], [*rows, row]
    assert lines(again.source) == lines(made.source)
    assert rows[0] == {"x": "1.5", "day": "2024-02-13", "kind": "Yes"} and rows[2] == 3


def test_marks_follow_their_rows_through_a_later_step():
    class Reverse(TableStep):
        def apply(self, table, progress):
            return table.take(np.arange(table.row_count)[::-1])

    project = typed(project_of(mixed_table(20, missing=0)), (2, "x", "7"))
    project = with_table_steps(project, (*project.table_steps, Reverse()), GO)[0]
    assert list(earlier_values(project, GO)["x"]) == [17]
    assert typed(project, (17, "x", "8")).source["x"].values[17] == 8


def test_labels_become_numbers_with_the_last_typo(tmp_path):
    text = "age;n\n" + "".join(f"{x};{n}\n" for n, x in enumerate(["4O", "4O", "30", "2,5", ""]))
    project = typed(read(tmp_path, text), (0, "age", "40"))
    assert project.table["age"].levels == ("2,5", "4O", "30", "40")
    project, news = correct(project, 1, "age", "40", GO)
    assert np.array_equal(project.table["age"].values, [40, 40, 30, 2.5, np.nan], True)
    assert news == ["“age” now holds numbers."]
    assert typed(project, (1, "age", "41")).table["age"].values[1] == 41
    assert restore(project, 1, "age", GO)[0].table["age"].text(1) == "4O"
    chosen = read(tmp_path, text, ReadOptions().with_column("age", kind=Kind.CATEGORY))
    assert typed(chosen, (0, "age", "40"), (1, "age", "40")).table["age"].coded
    codes = project_of(table_of(zone=["1", "2", "3", "3"], n=range(4)))
    assert typed(codes, (0, "zone", "2")).table["zone"].levels == ("2", "3")


def test_it_goes_through_the_recipe_or_is_explained():
    project = project_of(table_of(a=[1, 2, np.nan, 6], b=[1, 2, 3, 4]))
    steps = [FilterRows("b = 1"), Impute("a"), Rename("a", "age"), AddLog("b")]
    project = typed(add_steps(project, steps), (2, "age", "9"))
    assert project.source["a"].values[2] == 9
    assert earlier_values(project, GO) == {"age": {2: "missing"}}
    assert "which the recipe turns into" in correct(project, 1, "age", "", GO)[1][0]
    assert "leaves row 2 out" in correct(project, 1, "b", "1", GO)[1][0]
    with pytest.raises(InputError, match="worked out by the step “Add log"):
        typed(project, (2, "log(b)", "1"))


def test_a_cell_has_one_correction_and_a_row_may_have_several():
    table = mixed_table(30, missing=0)
    project = typed(project_of(table), (4, "x", "7"), (4, "z", "8"), (4, "x", "9"))
    assert len(project.table_steps) == 2
    found, lost = refreshed(project, table.take(np.arange(30)[::-1]))
    assert (list(found), found[25][:2], lost) == ([25], ("9", "8"), [])
    alone, lost = with_table_steps(project, project.table_steps[1:], GO)
    assert lines(alone.source)[4][:2] == (table["x"].text(4), "8") and not lost
    back = typed(project, (4, "x", table["x"].text(4)))
    assert lines(back.source) == lines(alone.source) and len(back.table_steps) == 1
    found, lost = refreshed(project, changed(table, "x", 4, 9))  # mended at the source
    assert found[4][:2] == ("9", "8") and "now has that value itself" in lost[0]


def test_copies_of_a_row():
    table = table_of(a=[1, 5, 5, 5], b=["u", "v", "v", "w"])
    project = typed(project_of(table), (2, "a", "6"), (2, "b", "z"))
    assert refreshed(project, table) == ({2: ("6", "z")}, [])
    assert list(refreshed(project, table.take(np.array([2, 3, 1])))[0].values()) == [("6", "z")]
    for rows in ([0, 1, 3], [0, 1, 2, 2, 3]):
        found, lost = refreshed(project, table.take(np.array(rows)))
        assert not found and len(lost) == 2
    assert not refreshed(typed(project_of(table), (2, "a", "6")), changed(table, "a", 1, 6))[0]


def test_an_identifier_is_followed_unless_rows_were_renumbered():
    body = mixed_table(40, missing=0)
    table = Table((*table_of(id=np.arange(40) + 1).columns, *body.columns))
    project = typed(project_of(table), (7, "x", "99"))
    assert project.table_steps[0].describe().startswith("Correct x of id 8 from")
    assert list(refreshed(project, changed(table, "z", 7, 0))[0]) == [7]
    assert list(refreshed(project, changed(table, "z", 7, 0).take(np.r_[39:0:-1]))[0]) == [32]
    assert "That cell is now “3”" in refreshed(project, changed(table, "x", 7, 3))[1][0]

    def renumbered(of, rows):
        return of.take(rows).with_column(table["id"].take(np.arange(len(rows))))

    assert list(refreshed(project, renumbered(table, np.r_[2:40]))[0]) == [5]
    near = changed(table.take(np.r_[:8, 7, 9:40]), "z", 8, 0).with_column(table["id"])
    found, lost = refreshed(
        typed(project_of(near), (7, "x", "99")), renumbered(near, np.r_[:7, 8:40])
    )
    assert not found and "may be another" in lost[0]


@pytest.mark.parametrize("key", ["none", "counter", "name"])
def test_no_refresh_moves_a_correction_to_another_row(key):
    rng, applied = np.random.default_rng(1), 0
    for _ in range(25):
        cells = np.unique(rng.integers(0, 3, (80, 5)), axis=0)  # many rows are nearly alike
        cells = rng.permutation(cells)[:50].astype(float)

        def table(values, rows):
            keys = {"counter": np.arange(len(rows)), "name": [f"p{row}" for row in rows]}
            own = {"id": keys[key]} if key in keys else {}
            return table_of(**own, **{f"c{at}": each for at, each in enumerate(values.T)})

        wanted = {(int(rng.integers(8)), f"c{rng.integers(5)}"): 100 + at for at in range(6)}
        project = project_of(table(cells[:40], range(40)))
        project = typed(project, *((row, name, str(new)) for (row, name), new in wanted.items()))
        rows = rng.permutation(50)[:42]
        rows = np.sort(rows) if rng.random() < 0.5 else rows
        later = np.where(rng.random((42, 5)) < 0.05, 7, cells[rows])
        after = assembled(table(later, rows), project.table_steps, GO)[0]
        for name in (f"c{at}" for at in range(5)):
            for at in np.flatnonzero(after[name].values >= 100):
                assert wanted.get((rows[at], name)) == after[name].values[at]
                applied += 1
    assert applied > 15


def test_renamed_levels_are_followed():
    table = table_of(a=["x", "y", "y"], b=["u", "v", "u"])
    labels = {"a": {"x": "X", "y": "Y"}, "b": {"v": "V"}}
    step = typed(project_of(table), (1, "a", "x")).table_steps[0].relabelled(labels)
    assert lines(step.apply(with_labels(table, labels), GO))[1] == ("X", "V")


def test_a_wide_row_is_known_by_a_few_cells():
    values = np.zeros((300, 4))
    values[290, 1] = values[299, 2] = 1
    table = table_of(**{f"c{at}": each for at, each in enumerate(values)})
    project = typed(project_of(table), (0, "c0", "5"))
    assert len(project.table_steps[0].identity.cells) <= 42
    assert not refreshed(project, table.take(np.array([1, 2, 1, 2])))[0]


def test_models_parts_and_the_saved_file(tmp_path):
    project = replace(project_of(mixed_table(200)), choices=RoleChoices("yes"))
    fitted = edits.fit_with_baseline(project, project.request("tree", {}), GO)
    before = edits.add_models(project, fitted)
    target = before.source["yes"]
    other = next(x for x in map(target.text, range(200)) if x != target.text(0))
    project = typed(before, *((row, "yes", other) for row in range(12)), (3, "x", "5"))
    assert np.array_equal(project.parts, before.parts)
    assert project.models == before.models and project.staleness(project.models[0])
    assert project.source["z"] is before.source["z"] and len(project.earlier) <= 2
    save_project(project, tmp_path / "p.leafwise")
    again = load_project(tmp_path / "p.leafwise")
    assert lines(again.source) == lines(project.source)
    assert again.source["z"].values is again.models[0].source["z"].values
    assert np.array_equal(again.parts, before.parts)
    assert earlier_values(again, GO) == earlier_values(project, GO) != {}

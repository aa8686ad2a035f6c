"""On a small screen, with long names and many models, all can be read and nothing jumps."""

from dataclasses import replace

import pytest
from PySide6.QtWidgets import QListWidget

from analysis.core.progress import Progress
from analysis.data.roles import Role
from analysis.data.table import Table
from analysis.models.registry import families
from analysis.project import edits
from gui.navigation import Pane
from gui.widgets.basic import column, label, name_list, panel
from tests.gui.legibility import places, unreadable
from tests.gui.test_every_pane import pages
from tests.tables import PREDICTORS, mixed_table, write

TABLE = mixed_table(300)
# They differ only in the middle, which is what plain shortening takes out.
COLUMN = "보험 계약자의 가입 당시 {} as first recorded by the agent"
LEVEL = "Comprehensive cover {} 자기 부담금 포함"
MODEL = "Renewal pricing candidate {} 검토용 final version"
SETTINGS = {
    "tree": {"cp": 0.005, "prune": "none"},
    "glm": {},
    "forest": {"trees": 10},
    "additive": {},
    "boosting": {"rounds": 20},
}
SHOWN_WITH = {Pane.TREE: 0, Pane.FACTORS: 3, Pane.ENSEMBLE: 2}


def fifteen_models(app, tmp_path, target):
    names = [*PREDICTORS, target, *["exposure"] * (target == "claims")]
    columns = tuple(
        replace(x, name=COLUMN.format(x.name), levels=tuple(map(LEVEL.format, x.levels)))
        for x in map(TABLE.__getitem__, names)
    )
    app.window.resize(1280, 680)  # the rest of 720 is the title bar's
    app.open(write(Table(columns), tmp_path / "rows.csv"))
    app.pick(app.workspace.target_bar.target, COLUMN.format(target))

    def fitted(project):
        if target == "claims":
            project = edits.assign_role(project, [COLUMN.format("exposure")], Role.EXPOSURE)
        stumps = [("tree", {"maxdepth": 1})] * 10
        for at, (kind, settings) in enumerate([*SETTINGS.items(), *stumps]):
            kind = "lda" if (kind, target) == ("additive", "grade") else kind
            request = project.request(
                "logistic" if (kind, target) == ("glm", "grade") else kind, settings
            )
            project = edits.add_models(
                project, edits.fit_with_baseline(project, request, Progress())
            )
            project = edits.rename_model(project, project.selected, MODEL.format(at + 1))
        return project

    app.state.edit("Fit", fitted)
    app.settle()
    return app.project.models[1:]


def moved_by_a_message(app):
    besides = (app.workspace.news, app.workspace.standing)
    before = places(app.window, besides)
    app.state.message.emit("Something has happened, which takes some telling. " * 5, True)
    app.settle()
    after = places(app.window, besides)
    moved = (each for each, place in before.items() if after.get(each, place) != place)
    yield from (f"a message moves {each.accessibleName() or each}" for each in moved)
    app.state.message.emit("", False)


@pytest.mark.parametrize("target", ["yes", "grade", "amount", "claims"])
def test_every_tab_can_be_read_and_holds_still(app, tmp_path, target):
    models, found = fifteen_models(app, tmp_path, target), {}
    assert len(models) == 15
    for pane in Pane:
        app.select_model(models[SHOWN_WITH.get(pane, 1)].name)
        for page in pages(app, app.go(pane.label)):
            assert app.window.width() == 1280 and app.window.height() == 680
            for fault in (*unreadable(app.window), *moved_by_a_message(app)):
                found.setdefault(fault, f"{pane.label} {page}")
    form = app.go("Models")
    for family in families():
        app.pick(form.family, family.title)
        form.form.more.setChecked(True)
        app.settle()
        found |= dict.fromkeys(unreadable(app.window), family.title)
    assert not found, "\n".join(f"{where}: {fault}" for fault, where in found.items())


def test_the_check_finds_clipped_text_and_names_that_read_alike(app):
    plain, ours, words = QListWidget(accessibleName="Plain"), QListWidget(), label("Long " * 40)
    for names in (plain, name_list(ours, "Ours")):
        names.addItems(list(map(MODEL.format, range(3))))
    plain.setHorizontalScrollBarPolicy(ours.horizontalScrollBarPolicy())
    words.setMinimumWidth(1)
    window = panel(column(plain, ours, words))
    window.setFixedSize(160, 300)
    window.show()
    app.settle()
    faults = list(unreadable(window))
    window.deleteLater()
    assert [each.split()[:2] for each in faults] == [["the", "label"], ["Plain", "reads"]]

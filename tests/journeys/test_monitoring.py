"""Last month's models on this month's file, by mouse. The rows are synthetic."""

import pandas as pd
import pytest
from PySide6.QtWidgets import QApplication

from analysis.core.document import Heading
from analysis.core.progress import Progress
from analysis.export.report.contents import compose
from tests.gui.driver import choosing
from tests.tables import PREDICTORS, mixed_table, write


def give(app, path):
    app.answering(choosing(path))
    app.press("Test on new data…")
    app.press("Use")


def later_file(tmp_path, rows=600):
    later = pd.read_csv(write(mixed_table(rows, 1), tmp_path / "new.csv"))
    later["day"] = pd.date_range("2025-01-01", "2025-04-30", periods=rows).floor("D")
    later.replace({"plan": {"B": "Basic"}}).to_csv(tmp_path / "new.csv", index=False)
    return tmp_path / "new.csv"


def fit_two(app, tmp_path, target):
    app.open(write(mixed_table(1500), tmp_path / "old.csv"))
    app.pick(app.workspace.target_bar.target, target)
    app.tick(*PREDICTORS)
    for kind in ("glm" if target != "grade" else "knn", "tree"):
        app.workspace.bench.fit(kind)
        app.settle()


def test_a_renamed_level_is_matched_and_nothing_learns_from_the_file(app, tmp_path):
    fit_two(app, tmp_path, "yes")
    pane = app.go("Evaluate")
    app.press("Choose")
    before = app.project
    give(app, later_file(tmp_path))
    dialog = QApplication.activeModalWidget()
    assert [x[:2] + x[3:] for x in app.cells(dialog.view.new_levels)] == [["plan", "Basic", "B"]]
    app.press("Match none", dialog)
    app.press("Use this file", dialog)
    assert app.project.models == before.models and pane.part_picker.currentText() == "New data"
    assert "Of 600 new rows" in pane.results.controls.sentence.text()
    assert "does not know “Basic”" in pane.notices.text.text()
    app.press("Choose")
    assert app.model.cutoff == before.selected_model.cutoff
    monitor = app.go("Monitor")
    assert "“plan” (PSI" in monitor.sentence.text()
    app.press("Match levels…")
    dialog = QApplication.activeModalWidget()
    app.pick(dialog.view.picker, "B (vanished)")
    app.press("Use this file", dialog)
    assert "still holds" in monitor.sentence.text() and not monitor.notices.isVisible()
    assert [line[0] for line in app.cells(app.tab("By month").grid)] == [
        f"2025-0{month}" for month in (1, 2, 3, 4)
    ]
    assert len(app.cells(app.tab("Leaves").grid)) == app.model.fitted.size
    report = compose(app.project, Progress())
    at = [x.text if isinstance(x, Heading) else "" for x in report.blocks].index("New data")
    assert monitor.sentence.text() in report.blocks[at + 1].text
    app.choose("Options", "Remove")
    assert app.project.new_data is None
    app.menu("Edit", "Undo")
    assert app.project.new_data.labels == {"plan": {"Basic": "B"}}


@pytest.mark.parametrize("target", ["grade", "claims"])
def test_every_tab_shows_the_new_rows(app, tmp_path, target):
    fit_two(app, tmp_path, target)
    pane = app.go("Evaluate")
    board = app.tab("Compare").board
    order = list(board.names)
    give(app, write(mixed_table(300, 1), tmp_path / "new.csv"))
    at = [field.title for field in board.cells.fields].index("New data")
    assert board.names == order and all(line[at] for line in app.cells(board))
    app.visit_every_tab(["Monitor", "Evaluate"])
    if target == "grade":
        matrix = pane.results.large_matrix
        assert sum(int(x) for line in app.cells(matrix)[:3] for x in line[1:4]) == 300
        app.click(matrix.viewport(), matrix.visualRect(matrix.model().index(0, 1)).center())
        assert f"{app.cells(matrix)[0][1]} new rows" in pane.results.rows.title.text()
    else:
        app.pick(pane.results.charts, "Lift")
        assert sum(int(line[1]) for line in app.cells(pane.results.totals.by_column.grid)) == 300

import pandas as pd
import pytest
from PySide6.QtCore import QPoint, Qt, QTimer
from PySide6.QtWidgets import QApplication

from tests.gui.driver import choosing


def dialog_for(app, verb, path):
    app.answering(choosing(path))
    app.menu("Table", verb)
    app.press("Use")
    return QApplication.activeModalWidget()


def test_claims_are_joined_edited_and_removed(app, book, tmp_path):
    app.open(tmp_path / "policies.csv")
    dialog = dialog_for(app, "Join", tmp_path / "claims.csv")
    matched = str(book[1]["policy_id"].nunique() - 1)
    assert app.cells(dialog.view.figures)[1:3] == [
        ["Rows with a match", matched, "150"],
        ["   of which loosely", matched, "150"],
    ]
    app.pick(dialog.repeats, "Do not")
    assert "Keys repeat" in dialog.view.refusal.text.text()
    assert not dialog.accept_button.isEnabled()
    app.pick(dialog.repeats, "Summarise")
    app.press("Import settings…", dialog)
    assert not dialog.isVisible()
    app.press("Use")
    app.click(dialog.accept_button)
    assert QApplication.activeModalWidget() is None
    assert app.project.source["paid_sum"].values.sum() == pytest.approx(book[1]["paid"][:-2].sum())
    steps = app.go("Data").recipe.table_steps
    app.pick(app.workspace.target_bar.target, "claims_count")
    app.click_row(steps.grid, "Join claims.csv")
    app.click(steps.edit)
    dialog = QApplication.activeModalWidget()
    dialog.summaries.grid.item(0, 5).setCheckState(Qt.CheckState.Checked)
    app.pick(dialog.unmatched, "Drop")
    app.click(dialog.accept_button)
    assert app.project.source.names[4:] == ("claims_count", "paid_sum", "paid_greatest")
    assert app.project.source.row_count == int(matched)
    app.click_row(steps.grid, 0)
    app.click(steps.remove)
    assert "lacks the target “claims_count”" in app.message
    for rows, columns in ((int(matched), 7), (400, 6)):
        app.menu("Edit", "Undo")
        assert (app.project.source.row_count, len(app.project.source.names)) == (rows, columns)


def test_a_look_up_file_supplies_a_scored_file(app, book, tmp_path):
    app.open(tmp_path / "policies.csv")
    app.click(dialog_for(app, "Join", tmp_path / "more" / "regions.csv").accept_button)
    dialog = dialog_for(app, "Append", tmp_path / "policies.csv")
    for is_early in (False, True):
        box = app.button("Append before joining, so that the new rows are joined too", dialog)
        app.click(box, QPoint(8, box.height() // 2))
        assert ("lacks “zone”" in dialog.view.notices.text()) is not is_early
    app.click(dialog.accept_button)
    assert (app.project.source.row_count, app.project.source["zone"].missing_count) == (800, 0)
    app.fit("premium")
    assert "zone" in app.model.inputs
    pane = app.go("Predict")
    app.tab("A file")
    app.answering(choosing(tmp_path / "policies.csv"))
    app.press("Choose a file…")
    assert pane.file.scores.table.names == (*book[0], "prediction")
    assert "copy of regions.csv" in pane.file.notices.text.text()


def test_files_are_appended_and_summarised(app, book, tmp_path):
    pd.concat([book[0]] * 2).to_csv("later.csv", index=False)
    app.open(tmp_path / "policies.csv")
    dialog = dialog_for(app, "Append", tmp_path / "policies.csv")
    app.click(dialog.is_named)
    QTimer.singleShot(0, lambda: choosing(tmp_path / "later.csv")(QApplication.activeModalWidget()))
    app.press("Add a file…", dialog)
    app.press("Use")
    app.click(dialog.accept_button)
    app.press("Summarise…")
    dialog = QApplication.activeModalWidget()
    app.press("None", dialog)
    assert not dialog.accept_button.isEnabled()
    dialog.by.list.item(4).setCheckState(Qt.CheckState.Checked)
    app.settle()
    app.click(dialog.accept_button)
    assert app.project.source["file"].levels == ("policies.csv", "policies.csv (2)", "later.csv")
    assert app.project.source["row_count"].values.tolist() == [400, 400, 800]
    steps = app.go("Data").recipe.table_steps
    app.click_row(steps.grid, 0)
    app.click(steps.remove)
    assert "There is no column “file”" in app.message and len(app.project.table_steps) == 2

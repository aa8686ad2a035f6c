"""From two files to next month's versions by mouse, on synthetic policies."""

import numpy as np
from PySide6.QtWidgets import QApplication

from analysis.data.roles import Role
from tests.gui.driver import choosing
from tests.pricing.policies import policies


def test_join_fit_reopen_test_refresh_refit_and_compare(app, tmp_path):
    rows = policies(3000).assign(policy=np.arange(3000) * 3 + 1000)
    paid = rows.loc[rows.index.repeat(rows.claims)]
    paid.assign(paid=paid.cost / paid.claims)[["policy", "paid"]].to_csv(
        tmp_path / "claims.csv", index=False
    )
    rows, path = rows.drop(columns="cost"), tmp_path / "policies.csv"
    renamed = rows.replace({"area": {"C": "Centre"}})
    rows[:2000].to_csv(path, index=False)
    renamed[2000:].to_csv(tmp_path / "rest.csv", index=False)
    app.open(path)
    app.answering(choosing(tmp_path / "claims.csv"))
    app.menu("Table", "Join")
    app.press("Use")
    app.click(QApplication.activeModalWidget().accept_button)
    app.pick(app.workspace.target_bar.target, "claims")
    app.workspace.bench.assign_role(["years"], Role.EXPOSURE)
    app.tick("area", "age")
    app.press("Choose a model…")
    app.press("Generalised linear model (GLM)")
    app.fit()
    app.choose("Pricing", "Severity model: paid_sum ÷ claims")
    app.answering(choosing(tmp_path / "work.leafwise"))
    app.menu("File", "Save")
    app.menu("File", "Close")
    app.open(tmp_path / "work.leafwise")
    assert not app.workspace.file_watch.isVisible()

    app.go("Monitor")
    app.answering(choosing(tmp_path / "rest.csv"))
    app.press("Test on new data…")
    app.press("Use")
    app.press("Use this file", QApplication.activeModalWidget())
    assert app.project.new_data.labels == {"area": {"Centre": "C"}}
    before = app.project

    renamed.to_csv(path, index=False)
    app.workspace.file_watch.look()
    app.settle()
    app.press("Refresh…")
    page = app.window.files.refreshing
    assert (
        "2,000 rows. New: 1,000. Gone: 0." in page.rows.text()
        and "no longer" in page.remarks.text()
    )
    app.press("Refresh and refit all")
    assert app.project.versions == {"GLM 1 v2": "GLM 1", "Severity 1 v2": "Severity 1"}
    old, new = (app.project.model(name) for name in ("GLM 1", "GLM 1 v2"))
    assert new.parts[:2000].tolist() == old.parts.tolist() and app.project.new_data is None
    app.select_model("GLM 1 v2")
    view = app.go("Evaluate").versions
    assert view.isVisible() and view.sentence.text().startswith("Of 3,000 rows")
    app.tab("Coefficients")
    assert [line[0] for line in app.cells(view.coefficients)].count("area = C") == 1
    app.tab("Rows")
    assert view.rows.cells.count == 3000
    for _ in range(2):
        app.menu("Edit", "Undo")
    assert (app.project.source, app.project.models) == (before.source, before.models)
    assert app.project.new_data is before.new_data and app.workspace.file_watch.isVisible()

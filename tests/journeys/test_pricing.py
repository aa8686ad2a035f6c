"""From a claim count to a price by mouse, on synthetic policies."""

from analysis.data.roles import Role
from tests.pricing.policies import policies


def test_a_severity_is_one_step_and_the_product_another(app, tmp_path):
    policies(1500).to_csv(tmp_path / "policies.csv", index=False)
    app.open(tmp_path / "policies.csv")
    app.pick(app.workspace.target_bar.target, "claims")
    app.workspace.bench.assign_role(["years"], Role.EXPOSURE)
    app.tick("area", "age")
    app.pick(app.go("Models").family, "Generalised")
    app.fit()
    before = app.project
    app.choose("Pricing", "Severity model: cost ÷ claims")
    assert (app.model.name, app.model.roles.weights) == ("Severity 1", "claims")
    assert not app.project.staleness(app.project.model("GLM 1"))
    app.menu("Edit", "Undo")
    assert (app.project.recipe, app.project.models) == (before.recipe, before.models)
    app.menu("Edit", "Redo")
    models = app.workspace.models.list
    app.context(models.viewport(), models.rect().center(), "Frequency × severity: GLM 1 × Sev")
    assert (app.model.name, app.project.choices.target) == ("Freq × sev 1", "cost")
    app.visit_every_tab(["Regression", "Evaluate", "Explain", "Predict", "Export"])
    app.pick(app.go("Models").family, "Frequency")
    assert app.field("Made of").currentText() == "GLM 1 × Severity 1"
    app.pick(app.field("Made of"), "Two new GLMs, with the claims in claims")
    app.fit()
    board = app.project.scoreboard(app.model)
    first, second = (board.line(app.project.model(f"Freq × sev {n}")) for n in (1, 2))
    assert abs(first.figure("Test") / second.figure("Test") - 1) < 1e-6 and len(board.ranked) == 3

"""One split, one measure and the same rows, on synthetic tables."""

from dataclasses import replace

import numpy as np
import pytest

from analysis.core.errors import InputError
from analysis.core.progress import Progress
from analysis.data.roles import Role, RoleChoices
from analysis.data.table import number_column
from analysis.evaluate import refitting
from analysis.evaluate.assessment import figures, score_parts
from analysis.evaluate.comparison import compare
from analysis.evaluate.scoreboard import CROSS_VALIDATED, TEST, Cutoffs, Ranking, all_results
from analysis.metrics import delong
from analysis.metrics.cutoffs import Costs
from analysis.prepare.partition import Part, Partition, SplitBy
from analysis.prepare.steps.columns import AddFormula
from analysis.prepare.steps.rows import FilterRows, Resample
from analysis.project import edits
from analysis.project.overview import advice, give_aways
from analysis.project.project import Project
from analysis.project.recipe_edits import add_steps
from analysis.project.split_edits import split_by
from tests.tables import PREDICTORS, fit, mixed_table, predict, table_of

RNG = np.random.default_rng(5)
MIXED = mixed_table(600)
CLAIMS = MIXED["claims"].values
TABLE = MIXED.with_column(number_column("cost", CLAIMS * RNG.gamma(2, 500, 600))).with_column(
    number_column("period", np.arange(600) // 30)
)


def project_of(target, table=TABLE, **roles):
    predicts = {name: name in PREDICTORS for name in table.names}
    return Project("", table, choices=RoleChoices(target, predicts=predicts, **roles))


def with_fit(project, kind, **settings):
    request = project.request(kind, settings)
    return edits.add_models(project, edits.fit_with_baseline(project, request, Progress()))


def test_amounts_have_one_deviance_which_is_that_of_their_rates():
    project = with_fit(project_of("cost", exposure="exposure"), "glm", family="tweedie", power=1.7)
    project = with_fit(with_fit(project, "tree"), "glm", family="quasi_poisson")
    board = project.scoreboard(project.models[-1])
    assert len(board.ranked) == 4 and "power 1.7" in board.caption(project.models[0])
    for line in board.lines:
        test = line.model.parts == Part.TEST
        years = TABLE["exposure"].values[test]
        y, mu = TABLE["cost"].values[test] / years, predict(line.model, TABLE)[test]
        unit = 2 * (y**0.3 / (-0.7 * 0.3) + y * mu**-0.7 / 0.7 + mu**0.3 / 0.3)
        assert line.figure(TEST) == pytest.approx(np.mean(years * unit))


def test_a_poisson_glm_is_ranked_with_a_tree_and_other_weights_stand_apart():
    project = with_fit(with_fit(project_of("claims"), "glm", family="poisson"), "tree")
    project = with_fit(edits.assign_role(project, ["weight"], Role.WEIGHTS), "tree")
    board = project.scoreboard(project.model("Tree 1"))
    assert {line.model.name for line in board.ranked} == {"Baseline", "GLM 1", "Tree 1"}
    assert board.line(project.model("Tree 2")).apart == "with weights weight"


def test_models_are_ranked_by_a_figure_that_they_all_have():
    project = with_fit(project_of("yes"), "glm")
    for model, by in zip(project.models, (TEST, CROSS_VALIDATED), strict=True):
        project = edits.put_model(project, refitting.with_out_of_fold(model, Progress()))
        board = project.scoreboard(model)
        assert (board.ranked_by, board.lines[0].model.name) == (by, "GLM 1")


def test_cost_and_sensitivity_are_taken_at_one_cutoff_unless_asked_otherwise():
    project = with_fit(add_steps(with_fit(project_of("yes"), "glm"), [Resample()]), "glm")
    project = edits.set_cutoff(edits.set_costs(project, "yes", Costs(-2, 1, 1, 0)), "GLM 1", 0.9)
    model = project.model("GLM 1")
    test = model.parts == Part.TEST
    is_event = TABLE["yes"].values[test] == model.event

    def by_hand(of, cutoff):
        flagged = predict(of, TABLE)[test, model.event] >= cutoff
        return np.mean(np.where(flagged, np.where(is_event, -2, 1), is_event))

    board = edits.set_measure(project, "yes", Ranking("cost")).scoreboard(model)
    assert len(board.ranked) == 3 and "from 0.25" in board.caption(model)
    assert [x.figure(TEST) for x in board.lines] == sorted(by_hand(m, 0.25) for m in project.models)
    board = edits.set_measure(project, "yes", Ranking("cost", Cutoffs.OWN)).scoreboard(model)
    assert board.line(model).figure(TEST) == by_hand(model, 0.9)
    assert "its own cutoff" in board.caption(model)


@pytest.mark.parametrize("by", [SplitBy.STRATIFIED, SplitBy.RANDOM, SplitBy.TIME, SplitBy.GROUP])
@pytest.mark.parametrize("order", [("claims", "severity"), ("severity", "claims")])
def test_frequency_and_severity_share_their_test_rows(by, order):
    project = add_steps(
        project_of("claims"),
        [AddFormula("cost / claims", "severity"), FilterRows("x > 1", only_for="severity")],
    )
    project = split_by(project, by, "period" if by in (SplitBy.TIME, SplitBy.GROUP) else None)
    for target in order:
        project = with_fit(edits.assign_role(project, [target], Role.TARGET), "baseline")
        np.testing.assert_array_equal(project.parts, project.models[-1].parts)
    parts = {model.roles.target: model.parts for model in project.models}
    used = parts["severity"] != Part.UNUSED
    assert 0 < used.mean() < 0.9 and not any(map(project.staleness, project.models))
    np.testing.assert_array_equal(parts["severity"][used], parts["claims"][used])


@pytest.mark.parametrize("by", [SplitBy.STRATIFIED, SplitBy.GROUP])
def test_no_later_filter_moves_a_row_to_another_part(by):
    project = split_by(project_of("claims"), by, "period" if by is SplitBy.GROUP else None)
    project = with_fit(add_steps(project, [FilterRows("z > 1")]), "baseline")
    first = project.selected_model
    for recipe in ((), (FilterRows("z < -1"),), (FilterRows("z > 1", only_for="claims"),)):
        parts = replace(project, recipe=recipe).parts
        both = (parts != Part.UNUSED) & (first.parts != Part.UNUSED)
        assert both.any() and np.array_equal(parts[both], first.parts[both])
    assert not replace(project, recipe=recipe).staleness(first)


def test_a_flag_on_a_rare_event_and_an_unnamed_subject_are_asked_about():
    y, at = RNG.random(20_000) < 0.005, np.arange(2000)
    rare = table_of(x=RNG.normal(size=20_000), flag=y | (RNG.random(20_000) < 0.002), y=y)
    visits = table_of(x=RNG.normal(size=2000), who=at // 8, y=RNG.integers(2, size=250)[at // 8])
    for table, name in ((rare, "flag"), (visits, "who")):
        project = Project("", table, choices=RoleChoices("y"))
        assert give_aways(project, Progress()).columns == (name,)


def test_under_a_drift_the_baselines_cross_validated_auc_is_a_half():
    time = np.arange(3000)
    table = table_of(t=time, y=RNG.random(3000) < 0.05 + time / 5000)
    model = fit(table, "y", "baseline", partition=Partition(by=SplitBy.TIME, column="t"))
    result = all_results(refitting.with_out_of_fold(model, Progress()), None)[CROSS_VALIDATED]
    assert abs(result.roc.auc - 0.5) > 0.1 and figures(model, result)["auc"] == 0.5


def test_delongs_test_keeps_its_level_when_rows_come_in_groups():
    rng, groups, weight = np.random.default_rng(1), np.arange(480) // 8, np.ones(480)
    significant = np.zeros(2)
    for _ in range(400):
        is_event = (rng.normal(size=60)[groups] + rng.normal(size=480) / 2) > 0
        one, other = (delong.placements(rng.random(60)[groups], is_event, weight) for _ in "ab")
        found = (delong.estimate(one - other, is_event, weight, each) for each in (None, groups))
        significant += [each.p_value < 0.05 for each in found]
    assert significant[0] / 400 > 0.25 and 0.02 < significant[1] / 400 < 0.08


def test_the_comparison_takes_its_groups_from_the_split():
    table = TABLE.take(np.repeat(np.arange(200), 6))
    table = table.with_column(number_column("g", np.arange(1200) // 6))
    model = fit(table, "yes", "glm", partition=Partition(by=SplitBy.GROUP, column="g"))
    rows = score_parts(model, table)[Part.TEST]
    grouped, naive = (
        compare([(model, each)], model.event, Progress()).aucs[model.name].standard_error
        for each in (rows, replace(rows, groups=None))
    )
    assert grouped / naive == pytest.approx(6**0.5, rel=0.05)


@pytest.mark.parametrize("target", [np.sign(CLAIMS), TABLE["cost"].values], ids=["any", "cost"])
def test_a_column_that_gives_the_target_away_is_asked_about_once(target):
    table = table_of(x=RNG.normal(size=600), paid=CLAIMS > 0, claimed=target)
    project = Project("", table, choices=RoleChoices("claimed"))
    assert give_aways(project, Progress()).columns == ("paid",)
    for role in (Role.PREDICTOR, Role.IGNORED):
        assert give_aways(edits.assign_role(project, ["paid"], role), Progress()) is None


@pytest.mark.parametrize(
    ("formula", "withheld"),
    [
        ("if(period = 3, 0, amount)", False),
        ("if(period = 3, amount / 10, if(period = 4, missing, amount))", False),
        ("if(period > 3, 1, sign(amount))", True),
        ("if(z > 0, period, amount)", True),
    ],
)
def test_a_correction_of_the_target_does_not_rule_out_the_column_that_finds_it(formula, withheld):
    steps = [AddFormula(formula, "amount"), AddFormula("period / 4", "year")]
    project = add_steps(Project("", TABLE, choices=RoleChoices("amount")), steps)
    assert [project.role(name)[0] is Role.IGNORED for name in ("period", "year")] == [withheld] * 2


@pytest.mark.parametrize(
    ("classes", "strays"),
    [((0, 1), [-999]), ((0, 1), [9, 9, 99]), ((1, 2), [-1]), ((-1, 1), [999]), ((2, 4), [-999])],
)
def test_a_code_for_missing_does_not_turn_classes_into_a_number(classes, strays):
    table = table_of(x=RNG.normal(size=100), y=np.r_[strays, np.resize(classes, 100 - len(strays))])
    with pytest.raises(InputError, match=f"two classes but for .* with {strays[0]}"):
        fit(table, "y")
    project = Project("", table, choices=RoleChoices("y"))
    mended = add_steps(project, [advice(project).ways[0][1]])
    assert with_fit(mended, "tree").selected_model.outcome.binary


@pytest.mark.parametrize(
    "values", [[0, 0, 0, 0, 1, 1, 2], [-1, 0, 1], [0, 1, 1, 2, 2], [0, 0, 1, 3, 9]]
)
def test_counts_and_scales_are_no_such_case(values):
    assert not fit(table_of(x=RNG.normal(size=99), y=np.resize(values, 99)), "y").outcome.classes


def test_a_target_gets_its_exposure_back():
    project = project_of("claims", exposure="exposure")
    other = edits.assign_role(project, ["yes"], Role.TARGET)
    assert other.choices.exposure is None
    assert edits.assign_role(other, ["claims"], Role.TARGET).roles() == project.roles()

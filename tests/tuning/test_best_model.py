"""Finding the best model. Time is a counter here, and all tables are synthetic."""

import json
import time
from dataclasses import replace

import numpy as np
import pytest

from analysis import cli
from analysis.core.errors import Cancelled, InputError
from analysis.core.progress import Progress
from analysis.data.roles import Roles
from analysis.data.table import Table
from analysis.evaluate.assessment import score_parts
from analysis.evaluate.comparison import compare
from analysis.evaluate.refitting import combined, data_of
from analysis.evaluate.scoreboard import CROSS_VALIDATED, Measure
from analysis.models.out_of_fold import out_of_fold
from analysis.models.registry import family_of
from analysis.prepare.partition import Part, Partition, SplitBy
from analysis.project.best_model import find_best, with_finding
from analysis.project.project import Project
from analysis.project.storage import load_project
from analysis.tuning import best_model
from analysis.tuning.first_set import quick_first
from analysis.tuning.gain import gain_of
from analysis.tuning.search import Effort
from analysis.tuning.time_limit import TimeLimit
from tests.tables import PREDICTORS, fit, mixed_table, predict, table_of, write

TABLE = mixed_table(300)
RNG = np.random.default_rng(0)
X = RNG.normal(size=(3, 2000))
MSE = Measure("mse", ())


@pytest.fixture(autouse=True)
def little_effort(monkeypatch):
    monkeypatch.setattr(best_model, "_KINDS", ("tree", "glm", "knn"))
    monkeypatch.setattr(best_model, "_EFFORT", Effort(folds=2, draws=2))
    monkeypatch.setattr(best_model, "_TUNED_KINDS", ("tree",))


def search(table=TABLE, target="amount", clock=lambda: 0.0, progress=None, **fields):
    project, roles = Project("", table, **fields), Roles(target, PREDICTORS)
    finding = find_best(project, roles, TimeLimit(1000, clock), progress or Progress())
    return with_finding(project, finding), finding


def stall(monkeypatch, kind, each_moment):
    """Fits of that kind end only when they are stopped."""
    usual = best_model.fit_on

    def fit_on(data, own, settings, progress):
        while own == kind:
            each_moment()
            progress.check()
            time.sleep(0.001)
        return usual(data, own, settings, progress)

    monkeypatch.setattr(best_model, "fit_on", fit_on)


def test_the_winner_tops_the_scoreboard():
    project, finding = search()
    best = project.selected_model
    board = project.scoreboard(best)
    assert (board.ranked_by, board.lines[0].model) == (CROSS_VALIDATED, best)
    assert board.lines[0].figure(CROSS_VALIDATED) == finding.figures[-1]
    assert {"baseline", "tree", "glm", "knn", "stacking"} == {x.kind for x in project.models}


def test_the_test_rows_choose_nothing():
    y, late = (
        TABLE["amount"].values.copy(),
        TABLE["z"].values > np.quantile(TABLE["z"].values, 0.75),
    )
    y[late] = RNG.permutation(y[late])
    scrambled = Table(
        tuple(replace(x, values=y) if x.name == "amount" else x for x in TABLE.columns)
    )
    by_z = Partition(by=SplitBy.TIME, column="z")
    one, other = (search(table, partition=by_z)[1] for table in (TABLE, scrambled))
    assert one.figures == other.figures
    np.testing.assert_array_equal(*(predict(x.models[-1], TABLE) for x in (one, other)))


def test_a_model_that_outlasts_its_time_is_stopped_and_named(monkeypatch):
    class Clock:
        """It moves on by 100 s whenever it is read during the stalled fit."""

        now, is_running = 0.0, False

        def __call__(self):
            self.now, self.is_running = self.now + 100 * self.is_running, False
            return self.now

    clock = Clock()
    stall(monkeypatch, "glm", lambda: setattr(clock, "is_running", True))
    project, _ = search(clock=clock)
    assert {x.kind for x in project.models} == {"baseline", "tree", "knn", "stacking"}
    assert project.selected_model.notices[0].text.endswith("The time was too short for GLM.")


def test_cancel_keeps_the_models_that_are_finished(monkeypatch):
    progress = Progress()
    stall(monkeypatch, "knn", progress.cancel)
    with pytest.raises(Cancelled):
        search(progress=progress)
    assert [each.name for each in progress.partial.models] == ["Baseline", "Tree", "GLM"]


def test_with_no_time_it_asks_for_more():
    with pytest.raises(InputError, match="Allow more time"):
        search(clock=iter(range(0, 10**9, 2000)).__next__)


def test_with_no_time_for_folds_it_keeps_a_model_and_says_so(monkeypatch):
    usual = best_model.fit_on
    monkeypatch.setattr(best_model, "fit_on", lambda *own: replace(usual(*own), fit_seconds=5000))
    project, _ = search()
    assert [each.kind for each in project.models] == ["tree"]
    assert "too short to compare" in project.selected_model.notices[0].text


class FoldClock:
    """Time passes only in folds, by what each kind is said to take."""

    def __init__(self, monkeypatch, **seconds):
        self.now, usual = 0.0, best_model.out_of_fold

        def out_of_fold(data, family, settings, folds, progress):
            predicted = usual(data, family, settings, folds, progress)
            self.now += seconds.get(family.kind, 0) * len(folds)
            return predicted

        monkeypatch.setattr(best_model, "out_of_fold", out_of_fold)

    def __call__(self):
        return self.now


def test_folds_met_one_by_one_are_the_usual_five():
    project, _ = search()
    model = project.model("GLM 1")
    data = data_of(model, TABLE)
    at_once = out_of_fold(data, family_of("glm"), model.settings, data.folds(5), Progress())
    np.testing.assert_array_equal(model.out_of_fold, at_once)


def test_every_kind_meets_a_fold_before_any_meets_more(monkeypatch):
    clock = FoldClock(monkeypatch, tree=130, glm=130, knn=130)
    monkeypatch.setattr(best_model.BestModelSearch, "_tune", lambda *_: None)
    project, finding = search(target="yes", clock=clock)
    assert len(project.models) == 5 and clock.now <= 1000
    assert "the most accurate on 2 of 5 folds" in project.selected_model.notices[0].text
    assert all(each.out_of_fold is None for each in project.models)
    assert finding.figures[0] < finding.figures[-1] == max(finding.figures)


def test_a_slow_loser_does_not_keep_the_others_from_their_folds(monkeypatch):
    columns = dict(zip("abcdefghij", np.random.default_rng(2).normal(size=(10, 300)), strict=True))
    table = table_of(y=columns["a"] + 0.1 * X[1, :300], **columns)
    limit = TimeLimit(1000, FoldClock(monkeypatch, knn=300))
    finding = find_best(Project("", table), Roles("y", tuple(columns)), limit, Progress())
    assert [each.kind for each in finding.models if each.out_of_fold is None] == ["knn"]


@pytest.mark.parametrize("folds", [1, 5])
def test_a_stack_is_never_judged_on_the_rows_that_set_its_weights(folds):
    """Twenty members that are noise would otherwise seem to beat the mean."""
    model, rng = fit(TABLE, "amount", "glm"), np.random.default_rng(1)
    data = data_of(model, TABLE)
    y, is_held = data.target_at(data.pool).response, data.folds(5).block < folds
    noise = np.where(is_held, rng.normal(y.mean(), y.std(), (20, len(y))), np.nan)
    members = [replace(model, name=str(at), out_of_fold=own) for at, own in enumerate(noise)]
    predicted = combined("stacking", members).out_of_fold
    assert np.mean((predicted - y)[is_held] ** 2) > np.var(y[is_held])


def test_the_verdict_says_when_the_predictors_tell_nothing():
    def verdict(y):
        project = Project("", table_of(y=y, a=X[0, :300]))
        finding = find_best(project, Roles("y", ("a",)), TimeLimit(1000, lambda: 0), Progress())
        return with_finding(project, finding).selected_model.notices[0].text

    assert verdict(X[1, :300]).startswith("No model is clearly better than the baseline")
    assert "baseline" not in verdict(X[0, :300] + X[1, :300])


def test_a_second_verdict_names_its_own_models():
    project, finding = search()
    best = with_finding(project, finding).selected_model
    assert best.name.endswith(" 2") and f"{best.name} is the most" in best.notices[0].text
    assert best.notices[0].figures["readable"].endswith(" 2")


def test_a_gain_in_auc_has_the_interval_that_the_comparison_gives():
    models = [fit(TABLE, "yes", kind, partition=Partition()) for kind in ("glm", "tree")]
    pairs = [(each, score_parts(each, TABLE)) for each in models]
    found = compare([(x, rows[Part.TEST]) for x, rows in pairs], models[0].event, Progress())
    expected = found.differences[models[1].name].interval(-1, 1)
    assert gain_of(*pairs, Measure("auc", ())).interval == pytest.approx(expected)


def test_regressions_wait_where_they_have_many_terms():
    kinds, names = ("glm", "elastic_net", "forest"), [f"x{at}" for at in range(201)]
    wide = table_of(y=X[0, :30], **dict(zip(names, RNG.normal(size=(201, 30)), strict=True)))
    assert quick_first(kinds, fit(wide, "y", predictors=names[1:], folds=2)) == kinds
    assert quick_first(kinds, fit(wide, "y", folds=2)) == ("forest", "glm", "elastic_net")


def gain(table, *predictors, partition=Partition(0.5)):  # noqa: B008
    models = [fit(table, "y", "linear", predictors=x, partition=partition) for x in predictors]
    return gain_of(*((each, score_parts(each, table)) for each in models), MSE), models


def test_the_gain_and_its_error_are_those_of_the_rows_differences():
    y = X[0] + 0.5 * X[1] + X[2]
    table = table_of(a=X[0], b=X[1], c=RNG.normal(size=2000), y=y)
    found, models = gain(table, ["a", "b"], ["a"])
    first, second = ((predict(x, table) - y)[x.parts == Part.TEST] ** 2 for x in models)
    assert found.estimate.value == pytest.approx(np.mean(second - first))
    paired = np.std(second - first) / np.sqrt(len(first))
    assert found.estimate.standard_error == pytest.approx(paired, rel=0.35)
    assert "more than chance explains" in found.in_words(*models)
    assert "did clearly better" in gain(table, ["a"], ["a", "b"])[0].in_words(*models)
    assert "no clear gain" in gain(table, ["a", "c"], ["a"])[0].in_words(*models)


def test_copies_of_a_row_do_not_narrow_the_interval():
    def error(copies):
        subject = np.repeat(np.arange(200), copies)
        columns = {"a": X[0, subject], "b": X[1, subject], "y": X[:, subject].sum(axis=0)}
        table = table_of(subject=[f"s{each}" for each in subject], **columns)
        by_subject = Partition(0.5, by=SplitBy.GROUP, column="subject")
        return gain(table, ["a", "b"], ["a"], partition=by_subject)[0].estimate.standard_error

    assert error(9) == pytest.approx(error(1), rel=0.3)


def test_the_command_line_finds_saves_and_refuses(tmp_path, capsys):
    path, saved = write(TABLE, tmp_path / "t.csv"), tmp_path / "p.leafwise"
    line = ["fit", str(path), "--target", "yes", "--predictors", ",".join(PREDICTORS), "--model"]
    assert cli.main([*line, "best", "--time-limit", "900", "--json", "--save", str(saved)]) == 0
    report = json.loads(capsys.readouterr().out)
    best = load_project(saved).selected_model
    assert report["model"] == best.name == report["tried"][0]["model"]
    assert report["best"]["verdict"] == best.notices[0].text
    for wrong in ("tree --time-limit 9", "best --time-limit 0", "best --set cp=0"):
        assert cli.main([*line, *wrong.split()]) == 2

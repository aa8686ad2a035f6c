"""Finding the best model. Time is a counter here, and all tables are synthetic."""

import json
import math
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
from analysis.evaluate.scoreboard import CROSS_VALIDATED, Measure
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


def test_a_large_table_is_judged_on_one_fold_which_is_not_called_cross_validation(monkeypatch):
    monkeypatch.setattr(best_model, "_FEWEST_TREES", math.inf)
    monkeypatch.setattr(best_model, "_MOST_TREES", math.inf)
    project, finding = search(target="grade")
    assert all(each.out_of_fold is None for each in project.models)
    assert finding.figures[0] < finding.figures[-1] == max(finding.figures)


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
    assert report["model"] == best.name == f"{report['tried'][0]['model']} 1"
    assert report["best"]["verdict"] == best.notices[0].text
    for wrong in ("tree --time-limit 9", "best --time-limit 0", "best --set cp=0"):
        assert cli.main([*line, *wrong.split()]) == 2

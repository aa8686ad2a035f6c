"""Dropping poor candidates early, beside the search that drops none."""

from dataclasses import replace

import numpy as np
import pytest

from analysis.core.errors import InputError
from analysis.core.progress import Progress
from analysis.data.roles import Roles
from analysis.models.fitting import Request, fit_on, training_data
from analysis.prepare.partition import Partition, SplitBy
from analysis.tuning import trials as trials_module
from analysis.tuning.search import Effort, search
from tests.tables import ALL_ROWS, table_of

RNG = np.random.default_rng(0)
X, Z = RNG.uniform(-2, 2, (2, 6000))
TABLE = table_of(
    x=X,
    z=Z,
    y=np.sin(2 * X) + RNG.normal(size=6000),
    rare=np.where(np.arange(6000) % 150, "no", "yes"),
    day=np.arange(6000.0),
)
DEGREES = {"degree": (1, 2, 3, 4, 5, 6, 7, 8, 9)}


def steps(kind="polynomial", space=DEGREES, target="y", table=TABLE, split=ALL_ROWS, **given):
    effort = Effort(drops_early=given.pop("drops_early", True))
    request = Request(kind, Roles(target, ("x", "z")), given)
    return list(
        search(training_data(table, (), split, request), request, space, effort, Progress())
    )


def test_it_chooses_as_the_full_search_does_from_half_the_fits():
    raced, full = steps()[-1], steps(drops_early=False)[-1]
    assert [each.folds for each in full.done] == [5] * 9
    assert sum(each.folds for each in raced.done) <= 22 and raced.finished == 9
    assert raced.choices("polynomial", "rmse") == full.choices("polynomial", "rmse")
    for own, whole in zip(raced.done, full.done, strict=True):
        assert own.dropped == (own.folds < 5)
        np.testing.assert_array_equal(own.held["rmse"], whole.held["rmse"][: own.folds])
    _, held, error = raced.figures("rmse")
    assert np.isnan(error).tolist() == [each.dropped for each in raced.done]
    assert held == pytest.approx(full.figures("rmse")[1], abs=0.02)


def test_a_dropped_candidate_is_moved_by_the_folds_that_it_missed_and_is_never_chosen():
    def trial(degree, *rmse):
        figures = {"rmse": np.array(rmse)}
        return trials_module.Trial({"degree": degree}, figures, figures, dropped=len(rmse) < 5)

    done = (trial(1, 1.0), trial(2, 2, 3, 3, 3, 4), trial(3, 2, 5, 5, 5, 8))
    trials = replace(steps(space={"degree": (1,)})[-1], done=done)
    assert trials.figures("rmse")[1] == pytest.approx([1 + (4 - 2), 3, 5])
    assert trials.choices("polynomial", "rmse") == (1, 1)


@pytest.mark.parametrize("given", [{"table": TABLE.take(np.arange(1000))}, {"target": "rare"}])
def test_nothing_is_dropped_on_too_few_rows_or_events(given):
    trials = steps("tree", {"maxdepth": (1, 2, 3)}, prune="none", **given)[-1]
    assert [each.folds for each in trials.done] == [5, 5, 5]


def test_a_forest_is_tried_small_and_applied_whole():
    trials = steps("forest", {"maxdepth": (1, 2, 3)}, trees=60, minbucket=50, sample=0.1)[-1]
    assert trials.lightened == {"trees": 50} and trials.settings_of(0)["trees"] == 60


def test_the_latest_period_is_met_first():
    by_time = Partition(0, by=SplitBy.TIME, column="day")
    raced, full = (steps(split=by_time, drops_early=each)[-1] for each in (True, False))
    assert raced.done[0].dropped
    assert raced.done[0].held["rmse"][0] == full.done[0].held["rmse"][-1]


def test_the_next_best_is_taken_up_if_the_finalists_fail_later(monkeypatch):
    fits = []

    def failing(data, kind, settings, progress):
        fits.append(settings["degree"])
        if len(fits) > 9 and settings["degree"] > 4:
            raise InputError("No.")
        return fit_on(data, kind, settings, progress)

    monkeypatch.setattr(trials_module, "fit_on", failing)
    trials = steps()[-1]
    best = trials.done[trials.choices("polynomial", "rmse")[0]]
    assert best.folds == 5 and best.settings["degree"] in (3, 4)

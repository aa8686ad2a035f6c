"""The figures that the Tune pane draws, against hand calculations."""

import numpy as np
import pytest

from analysis.prepare.folds import Folds
from analysis.tuning.search import Effort
from analysis.tuning.trials import Plan, Trial, Trials


@pytest.mark.parametrize(
    ("measure", "best", "bar"), [("auc", {"a": 1, "b": 3}, 0.78), ("rmse", {"a": 0, "b": 3}, 0.82)]
)
def test_the_best_of_each_cell_and_the_line_at_one_standard_error(measure, best, bar):
    def trial(mean):
        return Trial({}, {}, {measure: mean + np.array([-0.02, 0.02])})

    done = (trial(0.7), trial(0.8), Trial({}, fault="no"), trial(0.6))
    trials = Trials(Plan((Folds(np.arange(2)),), ""), 4, {}, done)
    assert trials.best_of_each("aabb", measure) == best
    assert trials.one_error_from(1, measure) == pytest.approx(bar)


def test_the_size_of_a_search():
    space = {"cp": (0, 1, 2), "minbucket": (1, 2)}
    assert Effort(5, 2).size(dict.fromkeys(space), space, by_time=False) == (6, 60)
    assert Effort(5, 2, draws=4).size(dict.fromkeys(space), space, by_time=True) == (4, 20)

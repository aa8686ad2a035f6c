from dataclasses import replace

import numpy as np
import pytest
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import PredefinedSplit, cross_validate
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures

from analysis.core.errors import Cancelled, InputError
from analysis.core.progress import Progress
from analysis.data.roles import Roles
from analysis.data.table import Table
from analysis.models.fitting import Request, training_data
from analysis.models.registry import KINDS, family_of
from analysis.prepare.folds import Folds
from analysis.prepare.partition import Part, Partition, SplitBy
from analysis.prepare.steps.rows import Resample, Sampling
from analysis.project.edits import best_of
from analysis.project.project import Project
from analysis.tuning import candidates
from analysis.tuning.first_set import FirstSet
from analysis.tuning.runs import Method, make_run
from analysis.tuning.search import Effort, learning_curve, search, would_more_rows_help
from analysis.tuning.trials import Plan, Trial, Trials
from tests.tables import ALL_ROWS, PREDICTORS, mixed_table, table_of

RNG = np.random.default_rng(0)
X = RNG.uniform(-2, 2, 300)
CURVED = table_of(x=X, y=X**2 + RNG.normal(size=300), group=np.arange(300) // 10)
TABLE = mixed_table(300)
DEPTHS = {"maxdepth": (1, 2, 3)}


def tuned(
    table, kind, roles, space, partition=ALL_ROWS, recipe=(), effort=None, progress=None, **settings
):
    request = Request(kind, roles, settings)
    data = training_data(table, recipe, partition, request)
    return list(search(data, request, space, effort or Effort(), progress or Progress()))[-1]


def test_figures_are_scikit_learns_on_the_same_folds():
    trials = tuned(CURVED, "polynomial", Roles("y", ("x",)), {"degree": (1, 2, 5)})
    folds, found = PredefinedSplit(trials.plan.repeats[0].block), trials.figures("rmse")
    for at, degree in enumerate((1, 2, 5)):
        peer = make_pipeline(PolynomialFeatures(degree), LinearRegression())
        scores = cross_validate(
            peer, X[:, None], CURVED["y"].values, cv=folds,
            scoring="neg_root_mean_squared_error", return_train_score=True,
        )  # fmt: skip
        train, held = -scores["train_score"], -scores["test_score"]
        expected = [train.mean(), held.mean(), held.std(ddof=1) / np.sqrt(5)]
        assert [each[at] for each in found] == pytest.approx(expected)
    assert trials.settings_of(trials.choices("polynomial", "rmse")[1])["degree"] == 2


@pytest.mark.parametrize(("kind", "name"), [("tree", "minbucket"), ("knn", "k")])
def test_the_simplest_within_one_standard_error(kind, name):
    def trial(leaf, auc):
        return Trial({name: leaf}, {}, {"auc": auc + np.array([-0.02, 0.02])})

    done = (
        trial(1, 0.79),
        trial(5, 0.80),
        Trial({name: 99}, fault="no"),
        trial(20, 0.785),
        trial(50, 0.77),
    )
    assert Trials(Plan((Folds(np.arange(2)),), ""), 5, {}, done).choices(kind, "auc") == (1, 3)


def test_test_rows_play_no_part():
    roles, split = Roles("amount", PREDICTORS), Partition(by=SplitBy.RANDOM)
    test, other = (
        training_data(TABLE, (), split, Request("tree", roles, {})).parts == Part.TEST,
        mixed_table(300, 5),
    )
    scrambled = Table(
        tuple(
            replace(c, values=np.where(test, other[c.name].values, c.values)) for c in TABLE.columns
        )
    )
    first, second = (tuned(each, "tree", roles, DEPTHS, split) for each in (TABLE, scrambled))
    np.testing.assert_array_equal(first.figures("rmse"), second.figures("rmse"))


def test_over_sampling_inside_the_folds_leaks_nothing():
    table = table_of(x=RNG.normal(size=600), y=RNG.choice(["a", "b"], 600, p=[0.85, 0.15]))
    recipe = (Resample(sampling=Sampling.OVER),)
    trials = tuned(table, "tree", Roles("y", ("x",)), {"cp": (0.0,)}, recipe=recipe, minbucket=1)
    train, held, _ = trials.figures("auc")
    assert train[0] > 0.9 and held[0] == pytest.approx(0.5, abs=0.07)
    assert trials.settings_of(0)["prune"] == "none"  # or its own pruning would overrule cp


@pytest.mark.parametrize(
    ("by", "text"),
    [
        (SplitBy.STRATIFIED, "3 stratified folds, dealt 2 times"),
        (SplitBy.GROUP, "3 grouped folds, dealt 2 times"),
        (SplitBy.TIME, "3 time-ordered folds"),
    ],
)
def test_folds_suit_the_partition(by, text):
    split = Partition(0, by=by, column=None if by is SplitBy.STRATIFIED else "group")
    trials = tuned(CURVED, "tree", Roles("y", ("x",)), {"cp": (0.1,)}, split, effort=Effort(3, 2))
    assert str(trials.plan) == text
    assert len(set(trials.done[0].held["rmse"])) == 3 * len(trials.plan.repeats)
    train, held = (CURVED["group"].values[each] for each in trials.plan.repeats[0].split(1))
    assert bool(set(train) & set(held)) == (by is SplitBy.STRATIFIED)
    assert (train.max() < held.min()) == (by is SplitBy.TIME)


def test_cancelling_keeps_what_is_finished():
    class StopsAfterTwo(Progress):
        def report(self, share, detail=""):
            if self.partial and len(self.partial.trials.done) == 2:
                self.cancel()
            super().report(share, detail)

    def trying(data, request, progress):
        return search(data, request, DEPTHS, Effort(), progress)

    progress, request = StopsAfterTwo(), Request("tree", Roles("yes", PREDICTORS), {})
    with pytest.raises(Cancelled):
        make_run(Method.GRID, TABLE, (), ALL_ROWS, request, trying, progress)
    assert [each.settings["maxdepth"] for each in progress.partial.trials.done] == [1, 2]


def test_a_candidate_that_cannot_be_fitted_does_not_stop_the_rest():
    trials = tuned(TABLE, "glm", Roles("amount", PREDICTORS), {"link": ("logit", "identity")})
    assert "link" in trials.done[0].fault and trials.choices("glm", "rmse") == (1, 1)


def test_random_draws_are_distinct_in_range_and_spread_from_the_start():
    space = {"rate": (0.001, 0.1), "leaves": (2, 4), "mtry": ("auto", 3)}
    drawn = candidates.at_random(space, 40, 1)
    assert drawn == candidates.at_random(space, 40, 1) != candidates.at_random(space, 40, 2)
    assert {each["leaves"] for each in drawn} == {2, 3, 4}
    assert {each["mtry"] for each in drawn} == {"auto", 3}
    rates = np.array([each["rate"] for each in drawn])
    assert rates.min() >= 0.001 and rates.max() <= 0.1 and np.sum(rates[:4] < 0.01) == 2
    assert len(candidates.at_random({"leaves": (2, 4)}, 40, 1)) == 3
    with pytest.raises(InputError, match="1,024 combinations"):
        candidates.grid(dict.fromkeys("abcde", range(4)))


@pytest.mark.parametrize("kind", KINDS)
def test_suggested_values_read_back(kind):
    for setting in candidates.tunable(family_of(kind), {}, True):
        values = candidates.suggested(setting)
        text = ", ".join(map(candidates.value_text, values))
        assert set(candidates.read_values(setting, text)) == set(values)


@pytest.mark.parametrize(("columns", "helps"), [(1, False), (40, True)])
def test_a_learning_curve_tells_whether_more_rows_would_help(columns, helps):
    x = np.random.default_rng(1).normal(size=(columns + 1, 200))
    table = table_of(y=x.sum(axis=0), **{f"x{at}": x[at] for at in range(columns)})
    request = Request("linear", Roles("y", table.names[1:]), {})
    *_, curve = learning_curve(
        training_data(table, (), ALL_ROWS, request), request, Effort(), Progress()
    )
    assert [each.settings["rows"] for each in curve.done] == [16, 32, 56, 80, 120, 160]
    assert ("would probably help" in would_more_rows_help(curve, "rmse", "RMSE")) == helps


def test_the_first_set_goes_without_a_model_that_cannot_be_fitted(monkeypatch):
    monkeypatch.setattr("analysis.families.regression.coding.MOST_PENALISED", 5)
    found, table = FirstSet.of(ALL_ROWS), mixed_table(150)
    while found.waiting:
        found = found.with_next(table, (), ALL_ROWS, Roles("grade", PREDICTORS), None, Progress())
    assert [model.name for model in found.models] == [
        "Baseline",
        "Tree",
        "GLM",
        "Forest",
        "Boosting",
    ]
    assert found.complaint.startswith("Lasso could not be fitted.")
    accuracies = [
        np.mean(m.out_of_fold.argmax(axis=1) == table["grade"].values) for m in found.models
    ]
    assert best_of(Project("", table), found) is found.models[np.argmax(accuracies)]

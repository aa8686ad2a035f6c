"""On synthetic noise, whatever is called held-out is at chance, or is not shown."""

import numpy as np
import pytest

from analysis.core.progress import Progress
from analysis.data.roles import Roles
from analysis.evaluate.assessment import assess, figures, score_parts
from analysis.explain.importance import permutation_importance
from analysis.models.fitting import Request, training_data
from analysis.prepare.partition import Part, Partition, SplitBy
from analysis.prepare.steps.outliers import RemoveOutliers
from analysis.prepare.steps.rows import Resample, Sampling
from analysis.prepare.steps.selection import KeepBest
from analysis.tuning.trials import Plan, Trials, run_trial
from tests.tables import fit, mixed_table, predict, table_of

NAMES = tuple(f"x{at}" for at in range(6))
BY_GROUP = Partition(by=SplitBy.GROUP, column="subject")
BY_TIME = Partition(by=SplitBy.TIME, column="subject")
OVER, UNDER = (Resample(sampling=Sampling.OVER),), (Resample(),)


def subjects(count=300, rows=6):
    """A subject's rows are near twins, and its targets have nothing to do with them."""
    rng, subject = np.random.default_rng(2), np.repeat(np.arange(count), rows)
    x = rng.normal(size=(6, count))[:, subject] + rng.normal(0, 0.05, (6, len(subject)))
    return table_of(
        subject=subject,
        y=np.where(rng.random(count) < 0.3, "yes", "no")[subject],
        size=rng.lognormal(size=count)[subject],
        **dict(zip(NAMES, x, strict=True)),
    )


TABLE = subjects()


def forest(table=TABLE, target="y", **given):
    return fit(table, target, "forest", predictors=NAMES, **{"trees": 40} | given)


def training_figures(model):
    return figures(model, assess(model, score_parts(model, model.source))[Part.TRAIN])


@pytest.mark.parametrize("recipe", [(), OVER])
def test_a_group_is_in_a_bag_whole_or_not_at_all(recipe):
    model = forest(partition=BY_GROUP, recipe=recipe, minbucket=1)
    unseen = model.fitted.unseen_by(np.arange(len(model.rows))).reshape(40, -1, 6)
    assert np.all(unseen == unseen[:, :, :1]) and 0.3 < unseen.mean() < 0.45
    assert model.part_label(Part.TRAIN) == "Out-of-bag"
    assert training_figures(model)["auc"] == pytest.approx(0.5, abs=0.1)
    found = permutation_importance(model, TABLE, Progress())
    assert "out-of-bag" in found.rows and found.ranked()[1].max() < 0.07


@pytest.mark.parametrize(
    ("given", "why"),
    [
        ({"partition": BY_TIME}, "later ones"),
        ({"recipe": (KeepBest(2),)}, "seen the target"),
        ({"target": "size", "recipe": (RemoveOutliers(("size",)),)}, "seen the target"),
        ({"table": subjects(24, 15), "partition": BY_GROUP}, "too few"),
        ({"partition": BY_GROUP, "recipe": UNDER}, "drops rows from groups"),
        ({"trees": 2}, "every tree's sample"),
    ],
)
def test_figures_that_would_leak_are_withheld_everywhere(given, why):
    model = forest(**{"partition": Partition()} | given)
    assert why in model.notices[-1].text
    assert model.part_label(Part.TRAIN) == "Train" and not model.fitted.history.curves
    assert permutation_importance(model, model.source, Progress()).rows.endswith("test rows")


@pytest.mark.parametrize(("partition", "label"), [(BY_GROUP, "Out-of-bag"), (BY_TIME, "Train")])
def test_tuning_names_its_training_figure_truly(partition, label):
    data = training_data(TABLE, (), partition, Request("forest", Roles("y", NAMES), {}))
    trials = Trials(Plan.of(data, 3, 1), 1, {"trees": 30})
    trial = run_trial(data, "forest", trials, {"minbucket": 1}, Progress())
    assert trial.out_of_bag == (label == "Out-of-bag")
    assert trial.train["auc"].mean() == pytest.approx(0.5 if trial.out_of_bag else 1, abs=0.1)


@pytest.mark.parametrize("recipe", [(), OVER, UNDER])
@pytest.mark.parametrize("target", ["yes", "grade"])
def test_the_curve_ends_at_the_brier_score_that_is_shown(target, recipe):
    model = fit(mixed_table(600), target, "forest", trees=40, recipe=recipe)
    shown = pytest.approx(training_figures(model)["brier"], rel=0.05 if recipe is UNDER else 1e-9)
    assert model.fitted.history.curves[0].loss[-1] == shown


@pytest.mark.parametrize("partition", [BY_GROUP, BY_TIME], ids=["group", "time"])
@pytest.mark.parametrize(
    ("kind", "settings"),
    [
        ("forest", {"trees": 40}),
        ("forest", {"trees": 40, "recipe": OVER}),
        ("boosting", {"patience": 10}),
        ("boosting", {"patience": 10, "recipe": OVER}),
        ("adaboost", {"rounds": 30}),
        ("svm", {}),
        ("stacking", {"members": "svm,baseline", "folds": 3}),
    ],
)
def test_inner_hold_outs_are_not_fooled_by_twins(kind, settings, partition):
    """Fooled, a model is sure of new subjects, and does far worse than the classes' shares."""
    model = fit(TABLE, "y", kind, predictors=NAMES, partition=partition, **settings)
    assert predict(model, TABLE)[model.parts == Part.TEST, 1].std() < 0.1


@pytest.mark.parametrize("kind", ["forest", "adaboost", "svm"])
def test_training_rows_that_are_one_group_are_still_fitted(kind):
    table = subjects(60, 1)
    table = table.with_column(table_of(subject=np.arange(60) // 40)["subject"])
    model = fit(table, "y", kind, predictors=NAMES, partition=BY_GROUP, recipe=OVER)
    assert len(np.unique(table["subject"].values[model.rows])) == 1
    assert np.isfinite(predict(model, table)).all()

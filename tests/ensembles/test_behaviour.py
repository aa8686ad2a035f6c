"""What each setting of an ensemble promises."""

import threading

import numpy as np
import pytest
from sklearn.metrics import log_loss

from analysis.core.errors import Cancelled, InputError
from analysis.core.progress import Progress
from analysis.data.roles import Roles
from analysis.evaluate.assessment import assess, figures, score_parts
from analysis.evaluate.refitting import refit_on_all_rows
from analysis.families import svm
from analysis.families.baselines import one_period_ahead
from analysis.families.ensembles.member_views import member_narrator
from analysis.families.ensembles.members import Member, write_members
from analysis.models.fitting import Request, fit_model
from analysis.prepare.partition import Part, Partition, SplitBy
from analysis.prepare.steps.rows import Resample, Sampling
from tests.tables import ALL_ROWS, PREDICTORS, fit, mixed_table, predict, table_of

TABLE = mixed_table(600)
RNG = np.random.default_rng(0)
NOISE = table_of(y=RNG.choice(["a", "b"], 600), **{f"x{n}": RNG.normal(size=600) for n in range(4)})


def members(model):
    return [member_narrator(model, at).fitted for at in range(model.fitted.member_count)]


def test_a_forest_is_its_members_mean_and_out_of_bag_leaves_out_those_that_saw_a_row():
    model = fit(TABLE, "amount", "forest", trees=25)
    each = np.array([member.predict(model.values(TABLE)) for member in members(model)])
    np.testing.assert_allclose(predict(model, TABLE), each.mean(axis=0), atol=1e-12)
    unseen = np.array(
        [~np.isin(model.rows, member_narrator(model, n).model.rows) for n in range(25)]
    )
    expected = (each * unseen).sum(axis=0) / unseen.sum(axis=0)
    np.testing.assert_allclose(model.fitted.out_of_bag, expected, atol=1e-12)
    assert unseen.mean() == pytest.approx(np.exp(-1), abs=0.01)
    error = np.mean((expected - TABLE["amount"].values) ** 2)
    assert model.fitted.history.curves[0].loss[-1] == pytest.approx(error)


def test_a_boosted_model_is_its_members_sum():
    model = fit(TABLE, "amount", "boosting", rounds=120, early_stopping=False, leaves=4)
    error = np.mean((predict(model, TABLE) - TABLE["amount"].values) ** 2)
    assert model.fitted.history.curves[0].loss[-1] == pytest.approx(error, rel=1e-5)  # LightGBM's
    added = sum(member.predict(model.values(TABLE)) for member in members(model))
    np.testing.assert_allclose(predict(model, TABLE), TABLE["amount"].values.mean() + added)


@pytest.mark.parametrize("sampling", [None, *Sampling])
def test_training_figures_of_a_forest_do_not_flatter_noise(sampling):
    lopsided = NOISE.take(np.flatnonzero((NOISE["y"].values == 0) | (np.arange(600) < 250)))
    recipe = (Resample(sampling=sampling),) if sampling else ()
    model = fit(lopsided, "y", "forest", trees=60, minbucket=1, recipe=recipe)
    found = figures(model, assess(model, score_parts(model, lopsided))[Part.TRAIN])
    assert found["auc"] == pytest.approx(0.5, abs=0.1)
    assert model.part_label(Part.TRAIN) == "Out-of-bag"


def test_limits_hold_in_every_member():
    def trees(**settings):
        return fit(TABLE, "amount", "bagging", trees=5, **settings).fitted.grove.trees

    assert {tree.depth.max() for tree in trees(maxdepth=3)} == {3}
    assert {tree.leaf_count for tree in trees(leaves=7)} == {7}
    assert min(tree.nodes["rows"].min() for tree in trees(minbucket=9)) == 9
    assert min(tree.nodes["rows"][~tree.is_leaf].min() for tree in trees(minsplit=40)) >= 40
    assert {tree.nodes["rows"][0] for tree in trees(replace=False, sample=0.25)} == {150}


def test_one_variable_per_split_varies_the_root_and_all_of_them_do_not():
    def roots(mtry):
        trees = fit(TABLE, "amount", "forest", trees=40, mtry=mtry).fitted.grove.trees
        return {int(tree.split(0)["column"]) for tree in trees}

    assert len(roots(1)) == 5 and roots(5) == {0}


def test_class_weights_steer_the_splits():
    """By hand, Gini gains most from `a` on the plain rows and from `b` once "yes" weighs 9."""
    cells = [(1, 1, "yes", 50), (0, 1, "yes", 50), (0, 1, "no", 200), (0, 0, "no", 700)]
    a, b, y = (np.repeat([cell[at] for cell in cells], [c[3] for c in cells]) for at in range(3))

    def root(weights):
        settings = {"trees": 1, "minbucket": 1, "replace": False, "sample": 1}
        model = fit(table_of(a=a, b=b, y=y), "y", "bagging", class_weights=weights, **settings)
        return model.predictors[model.fitted.grove.trees[0].split(0)["column"]].name

    assert [root(each) for each in ("none", "balanced", "1,9")] == ["a", "b", "b"]


@pytest.mark.parametrize("kind", ["forest", "boosting", "adaboost"])
def test_being_missing_can_be_the_signal_and_reads_as_a_rule(kind):
    x = np.where(np.arange(300) % 3, RNG.normal(size=300), np.nan)
    table = table_of(x=x, y=np.where(np.isnan(x), "gone", "here"))
    model = fit(table, "y", kind, **{"trees": 5} if kind == "forest" else {"rounds": 30})
    np.testing.assert_array_equal(predict(model, table).argmax(axis=1), ~np.isnan(x))
    narrator = member_narrator(model, 0)
    sides = {narrator.rule(node) for node in narrator.fitted.tree.children(0)}
    assert sides == {"x has a value", "x is missing"}


def test_early_stopping_keeps_the_lowest_point_and_a_refit_repeats_it(capfd):
    model = fit(TABLE, "yes", "boosting", partition=Partition())
    history = model.fitted.history
    assert [curve.name for curve in history.curves] == ["Train", "Cross-validated"]
    assert history.kept == history.curves[1].loss.argmin() + 1 == model.fitted.member_count < 500
    assert refit_on_all_rows(model, TABLE, Progress()).fitted.member_count == history.kept
    assert capfd.readouterr().out == ""  # LightGBM's log would spoil the command line's JSON


def test_early_stopping_prefers_validation_rows():
    model = fit(TABLE, "yes", "boosting", partition=Partition(0.2, 0.3))
    held, curve = model.parts == Part.VALIDATION, model.fitted.history.curves[1]
    expected = log_loss(TABLE["yes"].values[held], predict(model, TABLE)[held])
    assert (curve.name, curve.loss.min()) == ("Validation", pytest.approx(expected))


@pytest.mark.parametrize("sign", [1, -1])
def test_a_monotone_constraint_holds_for_every_row(sign):
    def changes(monotone):
        model = fit(TABLE, "amount", "boosting", monotone=monotone, rounds=40, early_stopping=False)
        values = model.values(TABLE)
        along = [
            model.predict(np.vstack([values[0], np.full(600, z), values[2:]])) for z in range(-3, 4)
        ]
        return sign * np.diff(along, axis=0)

    assert changes("").min() < 0 <= changes("+z" if sign > 0 else "-z").min()


@pytest.mark.parametrize(
    ("target", "kind", "settings", "words"),
    [
        ("amount", "boosting", {"monotone": "+plan"}, "no order"),
        ("amount", "boosting", {"monotone": "+smal"}, "Did you mean “small”"),
        ("claims", "boosting", {"loss": "gamma"}, "Tweedie allows zeros"),
        ("yes", "voting", {"members": "tree"}, "at least two"),
        ("yes", "voting", {"members": "tree,forest:0"}, "above zero"),
        ("yes", "stacking", {"members": "tree,linear"}, "Linear cannot model"),
        ("yes", "forest", {"class_weights": "1,2,3"}, "for 3 classes"),
    ],
)
def test_refusals_name_their_cause(target, kind, settings, words):
    with pytest.raises(InputError, match=words):
        fit(TABLE, target, kind, **settings)


def test_folds_with_no_event_or_a_single_row_are_survived():
    sparse = table_of(x=np.arange(60), years=np.ones(60), y=np.arange(60) == 7)
    assert np.isfinite(predict(fit(sparse, "y", "boosting", exposure="years"), sparse)).all()
    pair = table_of(x=[1, 2], y=["a", "b"])
    assert np.isfinite(predict(fit(pair, "y", "stacking", members="tree,baseline"), pair)).all()


def test_the_radial_kernel_is_refused_past_its_limit(monkeypatch):
    monkeypatch.setattr(svm, "MOST_KERNEL_ROWS", 500)
    with pytest.raises(InputError, match=r"at most 500 training rows, not 600\. The linear kernel"):
        fit(TABLE, "yes", "svm", kernel="rbf")
    assert "The linear one was used" in fit(TABLE, "yes", "svm").notices[0].text


def test_votes_are_the_weighted_members():
    own = [fit(TABLE, "grade", "tree"), fit(TABLE, "grade", "forest", predictors=["x"], trees=9)]
    chosen = [
        Member(m.name, m.kind, dict(m.settings), m.roles.predictors, w)
        for m, w in zip(own, (1, 3), strict=True)
    ]
    said = [predict(model, TABLE) for model in own]
    verdicts = [np.eye(3)[model.decide(each)] for model, each in zip(own, said, strict=True)]
    for vote, (first, second) in (("soft", said), ("hard", verdicts)):
        voting = fit(TABLE, "grade", "voting", vote=vote, members=write_members(chosen))
        np.testing.assert_allclose(predict(voting, TABLE), (first + 3 * second) / 4)


def test_stacking_does_not_trust_a_member_that_has_memorised_its_rows():
    x = RNG.normal(size=500)
    table = table_of(x=x, y=x + RNG.normal(size=500))
    whole = {"cp": 0, "minsplit": 2, "minbucket": 1, "prune": "none", "folds": 0}
    chosen = write_members([Member("Deep", "tree", whole), Member("Line", "linear")])
    weights = fit(table, "y", "stacking", members=chosen).fitted.member_weights
    assert weights == pytest.approx([0, 1], abs=0.12)


def test_the_previous_value_is_that_of_the_period_before():
    table = table_of(day=[3, 1, 2, 4, 5, 2], y=[7.0, 1, 4, 9, 20, 6])
    by_day = Partition(0.34, by=SplitBy.TIME, column="day")
    model = fit(table, "y", "previous", partition=by_day)
    assert one_period_ahead(model, table).tolist() == [5, 4.5, 1, 7, 9, 1]


@pytest.mark.parametrize(
    ("kind", "settings"),
    [
        ("forest", {"trees": 10_000}),
        ("boosting", {"rounds": 100_000, "patience": 100_000}),
        ("adaboost", {"rounds": 2000, "learning_rate": 0.001}),
    ],
)
def test_curves_are_offered_while_it_runs_and_it_stops_midway(kind, settings):
    class StopsOnceDrawn(Progress):
        def report(self, share, detail=""):
            if self.partial is not None:
                self.cancel()
            super().report(share, detail)

    progress, request = StopsOnceDrawn(), Request(kind, Roles("yes", PREDICTORS), settings)
    with pytest.raises(Cancelled):
        fit_model(TABLE, (), ALL_ROWS, request, progress)
    assert 0 < progress.partial.curves[0].members[-1] < 1000
    assert not [each for each in threading.enumerate() if each.name.startswith("leafwise")]

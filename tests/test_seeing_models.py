"""Intervals, the profiler's curves and the boundary, on synthetic tables."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from numpy.testing import assert_allclose
from sklearn.svm import SVC

import analysis as lw
from analysis.cli import main
from analysis.core.progress import Progress
from analysis.evaluate.intervals import intervals_for, score_with_interval
from analysis.explain.plane import boundary, centres_of
from analysis.explain.profiles import dials_of, profiles
from analysis.explain.sampling import Focus
from analysis.explain.what_if import answer
from tests.tables import fit, mixed_table, table_of

pytestmark = pytest.mark.filterwarnings("ignore::analysis.NoticeWarning")


def spreading(rows, seed):
    """Errors grow with the mean, and have a long tail."""
    rng = np.random.default_rng(seed)
    x, kind = rng.uniform(1, 10, rows), rng.choice([*"abc"], rows)
    return pd.DataFrame({"x": x, "kind": kind, "y": (x + (kind == "a")) * rng.gamma(4, 0.25, rows)})


def test_least_squares_has_the_intervals_of_statsmodels_also_by_command(tmp_path, capsys):
    frame, new = spreading(60, 0), spreading(7, 1).assign(x=lambda d: 3 * d.x)
    project = lw.read(frame)
    model = project.fit("linear", "y", terms=". + x:kind")
    theirs = smf.ols("y ~ x * kind", frame.iloc[model._model.rows]).fit().get_prediction(new)
    theirs = theirs.summary_frame(0.1)
    new.to_csv(tmp_path / "new.csv", index=False)
    files = [project.save(tmp_path / "p"), tmp_path / "new.csv", "--out", tmp_path / "out.csv"]
    assert main(["score", *map(str, files), "--interval", "0.9"]) == 0
    assert "of the 18 test rows" in capsys.readouterr().err
    for ours in (model.predict(new, interval=0.9), pd.read_csv(tmp_path / "out.csv")):
        assert_allclose(ours[["lower", "upper"]], theirs[["obs_ci_lower", "obs_ci_upper"]], 1e-8)
    values = model._model.values(lw.read(new)._state.source)
    found = intervals_for(model._model, 0.9, Progress()).bounds(values, theirs["mean"].to_numpy())
    assert_allclose(found.mean_margin, theirs.mean_ci_upper - theirs["mean"], 1e-8)


@pytest.mark.parametrize("kind", ["tree", "knn"])
def test_conformal_intervals_cover_small_and_large_predictions_alike(kind):
    new = spreading(20_000, 3)
    found = lw.read(spreading(4000, 2)).fit(kind, "y").predict(new, interval=0.9)
    inside = new.y.between(found.lower, found.upper)
    # The folds' trees err more than the final one, so it may cover more than is asked.
    assert inside.groupby(new.x // 3.4).mean().between(0.87, 0.96).all()
    assert found.lower.min() >= 0


def test_an_interval_that_cannot_be_had_is_refused():
    project = lw.read(spreading(40, 4))
    tree, split = project.fit("tree", "y"), [lw.Split(1, "x", below=5)]
    for model, level, why in (
        (tree, 0.95, "takes 39 cross-validated errors"),
        (tree, 95, "such as 0.95"),
        (project.fit("tree", "y", splits=split), 0.8, "needs validation rows"),
        (project.fit("tree", "kind"), 0.9, "predicts classes"),
    ):
        with pytest.raises(lw.InputError, match=why):
            model.predict(interval=level)


def test_each_point_of_a_profile_is_the_prediction_for_that_case():
    table = mixed_table()
    models = [
        fit(table, "amount", "forest", trees=5),
        fit(table, "amount", "glm", predictors=["z"]),
    ]
    dials = dials_of(models, focus := Focus.of(models[0]), Progress())
    case = {each.entry.name: each.entry.typical for each in dials} | {"z": 1.5, "plan": None}
    found = profiles(models, dials, case, focus)
    assert dials[0].entry.name in ("x", "z")
    for dial, curves in zip(dials, found.curves, strict=True):
        for model, curve in zip(models, curves, strict=True):
            one = answer(model, case | {dial.entry.name: dial.values[1]})
            assert curve[1] == pytest.approx(model.predict(one.values[:, None])[0])
        first = dial.value_at(0)
        assert dial.place(dial.stepped(first, 1)) > dial.place(first) == pytest.approx(0, abs=0.2)


def test_the_margin_and_its_support_vectors_are_those_of_scikit_learn():
    rng, y = np.random.default_rng(5), np.arange(80) % 2
    points = rng.normal(1.5 * y[:, None], size=(80, 2))
    points = (points - points.mean(0)) / points.std(0)
    model = fit(
        table_of(a=points[:, 0], b=points[:, 1], y=np.array([*"no"])[y]), "y", "svm", gamma=1
    )
    found, theirs = boundary(model, (0, 1), Progress()), SVC(gamma=1).fit(points, y)
    assert set(found.points[found.supports, 0]) == set(theirs.support_vectors_[:, 0])
    a, b = (centres_of(each, len(found.margins)) for each in found.bounds)
    assert found.margins[20, 70] == pytest.approx(
        theirs.decision_function([[a[20], b[70]]])[0], 0.01
    )


def test_intervals_of_large_overdispersed_counts_hold_too():
    rng = np.random.default_rng(0)
    years, x = np.exp(rng.normal(2, 2, 21_500)), rng.normal(size=21_500)
    claims = rng.poisson(years * np.exp(0.3 * x) * rng.gamma(20, 1 / 20, 21_500))
    table = table_of(x=x, years=years, claims=claims)
    model = fit(table.take(np.arange(1500)), "claims", "glm", predictors=["x"], exposure="years")
    added = score_with_interval(model, table, {}, (), False, 0.95, Progress())[0]
    inside = (added["lower"].values <= claims) & (claims <= added["upper"].values)
    assert inside.mean() > 0.93 and inside[years > 300].mean() > 0.9

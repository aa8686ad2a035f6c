import numpy as np
import pytest
from numpy.testing import assert_allclose

from analysis.core.progress import Progress
from analysis.families.tree.fitting import rank
from analysis.models.training import target_of
from analysis.prepare.folds import Folds
from analysis.tree.cross_validation import grow_and_validate, shared_folds
from analysis.tree.importance import importance
from tests.reference.answers import ANSWERS, TABLE
from tests.tables import fit, predict

INPUTS = ("x", "z", "small", "plan", "region", "band")
SETTINGS = {"minsplit": 60, "minbucket": 20, "cp": 0.0043, "prune": "none", "prune_on": "errors"}


def fit_case(answer):
    case = dict(answer["case"])
    settings = SETTINGS | case.pop("set", {})
    return fit(TABLE, case.pop("target"), predictors=INPUTS, **case, **settings)


@pytest.fixture(scope="module", params=ANSWERS["trees"])
def pair(request):
    answer = ANSWERS["trees"][request.param]
    return fit_case(answer), answer


def test_cp_table(pair):
    model, answer = pair
    for key in ("splits", "cp", "rel_error"):
        expected = [row[key] for row in answer["cp_table"]]
        assert_allclose([row[key] for row in model.fitted.cp_table()], expected, rtol=1e-8)


def test_predictions_with_missing_values(pair):
    model, answer = pair
    assert_allclose(predict(model, TABLE)[:150], answer["predictions"], rtol=1e-8)


def test_rivals_and_surrogates_of_the_root(pair):
    model, answer = pair
    tree = model.fitted.tree
    found = {"rivals": tree.splits[: 1 + len(tree.rivals(0))], "surrogates": tree.surrogates(0)}
    for key, splits in found.items():
        assert [INPUTS[at] for at in splits["column"]] == [row["column"] for row in answer[key]]
        for field in ("score", "adjusted"):
            assert_allclose(splits[field], [row[field] for row in answer[key]], rtol=1e-8)


def test_importance(pair):
    model, answer = pair
    scores = importance(model.fitted.tree, len(INPUTS))
    assert_allclose(scores, [answer["importance"].get(name, 0) for name in INPUTS], rtol=1e-8)


def test_cross_validation_on_given_folds():
    answer = ANSWERS["trees"]["regression"]
    model = fit_case(answer)
    ranked = rank(model.predictors, model.values(TABLE), Progress())
    target, grown = target_of(TABLE, model.roles, model.outcome), model.fitted.grown
    folds = shared_folds(ranked, target, Folds(TABLE["fold"].values.astype(np.int32)))
    *_, found = grow_and_validate(ranked, target, grown.objective, grown.limits, folds, Progress())
    assert_allclose(found.error, answer["cv_error"], rtol=1e-8)
    assert_allclose(found.standard_error, answer["cv_se"], rtol=1e-8)

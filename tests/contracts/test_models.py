"""What every family in the registry must do."""

from dataclasses import replace

import numpy as np
import pytest
from threadpoolctl import threadpool_limits

from analysis.core.errors import Cancelled
from analysis.core.progress import Progress
from analysis.core.settings import complete
from analysis.core.threads import map_on_threads, thread_count
from analysis.data.roles import Roles
from analysis.data.table import Table, category_column
from analysis.evaluate.assessment import assess, figures, score_parts
from analysis.explain.reasons import reasons_for
from analysis.explain.sampling import sample_of
from analysis.families.regression import design
from analysis.models.fitting import Request, training_data
from analysis.models.registry import KINDS, families, family_of
from analysis.models.scoring import score
from analysis.prepare.partition import Part, Partition, SplitBy
from analysis.project.project import Project
from analysis.project.storage import load_project, save_project
from tests.tables import PREDICTORS, fit, mixed_table, predict, table_of

TABLE = mixed_table(500)
SPLIT = Partition(by=SplitBy.RANDOM)
TARGETS = ["yes", "grade", "amount", "claims"]
QUICKER = {
    "forest": {"trees": 40},
    "bagging": {"trees": 20},
    "boosting": {"learning_rate": 0.2, "patience": 10},
    "voting": {"members": "tree,glm"},
    "stacking": {"members": "tree,glm", "folds": 3},
}


def fitted(kind, target, table=TABLE):
    exposure = "exposure" if target == "claims" else None
    return fit(table, target, kind, exposure=exposure, partition=SPLIT, **QUICKER.get(kind, {}))


BASELINES = {target: fitted("baseline", target) for target in TARGETS}
SUITED = [(k, t) for k in KINDS for t in TARGETS if family_of(k).suits(BASELINES[t].outcome)]


@pytest.fixture(scope="module", params=SUITED, ids="-".join)
def model(request):
    return fitted(*request.param)


def test_predicts_every_row_from_raw_categories_and_missing_values(model):
    predicted = predict(model, TABLE)
    assert len(predicted) == TABLE.row_count and np.isfinite(predicted).all()
    if model.outcome.classes:
        assert predicted.min() >= 0
        np.testing.assert_allclose(predicted.sum(axis=1), 1)


def test_beats_the_baseline_on_test_rows(model):
    def quality(of):
        found = figures(of, assess(of, score_parts(of, TABLE))[Part.TEST])
        return found["auc"] if of.outcome.classes else -found["rmse"]

    baseline = quality(BASELINES[model.roles.target])
    assert quality(model) > baseline if model.predictors else quality(model) == baseline


def test_scores_the_same_after_saving(model, tmp_path):
    save_project(Project("t", TABLE, models=(model,)), tmp_path / "p.leafwise")
    again = load_project(tmp_path / "p.leafwise").models[0]
    np.testing.assert_array_equal(predict(again, TABLE), predict(model, TABLE))
    assert (again.settings, again.roles, again.notices) == (
        model.settings,
        model.roles,
        model.notices,
    )


def test_depends_on_neither_test_rows_nor_threads(model, monkeypatch):
    monkeypatch.setenv("LEAFWISE_THREADS", "1")
    other, test = mixed_table(500, seed=9), model.parts == Part.TEST
    scrambled = Table(
        tuple(
            replace(c, values=np.where(test, other[c.name].values, c.values)) for c in TABLE.columns
        )
    )
    again = fitted(model.kind, model.roles.target, scrambled)
    np.testing.assert_array_equal(predict(again, TABLE), predict(model, TABLE))


def test_a_glm_that_is_summed_on_threads_does_not_depend_on_their_number(monkeypatch):
    table, spread, found = mixed_table(200_000), set(), []

    def watched(work, parts, progress):
        spread.add((len(parts), thread_count()))
        return map_on_threads(work, parts, progress)

    monkeypatch.setattr(design, "map_on_threads", watched)
    for threads in ("1", "3"):
        monkeypatch.setenv("LEAFWISE_THREADS", threads)
        found.append(fit(table, "claims", "glm", exposure="exposure").fitted)
    assert spread == {(2, 1), (2, 3)}
    np.testing.assert_array_equal(*(each.form.coefficients for each in found))
    np.testing.assert_array_equal(*(each.standard_errors for each in found))


def test_a_wide_glm_does_not_depend_on_the_threads_of_blas():
    rng, found = np.random.default_rng(0), []
    columns = {f"x{at}": rng.normal(size=2000) for at in range(150)}
    table = table_of(**columns, y=rng.poisson(3, 2000))
    for threads in (1, 2):
        with threadpool_limits(threads):
            found.append(fit(table, "y", "glm", family="poisson").fitted)
    np.testing.assert_array_equal(*(each.form.coefficients for each in found))
    np.testing.assert_array_equal(*(each.standard_errors for each in found))


def test_can_be_explained(model):
    case, background = model.values(TABLE)[:, 0], sample_of(model, TABLE, most=20)
    found = reasons_for(model, background, case, Progress())
    expected = found.focus.read(predict(model, TABLE))[0]
    assert found.base + found.parts.sum() == pytest.approx(expected)
    assert found.parts.any() == bool(model.predictors)


def test_flags_an_unseen_level_and_scores_without_the_target(model):
    new = Table(tuple(TABLE[name] for name in (*PREDICTORS, "exposure"))).take(np.arange(2))
    added, _ = score(model, new.with_column(category_column("region", ["Mars", "R1"])))
    assert added["prediction"].missing_count == 0
    assert not model.predictors or "region" in added["flag"].text(0)


@pytest.mark.parametrize("kind", [each.kind for each in families() if each.uses_predictors])
def test_stops_when_cancelled_in_the_middle_of_its_own_work(kind):
    """The family itself is called, and cancelled only once it has asked whether to go on."""

    class Impatient(Progress):
        asked = 0

        def check(self):
            super().check()
            self.asked += 1
            self.cancel()

    family, progress = family_of(kind), Impatient()
    target = next(x for x in ("yes", "amount", "claims") if family.suits(BASELINES[x].outcome))
    data = training_data(TABLE, (), SPLIT, Request(kind, Roles(target, PREDICTORS), {}))
    with pytest.raises(Cancelled):
        family.fit(data, complete(family.settings, {}), progress)
    assert progress.asked


@pytest.mark.parametrize("kind", KINDS)
def test_declared_values_are_valid_and_explained(kind):
    declared = family_of(kind).settings
    defaults = complete(declared, {})
    assert complete(declared, {name: str(value) for name, value in defaults.items()}) == defaults
    assert all(
        each.help and [each.parse(v) for v in each.search] == list(each.search) for each in declared
    )

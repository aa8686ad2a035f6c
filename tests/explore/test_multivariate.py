from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose

from analysis.core.errors import Cancelled, InputError
from analysis.core.one_thread import one_blas_thread
from analysis.core.progress import Progress
from analysis.data.table import Table, number_column
from analysis.explore.clusters import cluster_profiles, place_rows, study_clusters
from analysis.explore.components import biplot, study_components
from analysis.explore.scope import Rows
from analysis.models.scoring import score
from analysis.models.training import prepare_training
from analysis.prepare.conversion import recoded
from analysis.prepare.evaluation import evaluate
from analysis.prepare.partition import Part, Partition
from analysis.prepare.steps.multivariate import clusters, space
from analysis.prepare.steps.multivariate.clustering import Linkage, Method
from analysis.prepare.steps.multivariate.clusters import KeepClusters
from analysis.prepare.steps.multivariate.components import KeepComponents
from analysis.project.project import Project
from analysis.project.storage import load_project, save_project
from tests.explore.scopes import ANSWERS, COMPLETE, MEASURES, TABLE, scope_of
from tests.tables import fit, mixed_table, table_of

NAN = np.nan
INPUTS = ("x", "z", "small")
STEPS = [
    KeepComponents(INPUTS, names=("PC1", "PC2")),
    *(KeepClusters(INPUTS, name="Cluster", count=4, method=method) for method in Method),
]
each_step = pytest.mark.parametrize("step", STEPS, ids=["pca", *Method])


def studied(table=TABLE, columns=MEASURES, count=6, **settings):
    step = KeepClusters(columns, name="", count=count, **settings)
    return study_clusters(scope_of(table), step, Progress())


def made(table, step):
    return scope_of(table, recipe=(step,)).table[step.writes[0]].values


@pytest.mark.parametrize("scaled", [True, False])
def test_components_are_prcomps_up_to_sign(scaled, monkeypatch):
    monkeypatch.setattr(space, "BLOCK_CELLS", 100)  # so that several blocks are joined
    expected = ANSWERS["scaled" if scaled else "unscaled"]
    study = study_components(scope_of(), MEASURES, scaled, Progress())
    loadings = study.components.loadings
    signs = np.sign(np.sum(loadings * expected["loadings"], axis=1, keepdims=True))
    assert_allclose(study.deviations, expected["sd"], 1e-9)
    assert_allclose(loadings * signs, expected["loadings"], atol=1e-9)
    assert (loadings.max(axis=1) > -loadings.min(axis=1)).all()
    kept = scope_of(recipe=(study.step(TABLE, 4),)).table
    scores = np.array([kept[name].values[COMPLETE] for name in study.names])
    assert_allclose(scores * signs, expected["scores"], atol=1e-7)


@pytest.mark.parametrize("linkage", Linkage)
def test_dendrograms_and_their_cuts_are_hclusts(linkage):
    expected, study = (
        ANSWERS["trees"][linkage],
        studied(method=Method.HIERARCHICAL, linkage=linkage),
    )
    tree = study.dendrogram
    assert_allclose(tree.heights, expected["heights"], 1e-8)
    assert_allclose(study.silhouettes[2], expected["silhouette"], 1e-8)
    for count, cut in enumerate(expected["cuts"], 2):
        step = replace(study.step, name="Cluster", count=count)
        assert (made(TABLE, step)[COMPLETE] + 1).tolist() == cut
        assert tree.count_at(tree.height_for(count)) == count
        assert np.sum(tree.merge_clusters(count) < 0) == count - 1


def test_the_elbow_is_that_of_rs_kmeans():
    assert_allclose(studied(count=8).within, ANSWERS["within"], 1e-8)


def test_bisecting_splits_the_widest_cluster_and_new_rows_follow_the_splits():
    table = table_of(x=[0, 1, 2, 3, 4, 20, 20, 30, 30])
    study = studied(table, ("x",), 3, method=Method.BISECTING, scaled=False)
    assert_allclose(study.within[1:], [10 + 100, 10])
    step = replace(study.step, name="C", scaling=study.space.scaling, rule=study.rules[2])
    # The first split lies at 13.5. So 12 goes with the centre 2, though the centre 20 is nearer.
    placed = step.make(table_of(x=[2, 12, 14, 20, 26, 30]))[0].values.tolist()
    assert placed[:2] == [0, 0] and placed[2] == placed[3] != placed[4] == placed[5] != 0


@pytest.mark.parametrize("method", Method)
def test_equal_rows_stay_together_when_too_many_clusters_are_asked_for(method):
    table = table_of(x=[0.1] * 7 + [0.7] * 3 + [5], y=[2] * 11)
    step = KeepClusters(("x", "y"), name="C", count=5, method=method)
    assert made(table, step).tolist() == [0] * 7 + [1] * 3 + [2]


@pytest.mark.parametrize("width", [2, 12])
def test_rows_beyond_the_dendrograms_sample_join_their_nearest_neighbour(width, monkeypatch):
    monkeypatch.setattr(clusters, "MOST_DENDROGRAM_ROWS", 150)
    blob = np.arange(600) % 3
    values = np.random.default_rng(0).normal(20 * blob, size=(width, 600))
    table = Table(tuple(number_column(f"x{at}", each) for at, each in enumerate(values)))
    found = made(table, KeepClusters(table.names, name="C", count=3, method=Method.HIERARCHICAL))
    assert len(set(zip(found, blob, strict=True))) == len(set(found)) == 3


def test_incomplete_rows_teach_only_when_most_rows_are_incomplete():
    step = KeepComponents(("x", "y"), names=("PC1",))
    table = table_of(x=[1, 2, 6, 100, NAN], y=[2, 4, 3, NAN, NAN])
    found = step.space(table, np.arange(5), Progress())
    assert (found.scaling.centres.tolist(), found.left_out, found.filled) == ([3, 3], 2, 0)
    scores = made(table, step)
    assert_allclose(scores[3], (100 - 3) / np.sqrt(7) / np.sqrt(2))
    assert np.isnan(scores[4])
    table = table_of(x=[1, 2, 6, NAN, NAN], y=[2, NAN, NAN, 4, 9])
    found = step.space(table, np.arange(5), Progress())
    assert (found.scaling.centres.tolist(), found.left_out, found.filled) == ([3, 5], 0, 4)


@pytest.mark.parametrize(
    ("x", "message"), [([1, NAN, NAN], "values in 1 row"), ([0.1, 0.1, 0.1], "same in every row")]
)
def test_columns_with_nothing_to_learn_are_refused(x, message):
    with pytest.raises(InputError, match=message):
        studied(table_of(x=x), ("x",))


def test_what_is_shown_is_what_is_kept():
    table, split = mixed_table(), Partition(seed=5)
    scope = scope_of(table, Rows.ORIGINAL, split, target="amount")

    def kept(step):
        return scope_of(table, partition=split, recipe=(step,), target="amount").table

    study = study_components(scope, INPUTS, True, Progress())
    shown = biplot(scope, study, [0, 1], None, Progress()).scores[1]
    assert np.array_equal(shown.values, kept(study.step(table, 2))["PC2"].values)
    for step in STEPS[1:]:
        study = study_clusters(scope, replace(step, count=6), Progress())
        found = cluster_profiles(scope, study, place_rows(scope, study, Progress()), 5, Progress())
        assert np.array_equal(found.made[0].values, kept(found.step)["Cluster"].values)
        first = table["z"].values[scope.rows][found.clusters.codes == 0]
        assert_allclose(found.means[1, 0], first.mean())


def scrambled(table, rows):
    for name in INPUTS:
        values = table[name].values.copy()
        values[rows] = np.random.default_rng(9).normal(50, 30, len(rows))
        table = table.with_column(number_column(name, values))
    return table


@each_step
def test_scrambling_held_out_rows_changes_nothing_learned_in_the_model_or_a_fold(step):
    table, probe = mixed_table(), mixed_table(seed=1)
    roles = fit(table, "amount", predictors=step.writes, recipe=(step,), folds=2).roles

    def learned(source, rows=None):
        data = prepare_training(source, (step,), roles, Partition())
        data = data if rows is None else data.on(rows)
        return data, data.prepared.steps[0].make(probe)[0].values

    data, before = learned(table)
    test_rows, fold, held = (data.parts == Part.TEST).nonzero()[0], data.pool[60:], data.pool[:60]
    assert np.array_equal(before, learned(scrambled(table, test_rows))[1])
    assert not np.array_equal(before, learned(scrambled(table, held))[1])
    assert np.array_equal(learned(table, fold)[1], learned(scrambled(table, held), fold)[1])


@each_step
def test_a_saved_model_scores_raw_rows_one_at_a_time(step, tmp_path):
    table, new = mixed_table(), mixed_table(40, seed=3)
    model = fit(table, "amount", predictors=step.writes, recipe=(step,), folds=2)
    save_project(Project("", table, (step,), models=(model,)), tmp_path / "p.leafwise")
    project = load_project(tmp_path / "p.leafwise")
    expected = score(model, new)[0]["prediction"].values
    singly = [score(project.models[0], new.take(np.array([row])))[0] for row in range(40)]
    assert [each["prediction"].values[0] for each in singly] == expected.tolist()
    assert len(set(expected)) > 1 and project.recipe == (step,)


@each_step
def test_an_exported_expression_gives_what_the_step_makes(step):
    step = scope_of(mixed_table(), recipe=(step,)).prepared.steps[0]
    new = mixed_table(seed=2, missing=0.3)
    new = new.with_column(number_column("z", [NAN] * 100 + [np.inf] + [0.5] * 299))
    expressions = step.expressions(new)
    if getattr(step, "method", None) is Method.HIERARCHICAL:
        assert expressions is None
        return
    for column in step.make(new):
        found = evaluate(expressions[column.name], new)
        assert column.missing.any()
        if column.coded:
            assert np.array_equal(recoded(found, column.levels), column.values)
        else:
            assert_allclose(found.values, column.values, atol=1e-12)


def test_a_step_with_damaged_arrays_is_refused():
    pca, kmeans, bisecting, _ = scope_of(mixed_table(), recipe=tuple(STEPS)).prepared.steps
    for step, field, changes in [
        (pca, "learned", {"loadings": pca.learned.loadings[:, :2]}),
        (pca, "learned", {"loadings": pca.learned.loadings * NAN}),
        (kmeans, "scaling", {"scales": np.zeros(3)}),
        (kmeans, "rule", {"clusters": kmeans.rule.clusters + 1}),
        (kmeans, "rule", {"anchors": kmeans.rule.anchors[:2]}),
        (bisecting, "rule", {"parents": (0, 2, 1)}),
    ]:
        with pytest.raises(ValueError):
            replace(step, **{field: replace(getattr(step, field), **changes)})


def test_overlapping_jobs_leave_blas_as_they_found_it():
    from threadpoolctl import threadpool_info, threadpool_limits

    def threads():
        return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}

    first, second = one_blas_thread(), one_blas_thread()
    with one_blas_thread():
        pass  # loads the libraries
    with threadpool_limits(2):
        before = threads()
        first.__enter__(), second.__enter__(), first.__exit__(None, None, None)
        assert threads() <= {1}
        second.__exit__(None, None, None)
        assert threads() == before


def test_clusters_are_the_same_on_any_number_of_threads(monkeypatch):
    from threadpoolctl import threadpool_limits

    table, anchors = mixed_table(6000), []
    for threads in (1, 4):
        monkeypatch.setenv("LEAFWISE_THREADS", str(threads))
        with threadpool_limits(threads):
            anchors.append(np.vstack([rule.anchors for rule in studied(table, INPUTS, 4).rules]))
    assert np.array_equal(*anchors)


def test_a_cancelled_study_stops():
    progress = Progress()
    progress.cancel()
    with pytest.raises(Cancelled):
        study_clusters(scope_of(mixed_table()), STEPS[1], progress)

"""The additive model against closed forms and against the truth of synthetic tables."""

from dataclasses import replace

import numpy as np
import pytest

from analysis.core.errors import InputError
from analysis.data.table import category_column
from analysis.families.additive import solver, terms
from analysis.prepare.partition import Partition, SplitBy
from tests.tables import fit, mixed_table, predict, table_of


def additive(table, target="y", **settings):
    return fit(table, target, "additive", **settings)


def tables(model):
    return {
        ":".join(model.predictors[at].name for at in table.key): table
        for table in model.fitted.form.tables
    }


@pytest.mark.parametrize("levels", [12, terms.MOST_JOINT_LEVELS + 50])
def test_a_category_is_shrunk_by_buhlmanns_credibility(levels):
    rng, each = np.random.default_rng(0), 20
    y = rng.normal(0, 0.4, (levels, 1)) + rng.normal(size=(levels, each))
    names = np.repeat([f"L{code:03}" for code in range(levels)], each)
    table = tables(additive(table_of(c=names, y=y.ravel()), many_levels="keep"))["c"]
    within, between = y.var(axis=1, ddof=1).mean(), each * y.mean(axis=1).var(ddof=1)
    credibility = 1 - within / between
    np.testing.assert_allclose(
        table.values[:-1], credibility * (y.mean(axis=1) - y.mean()), atol=0.003
    )
    np.testing.assert_allclose(table.errors[:-1], np.sqrt(credibility * within / each), rtol=0.05)
    assert table.values[-1] == 0


def test_a_straight_line_is_found_whatever_outliers_its_predictor_has():
    rng = np.random.default_rng(1)
    x = rng.uniform(0, 10, 3000)
    y = 5 + 2 * x + rng.normal(size=3000)
    x[:3] = 1e9, -1e12, 99999
    grid = np.linspace(0.5, 9.5, 200)
    found = predict(additive(table_of(x=x, y=y)), table_of(x=grid))
    assert np.polyfit(grid, found, 1) == pytest.approx([2, 5], rel=0.02)
    assert np.abs(found - 5 - 2 * grid).max() < 0.35


def test_a_jump_a_point_mass_and_missing_values_each_keep_their_own_effect():
    rng = np.random.default_rng(2)
    age, debt = rng.integers(18, 80, 4000), rng.exponential(size=4000) * rng.integers(2, size=4000)
    gap = rng.random(4000) < 0.1
    y = (age >= 65) + (debt == 0) - 2 * gap + rng.normal(0, 0.5, 4000)
    model = additive(table_of(age=age, debt=np.where(gap, np.nan, debt), y=y))
    new = table_of(age=[64, 65, 30, 30], debt=[0.01, 0.01, 0, np.nan])
    assert predict(model, new) == pytest.approx([0, 1, 1, -1.5], abs=0.12)
    assert 65 in tables(model)["age"].axes[0].cuts


def test_the_pair_that_matters_is_kept_once_though_its_predictor_has_a_twin():
    rng = np.random.default_rng(3)
    a, b, c, d = rng.normal(size=(4, 3000))
    truth = 2.0 * (a > 0.37) * (b > 0) + c
    columns = {"a": a, "twin": 3 * a, "b": b, "c": c, "d": d}
    table = table_of(**columns, y=truth + rng.normal(0, 0.5, 3000))
    model = additive(table)
    assert [name for name in tables(model) if ":" in name] in (["a:b"], ["twin:b"])
    assert np.std(predict(model, table) - truth) < 0.2
    assert not [name for name in tables(additive(table, pairs=0)) if ":" in name]


def test_a_named_pair_is_included_even_if_none_is_looked_for():
    rng = np.random.default_rng(4)
    a, kind = rng.normal(size=1000), rng.choice(["u", "v", "w"], 1000)
    table = table_of(**{"a:b": a, "kind": kind}, y=a * (kind == "u") + rng.normal(size=1000))
    assert "a:b:kind" in tables(additive(table, pairs=0, with_pairs="kind:`a:b`"))
    with pytest.raises(InputError, match="is not a predictor"):
        additive(table, with_pairs="kind:knid")
    with pytest.raises(InputError, match="pairs of predictors"):
        additive(table, with_pairs="kind")


def test_ordered_levels_borrow_from_their_neighbours():
    rng, names = np.random.default_rng(5), [f"g{code:02}" for code in range(25)]
    code = rng.integers(25, size=300)
    column, y = category_column("grade", np.array(names)[code].tolist()), rng.normal(code / 8, 1)

    def error(ordered):
        table = table_of(grade=replace(column, ordered=ordered), y=y)
        return np.std(predict(additive(table), table) - code / 8)

    assert error(True) < 0.7 * error(False)


@pytest.mark.parametrize("target", ["yes", "amount", "claims"])
def test_totals_balance_and_tables_are_centred(target):
    table, exposure = mixed_table(800), "exposure" if target == "claims" else None
    model = additive(table, target, weights="weight", exposure=exposure)
    weight, found = table["weight"].values, predict(model, table)
    years = table["exposure"].values if exposure else 1
    total = weight @ (found[:, 1] if target == "yes" else found * years)
    assert total == pytest.approx(weight @ table[target].values, rel=1e-6)
    for each in model.fitted.form.tables:
        assert abs((weight * years) @ each.at(model.values(table))) < 1e-6


@pytest.mark.parametrize("family", ["gaussian", "poisson", "gamma", "tweedie"])
def test_no_unit_changes_the_model(family):
    rng = np.random.default_rng(6)
    x, z = rng.normal(size=(2, 600))
    weight, years = rng.uniform(0.5, 2, (2, 600))
    y = years * rng.gamma(3, np.exp(0.5 * x + 0.4 * x * z))

    def rates(of_y, of_weight, of_years):
        table = table_of(x=x, z=z, y=y * of_y, w=weight * of_weight, e=years * of_years)
        model = additive(table, weights="w", exposure="e", family=family)
        return predict(model, table) / of_y * of_years

    usual = rates(1, 1, 1)
    np.testing.assert_allclose(rates(1e30, 1e-9, 365), usual, rtol=1e-5)
    np.testing.assert_allclose(rates(1e-30, 1e9, 1e-3), usual, rtol=1e-5)


@pytest.mark.parametrize("event", ["no", "yes"])
def test_a_monotone_curve_never_turns_back_in_the_whole_model(event):
    rng = np.random.default_rng(7)
    x, z = rng.uniform(-3, 3, (2, 3000))
    y = np.where(rng.logistic(size=3000) < x + 2 * np.sin(3 * x) + x * z / 2, "yes", "no")
    table, grid = table_of(x=x, z=z, y=y), np.linspace(-4, 4, 400)

    def steps(**settings):
        model = additive(table, event=event, **settings)
        curves = [predict(model, table_of(x=grid, z=0 * grid + at))[:, 1] for at in (-3, 0, 3)]
        return np.diff(curves)

    assert steps().min() < -0.01
    rising = steps(monotone="+x")
    assert rising.min() >= -1e-12 and rising.sum(axis=1).min() > 0.6
    assert np.abs(steps(monotone="-x")).max() < 0.01
    with pytest.raises(InputError, match="could turn it back"):
        steps(monotone="+x", with_pairs="x:z")


@pytest.mark.parametrize("family", ["gaussian", "poisson"])
def test_the_band_covers_the_true_curves(family):
    covered = []
    for seed in range(12):
        rng = np.random.default_rng(seed)
        x, code = rng.uniform(-3, 3, (3, 1500)), rng.integers(10, size=1500)
        truth = [np.sin(2 * x[0]) / 2, x[1] / 5, np.abs(x[2]) / 4, rng.normal(0, 0.3, 10)[code]]
        y = rng.normal(sum(truth)) if family == "gaussian" else rng.poisson(np.exp(sum(truth)))
        table = table_of(a=x[0], b=x[1], c=x[2], d=[f"L{each}" for each in code], y=y)
        model = additive(table, family=family, pairs=0)
        for each, true in zip(model.fitted.form.tables, truth, strict=True):
            miss = each.at(model.values(table)) - (true - true.mean())
            errors = replace(each, values=each.errors).at(model.values(table))
            covered.append(np.mean(np.abs(miss) < 1.96 * errors))
    assert 0.92 < np.mean(covered) < 0.985


def test_rows_of_one_subject_are_not_taken_for_fresh_evidence():
    rng, subject = np.random.default_rng(8), np.arange(3000) // 20
    columns = {f"x{at}": rng.normal(size=150)[subject] for at in range(5)}
    dose = rng.normal(size=3000)
    y = rng.normal(size=150)[subject] + 0.3 * dose + rng.normal(0, 0.5, 3000)
    table = table_of(**columns, dose=dose, subject=subject, y=y)

    def error(partition):
        model = additive(table, predictors=[*columns, "dose"], partition=partition)
        return np.std(predict(model, table) - 0.3 * dose)

    assert error(Partition(0.1, by=SplitBy.GROUP, column="subject")) < 0.25
    assert error(Partition(0.1, by=SplitBy.RANDOM, keeps_ties=False)) > 0.5


def test_blocks_that_take_turns_reach_the_joint_fit(monkeypatch):
    table = mixed_table(2000)
    joint = predict(additive(table, "amount"), table)
    monkeypatch.setattr(solver, "_BLOCK_SHAPES", 20)
    assert 0 < np.std(predict(additive(table, "amount"), table) - joint) < 0.06


def test_sums_on_threads_do_not_depend_on_their_number(monkeypatch):
    monkeypatch.setattr(solver, "_THREADED_SUMS", 0)
    table, found = mixed_table(1000), []
    for threads in ("1", "3"):
        monkeypatch.setenv("LEAFWISE_THREADS", threads)
        found.append(predict(additive(table, "yes"), table))
    np.testing.assert_array_equal(*found)


def test_the_report_adds_up_to_a_prediction():
    table = table_of(c=["a", "b", None] * 40, y=np.arange(120) % 3 + np.sin(np.arange(120)) / 9)
    model = additive(table)
    report = model.fitted.report(model.predictors)
    assert [row["cell"] for row in report["factors"]][:2] == ["a", "b"]
    totals = [report["intercept"] + row["value"] for row in report["factors"]]
    assert totals == pytest.approx(predict(model, table)[:3])
    assert totals == pytest.approx([0, 1, 2], abs=0.03)


def test_a_table_of_counts_is_as_telling_as_its_cases():
    rng = np.random.default_rng(0)
    a, b = rng.integers(0, 5, (2, 20_000))
    y = rng.random(20_000) < 1 / (1 + np.exp(1 - 0.3 * a + 0.5 * (b == 2)))
    cells, counts = np.unique([a, b, y], axis=1, return_counts=True)
    cases = table_of(a=a, b=b.astype(str), y=1 * y)
    tabulated = table_of(a=cells[0], b=cells[1].astype(str), y=cells[2], n=counts)
    found = [predict(x, cases) for x in (additive(cases), additive(tabulated, weights="n"))]
    np.testing.assert_allclose(*found, atol=0.01)

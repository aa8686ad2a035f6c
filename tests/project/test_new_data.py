"""Models on later rows: their figures, the stability index, and the verdict. All synthetic."""

import json
import math

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

import analysis as lw
from analysis import cli
from analysis.core.files import Stamp
from analysis.core.progress import Progress
from analysis.data.sources import TableFile
from analysis.data.table import number_column
from analysis.evaluate.assessment import score_parts
from analysis.evaluate.drift import drift
from analysis.evaluate.new_rows import new_rows
from analysis.metrics.change import concordance
from analysis.metrics.curves import lorenz
from analysis.metrics.stability import Shares, decile_edges
from analysis.prepare.partition import Partition
from analysis.prepare.steps.rows import FilterRows, Resample
from analysis.project.monitoring import with_new_data, with_new_data_read_again
from analysis.project.storage import load_project, save_project
from tests.pricing.policies import policies
from tests.tables import ALL_ROWS, fit, mixed_table, table_of, write

pytestmark = pytest.mark.filterwarnings("ignore::analysis.NoticeWarning")


def drift_of(model, table):
    new = new_rows(model, table, Progress())
    return drift(model, score_parts(model, model.data), new, Progress())


def indexes(model, table):
    return {each.name: each.index for each in drift_of(model, table).predictors}


def psi(then, now):
    return sum((b - a) * math.log(b / a) for a, b in zip(then, now, strict=True))


def test_the_index_by_hand():
    x = np.arange(1.0, 101)
    old = table_of(x=x, plan=["A"] * 50 + ["B"] * 30 + [None] * 20, y=x % 7)
    new = table_of(
        x=[10] * 11 + [20, 21, 35, 45, 55, 65, 75, 90, 1e6],  # an edge belongs to the bin below
        plan=["A"] * 5 + ["B"] * 5 + [None] * 8 + ["C"] * 2,
    )
    assert indexes(fit(old, "y"), new) == pytest.approx(
        {
            "x": 0.45 * math.log(5.5) + 9 * 0.05 * math.log(2),
            "plan": psi([0.5, 0.3, 0.2, 0.5 / 100], [0.25, 0.25, 0.4, 0.1]),
        }
    )


def test_an_empty_bin_holds_half_a_row_but_no_more_than_its_counterpart():
    shares = Shares(np.array([0.799, 0.2, 0.001]), np.array([1.0, 0, 0]), 1000, 20)
    assert shares.index == pytest.approx(psi([0.799, 0.2], [1, 0.5 / 20]))


def test_a_value_that_fills_many_deciles_keeps_a_bin():
    assert decile_edges(np.append(np.arange(20.0), [99] * 980)).tolist() == [19]
    assert decile_edges(np.append(np.arange(1.0, 21), [0] * 980)).tolist() == [0]


def test_shares_are_of_the_exposure():
    old = table_of(plan=["A", "B"] * 20, years=[1] * 40, claims=np.arange(40) % 3)
    new = table_of(plan=["A", "B"] * 10, years=[0.75, 0.25] * 10)
    found = indexes(fit(old, "claims", exposure="years"), new)
    assert found["plan"] == pytest.approx(psi([0.5, 0.5], [0.75, 0.25]))


def test_blanks_show_though_a_step_fills_them():
    project = lw.read(policies(1500).dropna())
    project.add_steps(lw.steps.Impute("age"))
    new = policies(800, 1).dropna()
    new.loc[new.index[:300], "age"] = np.nan
    found = project.fit("glm", "claims", predictors=["age", "value"]).evaluate(new)
    assert found["moved"] == ["age"] and "“(missing)” went from 0.0%" in found["summary"]


def test_the_concordance_of_amounts_is_the_lorenz_curves_gini():
    rows = policies(500)
    rate, years, cost = (rows[name].to_numpy(float) for name in ("band", "years", "cost"))
    found = concordance(rate, cost, years, None)
    assert 2 * found.auc.value - 1 == pytest.approx(lorenz(rate, years, cost)[1])


def test_new_rows_are_filtered_but_never_balanced():
    recipe = (FilterRows("z > 1"), Resample())
    model, later = fit(mixed_table(600), "yes", recipe=recipe), mixed_table(300, 1)
    labels = np.array([later["yes"].text(row) for row in range(300)], object)
    labels[:30], labels[30:40] = None, "perhaps"
    new = new_rows(model, later.with_column(table_of(yes=labels)["yes"]), Progress())
    kept = later["z"].values <= 1
    assert np.array_equal(new.rows, np.flatnonzero(kept))
    assert np.array_equal(new.scored.rows, np.flatnonzero(kept[40:]) + 40)
    counts = [each.figures["rows"] for each in new.notices]
    assert counts == [np.sum(~kept), kept[:30].sum(), kept[30:40].sum()]


def test_a_filter_that_chose_the_period_leaves_later_rows_alone():
    old = mixed_table().with_column(number_column("year", 2020 + np.arange(400) % 3))
    model = fit(old, "yes", recipe=(FilterRows("year <= 2021", keep=True),))
    later = mixed_table(50, 1).with_column(number_column("year", [2023] * 50))
    new = new_rows(model, later, Progress())
    assert len(new.scored.rows) == 50 and [x.code for x in new.notices] == ["filter_passed_over"]


def test_training_rows_among_the_new_ones_are_counted():
    model = fit(mixed_table(), "yes", partition=Partition(0.25))
    notice = new_rows(model, model.data, Progress()).notices[0]
    assert (notice.code, notice.figures["rows"]) == ("seen_before", 300)


@pytest.mark.parametrize("target", ["yes", "grade", "amount", "claims"])
def test_the_verdict_is_quiet_on_like_rows_and_sees_real_change(target):
    exposure = "exposure" if target == "claims" else None
    model = fit(mixed_table(4000), target, exposure=exposure, partition=Partition())
    for seed, rows in enumerate([1, 3, 30, 30, 100, 100, 500, 500, 3000], 1):
        found = drift_of(model, later := mixed_table(rows, seed))
        assert found.verdict.standing != "fails"
        assert not any(each.has_moved for each in (found.score, *found.predictors))
    assert found.verdict.standing == "holds"
    unrelated = drift_of(model, later.with_column(mixed_table(3000, 99)[target]))
    assert unrelated.verdict.standing == "fails" and not unrelated.score.has_moved
    moved = drift_of(model, later.with_column(number_column("x", later["x"].values + 1)))
    assert [x.name for x in moved.predictors if x.has_moved] == ["x"] and moved.score.has_moved


def test_a_change_of_level_alone_is_seen():
    model = fit(mixed_table(4000), "claims", exposure="exposure", partition=Partition())
    later = mixed_table(2000, 1)
    dearer = later.with_column(number_column("claims", 1.3 * later["claims"].values))
    assert [x.standing for x in drift_of(model, dearer).verdict.checks] == ["holds", "fails"]


def test_overfitting_is_not_taken_for_drift_where_no_row_was_held_out():
    model = fit(mixed_table(1500), "amount", "knn", partition=ALL_ROWS, k=2)
    found = drift_of(model, mixed_table(1500, 1)).verdict
    assert (found.standing, found.against) == ("holds", "the cross-validated rows")


def test_severity_and_product_on_policies_whose_claims_are_in_another_file():
    rows = policies(6000).assign(policy=np.arange(6000))
    claims, bare = rows.loc[rows.claims > 0, ["policy", "cost"]], rows.drop(columns="cost")
    project = lw.read(bare[:4000]).join(claims, "policy", summaries={"cost": ("cost", "sum")})
    frequency = project.fit("glm", "claims", predictors=["area", "band"], exposure="years")
    severity = project.fit_severity("cost", "claims", predictors=["area", "band"])
    product = project.fit("frequency_severity", frequency=frequency, severity=severity)
    later, paid = rows[4000:], rows[4000:].query("claims > 0")
    with pytest.warns(lw.NoticeWarning, match="The target came from a join"):
        found = severity.evaluate(bare[4000:])
    expected = (severity.predict(paid).prediction * paid.claims).sum()
    assert found["rows_tested"] == len(paid)
    assert found["metrics"]["actual_to_expected"] == pytest.approx(paid.cost.sum() / expected)
    ratio = later.cost.sum() / product.predict(later).prediction.sum()
    assert product.evaluate(bare[4000:])["metrics"]["actual_to_expected"] == pytest.approx(ratio)
    for model in (severity, product):  # next year's policies, of which the claims file knows none
        blind = model.evaluate(bare[4000:].assign(policy=later.policy + 10**6))
        assert (blind["verdict"], blind["moved"]) == ("untested", []) and "metrics" not in blind


def test_a_file_of_single_rows_is_summarised_as_the_first_was():
    old, later = (policies(3000, seed).assign(fleet=np.arange(3000) // 5) for seed in (0, 1))
    totals = {name: (name, "sum") for name in ("claims", "years", "value")}
    model = lw.read(old).summarise("fleet", totals).fit("glm", "claims", predictors=["value"])
    found = model.evaluate(later)
    grouped = model.evaluate(later.groupby("fleet", as_index=False)[list(totals)].sum())
    assert found["rows_tested"] == 600 and found["metrics"] == pytest.approx(grouped["metrics"])


def test_the_command_by_month_and_by_leaf(tmp_path, capsys):
    def run(*words, status=0):
        assert cli.main([str(word) for word in words]) == status
        out, err = capsys.readouterr()
        return json.loads(out) if "--json" in words and out else out, err

    path, file = tmp_path / "p.leafwise", tmp_path / "new.csv"
    old = write(mixed_table(2000), tmp_path / "old.csv")
    options = ("--target", "yes", "--model", "tree", "--predictors", "x,plan", "--json")
    fitted, _ = run("fit", old, *options, "--save", path)
    later = pd.read_csv(write(mixed_table(900, 1), file))
    later["day"] = pd.date_range("2024-11-15", periods=90).repeat(10)
    later.replace({"plan": {"B": "Basic"}}).to_csv(file, index=False)
    found, notes = run("evaluate", path, file, "--json")
    assert found["moved"] == ["plan"] and "“Basic” may be “B”" in notes
    found, _ = run("evaluate", path, file, "--json", "--map-level", "plan", "Basic", "B")
    assert (found["model"], found["rows"], found["verdict"]) == ("Tree 1", 900, "holds")
    assert list(found["metrics"]) == list(fitted["metrics"]["test"])
    later = later.join(lw.load(path)["Tree 1"].predict(later, leaf=True))
    later["event"], p = later.yes == found["event"], f"p_{found['event']}"
    assert found["metrics"]["auc"] == pytest.approx(roc_auc_score(later.event, later[p]))
    months = later.groupby(later.day.dt.strftime("%Y-%m"))
    for period, (month, rows) in zip(found["periods"], months, strict=True):
        own = [month, len(rows), rows.event.sum(), rows[p].sum()]
        assert [*period.values()] == pytest.approx([*own, roc_auc_score(rows.event, rows[p])])
    assert "x ≥" in found["leaves"][0]["rule"] and "x <" in found["leaves"][-1]["rule"]
    for leaf in found["leaves"]:
        rows = later[later.leaf == leaf["leaf"]]
        assert leaf["share_now"] == pytest.approx(len(rows) / 900)
        assert leaf["rate_now"] == pytest.approx(rows.event.mean())
    assert "Tree 1" in run("evaluate", path, file)[0]
    assert (
        "no level “Z”" in run("evaluate", path, file, "--map-level", "plan", "B", "Z", status=2)[1]
    )
    for blind in (later[["x", "plan"]], later[["x", "plan"]].assign(yes=None)):
        blind.to_csv(file, index=False)
        without = run("evaluate", path, file, "--json")[0]
        assert "metrics" not in without and without["stability"] == found["stability"]
    later[["x", "yes"]].to_csv(file, index=False)
    assert "needs the column “plan”" in run("evaluate", path, file, status=2)[1]


def test_it_is_saved_whole_and_read_again(tmp_path):
    project = lw.read(write(mixed_table(), tmp_path / "old.csv"))
    project.fit("tree", "yes")
    later, labels = mixed_table(50, 1), {"plan": {"D": "A"}}
    path = write(later, tmp_path / "new.csv")
    file = TableFile("new.csv", later, path=path, stamp=Stamp.of(path))
    save_project(with_new_data(project._state, file, labels), tmp_path / "p.leafwise")
    write(mixed_table(70, 2), file.path)
    again = load_project(tmp_path / "p.leafwise")
    assert np.array_equal(again.new_data.file.table["z"].values, later["z"].values)
    fresh, _ = with_new_data_read_again(again, Progress())
    assert (fresh.new_data.file.table.row_count, fresh.new_data.labels) == (70, labels)
    assert fresh.models == again.models and not fresh.new_data.file.has_changed()

"""Each step, against R's answers or a hand calculation. All data are synthetic."""

import json
from pathlib import Path

import numpy as np
import pytest

from analysis.core.errors import InputError
from analysis.data.roles import Roles
from analysis.data.table import DATE_TYPE, Column, Kind, category_column
from analysis.prepare.preparing import Memo, run_recipe
from analysis.prepare.steps import columns, levels, missing, outliers, rows, scales, selection
from analysis.prepare.ties import comparable_values
from tests.tables import table_of

R = json.loads(Path(__file__).with_name("reference.json").read_text())
R_TABLE = table_of(**{name: R[name] for name in "xgyk"})
SMALL = table_of(
    n=[1, 1, 7, np.nan, -9, 0],
    c=["b", "b", "a", None, "c", "b"],
    d=Column("d", Kind.DATE, np.array(["2024-01-01", "2024-01-03", *["NaT"] * 4], DATE_TYPE)),
)


def run(table, *steps, train=None, roles=None, seed=1):
    train = np.arange(table.row_count if train is None else train)
    return run_recipe(table, steps, train, roles, seed, Memo())


def cells(column):
    return "|".join(column.text(row) for row in range(len(column)))


@pytest.mark.parametrize(
    ("step", "answer"),
    [
        (scales.Standardise("x"), "standardised"),
        (outliers.CapOutliers("x"), "capped"),
        (scales.Smooth("x", 4), "smoothed"),
        (scales.Bin("x", 4), "bins"),
        (scales.Bin("x", 3, scales.Spacing.WIDTH), "widths"),
    ],
)
def test_against_r(step, answer):
    made = run(R_TABLE, step).table[step.writes[0]]
    assert made.values + made.coded == pytest.approx(R[answer], rel=1e-12)


def test_removal_drops_the_training_rows_that_r_would_cap():
    inside = np.flatnonzero(np.equal(R["x"], R["capped"]))
    prepared = run(R_TABLE, outliers.RemoveOutliers(("x",)))
    assert len(inside) < 60 and prepared.rows.tolist() == inside.tolist()
    assert prepared.kept.all()


def test_a_rare_flag_has_no_outliers():
    table = table_of(flag=[0] * 9 + [1])
    assert len(run(table, outliers.RemoveOutliers(("flag",))).rows) == 10


@pytest.mark.parametrize(
    ("one", "other", "answer", "freedom"),
    [
        ("x", "y", "numbers", 1),
        ("g", "y", "mixed", 2),
        ("y", "g", "mixed", 2),
        ("g", "k", "categories", 2),
    ],
)
def test_scores_against_r(one, other, answer, freedom):
    pair = R_TABLE[one], R_TABLE[other]
    found = selection.score_test(
        *map(comparable_values, pair), np.ones(60), [x.coded for x in pair]
    )
    assert found == (pytest.approx(R[answer]), freedom)


def test_two_categories_have_the_freedom_of_their_table():
    cells = np.arange(120.0)
    assert selection.score_test(cells % 3, cells % 4, np.ones(120), (True, True))[1] == 6


def test_p_values_do_not_underflow():
    found = [selection.log_p_value(9, 2), selection.log_p_value(5000, 30)]
    assert found == pytest.approx(R["log_p"], rel=1e-7)


def test_classes_are_ranked_whatever_the_exposure():
    roles = Roles("k", ("g", "y"), exposure="x")
    assert run(R_TABLE, selection.KeepBest(1), roles=roles).passed_over == {"g"}


def test_the_best_predictor_is_not_the_one_with_a_level_per_row():
    table = R_TABLE.with_column(category_column("id", map(str, range(60))))
    prepared = run(table, selection.KeepBest(1), roles=Roles("y", ("id", "g", "x")))
    assert prepared.passed_over == {"id", "g"}


@pytest.mark.parametrize(
    ("step", "name", "expected"),
    [
        (missing.DeclareMissing("n", ("-9", "0")), "n", "1|1|7|||"),
        (missing.DeclareMissing("c", ("a",)), "c", "b|b|||c|b"),
        (missing.Impute("n", missing.Average.MEAN), "n", "1|1|7|3|-9|0"),
        (missing.Impute("n"), "n", "1|1|7|1|-9|0"),
        (missing.Impute("c", missing.Average.MOST_FREQUENT), "c", "b|b|a|b|c|b"),
        (missing.Impute("d"), "d", "2024-01-01|2024-01-03" + "|2024-01-02" * 4),
        (missing.FillWith("n", "5"), "n", "1|1|7|5|-9|0"),
        (missing.FillWith("c"), "c", "b|b|a|Missing|c|b"),
        (missing.MarkMissing("c"), "c is missing", "0|0|0|1|0|0"),
        (levels.MergeLevels("c", ("a", "c")), "c", "b|b|a + c||a + c|b"),
        (levels.PoolRare("c", 0.5), "c", "b|b|Other||Other|b"),
        (levels.Fuse(("c", "n")), "c / n", "b / 1|b / 1|a / 7||c / -9|b / 0"),
        (levels.OneHot("c", ("a", "b")), "c = b", "1|1|0||0|1"),
        (levels.Ordinal("c", ("b", "a")), "c", "1|1|2|||1"),
        (scales.Cut("n", (0.0, 1.0)), "n band", "(0, 1]|(0, 1]|> 1||≤ 0|≤ 0"),
        (columns.AddPower("n"), "n^2", "1|1|49||81|0"),
        (columns.AddDateParts("d"), "weekday(d)", "1|3||||"),
    ],
)
def test_by_hand_learning_from_the_first_four_rows(step, name, expected):
    step.check(SMALL, np.ones(6, bool))
    assert cells(run(SMALL, step, train=4).table[name]) == expected


@pytest.mark.parametrize(
    ("step", "message"),
    [
        (columns.AddLog("n"), "“n” has 1 zero and 1 negative value"),
        (columns.AddRoot("n"), "“n” has 1 negative value"),
        (columns.AddPower("n", -1), "“n” has 1 zero"),
        (columns.AddLog("c"), "“c” holds levels"),
        (columns.ChangeKind("c", Kind.NUMBER), "it holds “a”"),
        (columns.Rename("n", "c"), "already a column"),
        (columns.Drop(("n", "c", "d")), "every column"),
        (missing.Impute("c"), "needs numbers or dates"),
        (missing.FillWith("n"), "“Missing” is not one"),
        (scales.Cut("n", (2.0, 1.0)), "each above"),
        (rows.FilterRows("n + 1"), "true or false"),
        (rows.FilterRows("n > 100", keep=True), "every row"),
        (rows.Resample(only_for="n"), "needs classes"),
    ],
)
def test_refusals(step, message):
    with pytest.raises(InputError, match=message):
        step.check(SMALL, np.ones(6, bool))


def test_merging_keeps_the_order_and_the_base():
    steps = columns.OrderLevels("c", ("c", "b", "a")), columns.SetBase("c")
    merged = run(SMALL, *steps, levels.MergeLevels("c", ("b", "c"), "low")).table["c"]
    assert (merged.levels, merged.ordered, merged.base) == (("low", "a"), True, "low")


def test_a_missing_condition_is_not_met():
    assert run(SMALL, rows.FilterRows("n > 0")).rows.tolist() == [3, 4, 5]
    assert run(SMALL, rows.FilterRows("n > 0", keep=True)).rows.tolist() == [0, 1, 2]


def test_the_first_duplicate_that_earlier_filters_leave_stays():
    table = table_of(a=[1, 1, 1, np.nan, np.nan, 1], b=list("xxxxxy"), row=range(6))
    steps = rows.FilterRows("row = 0"), rows.DropDuplicates(("a", "b"))
    assert run(table, *steps).rows.tolist() == [1, 3, 5]


@pytest.mark.parametrize(
    ("sampling", "ratio", "sizes"),
    [
        ("under", 1, [4, 4, 4]),
        ("under", 2, [8, 6, 4]),
        ("over", 1, [20] * 3),
        ("over", 4, [20, 6, 5]),
    ],
)
def test_resampling(sampling, ratio, sizes):
    table = table_of(y=list("a" * 20 + "b" * 6 + "c" * 9))
    step = rows.Resample(rows.Sampling(sampling), ratio)
    chosen = run(table, step, train=30, roles=Roles("y", ())).rows
    assert np.bincount(table["y"].values[chosen]).tolist() == sizes
    assert chosen.max() < 30 and len(set(chosen)) == min(30, sum(sizes))

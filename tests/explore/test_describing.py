import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from analysis.core.errors import InputError
from analysis.core.progress import Progress
from analysis.data.table import Column, Kind, Table, number_column
from analysis.explore.bands import bands_of, bins_of, groups_of
from analysis.explore.correlation import balanced_rows, correlations
from analysis.explore.distributions import MOST_POINTS, box_plot, histogram, scatter
from analysis.explore.notices import notices
from analysis.explore.scope import Rows
from analysis.explore.selection import Selection, selected_rows
from analysis.explore.summaries import missing_map, summaries, summary_of
from analysis.explore.tabulation import Cells, cross_table, response_of, target_means
from analysis.prepare.partition import Part, Partition
from tests.explore.scopes import ANSWERS, COMPLETE, MEASURES, TABLE, scope_of
from tests.tables import mixed_table, table_of

NAN, INF = np.nan, np.inf
YES = {"target": "yes", "classes": ("no", "yes"), "event": 1}


def test_summaries_are_rs():
    found = {line.name: line for line in summaries(scope_of(), Progress())}
    for name, expected in ANSWERS["summaries"].items():
        assert_allclose([found[name].mean, found[name].sd, *found[name].quartiles], expected, 1e-9)
    assert (found["a"].missing, found["b"].missing, found["plan"].distinct) == (9, 6, 3)


def test_a_summary_sets_infinite_values_aside_and_names_the_commonest_level():
    line = summary_of(number_column("x", [1, 3, INF, NAN]))
    assert (line.mean, line.missing, line.infinite) == (2, 1, 1)
    line = summary_of(table_of(x=["b", "a", "b", None])["x"])
    assert (line.commonest, line.commonest_share) == ("b", 2 / 3)


def test_boxes_have_rs_quartiles_and_tukeys_whiskers():
    boxes = box_plot(TABLE["e"], groups_of(scope_of(), "plan")).boxes
    assert_allclose([box.quartiles for box in boxes.values()], list(ANSWERS["boxes"].values()))
    table = table_of(x=[1, 2, 3, 4, 5, 6, 7, 13, 13.1, NAN])  # quartiles 3 and 7: a fence at 13
    found = box_plot(table["x"], groups_of(scope_of(table), None))
    box = found.boxes[0]
    assert (box.whiskers, box.outliers.tolist(), found.undrawn) == ((1, 13), [13.1], 1)


def test_a_value_on_an_edge_is_in_the_bin_to_its_right():
    table = table_of(x=[0.1, 0.3, 0.3, 0.7, 0.25, NAN], yes=["no", "yes", "no", "no", "no", "yes"])
    found = histogram(table["x"], groups_of(scope_of(table, **YES), "yes"), 7)
    assert found.edges.tolist() == [0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8]
    assert found.counts.T.tolist() == [[1, 1, 1, 0, 0, 0, 1], [0, 0, 1, 0, 0, 0, 0]]
    assert (found.undrawn, found.groups.event) == (1, 1)


VALUES = st.one_of(
    st.floats(-1e30, 1e30), st.integers(-3, 30).map(float), st.sampled_from([NAN, INF, 0.1, 0.0])
)


@given(st.lists(VALUES, max_size=60), st.sampled_from([2, 10]))
def test_a_bands_condition_selects_just_its_rows(values, count):
    column = number_column("x", [1.0, *values])
    for bands in (bands_of(column, 8, count), bins_of(column, 4 * count)[0]):
        for band, condition in enumerate(bands.conditions):
            assert np.array_equal(condition.holds(column), bands.codes == band)
        several = range(len(bands) // 2, len(bands))
        assert np.array_equal(bands.condition(several).holds(column), bands.codes >= several[0])


def assert_filters_match(selection, table):
    mask, everything = selection.mask(table), np.ones(table.row_count, bool)
    assert np.array_equal(selection.filter(keep=True).keeps(table, everything), mask)
    assert np.array_equal(selection.filter(keep=False).keeps(table, everything), ~mask)


@given(st.lists(st.tuples(VALUES, st.integers(-(10**11), 10**12)), max_size=40), st.randoms())
def test_a_filter_takes_just_the_selected_rows(rows, random):
    values, moments = zip((1.0, 0), *rows, strict=True)
    levels = ['say "no"', "O'Brien", "a, b", "<b>", "1", "서울", None]
    table = table_of(
        **{
            "x [kg]": values,
            "and": ["1", *(random.choice(levels) for _ in rows)],
            "when": Column("when", Kind.DATE, np.array(moments, "datetime64[ms]")),
        }
    )

    def condition(column):
        binned = not column.coded and random.random() < 0.5
        bands = bins_of(column, 15)[0] if binned else bands_of(column, 5, 3)
        return bands.condition(random.sample(range(len(bands)), random.randint(1, len(bands))))

    cases = [tuple(map(condition, random.sample(table.columns, size))) for size in (1, 2)]
    for chosen in (cases[:1], cases[1:], cases):
        assert_filters_match(Selection(tuple(chosen)), table)


def test_a_run_of_whole_numbers_reads_as_one_span():
    table = table_of(x=np.arange(20))
    condition = histogram(table["x"], groups_of(scope_of(table), None), 40).condition([3, 4, 5])
    assert Selection(((condition,),)).filter(keep=False).condition == "x >= 3 and x < 6"


def test_a_selection_of_very_many_levels_is_refused_as_a_filter():
    pooled = bands_of(table_of(x=[f"level {at}" for at in range(900)])["x"], 3).conditions[-1]
    with pytest.raises(InputError, match="too many levels"):
        Selection(((pooled,),)).filter(keep=False)


def test_bands_hold_equally_many_rows_but_never_part_equal_values():
    assert bands_of(number_column("x", np.arange(100)), 50, 4).labels == (
        "0 – 24", "25 – 49", "50 – 74", "75 – 99",
    )  # fmt: skip
    mostly_zero = bands_of(number_column("x", [0] * 970 + list(range(1, 31))), 50, 4)
    assert mostly_zero.labels == ("0", "1 – 10", "11 – 20", "21 – 30")
    assert mostly_zero.counts.tolist() == [970, 10, 10, 10]


def test_the_rarest_levels_are_pooled_and_can_still_be_selected():
    column = table_of(x=[*"aaabbbcde", None])["x"]
    bands = bands_of(column, 3)
    assert bands.labels == ("a", "b", "(3 others)", "(missing)")
    assert bands.conditions[2].holds(column).nonzero()[0].tolist() == [6, 7, 8]


def test_dates_are_banded_and_described_as_dates():
    days = np.datetime64("2024-01-01", "ms") + np.arange(100) * np.timedelta64(1, "D")
    bands = bands_of(Column("when", Kind.DATE, days), 8, 2)
    assert bands.labels == ("2024-01-01 – 2024-02-19", "2024-02-20 – 2024-04-09")
    assert bands.conditions[1].describe() == "when is 2024-02-20 or more"


def test_a_box_on_a_sampled_scatter_selects_from_all_rows():
    table = mixed_table(2 * MOST_POINTS)
    scope, z, plan = scope_of(table), table["z"], table["plan"]
    found = scatter(z, plan, groups_of(scope, None), 1)
    assert (len(found.shown), found.plottable) == (MOST_POINTS, table.row_count)
    case = found.axes[0].condition(0.5, 0.999), found.axes[1].condition(0.8, 1.2)
    rows, _ = selected_rows(Selection((case,)), scope)
    expected = (z.values >= 0.5) & (z.values < 1) & (plan.values == 1)
    assert np.array_equal(rows, expected.nonzero()[0])


def test_rates_by_level_are_rs():
    scope = scope_of(target="claims", exposure="exposure")
    means = target_means(bands_of(TABLE["plan"], 10), response_of(scope))
    assert_allclose(means.means, ANSWERS["rates"])


def test_a_mean_is_weighted_and_leaves_out_what_a_model_would():
    table = table_of(
        g=[*"aaabbb"], y=[1, 4, NAN, 2, 9, 7], w=[1, 2, 1, 3, 1, 1], t=[1, 2, 1, 4, 0, NAN]
    )
    scope = scope_of(table, target="y", weights="w", exposure="t")
    means = target_means(bands_of(table["g"], 10), response_of(scope))
    assert_allclose(means.means, [(1 + 8) / (1 + 4), 6 / 12])
    assert (means.rows.tolist(), means.left_out, means.overall) == ([2, 1], 3, 15 / 17)


def test_cross_tables_count_as_r_does_and_share_out_correctly():
    def crossed(cells):
        return cross_table(scope_of(target="claims", exposure="exposure"), "plan", "claims", cells)

    counts = np.array(ANSWERS["crossed"])
    assert np.array_equal(crossed(Cells.COUNT).values, counts)
    assert_allclose(crossed(Cells.ROW_SHARE).values[:, :-1].sum(axis=1), 1)
    assert_allclose(crossed(Cells.COLUMN_SHARE).values[:-1].sum(axis=0), 1)
    assert_allclose(crossed(Cells.SHARE).values, counts / 120)
    assert_allclose(crossed(Cells.TARGET).values[:-1, -1], ANSWERS["rates"])
    for line, at in np.ndindex(counts.shape):
        selection = crossed(Cells.COUNT).selection([(range(line, line + 1), range(at, at + 1))])
        assert selection.mask(TABLE).sum() == counts[line, at]


def test_the_map_of_missing_values():
    table = table_of(x=[1, NAN, 3, 4], y=[None, None, "a", None], z=[1, 2, 3, 4])
    found = missing_map(scope_of(table), Progress())
    assert [column.name for column in found.columns] == ["y", "x"]
    assert (found.shares.tolist(), found.complete_rows) == ([[1, 1, 0, 1], [0, 1, 0, 0]], 1)


def test_correlations_are_rs():
    found = correlations(scope_of(), MEASURES, False, False, Progress())
    assert_allclose(found.matrix, ANSWERS["pearson"], 1e-8)
    assert found.pair_rows[0, 1] == COMPLETE.sum()
    tied = Table(tuple(number_column(n, TABLE[n].values.round()) for n in MEASURES))
    found = correlations(scope_of(tied), MEASURES, True, False, Progress())
    assert_allclose(found.matrix, ANSWERS["spearman"], 1e-9)


def test_a_column_that_is_constant_in_a_pairs_rows_has_no_correlation():
    table = table_of(x=[0.1, 0.1, 0.1, 7, 9, 9], y=[1, 2, 4, NAN, NAN, NAN], z=[5] * 6)
    matrix = correlations(scope_of(table), ("x", "y", "z"), False, False, Progress()).matrix
    assert np.isnan(matrix).tolist() == [[0, 1, 1], [1, 0, 1], [1, 1, 1]]


def test_the_balanced_subsample_keeps_every_rare_row():
    table = mixed_table(missing=0)
    scope, is_yes = scope_of(table, **YES), table["yes"].values == 1
    rows = balanced_rows(scope)
    assert is_yes[rows].sum() == (~is_yes[rows]).sum() == is_yes.sum() < 200
    found = correlations(scope, ("x", "yes"), False, True, Progress())
    assert_allclose(found.matrix, np.corrcoef(table["x"].values[rows], is_yes[rows]))
    with pytest.raises(InputError, match="Tick from 2"):
        correlations(scope, ("x",), False, False, Progress())


def pitfalls():
    rng = np.random.default_rng(1)
    event = np.arange(1000) % 50 < 3
    return table_of(
        yes=np.where(event, "yes", "no"),
        policy_id=rng.permutation(1000),
        same=[1] * 1000,
        town=[f"T{code}" for code in rng.integers(0, 300, 1000)],
        honest=event + rng.normal(size=1000),
        paid=np.where(event, rng.lognormal(5, 2, 1000), 0),
        reviewed_on=np.where(event, rng.normal(size=1000), NAN),
    )


def test_notices_name_each_pitfall_and_nothing_else():
    found = notices(scope_of(pitfalls(), **YES), Progress())
    assert {notice.columns for notice in found[:2]} == {("paid",), ("reviewed_on",)}
    assert "“yes” (60 rows, 6.0%) is rare. Always saying “no” is 94.0% accurate" in found[2].text
    starts = ["“policy_id” is an identifier", "“same” is constant", "“town” has 2"]
    assert [n.text[: len(start)] for n, start in zip(found[3:], starts, strict=True)] == starts
    assert notices(scope_of(mixed_table(), **YES), Progress()) == []


def test_accuracy_is_only_mentioned_where_one_class_has_most_rows():
    scope = scope_of(table_of(y=[*"ab" * 20, "c"]), target="y", classes=("a", "b", "c"))
    assert [each.text for each in notices(scope, Progress())] == [
        "In “y”, “c” (1 row, 2.4%) is rare."
    ]


def test_a_skewed_multiple_of_a_numeric_target_is_suspicious():
    rng = np.random.default_rng(2)
    claims = rng.lognormal(0, 2.5, 500)
    table = table_of(claims=claims, paid=claims * rng.normal(90, 2, 500), other=rng.random(500))
    found = notices(scope_of(table, target="claims"), Progress())
    assert [notice.columns for notice in found] == [("paid",)]


def test_suspicion_is_judged_on_training_rows():
    table, split = mixed_table(), Partition(test_share=0.9)
    scope = scope_of(table, Rows.ALL, split, target="amount")
    for part, expected in ((Part.TEST, []), (Part.TRAIN, [("copy",)])):
        copy = np.where(scope.parts == part, table["amount"].values, NAN)
        copied = table.with_column(number_column("copy", copy))
        found = notices(scope_of(copied, Rows.ALL, split, target="amount"), Progress())
        assert [notice.columns for notice in found] == expected

"""Categories with many levels, on synthetic tables whose effects are known."""

import sqlite3
from dataclasses import replace

import numpy as np
import pytest
from pytest import approx

from analysis.core.notices import in_words
from analysis.data.table import category_column
from analysis.export.code.sql import SQLITE
from analysis.metrics.roc import roc_curve
from analysis.models.scoring import score
from analysis.prepare.encoding import POOL
from analysis.prepare.partition import Partition, SplitBy
from analysis.prepare.steps.rows import Resample, Sampling
from tests.export.test_code import check, query
from tests.tables import fit, predict, table_of

QUICK = {
    "tree": {},
    "glm": {},
    "elastic_net": {"folds": 3},
    "forest": {"trees": 40},
}


def postcodes(levels, spread, rows=2000, skewed=False):
    """Training rows and new ones. `spread` is that of the levels' effects on the log odds."""
    rng = np.random.default_rng(0)
    shares = 1 / np.arange(1, levels + 1) if skewed else np.ones(levels)
    x, z = rng.normal(size=(2, 2 * rows))
    code = rng.choice(levels, 2 * rows, p=shares / shares.sum())
    signal = x - z / 2 + rng.normal(0, spread, levels)[code] - 1
    table = table_of(
        x=x,
        z=z,
        code=[f"P{each}" for each in code],
        y=signal + rng.logistic(size=2 * rows) > 0,
        amount=np.exp(signal / 2 + rng.normal(0, 1.5, 2 * rows)),
    )
    return table.take(np.arange(rows)), table.take(np.arange(rows, 2 * rows))


def with_code(table, target="y", kind="glm", **options):
    return fit(table, target, kind, predictors=("x", "z", "code"), **options)


def auc(chances, table):
    return roc_curve(chances[:, 1], table["y"].values == 1, np.ones(table.row_count)).auc


def gain(kind, known, new):
    without = fit(known, "y", kind, predictors=("x", "z"), **QUICK[kind])
    model = with_code(known, kind=kind, **QUICK[kind])
    return auc(predict(model, new), new) - auc(predict(without, new), new)


@pytest.mark.parametrize("kind", QUICK)
def test_thin_levels_cost_little_and_strong_ones_are_used(kind):
    assert gain(kind, *postcodes(1000, 0.5)) > -0.02
    assert gain(kind, *postcodes(500, 0.5, skewed=True)) > -0.02
    assert gain(kind, *postcodes(50, 1.5)) > 0.05


def test_out_of_bag_rows_learn_nothing_from_the_pooling():
    known, new = postcodes(300, 1)
    model = with_code(known, kind="forest", trees=60)
    assert 1 < len(model.predictors[2].levels) < 300
    assert auc(model.fitted.out_of_bag, known) < auc(predict(model, new), new) + 0.02


@pytest.mark.parametrize(
    "options", [{"target": "amount"}, {"recipe": (Resample(Sampling.OVER),)}, {"kind": "tree"}]
)
def test_long_tails_and_copies_make_no_level_credible(options):
    model = with_code(postcodes(400, 0)[0], **options)
    assert model.predictors[2].levels == (POOL,)
    assert "None has enough rows" in in_words(model.notices)


def test_levels_earn_nothing_from_other_predictors_or_from_one_subject():
    known = postcodes(200, 0)[0]
    echo = category_column(
        "code", [f"P{rank // 10}" for rank in known["x"].values.argsort().argsort()]
    )
    assert with_code(known.with_column(echo)).predictors[2].levels == (POOL,)
    subjects = postcodes(200, 3)[0]
    subjects = subjects.with_column(replace(subjects["code"], name="who"))
    grouped = with_code(subjects, partition=Partition(by=SplitBy.GROUP, column="who"))
    assert grouped.predictors[2].levels == (POOL,)


def test_one_striking_level_stands_among_idle_ones():
    known = postcodes(60, 0)[0]
    struck = known["code"].values == known["code"].levels.index("P7")
    known = known.with_column(replace(known["y"], values=np.maximum(known["y"].values, struck)))
    assert "P7" in with_code(known, kind="tree").predictors[2].levels


def test_ordinary_categories_named_levels_and_the_setting_keep_their_levels():
    assert not with_code(postcodes(32, 0, 200)[0]).predictors[2].pooled
    known = postcodes(100, 0)[0]
    assert len(with_code(known, many_levels="keep").predictors[2].levels) == 100
    named = with_code(known, terms=". + levels(code, P1|P2)")
    assert named.predictors[2].levels == ("P1", "P2", POOL)


def test_a_member_with_fewer_predictors_codes_the_levels_as_its_ensemble_does():
    known = postcodes(300, 1)[0]
    members = (
        '[{"name": "GLM", "kind": "glm", "predictors": ["code"]}, {"name": "B", "kind": "glm"}]'
    )
    model = with_code(known, kind="voting", members=members)
    own = model.fitted.members[0].fitted
    assert own.form.terms[0].width == len(model.predictors[2].levels) - 1


@pytest.mark.parametrize("kind", ["tree", "glm"])
@pytest.mark.parametrize("spread", [0, 2])
def test_exported_code_pools_as_the_model_does(kind, spread):
    known, new = postcodes(300, spread, skewed=True)
    model, labels = with_code(known, kind=kind), [new["code"].text(row) for row in range(200)]
    new = new.take(np.arange(202)).with_column(category_column("code", [*labels, None, "new"]))
    assert model.predictors[2].pooled
    check(model, new, query(sqlite3.connect(":memory:"), model, new, SQLITE))


def test_an_unseen_level_joins_the_pool_and_is_flagged():
    known = postcodes(300, 1)[0]
    model = with_code(known)
    own, pooled = model.predictors[2].levels[0], model.predictors[2].pooled[0]
    scored = score(model, table_of(x=[0] * 3, z=[0] * 3, code=[own, pooled, "new"]))[0]
    chances = scored["p_1"].values
    assert chances[2] == chances[1] != approx(chances[0])
    flags = [scored["flag"].text(row) for row in range(3)]
    assert flags == ["", "", f"unseen level of code, taken as {POOL}"]

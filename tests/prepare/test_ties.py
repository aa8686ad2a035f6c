"""Identifiers, subjects and copies, in synthetic tables."""

from dataclasses import replace

import numpy as np
import pytest

from analysis.core.notices import in_words
from analysis.core.progress import Progress
from analysis.data.roles import RoleChoices, unsuitability
from analysis.data.table import number_column
from analysis.evaluate import refitting
from analysis.evaluate.assessment import figures
from analysis.evaluate.scoreboard import CROSS_VALIDATED, TEST, all_results
from analysis.prepare.partition import Part, Partition
from analysis.prepare.ties import ties_in
from analysis.project import edits
from analysis.project.project import Project
from tests.tables import table_of

RNG = np.random.default_rng(4)
COUNTER = np.arange(1000.0)
GAPS = np.cumsum(RNG.integers(1, 40, 1000))


def noise(rng, rows, levels=None, columns=5):
    def draw():
        return rng.normal(size=rows).round(3) if levels is None else rng.integers(levels, size=rows)

    return {f"x{at}": draw() for at in range(columns)} | {"y": rng.integers(2, size=rows)}


def repeated(columns, rows, **more):
    return table_of(**{name: values[rows] for name, values in columns.items()}, **more)


@pytest.mark.parametrize(
    ("name", "values", "is_identifier"),
    [
        ("row", GAPS, True),
        ("row", GAPS[::-1], True),
        ("row", np.r_[COUNTER[:500], COUNTER[499:]], True),
        ("row", np.r_[COUNTER[:500], 50_000 + COUNTER[500:]], True),
        ("row", np.sort(RNG.choice(10**7, 1000, replace=False)), True),
        ("row", RNG.choice(4000, 1000, replace=False), True),
        ("case_id", RNG.permutation(np.r_[GAPS, GAPS[:3]]), True),
        ("patient_id", COUNTER // 8, True),
        ("Subject", COUNTER // 50, True),
        ("PolicyNo", COUNTER // 2, True),
        *(
            (name, COUNTER // 5, True)
            for name in ("patient_code", "Policy #", "MRN", "pid", "hhid")
        ),
        ("device_id", COUNTER // 30, True),
        *((name, RNG.integers(300, size=1000), False) for name in ("TOTAL_PAID", "BID", "COVID")),
        *((name, COUNTER % 12, False) for name in ("Policy", "household", "account")),
        ("LOAN", COUNTER // 5 * 100, False),
        ("price_index", RNG.integers(20_000, size=1000), False),
        ("income", np.sort(RNG.choice(10**5, 1000, replace=False)), False),
        ("store_id", COUNTER % 30, False),
        ("zip_code", COUNTER % 300, False),
        ("week", COUNTER, False),
        ("dose", 5 * COUNTER, False),
        ("income", RNG.lognormal(10, 1, 1000).round(), False),
        ("income", np.sort(RNG.lognormal(12, 1, 1000).round()), False),
    ],
    ids=lambda each: each if isinstance(each, str) else "",
)
def test_identifiers_are_told_from_measurements(name, values, is_identifier):
    assert (unsuitability(number_column(name, values)) == "identifier") == is_identifier


@pytest.mark.parametrize("levels", [None, 6])
@pytest.mark.parametrize("copied", [300, 20])
def test_copies_are_found_though_they_have_new_numbers(levels, copied):
    rows = RNG.permutation(np.r_[0:300, 0:copied, 0:copied])
    columns = noise(np.random.default_rng(1), 300, levels, 7)
    ties = ties_in(repeated(columns, rows, id=np.arange(len(rows)), stamp=RNG.random(len(rows))))
    assert ties.copies == 2 * copied
    assert len(set(zip(ties.groups, rows, strict=True))) == 300 == len(set(ties.groups))


def test_copies_are_found_across_batches():
    rows = np.tile(np.arange(300), 3)
    table = repeated(noise(np.random.default_rng(1), 300), rows, batch=np.arange(900) // 300)
    assert np.array_equal(ties_in(table).groups, rows)


@pytest.mark.parametrize(("levels", "columns"), [(2, 3), (3, 4), (4, 5), (4, 7)])
def test_rows_that_merely_coincide_are_not_copies(levels, columns):
    drawn = noise(np.random.default_rng(2), 2000, levels, columns)
    twins = {f"{name} again": -values for name, values in drawn.items() if name != "y"}
    assert ties_in(table_of(**drawn)) is None and ties_in(table_of(**drawn, **twins)) is None


def forest_aucs(table, partition):
    project = Project("", table, choices=RoleChoices("y"), partition=partition)
    model = edits.fit_with_baseline(project, project.request("forest", {"trees": 60}), Progress())[
        1
    ]
    results = all_results(refitting.with_out_of_fold(model, Progress()), None)
    held_out = [TEST, CROSS_VALIDATED, *(["Train"] if model.fitted.out_of_bag is not None else [])]
    return model, np.array([figures(model, results[each])["auc"] for each in held_out])


@pytest.mark.parametrize("subjects", [False, True])
def test_memorised_rows_do_not_flatter_a_forest(subjects):
    rng, rows = np.random.default_rng(3), np.repeat(np.arange(500), 4)
    table = repeated(noise(rng, 500), rows)
    if subjects:
        table = table.with_column(number_column("x0", rng.normal(size=2000)))
        table = table.with_column(number_column("x1", table["x1"].values + rng.random(2000) / 99))
        table = table.with_column(number_column("patient_id", rows))
    model, aucs = forest_aucs(table, Partition())
    assert np.abs(aucs - 0.5).max() < 0.12 and "stay together" in in_words(model.notices)
    assert np.ptp(model.parts.reshape(500, 4), axis=1).max() == 0
    assert np.mean(model.parts == Part.TEST) == 0.3 and "patient_id" not in model.roles.predictors
    assert forest_aucs(table, replace(Partition(), keeps_ties=False))[1].min() > 0.7

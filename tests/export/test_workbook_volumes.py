"""The rows, exposure and claims beside the rating tables, and the members of groups."""

from dataclasses import replace

import numpy as np
from pytest import approx
from python_calamine import CalamineWorkbook

from analysis.export.code.volumes import rating_volumes
from analysis.export.code.workbook import write_rating_table
from analysis.models.program import Program, Rated, Rating
from analysis.prepare.expression import Constant, IfElse, call
from analysis.prepare.partition import Partition
from analysis.prepare.steps.levels import Fuse, MergeLevels, PoolRare
from analysis.prepare.steps.rows import Resample, Sampling
from analysis.prepare.steps.scales import Cut
from tests.tables import fit, mixed_table, table_of

TABLE = mixed_table(600, missing=0)
PLAN, REGION, SMALL = (TABLE[name].values for name in ("plan", "region", "small"))


def sheets(model, folder):
    write_rating_table(model, (model.source or TABLE).take(np.arange(1)), folder / "rating.xlsx")
    book = CalamineWorkbook.from_path(folder / "rating.xlsx")
    return {
        name: book.get_sheet_by_name(name, load_merged_cells=False).to_python()
        for name in book.sheet_names
    }


def line(sheet, *labels):
    cells = next(row for row in sheet if tuple(row[: len(labels)]) == labels)
    return [cell for cell in cells[len(labels) + 1 :] if cell != ""]


def test_each_row_of_each_table_has_its_training_totals(tmp_path):
    model = fit(
        TABLE, "claims", "glm", weights="weight", exposure="exposure", partition=Partition(),
        recipe=(MergeLevels("region", ("R1", "R5"), "=1+1"),),
        terms="x + region + bands(small, 3) * plan",
    )  # fmt: skip
    weight = TABLE["weight"].values
    amounts = np.array([weight**0, *(weight * TABLE[x].values for x in ("exposure", "claims"))])
    trained = np.isin(np.arange(600), model.rows)
    found = sheets(model, tmp_path)
    for labels, rows in {
        ("All rows",): True,
        ("=1+1",): np.isin(REGION, (1, 5)),
        ("small ≥ 3",): SMALL >= 3,
        ("small < 3", "plan = C"): (SMALL < 3) & (PLAN == 2),
    }.items():
        assert line(found["Tables"], *labels) == approx(amounts[:, rows & trained].sum(axis=1))
    assert line(found["Tables"], "plan") == [
        "Training rows",
        "Total weight × exposure",
        "Total weight × claims",
    ]
    assert found["Groups"][1:] == [["region", "=1+1", "R1"], ["region", "=1+1", "R5"]]
    lost = sheets(replace(model, source=None), tmp_path)
    assert line(lost["Tables"], "=1+1") == [] and lost["Groups"] == found["Groups"]


def test_events_are_counted_without_their_copies(tmp_path):
    model = fit(TABLE, "yes", "elastic_net", recipe=(Resample(Sampling.OVER),), **{"lambda": 0.001})
    events = TABLE["yes"].values[PLAN == 1] == model.event
    assert line(sheets(model, tmp_path)["Tables"], "B") == [len(events), events.sum()]


def test_a_look_up_counts_only_the_rows_that_reach_it():
    program, rating = Program(), Rating("t", ("t",), (("low",), ("high",)), (1.0, 2.0), True)
    low, high = (Rated(Constant(row), ((row, row),), rating=rating) for row in (1.0, 2.0))
    small = program.read("small", TABLE["small"].kind)
    program.assign("t", IfElse(call("<", small, 2.0), low, high))
    rows = rating_volumes(fit(TABLE, "amount", "glm"), program)[rating]["Training rows"]
    assert rows.tolist() == [np.sum(SMALL < 2), np.sum(SMALL >= 2)]


def test_groups_of_groups_of_bands_and_of_fused_levels_are_listed_in_full(tmp_path):
    rare = [f"r{at:02}" for at in range(30)]
    rng = np.random.default_rng(0)
    table = table_of(
        make=["a", "b", "c"] * 100 + rare,
        kind=["u"] * 328 + ["v", "w"],
        fuel=["d", "p"] * 165,
        age=rng.integers(0, 9, 330),
        y=rng.normal(size=330),
    )
    recipe = (
        PoolRare("make"),
        MergeLevels("make", ("Other", "c"), "c"),
        Cut("age", (2, 5)),
        MergeLevels("age band", ("≤ 2", "> 5"), "ends"),
        Fuse(("kind", "fuel"), "both"),
        PoolRare("both"),
    )
    model = fit(table, "y", "glm", predictors=["make", "age band", "both"], recipe=recipe)
    assert sheets(model, tmp_path)["Groups"][1:] == [
        *(["make", "c", level] for level in ("c", *rare)),
        *(["age band", "ends", level] for level in ("≤ 2", "> 5")),
        *(["both", "Other", level] for level in ("v / d", "w / p")),
    ]


def test_the_other_levels_are_listed(tmp_path):
    names = ["common"] * 300 + ["usual"] * 200 + [f"n{at:03}" for at in range(200)]
    table = table_of(name=names, y=np.random.default_rng(0).normal(size=700))
    found = sheets(fit(table, "y", "glm"), tmp_path)
    assert found["Groups"][1:] == [["name", "(other levels)", name] for name in names[500:]]
    assert line(found["Tables"], "(other levels)")[0] == 200

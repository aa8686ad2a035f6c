"""A synthetic project whose recipe has every kind of step."""

import numpy as np

from analysis.data.roles import RoleChoices
from analysis.data.table import DATE_TYPE, Column, Kind
from analysis.prepare.steps import (
    columns,
    leaves,
    levels,
    missing,
    outliers,
    rows,
    scales,
    selection,
)
from analysis.prepare.steps.multivariate import KeepClusters, KeepComponents
from analysis.project.project import Project
from analysis.project.recipe_edits import add_steps
from tests.tables import mixed_table

DAYS = (np.arange(400) * 7 % 900).astype("datetime64[D]").astype(DATE_TYPE)
TABLE = mixed_table().with_column(Column("when", Kind.DATE, DAYS))
RECIPE = (
    rows.FilterRows("weight > 1.95"),
    rows.DropDuplicates(("weight",)),
    columns.Drop(("amount", "grade", "claims")),
    columns.AddDateParts("when"),
    missing.DeclareMissing("small", ("5",)),
    missing.MarkMissing("x"),
    missing.Impute("x", missing.Average.MEAN),
    missing.Impute("when"),
    missing.FillWith("plan"),
    outliers.RemoveOutliers(("x",), 1.2),
    outliers.CapOutliers("z", 1.0),
    scales.Standardise("z"),
    scales.Bin("z"),
    scales.Smooth("x", 8),
    scales.Cut("exposure", (0.5,)),
    levels.PoolRare("region", 0.14),
    levels.Fuse(("plan", "exposure band"), keep=True),
    levels.MergeLevels("plan", ("A", "C")),
    levels.OneHot("plan", ("B",), known=("A + C", "Missing")),
    columns.ChangeKind("small", Kind.CATEGORY),
    columns.OrderLevels("small", tuple("43210")),
    columns.SetBase("month(when)", "1"),
    levels.Ordinal("exposure band", ("≤ 0.5", "> 0.5")),
    columns.AddLog("weight"),
    columns.AddRoot("weight"),
    columns.AddPower("z"),
    columns.AddFormula("if(small = 2, x, x * z)", "product"),
    KeepComponents(("x", "z", "weight"), names=("PC1", "PC2")),
    KeepClusters(("x", "z"), name="cluster", count=3),
    leaves.KeepLeaves(
        "leaf",
        "amount",
        (leaves.Fork((leaves.Question("z", 0.0), leaves.Question("x", 0.5)), True), None, None),
        ("Leaf 2", "high"),
    ),
    columns.Rename("z", "zed"),
    rows.Resample(rows.Sampling.OVER),
    selection.KeepBest(14),
)


def project_with_every_step():
    """Its target is `yes`. Give a model `project.roles()`, so that it carries the steps."""
    return add_steps(Project("synthetic", TABLE, choices=RoleChoices("yes")), list(RECIPE))

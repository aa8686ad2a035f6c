"""The steps of a recipe. Lists may stand for tuples, and text such as "mean" for a choice."""

from analysis.prepare.steps.columns import (
    AddDateParts,
    AddFormula,
    AddLog,
    AddPower,
    AddRoot,
    ChangeKind,
    Drop,
    OrderLevels,
    Rename,
    SetBase,
)
from analysis.prepare.steps.leaves import Fork, KeepLeaves, Question
from analysis.prepare.steps.levels import Fuse, MergeLevels, OneHot, Ordinal, PoolRare
from analysis.prepare.steps.missing import DeclareMissing, FillWith, Impute, MarkMissing
from analysis.prepare.steps.multivariate.clusters import KeepClusters
from analysis.prepare.steps.multivariate.components import KeepComponents
from analysis.prepare.steps.outliers import CapOutliers, RemoveOutliers
from analysis.prepare.steps.rows import DropDuplicates, FilterRows, Resample
from analysis.prepare.steps.scales import Bin, Cut, Smooth, Standardise
from analysis.prepare.steps.selection import KeepBest

__all__ = [
    "AddDateParts",
    "AddFormula",
    "AddLog",
    "AddPower",
    "AddRoot",
    "Bin",
    "CapOutliers",
    "ChangeKind",
    "Cut",
    "DeclareMissing",
    "Drop",
    "DropDuplicates",
    "FillWith",
    "FilterRows",
    "Fork",
    "Fuse",
    "Impute",
    "KeepBest",
    "KeepClusters",
    "KeepComponents",
    "KeepLeaves",
    "MarkMissing",
    "MergeLevels",
    "OneHot",
    "OrderLevels",
    "Ordinal",
    "PoolRare",
    "Question",
    "RemoveOutliers",
    "Rename",
    "Resample",
    "SetBase",
    "Smooth",
    "Standardise",
]

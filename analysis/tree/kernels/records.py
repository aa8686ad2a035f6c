"""The arrays that kernels read and write."""

from collections.abc import Callable
from typing import Any, NamedTuple, TypeAlias, cast

import numpy as np

Record: TypeAlias = Any  # one element of a structured array

# In a kernel `int` keeps a narrow, unsigned or literal type, which would mean another signature.
widen = cast(Callable[[Any], int], np.int64)

# Which way a row or a level goes.
LEFT, RIGHT, UNDECIDED = 0, 1, 2

# What a split maximises. The first four need one number per row; the last two a class.
SQUARES, BINARY_GINI, BINARY_ENTROPY, POISSON, GINI, ENTROPY = range(6)

# What pruning minimises.
RISK_SQUARES, RISK_DEVIANCE, RISK_ERRORS, RISK_BRIER = range(4)

NO_CHILD = -1

# Nodes are stored in preorder: a left child follows its parent, and a branch is contiguous.
NODE = np.dtype(
    [
        ("right", "<i4"),  # NO_CHILD in a leaf
        ("rows", "<i4"),
        ("weight", "<f8"),
        ("risk", "<f8"),
        ("first_split", "<i4"),  # the split itself, then its rivals, then its surrogates
        ("surrogates", "<i4"),
        ("rivals", "<i4"),
        ("majority", "i1"),  # the side for rows that no split can place
        ("by_hand", "?"),
    ],
)

SPLIT = np.dtype(
    [
        ("cut", "<f8"),  # NaN in a split on levels
        ("score", "<f8"),  # the gain; for a surrogate, its agreement
        ("adjusted", "<f8"),  # a surrogate's share of the rows that the majority rule gets wrong
        ("column", "<i4"),
        ("first_level", "<i4"),  # a run of `2 × level + side`, ascending, in the tree's `levels`
        ("level_count", "<i4"),
        ("below", "i1"),  # the side for values under the cut
    ],
)

# A column with many values is kept sorted; any other is counted into a histogram.
COLUMN = np.dtype(
    [
        ("sorted", "?"),
        ("subsets", "?"),  # an unordered category
        ("slot", "<i4"),  # its place among the sorted or among the binned columns
        ("first_bin", "<i4"),
        ("bin_count", "<i4"),  # one more bin follows, for missing values
    ],
)

# An entry of a sorted column is `rank << 32 | row`. Missing values come last.
RANK_SHIFT = np.uint64(32)
ROW_MASK = np.uint64(0xFFFFFFFF)
MISSING_RANK = np.uint64(0xFFFFFFFF)

# A row's bins are moved this many at a time, as one 64-bit word.
BINS_AT_ONCE = 4

# The columns of a row's target. Mass is its weight in the split search: the case weight,
# times the class's altered prior or the exposure. Response is the class, the value or the rate.
WEIGHT, MASS, RESPONSE = range(3)

# The columns of a histogram: rows, mass, then the sum of deviations or the mass of each class.
COUNT, BIN_MASS, SUMS = range(3)


class Predictors(NamedTuple):
    """The predictors of all training rows, ranked once and shared by every fold."""

    values: np.ndarray  # [column, row]; a level's code for a category; NaN if missing
    columns: np.ndarray  # COLUMN
    entries: np.ndarray  # [slot, position]
    bins: np.ndarray  # [row, slot], padded to a multiple of BINS_AT_ONCE slots
    first_bins: np.ndarray  # [slot]
    bin_values: np.ndarray  # [bin]


class Binned(NamedTuple):
    """The predictors of an ensemble: every column in bins, and then one for missing values."""

    bins: np.ndarray  # [column, row]
    bin_counts: np.ndarray  # [column], without the one for missing values
    subsets: np.ndarray  # [column]: an unordered category
    edges: np.ndarray  # [column, bin, (least, greatest)] of the values in a bin


class Rows(NamedTuple):
    """One tree's own copy of its rows, reordered so that each node's are adjacent."""

    origin: np.ndarray  # the row's place in Predictors
    target: np.ndarray
    entries: np.ndarray
    bins: np.ndarray
    words: np.ndarray  # the same memory as `bins`


class HeldOut(NamedTuple):
    """The only rows that a fold's tree will ever predict."""

    values: np.ndarray  # [column, row]
    rows: np.ndarray
    leaves: np.ndarray  # per row of `values`; growing fills in those of `rows`


class Scratch(NamedTuple):
    pairs: np.ndarray  # per row, what the current search accumulates
    side: np.ndarray  # per row
    held_side: np.ndarray  # per held-out row of the current node
    destination: np.ndarray  # per row, its place after the partition
    spare_entries: np.ndarray
    histogram: np.ndarray
    level_side: np.ndarray  # per bin, the side in its column's best split
    level_order: np.ndarray
    level_key: np.ndarray
    sums: np.ndarray  # two histogram rows: the left side's, and the total
    found: np.ndarray  # SPLIT: each column's best


class Rules(NamedTuple):
    criterion: int
    risk: int
    minsplit: int
    minbucket: int
    maxdepth: int
    cp: float
    max_surrogates: int
    max_rivals: int
    every_surrogate: bool  # False: only where a row needs one, of its own or held out
    class_scale: np.ndarray  # prior ÷ share of the weight, per class
    loss: np.ndarray  # [actual, predicted]
    prior_exposure: float  # what a Poisson rate is shrunk with: prior_events ÷ the root's rate
    prior_events: float  # one event, or one average amount

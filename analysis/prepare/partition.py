"""Dealing rows into training, validation and test parts, and into folds."""

from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from analysis.core.errors import InputError
from analysis.core.wording import percent
from analysis.data.table import Column

NUMERIC_STRATA = 20


class Part(IntEnum):
    TRAIN = 0
    VALIDATION = 1
    TEST = 2
    UNUSED = 3

    @property
    def label(self) -> str:
        return self.name.capitalize()


def strata(values: np.ndarray, are_classes: bool) -> np.ndarray:
    """Classes as they are; numbers in bands of about equal size that keep equal values together."""
    if are_classes or len(values) == 0:
        return values.astype(np.int32)
    ordered = np.sort(values)
    upper_edges = ordered[np.arange(1, NUMERIC_STRATA) * len(ordered) // NUMERIC_STRATA]
    return np.searchsorted(np.unique(np.append(upper_edges, ordered[0])), values).astype(np.int32)


def _shuffled_within(groups: np.ndarray, seed: int, purpose: int) -> np.ndarray:
    order = np.random.default_rng([purpose, seed]).permutation(len(groups))
    # numpy sorts 16-bit integers by radix, in linear time.
    keys = groups[order].astype(np.min_scalar_type(groups.max(initial=0)))
    return order[np.argsort(keys, kind="stable")]


def _every_so_often(count: int, share: float) -> np.ndarray:
    """Marks round(count × share) of `count` positions, evenly spaced."""
    return np.diff(np.floor(np.arange(count + 1) * share + 0.5)) > 0


def deal_folds(groups: np.ndarray, count: int, seed: int) -> np.ndarray:
    """Each row's fold. Every stratum is spread over the folds as evenly as it can be."""
    folds = np.empty(len(groups), np.int32)
    folds[_shuffled_within(groups, seed, purpose=1)] = np.arange(len(groups)) % count
    return folds


@dataclass(frozen=True)
class Partition:
    test_share: float = 0.3
    validation_share: float = 0.0
    seed: int = 1

    def __post_init__(self) -> None:
        held_out = self.test_share + self.validation_share
        if not (self.test_share >= 0 and self.validation_share >= 0 and held_out < 1):
            raise InputError(
                f"The test share must be from 0 to below 1 and leave rows to train on, "
                f"but {percent(held_out, 0)} of the rows would be held out."
            )
        if self.seed < 0:
            raise InputError(f"The seed must be 0 or more, not {self.seed}.")

    def assign(self, target: Column) -> np.ndarray:
        """Each row's Part, stratified by the target. Rows with no target are UNUSED."""
        known = np.flatnonzero(~target.missing)
        groups = strata(target.values[known], target.coded)
        order = _shuffled_within(groups, self.seed, purpose=0)
        dealt = np.full(len(known), Part.TRAIN, np.int8)
        dealt[_every_so_often(len(known), self.test_share)] = Part.TEST
        rest = np.flatnonzero(dealt == Part.TRAIN)
        validating = _every_so_often(len(rest), self.validation_share / (1 - self.test_share))
        dealt[rest[validating]] = Part.VALIDATION
        if target.coded or target.distinct_count == 2:
            # A model cannot predict a class that it has never seen.
            groups = groups[order]
            trained = np.bincount(groups, dealt == Part.TRAIN)
            untrained = np.flatnonzero((trained == 0) & (np.bincount(groups) > 0))
            dealt[np.searchsorted(groups, untrained)] = Part.TRAIN
        parts = np.full(len(target), Part.UNUSED, np.int8)
        parts[known[order]] = dealt
        return parts

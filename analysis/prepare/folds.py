"""Dealing rows into folds for cross-validation."""

from dataclasses import dataclass

import numpy as np

NUMERIC_STRATA = 20


def strata(values: np.ndarray, are_classes: bool) -> np.ndarray:
    """Classes as they are; numbers in bands of about equal size that keep equal values together."""
    if are_classes or len(values) == 0:
        return values.astype(np.int32)
    ordered = np.sort(values)
    upper_edges = ordered[np.arange(1, NUMERIC_STRATA) * len(ordered) // NUMERIC_STRATA]
    return np.searchsorted(np.unique(np.append(upper_edges, ordered[0])), values).astype(np.int32)


def shuffled_within(groups: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """The rows, group by group, and in random order within each."""
    order = rng.permutation(len(groups))
    # numpy sorts 16-bit integers by radix, in linear time.
    keys = groups[order].astype(np.min_scalar_type(groups.max(initial=0)))
    return order[np.argsort(keys, kind="stable")]


def block_middles(
    values: np.ndarray, rng: np.random.Generator | None = None, counts: np.ndarray | None = None
) -> np.ndarray:
    """Lay the blocks of equal values end to end, in order or shuffled, along 0 to 1.

    Each row gets the middle of its block, so a cut at any share keeps blocks whole. Only the rows
    that `counts` marks take up room.
    """
    block = np.unique(values, return_inverse=True, equal_nan=False)[1]
    sizes = np.bincount(block, counts)
    order = np.arange(len(sizes)) if rng is None else rng.permutation(len(sizes))
    middles = np.empty(len(sizes))
    middles[order] = (np.cumsum(sizes[order]) - sizes[order] / 2) / max(sizes.sum(), 1)
    return middles[block]


def as_units(row_strata: np.ndarray, groups: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each row's unit, and each unit's stratum, so that groups can be dealt as rows are.

    A group belongs to the rarest stratum among its rows, and there to those of about its size.
    """
    _, unit, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    rarity = np.argsort(np.argsort(np.bincount(row_strata), kind="stable"))
    rarest = np.full(len(sizes), len(rarity))
    np.minimum.at(rarest, unit, rarity[row_strata])
    return unit, rarest * 64 + np.log2(sizes).astype(int)


@dataclass(frozen=True, eq=False)
class Folds:
    block: np.ndarray  # per row, from 0 with no gaps
    forward: bool = False  # blocks are periods, and each is predicted from those before it

    def __len__(self) -> int:
        return int(self.block.max()) + 1 - self.forward

    def split(self, fold: int) -> tuple[np.ndarray, np.ndarray]:
        """The positions of the rows that train, and of those held out."""
        held = fold + self.forward
        trains = self.block < held if self.forward else self.block != held
        return np.flatnonzero(trains), np.flatnonzero(self.block == held)


def stratified_folds(groups: np.ndarray, count: int, seed: int) -> Folds:
    """Every stratum is spread over the folds as evenly as it can be."""
    block = np.empty(len(groups), np.int32)
    block[shuffled_within(groups, np.random.default_rng([1, seed]))] = (
        np.arange(len(groups)) % count
    )
    return Folds(block)


def _blocks(middles: np.ndarray, count: int) -> np.ndarray:
    return np.unique((middles * count).astype(int), return_inverse=True)[1]


def grouped_folds(groups: np.ndarray, count: int, seed: int) -> Folds:
    return Folds(_blocks(block_middles(groups, np.random.default_rng([1, seed])), count))


def time_folds(times: np.ndarray, count: int) -> Folds:
    return Folds(_blocks(block_middles(times), count + 1), forward=True)


def tied_folds(row_strata: np.ndarray, groups: np.ndarray, count: int, seed: int) -> Folds:
    """Stratified as far as keeping the groups whole allows."""
    unit, unit_strata = as_units(row_strata, groups)
    return Folds(stratified_folds(unit_strata, min(count, len(unit_strata)), seed).block[unit])

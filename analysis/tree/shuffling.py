"""How the sum of many trees changes when some columns are shuffled."""

from collections.abc import Sequence

import numpy as np

from analysis.tree.grove import Grove
from analysis.tree.kernels.records import NO_CHILD
from analysis.tree.kernels.rerouting import Members, add_rerouted


def _members(grove: Grove, outputs: Sequence[np.ndarray]) -> Members:
    """A boosted tree adds to one class only, so just the outputs that a tree uses are kept."""
    used = [np.flatnonzero(each.any(axis=0)) for each in outputs]
    width = max((each[-1] - each[0] + 1 for each in used if len(each)), default=1)
    firsts = np.array([each.min(initial=outputs[0].shape[1] - width) for each in used], np.int64)
    kept = [own[:, first : first + width] for own, first in zip(outputs, firsts, strict=True)]
    starts = np.pad(np.cumsum(grove.sizes, axis=0), ((1, 0), (0, 0)))
    added = np.ascontiguousarray(np.concatenate(kept))
    return Members(grove.nodes, grove.splits, grove.levels, starts, added, firsts)


class ShuffledSums:
    def __init__(
        self,
        grove: Grove,
        outputs: Sequence[np.ndarray],
        values: np.ndarray,
        voters: np.ndarray | None = None,
    ) -> None:
        """`voters[tree, row]` marks the trees that count for a row. By default all do."""
        self._members, self._width = _members(grove, outputs), outputs[0].shape[1]
        self._values = np.ascontiguousarray(values, float)
        every = np.ones((1, values.shape[1]), bool)
        self._voters = every if voters is None else np.ascontiguousarray(voters)
        inner = np.flatnonzero(grove.nodes["right"] != NO_CHILD)
        first_splits = np.repeat(self._members.starts[:-1, 1], grove.sizes[:, 0])
        columns = grove.splits["column"][(first_splits + grove.nodes["first_split"])[inner]]
        ends = np.cumsum(np.bincount(columns, minlength=len(values)))
        self._nodes_of = np.split(inner[np.argsort(columns, kind="stable")], ends[:-1])

    def changes(self, columns: list[int], orders: np.ndarray) -> np.ndarray:
        """[order, row, output]. It is exactly 0 for a row that stays in all its leaves."""
        own, slots = self._values[columns], np.full(len(self._values), -1)
        slots[columns] = np.arange(len(columns))
        versions = np.array([own, *(own.take(order, axis=1) for order in orders)], order="C")
        own_nodes = (self._nodes_of[at] for at in columns)
        marked = np.sort(np.concatenate([np.zeros(0, np.int64), *own_nodes]))
        sums = np.zeros((len(versions), own.shape[1], self._width))
        add_rerouted(self._members, marked, self._voters, self._values, slots, versions, sums)
        return sums[1:] - sums[0]

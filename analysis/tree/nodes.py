"""The one tree representation: grown, pruned and hand-made trees are all these arrays."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from analysis.tree.kernels.records import LEFT, NO_CHILD, NODE, RIGHT, SPLIT, Record
from analysis.tree.kernels.routing import find_leaves, trace_row
from analysis.tree.kernels.weakest_link import branch_ends

# A boosted split on a category with more levels than this lists those of one side only.
MOST_LISTED_LEVELS = 256
# A node's marks. A many-way split is a binary one whose further forks are links, which no reader
# sees and no pruning leaves as leaves. One branch of a split may take the missing values.
LINK, TAKES_MISSING = 1, 2


def ranges(starts: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """The runs `start, start + 1, …` of each count, joined."""
    offsets = np.cumsum(counts) - counts
    return np.repeat(starts - offsets, counts) + np.arange(counts.sum())


@dataclass(frozen=True, eq=False)
class Tree:
    nodes: np.ndarray  # NODE, in preorder
    totals: np.ndarray  # [node, class] of weight; for a number, its mass and its weighted sum
    splits: np.ndarray  # SPLIT
    levels: np.ndarray
    marks: np.ndarray | None = None  # per node, if any has one

    def __len__(self) -> int:
        return len(self.nodes)

    @cached_property
    def right(self) -> np.ndarray:
        return np.ascontiguousarray(self.nodes["right"])

    @cached_property
    def is_leaf(self) -> np.ndarray:
        return self.right == NO_CHILD

    @property
    def leaf_count(self) -> int:
        return (len(self) + 1) // 2

    @cached_property
    def ends(self) -> np.ndarray:
        """Node n's branch is the nodes from n up to, but not including, `ends[n]`."""
        return branch_ends(self.right)

    @cached_property
    def parent(self) -> np.ndarray:
        """-1 for the root."""
        parent = np.full(len(self), -1)
        inner = np.flatnonzero(~self.is_leaf)
        parent[inner + 1] = parent[self.right[inner]] = inner
        return parent

    @cached_property
    def depth(self) -> np.ndarray:
        closed = np.cumsum(np.bincount(self.ends, minlength=len(self) + 1))[:-1]
        return np.arange(len(self)) - closed

    def marked(self, mark: int) -> np.ndarray:
        return np.zeros(len(self), bool) if self.marks is None else self.marks & mark > 0

    @cached_property
    def is_link(self) -> np.ndarray:
        return self.marked(LINK)

    @cached_property
    def takes_missing(self) -> np.ndarray:
        return self.marked(TAKES_MISSING)

    @cached_property
    def head(self) -> np.ndarray:
        """The parent as a reader sees it: the nearest ancestor that is no link."""
        head = self.parent.copy()
        while (linked := self.is_link[head] & (head >= 0)).any():
            head[linked] = self.parent[head[linked]]
        return head

    @cached_property
    def generation(self) -> np.ndarray:
        """The depth as a reader sees it."""
        return self.depth - self._covering(np.flatnonzero(self.is_link))

    def _covering(self, tops: np.ndarray) -> np.ndarray:
        """Per node, how many of `tops` are above it."""
        opened = np.bincount(tops + 1, minlength=len(self) + 1)
        return np.cumsum(opened - np.bincount(self.ends[tops], minlength=len(self) + 1))[:-1]

    def branches(self, node: int) -> list[int]:
        """The children as a reader sees them: two or more."""
        below = (self.branches(c) if self.is_link[c] else [c] for c in self.children(node))
        return [each for part in below for each in part]

    def forks(self, node: int) -> list[int]:
        """The node and its links, from the first branch's to the last's."""
        left, right = (self.forks(c) if self.is_link[c] else [] for c in self.children(node))
        return [*left, node, *right]

    def children(self, node: int) -> tuple[int, int]:
        return node + 1, int(self.right[node])

    def lineage(self, node: int) -> list[int]:
        """From the root down to the node."""
        path = [node]
        while path[-1] > 0:
            path.append(int(self.parent[path[-1]]))
        return path[::-1]

    def number(self, node: int) -> int:
        """As R numbers nodes: 1 for the root, 2n and 2n + 1 below n. Edits elsewhere keep it."""
        number = 1
        for step in self.lineage(node)[1:]:
            number = 2 * number + self.side(step)
        return number

    def find(self, number: int) -> int:
        """The node of that number or, if the tree stops short of it, the leaf on its way."""
        node = 0
        for bit in f"{number:b}"[1:]:
            if not self.is_leaf[node]:
                node = self.children(node)[int(bit)]
        return node

    def side(self, node: int) -> int:
        return LEFT if self.parent[node] == node - 1 else RIGHT

    def split(self, node: int) -> Record:
        return self.splits[self.nodes["first_split"][node]]

    def rivals(self, node: int) -> np.ndarray:
        first = self.nodes["first_split"][node] + 1
        return self.splits[first : first + self.nodes["rivals"][node]]

    def surrogates(self, node: int) -> np.ndarray:
        first = self.nodes["first_split"][node] + 1 + self.nodes["rivals"][node]
        return self.splits[first : first + self.nodes["surrogates"][node]]

    def levels_going(self, split: Record, side: int) -> np.ndarray:
        run = self.levels[split["first_level"] : split["first_level"] + split["level_count"]]
        return run[run & 1 == side] >> 1

    def leaves_of(self, values: np.ndarray, rows: np.ndarray | None = None) -> np.ndarray:
        """The leaf of each row of `values`, which is [column, row]."""
        rows = np.arange(values.shape[1]) if rows is None else rows
        return find_leaves(self.nodes, self.splits, self.levels, values, rows)

    def trace(self, values: np.ndarray, row: int) -> list[tuple[int, int]]:
        """A row's nodes, each with what sent it on: 0 the split, n a surrogate, -1 the majority."""
        return trace_row(self.nodes, self.splits, self.levels, values, row)

    def branch_sums(self, per_node: np.ndarray) -> np.ndarray:
        """Add up, for every node, what its whole branch holds."""
        sums = np.array(per_node)
        for depth in range(int(self.depth.max()) - 1, -1, -1):
            inner = np.flatnonzero((self.depth == depth) & ~self.is_leaf)
            sums[inner] += sums[inner + 1] + sums[self.right[inner]]
        return sums

    def surviving(self, collapse: np.ndarray) -> np.ndarray:
        """The nodes that remain when those marked in `collapse` become leaves."""
        return np.flatnonzero(self._covering(np.flatnonzero(collapse)) == 0)

    def collapsed(self, collapse: np.ndarray) -> "Tree":
        """A compact copy in which the nodes marked in `collapse` are leaves."""
        kept = self.surviving(collapse)
        nodes = self.nodes[kept]
        leaf = (collapse | self.is_leaf)[kept]
        nodes["right"] = np.where(leaf, NO_CHILD, np.searchsorted(kept, nodes["right"]))
        for field in ("rivals", "surrogates", "majority", "by_hand"):
            nodes[field][leaf] = 0
        counts = ~leaf + nodes["rivals"] + nodes["surrogates"]
        splits = self.splits[ranges(nodes["first_split"], counts)]
        nodes["first_split"] = np.cumsum(counts) - counts
        levels = self.levels[ranges(splits["first_level"], splits["level_count"])]
        splits["first_level"] = np.cumsum(splits["level_count"]) - splits["level_count"]
        marks = None if self.marks is None else self.marks[kept]
        return Tree(nodes, self.totals[kept], splits, levels, marks)

    def check(self, level_counts: list[int]) -> None:
        """Kernels trust these indices, so a tree from a file is checked before they see it."""
        nodes, splits = self.nodes, self.splits
        if not (
            (nodes.dtype, splits.dtype, self.levels.dtype) == (NODE, SPLIT, np.int32)
            and (nodes.ndim, self.totals.ndim, splits.ndim, self.levels.ndim) == (1, 2, 1, 1)
            and len(nodes) == len(self.totals) > 0
            and (
                self.marks is None
                or (self.marks.dtype, self.marks.shape) == (np.uint8, (len(nodes),))
            )
        ):
            raise ValueError("a tree's arrays have the wrong type")
        inner = np.flatnonzero(~self.is_leaf)
        runs = [
            nodes[field][inner].astype(int) for field in ("first_split", "rivals", "surrogates")
        ]
        level_runs = [splits[field].astype(int) for field in ("first_level", "level_count")]
        if not (
            np.all((inner + 1 < self.right[inner]) & (self.right[inner] < len(self)))
            and self.ends[0] == len(self)
            and not (self.is_link[0] or np.any(self.is_link & self.is_leaf))
            and np.array_equal(self.ends[inner + 1], self.right[inner])
            and all(np.all(run >= 0) for run in runs + level_runs)
            and np.all(sum(runs) < len(splits))
            and np.all(sum(level_runs) <= len(self.levels))
            and np.all((splits["column"] >= 0) & (splits["column"] < len(level_counts)))
            and np.all(splits["below"] >> 1 == 0)
            and np.all(
                self.levels[ranges(*level_runs)].view(np.uint32) >> 1
                < np.repeat(np.take(level_counts, splits["column"]), level_runs[1])
            )
        ):
            raise ValueError("a tree's arrays point outside themselves")

"""An ensemble's trees as parts of a program: nested conditions, or data for a loop to walk.

A tree that has several outputs is written once for each, without the splits that leave that one
unchanged. A member has no surrogates, so each split is a single test.
"""

import json
import sys
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from analysis.core.errors import InputError
from analysis.core.wording import counted
from analysis.models.program import MISSING, Program, Style
from analysis.models.protocol import Model
from analysis.prepare.expression import Apply, Constant, Expression, IfElse, Lookup, Ref, call
from analysis.tree.kernels.records import LEFT
from analysis.tree.nodes import Tree

_TREES_IN_A_SUM = 100  # databases limit the depth of an expression to 1,000
_LONGEST_PATH = 60  # in one expression, since the printers recurse
_LEVELS_LIKE_A_SPLIT = 100  # they take about as many characters
_LEAST_SIZE = 10  # so that the trees are not too many, since every hundred take a stage of a query


class Valued(NamedTuple):
    tree: Tree
    values: np.ndarray  # per node; only the leaves' matter

    def first_leaves(self) -> tuple[np.ndarray, np.ndarray]:
        """Per node, the value of its branch's first leaf, and whether another leaf's differs."""
        leaves = self.values[self.tree.is_leaf]
        changes = np.cumsum(np.diff(leaves, prepend=leaves[0]) != 0)
        before = np.append(0, np.cumsum(self.tree.is_leaf))
        return leaves[before[:-1]], changes[before[self.tree.ends] - 1] > changes[before[:-1]]

    def size(self) -> float:
        """In splits."""
        splits = self.tree.splits[self.tree.nodes["first_split"][self.first_leaves()[1]]]
        by_level = splits[splits["level_count"] > 0]
        last_codes = self.tree.levels[by_level["first_level"] + by_level["level_count"] - 1] >> 1
        return max(len(splits) + int(last_codes.sum()) / _LEVELS_LIKE_A_SPLIT, _LEAST_SIZE)


def refuse_if_too_large(name: str, size: float, style: Style, advice: str) -> None:
    if size > style.most_splits:
        raise InputError(
            f"{name} counts as {counted(round(size), 'split')}, and {style.language} takes up to "
            f"{style.most_splits:,}. {advice}{style.alternative}"
        )


def _steps(valued: Valued, places: dict[int, int]) -> list[Any]:
    """The table that `Walk` describes. `places` gathers the predictors that it reads."""
    (values, varies), tree = valued.first_leaves(), valued.tree
    inner = np.flatnonzero(varies)
    ways = values.astype(object)
    ways[inner] = range(1, len(inner) + 1)
    splits, majority = tree.splits[tree.nodes["first_split"][inner]], tree.nodes["majority"][inner]
    sides = np.array([inner + 1, tree.right[inner]])
    if_so, if_not = ways[np.where(majority == LEFT, sides[::-1], sides)].tolist()
    signs = np.where(splits["below"] == majority, ">=", "<").tolist()
    # A cut at infinity parts the missing values from the rest.
    operands = np.clip(splits["cut"], -sys.float_info.max, sys.float_info.max).tolist()
    firsts, counts, levels = splits["first_level"], splits["level_count"], tree.levels.tolist()
    for at in np.flatnonzero(counts).tolist():
        run, usual = levels[firsts[at] : firsts[at] + counts[at]], int(majority[at])
        codes = {entry >> 1 for entry in run if entry & 1 != usual}
        marks = ("01"[code in codes] for code in range(max(codes, default=0) + 1))
        signs[at], operands[at] = "marked_in", "".join(marks)
    columns = [places.setdefault(column, len(places)) for column in splits["column"].tolist()]
    return [ways[0], *zip(columns, signs, operands, if_so, if_not, strict=True)]


class TreeWriter:
    def __init__(self, program: Program, model: Model, values: Sequence[Ref], style: Style) -> None:
        self._program, self._style, self._values = program, style, list(values)
        for at, each in enumerate(model.predictors):
            if each.levels:
                codes = tuple((level, float(code)) for code, level in enumerate(each.levels))
                code = Lookup(values[at], codes, MISSING)
                self._values[at] = program.assign(f"code of {each.name}", code)

    def _conditions(self, valued: Valued) -> Expression:
        """The shorter branch is the nested one, and the longer goes on in the same CASE."""
        steps = _steps(valued, places := dict[int, int]())
        values, sizes = [self._values[at] for at in places], [0] * len(steps)
        for at in range(len(steps) - 1, 0, -1):
            sizes[at] = 1 + sum(sizes[way] for way in steps[at][3:] if isinstance(way, int))

        def branch(way: int | float, nesting: int, path: int) -> Expression:
            if isinstance(way, float):
                return Constant(way)
            if nesting == self._style.deepest or path == _LONGEST_PATH:
                return self._program.assign_lowered("branch", branch(way, 0, 0))
            place, sign, operand, *ways = steps[way]
            so, other = (sizes[each] if isinstance(each, int) else 0 for each in ways)
            test = call("coalesce", Apply(sign, (values[place], Constant(operand))), 0.0)
            if so > other:
                test, ways = call("=", test, 0.0), ways[::-1]
            nested = branch(ways[0], nesting + 1, path + 1)
            return IfElse(test, nested, branch(ways[1], nesting, path + 1))

        return branch(steps[0], 0, 0)

    def total(self, title: str, trees: Iterable[Valued]) -> Ref:
        """They are added in the app's order, so that a tied vote is rounded the same way."""
        if self._style.has_loops:
            places, tables = dict[int, int](), []
            for each in trees:
                self._style.check()
                tables.append(json.dumps(_steps(each, places), separators=(",", ":")))
            return self._program.walk(title, [self._values[at] for at in places], tables)
        parts: list[Expression] = []
        for each in trees:
            self._style.check()
            if len(parts) == _TREES_IN_A_SUM:
                parts = [self._program.assign_lowered(title, Apply("+", tuple(parts)))]
            tree = self._conditions(each)
            parts.append(
                self._program.assign_lowered("tree", tree) if self._style.is_wide else tree
            )
        return self._program.assign_lowered(title, Apply("+", tuple(parts or [Constant(0.0)])))

"""LightGBM's trees as our own, so that a saved model needs no LightGBM."""

import math
from typing import Any

import numpy as np

from analysis.tree.kernels.records import LEFT, NO_CHILD, NODE, RIGHT, SPLIT
from analysis.tree.nodes import MOST_LISTED_LEVELS, Tree

# LightGBM cuts next to zero at ±1e-35, and writes an infinite cut as 1e300.
_NEAR_ZERO, _ENDLESS = 1.1e-35, 1e300


class TreeConverter:
    def __init__(self, values: np.ndarray, level_counts: list[int], unit: float) -> None:
        """`values` are the training rows', and `unit` multiplies every leaf."""
        self._values, self._level_counts, self._unit = values, level_counts, unit
        self._zero_cuts: dict[tuple[int, float], float] = {}

    def _shortened(self, value: float) -> float:
        """A leaf is kept as rows × value. With room for that product, equal leaves stay equal.

        Otherwise the last digit could break a monotone constraint.
        """
        (fraction, exponent), bits = math.frexp(value), 53 - self._values.shape[1].bit_length()
        return math.ldexp(round(math.ldexp(fraction, bits)), exponent - bits)

    def _cut(self, column: int, threshold: float) -> float:
        """LightGBM sends a value at the threshold left, and our cuts send it right."""
        if abs(threshold) > _NEAR_ZERO:
            return math.inf if threshold >= _ENDLESS else math.nextafter(threshold, math.inf)
        if (column, threshold) not in self._zero_cuts:
            values = self._values[column]
            low = values[values <= threshold].max(initial=-_ENDLESS)
            high = values[values > threshold].min(initial=_ENDLESS)
            self._zero_cuts[column, threshold] = low / 2 + high / 2
        return self._zero_cuts[column, threshold]

    def _levels(self, column: int, threshold: str) -> list[int]:
        left, count = {int(code) for code in threshold.split("||")}, self._level_counts[column]
        listed = range(count) if count <= MOST_LISTED_LEVELS else sorted(left)
        return [2 * code + (LEFT if code in left else RIGHT) for code in listed]

    def convert(self, root: dict[str, Any]) -> Tree:
        """A node's mean is that of its rows' leaves, and its risk the gain of its branch."""
        nodes: list[Any] = []
        totals: list[Any] = []
        splits: list[Any] = []
        levels: list[int] = []

        def visit(node: dict[str, Any]) -> tuple[int, float, float]:
            index, first_split = len(nodes), len(splits)
            nodes.append(None)
            totals.append(None)
            right, majority, gains = NO_CHILD, LEFT, 0.0
            if "leaf_value" in node:
                rows = max(node.get("leaf_count", 0), 1)
                total = rows * self._shortened(node["leaf_value"] * self._unit)
            else:
                column, by_level = node["split_feature"], node["decision_type"] == "=="
                own = self._levels(column, node["threshold"]) if by_level else []
                cut = math.nan if by_level else self._cut(column, node["threshold"])
                gain = node["split_gain"] * self._unit**2
                splits.append((cut, gain, 0.0, column, len(levels), len(own), LEFT))
                levels.extend(own)
                left_rows, left_total, left_gains = visit(node["left_child"])
                right = len(nodes)
                rows, total, gains = visit(node["right_child"])
                if by_level:
                    majority = RIGHT
                elif node["missing_type"] == "NaN":
                    majority = LEFT if node["default_left"] else RIGHT
                else:  # training had no missing value here, and LightGBM would take one as zero
                    majority = LEFT if left_rows >= rows else RIGHT
                rows, total, gains = rows + left_rows, total + left_total, gains + left_gains + gain
            nodes[index] = (right, rows, rows, gains, first_split, 0, 0, majority, False)
            totals[index] = (rows, total)
            return rows, total, gains

        visit(root)
        return Tree(
            np.array(nodes, NODE),
            np.array(totals, float),
            np.array(splits, SPLIT),
            np.array(levels, np.int32),
        )

"""A tree's split as a person names it: by its column and its values."""

from collections.abc import Hashable, Iterable
from dataclasses import KW_ONLY, dataclass
from numbers import Real
from typing import Any

import pandas as pd

from analysis.api.arguments import label, several
from analysis.core.errors import InputError
from analysis.core.wording import quoted, suggestion
from analysis.data.reading.frames import column_name
from analysis.data.table import Kind
from analysis.models.protocol import Model, Splits
from analysis.prepare.encoding import Predictor, as_days
from analysis.tree.profile import Division


@dataclass(frozen=True)
class Split:
    """Of node 1, the root, or of a node 2n or 2n + 1 to the left or right under node n.

    A number, a date or an ordered category goes left if it is `below` that value. Other categories
    go `left` or `right` by their levels, and `right` is by default all the rest.
    """

    node: int
    column: Hashable
    _: KW_ONLY
    below: Any = None
    left: Iterable[Any] | None = None
    right: Iterable[Any] | None = None


def _code(predictor: Predictor, value: object) -> int:
    level = label(value, predictor.levels)
    if level not in predictor.levels:
        hint = suggestion(level, predictor.levels)
        raise InputError(f"{quoted(predictor.name)} has no level {quoted(level)}.{hint}")
    return predictor.levels.index(level)


def _cut(predictor: Predictor, below: Any) -> float:
    if predictor.kind is Kind.CATEGORY:
        return _code(predictor, below) - 0.5
    try:
        if predictor.kind is Kind.DATE and not isinstance(below, Real):
            return float(as_days(pd.Timestamp(below).to_numpy().astype("M8[ms]")))
        return float(below)
    except (TypeError, ValueError) as error:
        unfit = f"{quoted(predictor.name)} is a {predictor.kind}, and {below!r} is not."
        raise InputError(unfit) from error


def _division(split: Split, model: Model) -> Division:
    name, names = column_name(split.column), [each.name for each in model.predictors]
    if name not in names:
        raise InputError(f"{quoted(name)} is not among the predictors.{suggestion(name, names)}")
    predictor = model.predictors[column := names.index(name)]
    if not predictor.splits_by_subset:
        if split.below is None or split.left is not None or split.right is not None:
            raise InputError(f"{quoted(name)} has an order, so split it with below= alone.")
        return Division(column, _cut(predictor, split.below))
    if split.left is None or split.below is not None:
        raise InputError(f"The levels of {quoted(name)} have no order, so split it with left=.")
    left = {_code(predictor, each) for each in several(split.left)}
    right = set(range(len(predictor.levels))) - left
    if split.right is not None:
        right = {_code(predictor, each) for each in several(split.right)}
    if left & right:
        raise InputError(f"{quoted(predictor.levels[min(left & right)])} cannot go both ways.")
    return Division(column, left=tuple(sorted(left)), right=tuple(sorted(right)))


def divisions(splits: Iterable[Split], model: Model) -> Splits:
    found: dict[int, Division] = {}
    for split in sorted(splits, key=lambda each: each.node):
        if split.node in found:
            raise InputError(f"Node {split.node} is split twice.")
        if split.node != 1 and split.node // 2 not in found:
            raise InputError(f"There is no node {split.node}, since none above it is split.")
        found[split.node] = _division(split, model)
    return list(found.items())

"""A tree's split as a person names it: by its column and its values."""

from collections.abc import Hashable, Iterable
from dataclasses import KW_ONLY, dataclass, replace
from itertools import combinations
from numbers import Real
from typing import Any, Literal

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

    For more branches, give a list as `below`, or `groups` of levels. `missing` is "apart" for a
    branch of their own, or the branch that takes them, counted from 1.
    """

    node: int
    column: Hashable
    _: KW_ONLY
    below: Any = None
    left: Iterable[Any] | None = None
    right: Iterable[Any] | None = None
    groups: Iterable[Iterable[Any]] | None = None
    missing: int | Literal["apart"] | None = None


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


def _by_levels(split: Split, predictor: Predictor, column: int) -> Division:
    name = quoted(predictor.name)
    if split.below is not None or (split.left is None) == (split.groups is None):
        raise InputError(f"The levels of {name} have no order, so split it with left= or groups=.")
    given = [split.left, split.right] if split.groups is None else several(split.groups)
    groups = [{_code(predictor, x) for x in several(own)} for own in given if own is not None]
    if split.groups is None and split.right is None:
        groups.append(set(range(len(predictor.levels))) - groups[0])
    for one, other in combinations(groups, 2):
        if one & other:
            raise InputError(f"{quoted(predictor.levels[min(one & other)])} cannot go both ways.")
    return Division.into(column, filter(None, groups))


def _division(split: Split, model: Model) -> Division:
    name, names = column_name(split.column), [each.name for each in model.predictors]
    if name not in names:
        raise InputError(f"{quoted(name)} is not among the predictors.{suggestion(name, names)}")
    predictor = model.predictors[column := names.index(name)]
    has_levels = any(each is not None for each in (split.left, split.right, split.groups))
    if split.below is None and not has_levels and split.missing == "apart":
        division = Division(column)
    elif predictor.splits_by_subset:
        division = _by_levels(split, predictor, column)
    elif split.below is None or has_levels:
        raise InputError(f"{quoted(name)} has an order, so split it with below= alone.")
    else:
        division = Division.at(column, (_cut(predictor, each) for each in several(split.below)))
    branches = {None: None, "apart": division.ways} | {at + 1: at for at in range(division.ways)}
    if split.missing not in branches:
        raise InputError(f"missing must be 'apart' or a branch from 1 to {division.ways}.")
    return replace(division, missing=branches[split.missing])


def divisions(splits: Iterable[Split], model: Model) -> Splits:
    found: dict[int, Division] = {}
    for split in sorted(splits, key=lambda each: each.node):
        if split.node in found:
            raise InputError(f"Node {split.node} is split twice.")
        found[split.node] = _division(split, model)
    return list(found.items())

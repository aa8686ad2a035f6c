"""The members of each level that the recipe, or the model, has made of others."""

from collections.abc import Iterator

import numpy as np

from analysis.data.table import Column, Kind, Table
from analysis.models.protocol import Model
from analysis.prepare.encoding import Predictor
from analysis.prepare.recipe import apply_recipe, trace_back


def _origins(model: Model, predictor: Predictor) -> tuple[tuple[str, ...], Column]:
    """The earliest levels that alone decide the predictor, and what the recipe makes of each."""
    steps, raw = trace_back(model.recipe, [predictor.name])
    source = model.source
    table = Table(tuple(source[x] if source else model.inputs[x].empty(x) for x in sorted(raw)))
    for at, step in enumerate(steps):
        later, names = trace_back(steps[at:], [predictor.name])
        if len(names) == 1 and (column := table[names.pop()]).coded and column.levels:
            every = Table((_each_level(column.name, column.levels),))
            return column.levels, apply_recipe(later, every)[predictor.name]
        table = apply_recipe((step,), table)
    return predictor.seen_levels, _each_level(predictor.name, predictor.seen_levels)


def _each_level(name: str, levels: tuple[str, ...]) -> Column:
    return Column(name, Kind.CATEGORY, np.arange(len(levels), dtype=np.int32), levels)


def group_members(model: Model) -> Iterator[tuple[str, str, str]]:
    """The predictor, the group and the member. A level that stands for itself is no group."""
    for predictor in (each for each in model.predictors if each.levels):
        levels, made = _origins(model, predictor)
        members: dict[str, list[str]] = {level: [] for level in predictor.levels}
        for level, code in zip(levels, predictor.encode(made).tolist(), strict=True):
            if not np.isnan(code):
                members[predictor.levels[int(code)]].append(level)
        for group, own in members.items():
            if own != [group]:
                yield from ((predictor.name, group, level) for level in own)

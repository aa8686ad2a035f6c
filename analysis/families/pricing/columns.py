"""The columns that two models have in common, from which each goes on by its own steps."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from analysis.data.table import Column
from analysis.families.pricing.fitted import Side
from analysis.models.protocol import Model
from analysis.prepare.encoding import POOL, Predictor, learn_predictor
from analysis.prepare.recipe import Recipe, trace_back
from analysis.prepare.step import Step


def unprepared(model: Model) -> Side:
    return Side(model, trace_back(model.recipe, [each.name for each in model.predictors])[0])


def needs(side: Side) -> list[str]:
    """The columns that its steps start from, in the order of its predictors."""
    own = (sorted(trace_back(side.steps, [each.name])[1]) for each in side.model.predictors)
    return list(dict.fromkeys(name for names in own for name in names))


def _after(side: Side, step: Step) -> Side | None:
    """Once that step has been run for it. None if that would change what it sees."""
    changed = {*step.writes, *step.removes}
    if step not in side.steps:
        return None if changed.intersection(needs(side)) else side
    at = side.steps.index(step)
    if step.learns or any(
        changed.intersection(each.reads + each.writes) or set(step.reads) & set(each.writes)
        for each in side.steps[:at]
    ):
        return None
    return replace(side, steps=side.steps[:at] + side.steps[at + 1 :])


def shared_steps(sides: Sequence[Side], first: Iterable[Step]) -> tuple[Recipe, list[Side]]:
    """Of `first` and of the sides' steps, those that can be run once for both.

    One that learns is not among them: each side has learned it from its own rows.
    """
    shared: list[Step] = []
    for step in dict.fromkeys([*first, *(step for side in sides for step in side.steps)]):
        if len(after := [x for side in sides if (x := _after(side, step))]) == len(sides):
            shared, sides = [*shared, step], after
    return tuple(shared), list(sides)


def shared_predictor(column: Column, rows: np.ndarray, sides: Sequence[Side]) -> Predictor:
    """It keeps apart all that either side does, which may be an unseen level and a missing one."""
    predictor = learn_predictor(column, rows)
    if not column.coded:
        return predictor
    own = [x for side in sides for x in side.model.predictors if x.name == column.name]
    if any(column.name in step.reads for side in sides for step in side.steps):
        apart = set(column.levels)
    elif any(each.pooled for each in own):
        apart = {level for each in own for level in each.levels}
    else:
        return predictor
    levels = [level for level in column.levels if level in apart - {POOL}]
    pooled = tuple(level for level in predictor.levels if level not in apart)
    return replace(predictor, levels=(*levels, POOL), pooled=pooled or (POOL,))

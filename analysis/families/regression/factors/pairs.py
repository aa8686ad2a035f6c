"""Carrying an edit of one predictor into the pairs that it is in, which would otherwise undo it."""

from dataclasses import replace

import numpy as np

from analysis.families.regression.factors.tabulating import Factors, key_of, with_table
from analysis.families.regression.form import LinearForm
from analysis.families.regression.tables import Axis, FactorTable, Key


def pairs_with(form: LinearForm, at: int) -> list[Key]:
    """Those that have some effect."""
    keys = {table.key for table in form.tables if table.values.any()}
    keys |= {key_of(term.bases) for term in form.terms} - {table.key for table in form.tables}
    return sorted(key for key in keys if len(key) == 2 and at in key)


def without_pairs(study: Factors, form: LinearForm, at: int) -> LinearForm:
    for key in pairs_with(form, at):
        old = study.table(form, key)
        form = with_table(form, FactorTable(old.axes, np.zeros_like(old.values)))
    return form


def _varies(cells: np.ndarray, other: np.ndarray, count: int) -> np.ndarray:
    """Per cell, whether its values lie in more than one of the other cells."""
    return np.bincount(np.unique([cells, other], axis=1)[0], minlength=count) > 1


def _joined_axis(own: Axis, main: Axis, joined: np.ndarray, x: np.ndarray) -> Axis:
    """A pair's, in which each joined cell of the main factor is one cell."""
    if own.groups:
        labels = np.where(joined[main.cells(x)], own.size + main.cells(x), own.cells(x)).tolist()
        order = list(dict.fromkeys(labels[:-1]))
        groups = tuple(tuple(np.flatnonzero(np.equal(labels[:-1], k)).tolist()) for k in order)
        missing = order.index(labels[-1]) if labels[-1] in order else None
        return Axis(own.predictor, groups=groups, missing=missing)
    cuts = {cut for cut in own.cuts if not joined[main.cells(np.array(cut))]}
    cuts |= {cut for at, cut in enumerate(main.cuts) if joined[at] or joined[at + 1]}
    new, leader = Axis(own.predictor, tuple(sorted(cuts))), main if joined[main.gap] else own
    if leader.missing is None:
        return new
    return replace(new, missing=int(new.cells(np.array([-np.inf, *leader.cuts]))[leader.missing]))


def with_pairs_regrouped(study: Factors, form: LinearForm, old: Axis, new: Axis) -> LinearForm:
    """What the new bands or groups join gets one value in each pair too: its mean, by volume."""
    at, tables = new.predictor, [x for x in form.tables if len(x.key) == 2]
    if not (tables := [table for table in tables if at in table.key]):
        return form
    x, volume = study.spread(at)
    if levels := len(study.predictors[at].levels):
        x, volume = np.arange(levels), np.bincount(x.astype(np.intp), volume, levels)
    x, volume = np.append(x, np.nan), np.append(volume, 0) + 1e-12 * volume.sum()
    is_new = _varies(new.cells(x), old.cells(x), new.size)
    for table in tables:
        side = table.key.index(at)
        own, values = table.axes[side], np.moveaxis(table.values, side, 0)
        if (joined := is_new & _varies(new.cells(x), own.cells(x), new.size)).any():
            axis = _joined_axis(own, new, joined, x)
            weights = np.zeros((axis.size, own.size))
            weights[np.arange(axis.size), own.cells(study.centres(axis))] = 1e-3 * volume.min()
            np.add.at(weights, (axis.cells(x), own.cells(x)), volume)
            means = np.moveaxis(weights @ values / weights.sum(1, keepdims=True), 0, side)
            axes = (table.axes[0], axis) if side else (axis, table.axes[1])
            form = with_table(form, FactorTable(axes, np.ascontiguousarray(means)))
    return form

"""A tree seen along two predictors: its cuts, its predictions, and the rows as points."""

from dataclasses import dataclass

import numpy as np

from analysis.explain.plane import MOST_POINTS, Plane, as_points, bounds_of, centres_of
from analysis.families.tree.fitted import FittedTree
from analysis.families.tree.study import TreeStudy
from analysis.prepare.partition import Part
from analysis.tree.kernels.records import LEFT, RIGHT
from analysis.tree.rules import condition

GRID = 240

Spans = list[tuple[float, float]]  # along one axis; a level n spans n ± 0.5


@dataclass(frozen=True, eq=False)
class Regions(Plane):
    """Under a split on a third predictor, the shading is the average of its sides."""

    # Line segments as pairs of points: cuts for all rows there, and cuts for only some of them.
    cuts: np.ndarray
    partial_cuts: np.ndarray
    spans: dict[int, tuple[Spans, Spans]]  # each node's extent along x and y
    reached: list[int]  # the nodes that these two predictors alone lead to, and no further
    leaves: np.ndarray

    def node_at(self, x: float, y: float) -> int | None:
        def holds(spans: Spans, value: float) -> bool:
            return any(low <= value <= high for low, high in spans)

        return next((n for n in self.reached if all(map(holds, self.spans[n], (x, y)))), None)


def _narrowed(study: TreeStudy, node: int, side: int, spans: Spans) -> Spans:
    met = condition(study.tree, study.predictors, study.tree.split(node), side)
    allowed = [(met.low, met.high)]
    if met.levels is not None:
        steps = np.diff(
            np.isin(np.arange(-1, len(met.predictor.levels) + 1), met.levels).astype(int)
        )
        allowed = list(
            zip(np.flatnonzero(steps > 0) - 0.5, np.flatnonzero(steps < 0) - 0.5, strict=True)
        )
    overlaps = ((max(a, low), min(b, high)) for a, b in spans for low, high in allowed)
    return [(low, high) for low, high in overlaps if low < high]


def regions(study: TreeStudy, fitted: FittedTree, columns: tuple[int, int]) -> Regions:
    tree, estimates = study.tree, study.grown.estimates
    train, predictors = study.scored[Part.TRAIN], [study.predictors[at] for at in columns]
    values = study.values[list(columns)][:, train.rows]
    bounds = tuple(map(bounds_of, predictors, values))
    centres = [centres_of(each, GRID) for each in bounds]
    shading, cover = np.zeros((GRID, GRID, *estimates.shape[1:])), np.zeros((GRID, GRID))
    spans = {0: ([bounds[0]], [bounds[1]])}
    share, reached = {0: 1.0}, []
    lines: dict[bool, list[tuple[float, ...]]] = {True: [], False: []}
    for node in fitted.nodes.tolist():
        column = -1 if fitted.is_leaf[node] else int(tree.split(node)["column"])
        if share[node] == 1 and column not in columns and not tree.is_link[node]:
            reached.append(node)
        if fitted.is_leaf[node]:
            for along_x in spans[node][0]:
                for along_y in spans[node][1]:
                    cells = tuple(
                        slice(*np.searchsorted(centre, span))
                        for centre, span in zip(centres, (along_x, along_y), strict=True)
                    )
                    shading[cells] += share[node] * estimates[node]
                    cover[cells] += share[node]
            continue
        children = tree.children(node)
        if column not in columns:
            for child in children:
                spans[child] = spans[node]
                share[child] = (
                    share[node] * tree.nodes["weight"][child] / tree.nodes["weight"][node]
                )
            continue
        axis = columns.index(column)
        across = spans[node][1 - axis]
        halves = [_narrowed(study, node, side, spans[node][axis]) for side in (LEFT, RIGHT)]
        for child, half in zip(children, halves, strict=True):
            spans[child], share[child] = (across, half) if axis else (half, across), share[node]
        for at in set(np.ravel(halves[0])) & set(np.ravel(halves[1])):
            for low, high in across:
                lines[share[node] == 1].append((low, at, high, at) if axis else (at, low, at, high))
    cover[cover == 0] = np.nan  # a level that no row of that region had
    shading /= cover.reshape(cover.shape + (1,) * (shading.ndim - 2))
    sample = np.random.default_rng(0).permutation(len(train.rows))[:MOST_POINTS]
    points, complete = as_points(predictors, values[:, sample])
    sample = sample[complete]
    response = train.target.response[sample] / train.target.exposure[sample]
    cuts, partial = (np.reshape(lines[whole], (-1, 2)) for whole in (True, False))
    return Regions(
        columns,
        bounds,
        shading,
        points,
        response,
        cuts,
        partial,
        spans,
        reached,
        train.scores[sample],
    )

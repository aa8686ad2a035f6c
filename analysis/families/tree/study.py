"""A grown tree together with the rows that it was fitted to and held out from."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from analysis.core.progress import Progress
from analysis.data.table import Kind, Table
from analysis.data.target import Target
from analysis.evaluate.assessment import Scored, ScoredPart, score_parts
from analysis.families.tree.chance import chance_of_difference
from analysis.families.tree.fitted import GrownTree, tree_of
from analysis.families.tree.fitting import rank
from analysis.models.protocol import Model
from analysis.prepare.encoding import Predictor
from analysis.prepare.partition import Part
from analysis.tree.held_out import node_losses, node_totals, subtree_losses
from analysis.tree.kernels.records import Predictors
from analysis.tree.nodes import Tree
from analysis.tree.objectives import Method, Objective
from analysis.tree.pruning import TIE
from analysis.tree.short_cuts import with_short_cuts

DISTRIBUTION_BINS = 20
# A category with this many levels in a node has enough subsets to fit noise.
MANY_LEVELS = 8
# Its split is flagged when held-out rows gain less than this share of what training rows gain.
KEPT_GAIN = 1 / 3
LEAST_HELD_OUT_ROWS = 20


@dataclass(frozen=True, eq=False)
class NodeFigures:
    """One part's rows in every node."""

    part: Part
    rows: np.ndarray
    totals: np.ndarray  # as in the tree
    estimates: np.ndarray  # NaN in a node without rows
    distribution: np.ndarray | None  # [node, bin] of a numeric target


@dataclass(frozen=True, eq=False)
class NodeRows:
    """A node's training rows, ready for the kernels."""

    values: np.ndarray
    target: np.ndarray  # the kernel target
    rows: np.ndarray  # of the table
    observed: Target


@dataclass(frozen=True, eq=False)
class Reading:
    """What the rows add to the telling of a tree."""

    tree: Tree  # with short cuts
    outside_rule: np.ndarray  # per node, its training rows that lack a value which its rule needs


def _outside_rule(tree: Tree, values: np.ndarray, train: ScoredPart) -> np.ndarray:
    """A row is outside the rules of all nodes below the first split whose value it lacks."""
    has_gap = np.isnan(values).any(axis=0)[train.rows]
    rows, leaves = train.rows[has_gap], train.scores[has_gap].astype(int)
    node, first = leaves.copy(), np.full(len(rows), -1)
    while len(below := np.flatnonzero(node)):
        above = tree.head[node[below]]
        column = tree.splits["column"][tree.nodes["first_split"][above]]
        lacks = np.isnan(values[column, rows[below]]) & ~tree.takes_missing[node[below]]
        first[below[lacks]], node[below] = above[lacks], above
    arrived, left = (np.bincount(x[first >= 0], minlength=len(tree)) for x in (leaves, first))
    return tree.branch_sums(arrived) - tree.branch_sums(left)


@dataclass(frozen=True, eq=False)
class TreeStudy:
    model: Model  # at whatever pruning it then had
    source: Table
    grown: GrownTree
    predictors: tuple[Predictor, ...]
    values: np.ndarray  # [predictor, row] for the whole table
    scored: Scored
    train: NodeFigures
    held_out: NodeFigures | None  # the validation rows, or without any the test rows

    @property
    def tree(self) -> Tree:
        return self.grown.tree

    def under(self, part: ScoredPart, node: int) -> np.ndarray:
        return np.flatnonzero((part.scores >= node) & (part.scores < self.tree.ends[node]))

    def rows_in(self, node: int) -> np.ndarray:
        """The table's rows that reach a node, of every part."""
        reached = np.zeros(self.values.shape[1], bool)
        for part in self.scored.values():
            reached[part.rows[self.under(part, node)]] = True
        return np.flatnonzero(reached)

    def training_rows(self, node: int) -> NodeRows:
        train = self.scored[Part.TRAIN]
        under = self.under(train, node)
        rows, observed = train.rows[under], train.target.take(under)
        target = self.grown.objective.kernel_target(observed, self.tree.totals[0])
        return NodeRows(self.values.take(rows, axis=1), target, rows, observed)

    @cached_property
    def reading(self) -> Reading:
        is_number = np.array([each.kind is Kind.NUMBER for each in self.predictors], bool)
        rows = np.concatenate([part.rows for part in self.scored.values()])
        train = self.scored[Part.TRAIN]
        tree = with_short_cuts(self.tree, self.values, rows, train.rows, is_number)
        return Reading(tree, _outside_rule(self.tree, self.values, train))

    def ranked(self, rows: NodeRows, progress: Progress) -> Predictors:
        return rank(self.predictors, rows.values, progress)

    def _losses(self, part: Part, objective: Objective) -> np.ndarray:
        rows = self.scored[part]
        scale = objective.class_scale if part is Part.TRAIN else self.grown.held_out_scale
        return node_losses(self.tree, objective, rows.scores, rows.target, scale)

    def subtree_risks(self, part: Part, objective: Objective) -> np.ndarray:
        sequence, losses = self.grown.sequence, self._losses(part, objective)
        return subtree_losses(self.tree, losses, sequence.entry_step, len(sequence))[:, 0]

    @cached_property
    def validation_error(self) -> np.ndarray | None:
        """Per subtree, relative to the root's on the same rows."""
        if Part.VALIDATION not in self.scored:
            return None
        risks = self.subtree_risks(Part.VALIDATION, self.grown.objective)
        return risks / (risks[0] or 1.0)

    @property
    def best_on_validation(self) -> int | None:
        """Of subtrees that do equally well, the smallest."""
        error = self.validation_error
        return None if error is None else int(np.argmax(error <= error.min() + TIE))

    @cached_property
    def chance(self) -> np.ndarray:
        """Per node: the p-value of the difference between its training and held-out rows."""
        if self.held_out is None:
            return np.full(len(self.tree), np.nan)
        parts = (self.scored[Part.TRAIN], self.scored[self.held_out.part])
        totals = (self.train.totals, self.held_out.totals)
        if self.grown.correction is not None:  # training rows may be a sample of each class
            scale = self.grown.held_out_scale
            totals = (
                totals[0] * self.grown.objective.class_scale / (scale + (scale == 0)),
                totals[1],
            )
        return chance_of_difference(self.tree, self.grown.objective.spec.method, parts, totals)

    @cached_property
    def overfitted_levels(self) -> dict[int, float]:
        """Splits on many levels that do not hold up, with the share of their gain that does."""
        tree, inner = self.tree, np.flatnonzero(~self.tree.is_leaf)
        inner = inner[tree.splits["level_count"][tree.nodes["first_split"][inner]] >= MANY_LEVELS]
        if self.held_out is None or len(inner) == 0:
            return {}
        is_binary = ~(
            tree.is_link[inner] | tree.is_link[inner + 1] | tree.is_link[tree.right[inner]]
        )
        inner = inner[is_binary & (self.held_out.rows[inner] >= LEAST_HELD_OUT_ROWS)]
        # Misclassification is too coarse to measure a gain, so classes use the Brier score.
        objective = self.grown.objective
        objective = replace(objective, spec=replace(objective.spec, brier=True))

        def gain_per_row(figures: NodeFigures) -> np.ndarray:
            loss = self._losses(figures.part, objective)[:, 0]
            return (loss[inner] - loss[inner + 1] - loss[tree.right[inner]]) / figures.rows[inner]

        gains = zip(inner, gain_per_row(self.train), gain_per_row(self.held_out), strict=True)
        return {
            int(node): float(later / first)
            for node, first, later in gains
            if first > 0 and later < KEPT_GAIN * first
        }


def _bin_edges(target: Target, method: Method) -> np.ndarray:
    """Outliers join the end bins, so that they do not flatten every picture."""
    if method is not Method.MEAN:
        return np.zeros(0)
    low, high = np.quantile(target.response, [0.005, 0.995])
    if low == high:
        low, high = target.response.min(), target.response.max()
    return np.linspace(low, high, DISTRIBUTION_BINS + 1)


def _figures(grown: GrownTree, part: Part, rows: ScoredPart, edges: np.ndarray) -> NodeFigures:
    tree, objective, leaves = grown.tree, grown.objective, rows.scores.astype(int)
    totals, distribution = node_totals(tree, objective, leaves, rows.target), None
    if len(edges):
        cells = leaves * DISTRIBUTION_BINS + np.searchsorted(
            edges[1:-1], rows.target.response, "right"
        )
        sums = np.bincount(cells, rows.target.weight, len(tree) * DISTRIBUTION_BINS)
        distribution = tree.branch_sums(sums.reshape(len(tree), -1))
    estimates = grown.estimates if part is Part.TRAIN else grown.observed(totals)
    counts = tree.branch_sums(np.bincount(leaves, minlength=len(tree)))
    return NodeFigures(part, counts, totals, estimates, distribution)


def training_figures(grown: GrownTree) -> NodeFigures:
    """What the tree itself records, which needs no rows."""
    return NodeFigures(
        Part.TRAIN, grown.tree.nodes["rows"], grown.tree.totals, grown.estimates, None
    )


def study_tree(
    model: Model, source: Table, scored: Scored | None = None, with_checks: bool = True
) -> TreeStudy:
    """Everything that pruning reads is worked out here, so that a pruning step is a look-up."""
    scored = scored or score_parts(model, source)
    grown, values, train = tree_of(model).grown, model.values(source), scored[Part.TRAIN]
    if not np.array_equal(train.rows, model.rows):
        used = np.searchsorted(train.rows, model.rows)
        train = ScoredPart(train.rows[used], train.target.take(used), train.scores[used])
    edges = _bin_edges(train.target, grown.objective.spec.method)
    held = next((part for part in (Part.VALIDATION, Part.TEST) if part in scored), None)
    study = TreeStudy(
        model,
        source,
        grown,
        model.predictors,
        values,
        scored | {Part.TRAIN: train},
        _figures(grown, Part.TRAIN, train, edges),
        None if held is None else _figures(grown, held, scored[held], edges),
    )
    for slow in (
        ("validation_error", "chance", "overfitted_levels", "reading") if with_checks else ()
    ):
        getattr(study, slow)
    return study

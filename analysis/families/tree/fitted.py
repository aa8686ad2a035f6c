"""The single decision tree: the whole of it, and the subtree in use."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from analysis.core.errors import InputError
from analysis.core.progress import Progress
from analysis.core.settings import Value, Values
from analysis.core.wording import counted, quoted
from analysis.data.table import Column, category_column
from analysis.explain import shapley
from analysis.models.protocol import Cells, Decomposition, Fitted, Model, correct
from analysis.models.training import Outcome
from analysis.prepare.encoding import Predictor
from analysis.tree.cross_validation import CrossValidation
from analysis.tree.growing import Limits
from analysis.tree.importance import importance
from analysis.tree.labels import Label
from analysis.tree.nodes import Tree
from analysis.tree.objectives import Objective
from analysis.tree.pruning import Sequence, pruning_sequence
from analysis.tree.ranking import MOST_LEVELS
from analysis.tree.rules import rule, rule_text

_FEW_LEAVES = 10


@dataclass(frozen=True, eq=False)
class GrownTree:
    """The whole tree at cp. Every pruning of it shares this value."""

    tree: Tree
    objective: Objective
    limits: Limits
    first_cp: float  # what the first split is worth, even if cp has removed it
    cross_validation: CrossValidation | None
    by_hand: bool = False
    correction: np.ndarray | None = None  # undoes resampling in the probabilities
    # Per class, what a held-out row's loss is multiplied by, if the rows were resampled.
    sampled_scale: np.ndarray | None = None

    @property
    def held_out_scale(self) -> np.ndarray:
        """It gives held-out rows the classes' shares that the tree was grown and pruned for."""
        if self.sampled_scale is not None:
            return self.sampled_scale
        return self.objective.class_scale if self.correction is None else 1 / self.correction

    @cached_property
    def sequence(self) -> Sequence:
        return pruning_sequence(self.tree, 0.0 if self.by_hand else self.limits.cp)

    def step_chosen_by(self, prune: str) -> int:
        validation = self.cross_validation
        if validation is None or prune == "none":
            return len(self.sequence) - 1
        return validation.minimum if prune == "cv_min" else validation.one_standard_error

    @property
    def too_few_rows(self) -> bool:
        rows = self.tree.nodes["rows"][0]
        return bool(rows < max(self.limits.minsplit, 2 * self.limits.minbucket))

    @property
    def cramped(self) -> str:
        """A sentence on the limits, if the rows are so few that those may be what stops a split."""
        rows, limits = int(self.tree.nodes["rows"][0]), self.limits
        if not limits.maxdepth or not (self.too_few_rows or rows < _FEW_LEAVES * limits.minbucket):
            return ""
        return (
            f"With {counted(rows, 'training row')}, the limits leave "
            f"{'no' if self.too_few_rows else 'little'} room: a split needs "
            f"{counted(limits.minsplit, 'row')} (minsplit), "
            f"and a leaf {limits.minbucket:,} (minbucket)."
        )

    @cached_property
    def estimates(self) -> np.ndarray:
        return correct(self.objective.estimates(self.tree.totals), self.correction)

    def observed(self, totals: np.ndarray) -> np.ndarray:
        """What held-out rows with these totals show, on the scale of `estimates`."""
        held_out = replace(self.objective, class_scale=self.held_out_scale)
        return correct(held_out.observed(totals), self.correction)


@dataclass(frozen=True, eq=False)
class FittedTree(Fitted):
    tag, size_name = "tree", "leaves"
    grown: GrownTree
    step: int  # the subtree in use, in the pruning sequence
    labels: tuple[Label, ...] = ()  # also of nodes that this pruning hides

    @cached_property
    def is_leaf(self) -> np.ndarray:
        """Per node of the grown tree: whether this pruning leaves it unsplit."""
        return self.grown.sequence.entry_step > self.step

    @cached_property
    def tree(self) -> Tree:
        return self.grown.tree.collapsed(self.is_leaf)

    @cached_property
    def nodes(self) -> np.ndarray:
        """The grown tree's nodes that this pruning keeps."""
        return self.grown.tree.surviving(self.is_leaf)

    @cached_property
    def home(self) -> np.ndarray:
        """Per node of the grown tree: itself if kept, else the leaf that it was pruned into."""
        return self.nodes[np.searchsorted(self.nodes, np.arange(len(self.is_leaf)), "right") - 1]

    @cached_property
    def leaves(self) -> np.ndarray:
        return self.nodes[self.is_leaf[self.nodes]]

    @cached_property
    def split_nodes(self) -> np.ndarray:
        """Those that a reader sees split."""
        return self.nodes[~(self.is_leaf | self.grown.tree.is_link)[self.nodes]]

    def branches(self, node: int) -> list[int]:
        return [] if self.is_leaf[node] else self.grown.tree.branches(node)

    def leaves_under(self, node: int) -> np.ndarray:
        return self.leaves[slice(*np.searchsorted(self.leaves, [node, self.grown.tree.ends[node]]))]

    def find(self, number: int) -> int:
        """The node of that number or, if there is none, the nearest on its way."""
        tree = self.grown.tree
        node = int(self.home[tree.find(number)])
        return int(tree.head[node]) if tree.is_link[node] else node

    def has(self, number: int) -> bool:
        return self.grown.tree.number(self.find(number)) == number

    @cached_property
    def _label_at(self) -> dict[int, Label]:
        return {each.number: each for each in self.labels}

    def own_label(self, node: int) -> Label:
        number = self.grown.tree.number(node)
        return self._label_at.get(number) or Label(number)

    def label(self, node: int) -> Label:
        """With the segment and the action that it inherits."""
        label = self.own_label(node)
        for shift in range(1, label.number.bit_length()) if self.labels else ():
            if above := self._label_at.get(label.number >> shift):
                segment, action = label.segment or above.segment, label.action or above.action
                label = replace(label, segment=segment, action=action)
        return label

    def labelled(self, *labels: Label) -> "FittedTree":
        merged = self._label_at | {each.number: each for each in labels}
        return replace(self, labels=tuple(each for each in merged.values() if any(each.texts)))

    @property
    def segments(self) -> list[str]:
        return sorted({each.segment for each in self.labels} - {""})

    def leaf_texts(self) -> dict[str, list[str]]:
        """By the name of a scored column, a text for each leaf."""
        labels = list(map(self.label, self.leaves.tolist()))
        more = {name: [getattr(each, name) for each in labels] for name in ("segment", "action")}
        return {"leaf": [each.title for each in labels]} | {k: v for k, v in more.items() if any(v)}

    def leaf_columns(self, values: np.ndarray) -> list[Column]:
        places = np.searchsorted(self.leaves, self.nodes[self.tree.leaves_of(values)])
        return [
            category_column(name, [text or None for text in texts]).take(places)
            for name, texts in self.leaf_texts().items()
        ]

    def leaf_rules(self, predictors: tuple[Predictor, ...]) -> dict[str, str]:
        rules = (rule(self.grown.tree, predictors, leaf) for leaf in self.leaves.tolist())
        return dict(zip(self.leaf_texts()["leaf"], map(rule_text, rules), strict=True))

    @property
    def keeps_splits(self) -> bool:
        return self.by_hand or bool(self.labels)

    def pruned_to(self, step: int) -> "FittedTree":
        return replace(self, step=step)

    def with_at_most(self, leaves: int) -> "FittedTree":
        return self.pruned_to(max(int(np.searchsorted(self.grown.sequence.splits, leaves)) - 1, 0))

    @property
    def size(self) -> float:
        return self.tree.leaf_count

    def resized(self, size: float) -> "FittedTree":
        return self.with_at_most(int(size))

    @property
    def by_hand(self) -> bool:
        return self.grown.by_hand

    @cached_property
    def cells(self) -> Cells:
        return Cells(self.grown, self.grown.tree.leaves_of, self.grown.estimates[self.home])

    def gains(self, column_count: int) -> np.ndarray:
        return importance(self.tree, column_count)

    def reads(self, column_count: int) -> np.ndarray:
        tree, inner = self.tree, np.flatnonzero(~self.tree.is_leaf).tolist()
        used = [split["column"] for at in inner for split in (tree.split(at), *tree.surrogates(at))]
        return np.isin(np.arange(column_count), used)

    def decompose(
        self, background: np.ndarray, case: np.ndarray, progress: Progress
    ) -> Decomposition:
        outputs = self.grown.estimates[self.nodes].reshape(len(self.nodes), -1)
        parts = shapley.of_trees([self.tree], [outputs], background, case, progress)
        return Decomposition(self.predict(case[:, None].copy()).ravel(), parts)

    def predict(self, values: np.ndarray) -> np.ndarray:
        return self.grown.estimates[self.nodes[self.tree.leaves_of(values)]]

    def decide(self, probabilities: np.ndarray) -> np.ndarray:
        return self.grown.objective.decisions(probabilities)

    def corrected(self, correction: np.ndarray) -> "FittedTree":
        own = 1 if self.grown.correction is None else self.grown.correction
        return replace(self, grown=replace(self.grown, correction=own * correction))

    def chosen_settings(self) -> dict[str, Value]:
        if self.grown.by_hand:
            return {}
        sequence = self.grown.sequence
        cp = (
            sequence.cp[-1]
            if self.step == len(sequence) - 1
            else min(sequence.typical_cp[self.step], 1)
        )
        return {"cp": float(cp), "prune": "none", "folds": 0}

    def is_chosen_by(self, settings: Values) -> bool:
        return self.step == self.grown.step_chosen_by(settings.get("prune", "none"))

    def default_cutoff(self, event: int) -> float:
        """Flagging costs less than not flagging from this probability on."""
        loss = self.grown.objective.loss
        return float(loss[1 - event, event] / loss.sum())

    def check(self, predictors: tuple[Predictor, ...], outcome: Outcome) -> None:
        grown, classes = self.grown, len(outcome.classes)
        grown.tree.check(level_counts(predictors))
        validation = grown.cross_validation
        columns = [validation.error, validation.standard_error] if validation else []
        if not (
            grown.tree.totals.shape[1] == max(classes, 2)
            and grown.objective.spec.class_count == classes
            and grown.objective.class_scale.shape == (classes,)
            and grown.held_out_scale.shape == (classes,)
            and grown.objective.loss.shape == (classes, classes)
            and 0 <= self.step < len(grown.sequence)
            and all(each.number > 0 for each in self.labels)
            and all(column.shape == (len(grown.sequence),) for column in columns)
        ):
            raise ValueError("the tree does not fit its target or its pruning table")

    def cp_table(self) -> list[dict[str, Any]]:
        sequence, validation = self.grown.sequence, self.grown.cross_validation
        return [
            {
                "cp": float(sequence.cp[step]),
                "splits": int(sequence.splits[step]),
                "rel_error": float(sequence.rel_error[step]),
                "cv_error": float(validation.error[step]) if validation else None,
                "cv_se": float(validation.standard_error[step]) if validation else None,
            }
            for step in range(len(sequence))
        ]

    def report(self, predictors: tuple[Predictor, ...]) -> dict[str, Any]:
        return {
            "leaves": self.tree.leaf_count,
            "pruned_on": self.grown.objective.risk_name,
            "cp_table": self.cp_table(),
            "importance": ranked_gains(self.gains(len(predictors)), predictors),
        }


def level_counts(predictors: tuple[Predictor, ...]) -> list[int]:
    """0 for a predictor that is split by cuts."""
    for each in predictors:
        if each.splits_by_subset and len(each.levels) > MOST_LEVELS:
            raise InputError(
                f"{quoted(each.name)} has {len(each.levels):,} levels, and a tree takes at most "
                f"{MOST_LEVELS:,}. Leave it out of the predictors."
            )
    return [len(each.levels) if each.splits_by_subset else 0 for each in predictors]


def ranked_gains(gains: np.ndarray, predictors: tuple[Predictor, ...]) -> dict[str, float]:
    ranked = np.argsort(-gains, kind="stable")[: np.count_nonzero(gains)]
    return {predictors[at].name: float(gains[at]) for at in ranked}


def tree_of(model: Model) -> FittedTree:
    assert isinstance(model.fitted, FittedTree)
    return model.fitted

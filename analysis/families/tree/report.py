"""A tree in a report: its picture, and the rule of each leaf."""

from collections.abc import Iterator
from dataclasses import dataclass

from analysis.core.document import MOST_LINES, Block, Drawable, Paragraph, limited
from analysis.core.wording import counted
from analysis.families.tree.narration import Narrator
from analysis.families.tree.study import TreeStudy, study_tree
from analysis.models.protocol import Model


@dataclass(frozen=True, eq=False)
class TreeDiagram(Drawable):
    model: Model
    study: TreeStudy


def tree_report(model: Model) -> Iterator[Block]:
    narrator = Narrator(model)
    fitted = narrator.fitted
    leaves = fitted.nodes[fitted.is_leaf[fitted.nodes]].tolist()
    how = (
        "built by hand" if fitted.grown.by_hand else f"pruned from {fitted.grown.tree.leaf_count:,}"
    )
    yield Paragraph(
        f"The tree has {counted(len(leaves), 'leaf', 'leaves')}, {how}. A row that lacks a "
        "split's value follows its surrogate splits, or else the majority."
    )
    yield TreeDiagram(
        "The tree, with its training rows.",
        model,
        study_tree(model, model.data, with_checks=False),
    )
    counts = fitted.grown.tree.nodes["rows"]
    lines = [
        [narrator.rule(leaf, 12), narrator.prediction(leaf), f"{counts[leaf]:,}"]
        for leaf in leaves[: MOST_LINES + 1]
    ]
    yield from limited(
        ["Rule", "Prediction", "Rows"], lines + [[]] * (len(leaves) - len(lines)), "leaves"
    )

"""A tree in a report: its picture, and the rule of each leaf."""

from collections.abc import Iterator
from dataclasses import dataclass

from analysis.core.document import MOST_LINES, Block, Drawable, Paragraph, limited
from analysis.core.wording import counted
from analysis.families.tree.chaid import is_chaid
from analysis.families.tree.narration import Narrator
from analysis.families.tree.study import TreeStudy, study_tree
from analysis.models.protocol import Model


@dataclass(frozen=True, eq=False)
class TreeDiagram(Drawable):
    narrator: Narrator
    study: TreeStudy


def tree_report(model: Model) -> Iterator[Block]:
    study = study_tree(model, model.data, with_checks=False)
    narrator = Narrator(model, short_cuts=study.short_cuts)
    fitted, grown, leaves = narrator.fitted, study.grown, narrator.fitted.leaves.tolist()
    how = "built by hand" if grown.by_hand else f"pruned from {grown.tree.leaf_count:,}"
    lacking = "follows its surrogate splits, or else the majority"
    if is_chaid(model):
        how = how if grown.by_hand or len(leaves) < grown.tree.leaf_count else "found by CHAID"
        lacking = "takes the branch that names missing values, or else the largest"
    yield Paragraph(
        f"The tree has {counted(len(leaves), 'leaf', 'leaves')}, {how}. A row that lacks a "
        f"split's value {lacking}."
    )
    yield TreeDiagram("The tree, with its training rows.", narrator, study)
    rows = grown.tree.nodes["rows"]

    def line(leaf: int) -> list[str]:
        label = fitted.label(leaf)
        rule = ". ".join([narrator.rule(leaf, 12), *(": ".join(each) for each in label.remarks)])
        return [label.title, rule, narrator.prediction(leaf), f"{rows[leaf]:,}"]

    lines = [line(leaf) if at < MOST_LINES else [] for at, leaf in enumerate(leaves)]
    yield from limited(["Leaf", "Rule", "Prediction", "Rows"], lines, "leaves", text_columns=2)

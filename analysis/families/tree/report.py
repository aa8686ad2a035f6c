"""A tree in a report: its picture, and the rule of each leaf."""

from collections.abc import Iterator
from dataclasses import dataclass

from analysis.core.document import MOST_LINES, Block, Drawable, Paragraph, limited
from analysis.core.wording import counted, percent
from analysis.evaluate.assessment import score_parts
from analysis.families.tree.chaid import is_chaid
from analysis.families.tree.gains import gains_table
from analysis.families.tree.narration import Narrator
from analysis.families.tree.study import TreeStudy, study_tree
from analysis.models.protocol import Model


@dataclass(frozen=True, eq=False)
class TreeDiagram(Drawable):
    narrator: Narrator
    study: TreeStudy


def _gains(narrator: Narrator, study: TreeStudy) -> Iterator[Block]:
    model, by_segment, part = narrator.model, bool(narrator.fitted.segments), max(study.scored)
    scored = score_parts(model, model.data)  # the study's training rows may be a sample
    table = gains_table(model, scored, model.event, by_segment, None)
    gains, line = table.parts[part], "Segment" if by_segment else "Leaf"
    yield Paragraph(f"Gains by {line.lower()} on the {part.label} rows, in the training order.")
    shares = (gains.index, gains.cumulative_share, gains.cumulative_gain)
    lines = [
        [title, f"{rows:,}", narrator.scalar_text(rate), *(percent(each, 0) for each in rest)]
        for title, rows, rate, *rest in zip(
            table.titles, gains.rows, gains.rate, *shares, strict=True
        )
    ]
    titles = [line, "Rows", narrator.measure, "Index", "Cumulative share", "Cumulative gain"]
    yield from limited(titles, lines, "lines")


def tree_report(model: Model) -> Iterator[Block]:
    study = study_tree(model, model.data, with_checks=False)
    narrator = Narrator(model, reading=study.reading)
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
        more = [f"Also {beyond}"] if (beyond := narrator.beyond_rule(leaf)) else []
        rule = ". ".join([narrator.rule(leaf, 12), *more, *map(": ".join, label.remarks)])
        return [label.title, rule, narrator.prediction(leaf), f"{rows[leaf]:,}"]

    lines = [line(leaf) if at < MOST_LINES else [] for at, leaf in enumerate(leaves)]
    yield from limited(["Leaf", "Rule", "Prediction", "Rows"], lines, "leaves", text_columns=2)
    if len(leaves) > 1 and len(model.outcome.classes) <= 2:
        yield from _gains(narrator, study)

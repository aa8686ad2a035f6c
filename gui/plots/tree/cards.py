"""What each node says: on its card, on the branch to it, and at its split."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Enum
from functools import cached_property

import numpy as np
from PySide6.QtCore import QLineF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPen

from analysis.core.wording import counted, percent, rounded, shortened
from analysis.evaluate.decision import amount
from analysis.families.tree.arithmetic import impurity
from analysis.families.tree.narration import Narrator
from analysis.families.tree.study import NodeFigures, TreeStudy, training_figures
from gui import theme
from gui.plots.tree.colours import Colours
from gui.plots.tree.lettering import LINE, Line, list_lines, name_lines, widest, write_centred

PAD = 4
TEXT_WIDTH, NAME_WIDTH, ROOT_BRANCHES_WIDTH = 132, 170, 620
NARROWEST_CARD, DETAIL_WIDTH, SIDEWAYS_WIDTH = 76, 190, 220
VERDICT_WIDTH = 13
BAR, HISTOGRAM = 6, 15
MOST_BAR_CLASSES, MOST_COUNTED_CLASSES = 24, 4


class Detail(Enum):
    ROWS = "Rows"
    SHARE = "Share of the rows"
    COUNTS = "Counts of each class, or events"
    NUMBER = "Node number"
    IMPURITY = "Impurity"
    HELD_OUT = "Held-out figure"
    DISTRIBUTION = "Distribution"


USUAL_DETAILS = frozenset({Detail.ROWS, Detail.DISTRIBUTION})


@dataclass(frozen=True)
class Block:
    """All the room that a node takes: the branch's values, the card, and the split's variable."""

    branch: list[Line]
    lines: list[Line]
    folded: list[Line]  # at the foot of the card, if it stands for more leaves
    variable: list[Line]
    card_width: float
    card_height: float

    @cached_property
    def width(self) -> float:
        return max(self.card_width, widest(self.branch + self.variable) + 2 * PAD)

    @property
    def above(self) -> float:
        return LINE * len(self.branch) + 2 if self.branch else 0

    @property
    def height(self) -> float:
        """From the card's top down."""
        return self.card_height + (LINE * len(self.variable) + 3 if self.variable else 0)


@dataclass(eq=False)
class Cards:
    narrator: Narrator
    study: TreeStudy | None
    shades: theme.Colors
    details: frozenset[Detail] = USUAL_DETAILS
    other: tuple[str, np.ndarray] | None = None  # another column's title, and its figure per node
    remarks: Mapping[int, str] = field(default_factory=dict)  # on splits
    most_lines: tuple[int, int] = (3, 3)  # of a branch's levels: at the root, and further down
    continued: str = ""  # a folded card's last line, for pages

    def __post_init__(self) -> None:
        self.fitted, self.tree = self.narrator.fitted, self.narrator.fitted.grown.tree
        self.colours = Colours(self.narrator, self.shades)
        self.train = self.study.train if self.study else training_figures(self.fitted.grown)
        self._classes = self.narrator.model.outcome.classes
        self._blocks: dict[tuple[int, bool, bool], Block] = {}
        self._plot_height = 0
        if Detail.DISTRIBUTION in self.details:
            self._plot_height = BAR if self.train.distribution is None else HISTOGRAM

    @cached_property
    def _held_out(self) -> tuple[NodeFigures, np.ndarray] | None:
        held = self.study and self.study.held_out
        return (held, self.narrator.scalars(held.estimates)) if held else None

    def _counts(self, node: int) -> list[str]:
        totals, spec = self.train.totals[node], self.fitted.grown.objective.spec
        if not self._classes:
            what = "in all" if spec.amounts or not self.narrator.model.outcome.counts else "events"
            return [f"{amount(totals[1])} {what}"]
        order = np.argsort(-totals, kind="stable")[:MOST_COUNTED_CLASSES]
        return [f"{amount(totals[code])} {self._classes[code]}" for code in np.sort(order)]

    def _details(self, node: int) -> list[str]:
        shown, rows, texts = self.details, self.train.rows, []
        if Detail.ROWS in shown:
            texts.append(counted(int(rows[node]), "row"))
        if Detail.SHARE in shown:
            texts.append(f"{percent(self.narrator.shares[node])} of rows")
        if Detail.COUNTS in shown and not (self.narrator.adds or self.narrator.event):
            texts += self._counts(node)
        if Detail.HELD_OUT in shown and self._held_out:
            part, values = self._held_out
            figure = self.narrator.scalar_text(values[node]) if part.rows[node] else "no rows"
            texts.append(f"{part.part.label}: {figure}")
        if Detail.IMPURITY in shown and not self.narrator.adds:
            name, value = impurity(self.fitted.grown, node)
            texts.append(f"{name} {rounded(value, 3)}")
        if self.other:
            texts.append(f"{self.other[0]} {rounded(self.other[1][node])}")
        if Detail.NUMBER in shown and not self.tree.is_link[node]:
            texts.append(f"node {self.tree.number(node)}")
        return texts

    def has_verdict(self, node: int) -> bool:
        return bool(self.narrator.model.outcome.binary and self.fitted.is_leaf[node])

    def _spare_width(self, node: int) -> float:
        """For its words. Near the root a node has few neighbours, and so more."""
        siblings = len(self.tree.branches(int(self.tree.head[node]))) if node else 1
        return ROOT_BRANCHES_WIDTH / siblings / max(self.tree.generation[node], 1) ** 1.5

    def _block(self, node: int, is_open: bool, sideways: bool) -> Block:
        spare = 0 if sideways else self._spare_width(node)
        narrator, lines = self.narrator, list[Line]()
        if self.fitted.labels:
            label = self.fitted.own_label(node)
            lines = name_lines(label.name, TEXT_WIDTH, bold=True)
            if label.segment:
                lines += name_lines(f"[{label.segment}]", TEXT_WIDTH)
        lines = name_lines(narrator.figure(node), max(spare, NAME_WIDTH), bold=True) + lines
        for text in self._details(node):
            lines += name_lines(text, DETAIL_WIDTH, muted=True)
        folded, variable = list[Line](), list[Line]()
        if is_open:
            variable = name_lines(narrator.variable(node), max(spare, NAME_WIDTH), bold=True)
            variable += name_lines(self.remarks.get(node, ""), NAME_WIDTH, muted=True)
        elif not self.fitted.is_leaf[node]:
            count, spread = narrator.spread(node)
            if self.tree.is_link[node]:
                count = counted(len(self.tree.branches(node)), "branch", "branches")
            folded = [Line(f"+ {count}"), *name_lines(spread, TEXT_WIDTH, muted=True)]
            folded += name_lines(self.continued, TEXT_WIDTH)
        first = lines[0].width + (VERDICT_WIDTH if self.has_verdict(node) else 0)
        width = max(NARROWEST_CARD, math.ceil(max(first, widest(lines + folded))) + 2 * PAD + 2)
        # Its last lines take the place of the distribution, so that folding costs little height.
        height = LINE * len(lines + folded) + (3 if folded else self._plot_height) + PAD + 2
        items = narrator.branch(node).items if node else []
        room = SIDEWAYS_WIDTH if sideways else max(spare, TEXT_WIDTH)
        branch = list_lines(items, room, self.most_lines[int(self.tree.head[node] > 0)])
        return Block(branch, lines, folded, variable, width, height)

    def block(self, node: int, is_open: bool, sideways: bool) -> Block:
        if (key := (node, is_open, sideways)) not in self._blocks:
            self._blocks[key] = self._block(*key)
        return self._blocks[key]

    def describe(self, node: int) -> str:
        narrator, rows = self.narrator, counted(int(self.train.rows[node]), "training row")
        met = narrator.branch(node).text(300) if node else "All rows"
        title = "Several branches" if self.tree.is_link[node] else narrator.title(node)
        lines = [f"{title}: {met}", narrator.prediction(node), rows]
        remarks = (
            f"{title}: {shortened(text, 400)}" for title, text in self.fitted.label(node).remarks
        )
        return "\n".join([*lines, *remarks])

    def _paint_distribution(self, painter: QPainter, box: QRectF, node: int) -> None:
        left, top, width, height = box.left(), box.top(), box.width(), box.height()
        if (distribution := self.train.distribution) is not None:
            heights = distribution[node] / (distribution[node].max() or 1) * height
            step = width / len(heights)
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(QColor(self.shades.muted))
            bars = enumerate(np.maximum(heights, 0.5).tolist())
            painter.drawRects(
                [QRectF(left + at * step, top + height - h, step * 0.8, h) for at, h in bars]
            )
            return
        painter.fillRect(box, QColor(self.shades.line))
        estimate, model = self.train.estimates[node], self.narrator.model
        if not self._classes:
            low, high = min(self.colours.ends[0], 0), self.colours.ends[1]
            share = (estimate - low) / ((high - low) or 1)
            painter.fillRect(QRectF(left, top, width * share, height), QColor(self.shades.muted))
            return
        largest = np.sort(np.argsort(-estimate)[:MOST_BAR_CLASSES])
        for code in (model.event, 1 - model.event) if model.outcome.binary else largest:
            painter.fillRect(
                QRectF(left, top, width * estimate[code], height), self.colours.of_class(code)
            )
            left += width * estimate[code]

    def paint(self, painter: QPainter, box: QRectF, node: int, block: Block) -> None:
        shades, centre, top = self.shades, box.center().x(), box.top() + PAD - 1
        painter.setPen(QPen(QColor(shades.branch), 1))
        if block.folded:  # the edge of the cards beneath
            painter.setBrush(QColor(shades.base))
            painter.drawRoundedRect(box.translated(3, 3), 4, 4)
        painter.setBrush(self.colours.fill(self.colours.tints[node]))
        painter.drawRoundedRect(box, 4, 4)
        first, *rest = block.lines
        indent = VERDICT_WIDTH / 2 if self.has_verdict(node) else 0
        if indent:
            flagged = bool(self.narrator.decisions[node] == self.narrator.model.event)
            mark = QRectF(centre - first.width / 2 - indent, top, 10, LINE)
            self.colours.paint_verdict(flagged, painter, mark)
        write_centred(painter, [first], centre + indent, top, shades)
        write_centred(painter, rest, centre, top + LINE, shades)
        top += LINE * len(block.lines) + 1
        if block.folded:
            painter.setPen(QColor(shades.branch))
            painter.drawLine(QLineF(box.left() + PAD, top + 0.5, box.right() - PAD, top + 0.5))
            write_centred(painter, block.folded, centre, top + 2, shades)
        elif self._plot_height:
            plot = QRectF(box.left() + PAD, top, box.width() - 2 * PAD, self._plot_height - 2)
            self._paint_distribution(painter, plot, node)

"""The open part of a tree as cards and branches, at its true size, for the screen or for paper."""

import copy
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF, QSizeF, Qt
from PySide6.QtGui import QColor, QPainter, QPen

from analysis.tree.layout import lay_out, unfold
from gui import theme
from gui.plots.tree.cards import Block, Cards
from gui.plots.tree.lettering import LINE, Line, write_centred

GAP = 10  # between neighbours
STEP_DOWN, STEP_SIDEWAYS = 10, 22  # between generations
UNDER_FOLD = 6  # so that a branch which passes under a folded card does not seem to be its own
EDGE = 5  # around it all, for the marks on cards


@dataclass(frozen=True)
class Marks:
    selected: int | None = None
    found: frozenset[int] = frozenset()
    warned: frozenset[int] = frozenset()
    path: frozenset[int] = frozenset()
    detours: frozenset[int] = frozenset()  # on the path: splits that could not place the case


class Drawing:
    def __init__(
        self, cards: Cards, top: int, opened: Mapping[int, Sequence[int]], sideways: bool
    ) -> None:
        self.cards, self.top, self.opened, self.sideways = cards, top, opened, sideways
        self.layout = layout = lay_out(top, opened, self._breadth)
        self.blocks = blocks = list(map(self._block, layout.nodes))
        depth, above = layout.depth, np.array([each.above for each in blocks])
        heights = np.array([each.height for each in blocks])

        def per_generation(sizes: Sequence[float] | np.ndarray) -> np.ndarray:
            greatest = np.zeros(depth.max() + 1)
            np.maximum.at(greatest, depth, sizes)
            return greatest

        # x and y are the middle of each card's top. Its branch bends `_lead` before that.
        if sideways:
            lengths = per_generation([each.width for each in blocks]) + STEP_SIDEWAYS
            starts = np.cumsum(lengths) - lengths
            self.x = (starts + (lengths - STEP_SIDEWAYS) / 2)[depth]
            self.y = layout.centre - (heights - above + GAP) / 2
            self._lead = lengths[depth] / 2
            extent = (lengths.sum() - STEP_SIDEWAYS, layout.breadth - GAP)
        else:
            labels = per_generation(above)
            beneath = [UNDER_FOLD if each.folded else 0 for each in blocks] * (depth < depth.max())
            lengths = labels + per_generation(heights + beneath) + STEP_DOWN
            self.x, self.y = layout.centre - GAP / 2, (np.cumsum(lengths) - lengths + labels)[depth]
            self._lead = labels[depth] + STEP_DOWN / 2
            extent = (layout.breadth - GAP, lengths.sum() - STEP_DOWN)
        self.x, self.y = np.rint(self.x + EDGE), np.rint(self.y + EDGE)
        self.extent = (float(extent[0] + 2 * EDGE), float(extent[1] + 2 * EDGE))
        self.opacity = np.ones(len(blocks))

    @classmethod
    def fitting(
        cls,
        cards: Cards,
        room: QSizeF,
        sideways: bool,
        top: int = 0,
        required: Collection[int] = (),
        preferred: Sequence[int] = (),
        folded: Collection[int] = (),
    ) -> "Drawing":
        """`preferred` splits open first, and then those that pruning would keep longest."""
        fitted, ranks = (
            cards.fitted,
            {node: at for at, node in reversed(list(enumerate(preferred)))},
        )
        steps, rows, links = fitted.grown.sequence.entry_step, cards.train.rows, cards.tree.is_link

        def branches(node: int) -> Sequence[int]:
            return () if node in folded else fitted.branches(node)

        def priority(node: int) -> float:
            rank = ranks.get(node, ranks.get(int(cards.tree.head[node])) if links[node] else None)
            return rows[node] / rows[0] / 2 + (-steps[node] if rank is None else 1e9 - rank)

        def overflows(opened: Mapping[int, Sequence[int]]) -> tuple[bool, bool]:
            width, height = cls(cards, top, opened, sideways).extent
            wide, tall = width > room.width(), height > room.height()
            return (tall, wide) if sideways else (wide, tall)

        opened = unfold(cards.tree, top, branches, priority, {top, *required}, overflows)
        return cls(cards, top, opened, sideways)

    def _block(self, node: int) -> Block:
        block = self.cards.block(node, node in self.opened, self.sideways)
        return replace(block, branch=[]) if node == self.top and block.branch else block

    def _breadth(self, node: int) -> float:
        block = self._block(node)
        return (block.above + block.height if self.sideways else block.width) + GAP

    @property
    def size(self) -> QSizeF:
        return QSizeF(*self.extent)

    def fits(self, room: QSizeF) -> bool:
        return self.extent[0] <= room.width() and self.extent[1] <= room.height()

    def entry(self, node: int) -> int:
        """The node's or, if it is folded away, that of the card which stands for it."""
        return max(int(np.searchsorted(self.layout.nodes, node, "right")) - 1, 0)

    def shows(self, node: int) -> bool:
        return self.layout.nodes[self.entry(node)] == node

    @property
    def bundled(self) -> int:
        """How many branches share a card with their neighbours."""
        tree = self.cards.tree
        return sum(len(tree.branches(x)) for x in self.layout.nodes[1:] if tree.is_link[x])

    def is_folded(self, node: int) -> bool:
        return bool(self.blocks[self.entry(node)].folded)

    def card(self, entry: int) -> QRectF:
        block = self.blocks[entry]
        left = self.x[entry] - block.card_width // 2
        return QRectF(left + 0.5, self.y[entry] + 0.5, block.card_width, block.card_height)

    def bounds(self, entry: int) -> QRectF:
        """With the words above and below the card."""
        block = self.blocks[entry]
        corner = QPointF(self.x[entry] - block.width / 2, self.y[entry] - block.above)
        return QRectF(corner, QSizeF(block.width, block.above + block.height))

    def _near(self, area: QRectF, reach: float = 400) -> list[int]:
        across = (area.left() - reach < self.x) & (self.x < area.right() + reach)
        return np.flatnonzero(
            across & (area.top() - reach < self.y) & (self.y < area.bottom() + reach)
        ).tolist()

    def node_at(self, point: QPointF) -> int | None:
        near = self._near(QRectF(point, point))
        return next((self.layout.nodes[at] for at in near if self.bounds(at).contains(point)), None)

    def on_the_way(
        self, x: np.ndarray, y: np.ndarray, is_new: np.ndarray, share: float
    ) -> "Drawing":
        """That share of the way from those places to its own."""
        moving = copy.copy(self)
        moving.x, moving.y = x + share * (self.x - x), y + share * (self.y - y)
        moving.opacity = np.where(is_new, share, 1)
        return moving

    def _branch(self, entry: int) -> list[QLineF]:
        """Out of the parent, across, and in."""
        parent = self.layout.parent[entry]
        if self.sideways:
            source, sink, bend = (
                self.card(parent),
                self.card(entry),
                self.x[entry] - self._lead[entry],
            )
            out, into = source.top() + 14, sink.top() + 14
            points = [(source.right(), out), (bend, out), (bend, into), (sink.left(), into)]
        else:
            out, into, bend = self.x[parent], self.x[entry], self.y[entry] - self._lead[entry]
            start, end = self.bounds(parent).bottom(), self.bounds(entry).top()
            points = [(out, start), (out, bend), (into, bend), (into, end)]
        corners = [(int(x) + 0.5, int(y) + 0.5) for x, y in points]
        return [QLineF(*one, *other) for one, other in pairwise(corners)]

    def _paint_branches(self, painter: QPainter, clip: QRectF, marks: Marks) -> None:
        layout, shades = self.layout, self.cards.shades
        crosses = np.ones(len(self.x), bool)
        for own, low, high in (
            (self.x, clip.left(), clip.right()),
            (self.y, clip.top(), clip.bottom()),
        ):
            ends = np.stack([own, own[layout.parent]])
            crosses &= (ends.min(axis=0) < high + 20) & (ends.max(axis=0) > low - 20)
        entries = (np.flatnonzero(crosses[1:]) + 1).tolist()
        painter.setPen(QPen(theme.blend(shades.branch, shades.muted, 0.5), 1))
        painter.drawLines([line for at in entries for line in self._branch(at)])
        for at in (each for each in entries if layout.nodes[each] in marks.path):
            is_detour = layout.nodes[layout.parent[at]] in marks.detours
            style = Qt.PenStyle.DotLine if is_detour else Qt.PenStyle.SolidLine
            painter.setPen(QPen(QColor(shades.accent), 2.5, style))
            painter.drawLines(self._branch(at))

    def _paint_marks(self, painter: QPainter, entry: int, marks: Marks) -> None:
        shades, node, box = self.cards.shades, self.layout.nodes[entry], self.card(entry)
        painter.setBrush(Qt.BrushStyle.NoBrush)
        if node in marks.found:
            painter.setPen(QPen(theme.series(3), 3))
            painter.drawRoundedRect(box, 4, 4)
        if node == marks.selected or node in marks.path:
            painter.setPen(QPen(QColor(shades.accent), 2.5 if node == marks.selected else 1.5))
            painter.drawRoundedRect(box, 4, 4)
        if node in marks.warned:
            centre = QPointF(box.right() - 1, box.bottom() - 2)
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(QColor(shades.warning))
            painter.drawEllipse(centre, 6.5, 6.5)
            light = replace(shades, text=shades.base)
            write_centred(painter, [Line("!", True)], centre.x(), centre.y() - LINE / 2, light)

    def paint(self, painter: QPainter, clip: QRectF, marks: Marks) -> None:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        self._paint_branches(painter, clip, marks)
        shades, seen = self.cards.shades, clip.adjusted(-8, -8, 8, 8)
        for entry in self._near(clip):
            if not self.bounds(entry).intersects(seen):
                continue
            block, box, x = self.blocks[entry], self.card(entry), self.x[entry]
            painter.setOpacity(self.opacity[entry])
            write_centred(painter, block.branch, x, self.y[entry] - block.above, shades)
            self.cards.paint(painter, box, self.layout.nodes[entry], block)
            write_centred(painter, block.variable, x, box.bottom() + 2, shades)
            self._paint_marks(painter, entry, marks)
        painter.setOpacity(1)

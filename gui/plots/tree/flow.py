"""A whole tree as a flow: width is rows, and colour is the outcome."""

from collections.abc import Sequence
from itertools import starmap

import numpy as np
from PySide6.QtCore import QPointF, QRectF, QSizeF, Qt
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent, QPen, QPixmap, QPolygonF

from gui.plots.focus import outline_if_focused
from gui.plots.pictures import Picture
from gui.plots.tree.cards import Cards
from gui.plots.tree.colours import Colours
from gui.plots.tree.drawing import Marks
from gui.plots.tree.lettering import LINE, Line, list_lines, name_lines, widest, write_centred
from gui.plots.tree.pages import Paper
from gui.plots.tree.surface import MARGIN, Surface

WIDEST_GAP, MOST_IN_GAPS = 14, 0.25  # between leaves: in pixels, and as a share of the width
FOOT = 26  # where the leaves end, side by side
HAIRLINE = 1.5
NARROWEST_NAMED = 30


def _eased(share: np.ndarray) -> np.ndarray:
    return share**2 * (3 - 2 * share)


_CURVE = [(float(_eased(share)), float(share)) for share in np.linspace(0, 1, 11)]


class Flow:
    """Each node is a ribbon from its place within its parent to its own place."""

    def __init__(self, cards: Cards, top: int, size: QSizeF) -> None:
        self.cards, self.size = cards, size
        self.colours = Colours(cards.narrator, cards.shades, solid=True)
        fitted, tree = cards.fitted, cards.tree
        nodes = fitted.nodes[(fitted.nodes >= top) & (fitted.nodes < tree.ends[top])]
        self.nodes = nodes = nodes[~tree.is_link[nodes]]
        leaves, span = fitted.leaves_under(top), size.width() - 2 * MARGIN
        gap = min(WIDEST_GAP, MOST_IN_GAPS * span / len(leaves))
        rows = np.append(0, np.cumsum(tree.nodes["rows"][leaves], dtype=float))
        filled = rows * (span - gap * (len(leaves) - 1)) / rows[-1]
        first, stop = (np.searchsorted(leaves, each) for each in (nodes, tree.ends[nodes]))
        self.width = filled[stop] - filled[first]
        self.left = MARGIN + filled[first] + gap * (first + stop - 1) / 2
        parent = np.searchsorted(nodes, tree.head[nodes])
        self.source = self.left[parent] + filled[first] - filled[first[parent]]
        # The first generations hold the most rows, and get the height for their words.
        depth = tree.generation[nodes] - tree.generation[top]
        heights = np.append(0, 1 / (1 + 0.5 * np.arange(depth.max()) ** 1.3))
        start = self.colours.key_height(span) + 8
        self.floor, shoulder = size.height() - MARGIN, start + 2 * LINE + 8
        levels = shoulder + np.cumsum(heights) / (heights.sum() or 1) * max(
            self.floor - FOOT - shoulder, 1
        )
        self.top, self.bottom = np.append(start, levels)[depth], levels[depth]
        self.is_leaf = fitted.is_leaf[nodes]
        places = (self.source, self.left, self.width, self.top, self.bottom, self.is_leaf)
        self._ribbons = np.column_stack(places).tolist()

    def outline(self, entry: int) -> QPolygonF:
        source, left, width, top, bottom, is_leaf = self._ribbons[entry]
        shares = _CURVE if abs(left - source) > 3 and width > HAIRLINE else _CURVE[::10]
        side = [(source + (left - source) * x, top + (bottom + 0.6 - top) * y) for x, y in shares]
        side += [(left, self.floor)] if is_leaf else []
        return QPolygonF(
            [*starmap(QPointF, side), *(QPointF(x + width, y) for x, y in reversed(side))]
        )

    def node_at(self, point: QPointF) -> int | None:
        share = np.clip((point.y() - self.top) / (self.bottom - self.top), 0, 1)
        centre = self.source + (self.left - self.source) * _eased(share) + self.width / 2
        level = (self.top <= point.y()) & (
            point.y() <= np.where(self.is_leaf, self.floor, self.bottom)
        )
        distance = np.where(level, np.abs(point.x() - centre) - self.width / 2, np.inf)
        return int(self.nodes[distance.argmin()]) if distance.min() <= 2 else None

    def _paint_ribbons(self, painter: QPainter) -> None:
        painter.setPen(Qt.PenStyle.NoPen)
        tints = self.colours.tints[self.nodes]
        for tint in np.unique(tints).tolist():
            painter.setBrush(self.colours.fill(tint))
            for entry in np.flatnonzero(tints == tint).tolist():
                painter.drawPolygon(self.outline(entry))

    def labels(self) -> list[tuple[QRectF, list[Line]]]:
        """Those that fit whole, widest ribbons first. A value is shown only under its variable."""
        narrator, tree, named = self.cards.narrator, self.cards.tree, set[int]()
        placed: list[tuple[QRectF, list[Line]]] = []

        def place(lines: list[Line], entry: int, middle: float, share: float = 1) -> bool:
            left = self.source[entry] + (self.left[entry] - self.source[entry]) * share
            box = QRectF(0, 0, widest(lines) + 6, LINE * len(lines) + 1)
            box.moveCenter(QPointF(left + self.width[entry] / 2, middle))
            fits = box.width() <= self.width[entry] + 6 and not any(
                box.intersects(b) for b, _ in placed
            )
            if fits:
                placed.append((box, lines))
            return fits

        for entry in np.argsort(-self.width, kind="stable").tolist():
            node, room = int(self.nodes[entry]), self.width[entry]
            if room < NARROWEST_NAMED:
                break
            top, bottom, figure = self.top[entry], self.bottom[entry], narrator.figure(node)
            if entry == 0:
                rule = f"Node {tree.number(node)}" if node else "All rows"
                is_told = place([Line(f"{rule}: {figure}")], entry, top + LINE / 2 + 2)
            elif is_told := tree.head[node] in named and bottom - top >= 2 * LINE + 2:
                lines = list_lines(
                    narrator.branch(node).items, room, 2 if bottom - top > 3.3 * LINE else 1
                )
                is_told = place(lines, entry, (top + bottom) / 2, 0.5)
            if self.is_leaf[entry]:
                name = self.cards.fitted.own_label(node).name
                words = [*name_lines(name, room, bold=True), Line(figure)]
                brief = narrator.scalar_text(narrator.values[node])
                if self.cards.colours.has_many_classes:
                    brief = narrator.class_words(node).removeprefix("are ")
                for lines in (words, [Line(brief)]):
                    if place(lines, entry, self.floor - LINE * len(lines) / 2 - 3):
                        break
            elif (is_told or entry == 0) and place(
                [Line(narrator.variable(node), bold=True)], entry, bottom
            ):
                named.add(node)
        return placed

    def paint(self, painter: QPainter) -> None:
        shades = self.cards.shades
        self.colours.paint_key(painter, QPointF(MARGIN, 3), self.size.width() - 2 * MARGIN)
        self._paint_ribbons(painter)
        backing = QColor(shades.base)
        backing.setAlphaF(0.85)
        for box, lines in self.labels():
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(backing)
            painter.drawRoundedRect(box, 3, 3)
            write_centred(painter, lines, box.center().x(), box.top(), shades)

    def paint_marks(self, painter: QPainter, marks: Marks) -> None:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setBrush(Qt.BrushStyle.NoBrush)
        painter.setPen(QPen(QColor(self.cards.shades.text), 1.6))
        marked = [*marks.path, *([] if marks.selected is None else [marks.selected])]
        for entry in np.flatnonzero(np.isin(self.nodes, marked)).tolist():
            painter.drawPolygon(self.outline(entry))


def flow_picture(cards: Cards, top: int, paper: Paper) -> Picture:
    flow = Flow(cards, top, (paper.size - QSizeF(2, 2) * paper.margin) / paper.scale)

    def paint(painter: QPainter) -> None:
        painter.translate(paper.margin, paper.margin)
        painter.scale(paper.scale, paper.scale)
        flow.paint(painter)

    return Picture(paper.size, paint)


class FlowCanvas(Surface):
    def __init__(self) -> None:
        super().__init__("Tree as a flow")
        self._top = 0
        self._drawn: tuple[object, Flow, QPixmap] | None = None

    def show_branch(self, cards: Cards, top: int) -> None:
        self.cards, self._top = cards, top
        self.update()

    @property
    def flow(self) -> Flow | None:
        key = (self.cards, self._top, self.size(), self.devicePixelRatioF())
        if self.cards and (self._drawn is None or self._drawn[0] != key):
            flow = Flow(self.cards, self._top, QSizeF(self.size()))
            self._drawn = (key, flow, self.blank_pixmap(self.width(), self.height()))
            with QPainter(self._drawn[2]) as painter:
                flow.paint(painter)
        return self._drawn[1] if self._drawn else None

    def node_at(self, point: QPointF) -> int | None:
        return flow.node_at(point) if (flow := self.flow) else None

    def on_show(self) -> tuple[Sequence[int], bool]:
        return (flow.nodes.tolist() if (flow := self.flow) else []), False

    def paintEvent(self, event: QPaintEvent) -> None:
        flow = self.flow
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), self.palette().base())
            if flow and self._drawn:
                painter.drawPixmap(0, 0, self._drawn[2])
                flow.paint_marks(painter, self.marks)
        outline_if_focused(self, self)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton:
            self.node_chosen.emit(self.node_at(event.position()))

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self.node_activated.emit(self.node_at(event.position()) or 0)

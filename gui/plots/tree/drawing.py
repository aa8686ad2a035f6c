"""A laid-out tree as boxes and branches, at any zoom, for the screen or for paper."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace

import numpy as np
from PySide6.QtCore import QPointF, QRectF, QSizeF, Qt
from PySide6.QtGui import QColor, QPainter, QPen

from analysis.tree.layout import Layout
from gui import theme
from gui.plots.pictures import Picture
from gui.plots.tree.cards import LEFT, PAD, TEXT, Cards, lettering, wrapped

MARGIN = 14
LEGEND_HEIGHT = 22
THICKEST_BRANCH = 11
NARROWEST_CARD, WIDEST_CARD = 126, 190
MOST_MEASURED = 150
SMALLEST_LETTERED = (38, 13)


@dataclass(frozen=True)
class Camera:
    """Across the tree and down it have their own scales, so a wide tree still fills the view."""

    across: float = 1.0
    down: float = 1.0
    x: float = 0.0
    y: float = 0.0

    def moved(self, by: QPointF) -> "Camera":
        return replace(self, x=self.x + by.x(), y=self.y + by.y())


@dataclass(frozen=True)
class Marks:
    selected: int | None = None
    found: frozenset[int] = frozenset()
    warned: frozenset[int] = frozenset()
    path: frozenset[int] = frozenset()
    tags: Mapping[int, str] = field(default_factory=dict)  # under a node, where its branches part


def _rectangles(boxes: np.ndarray, clip: QRectF) -> list[QRectF]:
    """Those of [left, top, right, bottom] rows that show, cut to size, on whole pixels."""
    low, high = (clip.left() - 2, clip.top() - 2) * 2, (clip.right() + 2, clip.bottom() + 2) * 2
    cut = np.clip(boxes, low, high)
    cut = cut[(cut[:, 0] < cut[:, 2]) & (cut[:, 1] < cut[:, 3])]
    corners, sizes = np.rint(cut[:, :2]), np.maximum(np.rint(cut[:, 2:]) - np.rint(cut[:, :2]), 1)
    return list(map(QRectF, *corners.T.tolist(), *sizes.T.tolist()))


def _elbow_room(layout: Layout) -> np.ndarray:
    """Per entry, how many node widths it could take without meeting a neighbour or an edge."""
    order = np.argsort(layout.depth, kind="stable")
    breadth = layout.breadth[order]
    gaps = np.where(np.diff(layout.depth[order]) == 0, np.diff(breadth), np.inf)
    room = np.empty(len(order))
    room[order] = np.minimum(np.append(gaps, np.inf), np.append(np.inf, gaps))
    return np.minimum(room, 2 * np.minimum(layout.breadth, breadth.max() - layout.breadth) + 1)


class Drawing:
    """Geometry is worked out across and down the tree, and turned at the end if it is sideways."""

    def __init__(self, cards: Cards, layout: Layout, sideways: bool, most_lines: int = 2) -> None:
        self.cards, self.layout, self.sideways = cards, layout, sideways
        width, lines = self._measure(most_lines)
        heights = cards.height(np.full_like(lines, lines.max()) if sideways else lines)
        self._card_across = heights[0] if sideways else width
        self._gap_across, self._gap_down = (7, 46) if sideways else (10, 28)
        lengths = np.full(len(lines), width) if sideways else heights  # of each level
        tops = np.cumsum(lengths + self._gap_down) - lengths - self._gap_down
        pitch = self._card_across + self._gap_across
        self._centres = layout.breadth * pitch + self._card_across / 2
        self._tops, self._lengths = tops[layout.depth], lengths[layout.depth]
        self._room = _elbow_room(layout) * pitch - self._gap_across
        self._extent = np.array(
            [self._centres.max() + self._card_across / 2, tops[-1] + lengths[-1]]
        )
        rows = cards.parts[0].rows[layout.nodes]
        self._shares = rows / max(rows[0], 1)
        self._axes = [1, 0] if sideways else [0, 1]

    def _measure(self, most_lines: int) -> tuple[float, np.ndarray]:
        """The width of a card, and the lines that each level's conditions take."""
        cards, nodes, depth = self.cards, self.layout.nodes.tolist(), self.layout.depth
        if len(nodes) > MOST_MEASURED and most_lines <= 2:
            return 150.0, np.full(depth.max() + 1, most_lines)
        metrics, conditions = lettering(TEXT)[1], [cards.condition(node) for node in nodes]
        verdicts = [f"{cards.verdict(node)}  99% of rows" for node in nodes]
        width = max(map(metrics.horizontalAdvance, conditions + verdicts)) + 2 * PAD + 4
        width = float(np.clip(width, NARROWEST_CARD + 24 * (len(cards.parts) - 1), WIDEST_CARD))
        lines = np.ones(depth.max() + 1, int)
        needed = [
            len(wrapped(text, metrics, width - 2 * PAD - 4, most_lines)) for text in conditions
        ]
        np.maximum.at(lines, depth, needed)
        return width, lines

    def size(self, camera: Camera) -> QSizeF:
        return QSizeF(*(self._extent * (camera.across, camera.down))[self._axes])

    def _to_screen(self, boxes: np.ndarray, camera: Camera) -> np.ndarray:
        return (boxes[:, [1, 0, 3, 2]] if self.sideways else boxes) + (camera.x, camera.y) * 2

    def boxes(self, camera: Camera, entries: slice | list[int] = slice(None)) -> np.ndarray:
        """[entry, (left, top, right, bottom)]."""
        # Zoomed out, a node with room around it stays wide enough to read.
        wanted = self._card_across * max(camera.across, min(camera.down + 0.2, 0.8))
        half = np.minimum(self._room[entries] * camera.across, wanted) / 2
        centres, tops = self._centres[entries] * camera.across, self._tops[entries] * camera.down
        bottoms = tops + self._lengths[entries] * camera.down
        return self._to_screen(
            np.column_stack([centres - half, tops, centres + half, bottoms]), camera
        )

    def box(self, camera: Camera, node: int) -> QRectF:
        left, top, right, bottom = self.boxes(camera, [self.layout.entry(node)])[0]
        return QRectF(left, top, right - left, bottom - top)

    def node_at(self, camera: Camera, point: QPointF, reach: float = 4) -> int | None:
        boxes, spot = self.boxes(camera), np.array([point.x(), point.y()])
        gaps = np.maximum(boxes[:, :2] - spot, spot - boxes[:, 2:]).max(axis=1)
        return int(self.layout.nodes[gaps.argmin()]) if gaps.min() <= reach else None

    def fitting(self, area: QRectF, largest: float = 1.15) -> Camera:
        room = np.maximum(np.array([area.width(), area.height()])[self._axes], 10)
        across, down = np.minimum(room / self._extent, largest)
        camera = Camera(min(across, max(2.5 * down, 0.8)), min(down, max(2.5 * across, 0.6)))
        spare = area.size() - self.size(camera)
        return camera.moved(area.topLeft() + QPointF(spare.width(), spare.height()) / 2)

    def _branches(self, camera: Camera, entries: np.ndarray, thickness: np.ndarray) -> np.ndarray:
        """Three boxes for the way to each entry: out of its parent, across, and in."""
        parents, half = self.layout.parent[entries], thickness / 2
        source, sink = (
            self._centres[parents] * camera.across,
            self._centres[entries] * camera.across,
        )
        enters = self._tops[entries] * camera.down
        leaves = enters - self._gap_down * camera.down
        bend = (leaves + enters) / 2
        outer = source + np.sign(sink - source) * thickness  # the two ways leave side by side
        boxes = [
            (np.minimum(source, outer), leaves, np.maximum(source, outer), bend + half),
            (
                np.minimum(source, sink - half),
                bend - half,
                np.maximum(source, sink + half),
                bend + half,
            ),
            (sink - half, bend, sink + half, enters),
        ]
        return self._to_screen(np.vstack([np.column_stack(box) for box in boxes]), camera)

    def _paint_branches(
        self, painter: QPainter, camera: Camera, clip: QRectF, marks: Marks
    ) -> None:
        gap = self._gap_down * camera.down
        thickest = min(THICKEST_BRANCH * max(camera.down, 0.5), 0.5 * gap)
        thickness = np.maximum(self._shares * thickest, 1.2 if camera.across > 0.3 else 1)
        # Children within a pixel or two of their parent would only blacken the picture.
        entries = np.arange(1, len(self._shares))
        apart = np.abs(self._centres[entries] - self._centres[self.layout.parent[entries]])
        lit = np.flatnonzero(np.isin(self.layout.nodes, list(marks.path)))[1:]
        painter.setPen(Qt.PenStyle.NoPen)
        for chosen, color, least in (
            (entries[apart * camera.across > 0.4], self.cards.shades.branch, 0),
            (lit, self.cards.shades.accent, 2.5),
        ):
            painter.setBrush(QColor(color))
            boxes = self._branches(camera, chosen, np.maximum(thickness[chosen], least))
            painter.drawRects(_rectangles(boxes, clip))

    def _paint_as_blocks(
        self, painter: QPainter, boxes: np.ndarray, nodes: np.ndarray, clip: QRectF
    ) -> None:
        hues, strengths = self.cards.tints[nodes].T
        keys = hues * 9 + strengths
        for key in np.unique(keys).tolist():
            painter.setBrush(self.cards.fill(key // 9, key % 9, solid=True))
            painter.drawRects(_rectangles(boxes[keys == key], clip))

    def _paint_tag(self, painter: QPainter, camera: Camera, box: QRectF, text: str) -> None:
        gap, shades = self._gap_down * camera.down, self.cards.shades
        font, metrics = lettering(10)
        tag = QRectF(0, 0, metrics.horizontalAdvance(text) + 10, 14)
        if tag.width() > (gap + 6 if self.sideways else box.width() + 4) or gap < 11:
            tag, text = QRectF(0, 0, 7, 7), ""
        beyond = (
            QPointF((box.width() + gap) / 2, 0)
            if self.sideways
            else QPointF(0, (box.height() + gap) / 2)
        )
        tag.moveCenter(box.center() + beyond)
        painter.setPen(QColor(shades.accent))
        painter.setBrush(QColor(shades.base if text else shades.accent))
        painter.drawRoundedRect(tag, tag.height() / 2, tag.height() / 2)
        painter.setFont(font)
        painter.drawText(tag, Qt.AlignmentFlag.AlignCenter, text)

    def _paint_marks(
        self, painter: QPainter, camera: Camera, box: QRectF, node: int, marks: Marks
    ) -> None:
        shades = self.cards.shades
        painter.setBrush(Qt.BrushStyle.NoBrush)
        if node in marks.found:
            painter.setPen(QPen(theme.series(3), 3))
            painter.drawRoundedRect(box, 4, 4)
        if node == marks.selected or node in marks.path:
            painter.setPen(QPen(QColor(shades.accent), 2.5 if node == marks.selected else 1.5))
            painter.drawRoundedRect(box.adjusted(-1, -1, 1, 1), 4, 4)
        if node in marks.tags and box.width() > 8:
            self._paint_tag(painter, camera, box, marks.tags[node])
        if node in marks.warned:
            radius = float(np.clip(min(box.width(), box.height()) / 5, 2, 7))
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(QColor(shades.warning))
            painter.drawEllipse(box.topRight(), radius, radius)
            if radius >= 5:
                painter.setPen(QColor(shades.base))
                painter.setFont(lettering(10, True)[0])
                painter.drawText(
                    QRectF(box.right() - 7, box.top() - 7, 14, 14),
                    Qt.AlignmentFlag.AlignCenter,
                    "!",
                )

    def paint(self, painter: QPainter, camera: Camera, clip: QRectF, marks: Marks) -> None:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
        self._paint_branches(painter, camera, clip, marks)
        boxes, near = self.boxes(camera), clip.adjusted(-60, -40, 60, 40)
        shown = np.all(
            (boxes[:, 2:] > (near.left(), near.top()))
            & (boxes[:, :2] < (near.right(), near.bottom())),
            axis=1,
        )
        boxes, nodes = boxes[shown], self.layout.nodes[shown]
        lettered = np.all(boxes[:, 2:] - boxes[:, :2] >= SMALLEST_LETTERED, axis=1)
        self._paint_as_blocks(painter, boxes[~lettered], nodes[~lettered], clip)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        marked = np.isin(
            nodes, [marks.selected or 0, *marks.found, *marks.warned, *marks.path, *marks.tags]
        )

        def placed(chosen: np.ndarray) -> Iterator[tuple[QRectF, int]]:
            for node, (left, top, right, bottom) in zip(
                nodes[chosen].tolist(), boxes[chosen].tolist(), strict=True
            ):
                yield QRectF(round(left) + 0.5, round(top) + 0.5, right - left, bottom - top), node

        for box, node in placed(lettered):
            self.cards.paint(painter, box, node, min(camera.across, camera.down))
        for box, node in placed(marked):
            self._paint_marks(painter, camera, box, node, marks)

    def paint_legend(self, painter: QPainter | None, width: float) -> float:
        """Along the top. Returns the width that it needs."""
        (swatches, caption), (font, metrics) = self.cards.legend(), lettering(11)
        left = 8.0
        for color, name in [*swatches, (None, caption)]:
            room = width - left - 8 if color is None else 110
            text = metrics.elidedText(name, Qt.TextElideMode.ElideRight, room)
            if painter and color:
                painter.fillRect(QRectF(left, 7, 9, 9), color)
            left += 13 * (color is not None)
            if painter:
                painter.setFont(font)
                painter.setPen(QColor(self.cards.shades.muted))
                painter.drawText(QRectF(left, 0, room + 8, LEGEND_HEIGHT), LEFT, text)
            left += metrics.horizontalAdvance(text) + 12
        return left

    def picture(self, marks: Marks) -> Picture:
        tree = self.size(Camera())
        width = max(tree.width() + 2 * MARGIN, self.paint_legend(None, 900))
        size = QSizeF(np.ceil(width), np.ceil(tree.height() + 2 * MARGIN + LEGEND_HEIGHT))
        camera = Camera(x=(width - tree.width()) / 2, y=MARGIN + LEGEND_HEIGHT - 4)

        def paint(painter: QPainter) -> None:
            self.paint_legend(painter, 900)
            self.paint(painter, camera, QRectF(QPointF(), size), marks)

        return Picture(size, paint)

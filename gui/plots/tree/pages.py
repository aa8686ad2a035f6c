"""A tree on slides or pages. What does not fit on one is folded, and continues on a later one."""

from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import count
from typing import NamedTuple

from PySide6.QtCore import QPointF, QRectF, QSizeF
from PySide6.QtGui import QPainter

from analysis.core.document import PAGE_WIDTH
from analysis.core.wording import shortened
from gui.plots.pictures import Picture
from gui.plots.tree.cards import Cards
from gui.plots.tree.drawing import Drawing, Marks
from gui.plots.tree.lettering import LINE, Line, widest, wrapped, write

GAP = 22  # between parts
MOST_ENLARGED = 1.6
MOST_LINES = (8, 8)  # of a branch's levels
_LONGEST_RULE = 360


class Paper(NamedTuple):
    title: str
    size: QSizeF  # in pixels at 96 to the inch
    margin: float
    scale: float  # of the type, which is 9 points at 1


SLIDE = Paper("Slide (16:9)", QSizeF(1280, 720), 32, 4 / 3)
PAGE = Paper("Page (A4)", QSizeF(794, 1123), 56, 1)
LANDSCAPE = Paper("Page on its side", PAGE.size.transposed(), 56, 1)
IN_REPORT = Paper("", QSizeF(PAGE_WIDTH, 760), 0, 1)
PAPERS = (SLIDE, PAGE, LANDSCAPE)


@dataclass(frozen=True)
class Part:
    heading: list[Line]
    drawing: Drawing

    @property
    def size(self) -> QSizeF:
        width, height = self.drawing.extent
        return QSizeF(max(width, widest(self.heading)), height + LINE * len(self.heading))


Placed = list[tuple[QPointF, Part]]


@dataclass(frozen=True, eq=False)
class Pages:
    cards: Cards
    paper: Paper
    top: int = 0
    sideways: bool = False
    preferred: Sequence[int] = ()  # splits to open first
    marks: Marks = field(default_factory=Marks)

    @property
    def _inner(self) -> QSizeF:
        return (self.paper.size - QSizeF(2, 2) * self.paper.margin) / self.paper.scale

    @property
    def _key_height(self) -> float:
        return self.cards.colours.key_height(self._inner.width()) + 6

    @property
    def _room(self) -> QSizeF:
        return self._inner - QSizeF(0, self._key_height)

    def _part(self, cards: Cards, node: int, title: str) -> Part:
        """Turned, if that is what shows more of a split's many branches."""
        rule = shortened(cards.narrator.rule(node, 6), _LONGEST_RULE) if node else ""
        text = ": ".join(filter(None, [title, rule]))
        heading = wrapped(text, min(self._room.width(), 300 + len(text)), bold=True)
        room = self._room - QSizeF(0, LINE * len(heading))
        fit = partial(Drawing.fitting, cards, room, top=node, preferred=self.preferred)
        drawing = fit(self.sideways)
        if drawing.bundled or not drawing.fits(room):
            drawing = min(
                drawing, fit(not self.sideways), key=lambda x: (not x.fits(room), x.bundled)
            )
        return Part(heading, drawing)

    def _parts(self) -> Iterator[Part]:
        cards = replace(self.cards, most_lines=MOST_LINES, continued="see part 000")
        waiting, numbers = deque([(self.top, "")]), count(2)
        while waiting:
            part = self._part(cards, *waiting.popleft())
            blocks, nodes = part.drawing.blocks, part.drawing.layout.nodes
            for at in (at for at, block in enumerate(blocks) if block.folded):
                number = next(numbers)
                folded = [*blocks[at].folded[:-1], Line(f"see part {number}")]
                blocks[at] = replace(blocks[at], folded=folded)
                waiting.append((nodes[at], f"Part {number}"))
            yield part

    def _packed(self) -> Iterator[Placed]:
        """In reading order, in rows."""
        page, room, left, top, bottom = Placed(), self._room, 0.0, 0.0, 0.0
        for part in self._parts():
            size = part.size
            if page and left + size.width() > room.width():
                left, top = 0.0, bottom + GAP
            if page and top + size.height() > room.height():
                yield page
                page, left, top, bottom = [], 0.0, 0.0, 0.0
            page.append((QPointF(left, top), part))
            left, bottom = left + size.width() + GAP, max(bottom, top + size.height())
        yield page

    def _picture(self, page: Placed, may_enlarge: bool) -> Picture:
        paper, room, shades = self.paper, self._room, self.cards.shades
        width = max(spot.x() + part.size.width() for spot, part in page)
        height = max(spot.y() + part.size.height() for spot, part in page)
        most = MOST_ENLARGED if may_enlarge and paper.margin else 1
        scale = min(room.width() / width, room.height() / height, most)

        def paint(painter: QPainter) -> None:
            painter.translate(paper.margin, paper.margin)
            painter.scale(paper.scale, paper.scale)
            self.cards.colours.paint_key(painter, QPointF(), room.width())
            painter.translate((room.width() - scale * width) // 2, self._key_height)
            painter.scale(scale, scale)
            for spot, part in page:
                painter.save()
                painter.translate(spot)
                for line in part.heading:
                    write(painter, line, (part.size.width() - line.width) / 2, 0, shades)
                    painter.translate(0, LINE)
                painter.translate((part.size.width() - part.drawing.extent[0]) // 2, 0)
                part.drawing.paint(painter, QRectF(QPointF(), part.drawing.size), self.marks)
                painter.restore()

        cropped = QSizeF(paper.size.width(), round(self._key_height + height * scale + 1))
        return Picture(paper.size if paper.margin else cropped, paint)

    def overview(self) -> Picture:
        """One page that stands alone."""
        part = self._part(replace(self.cards, most_lines=MOST_LINES), self.top, "")
        return self._picture([(QPointF(), part)], may_enlarge=True)

    def __iter__(self) -> Iterator[Picture]:
        for at, page in enumerate(self._packed()):
            yield self._picture(page, may_enlarge=at == 0 and len(page) == 1)

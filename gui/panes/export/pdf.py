"""A report laid out on A4 pages. Qt allows this painting on any thread."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from PySide6.QtCore import QBuffer, QMarginsF, QRectF, QSizeF, Qt
from PySide6.QtGui import (
    QColor,
    QFont,
    QFontMetricsF,
    QImage,
    QPageSize,
    QPainter,
    QPdfWriter,
)

from analysis.core.document import (
    CELL_PADDING,
    PAGE_WIDTH,
    SHORT_TABLE,
    Block,
    Document,
    Heading,
    Image,
    Paragraph,
    Tabular,
)
from gui.theme import LIGHT

DPI = 96
A4 = QSizeF(210, 297) * (DPI / 25.4)
MARGIN = (A4.width() - PAGE_WIDTH) / 2
HEIGHT = A4.height() - 2 * MARGIN
LEFT, CENTRE, RIGHT = (
    Qt.AlignmentFlag.AlignLeft,
    Qt.AlignmentFlag.AlignHCenter,
    Qt.AlignmentFlag.AlignRight,
)


@dataclass(frozen=True)
class Strip:
    """A piece of the report, as wide as the page, that is never divided."""

    height: float
    paint: Callable[[QPainter], None] = lambda _painter: None
    stays_with_next: bool = False
    header: "Strip | None" = None  # repeated above it at the top of a page


def _font(pixels: int, bold: bool = False) -> QFont:
    font = QFont()
    font.setPixelSize(pixels)
    font.setBold(bold)
    font.setHintingPreference(QFont.HintingPreference.PreferNoHinting)
    return font


def _wrapping(text: str, font: QFont, width: float) -> Qt.TextFlag:
    longest = max(map(QFontMetricsF(font).horizontalAdvance, text.split()), default=0)
    return Qt.TextFlag.TextWordWrap if longest <= width else Qt.TextFlag.TextWrapAnywhere


def _height(text: str, font: QFont, width: float) -> float:
    room, wrapping = QRectF(0, 0, width, 1e6), _wrapping(text, font, width)
    return QFontMetricsF(font).boundingRect(room, wrapping, text).height()


def _write(
    painter: QPainter, box: QRectF, text: str, font: QFont, color: str, side: Qt.AlignmentFlag
) -> None:
    painter.setFont(font)
    painter.setPen(QColor(color))
    painter.drawText(box, side | _wrapping(text, font, box.width()), text)


def _text(
    text: str,
    font: QFont,
    color: str,
    above: float,
    stays: bool = False,
    side: Qt.AlignmentFlag = LEFT,
) -> Strip:
    box = QRectF(0, above, PAGE_WIDTH, _height(text, font, PAGE_WIDTH) + 6)
    return Strip(box.bottom(), lambda painter: _write(painter, box, text, font, color, side), stays)


def _table(table: Tabular) -> Iterator[Strip]:
    widths = table.widths(QFontMetricsF(_font(11)).horizontalAdvance)

    def line(cells: Sequence[str], stays: bool, header: Strip | None) -> Strip:
        font, inner = _font(11, header is None), [each - 2 * CELL_PADDING for each in widths]
        height = 8 + max(map(_height, cells, [font] * len(cells), inner))

        def paint(painter: QPainter) -> None:
            if header is None:
                painter.fillRect(QRectF(0, 0, PAGE_WIDTH, height), QColor("#e8efeb"))
            painter.fillRect(QRectF(0, height - 0.6, PAGE_WIDTH, 0.6), QColor(LIGHT.line))
            for at, cell in enumerate(cells):
                box = QRectF(sum(widths[:at]) + CELL_PADDING, 4, inner[at], height)
                _write(
                    painter, box, cell, font, LIGHT.text, LEFT if at < table.text_columns else RIGHT
                )

        return Strip(height, paint, stays, header)

    header, count = line(table.header, True, None), len(table.rows)
    yield from (Strip(4, stays_with_next=True), header)
    for number, cells in enumerate(table.rows, 1):
        yield line(
            cells, number < count and (count <= SHORT_TABLE or number in (1, count - 1)), header
        )
    yield Strip(8)


def _strips(block: Block, following: Block | None) -> Iterator[Strip]:
    match block:
        case Heading():
            yield _text(block.text, _font(16, True), LIGHT.accent, 18, stays=True)
        case Paragraph():
            pixels, color = (11, LIGHT.muted) if block.muted else (12, LIGHT.text)
            yield _text(block.text, _font(pixels), color, 3, isinstance(following, Tabular))
        case Tabular():
            yield from _table(block)
        case Image():
            box = QRectF((PAGE_WIDTH - block.width) / 2, 8, block.width, block.height)
            yield Strip(box.bottom(), lambda p: p.drawImage(box, QImage.fromData(block.png)), True)
            yield _text(block.caption, _font(11), LIGHT.muted, 4, side=CENTRE)


def _pages(strips: list[Strip]) -> list[list[Strip]]:
    pages: list[list[Strip]] = [[]]
    group: list[Strip] = []
    for strip in [*strips, Strip(0)]:
        group.append(strip)
        needed = sum(each.height for each in group)
        if strip.stays_with_next and needed < HEIGHT / 2 + strip.height:
            continue
        if sum(each.height for each in pages[-1]) + needed > HEIGHT and needed > 8:
            pages.append([group[0].header] if group[0].header else [])
        pages[-1] += group
        group = []
    return pages


def as_pdf(document: Document) -> bytes:
    buffer = QBuffer()
    buffer.open(QBuffer.OpenModeFlag.WriteOnly)
    paper = QPdfWriter(buffer)
    paper.setResolution(DPI)
    paper.setPageSize(QPageSize(QPageSize.PageSizeId.A4))
    paper.setPageMargins(QMarginsF())
    paper.setTitle(document.title)
    titles = [
        _text(document.title, _font(24, True), LIGHT.text, 0),
        _text(document.subtitle, _font(12), LIGHT.muted, 0),
    ]
    pairs = zip(document.blocks, [*document.blocks[1:], None], strict=True)
    pages = _pages(titles + [strip for pair in pairs for strip in _strips(*pair)])
    with QPainter(paper) as painter:
        painter.setRenderHint(QPainter.RenderHint.LosslessImageRendering)
        for number, page in enumerate(pages, 1):
            if number > 1:
                paper.newPage()
            painter.resetTransform()
            footer = QRectF(0, A4.height() - MARGIN / 1.6, A4.width(), MARGIN)
            _write(painter, footer, f"{number} of {len(pages)}", _font(10), LIGHT.muted, CENTRE)
            painter.translate(MARGIN, MARGIN)
            for strip in page:
                strip.paint(painter)
                painter.translate(0, strip.height)
    return bytes(buffer.data().data())

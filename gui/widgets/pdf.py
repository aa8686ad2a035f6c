"""A report on A4 pages: Qt lays out the web page's HTML, and may do so on any thread."""

from PySide6.QtCore import QBuffer, QEventLoop, QMarginsF, QRectF, QSizeF, Qt
from PySide6.QtGui import (
    QFontMetricsF,
    QPageSize,
    QPainter,
    QPdfWriter,
    QTextBlock,
    QTextCursor,
    QTextDocument,
    QTextFormat,
    QTextLength,
    QTextTable,
)

from analysis.core.document import CELL_PADDING, PAGE_WIDTH, SHORT_TABLE, Document, Tabular
from analysis.export.report.web import body_of
from gui import theme

DPI = 96
A4 = QSizeF(210, 297) * (DPI / 25.4)
MARGIN = (A4.width() - PAGE_WIDTH) / 2
HEIGHT = int(A4.height() - 2 * MARGIN)
_TABLE_FOOT = 14  # if a last row's padding and margin ran over, Qt would repeat the header for it
_PICTURE = "\ufffc"  # what stands for one in a document's text
_STYLE = f"""
h1, h2, p, th, td {{ color: {theme.LIGHT.text}; white-space: pre-wrap; }}
h2 {{ color: {theme.LIGHT.accent}; margin: 18px 0 6px; }}
p {{ margin: 6px 0; }}
.muted, .caption {{ color: {theme.LIGHT.muted}; font-size: 11px; }}
.picture, .caption {{ text-align: center; }}
table {{ border-collapse: collapse; font-size: 11px; margin: 4px 0 8px; }}
th {{ background: #e8efeb; text-align: left; }}
th, td {{ border-bottom: 1px solid {theme.LIGHT.line}; padding: 4px {CELL_PADDING}px; }}
.number {{ text-align: right; }}
"""


def _last_blocks(table: QTextTable, row: int) -> list[QTextBlock]:
    return [table.cellAt(row, at).lastCursorPosition().block() for at in range(table.columns())]


def _kept_with(block: QTextBlock) -> list[QTextBlock]:
    """The last blocks that must be on its page. A row stays whole, and so does a short table."""
    if table := QTextCursor(block).currentTable():
        if row := table.cellAt(block.position()).row():
            return _last_blocks(table, row)
        return _last_blocks(table, table.rows() - 1 if table.rows() - 1 <= SHORT_TABLE else 2)
    following = block.next()
    if block.text() == _PICTURE:
        is_caption = following.blockFormat().alignment() == block.blockFormat().alignment()
        return [following if is_caption and following.text() not in ("", _PICTURE) else block]
    leads = block.blockFormat().headingLevel() or QTextCursor(following).currentTable()
    return _kept_with(following) if leads and following.isValid() else [block]


def _start_next_page(cursor: QTextCursor, room: float) -> None:
    table, new_page = cursor.currentTable(), QTextFormat.PageBreakFlag.PageBreak_AlwaysBefore
    if table is None:
        (form := cursor.blockFormat()).setPageBreakPolicy(new_page)
        cursor.setBlockFormat(form)
    elif (row := table.cellAt(cursor).row()) == 0:
        (frame := table.format()).setPageBreakPolicy(new_page)
        table.setFormat(frame)
    else:  # a row takes no break, so the one above it fills the page
        for cell in (table.cellAt(row - 1, at) for at in range(table.columns())):
            (padded := cell.format().toTableCellFormat()).setBottomPadding(room)
            cell.setFormat(padded)


def lay_out(text: QTextDocument) -> None:
    """All of it, and now: a partial layout loses the text between two tables."""
    text.markContentsDirty(0, text.characterCount())
    text.pageCount()


def _keep_together(text: QTextDocument) -> None:
    """Qt breaks the pages and repeats the headers, but has no "keep with next"."""
    box = text.documentLayout().blockBoundingRect
    block = text.begin()
    while block.isValid():
        ends = _kept_with(block)
        top, bottom = box(block).top(), max(box(each).bottom() for each in ends) + _TABLE_FOOT
        if (room := HEIGHT - top % HEIGHT) < bottom - top < 0.9 * HEIGHT:
            _start_next_page(QTextCursor(block), room)
            lay_out(text)
        block = ends[-1].next()


def set_report(text: QTextDocument, document: Document) -> None:
    text.setDefaultStyleSheet(_STYLE)
    text.setDefaultFont(theme.font(12))
    text.setUseDesignMetrics(True)
    text.setHtml(body_of(document))
    measure = QFontMetricsF(theme.font(11)).horizontalAdvance
    tables = (each for each in document.blocks if isinstance(each, Tabular))
    frames = (each for each in text.rootFrame().childFrames() if isinstance(each, QTextTable))
    for frame, table in zip(frames, tables, strict=True):
        form, fixed = frame.format(), QTextLength.Type.FixedLength
        form.setColumnWidthConstraints([QTextLength(fixed, x) for x in table.widths(measure)])
        frame.setFormat(form)


def _laid_out(document: Document, paper: QPdfWriter) -> QTextDocument:
    set_report(text := QTextDocument(documentMargin=0), document)
    text.documentLayout().setPaintDevice(paper)
    text.setPageSize(QSizeF(PAGE_WIDTH, HEIGHT))
    _keep_together(text)
    return text


def as_pdf(document: Document) -> bytes:
    QEventLoop()  # gives a job's thread the timers that Qt's layout starts
    buffer = QBuffer()
    buffer.open(QBuffer.OpenModeFlag.WriteOnly)
    paper = QPdfWriter(buffer)
    paper.setResolution(DPI)
    paper.setPageSize(QPageSize(QPageSize.PageSizeId.A4))
    paper.setPageMargins(QMarginsF())
    paper.setTitle(document.title)
    text = _laid_out(document, paper)
    footer = QRectF(0, A4.height() - MARGIN / 1.6, A4.width(), MARGIN)
    # QTextDocument.print would store the pictures as JPEG, and numbers no page of a set size.
    with QPainter(paper) as painter:
        painter.setRenderHint(QPainter.RenderHint.LosslessImageRendering)
        painter.setFont(theme.font(10))
        painter.setPen(theme.LIGHT.muted)
        for page in range(count := text.pageCount()):
            if page:
                paper.newPage()
            painter.resetTransform()
            painter.drawText(footer, Qt.AlignmentFlag.AlignHCenter, f"{page + 1} of {count}")
            painter.translate(MARGIN, MARGIN - page * HEIGHT)
            text.drawContents(painter, QRectF(0, page * HEIGHT, PAGE_WIDTH, HEIGHT))
    return bytes(buffer.data().data())

"""A report laid out on A4 pages. Qt allows this on any thread."""

from PySide6.QtCore import QBuffer, QMarginsF, QRectF, QSizeF, Qt
from PySide6.QtGui import (
    QColor,
    QFont,
    QPageSize,
    QPainter,
    QPdfWriter,
    QTextCursor,
    QTextDocument,
    QTextFormat,
)

from analysis.export.report.document import PAGE_WIDTH, Document
from analysis.export.report.web import as_web_page

DPI = 96
A4 = QSizeF(210, 297) * (DPI / 25.4)
MARGIN = (A4.width() - PAGE_WIDTH) / 2
BODY = QSizeF(PAGE_WIDTH + 2, A4.height() - 2 * MARGIN)


def _keep_headings_with_their_text(text: QTextDocument) -> None:
    block, layout = text.begin(), text.documentLayout()
    while block.isValid():
        if block.blockFormat().headingLevel() and (after := block.next()).isValid():
            top = layout.blockBoundingRect(block).top()
            # What follows may be a table's header, which needs a row or two beneath it.
            needed = layout.blockBoundingRect(after).bottom() + 50
            if top // BODY.height() < needed // BODY.height():
                form = block.blockFormat()
                form.setPageBreakPolicy(QTextFormat.PageBreakFlag.PageBreak_AlwaysBefore)
                QTextCursor(block).setBlockFormat(form)
        block = block.next()


def as_pdf(document: Document) -> bytes:
    buffer = QBuffer()
    buffer.open(QBuffer.OpenModeFlag.WriteOnly)
    paper = QPdfWriter(buffer)
    paper.setResolution(DPI)
    paper.setPageSize(QPageSize(QPageSize.PageSizeId.A4))
    paper.setPageMargins(QMarginsF())
    paper.setTitle(document.title)
    text, font = QTextDocument(), QFont()
    font.setHintingPreference(QFont.HintingPreference.PreferNoHinting)
    font.setPixelSize(11)
    text.setDefaultFont(font)
    text.setDocumentMargin(0)
    text.documentLayout().setPaintDevice(paper)
    text.setHtml(as_web_page(document, for_browser=False))
    text.setPageSize(BODY)
    _keep_headings_with_their_text(text)
    with QPainter(paper) as painter:
        painter.setRenderHint(QPainter.RenderHint.LosslessImageRendering)
        for page in range(text.pageCount()):
            if page:
                paper.newPage()
            painter.save()
            painter.translate(MARGIN, MARGIN - page * BODY.height())
            text.drawContents(painter, QRectF(0, page * BODY.height(), BODY.width(), BODY.height()))
            painter.restore()
            painter.setPen(QColor("#5c6863"))
            painter.setFont(font)
            footer = QRectF(0, A4.height() - MARGIN, A4.width(), MARGIN)
            painter.drawText(
                footer, Qt.AlignmentFlag.AlignCenter, f"{page + 1} / {text.pageCount()}"
            )
    return bytes(buffer.data().data())

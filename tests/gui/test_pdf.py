"""What stays together on the pages of a report, wherever a page happens to end."""

import pytest
from PySide6.QtCore import QBuffer
from PySide6.QtGui import QImage, QPdfWriter

from analysis.core.document import Document, Heading, Image, Paragraph, Tabular
from gui.widgets import pdf


def picture():
    image, buffer = QImage(4, 4, QImage.Format.Format_RGB32), QBuffer()
    image.fill(0)
    image.save(buffer, "PNG")
    return Image("caption", bytes(buffer.data().data()), 300, 300)


def test_no_table_runs_over_by_its_padding_alone(qapp):
    buffer = QBuffer()
    paper = QPdfWriter(buffer)
    paper.setResolution(pdf.DPI)
    for count in range(24, 34):
        tables = (Tabular(["a", "b"], [["row", "1"]] * rows) for rows in (count, 6))
        blocks = (Heading("one"), next(tables), Heading("two"), next(tables), Paragraph("end"))
        text = pdf._laid_out(Document("title", "subtitle", blocks), paper)
        last = text.documentLayout().blockBoundingRect(text.lastBlock().previous()).bottom()
        assert pdf.HEIGHT - last % pdf.HEIGHT >= 12


@pytest.mark.parametrize("lines", range(0, 46, 3))
def test_no_page_ends_within_what_belongs_together(qapp, lines):
    rules = [[f"start{at} {'<b>나이</b> &lt; 25 ' * 12}", f"end{at}"] for at in range(30)]
    blocks = (
        *[Paragraph("filler")] * lines,
        Heading("heading"),
        Paragraph("introduction"),
        Tabular(["short", "n"], [["a", "1"]] * 5 + [["last", "2"]]),
        picture(),
        Tabular(["long", "n"], rules),
    )
    buffer = QBuffer()
    paper = QPdfWriter(buffer)
    paper.setResolution(pdf.DPI)
    text = pdf._laid_out(Document("title", "subtitle", blocks), paper)
    pages = {}
    for block in map(text.findBlockByNumber, range(text.blockCount())):
        box = text.documentLayout().blockBoundingRect(block)
        pages[block.text()] = {box.top() // pdf.HEIGHT, (box.bottom() - 1) // pdf.HEIGHT}
    assert text.pageCount() > 1
    assert len(pages["heading"] | pages["introduction"] | pages["short"] | pages["last"]) == 1
    assert len(pages["\ufffc"] | pages["caption"]) == 1
    assert pages["long"] == pages[rules[0][0]]
    assert all(len(pages[rule] | pages[number]) == 1 for rule, number in rules)
    assert text.rootFrame().childFrames()[-1].format().headerRowCount() == 1

"""A report as a Word document, in Word's own styles so that it can be restyled."""

import io
import re
from datetime import UTC, datetime
from itertools import zip_longest
from typing import Any

import docx
from docx.enum.style import WD_STYLE_TYPE
from docx.enum.text import WD_ALIGN_PARAGRAPH
from docx.oxml import OxmlElement
from docx.oxml.ns import qn
from docx.shared import Emu, Mm, Pt, RGBColor

from analysis.core.document import (
    PAGE_WIDTH,
    SHORT_TABLE,
    Block,
    Document,
    Heading,
    Image,
    Paragraph,
    Tabular,
    text_width,
)

_PIXEL = 9525  # in Word's units
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_GREEN, _GREY = RGBColor(0x17, 0x69, 0x4F), RGBColor(0x5C, 0x68, 0x63)


def _plain(text: str) -> str:
    return _NOT_IN_XML.sub(" ", text)


def _element(tag: str, **attributes: str) -> Any:
    return OxmlElement(f"w:{tag}", {qn(f"w:{name}"): value for name, value in attributes.items()})


def _set_styles(file: Any) -> None:
    page = file.sections[0]
    page.page_width, page.page_height = Mm(210), Mm(297)
    page.left_margin = page.right_margin = Emu((Mm(210) - PAGE_WIDTH * _PIXEL) // 2)
    styles, normal = file.styles, file.styles["Normal"]
    normal.font.name, normal.font.size = "Calibri", Pt(10.5)
    normal.paragraph_format.space_before = normal.paragraph_format.space_after = Pt(6)
    for name in ("Title", "Heading 1", "Subtitle", "Caption"):
        styles[name].font.color.rgb = _GREY if name in ("Subtitle", "Caption") else _GREEN
    styles["Caption"].font.bold = styles["Subtitle"].font.italic = False
    cell = styles.add_style("Table Text", WD_STYLE_TYPE.PARAGRAPH)
    cell.base_style, cell.font.size = normal, Pt(9.5)
    cell.paragraph_format.space_before = cell.paragraph_format.space_after = Pt(2)
    cell.paragraph_format.line_spacing = 1
    number = page.footer.paragraphs[0]
    number.alignment = WD_ALIGN_PARAGRAPH.CENTER
    number._p.append(_element("fldSimple", instr="PAGE"))


def _add_table(file: Any, table: Tabular) -> None:
    grid, style = file.add_table(0, len(table.header)), file.styles["Table Text"]
    widths = table.widths(text_width)
    grid.autofit, together = False, SHORT_TABLE if len(table.rows) <= SHORT_TABLE else 2
    for column, width in zip(grid.columns, widths, strict=True):
        column.width = Emu(round(width * _PIXEL))
    for number, texts in enumerate([table.header, *table.rows]):
        row = grid.add_row()
        row._tr.get_or_add_trPr().append(_element("cantSplit" if number else "tblHeader"))
        for at, (cell, text) in enumerate(zip(row.cells, texts, strict=True)):
            paragraph, borders = cell.paragraphs[0], _element("tcBorders")
            paragraph._p.style = style.style_id  # by its identifier, which spares a search per cell
            paragraph.add_run(_plain(text)).bold = not number or None
            paragraph.paragraph_format.keep_with_next = (
                number < min(together, len(table.rows)) or None
            )
            if at >= table.text_columns:
                paragraph.alignment = WD_ALIGN_PARAGRAPH.RIGHT
            borders.append(_element("bottom", val="single", sz="4", color="D3D9D6"))
            cell._tc.get_or_add_tcPr().append(borders)
            if not number:
                cell._tc.tcPr.append(_element("shd", val="clear", fill="E8EFEB"))


def _add(file: Any, block: Block) -> None:
    match block:
        case Heading():
            file.add_heading(block.text)
        case Paragraph():
            file.add_paragraph(_plain(block.text), "Caption" if block.muted else None)
        case Tabular():
            _add_table(file, block)
        case _:
            assert isinstance(block, Image), "a picture is yet to be drawn"
            holder = file.add_paragraph()
            caption = file.add_paragraph(_plain(block.caption), "Caption")
            picture = holder.add_run().add_picture(io.BytesIO(block.png), Emu(block.width * _PIXEL))
            picture._inline.docPr.set("descr", _plain(block.caption))
            holder.paragraph_format.keep_with_next = True
            holder.alignment = caption.alignment = WD_ALIGN_PARAGRAPH.CENTER


def as_word(document: Document) -> bytes:
    file, buffer = docx.Document(), io.BytesIO()
    _set_styles(file)
    properties = file.core_properties
    properties.title, properties.author, properties.comments = _plain(document.title)[:255], "", ""
    properties.created = properties.modified = datetime.now(UTC)
    file.add_paragraph(_plain(document.title), "Title")
    file.add_paragraph(_plain(document.subtitle), "Subtitle")
    for block, following in zip_longest(document.blocks, document.blocks[1:]):
        _add(file, block)
        if isinstance(block, Paragraph) and isinstance(following, Tabular):
            file.paragraphs[-1].paragraph_format.keep_with_next = True  # it introduces the table
    file.save(buffer)
    return buffer.getvalue()

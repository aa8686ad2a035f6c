"""A report as one HTML file that holds its pictures."""

import base64
from collections.abc import Sequence
from html import escape

from analysis.core.document import Block, Document, Heading, Image, Paragraph, Tabular

_STYLE = """
body { font: 15px/1.45 "Segoe UI", "Helvetica Neue", Arial, sans-serif; color: #1c2421; }
body { max-width: 760px; margin: 40px auto; padding: 0 16px; overflow-wrap: break-word; }
h1 { margin-bottom: 0; }
h2 { color: #17694f; font-size: 20px; margin: 32px 0 8px; break-after: avoid; }
.muted, .caption { color: #5c6863; font-size: 13px; }
table { border-collapse: collapse; width: 100%; font-size: 14px; margin: 12px 0; }
th { background: #e8efeb; }
th, td { border-bottom: 1px solid #d3d9d6; padding: 4px 8px; text-align: left; }
th, td { vertical-align: top; }
.number { text-align: right; font-variant-numeric: tabular-nums; }
td.number { white-space: nowrap; }
figure { margin: 20px 0; text-align: center; }
figure p { margin: 0; }
figure, tr { break-inside: avoid; }
img { max-width: 100%; height: auto; }
"""


def _table(table: Tabular) -> str:
    def line(cells: Sequence[str], tag: str) -> str:
        tags = [tag] * table.text_columns + [f'{tag} class="number"'] * len(cells)
        pairs = zip(tags, cells, strict=False)
        return (
            "<tr>" + "".join(f"<{start}>{escape(cell)}</{tag}>" for start, cell in pairs) + "</tr>"
        )

    body = "\n".join(line(each, "td") for each in table.rows)
    return f"<table><thead>{line(table.header, 'th')}</thead>\n{body}</table>"


def _block(block: Block) -> str:
    match block:
        case Heading():
            anchor = f' id="{block.anchor}"' if block.anchor else ""
            return f"<h2{anchor}>{escape(block.text)}</h2>"
        case Paragraph():
            start = 'p class="muted"' if block.muted else "p"
            return f"<{start}>{escape(block.text)}</p>"
        case Tabular():
            return _table(block)
    assert isinstance(block, Image), "a picture is yet to be drawn"
    caption, data = escape(block.caption), base64.b64encode(block.png).decode()
    size = f'width="{block.width}" height="{block.height}"'
    image = (
        f'<p class="picture"><img src="data:image/png;base64,{data}" {size} alt="{caption}"></p>'
    )
    return f'<figure>{image}<figcaption><p class="caption">{caption}</p></figcaption></figure>'


def body_of(document: Document) -> str:
    """In the part of HTML that Qt understands too, for the PDF."""
    blocks = map(_block, (Paragraph(document.subtitle, muted=True), *document.blocks))
    return "\n".join([f"<h1>{escape(document.title)}</h1>", *blocks])


def as_web_page(document: Document) -> str:
    title = escape(document.title)
    return (
        f'<!DOCTYPE html>\n<html lang="en"><head><meta charset="utf-8"><title>{title}</title>\n'
        f"<style>{_STYLE}</style></head>\n<body>{body_of(document)}\n</body></html>\n"
    )

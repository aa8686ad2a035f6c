"""A report as one HTML file that holds its pictures. Qt can lay out the same HTML for paper."""

import base64
from collections.abc import Sequence
from html import escape

from analysis.export.report.document import (
    PAGE_WIDTH,
    Block,
    Document,
    Heading,
    Image,
    Paragraph,
    Tabular,
)

_STYLE = """
body { font-family: "Segoe UI", "Helvetica Neue", Arial, sans-serif; }
body { font-size: 13px; color: #1c2421; }
h1 { font-size: 26px; margin-bottom: 2px; }
h2 { color: #17694f; font-size: 17px; margin-top: 24px; margin-bottom: 4px; }
p { margin-top: 8px; margin-bottom: 8px; white-space: pre-wrap; }
.muted { color: #5c6863; font-size: 12px; }
table { border-collapse: collapse; font-size: 12px; margin-top: 6px; margin-bottom: 10px; }
th { background-color: #e8efeb; padding: 4px 8px; }
td { border-bottom: 1px solid #d3d9d6; padding: 3px 8px; }
"""
_IN_A_BROWSER = f"""
body {{ max-width: {PAGE_WIDTH + 120}px; margin: 40px auto; padding: 0 16px; line-height: 1.45; }}
img {{ max-width: 100%; height: auto; }}
td, p, h1 {{ overflow-wrap: anywhere; }}
"""


def _table(table: Tabular) -> str:
    def line(cells: Sequence[str], tag: str) -> str:
        sides = ['align="left"'] * table.text_columns + [
            'align="right" style="white-space: nowrap"'
        ] * len(cells)
        return (
            "<tr>"
            + "".join(
                f"<{tag} {side}>{escape(cell)}</{tag}>"
                for cell, side in zip(cells, sides, strict=False)
            )
            + "</tr>"
        )

    body = "\n".join(line(each, "td") for each in table.rows)
    return f'<table width="100%"><thead>{line(table.header, "th")}</thead>\n{body}</table>'


def _block(block: Block) -> str:
    match block:
        case Heading():
            return f"<h2>{escape(block.text)}</h2>"
        case Paragraph():
            return f"""<p{' class="muted"' * block.muted}>{escape(block.text)}</p>"""
        case Tabular():
            return _table(block)
    assert isinstance(block, Image), "a picture is yet to be drawn"
    caption, data = escape(block.caption), base64.b64encode(block.png).decode()
    size = f'width="{block.width}" height="{block.height}"'
    image = f'<img src="data:image/png;base64,{data}" {size} alt="{caption}">'
    return f'<p align="center" class="muted">{image}<br>{caption}</p>'


def as_web_page(document: Document, for_browser: bool = True) -> str:
    title, body = escape(document.title), "\n".join(map(_block, document.blocks))
    return (
        f'<!DOCTYPE html>\n<html lang="en"><head><meta charset="utf-8"><title>{title}</title>\n'
        f"<style>{_STYLE}{_IN_A_BROWSER * for_browser}</style></head>\n"
        f'<body><h1>{title}</h1>\n<p class="muted">{escape(document.subtitle)}</p>\n'
        f"{body}\n</body></html>\n"
    )

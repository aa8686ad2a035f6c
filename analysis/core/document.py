"""What a report is made of. All its text is plain, and each writer keeps it so."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

PAGE_WIDTH = 620  # of the text on A4 paper, in pixels at 96 to the inch
CELL_PADDING = 7
MOST_LINES = 200
SHORT_TABLE = 12  # rows, which stay on one page
_BOLD = 1.18  # how much wider a header's letters are


@dataclass(frozen=True)
class Heading:
    text: str
    anchor: str = ""  # by which a viewer can turn to it


@dataclass(frozen=True)
class Paragraph:
    text: str
    muted: bool = False


@dataclass(frozen=True)
class Tabular:
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    text_columns: int = 1  # the later ones hold numbers

    def widths(self, measure: Callable[[str], float]) -> list[float]:
        """They fill the page. A column wraps only if it must, and then between its words."""
        least, whole = np.zeros((2, len(self.header)))
        for at, (title, *cells) in enumerate(zip(self.header, *self.rows, strict=True)):
            words = [word for cell in cells for word in cell.split()]
            parts = words if at < self.text_columns else cells
            least[at] = max([*map(measure, parts), *(_BOLD * measure(w) for w in title.split()), 0])
            whole[at] = max([*map(measure, cells), _BOLD * measure(title)])
        least = np.minimum(least, PAGE_WIDTH / 2) + 2 * CELL_PADDING + 2
        whole = whole + 2 * CELL_PADDING + 2
        if least.sum() < PAGE_WIDTH < whole.sum():
            whole = least + (whole - least) * (PAGE_WIDTH - least.sum()) / (whole - least).sum()
        widths = least if least.sum() >= PAGE_WIDTH else whole
        return (widths * PAGE_WIDTH / widths.sum()).tolist()


@dataclass(frozen=True)
class Image:
    caption: str
    png: bytes
    width: int
    height: int


@dataclass(frozen=True, eq=False)
class Drawable:
    """A picture that is yet to be drawn."""

    caption: str


Block = Heading | Paragraph | Tabular | Image | Drawable


@dataclass(frozen=True)
class Document:
    title: str
    subtitle: str
    blocks: tuple[Block, ...]


def limited(
    header: list[str], lines: list[list[str]], noun: str, text_columns: int = 1
) -> Iterator[Block]:
    yield Tabular(header, lines[:MOST_LINES], text_columns)
    if len(lines) > MOST_LINES:
        yield Paragraph(f"The first {MOST_LINES} of {len(lines):,} {noun}.", muted=True)

"""What a report is made of. All its text is plain, and each writer keeps it so."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

PAGE_WIDTH = 620  # of the text on A4 paper, in pixels at 96 to the inch
CELL_PADDING = 7
MOST_LINES = 200
SHORT_TABLE = 12  # rows, which stay on one page
_BOLD = 1.18  # how much wider a header's letters are


def text_width(text: str) -> float:
    """In a table, enough for the widest of the fonts that stand in for Word's Calibri."""
    return sum(
        4.4 if x in " .,:()-fijlrt" else 12.7 if x in "mw%MW" or x > "\u2e80" else 8.2 for x in text
    )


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

    def _least_and_whole(self, measure: Callable[[str], float]) -> tuple[np.ndarray, np.ndarray]:
        """Per column, the width of its longest word and of its longest cell."""
        least, whole = np.zeros((2, len(self.header)))
        for at, (title, *cells) in enumerate(zip(self.header, *self.rows, strict=True)):
            words = (measure(word) for cell in cells for word in cell.split())
            least[at] = max([*words, *(_BOLD * measure(word) for word in title.split()), 0])
            whole[at] = max([*map(measure, cells), _BOLD * measure(title)])
        padding = 2 * CELL_PADDING + 2
        return np.minimum(least, PAGE_WIDTH / 3) + padding, whole + padding

    def that_fit(self) -> Iterator["Tabular"]:
        """Itself or, if it is too wide for a page, parts that each begin with its first column."""
        least, parts = self._least_and_whole(text_width)[0], [[0]]
        for at in range(1, len(least)):
            if least[parts[-1]].sum() + least[at] > PAGE_WIDTH:
                parts.append([0])
            parts[-1].append(at)
        for own in parts:
            header, *rows = ([line[at] for at in own] for line in (self.header, *self.rows))
            part = Tabular(header, rows, sum(at < self.text_columns for at in own))
            yield part if len(parts) > 1 else self

    def widths(self, measure: Callable[[str], float]) -> list[float]:
        """They fill the page. A column wraps only if it must, and then between its words."""
        least, whole = self._least_and_whole(measure)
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

"""What a report is made of. All its text is plain, and each writer keeps it so."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from analysis.evaluate.assessment import NumberResult
from analysis.evaluate.comparison import Chart, Line
from analysis.families.tree.study import TreeStudy
from analysis.models.protocol import Model
from analysis.prepare.partition import Part

PAGE_WIDTH = 620  # of the text on A4 paper, in pixels at 96 to the inch
CELL_PADDING = 7
SHORT_TABLE = 12  # rows, which stay on one page
_BOLD = 1.18  # how much wider a header's letters are


@dataclass(frozen=True)
class Heading:
    text: str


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
        least, whole = (
            np.minimum(least, PAGE_WIDTH / 2) + 2 * CELL_PADDING + 2,
            whole + 2 * CELL_PADDING + 2,
        )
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


@dataclass(frozen=True, eq=False)
class Curves(Drawable):
    chart: Chart
    lines: Sequence[Line]
    of_classes: Sequence[str] = ()  # the lines' owners, if those are not models


@dataclass(frozen=True, eq=False)
class Bars(Drawable):
    names: Sequence[str]
    values: np.ndarray
    unit: str


@dataclass(frozen=True, eq=False)
class Scatter(Drawable):
    result: NumberResult
    part: Part
    target: str


@dataclass(frozen=True, eq=False)
class TreeDiagram(Drawable):
    model: Model
    study: TreeStudy


Block = Heading | Paragraph | Tabular | Image | Drawable


@dataclass(frozen=True)
class Document:
    title: str
    subtitle: str
    blocks: tuple[Block, ...]

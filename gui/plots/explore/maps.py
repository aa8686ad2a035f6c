"""The correlation heat map, and the map of missing values."""

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QRectF, Qt, Signal
from PySide6.QtGui import QColor, QPainter

from analysis.core.wording import counted, percent
from analysis.explore.correlation import Correlations
from analysis.explore.selection import Condition, Selection
from analysis.explore.summaries import MissingMap
from gui import theme
from gui.plots.explore.base import ExplorePlot, Span
from gui.state import State

MOST_WRITTEN_COLUMNS = 25


def correlation_text(value: float, decimals: int = 3) -> str:
    return "–" if np.isnan(value) else f"{value:z.{decimals}f}".replace("-", "−")


class Cells(pg.GraphicsObject):
    """Rectangles, not an image, so that a saved drawing keeps their edges sharp."""

    def __init__(self, area: QRectF, colors: np.ndarray, texts: np.ndarray, ink: str) -> None:
        """`colors` are [row, column], as 0xAARRGGBB."""
        super().__init__()
        self._area, self._colors, self._texts, self._ink = area, colors, texts, ink

    def boundingRect(self) -> QRectF:
        return self._area

    def paint(self, painter: QPainter, *_: object) -> None:
        area, (rows, columns) = self._area, self._colors.shape
        width, height = area.width() / columns, area.height() / rows
        painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
        for row, column in np.argwhere(self._colors).tolist():
            cell = QRectF(area.x() + column * width, area.y() + row * height, width, height)
            painter.fillRect(cell, QColor.fromRgba(int(self._colors[row, column])))
        view, (across, down) = self.getViewBox(), self.getViewBox().viewPixelSize()
        if self._texts.size and width / across >= 30 and height / down >= 13:
            # Text is written in the view's pixels, or it would stretch with the cells.
            to_pixels = self.itemTransform(view)[0]
            painter.setTransform(to_pixels.inverted()[0], combine=True)
            painter.setFont(theme.font(11 if width / across < 60 else 13))
            painter.setPen(QColor(self._ink))
            for (row, column), text in np.ndenumerate(self._texts):
                cell = QRectF(area.x() + column * width, area.y() + row * height, width, height)
                written = str(text) if width / across >= 40 else text.replace("0.", ".")
                painter.drawText(to_pixels.mapRect(cell), Qt.AlignmentFlag.AlignCenter, written)


def tinted(color: QColor, opacity: np.ndarray) -> np.ndarray:
    alpha = np.rint(255 * np.nan_to_num(opacity)).astype(np.uint32)
    return np.where(alpha > 0, alpha << 24 | color.rgb() & 0xFFFFFF, 0)


def cell_at(values: np.ndarray, x: float, y: float) -> tuple[int, int] | None:
    across, up = values.shape
    return (round(x), round(y)) if 0 <= round(x) < across and 0 <= round(y) < up else None


class HeatMap(ExplorePlot):
    pair_chosen = Signal(str, str)

    def __init__(self, state: State) -> None:
        super().__init__(state, "Correlation heat map")
        self.plotItem.invertY(True)

    def show_correlations(self, correlations: Correlations) -> None:
        self._correlations = correlations
        self.redraw()

    def _colors(self, values: np.ndarray) -> np.ndarray:
        strength = np.abs(values) * (0.9 if self.shades is theme.LIGHT else 0.7)
        warm, cool = (tinted(theme.series(index), strength) for index in (4, 0))
        return np.where(values > 0, warm, cool)

    def _draw_key(self, size: int) -> float:
        """Beside the map. Gives its right edge."""
        area = QRectF(1.025 * size - 0.5, 0.25 * size - 0.5, 0.025 * size, 0.5 * size)
        colors = self._colors(np.linspace(1, -1, 21)[:, None])
        self.plotItem.addItem(Cells(area, colors, np.zeros((0, 0)), self.shades.text))
        self.right_axis("", {area.top(): "1", area.center().y(): "0", area.bottom(): "−1"})
        return area.right()

    def draw(self) -> None:
        names, matrix = self._correlations.names, self._correlations.matrix
        texts = np.zeros((0, 0))
        if len(names) <= MOST_WRITTEN_COLUMNS:
            texts = np.array([[correlation_text(value, 2) for value in line] for line in matrix])
        area, ends = QRectF(-0.5, -0.5, len(names), len(names)), (-0.5, len(names) - 0.5)
        self.plotItem.addItem(Cells(area, self._colors(matrix), texts, self.shades.text))
        for side in ("bottom", "left"):
            self.name_axis(side, names)
        self.frame((-0.5, self._draw_key(len(names))), ends, 0)

    def selection_in(self, x: Span, y: Span, clicked: bool) -> None:
        if clicked and (pair := cell_at(self._correlations.matrix, x[0], y[0])):
            self.pair_chosen.emit(*(self._correlations.names[at] for at in pair))

    def tip_at(self, x: float, y: float) -> str:
        if (pair := cell_at(self._correlations.matrix, x, y)) is None:
            return ""
        found = self._correlations
        return (
            f"{found.labels[pair[0]]} and {found.labels[pair[1]]}: "
            f"{correlation_text(found.matrix[pair])}, "
            f"on {counted(int(found.pair_rows[pair]), 'row')}"
        )


class MissingPlot(ExplorePlot):
    def __init__(self, state: State) -> None:
        super().__init__(state, "Map of missing values")
        self.plotItem.invertY(True)

    def show_map(self, found: MissingMap) -> None:
        self._map, self._columns = found, found.columns[: len(found.shares)]
        self.redraw()

    def draw(self) -> None:
        shares, count = self._map.shares, len(self._columns)
        # A single missing value among thousands still shows.
        colors = tinted(theme.series(4), np.where(shares > 0, 0.25 + 0.75 * shares, 0))
        area = QRectF(0, -0.5, self._map.rows, count)
        self.plotItem.addItem(Cells(area, colors, np.zeros((0, 0)), self.shades.text))
        gaps = np.repeat(np.arange(count) + 0.5, 2)
        stroke = pg.mkPen(self.shades.base, width=2)
        self.line([0, self._map.rows] * count, gaps, stroke, connect="pairs")
        self.title_axes("Rows, in the table's order", "")
        self.name_axis("left", [column.name for column in self._columns])
        self.frame((0, self._map.rows), (-0.5, max(count, 6) - 0.5), 0)

    def selection_in(self, x: Span, y: Span, clicked: bool) -> Selection | None:
        first, last = max(round(y[0]), 0), min(round(y[1]), len(self._columns) - 1)
        if first > last:
            return None
        self.mark(None, (first - 0.5, last + 0.5))
        columns = self._columns[first : last + 1]
        return Selection(tuple((Condition(c.name, c.kind, missing=True),) for c in columns))

    def tip_at(self, x: float, y: float) -> str:
        if round(y) not in range(len(self._columns)):
            return ""
        count = int(self._map.counts[round(y)])
        return (
            f"{self._columns[round(y)].name} is missing in {counted(count, 'row')} "
            f"({percent(self._map.column_shares[round(y)])})"
        )

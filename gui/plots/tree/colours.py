"""What a tree's colours and marks mean, and the key that says so."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QLinearGradient, QPainter, QPen

from analysis.core.wording import percent, rounded, shortened
from analysis.families.tree.narration import Narrator
from gui import theme
from gui.plots.tree.lettering import Line, advance, write

STRENGTHS = 12
KEY_LINE = 18
MOST_KEYED_CLASSES = 10
_GAP = 14


class _Entry(NamedTuple):
    before: str
    width: float = 0
    paint: Callable[[QPainter, QRectF], None] = lambda *_: None
    after: str = ""

    @property
    def length(self) -> float:
        return advance(self.before) + advance(self.after) + self.width + 8


@dataclass(frozen=True, eq=False)
class Colours:
    """A node is warm above the root's figure and cool below it, or else has its class's colour."""

    narrator: Narrator
    shades: theme.Colors
    solid: bool = False  # with no text on it

    @property
    def has_many_classes(self) -> bool:
        return len(self.narrator.model.outcome.classes) > 2

    @cached_property
    def ends(self) -> tuple[float, float]:
        values = self.narrator.values[self.narrator.fitted.nodes]
        return float(values.min()), float(values.max())

    def _on_scale(self, values: np.ndarray) -> np.ndarray:
        middle = self.narrator.values[0]
        hue = (values > middle).astype(int)
        reach = np.take(self.ends, hue) - middle
        strength = np.sqrt(np.clip((values - middle) / np.where(reach == 0, 1, reach), 0, 1))
        return hue * (STRENGTHS + 1) + np.rint(STRENGTHS * strength).astype(int)

    @cached_property
    def tints(self) -> np.ndarray:
        """Per node, a number that stands for its colour."""
        values = self.narrator.values
        if not self.has_many_classes:
            return self._on_scale(values)
        return self.narrator.decisions * (STRENGTHS + 1) + np.rint(STRENGTHS * values**2).astype(
            int
        )

    def fill(self, tint: int) -> QColor:
        hue, strength = divmod(int(tint), STRENGTHS + 1)
        if self.solid:
            return theme.blend(self.shades.line, theme.series(hue), strength / STRENGTHS)
        return theme.blend(self.shades.base, theme.series(hue), 0.36 * strength / STRENGTHS)

    def of_class(self, code: int) -> QColor:
        model = self.narrator.model
        return theme.class_color(code, model.event if model.outcome.binary else None)

    def paint_verdict(self, flagged: bool, painter: QPainter, box: QRectF) -> None:
        """Which side of the cutoff: a full triangle that points up, or an empty one down."""
        centre, way = box.center(), 4 if flagged else -4
        painter.setPen(QPen(QColor(self.shades.text if flagged else self.shades.muted), 1))
        painter.setBrush(QColor(self.shades.text) if flagged else Qt.BrushStyle.NoBrush)
        painter.drawPolygon(
            [centre + QPointF(x, y) for x, y in ((0, -way), (4.5, way), (-4.5, way))]
        )

    def _paint_scale(self, painter: QPainter, box: QRectF) -> None:
        gradient, shares = QLinearGradient(box.topLeft(), box.topRight()), np.linspace(0, 1, 25)
        for share, tint in zip(shares, self._on_scale(np.linspace(*self.ends, 25)), strict=True):
            gradient.setColorAt(share, self.fill(tint))
        painter.setPen(QColor(self.shades.branch))
        painter.setBrush(gradient)
        painter.drawRect(box)

    def _swatch(self, code: int) -> _Entry:
        name, color = shortened(self.narrator.model.outcome.classes[code], 40), self.of_class(code)
        return _Entry("", 10, lambda painter, box: painter.fillRect(box, color), name)

    @cached_property
    def _entries(self) -> list[_Entry]:
        narrator, model = self.narrator, self.narrator.model
        per = f" per {model.roles.exposure}" if model.roles.exposure else ""
        title = "Added to the score" if narrator.adds else shortened(model.roles.target + per, 70)
        entries = [_Entry(title)]
        if self.has_many_classes:
            nodes = narrator.fitted.nodes
            rows = np.bincount(narrator.decisions[nodes], narrator.tree.nodes["rows"][nodes])
            used = np.argsort(-rows, kind="stable")[: np.count_nonzero(rows)].tolist()
            few = len(model.outcome.classes) <= MOST_KEYED_CLASSES
            codes = range(len(model.outcome.classes)) if few else used[:MOST_KEYED_CLASSES]
            more = [_Entry("and others")] if len(used) > MOST_KEYED_CLASSES else []
            return [*entries, *map(self._swatch, codes), *more, _Entry("(stronger is purer)")]
        low, high = (percent(x, 0) if narrator.in_percent else rounded(x, 3) for x in self.ends)
        if narrator.in_percent:
            high += f" {shortened(narrator.class_words(0), 40)}"
        if self.ends[0] < self.ends[1]:
            entries.append(_Entry(low, 64, self._paint_scale, high))
        if model.outcome.binary and not self.solid:
            cutoff = f"{rounded(100 * model.cutoff, 3)}%"
            entries += [
                self._swatch(model.event),
                self._swatch(1 - model.event),
                _Entry(
                    "", 10, partial(self.paint_verdict, True), f"at or above the cutoff, {cutoff}"
                ),
                _Entry("", 10, partial(self.paint_verdict, False), "below"),
            ]
        return entries

    def _placed(self, width: float) -> list[tuple[float, float, _Entry]]:
        placed, left, top = [], 0.0, 0.0
        for entry in self._entries:
            if left and left + entry.length > width:
                left, top = 0.0, top + KEY_LINE
            placed.append((left, top, entry))
            left += entry.length + _GAP - 8
        return placed

    def key_height(self, width: float) -> float:
        return self._placed(width)[-1][1] + KEY_LINE

    def paint_key(self, painter: QPainter, corner: QPointF, width: float) -> None:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        for x, y, entry in self._placed(width):
            left, top = corner.x() + x, corner.y() + y
            swatch = QRectF(left + advance(entry.before) + 4, top + 3, entry.width, 10)
            entry.paint(painter, swatch)
            for text, start in ((entry.before, left), (entry.after, swatch.right() + 4)):
                if text:
                    write(painter, Line(text, muted=True), start, top, self.shades)

"""What a node shows, and how that is painted into a box of any size."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import Enum
from functools import cache, cached_property, partial

import numpy as np
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QFont, QFontMetricsF, QPainter, QPen

from analysis.core.wording import percent, rounded
from analysis.families.tree.narration import Narrator
from analysis.families.tree.study import NodeFigures, TreeStudy, training_figures
from analysis.tree.rules import branch_condition
from gui import theme

TEXT = 12
SMALLEST_TEXT = 9
LINE = 1.25  # of the text's size
PAD = 5
MOST_BAR_CLASSES = 24
LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter
RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter


class Show(Enum):
    TRAIN = "Train"
    HELD_OUT = "Held-out"
    BOTH = "Both"


@cache
def lettering(pixels: int, bold: bool = False) -> tuple[QFont, QFontMetricsF]:
    font = theme.font(pixels, bold)
    font.setHintingPreference(QFont.HintingPreference.PreferVerticalHinting)
    return font, QFontMetricsF(font)


def wrapped(text: str, metrics: QFontMetricsF, width: float, most_lines: int) -> list[str]:
    """Broken at spaces. What does not fit is cut from the middle, to spare a number at the end."""
    lines, words = list[str](), text.split()
    while len(lines) < most_lines - 1 and len(words) > 1:
        fitting = 1
        while (
            fitting < len(words)
            and metrics.horizontalAdvance(" ".join(words[: fitting + 1])) <= width
        ):
            fitting += 1
        if fitting == len(words):
            break
        if fitting > 1 and words[fitting - 1] in ("<", "≥"):
            fitting -= 1  # a sign stays with its number
        lines.append(" ".join(words[:fitting]))
        words = words[fitting:]
    return [
        metrics.elidedText(line, Qt.TextElideMode.ElideMiddle, width)
        for line in (*lines, " ".join(words))
    ]


@dataclass(eq=False)
class Cards:
    narrator: Narrator
    study: TreeStudy | None
    show: Show
    shades: theme.Colors
    most_levels: int = 4
    conditions: dict[int, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        model, fitted = self.narrator.model, self.narrator.fitted
        self.tree, self.classes = fitted.grown.tree, model.outcome.classes
        self.event = model.event if model.outcome.binary else None
        train = self.study.train if self.study else training_figures(fitted.grown)
        held = self.study.held_out if self.study else None
        self.parts = [train]
        if held is not None and self.show is not Show.TRAIN:
            self.parts = [train, held] if self.show is Show.BOTH else [held]
        self.values = [self.narrator.scalars(part.estimates) for part in self.parts]
        self._predicted = self.narrator.scalars(fitted.grown.estimates)
        self._top = self._predicted[fitted.nodes].max()
        self.bar_lines = (
            1.35
            if train.distribution is not None or not (self.classes or model.outcome.counts)
            else 1.0
        )

    def class_color(self, code: int) -> QColor:
        return theme.class_color(code, self.event)

    @cached_property
    def tints(self) -> np.ndarray:
        """[node, (series, strength from 0 to 8)]: warm above the root's figure, cool below."""
        values = self._predicted
        if len(self.classes) > 2:
            hue, strength = self.narrator.decisions, values**2
        else:
            kept, hue = values[self.narrator.fitted.nodes], (values > values[0]).astype(int)
            reach = np.where(hue, kept.max(), kept.min()) - values[0]
            strength = np.sqrt(np.clip((values - values[0]) / np.where(reach == 0, 1, reach), 0, 1))
        return np.column_stack([hue, np.rint(8 * strength)]).astype(int)

    def fill(self, hue: int, strength: int, solid: bool = False) -> QColor:
        if solid:
            return theme.blend(self.shades.branch, theme.series(hue), strength / 8)
        return theme.blend(self.shades.base, theme.series(hue), 0.24 * strength / 8)

    def condition(self, node: int) -> str:
        if node not in self.conditions:
            predictors = self.narrator.model.predictors
            met = node and branch_condition(self.tree, predictors, node).text(self.most_levels)
            self.conditions[node] = met or "All rows"
        return self.conditions[node]

    def _wordings(self, node: int) -> Iterator[str]:
        """The node's condition, then ever shorter forms of it."""
        yield self.condition(node)
        if node:
            yield from branch_condition(self.tree, self.narrator.model.predictors, node).shorter()

    def _share(self, node: int) -> float:
        return self.parts[0].rows[node] / self.parts[0].rows[0]

    def verdict(self, node: int) -> str:
        if self.classes:
            return self.classes[self.narrator.decisions[node]]
        return rounded(self._predicted[node])

    def height(self, condition_lines: np.ndarray) -> np.ndarray:
        return TEXT * LINE * (condition_lines + 1 + self.bar_lines * len(self.parts)) + 2 * PAD - 2

    def _write(
        self,
        painter: QPainter,
        box: QRectF,
        text: str,
        pixels: int,
        bold: bool,
        color: str,
        side: Qt.AlignmentFlag,
    ) -> float:
        font, metrics = lettering(pixels, bold)
        text = metrics.elidedText(text, Qt.TextElideMode.ElideRight, box.width())
        painter.setFont(font)
        painter.setPen(QColor(color))
        painter.drawText(box, side | Qt.TextFlag.TextDontClip, text)
        return metrics.horizontalAdvance(text)

    def _bar(self, painter: QPainter, box: QRectF, part: NodeFigures, node: int) -> None:
        painter.setPen(Qt.PenStyle.NoPen)
        if part.distribution is not None and box.height() > 7:
            heights = part.distribution[node] / (part.distribution[node].max() or 1) * box.height()
            step = box.width() / len(heights)
            painter.setBrush(theme.series(0))
            painter.drawRects(
                [
                    QRectF(box.left() + at * step, box.bottom() - h, step * 0.85, h)
                    for at, h in enumerate(heights.tolist())
                    if h
                ]
            )
            painter.fillRect(
                QRectF(box.left(), box.bottom(), box.width(), 0.7), QColor(self.shades.branch)
            )
            return
        painter.fillRect(box, QColor(self.shades.line))
        if part.rows[node] == 0 or np.isnan(part.estimates[node]).any():
            return
        if not self.classes:
            floor = (
                min(0.0, self._predicted[self.narrator.fitted.nodes].min())
                if not self.narrator.model.outcome.counts
                else 0.0
            )
            share = np.clip((part.estimates[node] - floor) / ((self._top - floor) or 1), 0, 1)
            painter.fillRect(
                QRectF(box.left(), box.top(), box.width() * share, box.height()), theme.series(1)
            )
            return
        shares, left = part.estimates[node], box.left()
        codes = (
            [self.event, 1 - self.event]
            if self.event is not None
            else np.sort(np.argsort(-shares)[:MOST_BAR_CLASSES])
        )
        for code in codes:
            width = box.width() * shares[code]
            painter.fillRect(QRectF(left, box.top(), width, box.height()), self.class_color(code))
            left += width

    def _paint_in_full(self, painter: QPainter, inner: QRectF, node: int, pixels: int) -> None:
        """The prediction and the share of rows, then a bar for each part, from the bottom up."""
        line, shades = pixels * LINE, self.shades
        bar_height, metrics = line * self.bar_lines, lettering(pixels - 1)[1]
        top = inner.bottom() - bar_height * len(self.parts)
        verdict_box = QRectF(inner.left(), top - line, inner.width(), line)
        portion = self._share(node)
        share = percent(portion, 0 if portion > 0.1 else 1)
        needed = lettering(pixels, True)[1].horizontalAdvance(self.verdict(node)) + 6
        if needed + metrics.horizontalAdvance(f"{share} of rows") <= inner.width():
            share += " of rows"
        taken = self._write(painter, verdict_box, share, pixels - 1, False, shades.muted, RIGHT)
        self._write(
            painter,
            verdict_box.adjusted(0, 0, -taken - 3, 0),
            self.verdict(node),
            pixels,
            True,
            shades.text,
            LEFT,
        )
        named = (
            self.show is not Show.TRAIN
            and self.study is not None
            and self.study.held_out is not None
        )
        texts = (
            [self.narrator.scalar_text(values[node]) for values in self.values]
            if named or self.classes
            else []
        )
        names = [part.part.label[:5] for part in self.parts] if named else []
        before, after = (
            max((metrics.horizontalAdvance(t) + 5 for t in each), default=0)
            for each in (names, texts)
        )
        for at, part in enumerate(self.parts):
            box = QRectF(inner.left(), top + at * bar_height, inner.width(), bar_height)
            if names:
                self._write(painter, box, names[at], pixels - 1, False, shades.muted, LEFT)
            if texts:
                self._write(painter, box, texts[at], pixels - 1, False, shades.text, RIGHT)
            inset = (
                0.1 * bar_height
                if part.distribution is not None
                else (bar_height - 0.45 * line) / 2
            )
            self._bar(painter, box.adjusted(before, inset, -after, -inset), part, node)

    def _paint_in_brief(self, painter: QPainter, box: QRectF, node: int, pixels: int) -> None:
        """One line: the prediction, then each part's figure, then the share, as far as they fit."""
        shades, show = (
            self.shades,
            partial(percent, decimals=0) if self.classes else partial(rounded, digits=3),
        )
        figures = " / ".join(show(values[node]) for values in self.values)
        figures = f"· {figures}" if self.classes else figures
        pieces = [(self.verdict(node), True), (figures, False)]
        if not self.classes:  # the training figure is the prediction itself
            pieces = [(self.verdict(node), True)] if self.show is Show.TRAIN else [(figures, True)]
        widths = [lettering(pixels, bold)[1].horizontalAdvance(text) + 4 for text, bold in pieces]
        share = percent(self._share(node), 0)
        if sum(widths) + lettering(pixels)[1].horizontalAdvance(share) + 2 < box.width():
            self._write(painter, box, share, pixels, False, shades.muted, RIGHT)
        if len(pieces) == 2 and widths[1] + min(widths[0], 2 * pixels) < box.width() + 5:
            taken = min(widths[0], box.width() + 5 - widths[1])
            self._write(
                painter, box.adjusted(taken, 0, 1, 0), figures, pixels, False, shades.text, LEFT
            )
            box = QRectF(box.left(), box.top(), taken - 4, box.height())
        self._write(painter, box, pieces[0][0], pixels, True, shades.text, LEFT)

    def paint(self, painter: QPainter, box: QRectF, node: int, scale: float) -> None:
        """As the box shrinks the text does too, down to a limit. Then detail drops away."""
        painter.setPen(QPen(QColor(self.shades.branch), 1))
        painter.setBrush(self.fill(*self.tints[node].tolist()))
        painter.drawRoundedRect(box, 4 * min(scale + 0.3, 1), 4 * min(scale + 0.3, 1))
        pixels = max(
            int(TEXT * scale + 0.01), SMALLEST_TEXT + (box.width() > 75 and box.height() > 28)
        )
        line, pad = pixels * LINE, max(PAD * min(scale, 1.5), 2)
        inner = box.adjusted(pad + 1, pad - 1, -pad - 1, 1 - pad)
        full = 1 + self.bar_lines * len(self.parts)
        room = inner.height() / line + 0.05
        if room >= full + 1 and inner.width() >= 8.5 * pixels:
            self._paint_in_full(painter, inner, node, pixels)
            room -= full
        elif room >= 1.9:
            has_bar = room >= 2.25
            bottom = inner.bottom() - 4 * has_bar
            self._paint_in_brief(
                painter, QRectF(inner.left(), bottom - line, inner.width(), line), node, pixels
            )
            if has_bar:
                self._bar(
                    painter,
                    QRectF(inner.left(), bottom + 0.5, inner.width(), 3),
                    self.parts[-1],
                    node,
                )
            room -= 1 + has_bar * 4 / line
        font, metrics = lettering(pixels)
        for wording in self._wordings(node):
            lines = wrapped(wording, metrics, inner.width(), max(int(room), 1))
            if " ".join(lines) == " ".join(wording.split()):
                break
        else:  # a few letters of a condition would only mislead
            roomy = inner.width() >= 8 * pixels
            lines = wrapped(self.condition(node), metrics, inner.width(), max(int(room), 1))
            lines = lines if roomy else []
        painter.setFont(font)
        painter.setPen(QColor(self.shades.text))
        top = inner.top() + (room - len(lines)) * line / 2
        for at, text in enumerate(lines):
            painter.drawText(
                QRectF(inner.left(), top + at * line, inner.width(), line),
                LEFT | Qt.TextFlag.TextDontClip,
                text,
            )

    def legend(self) -> tuple[list[tuple[QColor, str]], str]:
        """A swatch for each class, and what the figures in a node are."""
        model = self.narrator.model
        parts = f" in {' / '.join(p.part.label.lower() for p in self.parts)}. Grey: share of rows"
        if self.narrator.adds:
            return [], "What the tree adds to the score. Grey: share of rows"
        swatches = [(self.class_color(code), name) for code, name in enumerate(self.classes[:8])]
        if self.event is not None:
            return (
                swatches,
                f"{model.roles.target}, with {self.narrator.measure}{parts}",
            )
        if self.classes:
            return (
                swatches,
                f"{model.roles.target}, with the predicted class's share{parts}",
            )
        per = f" per unit of {model.roles.exposure}" if model.roles.exposure else ""
        return [], f"{self.narrator.measure} of {model.roles.target}{per}{parts}"

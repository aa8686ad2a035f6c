"""The type in a tree's pictures. Text wraps, and is never shrunk or cut."""

import re
import threading
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import chain
from typing import NamedTuple

from PySide6.QtCore import QPointF
from PySide6.QtGui import QColor, QFont, QFontMetricsF, QPainter

from analysis.core.wording import shortened
from gui import theme

TEXT = 12  # pixels, which are 9 points
LINE = 15
_LONGEST_WORD = 1.5  # of the usual width; only a longer word is broken
_MOST_CHARACTERS = 160  # more is a paragraph, and no label


class Line(NamedTuple):
    text: str
    bold: bool = False
    muted: bool = False

    @property
    def width(self) -> float:
        return advance(self.text, self.bold)


class _Fonts(threading.local):
    """Pages are drawn on other threads, which may not share a font with the window."""

    def __init__(self) -> None:
        self.by_weight: dict[bool, tuple[QFont, QFontMetricsF]] = {}

    def of(self, bold: bool) -> tuple[QFont, QFontMetricsF]:
        if bold not in self.by_weight:
            font = theme.font(TEXT, bold)
            # Widths then hold at any zoom.
            font.setHintingPreference(QFont.HintingPreference.PreferVerticalHinting)
            self.by_weight[bold] = font, QFontMetricsF(font)
        return self.by_weight[bold]


_fonts = _Fonts()


@lru_cache(maxsize=50_000)
def advance(text: str, bold: bool = False) -> float:
    return _fonts.of(bold)[1].horizontalAdvance(text)


def widest(lines: Sequence[Line]) -> float:
    return max((line.width for line in lines), default=0.0)


def _pieces(word: str, width: float, bold: bool) -> list[str]:
    """Broken after an underscore or the like if there is one, and else between any letters."""
    if advance(word, bold) <= _LONGEST_WORD * width:
        return [word]
    fitting = max(sum(advance(word[:end], bold) <= width for end in range(1, len(word))), 1)
    end = max(word.rfind(mark, fitting // 2, fitting) + 1 for mark in "_-./") or fitting
    return [word[:end], *_pieces(word[end:], width, bold)]


def _filled(words: Iterable[str], width: float, bold: bool = False) -> list[str]:
    lines = list[str]()
    for word in words:
        first, *rest = _pieces(word, width, bold)
        if lines and advance(f"{lines[-1]} {first}", bold) <= width:
            first = f"{lines.pop()} {first}"
        lines += [first, *rest]
    return lines


def _words(text: str) -> list[str]:
    """A sign stays with its number."""
    return re.findall(r"(?:[<>≤≥] )?\S+", text)


def wrapped(text: str, width: float, bold: bool = False, muted: bool = False) -> list[Line]:
    return [Line(each, bold, muted) for each in _filled(_words(text), width, bold)]


def name_lines(text: str, width: float, bold: bool = False, muted: bool = False) -> list[Line]:
    return wrapped(shortened(text, _MOST_CHARACTERS), width, bold, muted)


def list_lines(items: Sequence[str], width: float, most_lines: int) -> list[Line]:
    """As many whole items as fit, and the count of the rest."""
    best, comma = list[str](), ";" if any("," in each for each in items) else ","
    texts = (shortened(" ".join(each.split()) or "(blank)", _MOST_CHARACTERS) for each in items)
    shown = list[str]()
    for count, text in enumerate(texts, 1):
        shown.append(text)
        if count == len(items) - 1 and best:
            continue  # "+ 1 more" saves nothing
        listed = [*(each + comma for each in shown[:-1]), text]
        listed += [f"+ {len(items) - count:,} more"] if count < len(items) else []
        # An item stays on one line if it can.
        words = ([x] if advance(x) <= _LONGEST_WORD * width else _words(x) for x in listed)
        lines = _filled(chain.from_iterable(words), width)
        if best and len(lines) > most_lines:
            break
        best = lines
    return list(map(Line, best))


def write(painter: QPainter, line: Line, left: float, top: float, shades: theme.Colors) -> None:
    painter.setFont(_fonts.of(line.bold)[0])
    painter.setPen(QColor(shades.muted if line.muted else shades.text))
    painter.drawText(QPointF(left, top + 0.77 * LINE), line.text)


def write_centred(
    painter: QPainter, lines: Sequence[Line], centre: float, top: float, shades: theme.Colors
) -> None:
    for at, line in enumerate(lines):
        write(painter, line, centre - line.width / 2, top + at * LINE, shades)

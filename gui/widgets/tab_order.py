"""The order of the Tab key. Qt's own is that of creation, which puts a rebuilt form last."""

from collections.abc import Iterator, Sequence

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLayout, QScrollArea, QSplitter, QTabWidget, QWidget


def _laid_out(layout: QLayout, widgets: Sequence[QWidget]) -> Iterator[QWidget]:
    # Not `itemAt`: PySide keeps an item's wrapper after Qt deletes the item, and then hands it
    # out for whatever is next made at that address.
    inner = [each for each in layout.children() if isinstance(each, QLayout)]
    every: list[QWidget | QLayout] = [*widgets, *inner]
    parts = {layout.indexOf(each): each for each in every}
    for at in sorted(parts.keys() - {-1}):
        part = parts[at]
        yield from _laid_out(part, widgets) if isinstance(part, QLayout) else [part]


def _parts(widget: QWidget) -> list[QWidget | None]:
    if isinstance(widget, QTabWidget):
        return [widget.tabBar(), widget.cornerWidget(), widget.currentWidget()]
    if isinstance(widget, QSplitter):
        return [widget.widget(at) for at in range(widget.count())]
    if isinstance(widget, QScrollArea):
        return [widget.widget()]
    layout = widget.layout()
    children = [each for each in widget.children() if isinstance(each, QWidget)]
    return [] if layout is None else list(_laid_out(layout, children))


def _stops(widget: QWidget) -> Iterator[QWidget]:
    if widget.focusPolicy() & Qt.FocusPolicy.TabFocus and not isinstance(widget, QTabWidget):
        yield widget
    for part in _parts(widget):
        if part is not None and part.isVisible():
            yield from _stops(part)


def move_focus(roots: Sequence[QWidget], forward: bool) -> bool:
    """To the next control as they are laid out. False if the focus is in none of them."""
    stops = [
        each for root in roots for each in _stops(root) if each.isEnabled() and each.isVisible()
    ]
    focused = roots[0].window().focusWidget()
    if focused not in stops:
        return False
    following = stops[(stops.index(focused) + (1 if forward else -1)) % len(stops)]
    reasons = Qt.FocusReason
    following.setFocus(reasons.TabFocusReason if forward else reasons.BacktabFocusReason)
    return True

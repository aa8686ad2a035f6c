"""The table widget. It reads cells only as they come into view, and copies and saves itself."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, partial
from typing import Any

import numpy as np
from PySide6.QtCore import (
    QAbstractTableModel,
    QItemSelectionModel,
    QMimeData,
    QModelIndex,
    Qt,
    Signal,
)
from PySide6.QtGui import QColor, QContextMenuEvent, QKeyEvent, QKeySequence, QResizeEvent
from PySide6.QtWidgets import QApplication, QHeaderView, QMenu, QStyledItemDelegate, QTableView
from shiboken6 import isValid

from analysis.core.document import MOST_LINES
from analysis.core.progress import Progress
from analysis.core.wording import column_format, rounded
from analysis.data.table import Column, Kind, number_column
from analysis.explore.finding import cell_number
from analysis.explore.row_view import sort_order
from analysis.export.tables import Cell, as_html, as_text, cells_of
from analysis.project.report import Snapshot
from gui import theme
from gui.jobs import Job
from gui.state import State
from gui.widgets.basic import popup_menu, tip
from gui.widgets.names import NameDelegate, fitted
from gui.widgets.table_saving import save_table, spreadsheet_decimal

MOST_COPIED_CELLS = 500_000
_MEASURED_ROWS, _MEASURED_COLUMNS, _WRAPPED_ROWS = 30, 200, 100
_MEASURED_CELLS = 1_000  # a table with no more is measured whole
_WIDEST_COLUMN, _REPORTED_COLUMNS, _FORMATTED_ROWS = 260, 10, 500
_BLANK = "\N{FIGURE SPACE}"
Role = Qt.ItemDataRole
ROOT = QModelIndex()
_SELECTABLE = (
    Qt.ItemFlag.ItemIsEnabled | Qt.ItemFlag.ItemIsSelectable | Qt.ItemFlag.ItemNeverHasChildren
)
_EDITABLE = _SELECTABLE | Qt.ItemFlag.ItemIsEditable
Format = Callable[[float], str]


@dataclass(frozen=True)
class Field:
    title: str
    value: Callable[[int], Cell]  # from a row's number
    text: Format | None = None  # how a number reads; None in a column of text
    help: str = ""
    subtitle: str = ""
    keys: np.ndarray | None = None  # to sort by, where clicking the header should
    column: Callable[[], Column] | None = None  # all its cells, for a job to sort by
    color: Callable[[int], str | None] = lambda _row: None
    brief: Callable[[int], Cell] | None = None  # on screen, in place of a long value
    tips: Callable[[int], str] | None = None  # by default, a text cell's whole text


def texts(title: str, values: Sequence[str], **options: Any) -> Field:
    return Field(title, values.__getitem__, **options)


def _some(values: np.ndarray) -> list[float]:
    return list(values[:: len(values) // _FORMATTED_ROWS + 1].tolist())


def numbers(title: str, values: Any, text: Format | int = 4, **options: Any) -> Field:
    """In place of a format, `text` may be the significant digits of the largest."""
    array = np.asarray(values, float)
    if isinstance(text, int) or text is rounded:
        text = column_format(_some(array), text if isinstance(text, int) else 4)
    column = partial(number_column, title, array)
    return Field(title, lambda row: float(array[row]), text, keys=array, column=column, **options)


def whole(value: float) -> str:
    return f"{value:,.0f}"


def column_tip(column: Column) -> str:
    return f"{column.name}: {column.description}" if column.description else column.name


def _cell_format(column: Column) -> Format:
    """In full, and with the zeros that line it up with the column's other cells."""

    @cache
    def decimals() -> int:
        texts = (cell_number(each) for each in _some(column.values))
        counts = (len(each.partition(".")[2]) for each in texts if "e" not in each)
        return min(max(counts, default=0), 9)

    def text(value: float) -> str:
        own = cell_number(value)
        if "e" in own or math.isinf(value) or not decimals():
            return own
        units, _, fraction = own.partition(".")
        # A rounded number gains no zeros, which would claim digits that it does not have.
        return f"{units}.{fraction.ljust(decimals(), '0' if float(own) == value else _BLANK)}"

    return text


def column_field(column: Column, rows: np.ndarray | None = None, **options: Any) -> Field:
    """A column of the user's table, or some of its rows."""

    def value(row: int) -> Cell:
        at = row if rows is None else int(rows[row])
        return cells_of(column, at, at + 1)[0]

    text = _cell_format(column) if column.kind is Kind.NUMBER else None
    options.setdefault("help", column_tip(column))
    options.setdefault("column", lambda: column if rows is None else column.take(rows))
    return Field(column.name, value, text, **options)


class GridModel(QAbstractTableModel):
    def __init__(self, parent: QTableView) -> None:
        super().__init__(parent)
        self.fields: Sequence[Field] = ()
        self.count = 0
        self.order: np.ndarray | None = None
        self.missing_text, self.short_titles = "", dict[str, str]()
        self.is_editable = False  # by a delegate, which decides what becomes of the text
        self.row_title: Callable[[int], str] = lambda row: f"{row + 1:,}"

    def source_row(self, row: int) -> int:
        """While it is refilled, a header may still ask for a row that has gone."""
        return row if self.order is None or row >= len(self.order) else int(self.order[row])

    def rowCount(self, parent: Any = ROOT) -> int:
        return 0 if parent.isValid() else self.count

    def columnCount(self, parent: Any = ROOT) -> int:
        return 0 if parent.isValid() else len(self.fields)

    def flags(self, index: Any) -> Qt.ItemFlag:
        return _EDITABLE if self.is_editable else _SELECTABLE

    def text(self, row: int, field: Field) -> str | None:
        value = (field.brief or field.value)(self.source_row(row))
        if value is None or isinstance(value, str):
            return value
        return None if math.isnan(value) else (field.text or rounded)(value)

    def data(self, index: Any, role: int = Role.DisplayRole) -> Any:
        if role == Role.DisplayRole:
            text = self.text(index.row(), self.fields[index.column()])
            return self.missing_text if text is None else text
        if role == Role.TextAlignmentRole:
            is_number = self.fields[index.column()].text is not None
            side = Qt.AlignmentFlag.AlignRight if is_number else Qt.AlignmentFlag.AlignLeft
            return side | Qt.AlignmentFlag.AlignVCenter
        if role == Role.ForegroundRole:
            field = self.fields[index.column()]
            if self.text(index.row(), field) is None:
                return theme.blend(theme.colors().muted, theme.colors().base, 0.3)
            color = field.color(self.source_row(index.row()))
            return color and QColor(color)
        if role == Role.ToolTipRole:
            field = self.fields[index.column()]
            if field.tips and (text := field.tips(self.source_row(index.row()))):
                return tip(text)
            return None if field.text else tip(self.text(index.row(), field) or "")
        return None

    def headerData(
        self, section: int, orientation: Qt.Orientation, role: int = Role.DisplayRole
    ) -> Any:
        if orientation == Qt.Orientation.Vertical:
            return self.row_title(self.source_row(section)) if role == Role.DisplayRole else None
        field = self.fields[section]
        if role == Role.DisplayRole:
            title, below = (self.short_titles.get(x, x) for x in (field.title, field.subtitle))
            return f"{title}\n{below}" if below else title
        if role == Role.TextAlignmentRole:
            side = Qt.AlignmentFlag.AlignRight if field.text else Qt.AlignmentFlag.AlignLeft
            return side | Qt.AlignmentFlag.AlignVCenter
        return tip(field.help or field.title) if role == Role.ToolTipRole else None


class Grid(QTableView):
    row_chosen = Signal(int)  # by the user, in the numbering of the fields
    row_opened = Signal(int)  # by a double click or Enter
    _widest_title = 150

    def __init__(self, state: State, name: str, stretch: int | None = None) -> None:
        """`stretch` is the column that takes up the width which the others leave."""
        super().__init__()
        self._state, self._stretch = state, stretch
        self._sorted_by: tuple[int, Qt.SortOrder] | None = None
        self._by_user, self._most_rows, self._longest = True, 0, 0
        self.cells, self._names = GridModel(self), NameDelegate(self)
        self.setModel(self.cells)
        self.setAccessibleName(name)
        self.setAlternatingRowColors(True)
        self.setShowGrid(False)
        self.setWordWrap(False)
        self.setTabKeyNavigation(False)
        self.setCornerButtonEnabled(False)
        self.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        self.setSelectionMode(QTableView.SelectionMode.SingleSelection)
        self.setHorizontalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
        rows, header = self.verticalHeader(), self.horizontalHeader()
        rows.setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        rows.setDefaultSectionSize(self.fontMetrics().height() + 7)
        rows.hide()
        header.setHighlightSections(False)
        header.setMinimumSectionSize(30)
        # By default a click on a header selects the column, which means visiting every row.
        header.sectionPressed.disconnect()
        header.sectionEntered.disconnect()
        header.sectionClicked.connect(self._sort_by)
        self.selectionModel().currentRowChanged.connect(self._moved)
        self.activated.connect(lambda at: self.row_opened.emit(self.cells.source_row(at.row())))

    def fill(self, fields: Sequence[Field], count: int) -> None:
        same_shape = count == self.cells.count and [f.title for f in fields] == [
            f.title for f in self.cells.fields
        ]
        if not same_shape:
            self.cells.beginResetModel()
        self.cells.fields, self.cells.count = fields, count
        self._order()
        if not same_shape:
            self.cells.endResetModel()
        self._fit_columns()
        self._keep_names_apart()
        if self._most_rows:
            self.fit_height(self._most_rows)
        self.viewport().update()
        self.horizontalHeader().viewport().update()

    def _keep_names_apart(self) -> None:
        """Only in columns of text, since Python's part in each cell slows the painting."""
        if type(self.itemDelegate()) is QStyledItemDelegate and not self.wordWrap():
            for at, field in enumerate(self.cells.fields[:_REPORTED_COLUMNS]):
                self.setItemDelegateForColumn(at, None if field.text else self._names)  # type: ignore[arg-type]

    def _wrapped_height(self, row: int) -> int:
        """Of its first cell. Qt's own hint overlooks the style's padding, and cuts a line short."""
        text, room = self.cells.text(row, self.cells.fields[0]) or "", self.columnWidth(0) - 18
        wrap = Qt.TextFlag.TextWordWrap
        return self.fontMetrics().boundingRect(0, 0, room, 0, wrap, text).height() + 7

    def fit_height(self, most_rows: int = 12) -> None:
        """For a small table among other things: as tall as its rows, whose first cells may wrap."""
        self._most_rows, rows = most_rows, range(min(self.cells.count, most_rows))
        # A bar that came and went with the height would change the wrapping, and so the height.
        bar, has_more = Qt.ScrollBarPolicy, self.cells.count > most_rows
        self.setVerticalScrollBarPolicy(
            bar.ScrollBarAlwaysOn if has_more else bar.ScrollBarAlwaysOff
        )
        header, height = self.horizontalHeader(), sum(map(self.rowHeight, rows))
        scrolls = self.horizontalScrollBarPolicy() != bar.ScrollBarAlwaysOff
        if scrolls and header.length() > self.viewport().width():
            height += self.horizontalScrollBar().sizeHint().height()
        self.setFixedHeight(height + header.sizeHint().height() + 2 * self.frameWidth())

    def scroll_to_column(self, position: int) -> None:
        self.scrollTo(self.cells.index(max(self.rowAt(0), 0), position))

    def _order(self) -> None:
        fields, keys = self.cells.fields, None
        if self._sorted_by and self._sorted_by[0] < len(fields):
            keys = fields[self._sorted_by[0]].keys
        self.horizontalHeader().setSortIndicatorShown(keys is not None)
        self.cells.order = None
        if keys is not None and self._sorted_by:
            descending = self._sorted_by[1] == Qt.SortOrder.DescendingOrder
            self.cells.order = np.argsort(-keys if descending else keys, kind="stable")
            self.horizontalHeader().setSortIndicator(*self._sorted_by)

    def _sort_by(self, section: int) -> None:
        chosen, down = self.chosen_rows(), Qt.SortOrder.DescendingOrder
        if self.cells.fields[section].keys is not None:
            again = self._sorted_by == (section, down)
            self._sorted_by = (section, Qt.SortOrder.AscendingOrder if again else down)
        self._order()
        self._wrap_rows()
        self.choose(chosen[0] if chosen else None)
        self.viewport().update()

    def _fit_columns(self) -> None:
        metrics, cells = self.fontMetrics(), self.cells
        measured = max(_MEASURED_ROWS, _MEASURED_CELLS // max(len(cells.fields), 1))
        sample = np.linspace(0, cells.count - 1, min(cells.count, measured)).astype(int)
        titles = [
            x for each in cells.fields[:_MEASURED_COLUMNS] for x in (each.title, each.subtitle)
        ]
        short = fitted(titles, self.font(), self._widest_title)
        cells.short_titles = dict(zip(titles, short, strict=True))
        for position, field in enumerate(cells.fields[:_MEASURED_COLUMNS]):
            if position == self._stretch:
                names = (cells.text(at, field) or "" for at in sample.tolist())
                self._longest = max(map(metrics.horizontalAdvance, [field.title, *names])) + 18
            else:
                rows = sample.tolist() if position < 60 else []
                lines = [
                    cells.short_titles[field.title],
                    cells.short_titles[field.subtitle],
                    cells.missing_text,
                    *(cells.text(at, field) or cells.missing_text for at in rows),
                ]
                width = max(map(metrics.horizontalAdvance, lines)) + 18
                if field.text and cells.count > measured:  # an unmeasured one may be longer
                    width += metrics.horizontalAdvance("00")
                self.setColumnWidth(position, min(width, _WIDEST_COLUMN))
        self._stretch_column()

    def _stretch_column(self) -> None:
        if self._stretch is not None and self._stretch < len(self.cells.fields):
            others = self.horizontalHeader().length() - self.columnWidth(self._stretch)
            width = self.viewport().width()
            least = min(self._longest, max(width * (40 if self.wordWrap() else 32) // 100, 70))
            self.setColumnWidth(self._stretch, own := max(width - others, least))
            title = self.cells.fields[self._stretch].title
            self.cells.short_titles[title] = fitted([title], self.font(), own - 18)[0]
        self._wrap_rows()

    def _wrap_rows(self) -> None:
        """The first rows are measured, and any later ones are as tall as the tallest of those."""
        if self.wordWrap() and self.cells.count:
            heights = list(map(self._wrapped_height, range(min(self.cells.count, _WRAPPED_ROWS))))
            self.verticalHeader().setDefaultSectionSize(max(heights))
            for row, height in enumerate(heights):
                self.setRowHeight(row, height)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._stretch_column()
        if self._most_rows and event.size().width() != event.oldSize().width():
            self.fit_height(self._most_rows)

    def _moved(self, current: QModelIndex) -> None:
        if self._by_user and current.isValid():
            self.row_chosen.emit(self.cells.source_row(current.row()))

    def focusInEvent(self, event: Any) -> None:
        """Qt makes the first row current on focus, which is no choice of the user's."""
        had_current, self._by_user = self.currentIndex().isValid(), False
        super().focusInEvent(event)
        if not had_current:
            self.selectionModel().clearCurrentIndex()
        self._by_user = True

    def _first_cell(self, row: int) -> QModelIndex:
        order = self.cells.order
        return self.cells.index(row if order is None else int(np.argmax(order == row)), 0)

    def show_row(self, row: int) -> None:
        self.scrollTo(self._first_cell(row))

    def choose(self, row: int | None) -> None:
        self._by_user = False
        if row is None:
            self.selectionModel().clear()
        else:
            index = self._first_cell(row)
            if index.row() not in [each.row() for each in self.selectionModel().selectedRows()]:
                flags = QItemSelectionModel.SelectionFlag
                self.selectionModel().setCurrentIndex(index, flags.ClearAndSelect | flags.Rows)
        self._by_user = True

    def chosen_rows(self) -> list[int]:
        spans = self.selectionModel().selection().toList()  # which may overlap
        rows = {at for span in spans for at in range(span.top(), span.bottom() + 1)}
        return [self.cells.source_row(at) for at in sorted(rows)]

    def _exported(
        self, rows: Sequence[int] | None = None
    ) -> Callable[[Progress], Iterator[list[Cell]]]:
        """Bound to what is on show now, since a job may read it later."""
        fields, count, order = self.cells.fields, self.cells.count, self.cells.order
        wanted = rows or (range(count) if order is None else order.tolist())

        def lines(progress: Progress) -> Iterator[list[Cell]]:
            yield [field.title for field in fields]
            for done, at in enumerate(wanted):
                if done % 2000 == 0:
                    progress.report(done / len(wanted))
                yield [field.value(at) for field in fields]

        return lines

    def copy(self, rows: Sequence[int] | None = None) -> None:
        if len(rows or range(self.cells.count)) * len(self.cells.fields) > MOST_COPIED_CELLS:
            self._state.fail(
                f"The clipboard takes {MOST_COPIED_CELLS:,} cells. Save the table instead."
            )
            return
        lines, data = list(self._exported(rows)(Progress())), QMimeData()
        decimal = spreadsheet_decimal()
        data.setText(as_text(lines, decimal))
        data.setHtml(as_html(lines, decimal))
        QApplication.clipboard().setMimeData(data)

    def save(self) -> None:
        save_table(self, self._state, "Save table", self.accessibleName(), self._exported())

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.matches(QKeySequence.StandardKey.Copy):
            several = len(self.chosen_rows()) > 1 or self.verticalHeader().isVisible()
            self.copy(self.chosen_rows() if several else None)
        else:
            super().keyPressEvent(event)

    def fill_menu(self, menu: QMenu, cell: QModelIndex) -> None:
        if chosen := self.chosen_rows():
            menu.addAction("Copy selected rows", lambda: self.copy(chosen))
        menu.addAction("Copy table", lambda: self.copy())
        menu.addAction("Save table…", self.save)
        if self._state.is_open and self.cells.fields:
            menu.addAction("Add table to the report", self._add_to_report)

    def _add_to_report(self) -> None:
        """As it reads on the screen."""
        cells = self.cells
        fields, count = cells.fields[:_REPORTED_COLUMNS], min(cells.count, MOST_LINES)
        header = tuple(f"{each.title} {each.subtitle}".strip() for each in fields)
        lines = (tuple(cells.text(at, each) or "" for each in fields) for at in range(count))
        cut = {"rows": (count, cells.count), "columns": (len(fields), len(cells.fields))}
        remark = " ".join(f"The first {a:,} of {b:,} {x}." for x, (a, b) in cut.items() if a < b)
        leading = next((at for at, each in enumerate(fields) if each.text), len(fields))
        snapshot = Snapshot((header, *lines), leading, remark)
        self._state.snapshot_taken.emit(self.accessibleName(), snapshot)

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        menu, by_mouse = popup_menu(self), event.reason() == QContextMenuEvent.Reason.Mouse
        self.fill_menu(menu, self.indexAt(event.pos()) if by_mouse else self.currentIndex())
        menu.popup(event.globalPos())


class RowsGrid(Grid):
    """Rows of the user's table, each under its number there. A job sorts and filters them."""

    arranged = Signal()  # other rows or cells are on show, or in another order
    _widest_title = _WIDEST_COLUMN - 18

    def __init__(self, state: State, name: str, missing_text: str = "missing") -> None:
        super().__init__(state, name)
        self.cells.missing_text = missing_text
        self.setSelectionMode(Grid.SelectionMode.ContiguousSelection)
        self.verticalHeader().show()
        self.sorting: tuple[str, bool] | None = None  # a field's title, and whether it descends
        self.rows = np.arange(0)  # the table's number for each row of the fields on show
        self._wanted: tuple[Sequence[Field], np.ndarray, np.ndarray | None] = ((), self.rows, None)
        self._job: Job | None = None
        self.cells.row_title = lambda at: f"{self.rows[at] + 1:,}" if at < len(self.rows) else ""

    def show_rows(
        self, fields: Sequence[Field], rows: np.ndarray, only: np.ndarray | None = None
    ) -> None:
        """`only` marks those of the rows that a filter of the view leaves."""
        self._wanted = (fields, rows, only)
        self._state.jobs.cancel(self._job)
        title, descending = self.sorting or (None, False)
        field = next((each for each in fields if each.title == title and each.column), None)
        if field is None or (column := field.column) is None:
            self.sorting = None
            self._show(fields, rows, None if only is None else np.flatnonzero(only))
            return

        def work(progress: Progress) -> np.ndarray:
            order = sort_order(column(), descending, progress)
            return order if only is None else order[only[order]]

        def done(order: np.ndarray) -> None:
            if isValid(self):  # a preview may have been closed meanwhile
                self._show(fields, rows, order)

        self._job = self._state.run("", work, done)

    def _show(self, fields: Sequence[Field], rows: np.ndarray, order: np.ndarray | None) -> None:
        self.rows, self.cells.order = rows, order
        widths = {
            (each.title, each.subtitle): self.columnWidth(at)
            for at, each in enumerate(self.cells.fields[:_MEASURED_COLUMNS])
        }
        is_resorted = fields is self.cells.fields
        super().fill(fields, len(rows if order is None else order))
        # Sorting, filtering or correcting must not move a header from under the pointer.
        for at, each in enumerate(fields[:_MEASURED_COLUMNS]):
            was = widths.get((each.title, each.subtitle), 0)
            self.setColumnWidth(at, was if is_resorted else max(was, self.columnWidth(at)))
        self.cells.headerDataChanged.emit(Qt.Orientation.Vertical, 0, max(self.cells.count - 1, 0))
        self.arranged.emit()

    def fill(self, fields: Sequence[Field], count: int) -> None:
        self.show_rows(fields, np.arange(count))

    def _order(self) -> None:
        header, titles = self.horizontalHeader(), [each.title for each in self.cells.fields]
        title, descending = self.sorting or ("", False)
        way = Qt.SortOrder.DescendingOrder if descending else Qt.SortOrder.AscendingOrder
        header.setSortIndicator(
            titles.index(title) if self.sorting and title in titles else -1, way
        )
        header.setSortIndicatorShown(self.sorting is not None)

    def sort_rows(self, sorting: tuple[str, bool] | None) -> None:
        self.sorting = sorting
        self.choose(None)
        self.verticalScrollBar().setValue(0)
        self.show_rows(*self._wanted)

    def _sort_by(self, section: int) -> None:
        """Upwards, downwards, and then as the table has them."""
        field = self.cells.fields[section]
        self._order()  # Qt has moved the arrow already
        if field.column is not None:
            up, down = (field.title, False), (field.title, True)
            self.sort_rows(down if self.sorting == up else None if self.sorting == down else up)

    def table_row(self, position: int) -> int:
        return int(self.rows[self.cells.source_row(position)])

    def keyboardSearch(self, search: str) -> None:
        """Qt's own would read every row, on the window's thread."""

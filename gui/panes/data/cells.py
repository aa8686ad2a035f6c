"""The grid whose cells can be typed into."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from PySide6.QtCore import QEvent, QModelIndex, QPoint, Qt, Signal
from PySide6.QtGui import QColor, QKeyEvent, QPainter, QPolygon
from PySide6.QtWidgets import (
    QComboBox,
    QLineEdit,
    QMenu,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QWidget,
)

from analysis.core.errors import InputError
from analysis.core.progress import Progress
from analysis.core.wording import quoted
from analysis.data.reading.typed_cell import as_typed, read_typed
from analysis.data.table import Column, Kind
from analysis.explore.row_view import cell_conditions
from analysis.prepare.values import MOST_LISTED
from analysis.project.corrections import Outcome, correct, restore, same_rows, underlying
from analysis.project.project import Project
from gui import theme
from gui.state import State
from gui.widgets.basic import no_shortcut, tip
from gui.widgets.grid import RowsGrid

_MARK = 8  # pixels along each side of a corrected cell's corner
_LONGEST_TEXT = 2**31 - 1  # by default a field cuts its text at 32,767 characters


class _Cells(QStyledItemDelegate):
    """An editor keeps the row that it was opened for, since the grid may be sorted under it."""

    def __init__(self, grid: "DataGrid") -> None:
        super().__init__(grid)
        self._grid = grid
        self._before = ""
        self._send: Callable[[str], None] = lambda _: None

    def paint(self, painter: QPainter, option: Any, index: Any) -> None:
        super().paint(painter, option, index)
        grid, shades, box = self._grid, theme.colors(), option.rect
        painter.save()
        if grid.is_found(index.row(), index.column()):
            glow = theme.series(1)
            glow.setAlpha(70)
            painter.fillRect(box, glow)
        if grid.earlier_value(index) is not None:
            corner = box.topLeft()
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(QColor(shades.accent))
            painter.drawPolygon(
                QPolygon([corner, corner + QPoint(_MARK, 0), corner + QPoint(0, _MARK)])
            )
        if index == grid.currentIndex():
            painter.setPen(QColor(shades.accent))
            painter.setBrush(Qt.BrushStyle.NoBrush)
            painter.drawRect(box.adjusted(0, 0, -1, -1))
        painter.restore()

    def createEditor(self, parent: QWidget, option: QStyleOptionViewItem, index: Any) -> Any:
        if (opened := self._grid.opened(index)) is None:
            return None
        column, self._before, self._send = opened
        editor: QWidget
        line = editor = QLineEdit(parent)
        if column.kind is Kind.CATEGORY:
            editor = box = QComboBox(parent, maxVisibleItems=20)
            box.setLineEdit(line)
            box.setInsertPolicy(QComboBox.InsertPolicy.NoInsert)
            box.setCompleter(None)  # type: ignore[arg-type]  # or typing 4 would give the level 40
            box.addItems(column.levels[:MOST_LISTED])
            box.setCurrentIndex(box.findText(self._before))
            box.activated.connect(partial(self._chosen, box))
        editor.setAccessibleName("Cell")
        line.setMaxLength(_LONGEST_TEXT)
        line.setText(self._before)
        line.selectAll()
        return editor

    def _chosen(self, box: QComboBox, _at: int) -> None:
        self.commitData.emit(box)
        self.closeEditor.emit(box)

    def updateEditorGeometry(self, editor: QWidget, option: Any, index: Any) -> None:
        box = option.rect
        wide = editor.sizeHint().width() if isinstance(editor, QComboBox) else 0
        editor.setGeometry(box.x(), box.y(), max(box.width(), min(wide, 260), 80), box.height())

    def setEditorData(self, editor: QWidget, index: Any) -> None:
        """It has the file's value already, which may not be the one on show."""

    def setModelData(self, editor: Any, model: Any, index: Any) -> None:
        text = editor.currentText() if isinstance(editor, QComboBox) else editor.text()
        if text != self._before:
            self._before = text
            self._send(text)


class DataGrid(RowsGrid):
    condition_wanted = Signal(str)
    column_menu_wanted = Signal(object, str)  # a menu to fill, and a column's name

    def __init__(self, state: State) -> None:
        super().__init__(state, "Data")
        self._history = state.history
        self.project: Project | None = None  # the one on show, which may lag behind the open one
        self.earlier: Mapping[str, Mapping[int, str]] = {}  # what corrected cells were
        self.is_found: Callable[[int, int], bool] = lambda _row, _column: False
        self.cells.is_editable = True
        self.setItemDelegate(_Cells(self))
        triggers = RowsGrid.EditTrigger
        self.setEditTriggers(
            triggers.DoubleClicked | triggers.EditKeyPressed | triggers.AnyKeyPressed
        )

    def _name(self, cell: QModelIndex) -> str:
        return self.cells.fields[cell.column()].title

    def earlier_value(self, cell: QModelIndex) -> str | None:
        own = self.earlier.get(self._name(cell))
        return own.get(self.table_row(cell.row())) if own else None

    def opened(self, cell: QModelIndex) -> tuple[Column, str, Callable[[str], None]] | None:
        """The file's column, the cell's text there, and what takes a new one. Or else a message."""
        assert self.project is not None
        seen, name, row = self.project, self._name(cell), self.table_row(cell.row())
        try:
            column = underlying(seen, name)
        except InputError as error:
            self._state.fail(str(error))
            return None
        text = as_typed(column, row, seen.first_file.options)
        return column, text, partial(self._correct, seen, row, name)

    def _correct(self, seen: Project, row: int, name: str, text: str) -> None:
        if self._state.history is not self._history:  # it was closed with a cell half typed
            return
        try:  # now, since a job that fails takes those behind it along
            read_typed(text, underlying(seen, name), row, seen.first_file.options)
        except InputError as error:
            self._state.fail(str(error))
            return
        self._submit("Correct", seen, row, name, partial(correct, typed=text))

    def _submit(
        self, verb: str, seen: Project, row: int, name: str, edit: Callable[..., Outcome]
    ) -> None:
        news: list[str] = []

        def change(project: Project, progress: Progress) -> Project:
            if not same_rows(seen, project):
                raise InputError("The table has changed meanwhile. Correct the cell again.")
            after, news[:] = edit(project, row, name, progress=progress)
            return after

        state = self._state
        state.edit_watched(
            f"{verb} {name} in row {row + 1:,}",
            change,
            done=lambda _: state.message.emit(" ".join(news), False) if news else None,
        )

    def _clear(self, cell: QModelIndex) -> None:
        if opened := self.opened(cell):
            opened[2]("")

    def event(self, event: QEvent) -> bool:
        """F2 renames a model everywhere else."""
        is_asked = event.type() == QEvent.Type.ShortcutOverride
        if is_asked and isinstance(event, QKeyEvent) and event.key() == Qt.Key.Key_F2:
            event.accept()
            return True
        return super().event(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        cell, is_typing = self.currentIndex(), self.state() == RowsGrid.State.EditingState
        if not cell.isValid() or is_typing:
            super().keyPressEvent(event)
        elif event.key() in (Qt.Key.Key_Delete, Qt.Key.Key_Backspace):
            self._clear(cell)
        elif event.key() == Qt.Key.Key_F2:  # on a Mac, Qt's key for editing is Enter
            self.edit(cell)
        else:
            super().keyPressEvent(event)

    def _add_corrections(self, menu: QMenu, cell: QModelIndex) -> None:
        assert self.project is not None
        seen, name, row = self.project, self._name(cell), self.table_row(cell.row())
        entries = [
            menu.addAction("Correct this cell", lambda: self.edit(cell)),
            menu.addAction("Make it missing", partial(self._correct, seen, row, name, "")),
        ]
        if (earlier := self.earlier_value(cell)) is not None:
            words = no_shortcut(f"Restore {quoted(earlier)}")
            menu.addAction(words, partial(self._submit, "Restore", seen, row, name, restore))
        try:
            underlying(seen, name)
        except InputError as error:
            menu.setToolTipsVisible(True)
            for each in entries:
                each.setEnabled(False)
                each.setToolTip(tip(str(error)))

    def fill_menu(self, menu: QMenu, cell: QModelIndex) -> None:
        if cell.isValid() and self.project is not None:
            column, row = self.project.table[self._name(cell)], self.table_row(cell.row())
            for words, condition in cell_conditions(column, row).items():
                menu.addAction(f"Show {words}", partial(self.condition_wanted.emit, condition))
            menu.addSeparator()
            self._add_corrections(menu, cell)
            self.column_menu_wanted.emit(menu.addMenu("This column"), column.name)
            menu.addSeparator()
        super().fill_menu(menu, cell)

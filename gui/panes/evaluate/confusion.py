"""The confusion matrix, and the rows behind one of its cells."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from PySide6.QtCore import QModelIndex, Qt, Signal
from PySide6.QtGui import QColor, QPainter
from PySide6.QtWidgets import QStyle

from analysis.core.wording import column_format, counted, percent, quoted
from analysis.evaluate.assessment import ClassesResult
from analysis.evaluate.decision import rows_in_cell, rows_of
from analysis.evaluate.glossary import METRICS
from analysis.evaluate.new_rows import New, Rows
from analysis.metrics.roc import Confusion
from analysis.models.protocol import Model
from gui import theme
from gui.state import State
from gui.widgets.basic import column, label, panel, row, tool
from gui.widgets.grid import Field, Grid, RowsGrid, column_field, numbers, texts, whole
from gui.widgets.names import NameDelegate
from gui.workbench import Workbench

Cell = tuple[int, int]  # the codes of the actual and the predicted class


_OUTCOMES = (("TP, caught", "FN, missed"), ("FP, false alarm", "TN, cleared"))
_TALL_ROW = 42


class _Tiles(NameDelegate):
    """A cell is shaded by its share of the actual class: green if right, and orange if wrong."""

    matrix = np.zeros((0, 0))

    def paint(self, painter: QPainter, option: Any, index: Any) -> None:
        actual, predicted, size = index.row(), index.column() - 1, len(self.matrix)
        if not (actual < size and 0 <= predicted < size):
            super().paint(painter, option, index)
            return
        shades, box = theme.colors(), option.rect.adjusted(1, 1, -1, -1)
        share = self.matrix[actual, predicted] / (self.matrix[actual].sum() or 1)
        color = theme.series(2 if actual == predicted else 1)
        painter.save()
        painter.fillRect(box, theme.blend(shades.base, color, 0.08 * (share > 0) + 0.5 * share))
        painter.setPen(QColor(shades.text))
        if option.state & QStyle.StateFlag.State_Selected:
            painter.drawRect(box.adjusted(0, 0, -1, -1))
        if size == 2:
            painter.setFont(theme.font(11))
            low = Qt.AlignmentFlag.AlignHCenter | Qt.AlignmentFlag.AlignBottom
            painter.drawText(box.adjusted(0, 0, 0, -2), low, _OUTCOMES[actual][predicted])
            box.adjust(0, 0, 0, -14)
        painter.setFont(theme.font(15 if size == 2 else 13, bold=actual == predicted))
        painter.drawText(box, Qt.AlignmentFlag.AlignCenter, index.data())
        painter.restore()


class ConfusionGrid(Grid):
    cell_chosen = Signal(object)

    def __init__(self, state: State) -> None:
        super().__init__(state, "Confusion matrix", stretch=0)
        self._codes: Sequence[int] = ()
        self._tiles = _Tiles(self)
        self.setItemDelegate(self._tiles)
        self.setAlternatingRowColors(False)
        self.setSelectionBehavior(Grid.SelectionBehavior.SelectItems)
        self.clicked.connect(self._choose_cell)
        self.activated.connect(self._choose_cell)

    def _choose_cell(self, index: QModelIndex) -> None:
        if 1 <= index.column() <= len(self._codes) > index.row():
            self.cell_chosen.emit((self._codes[index.row()], self._codes[index.column() - 1]))

    def _show(
        self, model: Model, codes: Sequence[int], matrix: np.ndarray, beside: list[Field]
    ) -> None:
        self._codes, names = codes, [model.outcome.classes[code] for code in codes]
        self._tiles.matrix = matrix
        cells = np.vstack([matrix, matrix.sum(axis=0)])
        text = whole if np.allclose(matrix, np.rint(matrix)) else column_format(cells.ravel())
        self._widest_title = 76 if len(codes) == 2 else 130
        counts = [
            numbers(
                title,
                cells[:, at],
                text,
                subtitle="predicted",
                help=f"Predicted {quoted(title)}",
                tips=lambda row: "Click to see these rows." if row < len(names) else "",
            )
            for at, title in enumerate(names)
        ]
        totals = numbers("Total", cells.sum(axis=1), text)
        fields = [texts("Actual", [*names, "Total"]), *counts, totals, *beside]
        self.fill([replace(each, keys=None) for each in fields], len(cells))

    def _stretch_column(self) -> None:
        if len(self._codes) == 2:  # wide enough for the names, and the same at every cutoff
            for at in (1, 2):
                self.setColumnWidth(at, 92)
                self.setRowHeight(at - 1, _TALL_ROW)
            self._longest = 0  # the names give way, so that the totals stay in view
        super()._stretch_column()

    def show_two(self, model: Model, c: Confusion) -> None:
        matrix = np.array([[c.caught, c.missed], [c.false_alarms, c.cleared]])
        self._show(model, (model.event, 1 - model.event), matrix, [])
        self.fit_height()

    def show_many(self, model: Model, result: ClassesResult) -> None:
        codes = range(len(result.matrix))
        each = [result.confusion(code) for code in codes]
        rates = [
            numbers(
                METRICS[name].title,
                [*(getattr(c, name) for c in each), np.nan],
                percent,
                help=f"With that class as the event. {METRICS[name].help}",
            )
            for name in ("sensitivity", "specificity", "precision")
        ]
        self._show(model, codes, result.matrix, rates)


class CellRows:
    def __init__(self, bench: Workbench, close: Callable[[], None]) -> None:
        self._bench = bench
        self.title, self.grid = label(wrap=True), RowsGrid(bench.state, "Rows in the cell", "")
        self.widget = panel(column(row((self.title, 1), tool("Close", close)), (self.grid, 1)))

    def show_cell(self, model: Model, part: Rows, cell: Cell) -> None:
        scored = self._bench.scored_on(model, part)
        assert scored is not None
        new = self._bench.tested(model) if part is New.DATA else None
        source = new.raw if new else model.data
        key = (model.fitted, model.event, model.cutoff, scored, cell)
        found = self._bench.derived(
            "cell", model, key, lambda _: rows_in_cell(model, scored, *cell)
        )
        if found is None:
            self.title.setText("Finding the rows…")
            self.grid.fill(self.grid.cells.fields, 0)
            return
        (rows, probabilities), classes = found, model.outcome.classes
        actual, predicted = (quoted(classes[code]) for code in cell)
        noun = rows_of(part).removesuffix("s")
        self.title.setText(
            f"{counted(len(rows), noun)}: {actual}, predicted {predicted}. Surest first."
        )
        scored_class = classes[model.event if model.outcome.binary else cell[1]]
        fields = [numbers(f"p_{scored_class}", probabilities)]
        fields += [column_field(each, rows) for each in source.columns]
        self.grid.show_rows(fields, rows)

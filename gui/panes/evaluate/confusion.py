"""The confusion matrix, and the rows behind one of its cells."""

from collections.abc import Callable, Sequence

import numpy as np
from PySide6.QtCore import QModelIndex, Signal

from analysis.core.wording import counted, percent, quoted, rounded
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
from gui.workbench import Workbench

Cell = tuple[int, int]  # the codes of the actual and the predicted class


class ConfusionGrid(Grid):
    cell_chosen = Signal(object)

    def __init__(self, state: State) -> None:
        super().__init__(state, "Confusion matrix", stretch=0)
        self._codes: Sequence[int] = ()
        self.setSelectionBehavior(Grid.SelectionBehavior.SelectItems)
        self.clicked.connect(self._choose_cell)
        self.activated.connect(self._choose_cell)

    def _choose_cell(self, index: QModelIndex) -> None:
        if 1 <= index.column() <= len(self._codes):
            actual = self.cells.source_row(index.row())
            self.cell_chosen.emit((self._codes[actual], self._codes[index.column() - 1]))

    def _show(
        self, model: Model, codes: Sequence[int], matrix: np.ndarray, beside: list[Field]
    ) -> None:
        self._codes, names = codes, [model.outcome.classes[code] for code in codes]
        text = whole if np.allclose(matrix, np.rint(matrix)) else rounded
        options = {"subtitle": "predicted", "tips": lambda _: "Click to see these rows."}
        counts = [
            numbers(name, matrix[:, at], text, color={at: theme.colors().accent}.get, **options)
            for at, name in enumerate(names)
        ]
        self.fill([texts("Actual", names), *counts, *beside], len(names))

    def show_two(self, model: Model, c: Confusion) -> None:
        matrix = np.array([[c.caught, c.missed], [c.false_alarms, c.cleared]])
        about = "The share of that class that is found: sensitivity, then specificity."
        right = numbers("Right", [c.sensitivity, c.specificity], percent, help=about)
        self._show(model, (model.event, 1 - model.event), matrix, [right])
        self.fit_height()

    def show_many(self, model: Model, result: ClassesResult) -> None:
        codes = range(len(result.matrix))
        each = [result.confusion(code) for code in codes]
        rates = [
            numbers(
                METRICS[name].title,
                [getattr(c, name) for c in each],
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

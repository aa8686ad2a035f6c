"""A table in which the summaries of each column are ticked."""

from collections.abc import Collection, Iterable, Sequence

from PySide6.QtCore import QSignalBlocker, Qt, Signal
from PySide6.QtWidgets import QHeaderView, QTableWidget, QTableWidgetItem, QWidget

from analysis.combine.summaries import Statistic, Wanted
from analysis.data.table import Column
from gui.panes.data.lists import TICKED, UNTICKED
from gui.widgets.basic import check_box, column, described, tip

_ABOUT = "Missing values are passed over. A column's count is of the rows that have a value."


class SummaryChoices(QWidget):
    edited = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.count = check_box("Count the rows")
        self.count.clicked.connect(self.edited)
        self.grid = described(QTableWidget(0, 1 + len(Statistic)), "Summaries", _ABOUT)
        self.grid.setHorizontalHeaderLabels(["", *(each.capitalize() for each in Statistic)])
        self.grid.setTabKeyNavigation(False)
        self.grid.setShowGrid(False)
        self.grid.setWordWrap(False)
        self.grid.setSelectionMode(QTableWidget.SelectionMode.NoSelection)
        self.grid.verticalHeader().hide()
        self.grid.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 7)
        for at, statistic in enumerate(Statistic, 1):  # so that the names have the room
            width = self.fontMetrics().horizontalAdvance(statistic.capitalize())
            self.grid.setColumnWidth(at, width + 14)
        self.grid.horizontalHeader().setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        self.grid.itemChanged.connect(self.edited)
        self._boxes: dict[Wanted, QTableWidgetItem] = {}
        self.setLayout(column(self.count, (self.grid, 1)))

    def offer(self, columns: Sequence[Column], ticked: Iterable[Wanted]) -> None:
        ticked, self._boxes = set(ticked), {}
        self.count.setChecked((None, Statistic.COUNT) in ticked)
        with QSignalBlocker(self.grid):
            self.grid.setRowCount(0)
            self.grid.setRowCount(len(columns))
            for row, each in enumerate(columns):
                self._fill(row, each, ticked)

    def _fill(self, row: int, source: Column, ticked: Collection[Wanted]) -> None:
        name = QTableWidgetItem(source.name)
        name.setFlags(Qt.ItemFlag.ItemIsEnabled)
        name.setToolTip(tip(source.name))
        self.grid.setItem(row, 0, name)
        for at, statistic in enumerate(Statistic, 1):
            box = QTableWidgetItem()
            box.setFlags(Qt.ItemFlag.NoItemFlags)
            if statistic.suits(source):
                box.setFlags(Qt.ItemFlag.ItemIsEnabled | Qt.ItemFlag.ItemIsUserCheckable)
                box.setCheckState(TICKED if (source.name, statistic) in ticked else UNTICKED)
                box.setData(Qt.ItemDataRole.AccessibleTextRole, f"{statistic} of {source.name}")
                self._boxes[source.name, statistic] = box
            self.grid.setItem(row, at, box)

    @property
    def ticked(self) -> list[Wanted]:
        rows: list[Wanted] = [(None, Statistic.COUNT)] if self.count.isChecked() else []
        return rows + [wanted for wanted, box in self._boxes.items() if box.checkState() == TICKED]

"""The Data pane."""

from PySide6.QtWidgets import QSplitter

from analysis.core.wording import counted
from gui import theme
from gui.panes.data.columns import ColumnList, kind_text
from gui.panes.data.split import SplitControls
from gui.widgets.basic import column, label, panel
from gui.widgets.grid import Grid, column_field
from gui.widgets.view import View
from gui.workbench import Workbench


class DataPane(View):
    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench)
        self._title = label(look="heading", wrap=True)
        self.table = Grid(self.state, "Data")
        self.table.setSelectionMode(Grid.SelectionMode.ContiguousSelection)
        self.table.cells.missing_text = "missing"
        self.table.verticalHeader().show()
        self.columns, self.split = ColumnList(bench), SplitControls(bench)
        self.table.horizontalHeader().sectionClicked.connect(self.columns.grid.choose)
        self.columns.column_chosen.connect(self._scroll_to)
        side = column(
            label("Columns", "heading"), (self.columns, 1), label("Split", "heading"), self.split
        )
        splitter = QSplitter()
        splitter.setChildrenCollapsible(False)
        splitter.setHandleWidth(theme.GAP)
        splitter.addWidget(panel(column(self._title, (self.table, 1))))
        splitter.addWidget(panel(side))
        splitter.setStretchFactor(0, 1)
        splitter.setSizes([690, 370])
        self.setLayout(column(splitter, margin=theme.GAP))

    def _scroll_to(self, position: int) -> None:
        self.table.scrollTo(self.table.cells.index(max(self.table.rowAt(0), 0), position))

    def refresh(self) -> None:
        project = self.bench.project
        table = project.table
        if self.is_new("table", table):
            size = f"{counted(table.row_count, 'row')}, {counted(len(table.columns), 'column')}"
            self._title.setText(f"{project.title}: {size}")
            fields = [column_field(each, subtitle=kind_text(each)) for each in table.columns]
            self.table.fill(fields, table.row_count)

"""Tables of metrics, in which each figure opens its own formula."""

from collections.abc import Callable, Mapping

from PySide6.QtCore import QModelIndex, Qt
from PySide6.QtWidgets import QFrame

from analysis.evaluate.assessment import Result, figures
from analysis.evaluate.glossary import METRICS
from analysis.evaluate.workings import working
from analysis.models.protocol import Model
from gui import theme
from gui.state import State
from gui.widgets.basic import column, label
from gui.widgets.grid import Field, Grid, texts

Figure = tuple[Model, Result, str]  # the last is the metric's name
HINT = "Click a figure to see how it is computed."


class Working(QFrame):
    def __init__(self, parent: Grid) -> None:
        super().__init__(parent, Qt.WindowType.Popup)
        self.setFrameShape(QFrame.Shape.StyledPanel)
        self.setAccessibleName("How is this computed?")
        self.setFixedWidth(420)
        self.meaning, self.formula = label(look="muted", wrap=True), label(wrap=True)
        title = label("How is this computed?", "heading")
        self.setLayout(column(title, self.meaning, self.formula, margin=theme.MARGIN))


class ExplainedGrid(Grid):
    def __init__(self, state: State, name: str) -> None:
        super().__init__(state, name, stretch=0)
        self.figure_at: Callable[[int, int], Figure | None] = lambda _row, _column: None
        self.working = Working(self)
        self.clicked.connect(self._explain)
        self.activated.connect(self._explain)

    def _explain(self, index: QModelIndex) -> None:
        figure = self.figure_at(self.cells.source_row(index.row()), index.column())
        if figure is None:
            return
        metric, popup = METRICS[figure[2]], self.working
        popup.meaning.setText(metric.help)
        popup.formula.setText(f"{metric.title} = {working(*figure)}")
        popup.setFixedHeight(popup.heightForWidth(popup.width()))
        corner = self.viewport().mapToGlobal(self.visualRect(index).bottomLeft())
        room = self.window().geometry()
        popup.move(
            min(corner.x(), room.right() - popup.width()),
            min(corner.y(), room.bottom() - popup.height()),
        )
        popup.show()


class FiguresGrid(ExplainedGrid):
    """A row for each metric."""

    def __init__(self, state: State) -> None:
        super().__init__(state, "Figures")
        self.setSelectionBehavior(Grid.SelectionBehavior.SelectItems)

    def show_figures(self, columns: Mapping[str, tuple[Model, Result]], main: str) -> None:
        """A click on a metric's name explains the figure in the column `main`."""
        values = {title: figures(*source) for title, source in columns.items()}
        names, sources = list(values[main]), [columns[main], *columns.values()]
        own = [values[title] for title, (model, _) in columns.items() if model is sources[0][0]]
        text = {x: METRICS[x].text_among(each[x] for each in own) for x in names}

        def field(title: str) -> Field:
            cells = [text[name](values[title][name]) for name in names]
            return Field(title, cells.__getitem__, str, tips=lambda _: HINT)

        helps = [METRICS[name].help for name in names]
        titles = texts("", [METRICS[name].title for name in names], tips=helps.__getitem__)
        self.figure_at = lambda row, at: (*sources[at], names[row])
        self.fill([titles, *map(field, columns)], len(names))
        self.fit_height()

"""All the factors as small charts, a page at a time."""

from functools import partial

from PySide6.QtWidgets import QGridLayout, QWidget

from analysis.core.progress import Progress
from analysis.families.regression.factors.chart import Chart, chart_of
from analysis.families.regression.factors.tabulating import Factors
from analysis.families.regression.results.coefficients import linear
from analysis.models.protocol import Model
from gui.panes.factors.editor import Editor, FactorView
from gui.plots.factors import FactorPlot, surface_of
from gui.plots.surface import SurfacePlot
from gui.widgets.basic import STRETCH, NameLabel, column, label, row, stack, tool

ACROSS, DOWN = 3, 3
KEY = "Green is the effect, orange observed and blue the fitted average. Click a chart to open it."


def _title(chart: Chart) -> str:
    return f"{chart.name} (edited)" if chart.is_edited else chart.name


class Tile(QWidget):
    def __init__(self, editor: Editor) -> None:
        super().__init__()
        self._editor, self.title, self._pages = editor, NameLabel("heading"), stack()
        self.plot: FactorPlot | None = None
        self._surface: SurfacePlot | None = None
        self.setLayout(column(self.title, (self._pages, 1), gap=0))

    def _open(self) -> None:
        self._editor.show(self._key)
        self._editor.chart_wanted.emit()

    def show_chart(self, chart: Chart, model: Model, others: list[str]) -> None:
        self._key, state = chart.shaper.table.key, self._editor.state
        self.title.show_name(_title(chart), others)
        if chart.shaper.is_pair:
            if self._surface is None:
                self._surface = SurfacePlot(state, "Pair chart", is_small=True)
                self._surface.cell_chosen.connect(self._open)
                self._pages.addWidget(self._surface)
            self._surface.show_surface(surface_of(chart))
            self._pages.setCurrentWidget(self._surface)
            return
        if self.plot is None:
            self.plot = FactorPlot(state, is_small=True)
            self.plot.chosen.connect(self._open)
            self._pages.addWidget(self.plot)
        self.plot.show_chart(chart, model)
        self._pages.setCurrentWidget(self.plot)


class Overview(FactorView):
    def __init__(self, editor: Editor) -> None:
        super().__init__(editor)
        self._page, grid = 0, QGridLayout()
        self.tiles = [Tile(editor) for _ in range(ACROSS * DOWN)]
        for at, tile in enumerate(self.tiles):
            grid.addWidget(tile, *divmod(at, ACROSS))
            grid.setRowStretch(at // ACROSS, 1)
            grid.setColumnStretch(at % ACROSS, 1)
        self._where = label(look="muted")
        self._back = tool("‹", partial(self._turn, -1), "Earlier factors")
        self._on = tool("›", partial(self._turn, 1), "Further factors")
        top = row(
            (label(KEY, "muted", wrap=True), 100), STRETCH, self._where, self._back, self._on, gap=4
        )
        self.setLayout(column(top, (grid, 1), margin=4))

    def _turn(self, by: int) -> None:
        self._page += by
        self.refresh()

    def show_factors(self, study: Factors, model: Model) -> None:
        keys, size, fitted = list(study.ranking), len(self.tiles), linear(model)
        self._page = min(self._page, (len(keys) - 1) // size)
        start = self._page * size
        own = tuple(keys[start : start + size])
        self._where.setText(f"{start + 1:,} to {start + len(own):,} of {len(keys):,}")
        self._back.setEnabled(start > 0)
        self._on.setEnabled(start + size < len(keys))

        def work(_: Progress) -> list[Chart]:
            return [chart_of(study, fitted, key) for key in own]

        charts = self.bench.derived("small factor charts", None, (fitted, own), work)
        if charts and self.is_new("charts", charts):
            for at, tile in enumerate(self.tiles):
                tile.setVisible(at < len(charts))
                if at < len(charts):
                    tile.show_chart(charts[at], model, list(map(_title, charts)))

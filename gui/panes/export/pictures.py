"""Drawing a report's pictures at the size of its page."""

from collections.abc import Sequence
from itertools import islice

from PySide6.QtCore import Qt

from analysis.core.document import PAGE_WIDTH, Drawable
from analysis.export.report.figures import Bars, Curves, Scatter
from analysis.families.regression.factors.report import FactorChart
from analysis.families.tree.report import TreeDiagram
from analysis.models.protocol import Model
from gui import theme
from gui.plots.comparison import CurvesPlot, class_colors, model_colors
from gui.plots.evaluation import PredictedPlot
from gui.plots.factors import FactorPlot, surface_of
from gui.plots.pictures import Picture
from gui.plots.plot import Plot
from gui.plots.ranking import RankingPlot
from gui.plots.surface import SurfacePlot
from gui.plots.tree.cards import USUAL_DETAILS, Cards, Detail
from gui.plots.tree.pages import IN_REPORT, Pages
from gui.state import State

PLOT_HEIGHT = 330
MOST_TREE_PAGES = 6


def tree_pictures(figure: TreeDiagram) -> list[tuple[str, Picture]]:
    """Each with its caption."""
    pages = Pages(
        Cards(figure.narrator, figure.study, theme.LIGHT, USUAL_DETAILS | {Detail.NUMBER}),
        IN_REPORT,
    )
    first, *later = islice(pages, MOST_TREE_PAGES + 1)
    if len(later) < MOST_TREE_PAGES:
        return [(figure.caption, first), *(("The tree, continued.", each) for each in later)]
    whole = "The Tree pane's Export menu saves all its pages."
    return [(f"{figure.caption} It is folded to fit. {whole}", pages.overview())]


def plot_of(figure: Drawable, state: State, models: Sequence[Model]) -> Plot:
    """The caller deletes it."""
    plot: Plot
    if isinstance(figure, Curves):
        plot = CurvesPlot(state, figure.caption)
        colors = class_colors(figure.of_classes) or model_colors(models)
        plot.show_lines(figure.chart, figure.lines, colors)
    elif isinstance(figure, FactorChart) and figure.chart.shaper.is_pair:
        plot = SurfacePlot(state, figure.caption)
        plot.show_surface(surface_of(figure.chart))
    elif isinstance(figure, FactorChart):
        plot = FactorPlot(state, for_paper=True)
        plot.show_chart(figure.chart, figure.model)
    elif isinstance(figure, Bars):
        plot = RankingPlot(state, figure.caption)
        plot.show_ranking(figure.names, figure.values, figure.unit)
    else:
        assert isinstance(figure, Scatter)
        plot = PredictedPlot(state)
        plot.show_result(figure.result, figure.part, figure.target)
    plot.setAttribute(Qt.WidgetAttribute.WA_DontShowOnScreen)
    height = 70 + 22 * max(len(figure.names), 5) if isinstance(figure, Bars) else PLOT_HEIGHT
    plot.resize(PAGE_WIDTH, height)
    plot.show()
    plot.grab()  # an axis learns the width of its labels by painting them
    return plot

"""Drawing a report's pictures at the size of its page."""

from collections.abc import Sequence

import numpy as np
from PySide6.QtCore import QSizeF, Qt

from analysis.core.document import PAGE_WIDTH, Drawable
from analysis.export.report.figures import Bars, Curves, Scatter
from analysis.families.tree.narration import Narrator
from analysis.families.tree.report import TreeDiagram
from analysis.models.protocol import Model
from analysis.tree.layout import lay_out
from gui import theme
from gui.plots.comparison import CurvesPlot, class_colors, model_colors
from gui.plots.evaluation import PredictedPlot
from gui.plots.pictures import Picture
from gui.plots.plot import Plot
from gui.plots.ranking import RankingPlot
from gui.plots.tree.cards import Cards, Show
from gui.plots.tree.drawing import Drawing, Marks
from gui.state import State

PAGE = QSizeF(PAGE_WIDTH, 760)
PLOT_HEIGHT = 330
LEAST_LEGIBLE_SCALE = 0.62
MOST_LEVELS = 8


def scale_to_page(size: QSizeF) -> float:
    return min(1, PAGE.width() / size.width(), PAGE.height() / size.height())


def tree_picture(figure: TreeDiagram) -> tuple[Picture, str]:
    """As many levels as can be read on a page, and the caption that says so."""
    narrator = Narrator(figure.model)
    fitted, cards = narrator.fitted, Cards(narrator, figure.study, Show.TRAIN, theme.LIGHT)
    tree, deepest = fitted.grown.tree, int(fitted.tree.depth.max())
    leaves = tree.branch_sums((np.isin(np.arange(len(tree)), fitted.nodes) & fitted.is_leaf) * 1)
    for levels in range(min(deepest, MOST_LEVELS), -1, -1):
        cut = (tree.depth == levels) & ~fitted.is_leaf
        layout = lay_out(tree, fitted.is_leaf | cut)
        marks = Marks(
            tags={node: f"{leaves[node]:,} leaves" for node in np.flatnonzero(cut).tolist()}
        )
        both = [Drawing(cards, layout, sideways, 3).picture(marks) for sideways in (False, True)]
        if legible := [each for each in both if scale_to_page(each.size) >= LEAST_LEGIBLE_SCALE]:
            break
    shortened = f" Only its top {levels + 1} levels fit on a page." if levels < deepest else ""
    return (legible or both)[0], figure.caption + shortened


def plot_of(figure: Drawable, state: State, models: Sequence[Model]) -> Plot:
    """The caller deletes it."""
    plot: Plot
    if isinstance(figure, Curves):
        plot = CurvesPlot(state, figure.caption)
        colors = class_colors(figure.of_classes) or model_colors(models)
        plot.show_lines(figure.chart, figure.lines, colors)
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

"""The decision boundary over two predictors, or the fitted curve over one."""

from functools import partial

import numpy as np

from analysis.core.wording import counted
from analysis.explain.plane import boundary
from analysis.models.protocol import Model
from gui import theme
from gui.panes.explain.page import Page
from gui.plots.plane import BoundaryPlot
from gui.widgets.basic import STRETCH, column, label, panel, row
from gui.workbench import Workbench


def _likely(model: Model) -> list[str]:
    """Numbers first, since they fill a plane; among those, the ones whose splits gain most."""
    gains = model.fitted.gains(len(model.predictors))
    order = range(len(model.predictors)) if gains is None else np.argsort(-gains, kind="stable")
    return [
        x.name for x in sorted((model.predictors[at] for at in order), key=lambda x: bool(x.levels))
    ]


class BoundaryPage(Page):
    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench)
        self.across = self.picker("Across", "The predictor along the foot.", 18)
        self.up = self.picker("Up", "With none, the plot is a curve over the rows.", 18)
        self.plot = BoundaryPlot(self.state, "Boundary and fit")
        self.results.addWidget(panel(column((self.plot, 1), self.caption)))
        top = row(label("Across"), self.across, label("Up"), self.up, STRETCH)
        self.setLayout(column(top, (self.results, 1), margin=theme.GAP))

    def explain(self, model: Model) -> None:
        names, likely = [each.name for each in model.predictors], _likely(model)
        across = self.across.choice([(name, name) for name in names], likely[0])
        usual = next((x for x in likely if x != across and model.outcome.classes), None)
        others = [(name, name) for name in names if name != across]
        up = self.up.choice([(None, "the prediction"), *others], usual)
        columns = tuple(names.index(name) for name in (across, up) if name is not None)
        key, work = (model.fitted, columns), partial(boundary, model, columns)
        if (found := self.awaited("boundary", model, key, work, "Drawing the boundary")) is None:
            return
        self.present()
        if self.is_new("boundary", found, model.cutoff, model.event):
            self.plot.show_boundary(found, model)
        text = f"The points are {counted(len(found.points), 'training row')}."
        if rest := len(names) - len(columns):
            text += (
                f" The model is drawn with {counted(rest, 'other predictor')} at typical values, "
                "so a point's own prediction may differ."
            )
        self.caption.setText(text)

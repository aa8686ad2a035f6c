"""An ensemble's loss against its number of members."""

import numpy as np

from analysis.families.ensembles.tree_ensemble import History
from gui import theme
from gui.plots.plot import Plot, pen
from gui.state import State

MOST_POINTS = 500


class HistoryPlot(Plot):
    def __init__(self, state: State) -> None:
        super().__init__(state, "Loss against members")
        self.history: History | None = None

    def show_history(self, history: History | None) -> None:
        self.history = history
        self.redraw()

    def draw(self) -> None:
        history = self.history
        self.plotItem.setVisible(bool(history and history.curves))
        if not (history and history.curves):
            return
        self.title_axes(history.member_name, history.loss_name)
        for curve in history.curves:
            color = theme.series(0 if curve.name == curve.TRAINING else 1)
            shown = np.unique(np.linspace(0, len(curve.loss) - 1, MOST_POINTS).astype(int))
            x, y = curve.members[shown], curve.loss[shown]
            self.line(x, y, pen(color, 1.8), curve.name, connect="finite")
            self.dots(x[-1:], y[-1:], color, 6)
        losses = np.concatenate([curve.loss for curve in history.curves])
        losses = losses[np.isfinite(losses)] if np.isfinite(losses).any() else np.zeros(1)
        span, last = np.ptp(losses) or 1, max(curve.members[-1] for curve in history.curves)
        self.frame((0, last), (losses.min() - 0.02 * span, losses.max() + 0.1 * span))
        if 0 < history.kept < last:
            self.marker(history.kept, self.dashes, f"kept {history.kept:,}", 0.7)
        self.place_legend()

"""The training rows as one round of AdaBoost sees them: each as large as its weight."""

import numpy as np

from analysis.families.ensembles.adaboost_rounds import Rounds
from analysis.models.protocol import Model
from gui import theme
from gui.plots.plane import NAMED_CLASSES
from gui.plots.plot import Plot, faded, pen
from gui.plots.splits import name_values

LARGEST = 40


class WeightsPlot(Plot):
    def show_round(self, rounds: Rounds, at: int, model: Model) -> None:
        self._rounds, self._at, self._model = rounds, at, model
        self.redraw()

    def draw(self) -> None:
        rounds, model = self._rounds, self._model
        predictors = [model.predictors[at] for at in rounds.columns]
        self.title_axes(predictors[0].name, predictors[1].name)
        for side, predictor, span in zip(
            ("bottom", "left"), predictors, rounds.bounds, strict=True
        ):
            name_values(self, side, predictor, *span)
        (x, y), usual = rounds.points.T, 8 if len(rounds.points) < 300 else 5
        sizes = np.clip(usual * np.sqrt(rounds.weights[self._at]), 1.5, LARGEST).round()
        classes, event = model.outcome.classes, model.event if model.outcome.binary else None
        codes = rounds.responses.astype(int) if classes else np.zeros(len(sizes), int)
        for code in np.unique(codes).tolist():
            own, color = codes == code, faded(theme.class_color(code, event), 0.6)
            self.dots(x[own], y[own], color, usual).setSize(sizes[own])
            if code < len(classes[:NAMED_CLASSES]):
                self.dots([], [], color, 8, classes[code])
        wrong, ring = rounds.losses[self._at] > 0.5, pen(faded(self.shades.text, 0.7))
        self.dots(x[wrong], y[wrong], None, usual, pen=ring).setSize(sizes[wrong])
        self.dots([], [], None, 8, "Wrong" if classes else "Far off", pen=ring)
        self.frame(rounds.bounds[0], rounds.bounds[1])

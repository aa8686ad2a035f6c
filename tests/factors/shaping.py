"""Short ways to edit a model as the chart's tools do."""

from dataclasses import replace

from analysis.core.progress import Progress
from analysis.families.regression.factors.chart import chart_of
from analysis.families.regression.factors.editing import applied
from analysis.families.regression.factors.tabulating import Factors


class Edited:
    def __init__(self, model):
        self.model, self.study = model, Factors(model, Progress())

    def chart(self, *names):
        places = [[each.name for each in self.model.predictors].index(name) for name in names]
        return chart_of(self.study, self.model.fitted, tuple(sorted(places)))

    def shaper(self, *names):
        return self.chart(*names).shaper

    def apply(self, edit):
        fitted = applied(self.study, self.model.fitted, edit, Progress())
        self.model = replace(self.model, fitted=fitted)
        return self


def edited_in_every_way(model):
    """Of a model of the mixed table."""
    own = Edited(model)
    own.apply(own.shaper("x").with_cuts([-1, 0, 0.5]))
    own.apply(own.shaper("x").parted([4]))
    own.apply(own.shaper("x").set_to([4], 2))
    own.apply(own.shaper("plan").grouped([0, 3]))
    own.apply(own.shaper("region").grouped([1, 2, 5]))
    return own.apply(own.shaper("small").smoothed([], own.chart("small").training.volume)).model

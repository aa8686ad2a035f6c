"""Partial dependence on one predictor or two."""

import itertools

from analysis.core.wording import counted, quoted
from analysis.explain.dependence import Dependence, partial_dependence
from analysis.explain.importance import leading_predictor
from analysis.models.protocol import Model
from gui import theme
from gui.panes.explain.page import Page
from gui.plots.explain.dependence import DependencePlot
from gui.plots.surface import Surface, SurfacePlot
from gui.widgets.basic import STRETCH, check_box, column, label, panel, row, stack
from gui.widgets.grid import Grid, numbers, texts
from gui.workbench import Workbench


class DependencePage(Page):
    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench)
        self.first = self.picker("Predictor", "The one whose value is varied.", 18)
        self.second = self.picker(
            "Second predictor", "Vary two at once, to see whether they interact", 18
        )
        self.of_class = self.picker("Class", "The class whose probability is shown")
        self.ice = check_box(
            "Single rows (ICE)", True, "Lines that are not parallel point to an interaction"
        )
        self.ice.toggled.connect(self.redraw)
        self.plot = DependencePlot(self.state, "Partial dependence")
        self.surface = SurfacePlot(self.state, "Partial dependence on two predictors")
        self._plots = stack(self.plot, self.surface)
        self.grid = Grid(self.state, "Partial dependence", stretch=0)
        self.grid.setFixedWidth(240)
        self.results.addWidget(panel(column((row((self._plots, 1), self.grid), 1), self.caption)))
        pickers = (label("On"), self.first, label("and"), self.second, self.of_class)
        self.setLayout(
            column(row(*pickers, self.ice, STRETCH), (self.results, 1), margin=theme.GAP)
        )

    def _offer(self, model: Model) -> tuple[int, ...]:
        """The chosen predictors. At first it is the one whose splits gain most."""
        names, first = [each.name for each in model.predictors], self.first.value
        if first not in names:
            first = leading_predictor(model)
        self.first.offer([(name, name) for name in names], first)
        others = [(name, name) for name in names if name != first]
        second = self.second.choice([(None, "nothing else"), *others], None)
        classes = model.outcome.classes
        self.of_class.setVisible(len(classes) > 2)
        self.of_class.choice(enumerate(classes), 0)
        self.ice.setEnabled(second is None)
        return tuple(names.index(name) for name in (first, second) if name is not None)

    def explain(self, model: Model) -> None:
        columns, background = self._offer(model), self.background(model)
        code = self.of_class.value if len(model.outcome.classes) > 2 else model.event
        found = background and self.awaited(
            "dependence",
            model,
            (model.fitted, columns, code),
            lambda progress: partial_dependence(model, background, columns, progress, code),
            "Working out the partial dependence",
        )
        if found:
            self.present()
            if self.is_new("dependence", found, self.ice.isChecked()):
                self._show(found)

    def _show(self, found: Dependence) -> None:
        axes, focus = found.axes, found.focus
        names, labels = [axis.predictor.name for axis in axes], [axis.labels for axis in axes]
        self._plots.setCurrentWidget(self.surface if len(axes) > 1 else self.plot)
        if len(axes) > 1:
            titles, ticks = (names[0], names[1]), (labels[0], labels[1])
            self.surface.show_surface(Surface(titles, ticks, found.mean, focus.text, focus.title))
        else:
            self.plot.show_dependence(found, self.ice.isChecked())
        places = [", ".join(each) for each in itertools.product(*labels)]
        means = numbers("Mean", found.mean.ravel(), focus.text, help=focus.title)
        self.grid.fill([texts(", ".join(names), places), means], len(places))
        rare = [
            f"{quoted(axis.predictor.name)} has {counted(axis.left_out, 'rarer level')}, not shown."
            for axis in axes
            if axis.left_out
        ]
        about = (
            f"The mean prediction for {counted(found.by_row.shape[-1], 'training row')}, when all "
            "are given the same value and keep their others. It describes the model, not a cause, "
            "and is least sure for combinations that never occur."
        )
        self.caption.setText(" ".join([about, *rare]))

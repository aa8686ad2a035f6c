"""Partial dependence on one predictor or two."""

import itertools

from PySide6.QtWidgets import QStackedWidget

from analysis.core.wording import counted, quoted
from analysis.explain.dependence import Dependence, partial_dependence
from analysis.models.protocol import Model
from gui import theme
from gui.panes.explain.page import Page
from gui.plots.explain.dependence import DependencePlot
from gui.plots.surface import Surface, SurfacePlot
from gui.widgets.basic import STRETCH, Picker, check_box, column, label, panel, row, tip
from gui.widgets.grid import Grid, numbers, texts
from gui.workbench import Workbench


class DependencePage(Page):
    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench)
        self.first = Picker(
            "Predictor", lambda _: self.refresh(), 18, help_="The one whose value is varied."
        )
        self.second = Picker("Second predictor", lambda _: self.refresh(), 18)
        self.second.setToolTip(tip("Vary two at once, to see whether they interact"))
        self.of_class = Picker(
            "Class", lambda _: self.refresh(), help_="The class whose probability is drawn."
        )
        self.of_class.setToolTip(tip("The class whose probability is shown"))
        self.ice = check_box(
            "Single rows (ICE)", True, "Lines that are not parallel point to an interaction"
        )
        self.ice.toggled.connect(self.redraw)
        self.plot = DependencePlot(self.state, "Partial dependence")
        self.surface = SurfacePlot(self.state, "Partial dependence on two predictors")
        self._plots = QStackedWidget()
        self._plots.addWidget(self.plot)
        self._plots.addWidget(self.surface)
        self.grid = Grid(self.state, "Partial dependence", stretch=0)
        self.grid.setFixedWidth(240)
        self.caption = label(look="muted", wrap=True)
        self._found = panel(column((row((self._plots, 1), self.grid), 1), self.caption))
        self.results.addWidget(self._found)
        pickers = (label("On"), self.first, label("and"), self.second, self.of_class)
        self.setLayout(
            column(row(*pickers, self.ice, STRETCH), (self.results, 1), margin=theme.GAP)
        )

    def _offer(self, model: Model) -> tuple[int, ...]:
        """The chosen predictors. At first it is the one whose splits gain most."""
        names, first = [each.name for each in model.predictors], self.first.value
        if first not in names:
            gains = model.fitted.gains(len(model.predictors))
            first = names[0 if gains is None else int(gains.argmax())]
        self.first.offer([(name, name) for name in names], first)
        others = [name for name in names if name != first]
        second = self.second.value if self.second.value in others else None
        self.second.offer([(None, "nothing else"), *((name, name) for name in others)], second)
        classes = model.outcome.classes
        self.of_class.setVisible(len(classes) > 2)
        self.of_class.offer(enumerate(classes), min(self.of_class.value or 0, len(classes) - 1))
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
            self.present(self._found)
            if self.is_new("dependence", found, self.ice.isChecked()):
                self._show(found)

    def _show(self, found: Dependence) -> None:
        axes, focus = found.axes, found.focus
        names, labels = [axis.predictor.name for axis in axes], [axis.labels for axis in axes]
        self._plots.setCurrentWidget(self.surface if len(axes) > 1 else self.plot)
        if len(axes) > 1:
            self.surface.show_surface(
                Surface(
                    (names[0], names[1]),
                    (labels[0], labels[1]),
                    found.mean,
                    focus.text,
                    focus.title,
                )
            )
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

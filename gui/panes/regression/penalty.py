"""Choosing lambda: the path and the error to drag along, beside the coefficients."""

from collections.abc import Hashable
from dataclasses import replace
from functools import partial

from PySide6.QtCore import Qt, QTimer

from analysis.core.wording import counted, rounded
from analysis.families.regression.fitted import FittedLinear, FittedNet
from analysis.models.protocol import Model
from analysis.project import edits
from gui.panes.regression.coefficients import CoefficientGrid
from gui.panes.regression.views import RegressionView
from gui.plots.regression.path import ErrorPlot, LambdaPlot, PathPlot
from gui.widgets.basic import column, label, row, tool

# The table follows a drag at once. The model, which is scored anew, follows when the drag rests.
REST_MILLISECONDS = 120


class Penalty(RegressionView):
    def build(self) -> None:
        self._step = 0
        self._gesture: Hashable = None
        self._rest = QTimer(self, singleShot=True, interval=REST_MILLISECONDS)
        self._rest.timeout.connect(self._commit)
        self.path_plot = PathPlot(self.state, "Coefficient path")
        self.error_plot = ErrorPlot(self.state, "Cross-validated error against lambda")
        for plot in (self.path_plot, self.error_plot):
            plot.dragged.connect(partial(self._dragged, plot))
            plot.stepped.connect(partial(self._stepped, plot))
            plot.released.connect(self._commit)
        self.choices = {
            name: tool(text, partial(self._choose, name), help_)
            for name, text, help_ in (
                ("cv_min", "Minimum", "The lambda with the lowest cross-validated error"),
                ("cv_1se", "1 SE", "The largest lambda within one standard error of that"),
            )
        }
        self.equation = self.picker("Class to show", "Each class has its own coefficients.")
        self.status = label()
        self.grid = CoefficientGrid(self.state, "Coefficients at this lambda")
        hint = label("Drag along a plot to change lambda.", "muted", wrap=True)
        hint.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        plots = column((self.path_plot, 3), (self.error_plot, 2))
        controls = row(self.equation, *self.choices.values(), self.status, (hint, 1))
        self.setLayout(column(controls, (row((plots, 6), (self.grid, 5)), 1), margin=4))

    def suits(self, fitted: FittedLinear) -> bool:
        return isinstance(fitted, FittedNet)

    def _dragged(self, plot: LambdaPlot, x: float, _y: float) -> None:
        self._move(plot.step_at(x), plot.gesture)

    def _stepped(self, plot: LambdaPlot, by: int) -> None:
        self._move(self._step - by, plot.gesture)

    def _choose(self, name: str) -> None:
        self._move(self._fitted.path.choices[name], None)
        self._commit()

    def _move(self, step: int, gesture: Hashable) -> None:
        moved, self._gesture = self._fitted.at(step), gesture
        if moved.step != self._step:
            self._show(moved)
            self._rest.start()

    def _commit(self) -> None:
        self._rest.stop()
        model, moved = self.bench.model, self._fitted.at(self._step)
        if model and model.fitted is self._fitted and self._step != self._fitted.step:
            change = partial(edits.set_fitted, name=model.name, fitted=moved)
            self.state.edit("Change lambda", change, self._gesture)

    def _show(self, fitted: FittedNet) -> None:
        self._step, path = fitted.step, fitted.path
        self.path_plot.show_step(fitted.step)
        if path.choices:
            self.error_plot.show_step(fitted.step)
        moved = replace(self._model, fitted=fitted)
        self.grid.show_model(moved, self.path_plot.colors(), equation=self._equation)
        kept = counted(int(path.sizes[fitted.step]), "coefficient")
        among = "" if fitted.form.has_base else " in all"
        self.status.setText(f"Lambda {rounded(fitted.penalty)} keeps {kept}{among}.")

    def show_model(self, model: Model) -> None:
        fitted = model.fitted
        assert isinstance(fitted, FittedNet)
        classes = [fitted.classes[code] for code in fitted.form.modelled]
        self._equation = self.equation.choice(enumerate(classes), 0) or 0
        self.equation.setVisible(len(classes) > 1)
        if not self.is_new("fit", fitted, self._equation):
            return
        self._model, self._fitted, validated = model, fitted, bool(fitted.path.choices)
        if self.is_new("path", fitted.path, self._equation):
            for plot in (self.path_plot, self.error_plot)[: 1 + validated]:
                plot.show_path(fitted.path_of(self._equation), fitted.labels, fitted.step)
            self.error_plot.setVisible(validated)
            for choice in self.choices.values():
                choice.setVisible(validated)
        self._show(fitted)

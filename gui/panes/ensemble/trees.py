"""A forest's or a boosted model's curves, figures and trees."""

import math
from dataclasses import replace

from analysis.core.notices import in_words
from analysis.core.wording import counted
from analysis.evaluate.assessment import figures
from analysis.evaluate.glossary import METRICS
from analysis.families.ensembles.tree_ensemble import TreeEnsemble
from analysis.models.protocol import Model
from analysis.tree.kernels.records import LEFT
from analysis.tree.rules import condition
from gui import theme
from gui.plots.ensemble.history import HistoryPlot
from gui.widgets.basic import STRETCH, button, column, label, panel, row
from gui.widgets.grid import Field, Grid, numbers, texts, whole
from gui.widgets.notices import Placeholder
from gui.widgets.view import Section
from gui.workbench import Workbench

SHOWN_FIGURES = ("auc", "accuracy", "log_loss", "brier", "deviance", "rmse", "mae", "r2")
NO_CURVE = (
    "This forest has no out-of-bag curve, and its training figures flatter it. Judge it by its "
    "test or cross-validated figures."
)


class MemberTrees(Section):
    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench)
        self.title, self.notes = label(look="heading", wrap=True), label(look="muted", wrap=True)
        self.plot, self.no_curve = HistoryPlot(self.state), Placeholder(NO_CURVE)
        self.figures = Grid(self.state, "Figures of the ensemble", stretch=0)
        self.figures.setSelectionMode(Grid.SelectionMode.NoSelection)
        self.members = Grid(self.state, "Member trees", stretch=2)
        self.members.activated.connect(self._open)
        opener = button("Open in the tree viewer", self._open, "The selected tree, or the first")
        heading = row(label("Members", "heading"), STRETCH, opener)
        side = panel(column(self.figures, heading, (self.members, 1)))
        side.setFixedWidth(370)
        self.loss = self.picker("Loss", "The error rate is that of the likeliest class.")
        main = column(
            row((self.title, 1), self.loss), (self.plot, 1), (self.no_curve, 1), self.notes
        )
        self.setLayout(row((main, 1), side, margin=theme.GAP))

    def _open(self) -> None:
        self.bench.show_member(next(iter(self.members.chosen_rows()), 0))

    def _show_figures(self, model: Model) -> None:
        assessment = self.bench.assessment(model) or {}
        by_part = {part: figures(model, result) for part, result in assessment.items()}
        names = [name for name in next(iter(by_part.values()), ()) if name in SHOWN_FIGURES]
        titles = [METRICS[name].title for name in names]
        fields = [texts("", titles, tips=lambda at: METRICS[names[at]].help)]
        for part, found in by_part.items():
            cells = [METRICS[name].text(found.get(name, math.nan)) for name in names]
            fields.append(Field(model.part_label(part), cells.__getitem__, str))
        self.figures.fill(fields, len(names))
        self.figures.fit_height()

    def show_model(self, model: Model, fitted: TreeEnsemble) -> None:
        self._show_figures(model)
        grove = fitted.grove
        sizes = f"{counted(len(grove), 'tree')}, {counted(grove.leaf_count, 'leaf', 'leaves')}"
        self.title.setText(f"{model.name}: {sizes}")
        history = fitted.history
        self.loss.setVisible(bool(history.error_rates))
        by_rate = self.loss.choice([(False, history.loss_name), (True, "Error rate")], False)
        if by_rate and history.error_rates:
            history = replace(history, loss_name="Error rate", curves=history.error_rates)
        if self.is_new("history", fitted, by_rate):
            self.plot.show_history(history)
        if not self.is_new("ensemble", fitted):
            return
        self.notes.setText(in_words(model.notices))
        self.plot.setVisible(bool(fitted.history.curves))
        self.no_curve.setVisible(not fitted.history.curves)

        def first_split(at: int) -> str:
            tree = grove.trees[at]
            if tree.is_leaf[0]:
                return "none"
            return condition(tree, model.predictors, tree.split(0), LEFT).text(3)

        fields = [
            numbers("Tree", range(1, len(grove) + 1), whole),
            numbers("Leaves", grove.leaves_per_tree, whole),
            Field("First split", first_split),
        ]
        self.members.fill(fields, len(grove))
        self.members.choose(None)

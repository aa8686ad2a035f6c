"""Choosing the tree's size: the plot to drag along, the buttons, and the cp table."""

from functools import partial

import numpy as np
from PySide6.QtWidgets import QSpinBox

from analysis.core.wording import counted
from analysis.families.tree.stability import SEEDS, chosen_sizes
from analysis.prepare.partition import Part
from gui.panes.tree.explorer import Explorer, TreeView
from gui.plots.pruning import Errors, PruningPlot
from gui.widgets.basic import STRETCH, column, label, row, show_text, tip, tool
from gui.widgets.grid import Grid, numbers, whole

_SIZES = (
    ("Minimum", "The size with the lowest cross-validated error"),
    ("1 SE", "The smallest tree within one standard error of that"),
    ("Best on validation", "The size with the lowest error on the validation rows"),
)


class LeafCount(QSpinBox):
    """Its arrows go to the next size that the pruning sequence has."""

    def __init__(self, explorer: Explorer) -> None:
        super().__init__()
        self._explorer = explorer
        self.setAccessibleName("Leaves")
        self.setToolTip(tip("The largest subtree with at most this many leaves"))
        self.setKeyboardTracking(False)
        self.valueChanged.connect(self._typed)

    def stepBy(self, steps: int) -> None:
        self._explorer.prune_to(self._explorer.fitted.step + int(np.sign(steps)))

    def _typed(self, leaves: int) -> None:
        self._explorer.prune_to(self._explorer.fitted.with_at_most(leaves).step)
        self._explorer.changed.emit()


class Pruning(TreeView):
    shows_any_tree = False

    def __init__(self, explorer: Explorer) -> None:
        super().__init__(explorer)
        self._steps: list[int | None] = []
        self.plot = PruningPlot(self.state)
        self.plot.dragged.connect(
            lambda x, _y: explorer.prune_to(self.plot.step_at(x), self.plot.gesture)
        )
        self.plot.stepped.connect(
            lambda by: explorer.prune_to(explorer.fitted.step + by, self.plot.gesture)
        )
        self.leaves = LeafCount(explorer)
        self.choices = [
            tool(name, partial(self._choose, at), help_) for at, (name, help_) in enumerate(_SIZES)
        ]
        self.repeat = tool(
            "Other seeds",
            explorer.repeat_folds,
            f"Cross-validate with {SEEDS} other seeds, to see how the chosen size varies",
        )
        self.metrics, self.note = label(), label(look="muted", wrap=True)
        controls = row(
            label("Leaves"), self.leaves, *self.choices, self.repeat, STRETCH, self.metrics, gap=4
        )
        self.setLayout(column(controls, (self.plot, 1), self.note, margin=4, gap=2))

    def _choose(self, at: int) -> None:
        self.explorer.prune_to(self._steps[at] or 0)

    def _remark(self, errors: Errors) -> str:
        fitted = self.explorer.fitted
        if fitted.grown.by_hand:
            return "Built by hand, so cross-validation does not apply. Judge it on held-out rows."
        if not errors.repeats:
            return ""

        def tally(steps: list[int]) -> str:
            sizes = chosen_sizes(fitted, steps)
            if len(sizes) > 4:
                return f"{sizes[0][0]:,} to {counted(sizes[-1][0], 'leaf', 'leaves')}"
            return ", ".join(
                f"{counted(size, 'leaf', 'leaves')} ({times}×)" for size, times in sizes
            )

        best, simple = (
            [getattr(cv, rule) for cv in errors.repeats]
            for rule in ("minimum", "one_standard_error")
        )
        return (
            f"Over {len(errors.repeats)} other seeds, minimum: {tally(best)}. 1 SE: "
            f"{tally(simple)}."
        )

    def show_tree(self) -> None:
        explorer, study = self.explorer, self.explorer.study
        model, fitted, grown = explorer.model, explorer.fitted, explorer.fitted.grown
        cv, repeats = grown.cross_validation, explorer.repeats
        errors = Errors(grown.sequence, cv, study.validation_error if study else None, repeats)
        if self.is_new("errors", grown, study, repeats):
            self.plot.show_errors(errors, fitted.step)
            show_text(self.note, self._remark(errors))
        self.plot.show_step(fitted.step)
        self._steps = [cv.minimum, cv.one_standard_error] if cv else [None, None]
        self._steps.append(study.best_on_validation if study else None)
        for choice, step in zip(self.choices, self._steps, strict=True):
            choice.setVisible(step is not None)
        self.repeat.setVisible(cv is not None and len(grown.sequence) > 1)
        self.leaves.blockSignals(True)
        self.leaves.setRange(1, grown.tree.leaf_count)
        self.leaves.setValue(int(grown.sequence.splits[fitted.step]) + 1)
        self.leaves.blockSignals(False)
        board = self.bench.scoreboard(model)
        measure, found = board.measure, board.line(model).figures
        values = [
            f"{part.label.lower()} {measure.text(found[part.label])}"
            for part in Part
            if part.label in found
        ]
        self.metrics.setText(f"{measure.title}: {', '.join(values)}" if values else "")


class CpTable(TreeView):
    shows_any_tree = False

    def __init__(self, explorer: Explorer) -> None:
        super().__init__(explorer)
        self.grid = Grid(self.state, "cp table")
        self.grid.row_chosen.connect(explorer.prune_to)
        copy = tool("Copy", self.grid.copy, "Copy the table")
        self.setLayout(row((self.grid, 1), column(copy, STRETCH), margin=4))

    def show_tree(self) -> None:
        fitted, study = self.explorer.fitted, self.explorer.study
        sequence, cv = fitted.grown.sequence, fitted.grown.cross_validation
        if self.is_new("table", fitted.grown, study):
            fixed = "{:.5f}".format
            fields = [
                numbers("cp", sequence.cp, 5),
                numbers("Splits", sequence.splits, whole),
                numbers("Leaves", sequence.splits + 1, whole),
                numbers("Train (rel error)", sequence.rel_error, fixed),
            ]
            if cv:
                fields.append(numbers("Cross-validated (xerror)", cv.error, fixed))
                fields.append(numbers("Standard error (xstd)", cv.standard_error, fixed))
            if study and study.validation_error is not None:
                fields.append(numbers("Validation", study.validation_error, fixed))
            self.grid.fill(fields, len(sequence))
        self.grid.choose(fitted.step)

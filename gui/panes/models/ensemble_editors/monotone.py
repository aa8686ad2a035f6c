"""Predictors with which a boosted model may only rise, or only fall."""

from functools import partial

from analysis.core.wording import quoted
from analysis.models.monotone import read_constraints, write_constraints
from gui.panes.models.draft import DraftView
from gui.widgets.basic import Picker, clear, column, label, row, tool
from gui.workbench import Workbench

DIRECTIONS = ((1, "Only rises"), (-1, "Only falls"))


class MonotoneEditor(DraftView):
    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench)
        self.adder = Picker(
            "Add a monotone constraint",
            lambda name: self._set(name, 1),
            help_="Numbers, dates and ordered categories can be constrained",
        )
        self.adder.setPlaceholderText("Add a predictor…")
        self._rows, self._note = column(), label(look="muted", wrap=True)
        top = row(label("Monotone constraints", "heading"), (self.adder, 1))
        self.setLayout(column(top, self._rows, self._note))

    @property
    def _flip(self) -> int:
        """The setting speaks of the second class, and the editor of the event."""
        project, overview = self.bench.project, self.bench.overview()
        if overview is None or len(overview.classes) != 2:
            return 1
        event = overview.event(project.events.get(str(project.choices.target)))
        return -1 if event == overview.classes[0] else 1

    @property
    def _constraints(self) -> dict[str, int]:
        return read_constraints(str(self.settings.get("monotone", "")))

    def _set(self, name: str, direction: int) -> None:
        self.store(monotone=write_constraints(self._constraints | {name: direction * self._flip}))

    def refresh(self) -> None:
        project, classes, constraints = self.bench.project, self.bench.classes(), self._constraints
        names = project.roles().predictors if project.choices.target and len(classes) < 3 else ()
        ordered = [n for n in names if project.table[n].ordered or not project.table[n].coded]
        self.adder.offer([(name, name) for name in ordered if name not in constraints], None)
        self.adder.setEnabled(self.adder.count() > 0)
        figure = "prediction"
        if len(classes) == 2:
            figure = f"probability of {quoted(classes[self._flip > 0])}"
        self._note.setText(
            "They need a number or two classes as the target."
            if len(classes) > 2
            else f"What the {figure} may do as a predictor rises, all else being equal."
        )
        if self.is_new("rows", constraints, self._flip):
            clear(self._rows)
            for name, direction in constraints.items():
                picker = Picker(f"Direction of {name}", partial(self._set, name))
                picker.offer(DIRECTIONS, direction * self._flip)
                remove = tool("×", partial(self._set, name, 0), f"Remove the constraint on {name}")
                self._rows.addLayout(row((label(name, wrap=True), 1), picker, remove))

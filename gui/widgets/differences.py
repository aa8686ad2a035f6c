"""How a table differs from an earlier one, and which of its new levels are old ones renamed."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from analysis.data.differences import Differences, LevelChanges
from analysis.data.sources import Relabelling
from gui import theme
from gui.state import State
from gui.widgets.basic import STRETCH, Picker, column, label, panel, row, tool
from gui.widgets.grid import Grid, numbers, texts, whole

ITSELF = "a new level"


class DifferencesView(QWidget):
    edited = Signal(object)  # the new Relabelling, which `labels` holds too

    def __init__(self, state: State) -> None:
        super().__init__()
        self.labels: Relabelling = {}
        self._new: list[tuple[LevelChanges, str]] = []
        self._gone: list[tuple[LevelChanges, str]] = []
        self.summary = label(wrap=True)
        self.new_levels = Grid(state, "New levels", stretch=3)
        self.vanished_levels = Grid(state, "Vanished levels", stretch=1)
        self.new_levels.selectionModel().selectionChanged.connect(self._offer)
        about = "The earlier level that the selected one stands for."
        self.picker = Picker("Take it as", self._match, 20, about)
        clear = tool("Match none", lambda: self._edit({}), "Take every one as a new level")
        self._new_side = panel(
            column(
                label("New levels", "heading"),
                (self.new_levels, 1),
                row(label("Take the selected one as"), (self.picker, 1), clear),
            )
        )
        self._gone_side = panel(
            column(label("Vanished levels", "heading"), (self.vanished_levels, 1))
        )
        sides = row((self._new_side, 4), (self._gone_side, 3))
        self.setLayout(column(self.summary, (sides, 100), STRETCH))

    def show_differences(self, found: Differences, labels: Relabelling | None = None) -> None:
        """Without `labels`, the suggested matches are chosen to begin with."""
        self.labels = found.suggested if labels is None else labels
        self._new = [(each, level) for each in found.levels for level in each.new]
        self._new.sort(key=lambda entry: entry[1] not in entry[0].suggested)
        self._gone = [(each, level) for each in found.levels for level in each.vanished]
        sentences = list(found.sentences())
        if not self._new:
            sentences.append("No level is new.")
        elif found.suggested:
            sentences.append("Some levels look renamed. Check what each is taken as.")
        self.summary.setText(" ".join(sentences))
        self._new_side.setVisible(bool(self._new))
        self._gone_side.setVisible(bool(self._gone))
        self._fill()
        self.new_levels.choose(0 if self._new else None)
        self._offer()

    def _taken_as(self, changes: LevelChanges, level: str) -> str | None:
        return self.labels.get(changes.column, {}).get(level)

    def _fill(self) -> None:
        new, gone = self._new, self._gone
        taken = [self._taken_as(*each) for each in new]

        def fate(at: int) -> str:
            if (level := taken[at]) is not None:
                return level
            likely = new[at][0].suggested.get(new[at][1])
            return ITSELF if likely is None else f"{ITSELF} (perhaps {likely})"

        def color(at: int) -> str:
            return theme.colors().muted if taken[at] is None else theme.colors().accent

        fields = [
            texts("Column", [each.column for each, _ in new]),
            texts("Level", [level for _, level in new]),
            numbers("Rows", [each.new[level] for each, level in new], whole),
            texts("Taken as", [fate(at) for at in range(len(new))], color=color),
        ]
        self.new_levels.fill(fields, len(new))
        fields = [
            texts("Column", [each.column for each, _ in gone]),
            texts("Level", [level for _, level in gone]),
            numbers("Rows before", [each.vanished[level] for each, level in gone], whole),
        ]
        self.vanished_levels.fill(fields, len(gone))

    def _chosen(self) -> tuple[LevelChanges, str] | None:
        rows = self.new_levels.chosen_rows()
        return next((self._new[at] for at in rows if at < len(self._new)), None)

    def _offer(self) -> None:
        options: list[tuple[str | None, str]] = [(None, ITSELF)]
        if chosen := self._chosen():
            gone = chosen[0].vanished
            options += [(level, f"{level} (vanished)") for level in gone]
            options += [(level, level) for level in chosen[0].earlier if level not in gone]
        self.picker.setEnabled(chosen is not None)
        self.picker.offer(options, chosen and self._taken_as(*chosen))

    def _match(self, earlier: str | None) -> None:
        if chosen := self._chosen():
            name = chosen[0].column
            own = {**self.labels.get(name, {}), chosen[1]: earlier}
            self._edit({**self.labels, name: {a: b for a, b in own.items() if b is not None}})

    def _edit(self, labels: Relabelling) -> None:
        self.labels = {name: own for name, own in labels.items() if own}
        self._fill()
        self._offer()
        self.edited.emit(self.labels)

"""The levels of a file that the model does not know, and what to take each of them for."""

from collections.abc import Sequence

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from analysis.models.scoring import LevelMap, UnknownLevels
from gui.state import State
from gui.widgets.basic import Picker, column, label, row
from gui.widgets.grid import Grid, numbers, texts, whole

UNKNOWN = "unknown"


class LevelMatching(QWidget):
    edited = Signal(object)  # the new LevelMap

    def __init__(self, state: State) -> None:
        super().__init__()
        self._levels: LevelMap = {}
        self._rows: list[tuple[UnknownLevels, str]] = []
        self.grid = Grid(state, "Unknown levels", stretch=3)
        self.grid.selectionModel().selectionChanged.connect(self._offer)
        about = "The model's level that the selected one stands for."
        self.picker = Picker("Take it as", self._match, help_=about)
        title = label("Levels that the model does not know", "heading")
        self.setLayout(column(title, (self.grid, 1), row(label("Take it as"), (self.picker, 1))))
        self.setFixedWidth(360)

    def _chosen(self) -> tuple[UnknownLevels, str] | None:
        return next(
            (self._rows[at] for at in self.grid.chosen_rows() if at < len(self._rows)), None
        )

    def _taken_as(self, unknown: UnknownLevels, level: str) -> str | None:
        return self._levels.get(unknown.column, {}).get(level)

    def _offer(self) -> None:
        chosen = self._chosen()
        known = [(level, level) for level in chosen[0].known] if chosen else []
        self.picker.setEnabled(chosen is not None)
        self.picker.offer([(None, UNKNOWN), *known], chosen and self._taken_as(*chosen))

    def _match(self, known: str | None) -> None:
        if chosen := self._chosen():
            name, level = chosen[0].column, chosen[1]
            own = {**self._levels.get(name, {}), level: known}
            self.edited.emit(
                {**self._levels, name: {a: b for a, b in own.items() if b is not None}}
            )

    def show_levels(self, unknown: Sequence[UnknownLevels], levels: LevelMap) -> None:
        self._levels = levels
        self._rows = rows = [(each, level) for each in unknown for level in each.counts]
        self.setVisible(bool(rows))
        fields = [
            texts("Column", [each.column for each, _ in rows]),
            texts("Level", [level for _, level in rows]),
            numbers("Rows", [each.counts[level] for each, level in rows], whole),
            texts("Taken as", [self._taken_as(*each) or UNKNOWN for each in rows]),
        ]
        self.grid.fill(fields, len(rows))
        if rows and not self.grid.chosen_rows():
            self.grid.choose(0)
        self._offer()

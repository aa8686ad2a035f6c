"""The panes, in the order of the sidebar. A family names its own by the value."""

from enum import StrEnum, auto


class Pane(StrEnum):
    DATA = auto()
    EXPLORE = auto()
    MODELS = auto()
    TREE = auto()
    REGRESSION = auto()
    FACTORS = auto()
    ENSEMBLE = auto()
    TUNE = auto()
    EXPLAIN = auto()
    EVALUATE = auto()
    MONITOR = auto()
    PREDICT = auto()
    EXPORT = auto()

    @property
    def label(self) -> str:
        return self.capitalize()


# Each by its first pane.
STAGES = {Pane.DATA: "Prepare", Pane.MODELS: "Build", Pane.EXPLAIN: "Judge", Pane.PREDICT: "Use"}

"""The confusion matrix, as a table that copies like any other."""

from collections.abc import Sequence

import numpy as np

from analysis.core.wording import percent, rounded
from gui import theme
from gui.state import State
from gui.widgets.grid import Grid, numbers, texts, whole


class ConfusionGrid(Grid):
    def __init__(self, state: State) -> None:
        super().__init__(state, "Confusion matrix", stretch=0)
        self.setSelectionMode(Grid.SelectionMode.NoSelection)
        self.verticalHeader().setDefaultSectionSize(32)

    def show_matrix(self, classes: Sequence[str], matrix: np.ndarray) -> None:
        """`matrix` is [actual, predicted]."""
        text = whole if np.allclose(matrix, np.rint(matrix)) else rounded
        totals, accent = matrix.sum(axis=1), theme.colors().accent
        fields = [texts("Actual", classes)]
        for code, name in enumerate(classes):
            on_diagonal = {code: accent}.get
            fields.append(
                numbers(name, matrix[:, code], text, subtitle="predicted", color=on_diagonal)
            )
        right = np.diag(matrix) / np.where(totals > 0, totals, np.nan)
        fields.append(
            numbers("Right", right, percent, help="The share of that class that is found.")
        )
        self.fill(fields, len(classes))

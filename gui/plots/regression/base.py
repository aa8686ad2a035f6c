"""What these plots share."""

import math

import numpy as np

from analysis.core.wording import rounded
from analysis.explore.bands import round_step
from gui.plots.explore.base import ExplorePlot
from gui.state import State


def extent(*arrays: np.ndarray | list[float]) -> tuple[float, float]:
    """Of the finite values, and never empty."""
    values = np.concatenate([np.ravel(each) for each in arrays])
    values = values[np.isfinite(values)]
    low, high = (float(values.min()), float(values.max())) if len(values) else (0.0, 0.0)
    return (low, high) if low < high else (low - (abs(low) or 1) / 2, high + (abs(high) or 1) / 2)


class StillPlot(ExplorePlot):
    """It has tooltips and axes of names, but selects nothing."""

    def __init__(self, state: State, name: str) -> None:
        super().__init__(state, name)
        self.dragged.disconnect()
        self.viewport().unsetCursor()


def round_logs(low: float, high: float) -> tuple[list[float], list[str]]:
    """Round numbers between two base-10 logarithms: their logarithms, and their text."""
    if high - low < 0.7:
        step = round_step((10**high - 10**low) / 8)
        values = step * np.arange(math.ceil(10**low / step), 10**high / step)
    else:
        firsts = (1, 1.5, 2, 3, 5, 7) if high - low < 1.5 else (1, 2, 5) if high - low < 3 else (1,)
        values = np.outer(10.0 ** np.arange(math.floor(low), high + 1), firsts).ravel()
        values = values[(values >= 10**low) & (values <= 10**high)]
    return np.log10(values).tolist(), [rounded(value, 10) for value in values]

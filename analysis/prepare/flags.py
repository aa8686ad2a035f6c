"""Rows of a new table that need a second look."""

import numpy as np

from analysis.core.notices import Notice

Flags = dict[Notice, np.ndarray]  # the rows, by what to say of them
UNSEEN_LEVEL = "unseen_level"


def unseen_level(column: str, fate: str) -> Notice:
    return Notice(UNSEEN_LEVEL, f"unseen level of {column}, {fate}", (column,))

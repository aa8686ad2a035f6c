"""A benchmark's frame as a table in memory."""

import numpy as np
import pandas as pd

from analysis.data.table import Column, Kind, Table, number_column


def _column(name: str, values: pd.Series) -> Column:
    if values.dtype.kind in "if":
        return number_column(name, values.to_numpy())
    codes, levels = pd.factorize(values, sort=True)
    return Column(name, Kind.CATEGORY, codes.astype(np.int32), tuple(levels))


def table_of(frame: pd.DataFrame) -> Table:
    return Table(tuple(_column(name, frame[name]) for name in frame.columns))

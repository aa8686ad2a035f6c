"""Accounts for the cells that do not fit a column of numbers or dates."""

import re
from dataclasses import replace

import numpy as np

from analysis.core.errors import InputError
from analysis.core.wording import counted, listed, quoted
from analysis.data.reading.distinct import Distinct
from analysis.data.reading.outcome import ColumnDecision, Topic
from analysis.data.reading.task import ColumnReading, ColumnTask, shown_cell
from analysis.data.table import Column, Spelling

_MOST_STRAYS = 100


def with_strays(
    task: ColumnTask, column: Column, decision: ColumnDecision, cells: Distinct, stray: np.ndarray
) -> ColumnReading:
    """A model accepts only the sort that its training file had."""
    if not stray.any():
        return ColumnReading(column, decision)
    rows, kind = np.flatnonzero(stray[cells.codes]), column.kind
    forms = [re.sub(r"\d+([.,]\d+)?", "9", text) for text in cells.texts(stray)]
    if task.name in task.options.expected and not task.kind_is_chosen:
        new = stray.copy()
        new[stray] = ~np.isin(forms, task.trained.spelling.strays)
        if len(refused := np.flatnonzero(new[cells.codes])):
            others = f" Nor are {len(refused) - 1:,} more cells." if len(refused) > 2 else ""
            raise InputError(
                f"The model needs {kind}s in column {quoted(task.name)}, but row "
                f"{task.row_numbers[refused[0]]:,} holds {shown_cell(cells.at(refused[0]))}, "
                f"which is not a {kind}.{others}"
            )
    strays = tuple((int(task.row_numbers[x]), cells.at(x)) for x in rows[:_MOST_STRAYS])
    first = {text: row for row, text in reversed(strays)}
    examples = [f"{shown_cell(text)} (row {row:,})" for row, text in strays if first[text] == row]
    verb = f"is not a {kind} and was" if len(rows) == 1 else f"are not {kind}s and were"
    message = f"{counted(len(rows), 'cell')} {verb} read as missing: {listed(examples)}."
    if task.kind_is_chosen:
        task.notice(message)
    else:
        task.doubt(Topic.KIND, message)
    column = replace(column, spelling=Spelling(strays=tuple(sorted(set(forms)))))
    return ColumnReading(column, replace(decision, strays=strays, stray_count=len(rows)))

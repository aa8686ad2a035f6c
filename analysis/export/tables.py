"""Tables as CSV, xlsx, or text and HTML for the clipboard. Users' text stays text in each."""

import csv
import html
import io
import math
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from analysis.core.errors import InputError
from analysis.core.files import replacing
from analysis.core.progress import Progress
from analysis.core.wording import exact, quoted
from analysis.data.table import Column, Kind, Table, date_text, number_column

Cell = str | float | None

EXCEL_ROWS = 1_048_576
EXCEL_COLUMNS = 16_384
EXCEL_CELL_LENGTH = 32_767
_CHUNK_ROWS = 20_000
_STARTS_A_FORMULA = re.compile(r"\s*[=+\-@].", re.DOTALL)
_SIGNED_NUMBER = re.compile(r"\s*[+-][\s$€£¥₩]*([\d.,' ]+([eE][+-]?\d+)?|(?i:inf))[\s%$€£¥₩]*")


def _inert(cell: Cell) -> str:
    """A leading apostrophe stops a spreadsheet from running text as a formula."""
    if not isinstance(cell, str):
        return "" if cell is None or math.isnan(cell) else exact(cell)
    risky = _STARTS_A_FORMULA.match(cell) and not _SIGNED_NUMBER.fullmatch(cell)
    return f"'{cell}" if risky else cell


def _cells(column: Column, start: int, stop: int) -> list[Cell]:
    values = column.values[start:stop]
    if column.kind is Kind.DATE:
        return [None if np.isnat(value) else date_text(value) for value in values]
    if column.coded:
        return [column.levels[code] if code >= 0 else None for code in values.tolist()]
    return values.tolist()


def table_rows(table: Table, progress: Progress) -> Iterator[Sequence[Cell]]:
    """The header, then each row."""
    yield table.names
    for start in range(0, table.row_count, _CHUNK_ROWS):
        progress.report(start / table.row_count)
        chunk = (_cells(column, start, start + _CHUNK_ROWS) for column in table.columns)
        yield from zip(*chunk, strict=True)


def table_of_numbers(columns: Mapping[str, np.ndarray]) -> Table:
    return Table(tuple(number_column(name, values) for name, values in columns.items()))


def beside(original: Table, added: Table) -> Table:
    """The added columns keep their names. An original one of the same name gives way."""
    taken, kept = {*original.names, *added.names}, []
    for column in original.columns:
        name = column.name
        while column.name in added and name in taken:
            name += "_input"
        taken.add(name)
        kept.append(replace(column, name=name))
    return Table((*kept, *added.columns))


def as_text(rows: Iterable[Sequence[Cell]]) -> str:
    text = io.StringIO()
    csv.writer(text, "excel-tab", lineterminator="\n").writerows(map(_inert, row) for row in rows)
    return text.getvalue()


def as_html(rows: Iterable[Sequence[Cell]]) -> str:
    def line(row: Sequence[Cell], tag: str) -> str:
        cells = "".join(f"<{tag}>{html.escape(_inert(cell))}</{tag}>" for cell in row)
        return f"<tr>{cells}</tr>"

    lines = "".join(line(row, "td" if at else "th") for at, row in enumerate(rows))
    return f'<meta charset="utf-8"><table border="1" cellspacing="0">{lines}</table>'


def _write_csv(rows: Iterable[Sequence[Cell]], path: Path) -> None:
    with replacing(path) as file:
        # Without a byte-order mark, Excel reads UTF-8 in the system's old encoding.
        text = io.TextIOWrapper(file, "utf-8-sig", newline="")
        csv.writer(text).writerows(map(_inert, row) for row in rows)
        text.detach()


@contextmanager
def new_workbook(path: Path, **options: bool) -> Iterator[Any]:
    """An XlsxWriter workbook, whose errors become plain messages."""
    from xlsxwriter import Workbook
    from xlsxwriter.exceptions import FileCreateError, FileSizeError

    # It leaves its temporary files, with the user's rows, behind when it fails.
    with replacing(path) as file, TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        try:
            with Workbook(file, {**options, "tmpdir": folder}) as book:
                yield book
        except FileCreateError as error:
            raise error.args[0] from error  # the OSError that it wraps
        except FileSizeError as error:
            raise InputError(
                f"{quoted(path.name)} would be too large for Excel. Save as CSV instead."
            ) from error


def _write_xlsx(rows: Iterable[Sequence[Cell]], path: Path) -> None:
    with new_workbook(path, constant_memory=True) as book:
        sheet, bold = book.add_worksheet(), book.add_format({"bold": True})
        for at, row in enumerate(rows):
            if at == EXCEL_ROWS:
                raise InputError(f"An Excel sheet holds {EXCEL_ROWS:,} rows. Save as CSV instead.")
            if len(row) > EXCEL_COLUMNS:
                raise InputError(
                    f"An Excel sheet holds {EXCEL_COLUMNS:,} columns. Save as CSV instead."
                )
            for position, cell in enumerate(row):
                if cell is None or cell != cell:
                    continue
                if not isinstance(cell, str) and math.isfinite(cell):
                    sheet.write_number(at, position, cell)
                elif len(str(cell)) > EXCEL_CELL_LENGTH:
                    raise InputError(
                        f"Row {at:,} has text too long for Excel. Save as CSV instead."
                    )
                else:
                    sheet.write_string(at, position, str(cell), None if at else bold)


def write_rows(rows: Iterable[Sequence[Cell]], path: Path) -> None:
    """As xlsx if the name says so, and otherwise as CSV. The first row is the header."""
    (_write_xlsx if path.suffix.lower() == ".xlsx" else _write_csv)(rows, path)

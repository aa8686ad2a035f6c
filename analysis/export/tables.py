"""Tables as CSV, xlsx, or text and HTML for the clipboard. Users' text stays text in each."""

import csv
import datetime
import html
import io
import math
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import repeat
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from analysis.core.errors import InputError
from analysis.core.files import replacing
from analysis.core.progress import Progress
from analysis.core.wording import exact, quoted
from analysis.data.reading import Reading, Topic
from analysis.data.table import Column, Kind, Table, date_text, number_column

Cell = str | float | None

EXCEL_ROWS = 1_048_576
EXCEL_COLUMNS = 16_384
EXCEL_CELL_LENGTH = 32_767
_FIRST_EXCEL_DAY = "1900-03-01"  # before it, spreadsheets disagree by a day or have no dates
_DATE_FORMATS = ("yyyy-mm-dd", "yyyy-mm-dd hh:mm:ss")
_CHUNK_ROWS = 20_000
_ZONE = re.compile(r"(?m):\d\d(\.\d+)? ?([AP]M )?(\w{3})?[-+]\d\d?(:?\d\d)?$| [A-Z]{1,3}[SDE]T$")
_VERSION = re.compile(r"(?m)^\d+\.[1-9]0$")
# More figures than Excel keeps, a code such as 12E3, or a flag as in 7.6 p.
_NO_MERE_NUMBER = re.compile(r"(?m)^(\d{16,}|\d+E\d+|[\d.,]+ \(?[a-z]{1,3}\)?)$")
_STARTS_A_FORMULA = re.compile(r"\s*[=+\-@].", re.DOTALL)
_SIGNED_NUMBER = re.compile(r"\s*[+-][\s$€£¥₩]*([\d.,' ]+([eE][+-]?\d+)?|(?i:inf))[\s%$€£¥₩]*")


class DateText(str):
    """A date in ISO's form, which a workbook stores as a date."""


def _inert(cell: Cell, decimal: str = ".") -> str:
    """A leading apostrophe stops a spreadsheet from running text as a formula."""
    if not isinstance(cell, str):
        return "" if cell is None or math.isnan(cell) else exact(cell).replace(".", decimal)
    risky = _STARTS_A_FORMULA.match(cell) and not _SIGNED_NUMBER.fullmatch(cell)
    return f"'{cell}" if risky else cell


def cells_of(column: Column, start: int, stop: int) -> list[Cell]:
    values = column.values[start:stop]
    if column.kind is Kind.DATE:
        return [None if np.isnat(value) else DateText(date_text(value)) for value in values]
    if column.coded:
        return [column.levels[code] if code >= 0 else None for code in values.tolist()]
    return values.tolist()


def _rows(
    table: Table, cells: Callable[[int, int, int], list[Cell]], progress: Progress
) -> Iterator[Sequence[Cell]]:
    yield table.names
    for start in range(0, table.row_count, _CHUNK_ROWS):
        progress.report(start / table.row_count)
        chunk = (cells(at, start, start + _CHUNK_ROWS) for at in range(len(table.columns)))
        yield from zip(*chunk, strict=True)


def table_rows(table: Table, progress: Progress) -> Iterator[Sequence[Cell]]:
    """The header, then each row."""
    return _rows(table, lambda at, start, stop: cells_of(table.columns[at], start, stop), progress)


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


def _says_more(own: Column, read: Column) -> bool:
    """Whether the file's spelling holds something that a number or a date would lose."""
    if not own.coded:
        return False
    texts = "\n".join(own.levels)
    if read.kind is Kind.DATE:
        return bool(_ZONE.search(texts))
    spellings = np.unique(own.values[~read.missing]).size
    collapses = spellings > read.distinct_count and _VERSION.search(texts)  # 1.1 and 1.10
    return bool(collapses or _NO_MERE_NUMBER.search(texts) or sum(x in texts for x in "$€£¥₩") > 1)


@dataclass(frozen=True, eq=False)
class ScoredFile:
    """A file's own columns, then those that scoring adds."""

    table: Table  # with the cells as the file spells them
    values: tuple[Column, ...]  # the same columns, as numbers and dates where they surely are

    @classmethod
    def of(cls, reading: Reading, added: Table) -> "ScoredFile":
        table = beside(reading.original(), added)
        unsure = {x.column for x in reading.doubts if x.topic in (Topic.DECIMAL, Topic.DATE_ORDER)}
        pairs = zip((*reading.table.columns, *added.columns), table.columns, strict=True)
        kept = (own if x.coded or x.name in unsure or _says_more(own, x) else x for x, own in pairs)
        return cls(table, tuple(kept))

    def cells(self, position: int, start: int, stop: int) -> list[Cell]:
        """Values, and the file's text where there is none, as for <5."""
        read, own = self.values[position], self.table.columns[position]
        if read is own:
            return cells_of(own, start, stop)
        pairs = zip(cells_of(read, start, stop), cells_of(own, start, stop), strict=True)
        return [text if value is None or value != value else value for value, text in pairs]

    def rows(self, progress: Progress) -> "ScoredRows":
        return ScoredRows(self, progress)


@dataclass(frozen=True)
class ScoredRows:
    file: ScoredFile
    progress: Progress

    def __iter__(self) -> Iterator[Sequence[Cell]]:
        return table_rows(self.file.table, self.progress)


def as_text(rows: Iterable[Sequence[Cell]], decimal: str = ".") -> str:
    text = io.StringIO()
    lines = ([_inert(cell, decimal) for cell in row] for row in rows)
    csv.writer(text, "excel-tab", lineterminator="\n").writerows(lines)
    return text.getvalue()


def as_html(rows: Iterable[Sequence[Cell]], decimal: str = ".") -> str:
    def element(cell: Cell, tag: str) -> str:
        # Excel reads the number from x:num and LibreOffice from sdval, in whatever locale.
        is_number = cell is not None and not isinstance(cell, str) and math.isfinite(cell)
        value = f' x:num="{_inert(cell)}" sdval="{_inert(cell)}" sdnum="1033;"' if is_number else ""
        return f"<{tag}{value}>{html.escape(_inert(cell, decimal))}</{tag}>"

    def line(row: Sequence[Cell], tag: str) -> str:
        return f"<tr>{''.join(element(cell, tag) for cell in row)}</tr>"

    lines = "".join(line(row, "td" if at else "th") for at, row in enumerate(rows))
    return f'<meta charset="utf-8"><table border="1" cellspacing="0">{lines}</table>'


def _write_csv(rows: Iterable[Sequence[Cell]], path: Path, decimal: str) -> None:
    with replacing(path) as file:
        # Without a byte-order mark, Excel reads UTF-8 in the system's old encoding.
        text = io.TextIOWrapper(file, "utf-8-sig", newline="")
        writer = csv.writer(text, delimiter=";" if decimal == "," else ",")
        writer.writerows(map(_inert, row, repeat(decimal)) for row in rows)
        text.detach()


@contextmanager
def new_workbook(path: Path, **options: bool) -> Iterator[Any]:
    """An XlsxWriter workbook, whose errors become plain messages."""
    from xlsxwriter import Workbook
    from xlsxwriter.exceptions import FileCreateError, FileSizeError

    # When it fails, it leaves its zip file open, and temporary files with the user's rows.
    packed = io.BytesIO()
    with replacing(path) as file, TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        try:
            with Workbook(packed, {**options, "tmpdir": folder}) as book:
                yield book
        except FileCreateError as error:
            raise error.args[0] from error  # the OSError that it wraps
        except FileSizeError as error:
            raise InputError(
                f"{quoted(path.name)} would be too large for Excel. Save as CSV instead."
            ) from error
        file.write(packed.getbuffer())


def _write_xlsx(rows: Iterable[Sequence[Cell]], path: Path) -> None:
    with new_workbook(path, constant_memory=True) as book:
        sheet, bold = book.add_worksheet(), book.add_format({"bold": True})
        day, moment = (book.add_format({"num_format": each}) for each in _DATE_FORMATS)
        dated = set()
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
                elif isinstance(cell, DateText) and cell >= _FIRST_EXCEL_DAY and cell[4] == "-":
                    when = datetime.datetime.fromisoformat(cell)
                    sheet.write_datetime(at, position, when, moment if " " in cell else day)
                    dated.add(position)
                elif len(str(cell)) > EXCEL_CELL_LENGTH:
                    raise InputError(
                        f"Row {at:,} has text too long for Excel. Save as CSV instead."
                    )
                else:
                    sheet.write_string(at, position, str(cell), None if at else bold)
        for position in dated:  # a date that does not fit shows as ###
            sheet.set_column(position, position, len(_DATE_FORMATS[-1]))


def write_rows(rows: Iterable[Sequence[Cell]], path: Path, decimal: str = ".") -> None:
    """As xlsx if the name says so, and otherwise as CSV. The first row is the header.

    With a decimal comma, semicolons part the cells, as spreadsheets in such a locale expect.
    """
    is_xlsx = path.suffix.lower() == ".xlsx"
    if isinstance(rows, ScoredRows) and (is_xlsx or decimal == ","):
        rows = _rows(rows.file.table, rows.file.cells, rows.progress)  # as values, not as spelled
    if is_xlsx:
        _write_xlsx(rows, path)
    else:
        _write_csv(rows, path, decimal)

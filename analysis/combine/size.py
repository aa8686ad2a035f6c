"""The largest table that a step may make."""

from analysis.core.errors import InputError
from analysis.data.reading.limits import MOST_BYTES, MOST_COLUMNS, MOST_ROWS


def refuse_too_large(rows: int, columns: int, new_bytes_per_row: int) -> None:
    for count, most, noun in ((rows, MOST_ROWS, "rows"), (columns, MOST_COLUMNS, "columns")):
        if count > most:
            raise InputError(f"The result would have {count:,} {noun}. A table may have {most:,}.")
    if (size := rows * new_bytes_per_row) > MOST_BYTES:
        raise InputError(
            f"The result would take {size / 2**30:,.1f} GB more memory. A step may take "
            f"{MOST_BYTES / 2**30:g} GB."
        )

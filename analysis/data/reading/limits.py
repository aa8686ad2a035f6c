"""The largest table that opens."""

from analysis.core.errors import InputError

MOST_BYTES = 2 * 1024**3
MOST_ROWS = 20_000_000
MOST_COLUMNS = 5_000
MOST_TITLE_ROWS = 200


def check_bytes(count: int, unpacked: bool = False) -> None:
    if count > MOST_BYTES:
        state = " once unpacked" if unpacked else ""
        raise InputError(f"The file is larger than 2 GB{state}, which is the most that opens.")


def check_size(rows: int = 0, columns: int = 0) -> None:
    if rows > MOST_ROWS:
        raise InputError(f"The table has more than {MOST_ROWS:,} rows, the most that opens.")
    if columns > MOST_COLUMNS:
        raise InputError(f"The table has {columns:,} columns. At most {MOST_COLUMNS:,} open.")

"""The largest table that opens."""

from analysis.core.errors import InputError

MOST_BYTES = 2 * 1024**3
MOST_ROWS = 20_000_000
MOST_COLUMNS = 5_000


def check_bytes(count: int, unpacked: bool = False) -> None:
    if count > MOST_BYTES:
        state = " once unpacked" if unpacked else ""
        raise InputError(f"The file is larger than 2 GB{state}, which is the most that opens.")


def check_rows(count: int) -> None:
    if count > MOST_ROWS:
        raise InputError(f"The table has more than {MOST_ROWS:,} rows, the most that opens.")


def check_columns(count: int) -> None:
    if count > MOST_COLUMNS:
        raise InputError(
            f"The table has {count:,} columns. The most that opens is {MOST_COLUMNS:,}."
        )

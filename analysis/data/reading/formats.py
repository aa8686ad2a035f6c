"""Tells a file's format from its first bytes, since suffixes often lie."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from enum import Enum, auto

from analysis.core.errors import Cancelled, InputError
from analysis.core.wording import listed, quoted

FILE_FILTERS = {
    "CSV and text": (".csv", ".tsv", ".tab", ".txt", ".dat", ".data"),
    "Excel and OpenDocument": (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"),
    "Parquet": (".parquet",),
    "SPSS": (".sav", ".zsav"),
    "Stata": (".dta",),
    "SAS": (".sas7bdat", ".xpt"),
    "R": (".rds", ".rda", ".RData"),
    "ARFF": (".arff",),
    "Compressed": (".zip", ".gz", ".bz2", ".xz"),
}


class Format(Enum):
    TEXT = auto()
    ZIP = auto()
    WORKBOOK = auto()
    PARQUET = auto()
    SPSS = auto()
    STATA = auto()
    SAS = auto()
    SAS_TRANSPORT = auto()
    R = auto()
    ARFF = auto()
    GZIP = auto()
    BZIP2 = auto()
    XZ = auto()


_SIGNATURES = {
    Format.ZIP: rb"PK(\x03\x04|\x05\x06)",
    Format.WORKBOOK: rb"\xd0\xcf\x11\xe0",
    Format.PARQUET: rb"PAR1[\x00-\x08\x0e-\x1f]",
    Format.SPSS: rb"\$FL[23]",
    Format.STATA: rb"<stata_dta>|[\x66-\x73][\x01\x02]\x01",
    Format.SAS: rb"\x00{12}\xc2\xea\x81\x60",
    Format.SAS_TRANSPORT: rb"HEADER RECORD\*{7}LIB",
    Format.R: rb"RD[XAB][23]\r?\n|X\n\x00\x00\x00[\x02\x03]|B\n[\x02\x03]\x00|A\n[23]\n\d{6}\n",
    Format.ARFF: rb"(?i)(\xef\xbb\xbf)?(?:\s|%[^\n]*+)*+@relation\s",
    Format.GZIP: rb"\x1f\x8b",
    Format.BZIP2: rb"BZh[1-9]1AY&SY",
    Format.XZ: rb"\xfd7zXZ\x00",
}
_NOT_TABLES = {
    "a PDF document": rb"%PDF-",
    "a web page or XML": rb"(?i)(\xef\xbb\xbf)?\s*<(!doctype|html|\?xml|table|head|meta)\b",
    "JSON": rb'(\xef\xbb\xbf)?\s*(\[\s*)?\{\s*"[^"\n]*"\s*:',
}


def identify(data: bytes) -> Format:
    start = data[:200_000]
    for format_, signature in _SIGNATURES.items():
        if re.match(signature, start):
            return format_
    for description, signature in _NOT_TABLES.items():
        if re.match(signature, start):
            raise InputError(
                f"The file is {description}, which does not open as a table. "
                "Save the data as CSV or xlsx."
            )
    return Format.TEXT


def check_sheet(sheet: str | None, sheets: Sequence[str], noun: str = "sheet") -> None:
    if sheet is not None and sheet not in sheets:
        known = listed([quoted(name) for name in sheets], most=20) or f"no named {noun}s"
        raise InputError(f"There is no {noun} {quoted(sheet)}. The file has {known}.")


@contextmanager
def refusing_damage(description: str) -> Iterator[None]:
    """Parsers fail on damaged files in too many ways to list, Rust's panics among them."""
    try:
        yield
    except (InputError, Cancelled, MemoryError, KeyboardInterrupt, SystemExit):
        raise
    except BaseException as error:
        raise InputError(
            f"The file looks like {description}, but cannot be read as one. "
            f"It may be damaged or incomplete ({str(error).strip()[:120] or 'no details'})."
        ) from error

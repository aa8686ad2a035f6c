"""Tells a file's format from its first bytes, since suffixes often lie."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from enum import Enum

from analysis.core.errors import Cancelled, InputError
from analysis.core.wording import named, quoted

FILE_FILTERS = {
    "CSV and text": (".csv", ".tsv", ".tab", ".txt", ".dat", ".data"),
    "Excel and OpenDocument": (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"),
    "Parquet": (".parquet",),
    "SPSS": (".sav", ".zsav", ".por"),
    "Stata": (".dta",),
    "SAS": (".sas7bdat", ".xpt"),
    "R": (".rds", ".rda", ".RData"),
    "ARFF": (".arff",),
    "Compressed": (".zip", ".gz", ".bz2", ".xz"),
}


class Format(Enum):
    """What each is called, and how it starts."""

    ZIP = "a workbook or zip file", rb"PK(\x03\x04|\x05\x06)"
    WORKBOOK = "a workbook", rb"\xd0\xcf\x11\xe0"
    PARQUET = "a Parquet file", rb"PAR1[\x00-\x08\x0e-\x1f]"
    SPSS = "an SPSS file", rb"\$FL[23]"
    SPSS_PORTABLE = "an SPSS portable file", rb"(?s).{40}ASCII SPSS PORT FILE|.{456,480}SPSSPORT"
    STATA = "a Stata file", rb"<stata_dta>|[\x66-\x73][\x01\x02]\x01"
    SAS = "a SAS file", rb"\x00{12}\xc2\xea\x81\x60"
    SAS_TRANSPORT = "a SAS transport file", rb"HEADER RECORD\*{7}LIB"
    R = "an R file", rb"RD[XAB][23]\r?\n|X\n\x00{3}[\x02\x03]|B\n[\x02\x03]\x00|A\n[23]\n\d{6}\n"
    ARFF = "an ARFF file", rb"(?i)(\xef\xbb\xbf)?(?:\s|%[^\n]*+)*+@relation\s"
    GZIP = "a compressed file", rb"\x1f\x8b"
    BZIP2 = "a compressed file", rb"BZh[1-9]1AY&SY"
    XZ = "a compressed file", rb"\xfd7zXZ\x00"
    PDF = "a PDF document", rb"%PDF-"
    MARKUP = "a web page or XML", rb"(?i)(\xef\xbb\xbf)?\s*<(!doctype|html|\?xml|table|head|meta)\b"
    JSON = "JSON", rb'(\xef\xbb\xbf)?\s*(\[\s*)?\{\s*"[^"\n]*"\s*:'
    TEXT = "text", b""


def identify(data: bytes) -> Format:
    found = next(each for each in Format if re.match(each.value[1], data[:200_000]))
    if found in (Format.PDF, Format.MARKUP, Format.JSON):
        advice = "which does not open as a table. Save the data as CSV or xlsx."
        raise InputError(f"The file is {found.value[0]}, {advice}")
    return found


def check_sheet(sheet: str | None, sheets: Sequence[str], noun: str = "sheet") -> None:
    if sheet is not None and sheet not in sheets:
        known = named(sheets, most=20) or f"no named {noun}s"
        raise InputError(f"There is no {noun} {quoted(sheet)}. The file has {known}.")


@contextmanager
def refusing_damage(format_: Format) -> Iterator[None]:
    """Parsers fail on damaged files in too many ways to list, Rust's panics among them."""
    try:
        yield
    except (InputError, Cancelled, MemoryError, KeyboardInterrupt, SystemExit):
        raise
    except BaseException as error:
        raise InputError(
            f"The file looks like {format_.value[0]}, but cannot be read as one. "
            f"It may be damaged or incomplete ({str(error).strip()[:120] or 'no details'})."
        ) from error

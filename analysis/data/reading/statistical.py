"""Reads SPSS, Stata and SAS files, with their labels."""

import io
from collections.abc import Callable, Mapping
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyreadstat

from analysis.core.wording import quoted
from analysis.data.reading import limits
from analysis.data.reading.declared_times import as_declared
from analysis.data.reading.decoding import guess_encoding
from analysis.data.reading.formats import Format
from analysis.data.reading.outcome import Decisions
from analysis.data.reading.stored import Stored
from analysis.data.reading.task import Task

_READERS: dict[Format, Callable[..., Any]] = {
    Format.SPSS: pyreadstat.read_sav,
    Format.SPSS_PORTABLE: lambda file, encoding, **more: pyreadstat.read_por(file, **more),
    Format.STATA: pyreadstat.read_dta,
    Format.SAS: pyreadstat.read_sas7bdat,
    Format.SAS_TRANSPORT: pyreadstat.read_xport,
}


def read_statistical(
    data: bytes, format_: Format, path: Path, encoding: str | None, task: Task
) -> tuple[list[Stored], Decisions]:
    class Watched(io.BytesIO):
        """The parser calls back for each read, which lets other threads run and Cancel stop it."""

        def read(self, size: int | None = -1) -> bytes:
            return b"" if task.progress.cancelled else super().read(size)

    # A transport file does not name its encoding. Latin-1 hands over its bytes as they are.
    is_unnamed = format_ is Format.SAS_TRANSPORT and encoding is None
    for_iconv = "iso-8859-1" if is_unnamed else encoding and encoding.replace("_", "-")
    read = partial(_READERS[format_], output_format="dict", encoding=for_iconv)
    _, outline = read(io.BytesIO(data), metadataonly=True)
    limits.check_size(outline.number_rows or 0, outline.number_columns)
    limits.check_bytes((outline.number_rows or 0) * outline.number_columns * 8, unpacked=True)
    task.progress.report(None, "Reading rows")
    try:
        values, details = read(Watched(data), disable_datetime_conversion=True)
    finally:
        task.progress.check()
    arrays = {name: pa.array(values.pop(name), from_pandas=True) for name in list(values)}
    described = details.column_names_to_labels
    words = (x.unique().to_pylist() for x in arrays.values() if x.type == pa.string())
    text = "\n".join(filter(None, chain(described.values(), *words))) if is_unnamed else ""
    if not text.isascii():
        encoding = guess_encoding(text.encode("latin-1"), task)
        return read_statistical(data, format_, path, encoding, task)
    labels, formats = details.variable_value_labels, details.original_variable_types
    if format_ is Format.SAS:
        labels = _catalogue_labels(path, formats, task)
    columns = []
    for name, array in arrays.items():
        times = as_declared(name, array, formats.get(name) or "", format_, task)
        own, ordered = labels.get(name, {}), details.variable_measure.get(name) == "ordinal"
        array, own = (array, own) if times is None else (times, {})
        columns.append(Stored(name, array, described.get(name) or "", own, ordered))
    return columns, Decisions(encoding=encoding)


def _catalogue_labels(path: Path, formats: Mapping[str, str | None], task: Task) -> dict[str, Any]:
    """SAS keeps value labels in a catalogue file beside the data."""
    for catalogue in (path.with_suffix(".sas7bcat"), path.with_name("formats.sas7bcat")):
        if catalogue.is_file():
            labels = pyreadstat.read_sas7bcat(catalogue, output_format="dict")[1].value_labels
            task.notice(f"Value labels were taken from {quoted(catalogue.name)}.")
            return {x: labels.get((formats[x] or "").rstrip("0123456789."), {}) for x in formats}
    return {}

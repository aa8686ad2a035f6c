"""Reads SPSS, Stata and SAS files, with their value labels."""

import io
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyreadstat

from analysis.core.progress import Progress
from analysis.core.wording import exact, listed, quoted
from analysis.data.reading import limits
from analysis.data.reading.formats import Format, refusing_damage
from analysis.data.reading.grid import as_numpy
from analysis.data.reading.outcome import Remarks
from analysis.data.reading.stored import Stored, labelled

_MOST_UNLABELLED = 10
_READERS: dict[Format, tuple[str, Callable[..., Any]]] = {
    Format.SPSS: ("an SPSS file", pyreadstat.read_sav),
    Format.STATA: ("a Stata file", pyreadstat.read_dta),
    Format.SAS: ("a SAS file", pyreadstat.read_sas7bdat),
    Format.SAS_TRANSPORT: ("a SAS transport file", pyreadstat.read_xport),
}


class _Watched(io.BytesIO):
    """The parser calls back for each read, which lets other threads run and Cancel stop it."""

    def __init__(self, data: bytes, progress: Progress) -> None:
        super().__init__(data)
        self._progress = progress

    def read(self, size: int | None = -1) -> bytes:
        return b"" if self._progress.cancelled else super().read(size)


def read_statistical(
    data: bytes,
    format_: Format,
    path: Path,
    encoding: str | None,
    remarks: Remarks,
    progress: Progress,
) -> list[Stored]:
    description, reader = _READERS[format_]
    # The parser knows encodings by iconv's names.
    read = partial(reader, output_format="dict", encoding=encoding and encoding.replace("_", "-"))
    with refusing_damage(description):
        _, outline = read(io.BytesIO(data), metadataonly=True)
        limits.check_columns(outline.number_columns)
        limits.check_rows(outline.number_rows or 0)
        limits.check_bytes((outline.number_rows or 0) * outline.number_columns * 8, unpacked=True)
        progress.report(None, "Reading rows")
        try:
            values, details = read(_Watched(data, progress))
        finally:
            progress.check()
        labels = details.variable_value_labels
        if format_ is Format.SAS:
            labels = _catalogue_labels(path, details.original_variable_types, remarks)
        columns, partly = [], []
        for name in list(values):
            progress.check()
            array = pa.array(values.pop(name), from_pandas=True)
            ordered = details.variable_measure.get(name) == "ordinal"
            column = _with_labels(name, array, labels.get(name, {}), ordered)
            if column is None and labels.get(name):
                partly.append(quoted(name))
            columns.append(column or Stored(name, array))
    if partly:
        remarks.notice(f"Few values have labels in {listed(partly)}, so the values were kept.")
    return columns


def _catalogue_labels(
    path: Path, formats: Mapping[str, str | None], remarks: Remarks
) -> dict[str, dict[Any, str]]:
    """SAS keeps value labels in a catalogue file beside the data."""
    for catalogue in (path.with_suffix(".sas7bcat"), path.with_name("formats.sas7bcat")):
        if catalogue.is_file():
            with refusing_damage(f"SAS data with a catalogue, {catalogue.name}"):
                _, details = pyreadstat.read_sas7bcat(catalogue, output_format="dict")
            remarks.notice(f"Value labels were taken from {quoted(catalogue.name)}.")
            return {
                name: details.value_labels.get((format_ or "").rstrip("0123456789."), {})
                for name, format_ in formats.items()
            }
    return {}


def _with_labels(
    name: str, array: pa.Array, labels: Mapping[Any, str], ordered: bool
) -> Stored | None:
    """None unless the labels describe the column: an age with 99 as "refused" stays a number."""
    numeric = pa.types.is_floating(array.type) or pa.types.is_integer(array.type)
    if not labels or not (numeric or pa.types.is_string(array.type)):
        return None
    encoded = array.dictionary_encode()
    found = encoded.dictionary.to_pylist()
    unlabelled = sum(value not in labels and value != "" for value in found)
    if unlabelled > _MOST_UNLABELLED or unlabelled > len(found) - unlabelled:
        return None
    order = {value: position for position, value in enumerate(sorted(found))}
    levels = [labels.get(value) or (exact(value) if numeric else value) for value in order]
    positions = np.array([*(order[value] for value in found), -1])
    codes = positions[as_numpy(encoded.indices.fill_null(-1))]
    numbers = as_numpy(array).astype(np.float64) if numeric else None
    return Stored(name, labelled(codes, levels, ordered), numbers)

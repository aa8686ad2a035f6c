"""Reads data frames and matrices from R's RData and RDS files.

Only rdata's parser is used. Its converter drops dates and labels, and is slow on text.
"""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from rdata.parser import CharFlags, RObject, RObjectType

from analysis.core.errors import InputError
from analysis.core.wording import listed, quoted
from analysis.data.reading.formats import check_sheet
from analysis.data.reading.grid import text_array
from analysis.data.reading.outcome import Decisions
from analysis.data.reading.r_parser import parse
from analysis.data.reading.stored import Stored, labelled
from analysis.data.reading.task import Task
from analysis.data.reading.waiting import wait_for

_VECTORS = (RObjectType.LGL, RObjectType.INT, RObjectType.REAL, RObjectType.STR)
_MILLISECONDS = {"Date": 86_400_000, "POSIXct": 1000}


def read_r(data: bytes, task: Task) -> tuple[list[Stored], Decisions]:
    task.progress.report(None, "Reading R's objects")
    # After its first line, RData is the RDS of a list of names and values.
    body = data.partition(b"\n")[2] if data.startswith(b"RD") else data
    parsed, wanted = wait_for(lambda: parse(body), task.progress), task.options.sheet
    objects = _Objects(task.options.encoding or parsed.extra.encoding or "utf-8", task)
    tables = dict(objects.tables("", parsed.object))
    if not tables:
        raise InputError("The R file holds no data frame or matrix.")
    check_sheet(wanted, sheets := tuple(filter(None, tables)), "table")
    name = wanted or max(tables, key=lambda x: tables[x].info.type is RObjectType.VEC)  # no matrix
    if wanted is None and len(tables) > 1:
        others = listed([quoted(other) for other in tables if other != name])
        task.notice(f"Read the table {quoted(name)}. The file also has {others}.")
    return objects.columns(tables[name]), Decisions(name or None, sheets)


def _resolved(item: RObject) -> RObject:
    return item.referenced_object or item


class _Objects:
    def __init__(self, encoding: str, task: Task) -> None:
        self._encoding, self._task = encoding, task

    def tables(self, name: str, item: RObject) -> Iterator[tuple[str, RObject]]:
        """The tables of a workspace, of a list, or the one table that the item is."""
        item = _resolved(item)
        if item.info.type is RObjectType.LIST:
            for key, value in self._pairs(item):
                yield from self.tables(key, value)
            return
        classes = self._attribute(item, "class")
        if "data.frame" in classes or self._matrix_width(item):
            yield name, item
        elif item.info.type is RObjectType.VEC and classes in ([], ["list"]):
            keys = self._attribute(item, "names")
            for position, value in enumerate(item.value):
                key = (keys and keys[position]) or str(position + 1)
                yield from self.tables(f"{name}${key}" if name else key, value)

    def columns(self, table: RObject) -> list[Stored]:
        columns = list(self._flattened("", table))
        attributes = self._attributes(table)
        row_names = attributes.get("row.names")
        if "dimnames" in attributes:
            row_names = _resolved(attributes["dimnames"].value[0])
        if row_names is not None and row_names.info.type is RObjectType.STR:
            labels = self._strings(row_names)
            if not all(label and label.isdigit() for label in labels):
                columns.insert(0, Stored("Row name", text_array(labels)))
        return columns

    def _flattened(self, name: str, item: RObject) -> Iterator[Stored]:
        """A column may itself be a matrix or a data frame."""
        self._task.progress.check()
        item = _resolved(item)
        if "data.frame" in self._attribute(item, "class"):
            for key, value in zip(self._attribute(item, "names"), item.value, strict=True):
                yield from self._flattened(f"{name}.{key}" if name else key or "", value)
        elif item.info.type not in _VECTORS:
            self._task.notice(f"Left out column {quoted(name)}, which holds no plain values.")
        elif width := self._matrix_width(item):
            array, titles = self._array(item), self._attributes(item).get("dimnames")
            keys = self._strings(_resolved(titles.value[1])) if titles is not None else []
            height = len(array) // width
            for at in range(width):
                key = (keys and keys[at]) or f"V{at + 1}"
                title = name if name and width == 1 else f"{name}.{key}" if name else key
                yield Stored(title, array.slice(at * height, height))
        else:
            yield self._described(name, item)

    def _described(self, name: str, item: RObject) -> Stored:
        """With the labels and the missing codes that haven keeps as attributes."""
        array, attributes, labels = self._array(item), self._attributes(item), {}
        if "labels" in attributes and not pa.types.is_dictionary(array.type):
            codes = attributes["labels"]
            names = [name or "" for name in self._attribute(codes, "names")]
            labels = dict(zip(self._array(codes).to_pylist(), names, strict=False))
        if "na_values" in attributes:
            declared = self._array(attributes["na_values"]).cast(array.type)
            array = pc.if_else(pc.is_in(array, declared), None, array)
        if "na_range" in attributes:
            low, high = self._array(attributes["na_range"])
            inside = pc.and_(pc.greater_equal(array, low), pc.less_equal(array, high))
            array = pc.if_else(inside, None, array)
        classes, zone = (self._attribute(item, each) for each in ("class", "tzone"))
        for units in self._attribute(item, "units") if "difftime" in classes else ():
            self._task.notice(f"The durations in column {quoted(name)} are in {units}.")
        if "POSIXct" in classes and zone not in (["UTC"], ["GMT"]):
            self._task.notice(f"Times were moved to UTC in column {quoted(name)}.")
        return Stored(name, array, "".join(filter(None, self._attribute(item, "label"))), labels)

    def _array(self, item: RObject) -> pa.Array:
        if item.info.type is RObjectType.STR:
            return text_array(self._strings(item))
        classes = self._attribute(item, "class")
        values, missing = np.ma.getdata(item.value), np.ma.getmaskarray(item.value)
        values = values.astype(values.dtype.newbyteorder("="))
        if "factor" in classes:
            levels = [level or "" for level in self._attribute(item, "levels")]
            return labelled(np.where(missing, 0, values) - 1, levels, "ordered" in classes)
        if "integer64" in classes:
            whole = values.view(np.int64)
            return pa.array(whole, mask=whole == np.iinfo(np.int64).min)
        for class_, unit in _MILLISECONDS.items():
            if class_ in classes:
                missing = missing | ~np.isfinite(values)
                elapsed = np.round(np.where(missing, 0, values) * float(unit)).astype(np.int64)
                return pa.array(elapsed, pa.timestamp("ms"), mask=missing)
        if values.dtype.kind == "f":
            # R's NA is a signalling NaN, which would set off warnings in later arithmetic.
            return pa.array(np.where(np.isnan(values), np.nan, values), from_pandas=True)
        return pa.array(values, mask=missing)

    def _matrix_width(self, item: RObject) -> int:
        shape = self._attributes(item).get("dim") if item.info.type in _VECTORS else None
        return int(shape.value[1]) if shape is not None and len(shape.value) == 2 else 0

    def _pairs(self, item: RObject | None) -> Iterator[tuple[str, RObject]]:
        while item is not None and item.info.type is RObjectType.LIST:
            key = self._string(_resolved(item.tag).value) if item.tag is not None else ""
            value, item = item.value
            yield key or "", _resolved(value)

    def _attributes(self, item: RObject) -> dict[str, RObject]:
        return dict(self._pairs(item.attributes))

    def _attribute(self, item: RObject, name: str) -> list[str | None]:
        value = self._attributes(item).get(name)
        return [] if value is None else self._strings(value)

    def _strings(self, item: RObject) -> list[str | None]:
        return [self._string(x) for x in item.value] if item.info.type is RObjectType.STR else []

    def _string(self, item: RObject) -> str | None:
        if item.value is None:
            return None
        if item.value.isascii():
            return item.value.decode()
        if item.info.gp & CharFlags.LATIN1:
            return item.value.decode("cp1252", errors="replace")  # as R itself reads latin1
        try:
            return item.value.decode("utf-8" if item.info.gp & CharFlags.UTF8 else self._encoding)
        except (UnicodeError, LookupError) as error:
            message = f"The text in the R file is not {self._encoding}. Choose its encoding."
            raise InputError(message) from error

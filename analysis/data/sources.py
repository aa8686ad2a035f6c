"""Where a project's table comes from: its files, and the steps that make one table of them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import ClassVar, Self

from analysis.core.files import Stamp
from analysis.core.progress import Progress
from analysis.data.reading import Reading, ReadOptions, read_table
from analysis.data.table import Table

Relabelling = Mapping[str, Mapping[str, str]]  # by column, the label to take for another


def read_stamped(path: Path, options: ReadOptions, progress: Progress | None = None) -> Reading:
    stamp = Stamp.of(path)
    return replace(read_table(path, options, progress), stamp=stamp)


@dataclass(frozen=True, eq=False)
class TableFile:
    """A table as it was read. It is saved, so that its steps can be changed without the file."""

    title: str
    table: Table
    options: ReadOptions = field(default_factory=ReadOptions)
    path: Path | None = None  # None for a sample, pasted cells or a DataFrame
    stamp: Stamp | None = None  # taken just before it was read

    @classmethod
    def of(cls, path: Path, options: ReadOptions, reading: Reading) -> "TableFile":
        return cls(path.name, reading.table, options, path.absolute(), reading.stamp)

    @property
    def is_lost(self) -> bool:
        return self.path is not None and not self.path.is_file()

    def has_changed(self) -> bool:
        if self.path is None or self.stamp is None or self.is_lost:
            return False
        status = self.path.stat()
        if (status.st_size, status.st_mtime_ns) == (self.stamp.size, self.stamp.modified):
            return False
        now = Stamp.of(self.path)
        return now is not None and now.digest != self.stamp.digest


@dataclass(frozen=True, eq=False)
class FreshFile:
    file: TableFile
    remarks: tuple[str, ...] = ()  # on what is in doubt


def read_again(file: TableFile, path: Path | None, progress: Progress) -> FreshFile:
    """That path, or else its own, with its import settings. As it was if it has not changed."""
    if path is None and not file.has_changed():
        return FreshFile(file)
    path, options, remarks = path or file.path, file.options, []
    assert path is not None
    if path.suffix.lower() != Path(file.title).suffix.lower():
        options = replace(options, sheet=None, encoding=None, separator=None, decimal=None)
        options = replace(options, header_row=None, header_rows=None)
    if options.skip_rows or options.keep_rows:
        options = replace(options, skip_rows=(), keep_rows=())
        remarks.append(
            f"Rows of {file.title} were left out or kept by their numbers, which may now be those "
            "of other rows. Choose them again under Import settings."
        )
    reading = read_stamped(path, options, progress)
    remarks += (f"{path.name}: {doubt.message}" for doubt in reading.doubts)
    return FreshFile(TableFile.of(path, options, reading), tuple(remarks))


@dataclass(frozen=True, eq=False)
class TableStep:
    """Makes the project's table, before the recipe. It learns nothing, and no model holds it."""

    tag: ClassVar[str]  # its name in a project file
    # If so, a table that it does not suit is left as it is. Otherwise that table is refused.
    is_optional: ClassVar[bool] = False

    def apply(self, table: Table, progress: Progress) -> Table:
        """Columns that it leaves alone stay the same objects. InputError if it does not suit."""
        raise NotImplementedError

    def describe(self) -> str:
        raise NotImplementedError

    @property
    def files(self) -> tuple[TableFile, ...]:
        """The further ones that it reads."""
        return ()

    def with_files(self, files: Sequence[TableFile]) -> Self:
        """Those in place of its own, as after a refresh."""
        return self

    def relabelled(self, labels: Relabelling) -> Self:
        """For a table in which those levels have new names, each given for its earlier one."""
        return self

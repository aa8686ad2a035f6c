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
        """For a table in which those levels have new names."""
        return self

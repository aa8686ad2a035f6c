"""Where a table comes from, so that it can be read again with other options."""

from dataclasses import dataclass, field
from pathlib import Path

from analysis.core.progress import Progress
from analysis.data.reading import Reading, ReadOptions, read_pasted
from analysis.data.sources import TableFile, read_stamped

PASTED_TITLE = "Pasted table"


@dataclass(frozen=True)
class Origin:
    source: Path | str  # a file, or pasted text
    options: ReadOptions = field(default_factory=ReadOptions)

    @property
    def path(self) -> Path | None:
        return self.source if isinstance(self.source, Path) else None

    @property
    def title(self) -> str:
        return self.path.name if self.path else PASTED_TITLE

    def file(self, reading: Reading) -> TableFile:
        """That reading, as a project keeps it."""
        if self.path:
            return TableFile.of(self.path, self.options, reading)
        return TableFile(self.title, reading.table, self.options)

    def read(self, progress: Progress) -> Reading:
        if isinstance(self.source, Path):
            reading = read_stamped(self.source, self.options, progress)
        else:
            reading = read_pasted(self.source, self.options, progress)
        for column in reading.table.columns:
            _ = column.missing_count  # counted here, and not when the window shows it
        return reading

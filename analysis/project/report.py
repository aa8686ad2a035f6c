"""The report as a project keeps it: its title, and its parts in order."""

from dataclasses import dataclass, field, replace
from enum import StrEnum

import numpy as np

from analysis.core.errors import InputError


class ReportSection(StrEnum):
    """These are written anew each time, and so are never out of date."""

    SUMMARY = "Summary"
    DATA = "Data"
    RECIPE = "Recipe"
    SETTINGS = "Settings and seed"
    MODEL = "The model"
    RESULTS = "Results"
    COMPARISON = "Comparison"
    NEW_DATA = "New data"
    IMPORTANCE = "Importance"
    VERSIONS = "Versions"


@dataclass(frozen=True, eq=False)
class Snapshot:
    """A table or a picture, as it was on the screen."""

    cells: tuple[tuple[str, ...], ...] = ()  # the header first
    text_columns: int = 1
    remark: str = ""  # on what was left out
    png: np.ndarray = field(default_factory=lambda: np.zeros(0, np.uint8))
    size: tuple[int, int] = (0, 0)
    # Digests of what it shows, as that then was: of its models, or else of the table.
    models: tuple[str, ...] = ()
    table: str = ""
    at_cutoff: bool = False  # whether their cutoffs and costs are part of it

    def __post_init__(self) -> None:
        is_table = len({len(line) for line in self.cells}) == 1
        if not (is_table or (not self.cells and min(self.size) > 0)):
            raise InputError("A part of the report is neither a table nor a picture.")


@dataclass(frozen=True, eq=False)
class ReportPart:
    """A section, a snapshot or, with neither, a note."""

    section: ReportSection | None = None
    model: str = ""  # that a section is about; by default the selected one
    snapshot: Snapshot | None = None
    title: str = ""
    text: str = ""  # the user's own, which comes first


@dataclass(frozen=True, eq=False)
class Report:
    title: str = ""
    parts: tuple[ReportPart, ...] = tuple(map(ReportPart, ReportSection))
    pictures: bool = True

    def about(self, old: str, new: str) -> "Report":
        """With the sections on one model made to be of another."""
        parts = (replace(x, model=new) if x.section and x.model == old else x for x in self.parts)
        return replace(self, parts=tuple(parts))

    def renamed(self, old: str, new: str) -> "Report":
        """Also in the headings of added tables and pictures."""
        parts = (
            replace(x, title=f"{x.title.removesuffix(f'({old})')}({new})")
            if x.snapshot and x.title.endswith(f"({old})")
            else x
            for x in self.about(old, new).parts
        )
        return replace(self, parts=tuple(parts))

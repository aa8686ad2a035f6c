"""What a user writes on a tree's nodes, to hand its leaves over as segments."""

from dataclasses import dataclass
from typing import ClassVar


@dataclass(frozen=True)
class Label:
    """A segment and an action hold for all the leaves below a node that have none of their own."""

    TITLES: ClassVar = ("Name", "Segment", "Action", "Note")
    number: int  # of the node, which pruning does not change
    name: str = ""
    segment: str = ""
    action: str = ""
    note: str = ""

    @property
    def texts(self) -> tuple[str, ...]:
        return self.name, self.segment, self.action, self.note

    @property
    def remarks(self) -> list[tuple[str, str]]:
        """All but the name, each under its title."""
        return [each for each in zip(self.TITLES[1:], self.texts[1:], strict=True) if each[1]]

    @property
    def title(self) -> str:
        return self.name or str(self.number)

"""What a user should know about a result."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from analysis.core.settings import Value


@dataclass(frozen=True)
class Notice:
    """A program acts on the code and its arguments. The text is only to be shown."""

    code: str
    text: str
    arguments: Mapping[str, Value] = field(default_factory=dict)

    def __str__(self) -> str:
        return self.text

"""What a user should know about a result."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from analysis.core.settings import Value


@dataclass(frozen=True)
class Notice:
    """A program acts on the code and its arguments. The text is only to be shown."""

    code: str
    text: str
    columns: tuple[str, ...] = ()  # those that it is about
    figures: Mapping[str, Value] = field(default_factory=dict, hash=False)
    advice: str = ""  # for whoever builds the model, and so left out of reports

    def __str__(self) -> str:
        return in_words([self.text, self.advice])


def in_words(notices: Iterable[Notice | str]) -> str:
    return " ".join(filter(None, map(str, notices)))

"""A tool is a menu entry, with the form that turns the user's settings into steps."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from typing import Any

from analysis.data.table import Kind
from analysis.prepare.step import Step, TrainingSet
from gui.panes.data.form import Form, Subject

Steps = Callable[[], Sequence[Step]]  # reads the form; it may raise InputError
NUMBERS = (Kind.NUMBER,)


class Takes(Enum):
    """How many columns are ticked for it."""

    NONE = auto()
    ONE = auto()
    MANY = auto()


@dataclass(frozen=True)
class Tool:
    title: str
    help: str
    edits: tuple[type[Step], ...]
    build: Callable[[Form, Subject], Steps]
    kinds: tuple[Kind, ...] = tuple(Kind)
    takes: Takes = Takes.MANY
    summarise: Callable[[TrainingSet, Sequence[str]], Any] | None = None  # runs in a job
    whole_rows: bool = False  # it starts with every column ticked

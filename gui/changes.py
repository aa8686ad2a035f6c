"""What a job that changes the project declares. `State.submit` does the rest."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from enum import Enum, auto
from typing import TYPE_CHECKING, Any

from analysis.core.progress import Progress
from gui.jobs import Job, Lane

if TYPE_CHECKING:
    from analysis.project.project import Project


class Effect(Enum):
    EDIT = auto()  # an undo step that later changes wait for, and fall with
    STEP = auto()  # an undo step that holds nothing up, such as a fit
    FINDING = auto()  # saved, but no undo step, such as a search
    LOOK = auto()  # it only runs the recipe of a project that is about to be shown


@dataclass(frozen=True, eq=False)
class Change:
    label: str  # as Undo and messages name it
    # Gets the project as it stands once the edits before it have landed.
    work: Callable[["Project", Progress], Any]
    # Puts the result into the project as it stands by then. It must be quick.
    land: Callable[["Project", Any], "Project"]
    # What the result was made from. It lands only while these are as they were.
    inputs: Callable[["Project"], object] = lambda _: None
    effect: Effect = Effect.STEP
    title: str = ""  # in the status bar, if not the label
    lane: Lane = Lane.LONG
    gesture: Hashable = None
    keeps_partial: bool = False  # if it is stopped, its progress's partial result lands
    asked_for: bool = True  # if not, it neither clears a message nor reports being dropped
    done: Callable[[Any], Any] = lambda _: None  # gets the result, once that has landed
    then: Callable[[Job], Any] = lambda _: None  # called however it ends

    @property
    def heeds_undo(self) -> bool:
        return self.asked_for or self.effect is Effect.STEP

    @property
    def holds_up(self) -> bool:
        return self.effect in (Effect.EDIT, Effect.LOOK)

"""The versions of a project that Undo and Redo move among."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

if TYPE_CHECKING:  # the project's libraries load after the window has opened
    from analysis.project.project import Project

UNDO_STEPS = 200


@dataclass(frozen=True)
class Revision:
    project: "Project"
    label: str = ""  # of the edit that led to it
    gesture: Hashable = None
    # Stays the same when only the selection changes, so that looking is not unsaved work.
    identity: object = field(default_factory=object)


class History:
    def __init__(self, project: "Project") -> None:
        self.past, self.future = [Revision(project)], list[Revision]()
        self.steps_taken = 0

    @property
    def now(self) -> Revision:
        return self.past[-1]

    def add(self, project: "Project", label: str, gesture: Hashable) -> None:
        """Edits that share a `gesture`, such as the moves of one drag, are one step."""
        if gesture is not None and gesture == self.now.gesture:
            self.past.pop()
        self.past = [*self.past[-UNDO_STEPS:], Revision(project, label, gesture)]
        self.future = []
        self.steps_taken += 1

    def look(self, project: "Project") -> None:
        self.past[-1] = replace(self.now, project=project, gesture=None)

    def amend(self, change: Callable[["Project"], "Project"]) -> None:
        """In every revision, so that no Undo or Redo loses it."""
        for side in (self.past, self.future):
            for at, revision in enumerate(side):
                if (project := change(revision.project)) is not revision.project:
                    side[at] = replace(revision, project=project, identity=object())

    def neighbour(self, back: bool) -> Revision | None:
        return next(iter(self.past[-2:-1] if back else self.future[-1:]), None)

    def move(self, back: bool) -> None:
        leaving, entering = (self.past, self.future) if back else (self.future, self.past)
        entering.append(leaving.pop())
        self.look(self.now.project)

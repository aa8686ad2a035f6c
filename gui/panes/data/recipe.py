"""The recipe: its steps in order, each with what it does."""

from functools import partial
from typing import Any

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QShortcut

from analysis.core.errors import InputError
from analysis.core.progress import Progress
from analysis.project.effects import step_notes
from analysis.project.project import Project
from analysis.project.recipe_edits import move_step, remove_steps
from gui import theme
from gui.panes.data.tools import tool_for
from gui.state import WatchedEdit
from gui.widgets.basic import STRETCH, column, label, row, tool
from gui.widgets.grid import Grid, texts
from gui.widgets.view import View
from gui.workbench import Workbench


class RecipeList(View):
    edit_wanted = Signal(int)

    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench)
        self.grid = Grid(self.state, "Recipe", stretch=0)
        self.grid.setSelectionMode(Grid.SelectionMode.ExtendedSelection)
        self.grid.horizontalHeader().hide()
        self.grid.verticalHeader().show()
        self.grid.selectionModel().selectionChanged.connect(self._enable)
        self.grid.doubleClicked.connect(self._edit)
        for key, action in (("Delete", self._remove), ("Return", self._edit)):
            QShortcut(key, self.grid, action).setContext(Qt.ShortcutContext.WidgetShortcut)
        self._buttons = (
            tool("Edit", self._edit, "Change the step's columns or settings."),
            tool("Remove", self._remove, "Take the selected steps out of the recipe."),
            tool("↑", partial(self._move, -1), "Move the step up"),
            tool("↓", partial(self._move, 1), "Move the step down"),
        )
        self._empty = label(
            "No steps yet. Add one from the menus above the table. Steps never change your file, "
            "learn from training rows only, and are repeated on every file that you score.",
            "muted",
            wrap=True,
        )
        self._empty.setAlignment(Qt.AlignmentFlag.AlignTop)
        top = row(label("Recipe", "heading"), STRETCH, *self._buttons)
        self.setLayout(column(top, (self.grid, 1), (self._empty, 1)))

    def _enable(self) -> None:
        chosen, last = self.grid.chosen_rows(), self.grid.cells.count - 1
        one = len(chosen) == 1
        recipe = self.bench.project.recipe
        has_tool = one and chosen[0] < len(recipe) and tool_for(recipe[chosen[0]]) is not None
        usable = (has_tool, bool(chosen), one and chosen[0] > 0, one and chosen[0] < last)
        for each, is_usable in zip(self._buttons, usable, strict=True):
            each.setEnabled(is_usable)

    def _edit(self) -> None:
        for position in self.grid.chosen_rows()[:1]:
            self.edit_wanted.emit(position)

    def _change(self, title: str, change: WatchedEdit, **more: Any) -> None:
        recipe = self.bench.project.recipe

        def checked(project: Project, progress: Progress) -> Project:
            if project.recipe != recipe:  # positions would now mean other steps
                raise InputError("The recipe has changed meanwhile. Try again.")
            return change(project, progress)

        self.state.edit_watched(title, checked, **more)

    def _remove(self) -> None:
        if chosen := self.grid.chosen_rows():
            self._change(
                "Remove step", lambda project, progress: remove_steps(project, chosen, progress)
            )

    def _move(self, by: int) -> None:
        (at,) = self.grid.chosen_rows()
        self._change(
            "Move step",
            lambda project, progress: move_step(project, at, at + by, progress),
            done=lambda _: self.grid.choose(at + by),
        )

    def refresh(self) -> None:
        project = self.bench.project
        if not self.is_new("recipe", project.recipe, project.prepared):
            return
        notes, muted = step_notes(project), theme.colors().muted
        steps = texts(
            "Step",
            [step.describe() for step in project.recipe],
            color=lambda at: None if notes[at][0] else muted,
        )
        effects = texts("Effect", [note for _, note in notes], color=lambda _: muted)
        grew = len(notes) > self.grid.cells.count
        self.grid.fill([steps, effects], len(notes))
        self.grid.setVisible(bool(notes))
        self._empty.setVisible(not notes)
        if grew:
            self.grid.scrollToBottom()
        self._enable()

"""Opening the dialog for a new step, or for one of the table's."""

from PySide6.QtWidgets import QWidget

from analysis.combine.append import Append
from analysis.combine.join import Join
from analysis.combine.summaries import Summarise
from analysis.data.sources import TableStep
from gui.panes.data.combining.append import AppendDialog
from gui.panes.data.combining.dialog import StepDialog, choose_file
from gui.panes.data.combining.join import JoinDialog
from gui.panes.data.combining.summarise import SummariseDialog
from gui.state import State

DIALOGS: dict[str, type[StepDialog]] = {
    Join.tag: JoinDialog,
    Append.tag: AppendDialog,
    Summarise.tag: SummariseDialog,
}


def add_step(parent: QWidget, state: State, tag: str) -> None:
    def show(draft: TableStep) -> None:
        DIALOGS[tag](parent, state, draft, None).open()

    if tag == Join.tag:
        choose_file(parent, state, lambda file: show(Join(file, (), ())))
    elif tag == Append.tag:
        choose_file(parent, state, lambda file: show(Append((file,), None, state.project.title)))
    else:
        show(Summarise((), ()))


def edit_step(parent: QWidget, state: State, position: int) -> None:
    step = state.project.table_steps[position]
    if dialog := DIALOGS.get(step.tag):
        dialog(parent, state, step, position).open()

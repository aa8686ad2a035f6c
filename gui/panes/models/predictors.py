"""Choosing the next model's predictors, weights and exposure."""

from functools import partial

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtWidgets import QFormLayout, QListWidget, QListWidgetItem

from analysis.data.roles import Role
from analysis.data.table import Kind
from analysis.project import edits
from gui.widgets.basic import STRETCH, Picker, column, label, name_list, row, tip, tool
from gui.widgets.view import View
from gui.workbench import Workbench


class PredictorList(View):
    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench)
        self._names: list[str] = []
        self._heading = label(look="heading")
        self.list = name_list(QListWidget(), "Predictors")
        self.list.itemChanged.connect(self._ticked)
        self.weights = Picker(
            "Weights", partial(self._set, Role.WEIGHTS), help_="How much each row counts."
        )
        self.exposure = Picker(
            "Exposure",
            partial(self._set, Role.EXPOSURE),
            help_="Such as years insured. The model predicts rate × exposure.",
        )
        form = QFormLayout()
        form.addRow(label("Weights"), self.weights)
        form.addRow(label("Exposure"), self.exposure)
        usual = tool(
            "Usual",
            partial(self.state.edit, "Reset predictors", edits.reset_predictors),
            "All but identifiers, free text and constants",
        )
        none = tool("None", lambda: self.bench.assign_role(self._names, Role.IGNORED), "Untick all")
        self.setLayout(column(row(self._heading, STRETCH, usual, none), (self.list, 1), form))

    def _ticked(self, item: QListWidgetItem) -> None:
        role = Role.PREDICTOR if item.checkState() == Qt.CheckState.Checked else Role.IGNORED
        self.bench.assign_role([self._names[self.list.row(item)]], role)

    def _set(self, role: Role, name: str | None) -> None:
        if name is None:
            self.state.edit("Change role", lambda project: edits.clear_role(project, role))
        else:
            self.bench.assign_role([name], role)

    def refresh(self) -> None:
        project = self.bench.project
        if not self.is_new("roles", project.table, project.choices):
            return
        roles = {name: project.role(name) for name in project.table.names}
        names = [
            name for name, (role, _) in roles.items() if role in (Role.PREDICTOR, Role.IGNORED)
        ]
        with QSignalBlocker(self.list):
            if names != self._names:
                self._names = names
                self.list.clear()
                self.list.addItems(names)
            for at, name in enumerate(names):
                item, (role, why) = self.list.item(at), roles[name]
                item.setText(f"{name}  ({why})" if why else name)
                item.setToolTip(tip(item.text()))
                used = role is Role.PREDICTOR
                item.setCheckState(Qt.CheckState.Checked if used else Qt.CheckState.Unchecked)
        count = sum(role is Role.PREDICTOR for role, _ in roles.values())
        self._heading.setText(f"Predictors: {count:,} of {len(names):,}")
        numeric = [(c.name, c.name) for c in project.table.columns if c.kind is Kind.NUMBER]
        options = [(None, "none"), *(each for each in numeric if each[0] != project.choices.target)]
        self.weights.offer(options, project.choices.weights)
        self.exposure.offer(options, project.choices.exposure)

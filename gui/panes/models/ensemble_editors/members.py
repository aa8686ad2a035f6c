"""Picking the models that vote or are stacked."""

from dataclasses import replace

from PySide6.QtWidgets import QCheckBox, QDoubleSpinBox

from analysis.core.wording import listed
from analysis.families.ensembles.combined import VOTING, Combined
from analysis.families.ensembles.members import (
    DEFAULT_KINDS,
    Member,
    can_be_member,
    read_members,
    write_members,
)
from analysis.models.registry import family_of
from gui.widgets.basic import (
    STRETCH,
    check_box,
    clear,
    column,
    described,
    label,
    row,
)
from gui.widgets.names import fitted
from gui.widgets.view import View
from gui.workbench import Workbench


class MembersEditor(View):
    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench)
        self._rows, self.note = column(), label(look="muted", wrap=True)
        self.kind, self._written = bench.kind, ""
        self._controls: list[tuple[Member, QCheckBox, QDoubleSpinBox]] = []
        self.setLayout(column(label("Members", "heading"), self._rows, self.note))

    def _offered(self) -> list[Member]:
        project = self.bench.project
        return [
            Member.like(model)
            for model in project.models
            if model.roles.target == project.choices.target
            and model.predictors
            and can_be_member(model)
            and not (model.final or isinstance(model.fitted, Combined))
        ]

    def _store(self) -> None:
        for _, box, weight in self._controls:
            weight.setEnabled(box.isChecked())
        self._written = write_members(
            [replace(m, weight=w.value()) for m, box, w in self._controls if box.isChecked()]
        )
        self.bench.drafts.setdefault(self.kind, {})["members"] = self._written
        self.refresh()

    def _add(self, member: Member, title: str, chosen: bool) -> None:
        box = check_box(title, chosen, member.name)
        weight = QDoubleSpinBox(prefix="weight ", minimum=0.01, maximum=1000, value=member.weight)
        described(weight, f"Weight of {member.name}", "How much its vote counts")
        weight.setEnabled(chosen)
        self._rows.addLayout(row(box, STRETCH, weight))
        weight.setVisible(self.kind == VOTING.kind)
        box.toggled.connect(self._store)
        weight.valueChanged.connect(self._store)
        self._controls.append((member, box, weight))

    def refresh(self) -> None:
        text = str(self.bench.drafts.get(self.kind, {}).get("members", ""))
        chosen, offered = read_members(text), self._offered()
        if self.is_new("offered", offered) or text != self._written:
            clear(self._rows)
            self._controls, self._written = [], text
            names = [each.name for each in chosen]
            members = [*chosen, *(each for each in offered if each.name not in names)]
            titles = fitted([each.name for each in members], self.font(), 220)
            for member, title in zip(members, titles, strict=True):
                self._add(member, title, member.name in names)
        usual = listed([family_of(kind).title.lower() for kind in DEFAULT_KINDS])
        if len(chosen) > 1:
            self.note.setText("Each is fitted anew, with its own settings and predictors.")
        elif chosen:
            self.note.setText("Tick at least one more.")
        else:
            self.note.setText(
                f"Tick two or more of the models that you have fitted. With none, it uses {usual}."
            )

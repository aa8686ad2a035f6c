"""The dialog that joins another file to the table."""

from dataclasses import replace
from functools import partial

from analysis.combine.guessing import guess_keys, usual_summaries
from analysis.combine.join import Join, Repeats, stem_of
from analysis.combine.preview import Preview
from analysis.combine.summaries import Wanted, new_columns
from analysis.core.progress import Progress
from analysis.data.sources import TableFile
from analysis.data.table import Table
from gui.panes.data.combining.dialog import StepDialog
from gui.panes.data.combining.summaries import SummaryChoices
from gui.panes.data.lists import TickList
from gui.widgets.basic import (
    STRETCH,
    Picker,
    check_box,
    clear,
    column,
    field_title,
    form_layout,
    label,
    row,
    stack,
    tool,
)

_REPEATS = {
    Repeats.REFUSE: "Do not allow that",
    Repeats.SUMMARISE: "Summarise them",
    Repeats.FIRST: "Take the first",
    Repeats.ALL: "Repeat the row for each",
}
_UNMATCHED = {False: "Keep the row", True: "Drop the row"}
_EXACT = "Otherwise case, padding and leading zeros are set aside, so that 00123 matches 123."


class JoinDialog(StepDialog):
    title = "Join"
    about = "Each row of the table gets columns from the rows of the file that have the same key."
    draft: Join

    def guess(self, table: Table, progress: Progress) -> Join:
        draft, other = self.draft, self.draft.file.table
        keys = tuple((a, b) for a, b in draft.keys if a in table and b in other)
        keys = keys or guess_keys(table, other, progress)
        columns = draft.columns
        if not any(each.statistic for each in columns):  # so that the form has some to offer
            columns += new_columns(usual_summaries(other, ()), table.names, stem_of(draft.file))
        return replace(draft, keys=keys, columns=columns)

    def build(self) -> None:
        draft = self.draft
        self._may_propose = self.position is None and draft.repeats is Repeats.REFUSE
        self._keys: list[list[str | None]] = [list(pair) for pair in draft.keys] or [[None, None]]
        self._key_rows = column()
        self.is_exact = check_box("Match keys exactly", draft.is_exact, _EXACT)
        self.is_exact.clicked.connect(self.update_preview)
        self.repeats = Picker("If several match", self._repeats_picked)
        self.repeats.offer(_REPEATS.items(), draft.repeats)
        self.unmatched = Picker("If none matches", lambda _: self.update_preview())
        self.unmatched.offer(_UNMATCHED.items(), draft.drops_unmatched)
        self.columns, self.summaries = TickList("Columns to take"), SummaryChoices()
        for each in (self.columns, self.summaries):
            each.edited.connect(self.update_preview)
        self._pages = stack(self.columns, self.summaries)
        choices = form_layout()
        for picker in (self.repeats, self.unmatched):
            choices.addRow(label(picker.accessibleName()), picker)
        name = field_title(draft.file.title, 170)
        name.setProperty("look", "heading")
        other = tool("Other file…", lambda: self.with_file(self._for_file))
        settings = tool("Import settings…", lambda: self.with_file(self._for_file, draft.file))
        add = tool("Add a key", self._add_key, "Rows match if all their keys do.")
        self.form.addLayout(row(name, STRETCH, other, settings))
        self.form.addLayout(row((label("Key in the table"), 1), (label("Key in the file"), 1)))
        self.form.addLayout(self._key_rows)
        self.form.addLayout(row(self.is_exact, STRETCH, add))
        self.form.addLayout(choices)
        self.form.addWidget(self._pages, 1)
        self._list_keys()
        wanted = [each.wanted for each in draft.columns]
        plain = [name for name, statistic in wanted if name and not statistic]
        summaries = [each for each in wanted if each[1]]
        self._left_out = set(draft.file.table.names) - set(plain) if plain else set()
        self._offered: list[str] = []
        self._list_columns(summaries)

    def _for_file(self, file: TableFile) -> Join:
        step = self.step()
        columns = tuple(x for x in step.columns if x.source is None or x.source in file.table)
        return replace(step, file=file, columns=columns)

    def _list_keys(self) -> None:
        clear(self._key_rows)
        sides = (("Key in the table", self.table), ("Key in the file", self.draft.file.table))
        for at, pair in enumerate(self._keys):
            line = row()
            for side, (title, table) in enumerate(sides):
                name = f"{title} {at + 1}" if at else title
                picker = Picker(name, partial(self._key_picked, pair, side), 8)
                picker.setPlaceholderText("Choose")
                picker.offer([(each, each) for each in table.names], pair[side])
                line.addWidget(picker, 1)
            if len(self._keys) > 1:
                line.addWidget(tool("×", partial(self._remove_key, at), "Remove this key"))
            self._key_rows.addLayout(line)

    def _list_columns(self, summaries: list[Wanted]) -> None:
        """All but the keys. What was unticked stays so."""
        keys = {other for _, other in self._keys}
        columns = [each for each in self.draft.file.table.columns if each.name not in keys]
        self._left_out = (self._left_out | set(self._offered)) - set(self.columns.ticked)
        self._offered = [each.name for each in columns]
        self.columns.offer(self._offered, set(self._offered) - self._left_out)
        self.summaries.offer(columns, summaries)

    def _keys_changed(self) -> None:
        self._list_columns(self.summaries.ticked)
        self.update_preview()

    def _key_picked(self, pair: list[str | None], side: int, name: str) -> None:
        pair[side] = name
        if pair[1 - side] is None and name in (self.draft.file.table, self.table)[side]:
            pair[1 - side] = name
            self._list_keys()
        self._keys_changed()

    def _add_key(self) -> None:
        self._keys.append([None, None])
        self._list_keys()

    def _remove_key(self, at: int) -> None:
        del self._keys[at]
        self._list_keys()
        self._keys_changed()

    def _repeats_picked(self, _: Repeats) -> None:
        self._may_propose = False
        self.update_preview()

    def step(self) -> Join:
        draft, repeats = self.draft, self.repeats.value
        wanted = self.summaries.ticked
        if repeats is not Repeats.SUMMARISE:
            wanted = [(name, None) for name in self.columns.ticked]
        return replace(
            draft,
            keys=tuple((own, other) for own, other in self._keys if own and other),
            columns=new_columns(wanted, self.table.names, stem_of(draft.file), draft.columns),
            repeats=repeats,
            drops_unmatched=self.unmatched.value,
            is_exact=self.is_exact.isChecked(),
        )

    def update_preview(self) -> None:
        self._pages.setCurrentIndex(self.repeats.value is Repeats.SUMMARISE)
        super().update_preview()

    def show_preview(self, found: Preview) -> None:
        """Until the user has said, it proposes a summary for just as long as the keys repeat."""
        proposed = self.repeats.value
        if found.keys_repeat:
            proposed = Repeats.SUMMARISE
        elif found.sides and not found.sides[1].repeated_keys:
            proposed = Repeats.REFUSE
        if self._may_propose and proposed is not self.repeats.value:
            self.repeats.offer(_REPEATS.items(), proposed)
            self.update_preview()
        else:
            super().show_preview(found)

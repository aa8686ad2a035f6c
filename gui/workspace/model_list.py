"""The list of models, always in view. Choosing one updates every pane."""

from PySide6.QtCore import QPoint, QRect, QSignalBlocker, QSize, Qt, QTimer
from PySide6.QtGui import QColor, QKeySequence, QShortcut
from PySide6.QtWidgets import QHeaderView, QMenu, QTreeWidget, QTreeWidgetItem

from analysis.core.wording import shortened
from analysis.evaluate.scoreboard import TRAIN, Scoreboard
from analysis.models.protocol import Model
from analysis.prepare.partition import Part
from analysis.project import edits
from analysis.project.project import Project
from gui import theme
from gui.widgets.basic import column, label, tip
from gui.widgets.view import View
from gui.workbench import Workbench

NAME = Qt.ItemDataRole.UserRole
NOTE_WIDTH = 160
Listing = dict[str, dict[str, list[str]]]


def _listing(project: Project, boards: dict[str, Scoreboard]) -> Listing:
    """Names by target, then by what they were fitted on, with the present setup first."""
    listing: Listing = {target: {"": []} for target in boards}
    for model in project.models:
        how = project.staleness(model) or boards[model.roles.target].line(model).apart
        listing[model.roles.target].setdefault(how, []).append(model.name)
    return listing


class ModelList(View):
    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench)
        self.list = QTreeWidget()
        self.list.setAccessibleName("Models")
        self.list.setProperty("look", "flat")
        self.list.setColumnCount(2)
        self.list.setHeaderHidden(True)
        self.list.setRootIsDecorated(False)
        self.list.setEditTriggers(QTreeWidget.EditTrigger.NoEditTriggers)
        self.list.header().setStretchLastSection(False)
        self.list.header().setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        self.list.header().setSectionResizeMode(1, QHeaderView.ResizeMode.ResizeToContents)
        self.list.itemSelectionChanged.connect(self._selected)
        self.list.itemDoubleClicked.connect(self.rename)
        self.list.itemChanged.connect(self._renamed)
        self.list.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.list.customContextMenuRequested.connect(self._offer_menu)
        delete = QShortcut(QKeySequence.StandardKey.Delete, self.list, self.delete)
        delete.setContext(Qt.ShortcutContext.WidgetShortcut)
        self.setLayout(column(self.list))
        self._items: dict[str, QTreeWidgetItem] = {}
        self._headings: dict[str, QTreeWidgetItem] = {}

    def _selected(self) -> None:
        for item in self.list.selectedItems():
            if item.data(0, NAME) != self.bench.project.selected:
                self.bench.select(item.data(0, NAME))

    def rename(self) -> None:
        if model := self.bench.model:
            self.list.editItem(self._items[model.name], 0)

    def _renamed(self, item: QTreeWidgetItem) -> None:
        old, new = item.data(0, NAME), item.text(0)
        # Later, because the edit rebuilds the list and with it the item that is reporting.
        if new != old:
            QTimer.singleShot(
                0,
                self,
                lambda: self.state.edit("Rename model", lambda p: edits.rename_model(p, old, new)),
            )

    def delete(self) -> None:
        if model := self.bench.model:
            self.state.edit(f"Delete {model.name}", lambda p: edits.remove_model(p, model.name))

    def refit(self) -> None:
        if model := self.bench.model:
            self.bench.refit(model)

    def _offer_menu(self, position: QPoint) -> None:
        if self.bench.model:
            menu = QMenu(self)
            menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
            for name, action in (
                ("Rename", self.rename),
                ("Refit", self.refit),
                ("Delete", self.delete),
            ):
                menu.addAction(name, action)
            menu.popup(self.list.viewport().mapToGlobal(position))

    def _add_note(self, text: str) -> None:
        """It is about the models below it."""
        item, note = QTreeWidgetItem(self.list), label(text, "muted", wrap=True)
        note.setFont(theme.font(11))
        note.setToolTip(tip(text))
        note.setContentsMargins(4, 4, 0, 0)
        item.setFlags(Qt.ItemFlag.ItemIsEnabled)
        item.setFirstColumnSpanned(True)
        room = QRect(0, 0, NOTE_WIDTH, 0)
        height = note.fontMetrics().boundingRect(room, Qt.TextFlag.TextWordWrap, text).height()
        note.setFixedHeight(height + 10)
        item.setSizeHint(0, QSize(0, note.height()))
        self.list.setItemWidget(item, 0, note)

    def _rebuild(self, listing: Listing) -> None:
        self.list.clear()
        self._items, self._headings = {}, {}
        for target, groups in listing.items():
            heading = self._headings[target] = QTreeWidgetItem(self.list, [target])
            heading.setFlags(Qt.ItemFlag.ItemIsEnabled)
            heading.setFont(0, theme.font(bold=True))
            heading.setToolTip(0, tip(f"Models of {target}"))
            heading.setFont(1, theme.font(11))
            heading.setForeground(1, QColor(theme.colors().muted))
            for how, names in groups.items():
                if how:
                    self._add_note(f"Fitted {shortened(how, 120)}:")
                for name in names:
                    item = self._items[name] = QTreeWidgetItem(self.list)
                    item.setData(0, NAME, name)
                    item.setToolTip(0, tip(name))
                    item.setFlags(item.flags() | Qt.ItemFlag.ItemIsEditable)
                    item.setTextAlignment(
                        1, Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
                    )

    def _show_figure(self, model: Model, board: Scoreboard, column: str) -> None:
        """A figure says what it is, unless the heading does."""
        own = board if board.line(model).figures else self.bench.scoreboard(model)
        line, measure, item = own.line(model), own.measure, self._items[model.name]
        at = line.furthest
        rows = model.part_label(Part.TRAIN) if at == TRAIN else at
        words = [
            *([measure.title] if measure.name != board.measure.name else []),
            *([rows.replace("Out-of-bag", "OOB")] if rows != column else []),
            measure.text(line.figure(at)),
        ]
        item.setText(1, " ".join(words) if line.results else "…" if model.source else "–")
        item.setToolTip(1, tip(f"{rows} {measure.title}. {measure.terms(model)}"))

    def refresh(self) -> None:
        project = self.bench.project
        targets = dict.fromkeys(model.roles.target for model in project.models)
        leaders = {target: model for target in targets if (model := project.leading_model(target))}
        boards = {target: self.bench.scoreboard(model) for target, model in leaders.items()}
        with QSignalBlocker(self.list):
            if self.is_new("names", listing := _listing(project, boards)):
                self._rebuild(listing)
            for target, board in boards.items():
                leading = board.line(leaders[target])
                title = f"{leading.furthest} {board.measure.title}" if leading.results else ""
                self._headings[target].setText(1, title)
                for line in board.lines:
                    self._items[line.model.name].setText(0, line.model.name)
                    self._show_figure(line.model, board, leading.furthest)
            if project.selected:
                self.list.setCurrentItem(self._items[project.selected])

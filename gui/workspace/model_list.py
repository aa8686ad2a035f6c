"""The list of models, always in view. Choosing one updates every pane."""

from PySide6.QtCore import QPoint, QSignalBlocker, QSize, Qt, QTimer
from PySide6.QtGui import QColor, QKeySequence, QShortcut
from PySide6.QtWidgets import QHeaderView, QMenu, QTreeWidget, QTreeWidgetItem

from analysis.evaluate.assessment import headline
from analysis.evaluate.glossary import METRICS
from analysis.project import edits
from analysis.project.project import Project
from gui import theme
from gui.widgets.basic import column, label, tip
from gui.widgets.view import View
from gui.workbench import Workbench

NAME = Qt.ItemDataRole.UserRole
NOTE_WIDTH = 160
Listing = dict[str, dict[str, list[str]]]


def _listing(project: Project) -> Listing:
    """Names by target, then by what they were fitted on, with the present setup first."""
    listing: Listing = {}
    for model in project.models:
        groups = listing.setdefault(model.roles.target, {"": []})
        groups.setdefault(project.staleness(model), []).append(model.name)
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
        item.setSizeHint(0, QSize(0, note.heightForWidth(NOTE_WIDTH)))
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
                    self._add_note(f"Fitted {how}:")
                for name in names:
                    item = self._items[name] = QTreeWidgetItem(self.list)
                    item.setData(0, NAME, name)
                    item.setToolTip(0, tip(name))
                    item.setFlags(item.flags() | Qt.ItemFlag.ItemIsEditable)
                    item.setTextAlignment(
                        1, Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
                    )

    def refresh(self) -> None:
        project, titles = self.bench.project, dict[str, str]()
        with QSignalBlocker(self.list):
            if self.is_new("names", listing := _listing(project)):
                self._rebuild(listing)
            for model in reversed(project.models):
                item, text, title = self._items[model.name], "…", ""
                if model.source is None:
                    text = "–"
                elif assessment := self.bench.assessment(model):
                    part, name, value = headline(model, assessment)
                    title, text = (
                        f"{model.part_label(part)} {METRICS[name].title}",
                        METRICS[name].text(value),
                    )
                    heading_text = f"{part.label} {METRICS[name].title}"
                    if model.part_label(part) != part.label:
                        text = f"OOB {text}"
                    if titles.setdefault(model.roles.target, heading_text) != heading_text:
                        text = f"{METRICS[name].title} {text}"
                item.setText(0, model.name)
                item.setText(1, text)
                item.setToolTip(1, tip(title))
                if model.name == project.selected:
                    self.list.setCurrentItem(item)
            for target, heading in self._headings.items():
                heading.setText(1, titles.get(target, ""))

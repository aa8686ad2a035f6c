"""The list of models, always in view. Choosing one updates every pane."""

from functools import partial

from PySide6.QtCore import QPoint, QRect, QSignalBlocker, QSize, Qt, QTimer
from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QHeaderView, QTreeWidget, QTreeWidgetItem, QWidget

from analysis.evaluate.scoreboard import Scoreboard, incomparability, judged_on, same_cases
from analysis.models.protocol import Model
from analysis.project import edits
from analysis.project.project import Project
from gui import theme
from gui.widgets.basic import STRETCH, column, described, label, panel, popup_menu, row, tip
from gui.widgets.model_menu import add_uses
from gui.widgets.names import NameDelegate
from gui.widgets.view import View
from gui.workbench import Workbench

NAME = Qt.ItemDataRole.UserRole
NOTE_WIDTH = 150  # beside a scroll bar
Listing = dict[tuple[str, str], dict[str, list[str]]]


def _figure_title(project: Project, model: Model) -> str:
    return f"{model.part_label(judged_on(model))} {project.measure(model).full_title(model)}"


def _listing(project: Project, leaders: dict[str, Model]) -> Listing:
    """By heading, then by the note that sets them apart from the present setup, which is first."""
    headings = {target: (target, _figure_title(project, each)) for target, each in leaders.items()}
    listing: Listing = {heading: {"": []} for heading in headings.values()}
    for model in project.models:
        heading, title = headings[model.roles.target], _figure_title(project, model)
        leader, how = leaders[model.roles.target], project.staleness(model)
        # Other rows or another target follow from what makes it stale. Other weights do not.
        apart = incomparability(model, leader) if not how or same_cases(model, leader) else ""
        ways = ", ".join(filter(None, [how, apart]))
        notes = [f"Fitted {ways}"] if ways else []
        notes += [title] if title != heading[1] and model.source else []
        listing[heading].setdefault(". ".join(notes), []).append(model.name)
    return listing


class ModelList(View):
    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench)
        self.list = described(QTreeWidget(columnCount=2), "Models", "")
        self.list.setProperty("look", "flat")
        self.list.setHeaderHidden(True)
        self.list.setRootIsDecorated(False)
        self.list.setItemDelegateForColumn(0, NameDelegate(self.list))
        self.list.setVerticalScrollMode(QTreeWidget.ScrollMode.ScrollPerPixel)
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
        delete.setKeys([*delete.keys(), QKeySequence("Backspace")])  # a Mac's key for deleting
        delete.setContext(Qt.ShortcutContext.WidgetShortcut)
        self.setLayout(column(self.list))
        self._items: dict[str, QTreeWidgetItem] = {}

    def _selected(self) -> None:
        for item in self.list.selectedItems():
            if item.data(0, NAME) != self.bench.project.selected:
                self.bench.select(item.data(0, NAME))
                self.bench.model_chosen.emit()

    def rename(self) -> None:
        if model := self.bench.model:
            self.list.editItem(self._items[model.name], 0)

    def _renamed(self, item: QTreeWidgetItem) -> None:
        old, new = item.data(0, NAME), item.text(0)
        # Later, because the edit rebuilds the list and with it the item that is reporting.
        if new != old:
            rename = partial(edits.rename_model, name=old, new_name=new)
            QTimer.singleShot(0, self, lambda: self.state.edit("Rename model", rename))

    def delete(self) -> None:
        if model := self.bench.model:
            self.state.edit(f"Delete {model.name}", lambda p: edits.remove_model(p, model.name))

    def refit(self) -> None:
        if model := self.bench.model:
            self.bench.refit(model)

    def _offer_menu(self, position: QPoint) -> None:
        if self.bench.model:
            menu = popup_menu(self)
            menu.addAction("Rename", self.rename)
            menu.addAction("Refit", self.refit)
            menu.addAction("Refit all, as new versions", self.bench.refit_all)
            menu.addAction("Delete", self.delete)
            menu.addSeparator()
            add_uses(menu, self.bench, self.bench.model)
            menu.popup(self.list.viewport().mapToGlobal(position))

    def _add_line(self, widget: QWidget, height: int) -> None:
        """Across both columns, so that it takes no room from the models' names."""
        item = QTreeWidgetItem(self.list)
        item.setFlags(Qt.ItemFlag.ItemIsEnabled)
        item.setFirstColumnSpanned(True)
        widget.setFixedHeight(height)
        item.setSizeHint(0, QSize(0, height))
        self.list.setItemWidget(item, 0, widget)

    def _add_heading(self, target: str, title: str) -> None:
        name, measure = label(look="heading"), label(title, "muted")
        name.setFont(theme.font(bold=True))
        name.setText(
            name.fontMetrics().elidedText(target, Qt.TextElideMode.ElideMiddle, NOTE_WIDTH)
        )
        measure.setFont(theme.font(11))
        texts = (name, measure)
        fits = sum(x.fontMetrics().horizontalAdvance(x.text()) for x in texts) < NOTE_WIDTH
        lines = row(name, STRETCH, measure) if fits else column(name, measure, gap=0)
        heading = panel(lines)
        heading.setContentsMargins(4, 4, 4, 0)
        heading.setToolTip(tip(f"Models of {target}. {title}."))
        self._add_line(heading, (1 if fits else 2) * name.fontMetrics().height() + 10)

    def _add_note(self, text: str) -> None:
        """It is about the models below it."""
        note = label("", "muted", wrap=True)
        note.setFont(theme.font(11))
        note.setToolTip(tip(text))
        note.setContentsMargins(4, 4, 0, 0)
        metrics, room = note.fontMetrics(), QRect(0, 0, NOTE_WIDTH, 0)
        note.setText(
            text := metrics.elidedText(text, Qt.TextElideMode.ElideRight, NOTE_WIDTH * 8 // 5)
        )
        self._add_line(
            note, metrics.boundingRect(room, Qt.TextFlag.TextWordWrap, text).height() + 8
        )

    def _rebuild(self, listing: Listing) -> None:
        self.list.clear()
        self._items = {}
        for heading, groups in listing.items():
            self._add_heading(*heading)
            for note, names in groups.items():
                if note:
                    self._add_note(f"{note}:")
                for name in names:
                    item = self._items[name] = QTreeWidgetItem(self.list)
                    item.setData(0, NAME, name)
                    item.setToolTip(0, tip(name))
                    item.setFlags(item.flags() | Qt.ItemFlag.ItemIsEditable)
                    item.setTextAlignment(
                        1, Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
                    )

    def _show_figure(self, model: Model, board: Scoreboard) -> None:
        own = board if board.line(model).figures else self.bench.scoreboard(model)
        line, measure, part = own.line(model), own.measure, judged_on(model)
        text, item = own.text(line.figure(part.label)), self._items[model.name]
        item.setText(0, model.name)
        item.setText(1, text if line.results else "…" if model.source else "–")
        item.setToolTip(1, tip(f"{model.part_label(part)} {measure.title}. {measure.terms(model)}"))

    def refresh(self) -> None:
        project = self.bench.project
        targets = dict.fromkeys(model.roles.target for model in project.models)
        leaders = {target: model for target in targets if (model := project.leading_model(target))}
        with QSignalBlocker(self.list):
            if self.is_new("names", listing := _listing(project, leaders)):
                self._rebuild(listing)
            for board in map(self.bench.scoreboard, leaders.values()):
                for line in board.lines:
                    self._show_figure(line.model, board)
            if project.selected:
                self.list.setCurrentItem(self._items[project.selected])

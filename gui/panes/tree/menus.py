"""What can be done to a node, taken from a tree, and shown on its cards."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial

from PySide6.QtCore import QPoint
from PySide6.QtWidgets import QApplication, QMenu, QWidget

from analysis.core.progress import Progress
from analysis.data.table import Kind, Table, category_column
from analysis.export.tables import Cell, beside, table_rows
from analysis.families.tree.code import leaves_as_step
from analysis.prepare.partition import Part
from analysis.project.project import Project
from analysis.project.recipe_edits import add_steps
from gui.panes.tree.explorer import Explorer
from gui.plots.pictures import FORMATS, Picture, add_picture_actions, save_pages
from gui.plots.tree.cards import Detail
from gui.plots.tree.pages import PAPERS, Pages
from gui.widgets import file_dialogs
from gui.widgets.basic import add_choice, popup_menu
from gui.widgets.table_saving import save_table

Filler = Callable[[QMenu], None]


def add_other_columns(explorer: Explorer, menu: QMenu) -> None:
    def fill(inner: QMenu, is_total: bool) -> None:
        inner.clear()
        for name in (each.name for each in explorer.table.columns if each.kind is Kind.NUMBER):
            choose = partial(explorer.choose, other_column=(name, is_total))
            add_choice(inner, name, explorer.other_column == (name, is_total), choose)

    for title, is_total in (("Mean of a column", False), ("Total of a column", True)):
        inner = menu.addMenu(title)
        inner.setEnabled(explorer.has_rows)
        inner.aboutToShow.connect(partial(fill, inner, is_total))
    if explorer.other:
        menu.addAction("No other column", partial(explorer.choose, other_column=None))


def add_details(explorer: Explorer, menu: QMenu) -> None:
    for detail in Detail:
        toggle = partial(explorer.choose, details=explorer.details ^ {detail})
        add_choice(menu, detail.value, detail in explorer.details, toggle)
        if detail is Detail.HELD_OUT:
            menu.actions()[-1].setEnabled(bool(explorer.study and explorer.study.held_out))
    menu.addSeparator()
    add_other_columns(explorer, menu)


def _save_pages(explorer: Explorer, owner: QWidget, pages: Pages) -> None:
    formats = {"PDF": FORMATS["PDF"], **FORMATS}
    if path := file_dialogs.ask_to_save(owner, "Save all pages", formats, explorer.model.name):

        def counted(progress: Progress) -> Iterator[Picture]:
            for number, page in enumerate(pages, 1):
                progress.report(None, f"page {number:,}")
                yield page

        explorer.state.write(path, lambda progress: save_pages(counted(progress), path))


def add_exports(
    explorer: Explorer,
    owner: QWidget,
    picture: Callable[[int], Picture],
    pages: Callable[[int], Pages] | None,
    menu: QMenu,
) -> None:
    """`picture` and `pages` are of the branch under a node."""
    narrator, node = explorer.narrator, explorer.node
    sizes = menu.addMenu("Size of pictures")
    for paper in PAPERS:
        add_choice(
            sizes, paper.title, paper is explorer.paper, partial(explorer.choose, paper=paper)
        )
    has_branch = node and not explorer.fitted.is_leaf[node]
    for what, top in [("tree", 0), *([("branch", node)] if has_branch else [])]:
        menu.addSeparator()
        make = partial(picture, top)
        add_picture_actions(
            menu, owner, explorer.state, narrator.model.name, make, f"{what} picture"
        )
        if pages:
            save = partial(_save_pages, explorer, owner, pages(top))
            menu.addAction(f"Save the whole {what}, in pages…", save)
        menu.addAction(f"Copy {what} rules", partial(_copy_rules, explorer, top))


def _copy_rules(explorer: Explorer, top: int) -> None:
    QApplication.clipboard().setText(explorer.narrator.rules(top))


def _save_rows(explorer: Explorer, owner: QWidget) -> None:
    study, node, fitted, table = explorer.study, explorer.node, explorer.fitted, explorer.table
    assert study is not None

    def lines(progress: Progress) -> Iterator[Sequence[Cell]]:
        rows = study.rows_in(node)
        parts = category_column("part", [each.label for each in Part]).take(study.model.parts[rows])
        added = Table((parts, *fitted.leaf_columns(study.values.take(rows, axis=1))))
        return table_rows(beside(table.take(rows), added), progress)

    name = f"{explorer.model.name} {explorer.narrator.title(node).lower()}"
    save_table(owner, explorer.state, "Save the node's rows", name, lines)


def _keep_leaves(explorer: Explorer) -> None:
    model = explorer.model

    def change(project: Project, progress: Progress) -> Project:
        stem = f"{model.name} leaf"
        names = (stem, *(f"{stem} {count}" for count in range(2, len(project.table.names) + 3)))
        name = next(each for each in names if each not in project.table)
        return add_steps(project, [leaves_as_step(model, name)], progress)

    def done(project: Project) -> None:
        explorer.state.message.emit(
            f"The leaves are now the column {project.recipe[-1].writes[0]}.", False
        )

    explorer.state.edit_watched("Keep the leaves as a column", change, done=done)


def pop_up_node_menu(explorer: Explorer, owner: QWidget, at: QPoint, *own: Filler) -> None:
    """`own` add what belongs to the view."""
    menu, is_split = popup_menu(owner), not explorer.fitted.is_leaf[explorer.node]
    if explorer.is_own:
        menu.addAction("Name it…", explorer.naming_wanted.emit)
    if explorer.is_own and explorer.has_rows:
        menu.addAction("Prune here", explorer.prune_here).setEnabled(is_split)
        menu.addAction("Split on the best variable", explorer.split_on_best)
        menu.addAction("Grow the rest", explorer.grow_the_rest)
        menu.addAction("Start from a bare root", explorer.start_bare)
    menu.addSeparator()
    if explorer.study:
        menu.addAction("Save its rows…", partial(_save_rows, explorer, owner))
    if explorer.is_own:
        keep = menu.addAction("Keep the leaves as a column", partial(_keep_leaves, explorer))
        keep.setEnabled(explorer.fitted.step > 0)
    for fill in own:
        menu.addSeparator()
        fill(menu)
    menu.popup(at)

"""Making a report: its figures in a job, its pictures on the window's thread, its file in a job."""

from collections.abc import Collection
from dataclasses import replace
from itertools import starmap
from pathlib import Path

from PySide6.QtCore import QBuffer, QSize
from PySide6.QtGui import QImage

from analysis.core.document import Block, Document, Drawable, Image
from analysis.core.progress import Progress
from analysis.export.report.contents import ReportSection, compose
from analysis.families.tree.report import TreeDiagram
from analysis.models.protocol import Model
from analysis.project.project import Project
from gui.jobs import Lane
from gui.panes.export.pictures import plot_of, tree_pictures
from gui.state import State
from gui.widgets.documents import check_suffix, write_document

Drawn = tuple[str, QImage, QSize]


def _image(caption: str, image: QImage, size: QSize) -> Image:
    buffer = QBuffer()
    image.save(buffer, "PNG")  # type: ignore[call-overload]
    return Image(caption, bytes(buffer.data().data()), size.width(), size.height())


class ReportWriting:
    def __init__(self, state: State, project: Project, path: Path) -> None:
        self._state, self._project, self._path = state, project, path
        self._drawn: dict[Block, list[Drawn]] = {}

    def start(self, model: Model, sections: Collection[ReportSection], pictures: bool) -> None:
        project, path = self._project, self._path

        def work(progress: Progress) -> Document:
            check_suffix(path)
            return compose(project, model, sections, pictures, progress)

        self._state.run(f"Writing {path.name}", work, self._draw_next, Lane.LONG, is_work=True)

    def _draw(self, figure: Drawable) -> list[Drawn]:
        if isinstance(figure, TreeDiagram):
            pictures = tree_pictures(figure)
        else:
            plot = plot_of(figure, self._state, self._project.models)
            pictures = [(figure.caption, plot.picture())]
            plot.deleteLater()
        return [(caption, each.image(), each.size.toSize()) for caption, each in pictures]

    def _draw_next(self, document: Document) -> None:
        """One picture at a time, with the window's own events in between."""
        waiting = (each for each in document.blocks if isinstance(each, Drawable))
        figure = next((each for each in waiting if each not in self._drawn), None)
        if figure is None:
            self._save(document)
        else:
            self._drawn[figure] = self._draw(figure)
            title = f"Writing {self._path.name}"
            self._state.run(title, lambda _: document, self._draw_next, is_work=True)

    def _save(self, document: Document) -> None:
        drawn, path, state = self._drawn, self._path, self._state

        def work(_: Progress) -> None:
            blocks = list[Block]()
            for block in document.blocks:
                blocks += starmap(_image, drawn[block]) if isinstance(block, Drawable) else [block]
            write_document(replace(document, blocks=tuple(blocks)), path)

        state.write(path, work)

"""Making a report: its figures in a job, its pictures on the window's thread, its file in a job."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtCore import QSize
from PySide6.QtGui import QImage

from analysis.core.document import Block, Document, Drawable, Image
from analysis.core.progress import Progress
from analysis.export.report.contents import Written, compose
from analysis.families.tree.report import TreeDiagram
from analysis.project.project import Project
from gui.jobs import Job, Lane
from gui.panes.export.pictures import plot_of, tree_pictures
from gui.plots.pictures import as_png
from gui.state import State
from gui.widgets.documents import check_suffix, write_document

Drawn = tuple[str, QImage, QSize]


class ReportWriting:
    """It keeps what it has written and drawn, for as long as only the report itself changes."""

    def __init__(self, state: State, project: Project) -> None:
        self._state, self._models = state, project.models
        self._written: Written = {}
        self._images: dict[Block, list[Image]] = {}
        self.job: Job | None = None  # the one under way

    def _draw(self, figure: Drawable) -> list[Drawn]:
        if isinstance(figure, TreeDiagram):
            pictures = tree_pictures(figure)
        else:
            plot = plot_of(figure, self._state, self._models)
            pictures = [(figure.caption, plot.picture())]
            plot.deleteLater()
        return [(caption, each.image(), each.size.toSize()) for caption, each in pictures]

    def _make(
        self,
        project: Project,
        run: Callable[[Callable[[Progress], Document], Callable[[Document], None]], None],
        done: Callable[[Document], object],
    ) -> None:
        def draw_next(document: Document) -> None:
            """One picture at a time, with the window's own events in between."""
            waiting = (each for each in document.blocks if isinstance(each, Drawable))
            if (figure := next((x for x in waiting if x not in self._images), None)) is None:
                own = (self._images[x] if isinstance(x, Drawable) else [x] for x in document.blocks)
                done(replace(document, blocks=tuple(each for some in own for each in some)))
                return
            drawn = self._draw(figure)

            def encode(_: Progress) -> Document:
                images = [Image(text, as_png(x), s.width(), s.height()) for text, x, s in drawn]
                self._images[figure] = images
                return document

            run(encode, draw_next)

        run(partial(compose, project, written=self._written), draw_next)

    def preview(
        self, project: Project, done: Callable[[Document], object], failed: Callable[[str], None]
    ) -> None:
        def run(work: Callable[[Progress], Document], then: Callable[[Document], None]) -> None:
            self.job = self._state.run("Writing the report", work, then, Lane.LONG, failed=failed)

        self._make(project, run, done)

    def save(self, project: Project, path: Path) -> None:
        def run(work: Callable[[Progress], Document], then: Callable[[Document], None]) -> None:
            def checked(progress: Progress) -> Document:
                check_suffix(path)
                return work(progress)

            self._state.run(f"Writing {path.name}", checked, then, Lane.LONG, is_work=True)

        self._make(
            project, run, lambda x: self._state.write(path, lambda _: write_document(x, path))
        )

"""The sections of a report, and putting those that were chosen together."""

from collections.abc import Callable, Collection, Iterator
from datetime import date

from analysis.core.document import Block, Document, Drawable, Heading
from analysis.core.errors import InputError
from analysis.core.progress import Progress
from analysis.export.report import result_sections, setup_sections
from analysis.export.report.result_sections import Subject
from analysis.models.protocol import Model
from analysis.project.project import Project

Writer = Callable[[Subject, Progress], Iterator[Block]]


def _of_setup(write: Callable[[Project, Model], Iterator[Block]]) -> Writer:
    return lambda subject, _progress: write(subject.project, subject.model)


SECTIONS: dict[str, Writer] = {
    "Data": _of_setup(setup_sections.data),
    "Recipe": _of_setup(setup_sections.recipe),
    "Settings and seed": _of_setup(setup_sections.settings),
    "The model": result_sections.structure,
    "Results": result_sections.results,
    "Comparison": result_sections.against_others,
    "Importance": result_sections.importance,
    "Versions": _of_setup(setup_sections.versions),
}


def compose(
    project: Project, model: Model, sections: Collection[str], pictures: bool, progress: Progress
) -> Document:
    chosen, subject = [title for title in SECTIONS if title in sections], Subject(project, model)
    if not chosen:
        raise InputError("Choose at least one section for the report.")
    blocks: list[Block] = []
    for done, title in enumerate(chosen):
        written = SECTIONS[title](subject, progress.stage(done, len(chosen), title.lower()))
        if kept := [each for each in written if pictures or not isinstance(each, Drawable)]:
            blocks += [Heading(title), *kept]
    subtitle = f"{model.name} · {project.title_of(model)} · {date.today():%Y-%m-%d}"
    return Document(f"Predicting {model.roles.target}", subtitle, tuple(blocks))

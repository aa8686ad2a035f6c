"""The sections of a report, and putting those that were chosen together."""

from collections.abc import Callable, Collection, Iterator
from datetime import date
from enum import StrEnum

from analysis.core.document import Block, Document, Drawable, Heading
from analysis.core.errors import InputError
from analysis.core.progress import Progress
from analysis.export.report import result_sections, setup_sections
from analysis.export.report.new_data_section import new_data
from analysis.export.report.result_sections import Subject
from analysis.models.protocol import Model
from analysis.project.project import Project

Writer = Callable[[Subject, Progress], Iterator[Block]]


def _of_setup(write: Callable[[Project, Model], Iterator[Block]]) -> Writer:
    return lambda subject, _progress: write(subject.project, subject.model)


class ReportSection(StrEnum):
    DATA = "Data"
    RECIPE = "Recipe"
    SETTINGS = "Settings and seed"
    MODEL = "The model"
    RESULTS = "Results"
    COMPARISON = "Comparison"
    NEW_DATA = "New data"
    IMPORTANCE = "Importance"
    VERSIONS = "Versions"


SECTIONS: dict[ReportSection, Writer] = {
    ReportSection.DATA: _of_setup(setup_sections.data),
    ReportSection.RECIPE: _of_setup(setup_sections.recipe),
    ReportSection.SETTINGS: _of_setup(setup_sections.settings),
    ReportSection.MODEL: result_sections.structure,
    ReportSection.RESULTS: result_sections.results,
    ReportSection.COMPARISON: result_sections.against_others,
    ReportSection.NEW_DATA: new_data,
    ReportSection.IMPORTANCE: result_sections.importance,
    ReportSection.VERSIONS: _of_setup(setup_sections.versions),
}


def compose(
    project: Project,
    model: Model,
    sections: Collection[ReportSection],
    pictures: bool,
    progress: Progress,
) -> Document:
    chosen = [section for section in SECTIONS if section in sections]
    subject = Subject(project, model)
    if not chosen:
        raise InputError("Choose at least one section for the report.")
    blocks: list[Block] = []
    for done, section in enumerate(chosen):
        written = SECTIONS[section](subject, progress.stage(done, len(chosen), section.lower()))
        if kept := [each for each in written if pictures or not isinstance(each, Drawable)]:
            blocks += [Heading(section), *kept]
    subtitle = f"{model.name} · {project.title_of(model)} · {date.today():%Y-%m-%d}"
    return Document(f"Predicting {model.roles.target}", subtitle, tuple(blocks))

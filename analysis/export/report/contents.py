"""Putting a report's parts together."""

from collections.abc import Callable, Iterator, MutableMapping
from datetime import date

from analysis.core.document import (
    PAGE_WIDTH,
    Block,
    Document,
    Drawable,
    Heading,
    Image,
    Paragraph,
    Tabular,
)
from analysis.core.errors import InputError
from analysis.core.progress import Progress
from analysis.core.wording import listed
from analysis.export.report import result_sections, setup_sections
from analysis.export.report.new_data_section import new_data
from analysis.export.report.result_sections import Subject
from analysis.export.report.summary import summary
from analysis.models.protocol import Model
from analysis.project.project import Project
from analysis.project.report import ReportPart, ReportSection, Snapshot
from analysis.project.snapshots import outdating

Writer = Callable[[Subject, Progress], Iterator[Block]]
# By section and model's name. It holds for as long as nothing but the report changes.
Written = MutableMapping[tuple[ReportSection, str], list[Block]]
_TALLEST = 860  # of a picture, so that it has room on a page


def _of_setup(write: Callable[[Project, Model], Iterator[Block]]) -> Writer:
    return lambda subject, _progress: write(subject.project, subject.model)


_WRITERS: dict[ReportSection, Writer] = {
    ReportSection.SUMMARY: summary,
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


def model_of(project: Project, part: ReportPart) -> Model | None:
    name = part.model or project.selected
    return next((x for x in project.models if part.section and x.name == name), None)


def _snapshot(snapshot: Snapshot) -> Iterator[Block]:
    if snapshot.cells:
        yield Tabular(snapshot.cells[0], snapshot.cells[1:], snapshot.text_columns)
    else:
        width, height = snapshot.size
        scale = min(1, PAGE_WIDTH / width, _TALLEST / height)
        yield Image("", snapshot.png.tobytes(), round(width * scale), round(height * scale))
    if snapshot.remark:
        yield Paragraph(snapshot.remark, muted=True)


def compose(project: Project, progress: Progress, written: Written | None = None) -> Document:
    report, written = project.report, {} if written is None else written
    if not report.parts:
        raise InputError("The report is empty. Add a part to it.")
    models = list(dict.fromkeys(filter(None, (model_of(project, x) for x in report.parts))))
    subjects, blocks, warned = {x: Subject(project, x) for x in models}, list[Block](), set[str]()
    for done, part in enumerate(report.parts):
        section, model, title = part.section, model_of(project, part), part.title
        own = [Paragraph(each) for each in part.text.splitlines() if each.strip()]
        if (why := outdating(project, part)) and (part.snapshot or why not in warned):
            own.append(Paragraph(f"Out of date. {why}", muted=True))
            warned.add(why)
        made = list(_snapshot(part.snapshot)) if part.snapshot else []
        if section and model and model.source:
            if (key := (section, model.name)) not in written:
                stage = progress.stage(done, len(report.parts), section.lower())
                written[key] = list(_WRITERS[section](subjects[model], stage))
            made = [x for x in written[key] if report.pictures or not isinstance(x, Drawable)]
        made = [
            x for each in made for x in (each.that_fit() if isinstance(each, Tabular) else [each])
        ]
        if section and not title:
            is_shared = len(models) > 1 and section is not ReportSection.VERSIONS
            title = f"{section}: {model.name}" if model and is_shared else section
        if own or made or not section:
            blocks += [*([Heading(title, f"part-{done}")] if title else []), *own, *made]
    targets = listed(list(dict.fromkeys(each.roles.target for each in models)), 3)
    tables = listed(list(dict.fromkeys(map(project.title_of, models))), 2) or project.title
    about = filter(None, [listed([x.name for x in models], 4), tables, f"{date.today():%Y-%m-%d}"])
    usual = f"Predicting {targets}" if models else project.title
    return Document(report.title or usual, " · ".join(about), tuple(blocks))

"""Giving a project a file of new data, and taking that through one of its models."""

from collections.abc import Sequence
from dataclasses import replace

from analysis.core.notices import Notice
from analysis.core.progress import Progress
from analysis.core.wording import named
from analysis.data.differences import Differences, differences
from analysis.data.sources import Relabelling, TableFile, read_stamped
from analysis.data.table import ColumnType, Table
from analysis.evaluate.new_rows import NewRows, columns_read, new_rows, target_sources
from analysis.models.protocol import Model
from analysis.project.new_data import completion
from analysis.project.project import NewData, Project
from analysis.project.table_edits import with_labels


def expected_columns(project: Project, models: Sequence[Model]) -> dict[str, ColumnType]:
    """For reading new data. A stray word refuses the file only in a number that a model reads."""
    expected = {x.name: x.type for x in project.first_file.table.columns if x.coded}
    for model in models:
        source = model.source or project.source
        expected |= {name: source[name].type for name in columns_read(model) if name in source}
        expected |= model.inputs
    return expected


def new_differences(project: Project, model: Model | None, table: Table) -> Differences:
    """From the table that the model was fitted to."""
    return differences(model.source if model and model.source else project.source, table)


def with_new_data(project: Project, file: TableFile | None, labels: Relabelling) -> Project:
    """None takes it away. `labels` gives the earlier names of levels that have been renamed."""
    if file is None:
        return replace(project, new_data=None)
    file = replace(file, options=replace(file.options, expected={}))  # the models hold those
    return replace(project, new_data=NewData(file, labels))


def with_new_data_read_again(project: Project, progress: Progress) -> Project:
    """From its file as that is now, with the same settings and renamed levels."""
    if (new := project.new_data) is None or (path := new.file.path) is None:
        return project
    options = replace(new.file.options, expected=expected_columns(project, project.models))
    file = TableFile.of(path, options, read_stamped(path, options, progress))
    return with_new_data(project, file, new.labels)


def rows_for(project: Project, model: Model, new: NewData, progress: Progress) -> NewRows:
    joining, scoring = progress.stage(0, 2, ""), progress.stage(1, 2, "")
    table = with_labels(new.file.table, new.labels)
    table, notices = completion(project, table, columns_read(model), joining)
    for at, notice in enumerate(notices):
        of_target = target_sources(model).intersection(notice.columns) - model.inputs.keys()
        if not (of_target and notice.code == "joined"):
            continue
        text = (
            f"The target came from a join. {notice} If that file predates these rows, refresh it."
        )
        if notice.figures["unmatched"] == table.row_count:  # not a period with no claim at all
            table = Table(tuple(x for x in table.columns if x.name not in of_target))
            text = f"No new row has a match in the file that gave {named(sorted(of_target))}."
        notices[at] = Notice("target_joined", text, notice.columns, notice.figures)
    rows = new_rows(model, table, scoring)
    return replace(rows, notices=(*notices, *rows.notices))

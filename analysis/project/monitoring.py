"""Giving a project a file of new data, and taking that through one of its models."""

from collections.abc import Sequence
from dataclasses import replace

from analysis.combine.join import Join
from analysis.combine.summaries import Summarise
from analysis.core.notices import Notice
from analysis.core.progress import Progress
from analysis.core.weak_cache import weak_cache
from analysis.core.wording import named
from analysis.data.differences import Differences, differences
from analysis.data.sources import Relabelling, TableFile, read_again
from analysis.data.table import ColumnType, Kind, Table
from analysis.evaluate.new_rows import NewRows, columns_read, new_rows, target_sources
from analysis.models.protocol import Model
from analysis.prepare.conversion import as_category
from analysis.project.new_data import completion
from analysis.project.project import NewData, Project
from analysis.project.table_edits import assembled, with_labels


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
    old = model.source if model and model.source else project.source
    for name in (x.name for x in model.predictors if x.levels) if model else ():
        if all(name in each and each[name].kind is Kind.NUMBER for each in (old, table)):
            old, table = (each.with_column(as_category(each[name])) for each in (old, table))
    return differences(old, table)


def with_new_data(project: Project, file: TableFile | None, labels: Relabelling) -> Project:
    """None takes it away. `labels` gives the earlier names of levels that have been renamed."""
    if file is None:
        return replace(project, new_data=None)
    file = replace(file, options=replace(file.options, expected={}))  # the models hold those
    return replace(project, new_data=NewData(file, labels))


def with_new_data_read_again(
    project: Project, progress: Progress
) -> tuple[Project, tuple[str, ...]]:
    """If its file has changed, with the same settings and renamed levels. Also what is in doubt."""
    if (new := project.new_data) is None or not new.file.has_changed():
        return project, ()
    options = replace(new.file.options, expected=expected_columns(project, project.models))
    fresh = read_again(replace(new.file, options=options), new.file.path, progress)
    return with_new_data(project, fresh.file, new.labels), fresh.remarks


@weak_cache
def labelled(new: NewData) -> Table:
    """All models share it, and so what is worked out about it."""
    return with_labels(new.file.table, new.labels)


def _summarised(project: Project, table: Table, progress: Progress) -> Table:
    """Where the models are of groups, a file like the project's first is grouped as that was."""
    steps = [step for step in project.table_steps if isinstance(step, Join | Summarise)]
    while steps and not isinstance(steps[-1], Summarise):
        steps.pop()
    is_like = set(project.first_file.table.names) <= set(table.names)
    return assembled(table, steps, progress)[0] if is_like else table


def rows_for(project: Project, model: Model, new: NewData, progress: Progress) -> NewRows:
    joining, scoring = progress.stage(0, 2, ""), progress.stage(1, 2, "")
    table = _summarised(project, labelled(new), joining)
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

"""The section of a report on how the model does on the project's new data."""

from collections.abc import Iterator

import numpy as np

from analysis.core.document import Block, Paragraph, Tabular, limited
from analysis.core.errors import InputError
from analysis.core.notices import in_words
from analysis.core.progress import Progress
from analysis.core.wording import counted, percent, rounded
from analysis.evaluate.assessment import figures
from analysis.evaluate.drift import Leaves, Periods, date_columns, drift, periods
from analysis.evaluate.glossary import METRICS
from analysis.evaluate.new_rows import New, result_on
from analysis.evaluate.scoreboard import Measure
from analysis.export.report.figures import Bars
from analysis.export.report.result_sections import MOST_IMPORTANT, Subject
from analysis.project.monitoring import rows_for


def _periods(found: Periods, measure: Measure) -> Iterator[Block]:
    totals, ratio = found.experience, METRICS["actual_to_expected"]
    columns = (
        totals.labels,
        (f"{rows:,}" for rows in totals.rows),
        map(rounded, totals.actual),
        map(rounded, totals.expected),
        map(ratio.text, totals.ratio),
        map(measure.text, found.figures),
    )
    header = (totals.name, "Rows", "Actual", "Expected", ratio.title, measure.title)
    yield Tabular(header, list(zip(*columns, strict=True)))


def _leaves(leaves: Leaves) -> Iterator[Block]:
    rates = {f"Rate, {part.label.lower()}": rate for part, rate in leaves.rates.items()}
    rates |= {} if leaves.rate_now is None else {"Rate now": leaves.rate_now}
    shares = (map(percent, each) for each in (leaves.share_then, leaves.share_now))
    columns = (leaves.names, *shares, *(map(rounded, rate) for rate in rates.values()))
    yield Paragraph(f"Each leaf then and now. The rate: {leaves.unit}.")
    lines = [list(line) for line in zip(*columns, strict=True)]
    yield from limited(["Leaf", "Share then", "Share now", *rates], lines, "leaves")


def new_data(subject: Subject, progress: Progress) -> Iterator[Block]:
    project, model = subject.project, subject.model
    if (given := project.new_data) is None:
        return
    opening = f"{given.file.title} has {counted(given.file.table.row_count, 'row')}."
    try:
        new = rows_for(project, model, given, progress.stage(0, 2, ""))
    except InputError as error:
        yield Paragraph(f"{opening} {error}")
        return
    found = drift(model, subject.scored, new, progress.stage(1, 2, ""))
    yield Paragraph(f"{opening} {found.sentence}")
    if new.notices:
        yield Paragraph(in_words(new.notices), muted=True)
    measure = project.measure(model)
    if new.scored:
        then = figures(model, subject.assessment[subject.part])
        now = figures(model, result_on(model, new.scored, measure.power))
        lines = [[METRICS[x].title, *map(METRICS[x].text, (then[x], now[x]))] for x in now]
        yield Tabular(("Metric", model.part_label(subject.part), New.DATA.label), lines)
    shifts = (found.score, *found.predictors)
    names, indexes = [x.name for x in shifts], np.array([x.index for x in shifts])
    caption = "The population stability index, against the training rows."
    yield Bars(caption, names[:MOST_IMPORTANT], indexes[:MOST_IMPORTANT], "PSI")
    lines = [[x.name, x.reading, f"{x.index:.3f}", f"{x.limit:.3f}"] for x in shifts]
    yield from limited(["Column", "Reading", "PSI", "By chance, up to"], lines, "columns", 2)
    if new.scored and (dates := date_columns(model, new)):
        yield from _periods(periods(model, new.scored, dates[0], measure, found.code), measure)
    if found.leaves:
        yield from _leaves(found.leaves)

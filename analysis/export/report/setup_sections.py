"""The sections of a report that say how the model was made."""

import platform
from collections.abc import Iterator
from importlib.metadata import version

import numpy as np

from analysis import VERSION
from analysis.core.document import Block, Paragraph, Tabular
from analysis.core.notices import in_words
from analysis.core.settings import Structured
from analysis.core.wording import counted, listed, percent, quoted, rounded
from analysis.data.table import Column, Kind, date_text
from analysis.models.protocol import Model
from analysis.models.registry import family_of
from analysis.prepare.conversion import as_category
from analysis.prepare.partition import Part, SplitBy
from analysis.prepare.recipe import apply_recipe
from analysis.prepare.step import ColumnStep
from analysis.project.project import Project
from analysis.tuning.verdict import VERDICT

MOST_COLUMNS = MOST_STEPS = 100
LIBRARIES = ("numpy", "scipy", "numba", "statsmodels", "scikit-learn", "lightgbm")


def _summary(column: Column) -> str:
    column = as_category(column) if column.distinct_count == 2 else column
    present = column.values[~column.missing]
    if not len(present):
        return ""
    if column.coded:
        counts = np.bincount(present)
        commonest = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]
        shares = [
            f"{column.levels[at]} ({percent(counts[at] / len(present), 0)})" for at in commonest[:4]
        ]
        return ", ".join(shares) + (
            f" and {len(commonest) - 4:,} more" if len(commonest) > 4 else ""
        )
    if column.kind is Kind.DATE:
        return f"{date_text(present.min())} to {date_text(present.max())}"
    low, middle, high = map(rounded, np.quantile(present, [0, 0.5, 1], method="lower"))
    return f"{low} to {high}, median {middle}"


def _split(model: Model) -> str:
    split, counts = model.partition, np.bincount(model.parts, minlength=len(Part))
    held = [
        f"{counts[part]:,} for {use}"
        for part, use in ((Part.VALIDATION, "validation"), (Part.TEST, "the test"))
        if counts[part]
    ]
    if not held:
        return (
            f"All {counted(int(counts[Part.TRAIN]), 'usable row')} are for training, so there is "
            "no test figure."
        )
    column = quoted(split.column or "")
    how = {
        SplitBy.STRATIFIED: "at random, stratified by the target",
        SplitBy.RANDOM: "at random",
        SplitBy.TIME: f"by {column}, with the oldest to train",
        SplitBy.GROUP: f"at random, keeping each {column} together",
        SplitBy.COLUMN: f"by their value of {column}",
    }[split.by]
    return f"The rows are split {how}: {listed([f'{counts[Part.TRAIN]:,} for training', *held])}."


def _table_steps(project: Project) -> Iterator[Block]:
    steps, rows = project.table_steps, counted(project.first_file.table.row_count, "row")
    yield Paragraph(f"These steps made that table from the {rows} that were read.")
    lines = [(str(number), step.describe()) for number, step in enumerate(steps[:MOST_STEPS], 1)]
    yield Tabular(("Step", "What it does"), lines, 2)
    if len(steps) > MOST_STEPS:
        yield Paragraph(f"And {counted(len(steps) - MOST_STEPS, 'more step')}.", muted=True)


def data(project: Project, model: Model) -> Iterator[Block]:
    source, roles = model.data, model.roles
    size = f"{counted(source.row_count, 'row')} and {counted(len(source.columns), 'column')}"
    opening = f"{project.title_of(model)} has {size}."
    notes = (each.text for each in model.notices if each.code != VERDICT)
    yield Paragraph(in_words([opening, _split(model), *notes]))
    if source is project.source and project.table_steps:
        yield from _table_steps(project)
    table, rows = apply_recipe(model.recipe, source), np.flatnonzero(model.parts != Part.UNUSED)
    uses = {roles.target: "target", roles.weights: "weights", roles.exposure: "exposure"}
    names = [name for name in uses if name] + [each.name for each in model.predictors]
    columns = [table[name].take(rows) for name in names[:MOST_COLUMNS]]
    lines = [
        (c.name, uses.get(c.name, "predictor"), _summary(c), f"{c.missing_count:,}")
        for c in columns
    ]
    yield Tabular(("Column", "Role", "Values", "Missing"), lines, 3)
    if len(names) > MOST_COLUMNS:
        yield Paragraph(f"And {counted(len(names) - MOST_COLUMNS, 'more predictor')}.", muted=True)


def recipe(_project: Project, model: Model) -> Iterator[Block]:
    if not model.recipe:
        yield Paragraph("The model reads the columns as they are in the table.")
        return
    yield Paragraph(
        "These steps ran in order. Those that learn did so from the training rows only."
    )
    lines = [
        (
            str(number),
            f"{step.describe()}. {step.findings() if isinstance(step, ColumnStep) else ''}".strip(),
        )
        for number, step in enumerate(model.recipe, 1)
    ]
    yield Tabular(("Step", "What it does"), lines, 2)


def settings(_project: Project, model: Model) -> Iterator[Block]:
    family, classes = family_of(model.kind), bool(model.outcome.classes)
    lines = [("Model", family.title), ("Seed", str(model.partition.seed))]
    lines += [
        (each.label, each.in_words(model.settings[each.name]))
        for each in family.settings
        if each.for_classes in (None, classes) and each.applies(model.settings)
        if model.settings[each.name] or not isinstance(each, Structured)
    ]
    yield Tabular(("Setting", "Value"), lines, 2)


def versions(_project: Project, _model: Model) -> Iterator[Block]:
    used = [
        f"Python {platform.python_version()}",
        *(f"{name} {version(name)}" for name in LIBRARIES),
    ]
    yield Paragraph(
        f"Written by Leafwise {VERSION} on {platform.system()}, with {listed(used, len(used))}."
    )

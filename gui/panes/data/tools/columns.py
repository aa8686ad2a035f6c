"""Tools that add, rename, drop and choose columns."""

from analysis.data.table import Kind
from analysis.prepare.steps.columns import (
    AddDateParts,
    AddFormula,
    ChangeKind,
    DatePart,
    Drop,
    Rename,
)
from analysis.prepare.steps.selection import KeepBest
from gui.panes.data.form import Form, Subject
from gui.panes.data.formula_fields import formula_field
from gui.panes.data.tools.tool import Steps, Takes, Tool


def _formula(form: Form, subject: Subject) -> Steps:
    formula = formula_field(form, subject.table, subject.was("formula", ""))
    help_ = "The name of a column that the formula uses replaces that column."
    name = form.text("Name", subject.was("name", ""), help_, "the formula itself")
    return lambda: [AddFormula(formula(), name())]


def _kind(form: Form, subject: Subject) -> Steps:
    kinds = {kind: kind.value for kind in Kind if kind is not Kind.DATE}
    help_ = "A category has levels. Text is kept, but predicts nothing."
    kind = form.choice("New kind", kinds, subject.was("kind", Kind.CATEGORY), help_)
    return lambda: [ChangeKind(name, kind()) for name in subject.columns]


def _rename(form: Form, subject: Subject) -> Steps:
    help_ = "Files to be scored keep the old name."
    name = form.text("New name", subject.was("name", ""), help_, subject.columns[0])
    return lambda: [Rename(subject.columns[0], name() or subject.columns[0])]


def _date_parts(form: Form, subject: Subject) -> Steps:
    chosen = subject.was("parts", AddDateParts.parts)
    help_ = "As a number. Weekdays run from 1 for Monday to 7."
    flags = {part: form.flag(part.capitalize(), part in chosen, help_) for part in DatePart}
    return lambda: [
        AddDateParts(name, tuple(part for part, ticked in flags.items() if ticked()))
        for name in subject.columns
    ]


def _best(form: Form, subject: Subject) -> Steps:
    usual = subject.was("count", KeepBest.count)
    count = form.number("Predictors to keep (K)", usual, (1, 5000), "The rest are passed over.")
    scope = form.scope(subject, narrow=True)
    return lambda: [KeepBest(int(count()), only_for=scope())]


TOOLS = (
    Tool(
        "Formula",
        "A new column, worked out row by row from the others.",
        (AddFormula,),
        _formula,
        takes=Takes.NONE,
    ),
    Tool("Change kind", "Take numbers as levels, or levels as numbers.", (ChangeKind,), _kind),
    Tool("Rename", "Its role and the models follow it.", (Rename,), _rename, takes=Takes.ONE),
    Tool(
        "Drop",
        "Takes columns out of the table. To leave one out of models only, set its role to ignored.",
        (Drop,),
        lambda _, subject: lambda: [Drop(subject.columns)],
    ),
    Tool(
        "Date parts",
        "A column for each part of a date.",
        (AddDateParts,),
        _date_parts,
        (Kind.DATE,),
    ),
    Tool(
        "Keep the best predictors",
        "Ranks each predictor alone by its p-value against the target, in the training rows.",
        (KeepBest,),
        _best,
        takes=Takes.NONE,
    ),
)

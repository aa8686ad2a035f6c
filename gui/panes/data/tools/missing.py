"""Tools that declare and fill missing values."""

from collections.abc import Sequence

from analysis.core.typed_numbers import exact_list, number_text
from analysis.data.table import Kind
from analysis.prepare.step import Step
from analysis.prepare.steps.missing import Average, DeclareMissing, FillWith, Impute, MarkMissing
from analysis.prepare.values import training_counts
from gui.panes.data.form import Form, Subject
from gui.panes.data.tools.levels import among, pooled_counts
from gui.panes.data.tools.tool import Steps, Tool

CONSTANT, OWN_LEVEL = "constant", "level"
FILLS = {
    Average.MEDIAN: "the median",
    Average.MEAN: "the mean",
    Average.MOST_FREQUENT: "the most frequent value",
    CONSTANT: "a constant",
    OWN_LEVEL: "a level of its own",
}


def _typed(subject: Subject, name: str, text: str) -> str:
    return number_text(text) if subject.table[name].kind is Kind.NUMBER else text


def _declare(form: Form, subject: Subject) -> Steps:
    counts, old = pooled_counts(subject), subject.was("codes", ())
    unlisted = "; ".join(code for code in old if code not in counts)
    help_ = "Values that the list lacks, parted by semicolons."

    def read(text: str) -> list[str]:
        if all(subject.table[name].kind is Kind.NUMBER for name in subject.columns):
            return exact_list(text)
        return [label.strip() for label in text.split(";") if label.strip()]  # it may hold commas

    others = form.items("Other values", unlisted, help_, "-999; 99", read)
    ticked = form.ticks("Values that mean missing", counts, old)

    def codes(name: str) -> tuple[str, ...]:
        typed = (_typed(subject, name, each) for each in others())
        return (*among(subject, name, ticked()), *typed)

    def steps() -> Sequence[Step]:
        found = [DeclareMissing(name, codes(name)) for name in subject.columns]
        return [step for step in found if step.codes] or found

    return steps


def _impute(form: Form, subject: Subject) -> Steps:
    coded = [subject.table[name].coded for name in subject.columns]
    unfit = (Average.MEDIAN, Average.MEAN) if all(coded) else (OWN_LEVEL,)
    options = {way: text for way, text in FILLS.items() if way not in unfit}
    filled = isinstance(subject.old, FillWith)
    usual = CONSTANT if filled else subject.was("average", next(iter(options)))
    help_ = (
        "Learned from the training rows. A category has no mean, so it gets its commonest level."
    )
    way = form.choice("Fill with", options, usual, help_)
    constant = subject.was("value", "") if filled else ""
    value = form.text("Value", constant, "A number, a level, or a date such as 2024-03-31.")
    form.show_last_when(lambda: way() == CONSTANT)
    help_ = "A column of 0 and 1 that says where the value was missing."
    marks = form.flag("Add an indicator too", False, help_)

    def fill(name: str) -> Step:
        if way() == OWN_LEVEL:
            return FillWith(name)
        if way() == CONSTANT:
            return FillWith(name, _typed(subject, name, value()))
        return Impute(name, Average.MOST_FREQUENT if subject.table[name].coded else Average(way()))

    return lambda: [
        *(MarkMissing(name) for name in subject.columns if marks()),
        *map(fill, subject.columns),
    ]


TOOLS = (
    Tool(
        "Declare missing codes",
        "Takes values such as 0, -999 or “unknown” as missing.",
        (DeclareMissing,),
        _declare,
        summarise=training_counts,
    ),
    Tool("Impute", "Fills the missing values, in new rows too.", (Impute, FillWith), _impute),
    Tool(
        "Missing indicator",
        "A column of 0 and 1 that says where the value is missing.",
        (MarkMissing,),
        lambda _, subject: lambda: [MarkMissing(name) for name in subject.columns],
    ),
)

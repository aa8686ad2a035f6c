"""Tools for the levels of categories. Their lists count the training rows."""

from collections.abc import Sequence
from functools import partial

from analysis.core.errors import InputError
from analysis.data.table import Kind
from analysis.prepare.step import Step
from analysis.prepare.steps.columns import OrderLevels, SetBase
from analysis.prepare.steps.computed import LABELS
from analysis.prepare.steps.levels import Fuse, MergeLevels, OneHot, Ordinal, PoolRare
from analysis.prepare.values import MOST_LISTED, pooled, training_counts
from gui.panes.data.form import Form, Subject
from gui.panes.data.tools.tool import Steps, Tool


def pooled_counts(subject: Subject) -> dict[str, int]:
    return pooled(subject.summary.values())


def among(subject: Subject, name: str, values: Sequence[str]) -> tuple[str, ...]:
    return tuple(value for value in values if value in subject.summary[name])


def _require_all_listed(subject: Subject) -> None:
    if len(pooled_counts(subject)) >= MOST_LISTED:
        raise InputError(
            f"This step takes fewer than {MOST_LISTED:,} levels. Pool rare ones first."
        )


def _merge(form: Form, subject: Subject) -> Steps:
    help_ = "It may be the name of another level. With one level ticked, this renames it."
    name = form.text("New name", subject.was("name", ""), help_, "the levels, joined")
    ticked = form.ticks("Levels", pooled_counts(subject), subject.was("levels", ()))

    def steps() -> Sequence[Step]:
        own = {column: among(subject, column, ticked()) for column in subject.columns}
        merged = name() or (" + ".join(ticked()) if len(own) > 1 < len(ticked()) else "")
        found = [MergeLevels(column, levels, merged) for column, levels in own.items() if levels]
        return found or [MergeLevels(subject.columns[0], ())]

    return steps


def _pool(form: Form, subject: Subject) -> Steps:
    help_ = "A level is rare if it has less than this share of the training rows."
    usual = 100 * subject.was("share", PoolRare.share)
    share = form.number("Rarer than (%)", usual, (0.01, 50), help_, 2)
    name = form.text(
        "Pool's name", subject.was("name", PoolRare.name), "Unseen levels join it too."
    )
    return lambda: [PoolRare(column, share() / 100, name()) for column in subject.columns]


def _order(form: Form, subject: Subject) -> Steps:
    _require_all_listed(subject)
    order = form.order("Levels, lowest first", pooled_counts(subject), subject.was("levels", ()))
    return lambda: [OrderLevels(name, among(subject, name, order())) for name in subject.columns]


def _fuse(form: Form, subject: Subject) -> Steps:
    name = form.text("Name", subject.was("name", ""), "Of the new column.", "their names, joined")
    help_ = "They overlap with the new column, so a regression could not tell them apart."
    keep = form.flag("Keep the original columns", subject.was("keep", False), help_)
    return lambda: [Fuse(subject.columns, name(), keep())]


def _base(form: Form, subject: Subject) -> Steps:
    shared = [
        x for x in pooled_counts(subject) if all(x in own for own in subject.summary.values())
    ]
    options = {None: "the first level"} | {level: level for level in shared}
    help_ = "A regression compares the other levels with it."
    level = form.choice("Base level", options, subject.was("level", None), help_)

    def first(name: str) -> str | None:
        """Named, so that a level which only held-out rows have is never the base."""
        return next((x for x, count in subject.summary[name].items() if count), None)

    return lambda: [SetBase(name, level() or first(name)) for name in subject.columns]


def _one_hot(form: Form, subject: Subject) -> Steps:
    _require_all_listed(subject)
    counts = pooled_counts(subject)
    help_ = "Keep it if you only want a flag for some of its levels."
    keep = form.flag("Keep the original columns", subject.was("keep", False), help_)
    trained = [level for level, count in counts.items() if count]
    ticked = form.ticks("Levels", counts, subject.was("levels", trained))

    def step(name: str) -> Step:
        levels = among(subject, name, ticked())
        known = tuple(x for x, count in subject.summary[name].items() if count and x not in levels)
        return OneHot(name, levels, keep(), known)

    return lambda: [step(name) for name in subject.columns]


def _ordinal(form: Form, subject: Subject) -> Steps:
    _require_all_listed(subject)
    order = form.order("Levels, lowest first", pooled_counts(subject), subject.was("levels", ()))
    return lambda: [Ordinal(name, order()) for name in subject.columns]


_COUNTABLE = (*LABELS, Kind.NUMBER)
_listing_tool = partial(Tool, kinds=LABELS, summarise=training_counts)
TOOLS = (
    _listing_tool(
        "Merge levels", "Makes several levels one, or renames one.", (MergeLevels,), _merge
    ),
    Tool(
        "Pool rare levels",
        "Gathers the levels that few training rows have into one.",
        (PoolRare,),
        _pool,
        LABELS,
    ),
    _listing_tool(
        "Order levels",
        "Drag the levels into order. A tree's splits then keep to it.",
        (OrderLevels,),
        _order,
    ),
    Tool(
        "Fuse columns",
        "One category, with a level for each combination.",
        (Fuse,),
        _fuse,
        _COUNTABLE,
    ),
    _listing_tool(
        "Set the base level",
        "Makes the columns categories, if they are not, and sets their base.",
        (SetBase,),
        _base,
        kinds=_COUNTABLE,
    ),
    _listing_tool(
        "One-hot coding", "A column of 0 and 1 for each ticked level.", (OneHot,), _one_hot
    ),
    _listing_tool(
        "Ordinal coding",
        "Replaces the levels with 1, 2, 3… in the order that you give.",
        (Ordinal,),
        _ordinal,
    ),
)

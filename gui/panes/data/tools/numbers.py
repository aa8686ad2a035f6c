"""Tools that transform, bin and combine numbers."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

from analysis.core.errors import InputError
from analysis.core.typed_numbers import exact_list
from analysis.core.wording import exact
from analysis.prepare.step import Step
from analysis.prepare.steps.columns import AddLog, AddPower, AddRoot
from analysis.prepare.steps.multivariate import KeepClusters, KeepComponents
from analysis.prepare.steps.multivariate.clusters import MOST_CLUSTERS
from analysis.prepare.steps.scales import MOST_BINS, Bin, Binning, Cut, Smooth, Spacing, Standardise
from gui.panes.data.form import Form, Subject
from gui.panes.data.tools.tool import NUMBERS, Steps, Tool

SCALING_HELP = "So that columns in large units do not outweigh the others."


def _each(make: Callable[[str], Step], _form: Form, subject: Subject) -> Steps:
    return lambda: [make(name) for name in subject.columns]


def _log(form: Form, subject: Subject) -> Steps:
    help_ = "Add 1 to take the log of counts that have zeros."
    shift = form.number("Add first", subject.was("shift", 0.0), (-1e9, 1e9), help_, 3)
    return lambda: [AddLog(name, shift()) for name in subject.columns]


def _power(form: Form, subject: Subject) -> Steps:
    help_ = "2 is the square, and −1 the reciprocal."
    exponent = form.number("Exponent", subject.was("exponent", 2.0), (-20, 20), help_, 3)
    return lambda: [AddPower(name, exponent()) for name in subject.columns]


def _bins(make: type[Binning], form: Form, subject: Subject) -> Steps:
    help_ = "Tied values can leave fewer."
    bins = form.number("Bins", subject.was("bins", Binning.bins), (2, MOST_BINS), help_)
    spacings = {Spacing.COUNT: "equal count", Spacing.WIDTH: "equal width"}
    help_ = "Edges at the training rows' quantiles, or evenly over their range."
    spacing = form.choice("Of", spacings, subject.was("spacing", Spacing.COUNT), help_)
    return lambda: [make(name, int(bins()), spacing()) for name in subject.columns]


def _cut(form: Form, subject: Subject) -> Steps:
    given = "; ".join(map(exact, subject.was("edges", ())))
    help_ = "Parted by semicolons, commas or spaces. Each band includes its upper edge."
    edges = form.items("Edges", given, help_, "25; 40; 65", exact_list)
    return lambda: [Cut(name, tuple(map(float, edges()))) for name in subject.columns]


def _components(form: Form, subject: Subject) -> Steps:
    names = subject.was("names", ())
    scaled = form.flag("Scale the columns", subject.was("scaled", True), SCALING_HELP)
    count = form.number("Components", len(names), (1, len(names)), "How many are kept.")

    def steps() -> Sequence[Step]:
        if count() > len(subject.columns):
            raise InputError("Tick at least as many columns as there are components.")
        return [KeepComponents(subject.columns, scaled=scaled(), names=names[: int(count())])]

    return steps


def _clusters(form: Form, subject: Subject) -> Steps:
    old = subject.old
    assert isinstance(old, KeepClusters)
    scaled = form.flag("Scale the columns", old.scaled, SCALING_HELP)
    count = form.number("Clusters", old.count, (1, MOST_CLUSTERS), "Explore shows the elbow.")
    return lambda: [replace(old, columns=subject.columns, scaled=scaled(), count=int(count()))]


_tool = partial(Tool, kinds=NUMBERS)
TOOLS = (
    _tool("Log", "A new column with the natural logarithm.", (AddLog,), _log),
    _tool("Square root", "A new column with the square root.", (AddRoot,), partial(_each, AddRoot)),
    _tool("Power", "A new column with the values raised to a power.", (AddPower,), _power),
    _tool(
        "Standardise",
        "Subtracts the training rows' mean and divides by their standard deviation.",
        (Standardise,),
        partial(_each, Standardise),
    ),
    _tool(
        "Bin",
        "A new ordered category, with edges from the training rows.",
        (Bin,),
        partial(_bins, Bin),
    ),
    _tool(
        "Cut at my own edges", "A new ordered category, with the edges that you give.", (Cut,), _cut
    ),
    _tool(
        "Smooth by bin means",
        "Replaces each value with the training rows' mean in its bin.",
        (Smooth,),
        partial(_bins, Smooth),
    ),
)
# These are added in the Explore pane, beside their plots.
EDIT_ONLY = (
    _tool(
        "Principal components",
        "Scores on components of the training rows.",
        (KeepComponents,),
        _components,
    ),
    _tool(
        "Clusters",
        "Each row's cluster, as learned from the training rows.",
        (KeepClusters,),
        _clusters,
    ),
)

"""Tools that filter and resample rows, and deal with outliers."""

from collections.abc import Callable, Sequence

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QSlider

from analysis.core.errors import InputError
from analysis.core.wording import exact
from analysis.prepare.step import Step, TrainingSet
from analysis.prepare.steps.outliers import Box, CapOutliers, RemoveOutliers, box_of, fences_text
from analysis.prepare.steps.rows import DropDuplicates, FilterRows, Resample, Sampling
from gui.panes.data.form import Form, Subject
from gui.panes.data.formula_fields import condition_field
from gui.panes.data.tools.tool import NUMBERS, Steps, Takes, Tool
from gui.plots.prepare.fences import FencePlot
from gui.widgets.basic import column, described, label, panel, row

NOTCHES = 10  # of the slider, per IQR
MOST_MULTIPLIER = 10


def _filter(form: Form, subject: Subject) -> Steps:
    actions = {False: "Remove the rows that meet it", True: "Keep only the rows that meet it"}
    help_ = "A row whose condition is missing does not meet it."
    keep = form.choice("Action", actions, subject.was("keep", False), help_)
    first = next(iter(subject.columns), None)
    condition = condition_field(form, subject.table, subject.was("condition", ""), first)
    scope = form.scope(subject)
    return lambda: [FilterRows(condition(), keep(), only_for=scope())]


def _duplicates(form: Form, subject: Subject) -> Steps:
    scope = form.scope(subject)
    return lambda: [DropDuplicates(subject.columns, only_for=scope())]


def _boxes(training: TrainingSet, names: Sequence[str]) -> dict[str, Box | None]:
    return {name: box_of(training, name) for name in names}


def _multiplier(form: Form, subject: Subject) -> Callable[[], float]:
    """A slider over the box plot. Dragging a fence in the plot moves it too."""
    names = {name: name for name in subject.columns}
    shown = form.choice("Plot", names, subject.columns[0], "The multiplier holds for them all.")
    form.show_last_when(lambda: len(names) > 1)
    help_ = "The fences lie so many interquartile ranges beyond the quartiles."
    slider = described(QSlider(Qt.Orientation.Horizontal), "Multiplier", help_)
    slider.setPageStep(NOTCHES // 2)
    slider.setRange(0, MOST_MULTIPLIER * NOTCHES)
    slider.setValue(round(NOTCHES * form.recalled("Multiplier", subject.was("multiplier", 1.5))))
    plot, reading, fences = FencePlot(form.state), label(), label(look="muted", wrap=True)
    reading.setMinimumWidth(reading.fontMetrics().horizontalAdvance("0.0 × IQR "))

    def multiplier() -> float:
        return slider.value() / NOTCHES

    def draw() -> None:
        box = subject.summary[shown()]
        plot.show_box(box, multiplier())
        reading.setText(f"{exact(multiplier())} × IQR")
        fences.setText(fences_text(box.name, box.fences(multiplier())) if box else "")

    def drag(x: float, _y: float) -> None:
        if plot.box:
            slider.setValue(round(NOTCHES * min(plot.box.multiplier_at(x), MOST_MULTIPLIER)))

    slider.valueChanged.connect(lambda _: form.store("Multiplier", multiplier()))
    plot.dragged.connect(drag)
    plot.stepped.connect(lambda step: slider.setValue(slider.value() + step))
    form.edited.connect(draw)
    form.add_large(panel(column(row(label("Multiplier"), (slider, 1), reading), (plot, 1), fences)))
    draw()
    return multiplier


def _outliers(form: Form, subject: Subject) -> Steps:
    actions = {False: "Remove their training rows", True: "Cap them at the fences"}
    help_ = "Removal leaves held-out rows alone. A cap also holds for held-out and new rows."
    caps = form.choice("Action", actions, isinstance(subject.old, CapOutliers), help_)
    scope = form.scope(subject)
    form.show_last_when(lambda: not caps())
    multiplier = _multiplier(form, subject)

    def steps() -> Sequence[Step]:
        if caps():
            return [CapOutliers(name, multiplier()) for name in subject.columns]
        return [RemoveOutliers(subject.columns, multiplier(), only_for=scope())]

    return steps


def _resample(form: Form, subject: Subject) -> Steps:
    ways = {
        Sampling.UNDER: "Under-sample the larger classes",
        Sampling.OVER: "Over-sample the smaller classes",
    }
    help_ = "Under-sampling leaves rows out at random. Over-sampling repeats rows at random."
    way = form.choice("Method", ways, subject.was("sampling", Sampling.UNDER), help_)
    help_ = "The most rows that a class may have for each row of another. 1 makes them equal."
    ratio = form.number("Ratio", subject.was("ratio", 1.0), (1, 1000), help_, 1)
    target = subject.was("only_for", None) or subject.project.choices.target

    def steps() -> Sequence[Step]:
        if target is None:
            raise InputError("Choose the target whose classes you want to balance.")
        return [Resample(way(), ratio(), only_for=target)]

    return steps


TOOLS = (
    Tool(
        "Filter rows",
        "Leaves rows out of training and testing. Scoring still gives every row a prediction.",
        (FilterRows,),
        _filter,
        takes=Takes.NONE,
    ),
    Tool(
        "Drop duplicates",
        "Of rows that are equal in the ticked columns, the first stays.",
        (DropDuplicates,),
        _duplicates,
        whole_rows=True,
    ),
    Tool(
        "Outliers",
        "Values beyond fences that are set by the training rows' quartiles.",
        (RemoveOutliers, CapOutliers),
        _outliers,
        NUMBERS,
        summarise=_boxes,
    ),
    Tool(
        "Balance the classes",
        "Resamples training rows only. Probabilities are corrected back to the true shares.",
        (Resample,),
        _resample,
        takes=Takes.NONE,
    ),
)

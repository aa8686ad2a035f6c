"""Actual against expected: its plot, and the plot with its table, which two panes show."""

from collections.abc import Callable

from PySide6.QtWidgets import QBoxLayout

from analysis.core.wording import counted, rounded
from analysis.data.table import Column
from analysis.evaluate.experience import Experience, experience
from analysis.evaluate.new_rows import New, Rows
from analysis.models.protocol import Model
from gui import theme
from gui.plots.rates import RatesPlot
from gui.plots.regression.base import StillPlot
from gui.widgets.basic import column, panel
from gui.widgets.grid import Field, Grid, numbers, texts, whole
from gui.widgets.view import Section
from gui.workbench import Workbench


class ExperiencePlot(StillPlot, RatesPlot):
    def show_experience(self, experience: Experience) -> None:
        self.experience = experience
        self.redraw()

    def draw(self) -> None:
        found = self.experience
        actual, expected = found.per_unit(found.actual), found.per_unit(found.expected)
        self.title_axes(found.name, found.unit)
        self.name_axis("bottom", found.labels)
        self.frame_bands((actual, expected), found.interval, found.volume, found.volume_name)
        self.draw_interval(found.interval, theme.series(1))
        self.draw_rates(actual, found.joined, theme.series(1), "Actual, with 95% interval")
        self.draw_rates(expected, found.joined, theme.series(0), "Expected", "d")
        self.place_legend(right=False, columns=2)

    def tip_at(self, x: float, y: float) -> str:
        found, at = self.experience, round(x)
        if at not in range(len(found.labels)):
            return ""
        rates = (found.per_unit(found.actual), *found.interval)
        rate, low, high = (rounded(each[at]) for each in rates)
        return (
            f"{found.labels[at]}: {counted(int(found.rows[at]), 'row')}\n"
            f"{found.unit}: {rate} (95%: {low} to {high})\n"
            f"Actual {rounded(found.actual[at])} / expected {rounded(found.expected[at])} = "
            f"{rounded(found.ratio[at], 3)}"
        )


def experience_fields(found: Experience, counted_class: str) -> list[Field]:
    expected = "The total of the model's predictions."
    return [
        texts(found.name, found.labels),
        numbers("Rows", found.rows, whole),
        *([numbers(found.volume_name, found.volume)] if found.volume_name else []),
        numbers("Actual", found.actual, subtitle=counted_class, help="The band's total."),
        numbers("Expected", found.expected, subtitle=counted_class, help=expected),
        numbers("A / E", found.ratio, "{:.3f}".format, help="Above 1, the model is too low."),
    ]


def experience_for(
    bench: Workbench, model: Model, part: Rows, by: Column | None, code: int = 0
) -> Experience | None:
    """None while a job works it out."""
    if not (scored := bench.scored_on(model, part)):
        return None
    return bench.derived(
        "lift" if by is None else "actual against expected",
        model,
        (model.fitted, by, scored, code),
        lambda _: experience(model, scored, by, code),
    )


class ExperienceByColumn(Section):
    """Its owner places the picker `by`. `box` lays out the plot and the table."""

    def __init__(self, bench: Workbench, box: Callable[..., QBoxLayout]) -> None:
        super().__init__(bench)
        self.by = self.picker("By column", "Any column, also one that the model does not use", 20)
        self.plot = ExperiencePlot(self.state, "Actual against expected")
        self.grid = Grid(self.state, "Actual and expected totals")
        self._both = panel(box((self.plot, 6), (self.grid, 5)))
        self.setLayout(column(self._both))

    def show_part(self, model: Model, part: Rows, usual: str | None, code: int = 0) -> None:
        """`usual` is the column to begin with, or None for the prediction."""
        new, classes = self.bench.tested(model) if part is New.DATA else None, model.outcome.classes
        table = new.table if new else self.bench.project.table_of(model)
        names = [name for name in table.names if name != model.roles.target]
        options = [(None, "The prediction"), *zip(names, names, strict=True)]
        by = self.by.choice(options, usual if usual in names else None)
        found = experience_for(self.bench, model, part, None if by is None else table[by], code)
        self._both.setVisible(found is not None)
        if found is not None and self.is_new("experience", found):
            self.plot.show_experience(found)
            self.grid.fill(
                experience_fields(found, classes[code] if classes else ""), len(found.labels)
            )

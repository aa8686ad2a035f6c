"""Actual against expected: its plot and its table."""

from analysis.core.wording import counted, rounded
from analysis.evaluate.experience import Experience
from gui import theme
from gui.plots.rates import RatesPlot
from gui.plots.regression.base import StillPlot
from gui.widgets.grid import Field, numbers, texts, whole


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


def experience_fields(found: Experience, counted_class: str = "") -> list[Field]:
    expected = "The total of the model's predictions."
    return [
        texts(found.name, found.labels),
        numbers("Rows", found.rows, whole),
        *([numbers(found.volume_name, found.volume)] if found.volume_name else []),
        numbers("Actual", found.actual, subtitle=counted_class, help="The band's total."),
        numbers("Expected", found.expected, subtitle=counted_class, help=expected),
        numbers("A / E", found.ratio, "{:.3f}".format, help="Above 1, the model is too low."),
    ]

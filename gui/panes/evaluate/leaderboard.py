"""Every model of one target, with its figures side by side."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from analysis.evaluate.assessment import Result, figures
from analysis.evaluate.comparison import Comparison
from analysis.evaluate.glossary import METRICS
from analysis.evaluate.measures import loss_sign
from analysis.models.baseline import BASELINE
from analysis.models.protocol import Model
from gui import theme
from gui.panes.evaluate.figures import HINT, ExplainedGrid, Figure
from gui.state import State
from gui.widgets.grid import Field, numbers, texts

CROSS_VALIDATED = "Cross-validated"


@dataclass(frozen=True)
class Entry:
    model: Model
    results: dict[str, Result]  # by the column's title
    remark: str = ""
    comparable: bool = True


def _p_value(value: float) -> str:
    return "<0.0001" if value < 0.0001 else f"{value:.4f}"


class Leaderboard(ExplainedGrid):
    def __init__(self, state: State) -> None:
        super().__init__(state, "Leaderboard")
        self.names: list[str] = []

    def show_entries(
        self,
        entries: Sequence[Entry],
        columns: Sequence[str],
        metric: str,
        part: str,
        comparison: Comparison,
    ) -> None:
        """The best comes first: by cross-validation, or else by the column `part`."""
        about = METRICS[metric]

        def value(entry: Entry, title: str) -> float:
            result = entry.results.get(title)
            return figures(entry.model, result).get(metric, math.nan) if result else math.nan

        def rank(entry: Entry) -> tuple[object, ...]:
            values = (value(entry, title) for title in (CROSS_VALIDATED, part))
            sign = loss_sign(metric)
            return not entry.comparable, *(math.inf if math.isnan(v) else sign * v for v in values)

        def figure_at(row: int, at: int) -> Figure | None:
            result = entries[row].results.get(columns[at - 1]) if 1 <= at <= len(columns) else None
            known = result and not math.isnan(value(entries[row], columns[at - 1]))
            return (entries[row].model, result, metric) if result and known else None

        entries = sorted(entries, key=rank)
        self.figure_at, self.names = figure_at, [entry.model.name for entry in entries]
        fields = [texts("Model", self.names)]
        for title in columns:
            values = [value(entry, title) for entry in entries]
            fields.append(numbers(title, values, about.text, help=about.help, tips=lambda _: HINT))
        baselines = (e for e in entries if e.model.kind == BASELINE.kind and e.comparable)
        base = next((value(entry, part) for entry in baselines), math.nan)
        leads = [value(e, part) - base if e.comparable else math.nan for e in entries]
        rows = part.lower().replace("train", "training")
        lead = f"On the {rows} rows: the model's figure less the baseline's."
        fields.append(
            numbers("Against baseline", leads, lambda v: "+" * (v > 0) + about.text(v), help=lead)
        )
        fields += self._comparison_fields(comparison, rows)
        if any(remarks := [entry.remark for entry in entries]):
            fields.append(texts("Note", remarks, color=lambda _: theme.colors().warning))
        self.fill(fields, len(entries))
        self.fit_height(7)

    def _comparison_fields(self, comparison: Comparison, part: str) -> list[Field]:
        fields, names = [], self.names
        if comparison.aucs:
            known = {
                name: (auc.value, *auc.interval(0, 1)) for name, auc in comparison.aucs.items()
            }
            cells = [
                "{:.5f} ({:.5f} to {:.5f})".format(*known[name])
                if math.isfinite(sum(known.get(name, [math.nan])))
                else ""
                for name in names
            ]
            about = f"The AUC on the {part} rows, with DeLong's 95% interval."
            fields.append(Field("AUC (95% interval)", cells.__getitem__, str, about))
        if differences := comparison.differences:
            p = [differences[name].p_value if name in differences else math.nan for name in names]
            about = (
                f"DeLong's paired test of its AUC against the selected model's, on the {part} rows."
            )
            fields.append(numbers("p", p, _p_value, help=about))
        if comparison.ginis:
            about = f"Twice the area between the Lorenz curve and the diagonal, on the {part} rows."
            ginis = [comparison.ginis.get(name, math.nan) for name in names]
            fields.append(numbers("Gini", ginis, "{:z.3f}".format, help=about))
        return fields

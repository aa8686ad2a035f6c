"""Every model of one target, with its figures side by side."""

import math
from collections.abc import Sequence

from analysis.core.wording import p_text
from analysis.evaluate.assessment import NumberResult
from analysis.evaluate.comparison import Comparison
from analysis.evaluate.glossary import METRICS
from analysis.evaluate.scoreboard import Scoreboard
from analysis.models.registry import BASELINE_KIND
from gui import theme
from gui.panes.evaluate.figures import HINT, ExplainedGrid, Figure
from gui.state import State
from gui.widgets.grid import Field, numbers, texts


class Leaderboard(ExplainedGrid):
    def __init__(self, state: State) -> None:
        super().__init__(state, "Leaderboard")
        self.names: list[str] = []

    def show_board(
        self, board: Scoreboard, remarks: Sequence[str], part: str, comparison: Comparison
    ) -> None:
        measure, lines, columns = board.measure, board.lines, board.columns

        def figure_at(row: int, at: int) -> Figure | None:
            line, title = lines[row], columns[at - 1] if 1 <= at <= len(columns) else ""
            if math.isnan(line.figure(title)):
                return None
            return measure.judged(line.model), line.results[title], measure.name

        self.figure_at, self.names = figure_at, [line.model.name for line in lines]
        fields, about = [texts("Model", self.names)], METRICS[measure.name].help
        text = board.text
        for title in columns:
            values = [line.figure(title) for line in lines]
            fields.append(numbers(title, values, text, help=about, tips=lambda _: HINT))
        baselines = (line for line in board.ranked if line.model.kind == BASELINE_KIND)
        base = next((line.figure(part) for line in baselines), math.nan)
        leads = [math.nan if line.apart else line.figure(part) - base for line in lines]
        leads = [0.0 if abs(lead) < 1e-10 * abs(base) else lead for lead in leads]  # rounding
        rows = part.lower().replace("train", "training").removesuffix(" data")
        fields.append(
            numbers(
                "Against baseline",
                leads,
                lambda lead: f"+{text(lead)}" if lead > 0 else text(lead),
                help=f"On the {rows} rows: the model's figure less the baseline's.",
            )
        )
        if measure.power:
            ratio = METRICS["actual_to_expected"]
            results = (line.results.get(part) for line in lines)
            ratios = [
                each.errors.actual_to_expected if isinstance(each, NumberResult) else math.nan
                for each in results
            ]
            about = f"On the {rows} rows. {ratio.help}"
            fields.append(numbers(ratio.title, ratios, ratio.text, help=about))
        fields += self._comparison_fields(comparison, rows)
        if any(remarks):
            fields.append(texts("Note", remarks, color=lambda _: theme.colors().warning))
        self.fill(fields, len(lines))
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
            fields.append(numbers("p", p, p_text, help=about))
        if comparison.ginis:
            about = f"Twice the area between the Lorenz curve and the diagonal, on the {part} rows."
            ginis = [comparison.ginis.get(name, math.nan) for name in names]
            fields.append(numbers("Gini", ginis, "{:z.3f}".format, help=about))
        return fields

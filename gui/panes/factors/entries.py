"""A factor's entries as a table."""

import numpy as np

from analysis.core.wording import rounded
from analysis.evaluate.experience import volume_name
from analysis.families.regression.factors.chart import Chart
from analysis.families.scorecard import evidence
from analysis.families.scorecard.card import is_scorecard
from analysis.models.protocol import Model
from gui.widgets.grid import Field, numbers, texts, whole


def information_text(chart: Chart, model: Model) -> str:
    if not is_scorecard(model):
        return ""
    return f"   ·   IV {evidence.information_value(chart.by_cell):.4f}"


def entry_fields(chart: Chart, model: Model) -> list[Field]:
    shaper, totals, scale = chart.shaper, chart.totals, chart.shaper.scale
    labels, cells = list(shaper.labels), shaper.cells
    if not shaper.is_pair and shaper.axis.missing is not None:
        labels[-1] += f" as {labels[int(np.argmax(cells == cells[-1]))]}"
    fields = [texts(chart.name, labels, keys=-np.arange(len(labels)))]
    if (shared := np.bincount(cells[:-1], minlength=cells.max() + 1)[cells] > 1).any():
        group = np.where(shared, np.searchsorted(np.unique(cells[shared]), cells) + 1.0, np.nan)
        fields.append(numbers("Group", group, whole, help="Levels of one group share a value."))
    text = whole if scale.step else "{:,.3f}".format if scale.multiplies else rounded
    fields.append(numbers(scale.name, scale.shown(shaper.values), text))
    if chart.interval is not None:
        low, high = np.sort(scale.shown(chart.interval), axis=0)
        fields += [numbers("95% from", low, text), numbers("to", high, text)]
    if is_scorecard(model):
        weights = evidence.weights_of_evidence(chart.by_cell)[shaper.cells]
        about = "Weight of evidence: ln(share of the goods ÷ share of the bads)."
        fields.append(numbers("WoE", weights, "{:z.4f}".format, help=about))
    fields.append(numbers("Rows", totals.rows, whole))
    if volume := volume_name(model):
        fields.append(numbers(volume, totals.volume))
    return [
        *fields,
        numbers("Actual", totals.actual),
        numbers("Expected", totals.expected),
        numbers("A / E", totals.ratio, "{:.3f}".format, help="Above 1, the model is too low."),
    ]

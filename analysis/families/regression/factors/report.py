"""A model's factors in a report: their charts and tables, and the edits with their reasons."""

from collections.abc import Iterator
from dataclasses import dataclass

from analysis.core.document import Block, Drawable, Paragraph, Tabular, limited
from analysis.core.progress import Progress
from analysis.core.wording import counted, rounded
from analysis.evaluate.glossary import METRICS
from analysis.families.regression.factors.chart import Chart, chart_of
from analysis.families.regression.factors.tabulating import Factors
from analysis.families.regression.results.coefficients import linear
from analysis.families.regression.results.figures import description
from analysis.families.regression.tables import columns_named
from analysis.models.protocol import Model

MOST_CHARTS = 12
_MOST_LISTED = 30  # entries of a factor


@dataclass(frozen=True, eq=False)
class FactorChart(Drawable):
    chart: Chart
    model: Model


def edit_list(model: Model, study: Factors) -> Iterator[Block]:
    if not (edits := model.fitted.edits):
        return
    yield Paragraph(
        f"It has {counted(len(edits), 'edit')} by hand. Each kept the training rows' predicted "
        "total, until a refit. No cross-validated figure is claimed."
    )
    lines = [[each.subject, each.what or "Edited", each.reason or "None given"] for each in edits]
    yield Tabular(["Factor", "Edit", "Reason"], lines, text_columns=3)
    before, after = study.first_figures, study.figures(linear(model).form)
    metric = METRICS[study.measure]
    lines = [[x.label, *(rounded(of[x][0], 6) for of in (before, after))] for x in before]
    yield Tabular(["Rows", f"{metric.title} as fitted", f"{metric.title} as edited"], lines)


def factor_report(model: Model) -> Iterator[Block]:
    study, fitted = Factors(model, Progress()), linear(model)
    base = rounded(float(fitted.form.inverse_link(fitted.form.coefficients[0, :1])[0]), 6)
    yield Paragraph(f"{description(model)}. With no effect from any factor, it predicts {base}.")
    yield from edit_list(model, study)
    edited = {edit.columns for edit in fitted.edits}
    marks = {key: columns_named(key, model.predictors) in edited for key in study.ranking}
    keys = [key for key, size in study.ranking.items() if size or marks[key]]
    shown = sorted(keys, key=lambda key: (not marks[key], -study.ranking[key]))
    for key in shown[: max(MOST_CHARTS, len(edited))]:
        chart = chart_of(study, fitted, key)
        mark = ", edited by hand" if chart.is_edited else ""
        yield FactorChart(f"{chart.name}{mark}, on the training rows.", chart, model)
        shaper, totals = chart.shaper, chart.totals
        if not shaper.is_pair and (chart.is_edited or len(shaper.values) <= _MOST_LISTED):
            figures = zip(shaper.labels, totals.rows, totals.ratio, shaper.values, strict=True)
            lines = [
                [label, f"{rows:,}", rounded(ratio, 3), shaper.scale.text(value)]
                for label, rows, ratio, value in figures
                if rows
            ]
            yield from limited(
                [chart.name, "Rows", "Actual / expected", shaper.scale.name], lines, "entries"
            )
    if len(keys) > MOST_CHARTS:
        yield Paragraph(
            f"It has {len(keys):,} factors. The rating workbook holds them all.", muted=True
        )

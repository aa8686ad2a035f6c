"""A regression in a report: its figures and coefficients."""

from collections.abc import Iterator

from analysis.core.document import Block, Paragraph, limited
from analysis.core.wording import column_format, p_text
from analysis.families.regression.factors.report import factor_report
from analysis.families.regression.fitted import FittedGlm
from analysis.families.regression.results.coefficients import coefficient_table, ratio_name
from analysis.families.regression.results.figures import description, fit_figures
from analysis.families.regression.results.sentences import estimate_format
from analysis.models.protocol import Model


def regression_report(model: Model) -> Iterator[Block]:
    if model.fitted.by_hand:
        yield from factor_report(model)
        return
    fitted, ratio, tested = model.fitted, ratio_name(model), isinstance(model.fitted, FittedGlm)
    summary = "; ".join(f"{each.name}: {each.text}" for each in fit_figures(model))
    yield Paragraph(f"{description(model)}. {summary}.")
    lines, rows = [], coefficient_table(model)
    estimate_text, error_text = estimate_format(rows), column_format(x.standard_error for x in rows)
    ratio_text = column_format((each.exponentiated().estimate for each in rows), around=1)
    for each in rows:
        label = f"{each.modelled}: {each.label}" if len(model.outcome.classes) > 2 else each.label
        lines.append(
            [
                f"{label} ({each.note})" if each.note else label,
                estimate_text(each.estimate),
                *([error_text(each.standard_error), p_text(each.p_value)] if tested else []),
                *([ratio_text(each.exponentiated().estimate)] if ratio else []),
            ]
        )
    tests = ["Standard error", "p"] if tested else []
    yield from limited(["Term", "Estimate", *tests, *filter(None, [ratio])], lines, "coefficients")
    if isinstance(fitted, FittedGlm) and fitted.trace:
        yield Paragraph(
            "The terms were chosen stepwise on these rows, so the p-values are optimistic.",
            muted=True,
        )

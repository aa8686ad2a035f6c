"""A scorecard as code: a regression's, with the main reasons for a low score."""

from collections.abc import Sequence

from analysis.families.regression.code import regression_predictions
from analysis.families.regression.results.coefficients import linear
from analysis.families.regression.tables import factor_name
from analysis.families.scorecard.fitting import REASONS, best_of
from analysis.models.program import MISSING, Predictions, Program, Style, joined
from analysis.models.protocol import Model
from analysis.prepare.expression import Constant, Expression, IfElse, Ref, call


def scorecard_predictions(
    program: Program, model: Model, values: Sequence[Ref], style: Style
) -> Predictions:
    own, fitted = regression_predictions(program, model, values, style), linear(model)
    tables = [table for table in fitted.form.tables if table.values.any()]
    names = [factor_name(table.key, model.predictors) for table in tables]
    lost = [
        program.assign(f"lost on {name}", call("-", float(fitted.scale.shown(best_of(x))), points))
        for name, x, points in zip(names, tables, own.effects[1:], strict=True)
    ]
    ranks = []
    for at, (name, mine) in enumerate(zip(names, lost, strict=True)):
        # It counts itself, and of equals the earlier ones.
        above = [call(">=" if place <= at else ">", x, mine) for place, x in enumerate(lost)]
        rank = call("*", call(">", mine, 0.0), joined("+", above))
        ranks.append(program.assign(f"rank of {name}", rank))
    reasons: dict[str, Expression] = {}
    for place in range(1, min(REASONS, len(tables)) + 1):
        pairs = zip(names, ranks, strict=True)
        named = [IfElse(call("=", rank, float(place)), Constant(x), MISSING) for x, rank in pairs]
        reasons[f"reason_{place}"] = joined("coalesce", named)
    return own._replace(labels={**own.labels, **reasons})

"""Each metric's formula, with the user's own numbers in it."""

from analysis.core.wording import percent, rounded
from analysis.evaluate.assessment import BinaryResult, ClassesResult, NumberResult, Result, figures
from analysis.models.protocol import Model


def _amount(value: float) -> str:
    return f"{value:,.0f}" if value % 1 == 0 and abs(value) < 1e15 else rounded(value, 6)


def _fraction(words: str, top: float, bottom: float) -> str:
    return f"{words} = {_amount(top)} / {_amount(bottom)}"


def _binary(model: Model, result: BinaryResult) -> dict[str, str]:
    roc, c = result.roc, result.roc.confusion(model.cutoff)
    events, others = float(roc.caught[-1]), float(roc.false_alarms[-1])
    caught, alarms, missed, cleared = map(_amount, (c.caught, c.false_alarms, c.missed, c.cleared))
    right = round(roc.auc * events * others * 2, 4) / 2
    return {
        "cost": _fraction("Σ the cost of each row's outcome / rows", model.costs.total(c), c.rows),
        "auc": "pairs in which the event scores higher (a tie counts half) / all pairs of an event "
        f"and another row = {_amount(right)} / ({_amount(events)} × {_amount(others)})",
        "accuracy": (
            f"(caught + cleared) / rows = ({caught} + {cleared}) / {_amount(events + others)}"
        ),
        "sensitivity": f"caught / (caught + missed) = {caught} / ({caught} + {missed})",
        "specificity": f"cleared / (cleared + false alarms) = {cleared} / ({cleared} + {alarms})",
        "precision": f"caught / (caught + false alarms) = {caught} / ({caught} + {alarms})",
        "f1": f"2 × caught / (2 × caught + false alarms + missed) = 2 × {caught} / "
        f"(2 × {caught} + {alarms} + {missed})",
    }


def _classes(result: ClassesResult) -> dict[str, str]:
    areas = [f"{curve.auc:.3f}" for curve in result.curves if curve.has_both_classes]
    terms = " + ".join(areas if len(areas) <= 8 else [*areas[:7], "…"])
    return {
        "accuracy": _fraction(
            "rows on the diagonal / rows", result.matrix.trace(), result.matrix.sum()
        ),
        "auc": f"the mean of each class's AUC against the rest = ({terms}) / {len(areas)}",
    }


def _numbers(result: NumberResult) -> dict[str, str]:
    e = result.errors
    unit = {1.0: "2 [y ln(y/μ) − (y − μ)]", 2.0: "2 [ln(μ/y) + y/μ − 1]", 3.0: "(y − μ)² / (y μ²)"}
    term = unit.get(
        result.power or 0, f"the Tweedie deviance of y from μ, at power {result.power},"
    )
    if result.is_of_rates:
        term = f"exposure × {term} with y and μ per unit of exposure,"
    return {
        "deviance": _fraction(f"Σ {term} / rows", result.total_deviance, e.weight),
        "actual_to_expected": _fraction("Σ actual / Σ predicted", e.actual, e.expected),
        "mse": _fraction("Σ (actual − predicted)² / rows", e.squares, e.weight),
        "rmse": f"√MSE = √({_amount(e.squares)} / {_amount(e.weight)})",
        "mae": _fraction("Σ |actual − predicted| / rows", e.absolute, e.weight),
        "r2": (
            f"1 − Σ (actual − predicted)² / Σ (actual − mean)² = 1 − {_amount(e.squares)} / "
            f"{_amount(e.spread)}"
        ),
    }


def working(model: Model, result: Result, name: str) -> str:
    if isinstance(result, NumberResult):
        formulas = _numbers(result)
    else:
        formulas = _binary(model, result) if isinstance(result, BinaryResult) else _classes(result)
        e, over = result.errors, "" if model.outcome.binary else " over rows and classes"
        formulas |= {
            "log_loss": _fraction(
                "Σ −ln(probability of the actual class) / rows", e.total_log_loss, e.weight
            ),
            "brier": _fraction(f"Σ (probability − outcome)²{over} / rows", e.squares, e.weight),
        }
        if result.fold_aucs:
            terms = " + ".join(f"{area:.3f}" for area in result.fold_aucs)
            formulas["auc"] = (
                f"the mean of each fold's own AUC = ({terms}) / {len(result.fold_aucs)}"
            )
    value = figures(model, result)[name]
    is_share = name in ("accuracy", "sensitivity", "specificity", "precision")
    weighted = f" Each row counts by its {model.roles.weights}." if model.roles.weights else ""
    return f"{formulas[name]} = {percent(value) if is_share else rounded(value)}.{weighted}"

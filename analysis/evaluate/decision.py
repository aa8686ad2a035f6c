"""A cutoff's consequences, and the rows on which it may fairly be chosen."""

import numpy as np

from analysis.core.errors import InputError
from analysis.core.wording import percent, quoted, rounded
from analysis.evaluate.assessment import (
    Assessment,
    BinaryResult,
    Result,
    ScoredPart,
    row_predictions,
)
from analysis.evaluate.new_rows import New, Rows
from analysis.metrics.roc import Roc
from analysis.models.protocol import Model
from analysis.prepare.partition import Part


def amount(value: float) -> str:
    is_whole = abs(value - round(value)) < 1e-6
    return f"{value:z,.0f}" if is_whole or abs(value) >= 1000 else rounded(value)


def rows_of(part: Rows) -> str:
    words: dict[Rows, str] = {Part.TRAIN: "training", New.DATA: "new"}
    return f"{words.get(part, part.label.lower())} rows"


def consequence(model: Model, roc: Roc, part: Rows) -> str:
    c, event = roc.confusion(model.cutoff), quoted(model.outcome.classes[model.event])
    nobody, everybody = model.costs.along(roc, np.array([0, -1])).tolist()
    total, rows = model.costs.total(c), amount(float(roc.caught[-1] + roc.false_alarms[-1]))
    return (
        f"Of {rows} {rows_of(part)}{' by weight' if model.roles.weights else ''}, "
        f"{amount(c.flagged)} {'is' if c.flagged == 1 else 'are'} flagged as {event}. "
        f"That catches {amount(c.caught)} and misses "
        f"{amount(c.missed)}, {'at a cost' if total >= 0 else 'for a gain'} of "
        f"{amount(abs(total))}. "
        f"Flagging nobody {_costing(nobody)}, and everybody {_costing(everybody)}."
    )


def _costing(total: float) -> str:
    return f"{'costs' if total >= 0 else 'gains'} {amount(abs(total))}"


def choosing_curve(assessment: Assessment, cross_validated: Result | None) -> tuple[Roc, str]:
    """The curve to choose a cutoff on, and what it is of. Never the test rows."""
    result, name = assessment[Part.TRAIN], "the training rows, since this model has no folds"
    if Part.VALIDATION in assessment:
        result, name = assessment[Part.VALIDATION], "the validation rows"
    elif cross_validated is not None:
        result, name = cross_validated, "out-of-fold predictions"
    assert isinstance(result, BinaryResult)
    if not result.roc.has_both_classes:
        raise InputError(f"No cutoff can be chosen on {name}: they hold only one class.")
    return result.roc, name


def chosen_sentence(roc: Roc, cutoff: float, rows: str) -> str:
    c = roc.confusion(cutoff)
    flagged = c.flagged / (c.flagged + c.missed + c.cleared)
    return (
        f"Chosen on {rows}. There it flags {percent(flagged)}, with sensitivity "
        f"{percent(c.sensitivity)} and specificity {percent(c.specificity)}."
    )


def rows_in_cell(
    model: Model, rows: ScoredPart, actual: int, predicted: int
) -> tuple[np.ndarray, np.ndarray]:
    """The rows in one cell of the confusion matrix, surest first, with their probability."""
    probabilities = row_predictions(model, rows)
    inside = np.flatnonzero(
        (rows.target.response == actual) & (model.decide(probabilities) == predicted)
    )
    inside = inside[np.argsort(-probabilities[inside, predicted], kind="stable")]
    shown = model.event if model.outcome.binary else predicted
    return rows.rows[inside], probabilities[inside, shown]

"""Rows from which to pick one whose prediction is to be explained."""

from dataclasses import dataclass

import numpy as np

from analysis.data.roles import unsuitability
from analysis.data.table import Column, Table
from analysis.evaluate.assessment import ScoredPart, row_predictions
from analysis.explain.sampling import Focus
from analysis.models.protocol import Model


@dataclass(frozen=True, eq=False)
class Cases:
    focus: Focus
    rows: np.ndarray  # from the highest prediction down
    predicted: np.ndarray
    decided: np.ndarray | None  # the predicted class, where that is what `predicted` is of
    actual: np.ndarray
    identifier: Column | None


def ranked_cases(model: Model, source: Table, part: ScoredPart, code: int | None) -> Cases:
    """Of three or more classes, with no `code`, each row has its predicted class's probability."""
    focus, predictions = Focus.of(model, code), row_predictions(model, part)
    predicted, decided = focus.read(predictions), None
    if code is None and len(model.outcome.classes) > 2:
        decided = model.decide(predictions)
        predicted = predictions[np.arange(len(predictions)), decided]
        focus = Focus("The probability of the predicted class", 0)
    order = np.argsort(-predicted, kind="stable")
    return Cases(
        focus,
        part.rows[order],
        predicted[order],
        None if decided is None else decided[order],
        part.target.response[order],
        next((each for each in source.columns if "identifier" in unsuitability(each)), None),
    )

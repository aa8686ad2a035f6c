"""Rows from which to pick one whose prediction is to be explained."""

from dataclasses import dataclass

import numpy as np

from analysis.data.roles import unsuitability
from analysis.data.table import Column, Table
from analysis.evaluate.assessment import ScoredPart, row_predictions
from analysis.evaluate.explain.sampling import Focus
from analysis.models.protocol import Model


@dataclass(frozen=True, eq=False)
class Cases:
    focus: Focus
    rows: np.ndarray  # from the highest prediction down
    predicted: np.ndarray
    actual: np.ndarray
    identifiers: tuple[Column, ...]


def ranked_cases(model: Model, source: Table, part: ScoredPart, code: int | None) -> Cases:
    """Of three or more classes, with no `code`, each row has its predicted class's probability."""
    focus, predictions = Focus.of(model, code), row_predictions(model, part)
    predicted = focus.read(predictions)
    if code is None and len(model.outcome.classes) > 2:
        predicted = predictions[np.arange(len(predictions)), model.decide(predictions)]
        focus = Focus("The probability of the predicted class", 0)
    order = np.argsort(-predicted, kind="stable")
    named = tuple(each for each in source.columns if "identifier" in unsuitability(each))
    return Cases(focus, part.rows[order], predicted[order], part.target.response[order], named[:2])

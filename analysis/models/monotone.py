"""Predictors with which a prediction may only rise, or only fall."""

import csv
import io
from collections.abc import Mapping

from analysis.core.errors import InputError
from analysis.core.settings import Structured
from analysis.core.wording import quoted, suggestion
from analysis.models.training import TrainingData

MONOTONE = Structured(
    "monotone",
    "Monotone constraints",
    "",
    "Predictors with which the prediction may only rise or only fall: +age,-bonus.",
)


def read_constraints(text: str) -> dict[str, int]:
    """Per predictor, 1 for rising and -1 for falling. A name with a comma is quoted as in CSV."""
    entries = [
        entry for line in csv.reader(io.StringIO(text), skipinitialspace=True) for entry in line
    ]
    for entry in entries:
        if entry[:1] not in ("+", "-"):
            raise InputError(
                f"The setting monotone lists predictors after + or -, as in +age,-bonus, "
                f"not {quoted(entry)}."
            )
    return {entry[1:]: 1 if entry[0] == "+" else -1 for entry in entries}


def write_constraints(directions: Mapping[str, int]) -> str:
    text = io.StringIO()
    entries = [f"{'+' if sign > 0 else '-'}{name}" for name, sign in directions.items() if sign]
    csv.writer(text).writerow(entries)
    return text.getvalue().removesuffix("\r\n")


def directions(data: TrainingData, text: str) -> list[int]:
    """Per predictor, or 0 if it is free. Of two classes they speak of the second."""
    asked = read_constraints(text)
    for name in asked:
        if name not in data.roles.predictors:
            raise InputError(
                f"{quoted(name)} has a monotone constraint, but is not a predictor."
                f"{suggestion(name, data.roles.predictors)}"
            )
    if asked and len(data.outcome.classes) > 2:
        raise InputError("Monotone constraints need a number or two classes as the target.")
    for each in data.predictors:
        if each.splits_by_subset and each.name in asked:
            raise InputError(f"{quoted(each.name)} has no order, so it cannot be monotone.")
    return [asked.get(each.name, 0) for each in data.predictors]

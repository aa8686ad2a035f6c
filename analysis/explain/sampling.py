"""The rows on which a model is explained, and the one figure per row that is explained."""

from dataclasses import dataclass

import numpy as np

from analysis.core.wording import percent, rounded
from analysis.data.table import Kind, Table, date_text
from analysis.data.target import Target
from analysis.models.protocol import Model
from analysis.models.training import target_of
from analysis.prepare.encoding import Predictor, encode, from_days
from analysis.prepare.partition import Part
from analysis.prepare.recipe import apply_recipe

BACKGROUND_ROWS = 500


@dataclass(frozen=True, eq=False)
class Sample:
    rows: np.ndarray  # of the project, in random order
    values: np.ndarray  # [predictor, row]
    target: Target


def sample_of(
    model: Model, source: Table, part: Part = Part.TRAIN, most: int = BACKGROUND_ROWS
) -> Sample:
    """Drawn before any resampling, and the same for every model of a split."""
    rows = np.flatnonzero(model.parts == part)
    rng = np.random.default_rng([8, model.partition.seed])
    rows = rng.choice(rows, min(most, len(rows)), replace=False)
    table = apply_recipe(model.recipe, source.take(rows))
    target = target_of(table, model.roles, model.outcome)
    return Sample(rows, encode(model.predictors, table), target)


@dataclass(frozen=True)
class Focus:
    """The probability of the class `code`, or else the predicted number."""

    title: str
    code: int | None

    @property
    def axis(self) -> tuple[int, str]:
        """The factor and the title with which it is plotted."""
        return (1, self.title) if self.code is None else (100, f"{self.title}, %")

    @classmethod
    def of(cls, model: Model, code: int | None = None) -> "Focus":
        """By default the event."""
        if classes := model.outcome.classes:
            code = model.event if code is None else code
            return cls(f"P({model.roles.target} = {classes[code]})", code)
        per = f" per {model.roles.exposure}" if model.roles.exposure else ""
        return cls(f"Predicted {model.roles.target}{per}", None)

    def read(self, predictions: np.ndarray) -> np.ndarray:
        return predictions if self.code is None else predictions[:, self.code]

    def text(self, value: float) -> str:
        return rounded(value) if self.code is None else percent(value)

    def change_text(self, change: float) -> str:
        """Between probabilities, in percentage points."""
        size = rounded(abs(change), 3) if self.code is None else f"{100 * abs(change):.2f}"
        return f"{'−' if change < 0 else '+'}{size}"


def value_label(predictor: Predictor, value: float) -> str:
    if np.isnan(value):
        return "missing"
    if predictor.kind is Kind.CATEGORY:
        return predictor.levels[int(value)]
    return date_text(from_days(value)) if predictor.kind is Kind.DATE else rounded(value, 6)

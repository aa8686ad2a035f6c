"""A regression, an additive model or a scorecard that the user has edited."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from analysis.core.settings import Value
from analysis.data.table import Column
from analysis.families.regression.fitted import FittedLinear
from analysis.families.regression.form import LinearForm
from analysis.families.regression.scale import Scale
from analysis.models.hand_edits import Edit
from analysis.models.protocol import Fitted
from analysis.models.training import Outcome
from analysis.prepare.encoding import Predictor


@dataclass(frozen=True, eq=False)
class FittedEdited(FittedLinear):
    """An edited factor is a table of its form, and the terms that this replaces are zero."""

    tag = "edited"
    origin: Fitted
    history: tuple[Edit, ...]
    balance: float  # the mean prediction for the training rows, which edits keep

    @property
    def automatic(self) -> FittedLinear:
        assert isinstance(self.origin, FittedLinear)
        return self.origin

    @property
    def edits(self) -> tuple[Edit, ...]:
        return self.history

    @property
    def by_hand(self) -> bool:
        return True

    @property
    def scale(self) -> Scale:
        return self.automatic.scale

    def for_event(self, event: int) -> Self:
        """Its edits speak of one class."""
        return self

    def chosen_settings(self) -> dict[str, Value]:
        return self.origin.chosen_settings()

    def columns_of(
        self, form: LinearForm, predictors: tuple[Predictor, ...], values: np.ndarray
    ) -> list[Column]:
        return self.automatic.columns_of(form, predictors, values)

    def check(self, predictors: tuple[Predictor, ...], outcome: Outcome) -> None:
        super().check(predictors, outcome)
        self.automatic.check(predictors, outcome)
        if self.origin.by_hand or self.automatic.form.terms != self.form.terms:
            raise ValueError("the edits do not fit the model that they were made on")

    def report(self, predictors: tuple[Predictor, ...]) -> dict[str, Any]:
        shown = self.form.coefficients != 0
        edits = [{"factor": x.subject, "edit": x.what, "reason": x.reason} for x in self.edits]
        return self._report(shown) | {"factors": self._tables(predictors), "edits": edits}


def is_fixed(fitted: Fitted, columns: frozenset[str]) -> bool:
    """Whether a refit keeps that factor's values."""
    for edit in reversed(fitted.edits):
        if edit.alone and edit.columns < columns:
            return True
        if edit.columns == columns and (edit.values or edit.frees):
            return bool(edit.values)
    return False

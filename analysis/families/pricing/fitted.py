"""The product of two whole models, each with its own steps, levels and fills."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from analysis.data.table import MISSING_CODE, Column, Kind, Table
from analysis.evaluate.refitting import has_folds
from analysis.models.protocol import Fitted, Model
from analysis.models.training import AMOUNTS_POWER, Outcome
from analysis.prepare.encoding import Predictor, dates_of, encode
from analysis.prepare.recipe import Recipe, apply_recipe

KIND = "frequency_severity"
SIDES = ("frequency", "severity")


def decoded(predictors: tuple[Predictor, ...], values: np.ndarray) -> Table:
    def column(each: Predictor, own: np.ndarray) -> Column:
        if each.kind is not Kind.CATEGORY:
            return Column(each.name, each.kind, dates_of(own) if each.kind is Kind.DATE else own)
        codes = np.nan_to_num(own, nan=MISSING_CODE).astype(np.int32)
        return Column(each.name, each.kind, codes, each.levels, each.ordered, each.base)

    return Table(tuple(map(column, predictors, values)))


@dataclass(frozen=True, eq=False)
class Side:
    model: Model  # with no source if it was fitted for the product alone
    steps: Recipe = ()  # those of its steps that the product's recipe has not run

    def predict(self, table: Table) -> np.ndarray:
        return self.model.predict(encode(self.model.predictors, apply_recipe(self.steps, table)))


@dataclass(frozen=True)
class Credit:
    """It lifts the frequency of one level from all but zero."""

    predictor: int
    level: int
    factor: float


@dataclass(frozen=True, eq=False)
class FittedProduct(Fitted):
    tag = KIND
    predictors: tuple[Predictor, ...]
    frequency: Side
    severity: Side
    paid_share: float = 1.0  # the claims that cost something, if the severity is of just those
    credits: tuple[Credit, ...] = ()

    @property
    def sides(self) -> dict[str, Side]:
        return dict(zip(SIDES, (self.frequency, self.severity), strict=True))

    def predict(self, values: np.ndarray) -> np.ndarray:
        table = decoded(self.predictors, values)
        cost = self.paid_share * self.frequency.predict(table) * self.severity.predict(table)
        for each in self.credits:
            cost[values[each.predictor] == each.level] *= each.factor
        return cost

    @property
    def components(self) -> tuple[Model, ...]:
        return tuple(side.model for side in self.sides.values() if side.model.source)

    @property
    def by_hand(self) -> bool:
        return not all(map(has_folds, self.components))

    @property
    def deviance_power(self) -> float:
        return AMOUNTS_POWER

    def check(self, predictors: tuple[Predictor, ...], outcome: Outcome) -> None:
        models = [side.model for side in self.sides.values()]
        if (
            self.predictors != predictors
            or not 0 < self.paid_share <= 1
            or len(self.components) == 1
            or not all(0 <= x.level < len(predictors[x.predictor].levels) for x in self.credits)
            or any(each.classes for each in (outcome, *(model.outcome for model in models)))
        ):
            raise ValueError("the frequency and the severity do not fit their product")
        for model in models:
            model.fitted.check(model.predictors, model.outcome)

    def report(self, predictors: tuple[Predictor, ...]) -> dict[str, Any]:
        found: dict[str, Any] = {"paid_share": self.paid_share}
        for name, side in self.sides.items():
            own = side.model.fitted.report(side.model.predictors)
            found |= {f"{name}_{key}": value for key, value in own.items()}
        return found


def product_of(model: Model) -> FittedProduct:
    assert isinstance(model.fitted, FittedProduct)
    return model.fitted

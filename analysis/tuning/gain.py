"""How much one model gains over another on the same rows, and how sure that is."""

import math
from dataclasses import dataclass

import numpy as np

from analysis.core.wording import counted, percent, rounded
from analysis.evaluate.assessment import (
    Scored,
    figures,
    predicted_rows,
    result_of,
    row_predictions,
)
from analysis.evaluate.glossary import METRICS
from analysis.evaluate.measures import loss_sign
from analysis.evaluate.scoreboard import Measure
from analysis.metrics.delong import Estimate, estimate, placements
from analysis.models.protocol import Model
from analysis.prepare.partition import Part

BLOCKS = 20


@dataclass(frozen=True)
class Gain:
    """Of the first model over the second. Above zero is better, whatever the measure."""

    measure: Measure
    figures: tuple[float, float]
    estimate: Estimate
    rows: int
    on_test_rows: bool  # or else on the cross-validated predictions that chose the two

    @property
    def interval(self) -> tuple[float, float]:
        return self.estimate.interval(-math.inf, math.inf)

    @property
    def is_clear(self) -> bool:
        return self.interval[0] > 0

    def _amount(self, difference: float) -> str:
        is_share = METRICS[self.measure.name].text is percent
        return f"{rounded(100 * difference, 2)} points" if is_share else rounded(difference, 2)

    def in_words(self, first: Model, second: Model) -> str:
        rows = counted(self.rows, "test row" if self.on_test_rows else "cross-validated row")
        own, other = map(METRICS[self.measure.name].text_among(self.figures), self.figures)
        title, value, (low, high) = (
            self.measure.full_title(first),
            self.estimate.value,
            self.interval,
        )
        opening = f"On the {rows}, the {title} is {own} against {other}"
        if not low < high:
            return f"{opening}. These rows are too few to tell the two apart."
        size = self._amount(value)
        if METRICS[self.measure.name].lower_is_better and 0 < self.figures[1] < 2000 * abs(value):
            size += f", or {percent(value / self.figures[1])}"
        if low > 0:
            verdict = "That is more than chance explains."
        elif high < 0:
            verdict = f"So there is no gain: {second.name} did clearly better on them."
        else:
            verdict = f"That is no clear gain, so {second.name} may serve as well."
        doubt = " These rows also chose the two. Hold out test rows for a fair figure."
        return (
            f"{opening}: a gain of {size} (95% interval: {self._amount(low)} to "
            f"{self._amount(high)}). {verdict}{'' if self.on_test_rows else doubt}"
        )


def gain_of(first: tuple[Model, Scored], second: tuple[Model, Scored], measure: Measure) -> Gain:
    """On the test rows if there are any. The two models have the same rows.

    The standard error is the jackknife's, which suits any measure. It leaves out a twentieth of
    the rows at a time, and rows that belong together go together. The AUC of two classes has
    DeLong's, as wherever else two are compared.
    """
    on_test_rows, seed = Part.TEST in first[1], first[0].partition.seed
    part = first[1][Part.TEST if on_test_rows else Part.TRAIN]

    def predictions(model: Model, scored: Scored) -> np.ndarray:
        found = row_predictions(model, scored[Part.TEST]) if on_test_rows else model.out_of_fold
        assert found is not None
        return found

    pairs = [(measure.judged(each[0]), predictions(*each)) for each in (first, second)]
    rows = np.intersect1d(predicted_rows(pairs[0][1]), np.flatnonzero(part.target.weight > 0))

    def both(kept: np.ndarray) -> tuple[float, float]:
        if not len(kept):
            return math.nan, math.nan
        target = part.target.take(kept)
        one, other = (
            figures(model, result_of(model, own[kept], target, measure.power))[measure.name]
            for model, own in pairs
        )
        return one, other

    def difference(pair: tuple[float, float]) -> float:
        return loss_sign(measure.name) * (pair[1] - pair[0])

    units, unit = np.unique(rows if part.groups is None else part.groups[rows], return_inverse=True)
    count, whole, error = min(BLOCKS, len(units)), both(rows), math.nan
    if measure.name == "auc" and first[0].outcome.binary and not math.isnan(whole[0]):
        (response, weight, _), event = part.target.take(rows), first[0].event
        one, other = (placements(own[rows, event], response == event, weight) for _, own in pairs)
        paired = estimate(one - other, response == event, weight, unit)
        return Gain(measure, whole, paired, len(rows), on_test_rows)
    if count > 1:
        block = np.random.default_rng([14, seed]).permutation(len(units))[unit] % count
        without = [difference(both(rows[block != at])) for at in range(count)]
        error = math.sqrt((count - 1) * np.var(without))
    found = Estimate(difference(whole), error, max(count - 1, 1))
    return Gain(measure, whole, found, len(rows), on_test_rows)

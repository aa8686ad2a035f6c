"""The models to beat: one prediction for every row, or each period like the one before it."""

from dataclasses import dataclass, replace

import numpy as np

from analysis.core.notices import Notice
from analysis.core.progress import Progress
from analysis.core.settings import Values
from analysis.core.wording import quoted
from analysis.data.table import Table
from analysis.data.target import Target
from analysis.models.protocol import Family, Fit, Fitted, Model
from analysis.models.registry import BASELINE_KIND
from analysis.models.training import Outcome, TrainingData, target_of
from analysis.prepare.encoding import Predictor
from analysis.prepare.partition import Part, SplitBy
from analysis.prepare.recipe import apply_recipe
from analysis.prepare.ties import comparable_values

# After a period without events the rate is this share of the mean, so deviances stay finite.
_LEAST_RATE = 1e-3


@dataclass(frozen=True, eq=False)
class FittedBaseline(Fitted):
    tag = "baseline"
    estimate: np.ndarray  # each class's share, or one mean

    def predict(self, values: np.ndarray) -> np.ndarray:
        rows = np.tile(self.estimate, (values.shape[1], 1))
        return rows if len(self.estimate) > 1 else rows[:, 0]

    def check(self, predictors: tuple[Predictor, ...], outcome: Outcome) -> None:
        if self.estimate.shape != (max(len(outcome.classes), 1),):
            raise ValueError("the baseline does not fit its target")


def fit_baseline(data: TrainingData, _settings: Values, _progress: Progress) -> Fit:
    response, weight, exposure = data.target
    if data.outcome.classes:
        sums = data.target.class_weights(len(data.outcome.classes))
    else:
        sums = np.array([np.sum(weight * response)])
    return Fit(FittedBaseline(sums / np.sum(weight * exposure)), data.rows)


BASELINE = Family(
    BASELINE_KIND,
    "Baseline",
    "Baseline",
    "The majority class, or the mean, for every row. A useful model must beat it.",
    (),
    fit_baseline,
    FittedBaseline,
    uses_predictors=False,
)


@dataclass(frozen=True, eq=False)
class FittedPrevious(FittedBaseline):
    """Its estimate, for new rows, is the last training period's. See `one_period_ahead`."""

    tag = "previous_value"
    overall: np.ndarray  # the plain baseline, for the first period

    def corrected(self, correction: np.ndarray) -> "FittedPrevious":
        """It reads the rows as they were before resampling."""
        return self


def _running_values(
    times: np.ndarray, target: Target, outcome: Outcome, overall: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each row's period, and the latest value before each period and after the last."""
    _, period = np.unique(times, return_inverse=True)
    (response, weight, exposure), width, count = target, len(overall), period.max() + 1
    if outcome.classes:
        sums = np.bincount(period * width + response.astype(int), weight, count * width)
    else:
        sums = np.bincount(period, weight * response)
    mass = np.append(1, np.bincount(period, weight * exposure))
    latest = np.maximum.accumulate(np.where(mass > 0, np.arange(count + 1), 0))
    values = np.vstack([overall, sums.reshape(count, width)])[latest] / mass[latest, None]
    return period, np.maximum(values, _LEAST_RATE * overall) if outcome.counts else values


def fit_previous(data: TrainingData, settings: Values, progress: Progress) -> Fit:
    data = replace(data, prepared=replace(data.prepared, rows=data.original_rows))
    plain = fit_baseline(data, settings, progress).fitted
    assert isinstance(plain, FittedBaseline)
    latest, name = plain.estimate, str(data.partition.column)
    notice = "The rows are not split by time, so none is previous. This is the plain baseline."
    if data.partition.by is SplitBy.TIME:
        times = comparable_values(data.table[name].take(data.rows))
        latest = _running_values(times, data.target, data.outcome, plain.estimate)[1][-1]
        notice = (
            f"Each row is predicted by the actual value at the {quoted(name)} before its own, "
            "and new rows by the last one in training."
        )
    return Fit(
        FittedPrevious(latest, plain.estimate), data.rows, (Notice("previous_value", notice),)
    )


def one_period_ahead(model: Model, source: Table) -> np.ndarray:
    """For each of the project's rows, the actual value of the period before its own."""
    fitted, predicted = model.fitted, model.predict(np.empty((0, source.row_count)))
    if not isinstance(fitted, FittedPrevious) or model.partition.by is not SplitBy.TIME:
        return predicted
    table, rows = apply_recipe(model.recipe, source), np.flatnonzero(model.parts != Part.UNUSED)
    times = comparable_values(table[str(model.partition.column)].take(rows))
    target = target_of(table, model.roles, model.outcome).take(rows)
    period, values = _running_values(times, target, model.outcome, fitted.overall)
    predicted[rows] = values[period] if model.outcome.classes else values[period, 0]
    return predicted


PREVIOUS = Family(
    "previous",
    "Previous value",
    "Previous",
    "For a split by time: each period is predicted by the one before it. A useful forecast "
    "must beat it.",
    (),
    fit_previous,
    FittedPrevious,
    uses_predictors=False,
    split_obstacle=lambda split: "" if split.by is SplitBy.TIME else "It needs a split by time.",
    backtest=one_period_ahead,
)

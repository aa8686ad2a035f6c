"""The model to beat: the same prediction for every row."""

from dataclasses import dataclass

import numpy as np

from analysis.core.progress import Progress
from analysis.core.settings import Values
from analysis.models.protocol import Family, Fit, Fitted
from analysis.models.training import Outcome, TrainingData
from analysis.prepare.encoding import Predictor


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
        sums = np.bincount(response.astype(int), weight, len(data.outcome.classes))
    else:
        sums = np.array([np.sum(weight * response)])
    return Fit(FittedBaseline(sums / np.sum(weight * exposure)), data.rows)


BASELINE = Family(
    "baseline",
    "Baseline",
    "Baseline",
    "The majority class, or the mean, for every row. A useful model must beat it.",
    (),
    fit_baseline,
    FittedBaseline,
    uses_predictors=False,
)

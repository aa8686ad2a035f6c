"""How each metric is named, explained and written."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from analysis.core.wording import column_format, percent, rounded


class Metric(NamedTuple):
    title: str
    text: Callable[[float], str]
    help: str
    lower_is_better: bool = False

    def text_among(self, values: Iterable[float]) -> Callable[[float], str]:
        """For figures that stand side by side."""
        return column_format(values) if self.text is rounded else self.text


def _three_places(value: float) -> str:
    return "–" if value != value else f"{value:z.3f}"


METRICS = {
    "auc": Metric(
        "AUC",
        _three_places,
        "The chance that a random event scores higher than a random other row. "
        "0.5 is guessing. With more classes, the mean of each against the rest.",
    ),
    "accuracy": Metric("Accuracy", percent, "The share of rows given their true class."),
    "sensitivity": Metric("Sensitivity", percent, "The share of events that are flagged."),
    "specificity": Metric("Specificity", percent, "The share of other rows that are not flagged."),
    "precision": Metric("Precision", percent, "The share of flagged rows that are events."),
    "f1": Metric("F1", _three_places, "The harmonic mean of precision and sensitivity."),
    "cost": Metric(
        "Cost",
        rounded,
        "The mean cost of a row, by the costs of the four outcomes. Below zero it is a profit.",
        True,
    ),
    "log_loss": Metric(
        "Log loss", rounded, "How surprised the model is by what happened. Lower is better.", True
    ),
    "brier": Metric(
        "Brier score",
        rounded,
        "The mean squared error of the probabilities. Lower is better.",
        True,
    ),
    "deviance": Metric(
        "Deviance",
        rounded,
        "The mean deviance, of one kind for all the target's models. Lower is better.",
        True,
    ),
    "mse": Metric("MSE", rounded, "The mean squared error.", True),
    "rmse": Metric(
        "RMSE", rounded, "The root of the mean squared error, in the target's units.", True
    ),
    "mae": Metric("MAE", rounded, "The mean absolute error, in the target's units.", True),
    "r2": Metric("R²", _three_places, "The share of these rows' variance that is explained."),
    "actual_to_expected": Metric(
        "A / E",
        _three_places,
        "The actual total over the expected one. Above 1, the model is too low overall.",
    ),
}

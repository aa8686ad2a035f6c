"""The reasons for one prediction: each predictor's part in it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from analysis.core.progress import Progress
from analysis.core.wording import counted
from analysis.explain import shapley
from analysis.explain.sampling import Focus, Sample, value_label
from analysis.models.protocol import Decomposition, Model, correct

COMPARED_ROWS = 100
# Up to this many predictors, trying every coalition costs no more than sampling.
MOST_ENUMERATED = 6


class Step(NamedTuple):
    label: str
    change: float


@dataclass(frozen=True, eq=False)
class Reasons:
    """`base` and `parts` add up to `prediction`."""

    focus: Focus
    names: tuple[str, ...]
    labels: tuple[str, ...]  # the case's value of each predictor
    base: float
    parts: np.ndarray
    prediction: float
    exact: bool
    scale: str  # on which the model adds up, if that is not the prediction's
    scale_parts: np.ndarray  # the Shapley values on that scale

    @property
    def order(self) -> np.ndarray:
        return np.argsort(-np.abs(self.parts), kind="stable")

    def steps(self, most: int) -> list[Step]:
        """The largest parts, then the rest as one."""
        order = self.order[: np.count_nonzero(self.parts)]
        shown, rest = np.split(order, [most if len(order) <= most else most - 1])
        steps = [Step(f"{self.names[at]} = {self.labels[at]}", self.parts[at]) for at in shown]
        if len(rest):
            steps.append(Step(counted(len(rest), "other"), self.parts[rest].sum()))
        return steps

    def running_totals(self, steps: list[Step]) -> np.ndarray:
        """From the base to the prediction."""
        return self.base + np.cumsum([0, *(step.change for step in steps)])

    @property
    def method(self) -> str:
        how = "Exact" if self.exact else "Sampled"
        unit = ", in percentage points" if self.focus.code is not None else ""
        shared = (
            f" They are worked out on the model's own scale ({self.scale.lower()}), and the "
            "change in the prediction is shared out in proportion."
        )
        return (
            f"{how} Shapley values{unit}: how far each value moves this prediction from that of "
            f"the average training row.{shared if self.scale else ''}"
        )


def _decompose(
    model: Model, rows: np.ndarray, case: np.ndarray, progress: Progress
) -> tuple[Decomposition, bool]:
    """With any resampling undone by its `predict`. Also whether it is exact."""
    if own := model.fitted.decompose(rows, case, progress):
        if model.correction is None:
            return own, True
        return own._replace(
            predict=lambda scores: correct(own.predict(scores), model.correction),
            scale=own.scale or "Probability as resampled",
        ), True

    def predict(values: np.ndarray) -> np.ndarray:
        return model.predict(values).reshape(values.shape[1], -1)

    if exact := len(case) <= MOST_ENUMERATED:
        parts = shapley.by_enumeration(predict, range(len(case)), rows, case)
    else:
        parts = shapley.by_sampling(predict, rows, case, model.partition.seed, progress)
    return Decomposition(predict(case[:, None].copy())[0], parts), exact


def _shared_out(
    figure: Callable[[np.ndarray], np.ndarray], scores: np.ndarray, parts: np.ndarray
) -> tuple[float, np.ndarray]:
    """The figure at the base scores, and each predictor's part in its change from there.

    A score counts by the figure's mean slope along the straight way from the base to the case.
    With one score, that keeps the parts in proportion.
    """
    way = parts.sum(axis=0)
    places, weights = np.polynomial.legendre.leggauss(48)
    points = scores - np.outer((places + 1) / 2, way)
    step = 1e-6 * (np.abs(points).max() or 1)
    slopes = [
        weights @ (figure(points + nudge) - figure(points - nudge)) / (4 * step)
        for nudge in step * np.eye(len(scores))
    ]
    (base, end), shares = figure(np.array([scores - way, scores])), parts @ slopes
    remainder = end - base - shares.sum()  # the quadrature's error
    return float(base), shares + remainder * np.abs(shares) / (np.abs(shares).sum() or 1)


def reasons_for(
    model: Model,
    background: Sample,
    case: np.ndarray,
    progress: Progress,
    code: int | None = None,
) -> Reasons:
    """`case` is one row of encoded values. `code` is the class, by default the predicted one of
    three or more, and the event of two.
    """
    case = np.array(case, float).ravel()
    predicted = model.predict(case[:, None].copy())
    if code is None and len(model.outcome.classes) > 2:
        code = int(model.decide(predicted)[0])
    focus, rows = Focus.of(model, code), background.values[:, :COMPARED_ROWS].copy()
    prediction = float(focus.read(predicted)[0])
    found, exact = _decompose(model, rows, case, progress)
    own = found.parts[:, focus.code or 0] if len(found.scores) > 1 else found.parts[:, 0]
    base, parts = prediction - float(own.sum()), own
    if found.scale:
        base, parts = _shared_out(
            lambda scores: focus.read(found.predict(scores)), found.scores, found.parts
        )
        own = -own if own @ parts < 0 and len(found.scores) == 1 else own  # the other class's odds
    return Reasons(
        focus,
        tuple(each.name for each in model.predictors),
        tuple(map(value_label, model.predictors, case)),
        base,
        parts,
        prediction,
        exact,
        found.scale,
        own,
    )

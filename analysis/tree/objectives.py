"""What a tree predicts and what it is judged on: classes, a mean, or a Poisson rate."""

from dataclasses import dataclass, field
from enum import StrEnum

import numpy as np

from analysis.data.target import Target
from analysis.tree.kernels import records


class Method(StrEnum):
    CLASSES = "classes"
    MEAN = "mean"
    RATE = "rate"


@dataclass(frozen=True)
class ObjectiveSpec:
    """The choices that define an objective, before it has seen any rows."""

    method: Method
    class_count: int = 0
    entropy: bool = False
    brier: bool = False
    priors: tuple[float, ...] = ()  # empty: the classes' shares of the weight
    loss: tuple[tuple[float, ...], ...] = ()  # [actual][predicted]; empty: every error costs 1
    amounts: bool = False  # a rate of money or the like, in which 1 is no event

    def learn(self, target: Target) -> "Objective":
        if self.method is Method.RATE:
            events = np.sum(target.weight * target.response)
            exposure = np.sum(target.weight * target.exposure)
            one = 1.0
            if self.amounts and events:
                one = float(events / np.sum(target.weight[target.response > 0]))
            # A fold with no event gets the rate of one event, so its deviance stays finite.
            prior_exposure = float(one * exposure / (events or one))
            return Objective(self, prior_exposure=prior_exposure, prior_events=one)
        if not self.priors:
            return Objective(self, np.ones(self.class_count))
        totals = np.bincount(target.response.astype(int), target.weight, self.class_count)
        priors = np.where(totals > 0, self.priors, 0)
        scale = priors / priors.sum() * totals.sum() / np.where(totals > 0, totals, 1)
        return Objective(self, scale)


@dataclass(frozen=True, eq=False)
class Objective:
    spec: ObjectiveSpec
    class_scale: np.ndarray = field(default_factory=lambda: np.ones(0))  # prior ÷ share
    prior_exposure: float = 0.0
    prior_events: float = 1.0  # what a node's rate is shrunk by: one event, or one average amount

    @property
    def loss(self) -> np.ndarray:
        return (
            np.array(self.spec.loss, float) if self.spec.loss else 1 - np.eye(self.spec.class_count)
        )

    @property
    def criterion(self) -> int:
        spec = self.spec
        if spec.method is not Method.CLASSES:
            return records.POISSON if spec.method is Method.RATE else records.SQUARES
        if spec.class_count == 2:
            return records.BINARY_ENTROPY if spec.entropy else records.BINARY_GINI
        return records.ENTROPY if spec.entropy else records.GINI

    @property
    def risk(self) -> int:
        if self.spec.method is Method.CLASSES:
            return records.RISK_BRIER if self.spec.brier else records.RISK_ERRORS
        return records.RISK_DEVIANCE if self.spec.method is Method.RATE else records.RISK_SQUARES

    @property
    def risk_name(self) -> str:
        return ("squares", "deviance", "errors", "brier")[self.risk]

    def split_scale(self, class_weights: np.ndarray) -> np.ndarray:
        """Altered priors: in the split search a class counts by what it costs to get it wrong."""
        scale = self.class_scale * self.loss.sum(axis=1)
        return scale * class_weights.sum() / np.sum(scale * class_weights)

    def kernel_target(self, target: Target, root_totals: np.ndarray | None = None) -> np.ndarray:
        """[row, (weight, mass, response)]. `root_totals` are given when the rows are a branch's."""
        mass, response = target.weight, target.response
        if self.spec.method is Method.RATE:
            mass, response = mass * target.exposure, response / target.exposure
        elif self.spec.priors or self.spec.loss:
            codes = response.astype(int)
            if root_totals is None:
                root_totals = np.bincount(codes, target.weight, self.spec.class_count)
            mass = mass * self.split_scale(root_totals)[codes]
        return np.column_stack([target.weight, mass, response])

    def totals(self, target: Target) -> np.ndarray:
        """[1, ...]: those of a node that holds these rows."""
        response, weight, exposure = target
        if self.spec.method is Method.CLASSES:
            return np.bincount(response.astype(int), weight, self.spec.class_count)[None]
        return np.array([[np.sum(weight * exposure), np.sum(weight * response)]])

    def estimates(self, totals: np.ndarray) -> np.ndarray:
        """Per node: the class probabilities, the mean, or the rate shrunk towards the root's."""
        if self.spec.method is Method.MEAN:
            return totals[:, 1] / totals[:, 0]
        if self.spec.method is Method.RATE:
            return (totals[:, 1] + self.prior_events) / (totals[:, 0] + self.prior_exposure)
        scaled = totals * self.class_scale
        return scaled / scaled.sum(axis=1, keepdims=True)

    def observed(self, totals: np.ndarray) -> np.ndarray:
        """Like `estimates`, but with no shrinkage, and NaN where there are no rows."""
        with np.errstate(invalid="ignore"):
            return self.estimates(totals) if self.spec.class_count else totals[:, 1] / totals[:, 0]

    def decisions(self, probabilities: np.ndarray) -> np.ndarray:
        """The class of least expected loss; of equals, the first."""
        if not self.spec.loss:
            return np.round(probabilities, 12).argmax(axis=1)
        return np.round(probabilities @ self.loss / self.loss.max(), 12).argmin(axis=1)

"""Pruning as the textbook writes it: CC(T) = error + α × leaves, in the error's own units."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from analysis.families.tree.study import TreeStudy
from analysis.prepare.partition import Part
from analysis.tree.objectives import Method, Objective
from analysis.tree.pruning import TIE


class Error(NamedTuple):
    title: str
    brier: bool = False
    per_row: bool = False


def errors_of(objective: Objective) -> list[Error]:
    """The one that the tree was pruned on comes first."""
    spec = objective.spec
    if spec.method is Method.MEAN:
        return [Error("Sum of squares"), Error("Mean squared error", per_row=True)]
    if spec.method is Method.RATE:
        return [Error("Poisson deviance"), Error("Mean Poisson deviance", per_row=True)]
    names = ("Total loss", "Mean loss") if spec.loss else ("Misclassified rows", "Error rate")
    given = "" if np.all(objective.class_scale == 1) else ", classes reweighted"
    counts = [Error(names[0] + given), Error(names[1] + given, per_row=True)]
    squares = [Error(f"Brier score, summed{given}", brier=True)]
    return squares + counts if spec.brier else counts + squares


def subtree_errors(study: TreeStudy, part: Part, error: Error) -> np.ndarray:
    objective = study.grown.objective
    risks = study.subtree_risks(
        part, replace(objective, spec=replace(objective.spec, brier=error.brier))
    )
    return risks / study.scored[part].target.weight.sum() if error.per_row else risks


@dataclass(frozen=True, eq=False)
class CostComplexity:
    """One entry for each subtree of the pruning sequence."""

    leaves: np.ndarray
    errors: np.ndarray
    alpha: float

    @property
    def penalties(self) -> np.ndarray:
        return self.alpha * self.leaves

    @property
    def costs(self) -> np.ndarray:
        return self.errors + self.penalties

    @property
    def least(self) -> int:
        """Of equals, the smallest."""
        return int(np.argmax(self.costs <= self.costs.min() * (1 + TIE)))

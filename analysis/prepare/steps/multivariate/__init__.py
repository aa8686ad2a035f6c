"""Steps that keep principal components and clusters as columns."""

from analysis.prepare.step import Step
from analysis.prepare.steps.multivariate.clusters import KeepClusters
from analysis.prepare.steps.multivariate.components import KeepComponents

STEPS: tuple[type[Step], ...] = (KeepComponents, KeepClusters)

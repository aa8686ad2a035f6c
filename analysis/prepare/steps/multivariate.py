"""Steps that keep principal components and clusters as columns."""

from analysis.prepare.step import Step

STEPS: tuple[type[Step], ...] = ()

"""Every kind of step, by its name in a project file."""

from analysis.prepare.step import Step
from analysis.prepare.steps import columns, multivariate

STEPS: dict[str, type[Step]] = {
    step.tag: step for module in (columns, multivariate) for step in module.STEPS
}

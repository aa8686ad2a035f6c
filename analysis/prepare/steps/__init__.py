"""Every kind of step, by its name in a project file."""

from analysis.prepare.step import Step
from analysis.prepare.steps import (
    columns,
    leaves,
    levels,
    missing,
    multivariate,
    outliers,
    rows,
    scales,
    selection,
)

_MODULES = (columns, missing, levels, scales, outliers, rows, selection, multivariate, leaves)
STEPS: dict[str, type[Step]] = {step.tag: step for module in _MODULES for step in module.STEPS}

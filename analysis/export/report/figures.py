"""The pictures that any model's report may hold. The window draws them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from analysis.core.document import Drawable
from analysis.evaluate.assessment import NumberResult
from analysis.evaluate.comparison import Chart, Line
from analysis.prepare.partition import Part


@dataclass(frozen=True, eq=False)
class Curves(Drawable):
    chart: Chart
    lines: Sequence[Line]
    of_classes: Sequence[str] = ()  # the lines' owners, if those are not models


@dataclass(frozen=True, eq=False)
class Bars(Drawable):
    names: Sequence[str]
    values: np.ndarray
    unit: str


@dataclass(frozen=True, eq=False)
class Scatter(Drawable):
    result: NumberResult
    part: Part
    target: str

"""What the chosen target looks like before any model is fitted."""

from dataclasses import dataclass

import numpy as np

from analysis.data.table import Column, Kind
from analysis.models.admission import MOST_CLASSES
from analysis.models.training import predicts_classes, rarer_class
from analysis.prepare.conversion import as_category
from analysis.prepare.partition import Part


@dataclass(frozen=True)
class TargetOverview:
    classes: tuple[str, ...]
    shares: tuple[float, ...]
    part_rows: dict[Part, int]

    @property
    def default_event(self) -> str:
        return self.classes[rarer_class(self.shares[1])]


def target_overview(target: Column, parts: np.ndarray, has_exposure: bool) -> TargetOverview:
    counts = np.bincount(parts, minlength=len(Part))
    part_rows = {part: int(counts[part]) for part in Part if counts[part]}
    usable = target.kind is not Kind.DATE and 0 < target.distinct_count <= MOST_CLASSES
    if not (usable and predicts_classes(target, has_exposure)):
        return TargetOverview((), (), part_rows)
    column = as_category(target)
    sizes = np.bincount(column.values[parts != Part.UNUSED])
    present = np.flatnonzero(sizes)
    classes = tuple(column.levels[code] for code in present)
    return TargetOverview(classes, tuple((sizes[present] / sizes.sum()).tolist()), part_rows)

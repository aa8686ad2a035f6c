"""What the chosen target looks like before any model is fitted."""

from dataclasses import dataclass

import numpy as np

from analysis.data.table import Column, Kind
from analysis.models.admission import MOST_CLASSES
from analysis.models.training import predicts_classes, rarer_class
from analysis.prepare.conversion import as_category, recoded
from analysis.prepare.partition import Part
from analysis.project.project import Project


@dataclass(frozen=True)
class TargetOverview:
    classes: tuple[str, ...]
    shares: tuple[float, ...]
    part_rows: dict[Part, int]

    @property
    def default_event(self) -> str:
        return self.classes[rarer_class(self.shares[1])]


def has_classes(target: Column, has_exposure: bool) -> bool:
    usable = target.kind is not Kind.DATE and 0 < target.distinct_count <= MOST_CLASSES
    return usable and predicts_classes(target, has_exposure)


def target_overview(target: Column, parts: np.ndarray, has_exposure: bool) -> TargetOverview:
    counts = np.bincount(parts, minlength=len(Part))
    part_rows = {part: int(counts[part]) for part in Part if counts[part]}
    if not has_classes(target, has_exposure):
        return TargetOverview((), (), part_rows)
    column = as_category(target)
    sizes = np.bincount(column.values[parts != Part.UNUSED])
    present = np.flatnonzero(sizes)
    classes = tuple(column.levels[code] for code in present)
    return TargetOverview(classes, tuple((sizes[present] / sizes.sum()).tolist()), part_rows)


@dataclass(frozen=True)
class PartMeans:
    parts: tuple[Part, ...]
    rows: tuple[int, ...]
    title: str = ""  # of the means; empty if the target has none
    means: tuple[float, ...] = ()
    event: str | None = None  # if they are shares of a class
    events: tuple[int, ...] = ()


def part_means(project: Project) -> PartMeans:
    """The target's mean in each part, weighted and per unit of exposure, or a class's share."""
    table, choices, assigned = project.table, project.choices, project.parts
    counts = np.bincount(assigned, minlength=len(Part))
    parts = tuple(part for part in Part if counts[part] and part is not Part.UNUSED)
    sizes = tuple(int(counts[part]) for part in parts)
    if choices.target is None or not parts:
        return PartMeans(parts, sizes)

    def factor(name: str | None) -> np.ndarray:
        is_number = name is not None and table[name].kind is Kind.NUMBER
        return table[str(name)].values if is_number else np.ones(table.row_count)

    target, event = table[choices.target], None
    overview = target_overview(target, assigned, bool(choices.exposure))
    if overview.classes:
        rarest = min(reversed(range(len(overview.shares))), key=overview.shares.__getitem__)
        event = project.events.get(target.name, overview.classes[rarest])
        values = (recoded(target, (event,)) == 0).astype(float)
    elif target.kind is Kind.NUMBER:
        values = target.values
    else:
        return PartMeans(parts, sizes)
    weight, exposure = factor(choices.weights), factor(choices.exposure)
    used = np.isfinite(values) & np.isfinite(weight) & np.isfinite(exposure) & (exposure > 0)
    with np.errstate(all="ignore"):
        totals, bases, hits = (
            np.bincount(assigned[used], each[used], len(Part))[list(parts)]
            for each in (weight * values, weight * exposure, values)
        )
        means = tuple((totals / bases).tolist())
    if event is None:
        return PartMeans(parts, sizes, "Rate" if choices.exposure else "Mean", means)
    return PartMeans(parts, sizes, "Share", means, event, tuple(map(int, hits)))

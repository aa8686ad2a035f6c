"""What the chosen target looks like before any model is fitted."""

from dataclasses import dataclass, replace

import numpy as np

from analysis.core.notices import Notice
from analysis.core.progress import Progress
from analysis.core.wording import counted, exact, listed, percent, quoted
from analysis.data.roles import RoleChoices
from analysis.data.table import Column, Kind
from analysis.explore.notices import suspects, suspicion
from analysis.explore.scope import Rows, Scope
from analysis.models.admission import MOST_CLASSES, stray_codes, stray_codes_text
from analysis.models.protocol import Model
from analysis.models.training import predicts_classes, rarer_class
from analysis.prepare.conversion import as_category, recoded
from analysis.prepare.formula import reference
from analysis.prepare.partition import Part, SplitBy
from analysis.prepare.step import Step
from analysis.prepare.steps.columns import AddFormula
from analysis.prepare.steps.missing import DeclareMissing
from analysis.prepare.steps.rows import FilterRows
from analysis.prepare.ties import comparable_values
from analysis.project.outcomes import likely_outcomes
from analysis.project.project import Project


@dataclass(frozen=True)
class TargetOverview:
    classes: tuple[str, ...]
    shares: tuple[float, ...]
    part_rows: dict[Part, int]

    def event(self, chosen: str | None) -> str:
        """Of two classes. A new table may lack the one that was chosen."""
        return chosen if chosen in self.classes else self.classes[rarer_class(self.shares[1])]

    @property
    def score_to_beat(self) -> str:
        if not self.classes:
            return ""
        share, commonest = max(zip(self.shares, self.classes, strict=True))
        return f"Always saying {quoted(commonest)} is {percent(share)} accurate."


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
    periods: tuple[str, ...] = ()  # in a split by time


def _period(times: Column) -> str:
    order = comparable_values(times)
    first, last = times.text(int(order.argmin())), times.text(int(order.argmax()))
    return first if first == last else f"{first} to {last}"


def part_means(project: Project) -> PartMeans:
    means, split = _part_means(project), project.partition
    if split.by is not SplitBy.TIME:
        return means
    times = project.table[str(split.column)]
    periods = (_period(times.take(np.flatnonzero(project.parts == x))) for x in means.parts)
    return replace(means, periods=tuple(periods))


def _part_means(project: Project) -> PartMeans:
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
        event = project.events.get(target.name)
        event = event if event in overview.classes else overview.classes[rarest]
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


def missing_counts(project: Project) -> list[int]:
    """Of each column, in the rows that the filters leave."""
    kept = project.prepared.kept
    return [int(np.count_nonzero(column.missing & kept)) for column in project.table.columns]


def scope_of(project: Project, overview: TargetOverview | None, which: Rows) -> Scope:
    choices, event = project.choices, None
    classes = overview.classes if overview else ()
    if overview and len(classes) == 2:
        event = int(overview.event(project.events.get(str(choices.target))) == classes[1])
    setup = (project.prepared, project.parts, which, project.partition.seed)
    return Scope(*setup, choices.target, classes, event, choices.weights, choices.exposure)


def give_aways(project: Project, progress: Progress) -> Notice | None:
    """On the predictors that all but are the target, and that the user has not vouched for."""
    roles = project.roles()
    unasked = [name for name in roles.predictors if name not in project.choices.predicts]
    overview = target_overview(project.table[roles.target], project.parts, bool(roles.exposure))
    scope = scope_of(project, overview, Rows.TRAINING)
    names = suspects(scope, unasked, progress, likely_outcomes(project))
    return suspicion(names, scope) if names else None


def further_predictors(project: Project, model: Model, progress: Progress) -> list[Column]:
    """The columns that it does not use but might: none that all but is the target."""
    if model.source is not project.source or not all(
        x in project.table for x in model.roles.columns
    ):
        return []
    roles = model.roles
    project = replace(project, choices=RoleChoices(roles.target, roles.weights, roles.exposure))
    taken = {*roles.columns, *(x for step in project.recipe if step.shaped_by for x in step.writes)}
    names = [name for name in project.roles().predictors if name not in taken]
    overview = target_overview(project.table[roles.target], project.parts, bool(roles.exposure))
    leaking = suspects(
        scope_of(project, overview, Rows.TRAINING), names, progress, likely_outcomes(project)
    )
    return [project.table[name] for name in names if name not in leaking]


@dataclass(frozen=True)
class Advice:
    """Something amiss with the target or its exposure, and the steps that would each mend it."""

    text: str = ""
    ways: tuple[tuple[str, Step], ...] = ()


def advice(project: Project) -> Advice:
    name = project.choices.target
    if name and not project.choices.exposure:
        target = project.table[name]
        if codes := stray_codes(target, project.prepared.kept):
            mend = DeclareMissing(name, tuple(codes))
            way = f"Take {listed(mend.codes)} as missing"
            return Advice(stray_codes_text(target, codes), ((way, mend),))
    return _zero_exposures(project)


def _zero_exposures(project: Project) -> Advice:
    table, name, target = project.table, project.choices.exposure, project.choices.target
    if name is None or table[name].kind is not Kind.NUMBER:
        return Advice()
    exposure = table[name].values
    zero = project.prepared.kept & (exposure == 0)
    if not zero.any():
        return Advice()
    text = f"The exposure {quoted(name)} is zero in {counted(int(zero.sum()), 'row')}"
    if target is not None and table[target].kind is Kind.NUMBER:
        text += f", {int(np.sum(table[target].values[zero] > 0)):,} of them with events"
    trained, is_zero = exposure[project.parts == Part.TRAIN], f"{reference(name)} = 0"
    least = trained[trained > 0].min(initial=np.inf)
    raising = AddFormula(f"if({is_zero}, {exact(least)}, {reference(name)})", name)
    ways: list[tuple[str, Step]] = [("Remove these rows", FilterRows(is_zero, only_for=target))]
    if np.isfinite(least):  # the least that a training row has
        ways.append(("Give them the least exposure", raising))
    return Advice(f"{text}. Such rows have no rate, so models leave them out.", tuple(ways))

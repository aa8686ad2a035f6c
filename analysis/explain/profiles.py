"""The profiler's curves: how the prediction for one case moves with each of its values alone."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from analysis.core.progress import Progress
from analysis.explain.sampling import Focus
from analysis.explain.what_if import Case, Entry, cases_table, entries
from analysis.explore.bands import multiple, round_step
from analysis.models.protocol import Model

POINTS, MOST_LEVELS = 24, 30
_MOST_RANKED, _RANKED_AT_ONCE = 200, 20
Value = str | float | None


@dataclass(frozen=True)
class Dial:
    """One column, with the values at which its curve is worked out."""

    entry: Entry
    values: tuple[str | float, ...]

    @property
    def has_levels(self) -> bool:
        return bool(self.entry.options)

    @classmethod
    def of(cls, entry: Entry) -> "Dial":
        if entry.options or entry.usual is None:
            shown = set(entry.commonest[:MOST_LEVELS])
            return cls(entry, tuple(each for each in entry.options if each in shown))
        points = np.linspace(*entry.usual, POINTS)
        return cls(entry, tuple(np.unique(np.rint(points) if entry.is_whole else points).tolist()))

    def place(self, value: Value) -> float | None:
        """From 0 at the left to 1 at the right. None for what is not on the dial."""
        if self.has_levels:
            count = len(self.values)
            return (self.values.index(value) + 0.5) / count if value in self.values else None
        if not isinstance(value, float):
            return None
        low, high = float(self.values[0]), float(self.values[-1])
        return min(max((value - low) / ((high - low) or 1), 0), 1)

    def value_at(self, place: float) -> str | float:
        """A number comes out round."""
        if self.has_levels:
            return self.values[int(min(max(place * len(self.values), 0), len(self.values) - 1))]
        low, high = float(self.values[0]), float(self.values[-1])
        step = max(round_step((high - low) / 200 or 1), float(self.entry.is_whole))
        return multiple(step, round((low + min(max(place, 0), 1) * (high - low)) / step))

    def stepped(self, value: Value, by: int) -> str | float:
        """The next value that a key gives."""
        place, steps = self.place(value), len(self.values) - (not self.has_levels)
        return self.value_at(0.5 if place is None else place + by / steps)


@dataclass(frozen=True, eq=False)
class Profiles:
    dials: tuple[Dial, ...]
    curves: tuple[np.ndarray, ...]  # per dial, [model, value]
    own: np.ndarray  # per model, the prediction for the case itself


def profiles(models: Sequence[Model], dials: Sequence[Dial], case: Case, focus: Focus) -> Profiles:
    """All curves are rows of one table, so each model is asked once."""
    ends = np.cumsum([1, *(len(each.values) for each in dials)])
    varied = {x.entry.name: (at, x.values) for x, at in zip(dials, ends.tolist(), strict=False)}
    found = []
    for model in models:
        table = cases_table(model, case, int(ends[-1]), varied)
        found.append(focus.read(model.predict(model.values(table))))
    own, *curves = np.split(np.array(found), ends[:-1], axis=1)
    return Profiles(tuple(dials), tuple(curves), own[:, 0])


def dials_of(models: Sequence[Model], focus: Focus, progress: Progress) -> list[Dial]:
    """Of every column that they read. Those that move a typical row's prediction most are first."""
    known = {x.name: x for model in reversed(models) for x in entries(model, model.source)}
    exposures = {model.roles.exposure for model in models}
    case = {name: entry.typical for name, entry in known.items()}
    dials = [Dial.of(entry) for entry in known.values()]
    ranked = [x for x in dials if len(x.values) > 1 and x.entry.name not in exposures]
    reach = dict[str, float]()
    for start in range(0, min(len(ranked), _MOST_RANKED), _RANKED_AT_ONCE):
        progress.check()
        some = ranked[start : start + _RANKED_AT_ONCE]
        for dial, curve in zip(some, profiles(models, some, case, focus).curves, strict=True):
            reach[dial.entry.name] = float(np.ptp(curve, axis=1).max())
    fixed = [Dial(each.entry, ()) for each in dials if each not in ranked]
    return sorted(ranked, key=lambda each: -reach.get(each.entry.name, -1)) + fixed

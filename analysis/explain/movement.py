"""An old model against a new one on the new one's table: figures, curves and each row's move."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from analysis.core.errors import InputError
from analysis.core.progress import Progress
from analysis.core.wording import counted, percent, quoted, rounded
from analysis.data.table import Column, Table
from analysis.evaluate.assessment import Result, result_of
from analysis.evaluate.scoreboard import judged_on
from analysis.explain.sampling import Focus
from analysis.explore.bands import bands_of
from analysis.models.protocol import Model
from analysis.models.scoring import require_inputs
from analysis.models.training import target_of
from analysis.prepare.matching import match_rows
from analysis.prepare.partition import Part
from analysis.prepare.recipe import apply_recipe
from analysis.prepare.steps.levels import MergeLevels

_RANKED_ROWS, _CURVE_ROWS, _POINTS = 20_000, 200, 30


def _renamings(old: Model, new: Model) -> tuple[MergeLevels, ...]:
    """The new model's steps that give a level the name by which the old one knows it."""

    def is_renaming(step: MergeLevels) -> bool:
        known = old.inputs[step.column].levels if step.column in old.inputs else ()
        return bool(known) and step not in old.recipe and not set(step.levels) & set(known)

    return tuple(x for x in new.recipe if isinstance(x, MergeLevels) and is_renaming(x))


@dataclass(frozen=True, eq=False)
class Versions:
    old: Model
    new: Model
    focus: Focus

    @cached_property
    def renamings(self) -> tuple[MergeLevels, ...]:
        return _renamings(self.old, self.new)

    def predictions(self, raw: Table) -> tuple[np.ndarray, np.ndarray]:
        as_before = apply_recipe(tuple(x for x in self.renamings if x.column in raw), raw)
        require_inputs(self.old, as_before)
        try:
            before = self.old.predict(self.old.values(as_before))
        except InputError as error:
            raise InputError(f"{self.old.name} cannot be run on the new table. {error}") from error
        return before, self.new.predict(self.new.values(raw))


@dataclass(frozen=True, eq=False)
class Movement:
    versions: Versions
    rows: np.ndarray  # of the new model's table, those that it uses
    before: np.ndarray
    after: np.ndarray
    volume: np.ndarray  # weight × exposure
    decided_otherwise: int  # rows, each model going by its own cutoff
    tested: int  # the rows that neither model has seen
    results: tuple[Result, Result] | None  # the old model's on those, and the new one's
    is_doubtful: bool  # whether some of those may be changed rows that the old one has seen

    @cached_property
    def is_relative(self) -> bool:
        """Prices and rates move by a percentage."""
        is_number = not self.versions.new.outcome.classes
        return is_number and bool(min(self.before.min(), self.after.min()) > 0)

    @cached_property
    def moves(self) -> np.ndarray:
        return self.after / self.before - 1 if self.is_relative else self.after - self.before

    @property
    def axis(self) -> tuple[int, str]:
        """The factor and the title with which the moves are plotted."""
        if self.is_relative:
            return 100, "Change, %"
        return (1, "Change") if self.versions.focus.code is None else (100, "Change, points")

    def text(self, move: float, signed: bool = True) -> str:
        sign = "" if not signed else "−" if move < 0 else "+"
        if self.is_relative:
            return f"× {rounded(1 + move, 3)}" if move >= 9 else sign + percent(abs(move))
        is_number = self.versions.focus.code is None
        return sign + (rounded(abs(move), 3) if is_number else f"{100 * abs(move):.1f} points")

    @cached_property
    def histogram(self) -> tuple[np.ndarray, np.ndarray]:
        """Rows per bin, and the edges. The outer bins take the furthest rows too."""
        low, lower, upper, high = np.quantile(self.moves, [0.002, 0.05, 0.95, 0.998])
        if reach := 2 * (upper - lower):  # one rare level must not squeeze the rest into a bar
            low, high = max(low, lower - reach), min(high, upper + reach)
        return np.histogram(np.clip(self.moves, low, high), 40)

    @cached_property
    def sentence(self) -> str:
        sizes, focus = np.abs(self.moves), self.versions.focus
        if sizes.max() < 1e-12:
            return f"No prediction moves, in {counted(len(sizes), 'row')}."
        half, far = (self.text(x, False) for x in np.quantile(sizes, [0.5, 0.95]))
        means = (np.average(x, weights=self.volume) for x in (self.before, self.after))
        text = (
            f"Of {counted(len(sizes), 'row')}, half move by up to {half}, one in twenty by {far} "
            f"or more, and the furthest by {self.text(self.moves[sizes.argmax()])}. "
            f"The mean goes from {' to '.join(map(focus.text, means))}."
        )
        if self.versions.new.outcome.classes:
            text += f" The predicted class changes in {counted(self.decided_otherwise, 'row')}."
        return text

    @cached_property
    def columns(self) -> list[str]:
        """Those that either model reads. The first tell most about how far a row moves."""
        old, new = self.versions.old, self.versions.new
        names = [x for x in {**new.inputs, **old.inputs} if x != new.roles.exposure]
        some = slice(None, None, len(self.rows) // _RANKED_ROWS + 1)
        moves = np.log1p(self.moves[some]) if self.is_relative else self.moves[some]
        moves = moves - moves.mean()

        def explained(name: str) -> float:
            """The sum of squares between its bands, less what chance would give."""
            codes = bands_of(new.data[name].take(self.rows[some]), _POINTS).codes
            sums, counts = np.bincount(codes, moves), np.bincount(codes)
            between = np.sum(sums**2 / np.maximum(counts, 1))
            return float(between - np.count_nonzero(counts) * moves.var())

        return sorted(names, key=explained, reverse=True)


def _unseen_by(old: Model, table: Table, progress: Progress) -> tuple[np.ndarray, bool]:
    if old.source is None:  # there is no telling
        return np.zeros(table.row_count, bool), False
    matching = match_rows(old.source, table, progress)
    return np.append(old.parts, Part.UNUSED)[matching.earlier] != Part.TRAIN, matching.is_doubtful


def movement(old: Model, new: Model, code: int | None, progress: Progress) -> Movement:
    """`code` is the class whose probability is followed; by default the event."""
    if old.outcome.classes != new.outcome.classes:
        raise InputError(
            f"{old.name} and {new.name} have other classes of {quoted(new.roles.target)}."
        )
    if old.roles.exposure != new.roles.exposure:
        raise InputError(f"{old.name} and {new.name} do not have the same exposure.")
    versions, source = Versions(old, new, Focus.of(new, code)), new.data
    rows = np.flatnonzero(new.parts != Part.UNUSED)
    before, after = (each[rows] for each in versions.predictions(source))
    progress.report(0.6)
    target = target_of(apply_recipe(new.recipe, source), new.roles, new.outcome).take(rows)
    unseen, doubt = _unseen_by(old, apply_recipe(versions.renamings, source), progress)
    part = judged_on(new)
    fair = np.flatnonzero((unseen & (new.parts == part) & (part is not Part.TRAIN))[rows])
    held, power = target.take(fair), new.fitted.deviance_power
    results = None
    if held.weight.any():
        of_new = result_of(new, after[fair], held, power)
        power = getattr(of_new, "power", None)
        results = result_of(old, before[fair], held, power), of_new
    otherwise = np.count_nonzero(old.decide(before) != new.decide(after)) if before.ndim > 1 else 0
    read, volume = versions.focus.read, target.weight * target.exposure
    found = Movement(
        versions, rows, read(before), read(after), volume, int(otherwise), len(fair), results, doubt
    )
    _ = found.columns, found.sentence, found.histogram
    return found


@dataclass(frozen=True, eq=False)
class Curves:
    """Each model's mean prediction when the same rows are all given each of a column's values."""

    values: Column
    before: np.ndarray
    after: np.ndarray


def _typical_values(column: Column) -> Column:
    """The commonest levels, or values spaced evenly by rows; in order."""
    column = column.take(np.flatnonzero(~column.missing))
    values, counts = np.unique(column.values, return_counts=True)
    if column.coded:
        values = values[np.sort(np.argsort(-counts, kind="stable")[:_POINTS])]
    elif len(values) > _POINTS:
        shares = np.linspace(0.01, 0.99, _POINTS) * len(column)
        values = np.unique(values[np.searchsorted(np.cumsum(counts), shares)])
    return Column(column.name, column.kind, values, column.levels, column.ordered)


def curves(found: Movement, name: str) -> Curves:
    versions, source = found.versions, found.versions.new.data
    values = _typical_values(source[name].take(found.rows))
    if not len(values):
        raise InputError(f"{quoted(name)} has no value.")
    some = np.random.default_rng(0).permutation(len(found.rows))[:_CURVE_ROWS]
    read = {*versions.old.inputs, *versions.new.inputs}
    table = Table(tuple(each for each in source.columns if each.name in read))
    table = table.take(np.tile(found.rows[some], len(values)))
    table = table.with_column(values.take(np.repeat(np.arange(len(values)), len(some))))
    volume = found.volume[some] if found.volume[some].any() else None
    before, after = (
        np.average(versions.focus.read(each).reshape(len(values), -1), 1, volume)
        for each in versions.predictions(table)
    )
    return Curves(values, before, after)

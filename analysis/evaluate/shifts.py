"""How far the score and each predictor have moved from the training rows."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise

import numpy as np

from analysis.core.progress import Progress
from analysis.core.wording import percent, quoted
from analysis.data.table import Column, Kind, Table, number_column
from analysis.evaluate.assessment import Scored, ScoredPart, row_predictions
from analysis.evaluate.new_rows import NewRows, filtered
from analysis.explore.bands import MISSING_LABEL
from analysis.explore.scope import numbers_of
from analysis.explore.selection import value_text
from analysis.metrics.stability import Shares, decile_edges, effective_rows
from analysis.models.protocol import Model
from analysis.prepare.conversion import as_category, numbers_or_missing, recoded
from analysis.prepare.partition import Part
from analysis.prepare.recipe import apply_recipe, trace_back

NOTABLE, LARGE = 0.1, 0.25  # the usual marks
RISK = 0.01  # of any false alarm, among all the columns
MOST_LEVELS = 50
LEAST_ROWS, LEAST_ROWS_AMONG_MANY = 5, 30  # in training, for a level to have a bin of its own
MOST_CLASSES = 10


@dataclass(frozen=True, eq=False)
class Shift:
    name: str
    labels: tuple[str, ...]
    shares: Shares
    limit: float  # what chance alone may give
    # For a score, that the held-out rows do not look the same: a model's own rows may be special.
    is_news: bool = True

    @cached_property
    def index(self) -> float:
        return self.shares.index

    @property
    def excess(self) -> float:
        return self.index - self.shares.by_chance

    @property
    def has_moved(self) -> bool:
        return self.is_news and self.index > self.limit and self.excess >= NOTABLE

    @property
    def reading(self) -> str:
        if self.has_moved:
            return "moved a lot" if self.excess >= LARGE else "moved"
        if self.index < NOTABLE:
            return "stable"
        if not self.is_news:
            return "like held-out rows"
        return "within chance" if self.index <= self.limit else "moved a little"

    @property
    def change(self) -> str:
        """In the bin that counts for the most."""
        at, shares = int(np.argmax(self.shares.terms)), self.shares
        then, now = percent(shares.then[at]), percent(shares.now[at])
        return f"{quoted(self.labels[at])} went from {then} to {now}"


def mass_of(table: Table, rows: np.ndarray, factors: list[str]) -> np.ndarray:
    mass = np.ones(len(rows))
    for name in factors:
        mass = mass * np.fmax(numbers_of(numbers_or_missing(table[name].take(rows))), 0)
    return mass if mass.any() else np.ones(len(rows))


@dataclass(frozen=True, eq=False)
class Sample:
    raw: Table
    table: Table
    rows: np.ndarray
    predictions: np.ndarray
    mass: np.ndarray
    size: float

    @classmethod
    def of(
        cls,
        tables: tuple[Table, Table],
        rows: np.ndarray,
        predictions: np.ndarray,
        factors: list[str],
        groups: np.ndarray | None,
    ) -> "Sample":
        """`factors` name the weights and the exposure. `groups` are of the whole table."""
        mass = mass_of(tables[1], rows, factors)
        size = effective_rows(mass, None if groups is None else groups[rows])
        return cls(*tables, rows, predictions, mass, size)


def _level_bins(old: Column, new: Column) -> tuple[list[np.ndarray], list[str]]:
    old = as_category(old)
    counts = np.bincount(old.values + 1, minlength=len(old.levels) + 1)[1:]
    # Where some levels are rare, others are unseen by chance. Among many, the commonest are lucky.
    seen = np.count_nonzero(counts)
    commonest = np.argsort(-counts, kind="stable")[:MOST_LEVELS]
    least = LEAST_ROWS if seen <= MOST_LEVELS else LEAST_ROWS_AMONG_MANY
    own = np.sort(commonest[counts[commonest] >= least])
    rest = "(new levels)" if len(own) == seen else "(rare or new)"
    levels = tuple(old.levels[code] for code in own)
    codes = [recoded(each, levels) for each in (old, new)]
    codes = [
        np.where(column.missing, len(levels) + 1, np.where(x < 0, len(levels), x))
        for column, x in zip((old, new), codes, strict=True)
    ]
    return codes, [*levels, rest]


def _range_labels(kind: Kind, edges: np.ndarray, values: list[np.ndarray]) -> list[str]:
    greatest = np.fmax.reduce(values[0], initial=-np.inf)
    ends = [*edges.tolist(), float(greatest)] if np.isfinite(greatest) else []
    for digits in range(3, 18):
        if len(set(texts := [value_text(kind, end, digits) for end in ends])) == len(ends):
            break
    if ends and all(np.all(np.isin(x, ends) | np.isnan(x)) for x in values):
        return texts
    if not len(edges):
        return ["any value"]
    between = (f"{low} – {high}" for low, high in pairwise(texts[:-1]))
    return [f"up to {texts[0]}", *between, f"over {texts[-2]}"]


def _range_bins(old: Column, new: Column) -> tuple[list[np.ndarray], list[str]]:
    values = [numbers_of(numbers_or_missing(x) if x.coded else x) for x in (old, new)]
    edges = decile_edges(values[0])
    codes = [np.where(np.isnan(x), len(edges) + 1, np.searchsorted(edges, x)) for x in values]
    return codes, _range_labels(old.kind, edges, values)


def _shift(old: Column, new: Column, then: Sample, now: Sample, risk: float) -> Shift:
    codes, labels = (_level_bins if old.coded else _range_bins)(old, new)
    labels.append(MISSING_LABEL)
    before, after = (
        np.bincount(x, sample.mass, len(labels)) / sample.mass.sum()
        for x, sample in zip(codes, (then, now), strict=True)
    )
    used = np.flatnonzero(before + after)
    shares = Shares(before[used], after[used], then.size, now.size)
    return Shift(old.name, tuple(labels[at] for at in used), shares, shares.chance_limit(risk))


def _predictor(model: Model, name: str, sample: Sample) -> Column:
    """A number in the file's own units, and with its blanks, though a step has filled them."""
    column = sample.table[name].take(sample.rows)
    steps, sources = trace_back(model.recipe, [name])
    if not steps or sources != {name}:
        return column
    raw = sample.raw[name].take(sample.rows)
    blank = raw.missing | column.missing
    if column.coded:
        return replace(column, values=np.where(blank, -1, column.values).astype(np.int32))
    is_number = column.kind is model.inputs[name].kind is raw.kind is Kind.NUMBER
    return number_column(name, np.where(blank, np.nan, raw.values)) if is_number else column


def watched_classes(model: Model, train: ScoredPart) -> list[int]:
    if model.outcome.binary or not (count := len(model.outcome.classes)):
        return [model.event]
    return np.argsort(-train.target.class_weights(count), kind="stable")[:MOST_CLASSES].tolist()


def _score_shift(model: Model, code: int, then: Sample, now: Sample, risk: float) -> Shift:
    classes = model.outcome.classes
    name = f"Probability of {classes[code]}" if classes else f"Predicted {model.roles.target}"
    name += f" per {model.roles.exposure}" if model.roles.exposure else ""
    scores = (x.predictions[:, code] if classes else x.predictions for x in (then, now))
    # Equal rows may differ in their last bits, by where a matrix product meets them.
    old, new = (number_column(name, x.astype(np.float32)) for x in scores)
    return _shift(old, new, then, now, risk)


def factors_of(model: Model, new: NewRows) -> list[str]:
    """The weights and the exposure, as far as the new rows have them."""
    return [x for x in (model.roles.weights, model.roles.exposure) if x and x in new.table]


def shifts(
    model: Model, scored: Scored, new: NewRows, progress: Progress
) -> tuple[Shift, tuple[Shift, ...]]:
    """Of the score, and of the predictors from the most moved down."""
    factors, cells, source = factors_of(model, new), model.fitted.cells, model.data
    tables = source, apply_recipe(model.recipe, source)
    groups = model.partition.groups(*tables)
    if new.unfiltered is None:
        earlier = [
            Sample.of(tables, x.rows, row_predictions(model, x), factors, groups)
            for x in (scored[part] for part in sorted({Part.TRAIN, max(scored)}))
        ]
    else:
        rows = np.flatnonzero(filtered(model, new.unfiltered, source)[1])
        predicted = model.predict(model.values(source.take(rows)))
        earlier = [Sample.of(tables, rows, predicted, factors, groups)]
    predicted = cells.predictions[new.scores] if cells else new.scores
    then, now = (
        earlier[0],
        Sample.of((new.raw, new.table), new.rows, predicted, factors, new.groups),
    )
    codes = watched_classes(model, scored[Part.TRAIN])
    risk = RISK / (len(model.predictors) + len(codes))
    of_classes = {code: _score_shift(model, code, then, now, risk) for code in codes}
    code = max(codes, key=lambda each: of_classes[each].index)
    score = of_classes[code]
    if len(earlier) > 1 and score.has_moved:
        held = _score_shift(model, code, then, earlier[1], risk)
        is_news = not held.has_moved or _score_shift(model, code, earlier[1], now, risk).has_moved
        score = replace(score, is_news=is_news)
    found = []
    for done, each in enumerate(model.predictors):
        progress.report(done / len(model.predictors))
        old, later = (_predictor(model, each.name, sample) for sample in (then, now))
        found.append(_shift(old, later, then, now, risk))
    return score, tuple(sorted(found, key=lambda each: (not each.has_moved, -each.index)))

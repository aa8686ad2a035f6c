"""A model on new rows: what has moved, whether it holds, and how it fares by month and by leaf."""

from dataclasses import dataclass

import numpy as np

from analysis.core.progress import Progress
from analysis.data.table import MISSING_CODE, Column, Kind
from analysis.evaluate.assessment import Scored, ScoredPart, figures
from analysis.evaluate.experience import MOST_LEVELS, RANGES, Experience, experience, unit_name
from analysis.evaluate.new_rows import NewRows, result_on
from analysis.evaluate.scoreboard import Measure
from analysis.evaluate.shifts import Shift, factors_of, mass_of, shifts, watched_classes
from analysis.evaluate.verdict import Verdict, verdict, what_moved
from analysis.explore.bands import bands_of
from analysis.explore.intervals import Interval, rate_interval
from analysis.explore.scope import numbers_of
from analysis.models.protocol import Model
from analysis.prepare.encoding import encode
from analysis.prepare.partition import Part


@dataclass(frozen=True, eq=False)
class Leaves:
    names: tuple[str, ...]
    rules: tuple[str, ...]
    unit: str  # of a rate
    share_then: np.ndarray  # of the weight × exposure
    share_now: np.ndarray
    rows_now: np.ndarray
    rates: dict[Part, np.ndarray]  # a leaf was chosen for its training rate, which flatters it
    rate_now: np.ndarray | None
    interval: Interval | None  # of that


@dataclass(frozen=True, eq=False)
class Drift:
    score: Shift
    predictors: tuple[Shift, ...]  # from the most moved down
    verdict: Verdict
    sentence: str
    code: int  # the class that rates are of
    volume: str  # what shares are of; empty for rows
    leaves: Leaves | None


@dataclass(frozen=True, eq=False)
class Periods:
    experience: Experience
    figures: np.ndarray  # the measure, in each


def _leaves(model: Model, scored: Scored, new: NewRows, code: int) -> Leaves | None:
    if not model.fitted.cells:
        return None
    then = model.fitted.leaf_columns(model.values(model.data))[0]
    now = model.fitted.leaf_columns(encode(model.predictors, new.table))[0]
    count, is_share = len(then.levels), bool(model.outcome.classes)

    def sums(leaf: Column, part: ScoredPart) -> tuple[np.ndarray, np.ndarray, Interval]:
        codes, target = leaf.values[part.rows], part.target
        if is_share:
            target = target._replace(response=1.0 * (target.response == code))
        volume = np.bincount(codes, target.weight * target.exposure, count)
        total = np.bincount(codes, target.weight * target.response, count)
        interval = rate_interval(codes, count, target, is_share, part.groups)
        return volume / volume.sum(), total / np.where(volume > 0, volume, np.nan), interval

    earlier = {part: sums(then, scored[part]) for part in sorted({Part.TRAIN, max(scored)})}
    rows, rate, interval, factors = new.rows, None, None, factors_of(model, new)
    if new.scored:
        rows, (share, rate, interval) = new.scored.rows, sums(now, new.scored)
    else:
        share = np.bincount(now.values[rows], mass_of(new.table, rows, factors), count)
    order = np.argsort(-earlier[Part.TRAIN][1], kind="stable")
    names, rules = tuple(then.levels[at] for at in order), model.fitted.leaf_rules(model.predictors)
    return Leaves(
        names,
        tuple(rules.get(name, "") for name in names),
        unit_name(model, code),
        earlier[Part.TRAIN][0][order],
        (share / share.sum())[order],
        np.bincount(now.values[rows], minlength=count)[order],
        {part: each[1][order] for part, each in earlier.items()},
        None if rate is None else rate[order],
        interval and Interval(interval.low[order], interval.high[order]),
    )


def drift(model: Model, scored: Scored, new: NewRows, progress: Progress) -> Drift:
    score, predictors = shifts(model, scored, new, progress.stage(0, 2, "what has moved"))
    found = verdict(model, scored, new.scored, progress.stage(1, 2, "whether it holds"))
    rows = len((new.scored or new).rows)
    sentence = f"{found.sentence(model, rows)} {what_moved(score, predictors)}"
    code = watched_classes(model, scored[Part.TRAIN])[0]
    volume, leaves = " × ".join(factors_of(model, new)), _leaves(model, scored, new, code)
    return Drift(score, predictors, found, sentence, code, volume, leaves)


def date_columns(model: Model, new: NewRows) -> list[Column]:
    """The split's own first. Then the latest, since a date of birth is no date of the row."""
    every = {x.name: x for x in (*new.raw.columns, *new.table.columns)}.values()
    dates = (x for x in every if x.kind is Kind.DATE and x.missing_count < len(x))

    def place(column: Column) -> tuple[bool, int, float]:
        sample = numbers_of(column)[~column.missing][:10_000]
        return column.name != model.partition.column, column.missing_count, -np.median(sample)

    return sorted(dates, key=place)


def _period_column(dates: Column, rows: np.ndarray) -> Column:
    """Months or, where those would be too many, quarters or years."""
    months = dates.values.astype("datetime64[M]").astype(np.int64)
    known = np.zeros(len(dates), bool)
    known[rows] = ~dates.missing[rows]
    for length, word in ((1, "month"), (3, "quarter"), (12, "year")):  # noqa: B007
        if len(starts := np.unique(months[known] // length * length)) <= MOST_LEVELS:
            break
    forms = {1: "{}-{:02}", 3: "{} Q{}", 12: "{}"}
    labels = (forms[length].format(1970 + x // 12, x % 12 // length + 1) for x in starts.tolist())
    codes = np.where(known, np.searchsorted(starts, months, "right") - 1, MISSING_CODE)
    name = f"{dates.name}, by {word}"
    return Column(name, Kind.CATEGORY, codes.astype(np.int32), tuple(labels), ordered=True)


def periods(model: Model, rows: ScoredPart, dates: Column, measure: Measure, code: int) -> Periods:
    by, judged = _period_column(dates, rows.rows), measure.judged(model)
    bands, values = bands_of(by.take(rows.rows), MOST_LEVELS, RANGES), []
    for band in range(len(bands)):
        at = np.flatnonzero((bands.codes == band) & (rows.target.weight > 0))
        own = ScoredPart(rows.rows[at], rows.target.take(at), rows.scores[at])
        found = figures(judged, result_on(judged, own, measure.power)) if len(at) else {}
        values.append(found.get(measure.name, np.nan))
    return Periods(experience(model, rows, by, code), np.array(values))

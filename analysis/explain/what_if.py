"""One case, in the units of the raw table, and what a model makes of it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from analysis.core.wording import quoted, rounded
from analysis.data.table import DATE_TYPE, MISSING_CODE, Column, Kind, Table
from analysis.models.protocol import Model
from analysis.models.scoring import FLAG_COLUMN, score
from analysis.prepare.encoding import as_days, from_days

# A label, a number, or a date as days since 1970. None is missing.
Case = Mapping[str, str | float | None]
Varied = Mapping[str, tuple[int, Sequence[str | float]]]  # by column: from which row, and to what
MOST_CODES = 100


@dataclass(frozen=True)
class Entry:
    """What a form needs to ask for one column."""

    name: str
    kind: Kind
    typical: str | float | None
    options: tuple[str | float, ...] = ()  # none if the value is typed
    span: tuple[float, float] | None = None
    usual: tuple[float, float] | None = None  # without the furthest half percent either way
    is_whole: bool = False
    commonest: tuple[str | float, ...] = ()  # of the options, those that occur


def _entry(column: Column, is_code: bool) -> Entry:
    name, kind, present = column.name, column.kind, column.values[~column.missing]
    values = as_days(present) if kind is Kind.DATE else present[np.isfinite(present)]
    distinct, counts = np.unique(values, return_counts=True)
    if column.coded or (is_code and 0 < len(distinct) <= MOST_CODES and kind is Kind.NUMBER):
        order = distinct[np.argsort(-counts, kind="stable")].tolist()
        commonest = tuple(column.levels[x] for x in order) if column.coded else tuple(order)
        options = column.levels if column.coded else tuple(distinct.tolist())
        return Entry(name, kind, next(iter(commonest), None), options, commonest=commonest)
    if not len(values):
        return Entry(name, kind, None)
    places = np.searchsorted(np.cumsum(counts), len(values) * np.array([0, 0.005, 0.5, 0.995, 1]))
    least, low, median, high, most = distinct[places].tolist()
    usual, is_whole = (low, high) if low < high else (least, most), not np.any(distinct % 1)
    return Entry(name, kind, median, (), (least, most), usual, is_whole)


def entries(model: Model, source: Table | None) -> list[Entry]:
    """Typical is the training rows' median, or their most frequent level."""
    if source is None:
        return [_entry(each.empty(name), False) for name, each in model.inputs.items()]
    categories = {each.name for each in model.predictors if each.kind is Kind.CATEGORY}
    return [_entry(source[name].take(model.rows), name in categories) for name in model.inputs]


def cases_table(model: Model, case: Case, count: int, varied: Varied) -> Table:
    """That many copies of the case, but for the stretches in which a column is varied."""

    def column(name: str, kind: Kind) -> Column:
        start, others = varied.get(name, (0, ()))
        given, which = [case.get(name), *others], np.zeros(count, np.intp)
        which[start : start + len(others)] = range(1, len(given))
        if kind is Kind.NUMBER:
            return Column(name, kind, np.array(given, float)[which])
        if kind is Kind.DATE:
            dates = [None if each is None else from_days(float(each)) for each in given]
            return Column(name, kind, np.array(dates, DATE_TYPE)[which])
        levels = tuple(dict.fromkeys(str(each) for each in given if each is not None))
        codes = [MISSING_CODE if each is None else levels.index(str(each)) for each in given]
        return Column(name, kind, np.array(codes, np.int32)[which], levels)

    columns = tuple(column(name, each.kind) for name, each in model.inputs.items())
    return Table(columns or (Column("case", Kind.NUMBER, np.ones(count)),))  # a baseline reads none


def case_table(model: Model, case: Case) -> Table:
    return cases_table(model, case, 1, {})


@dataclass(frozen=True, eq=False)
class Answer:
    title: str
    figure: str
    detail: str
    flags: str
    values: np.ndarray  # the case as the model's predictors encode it
    number: float | None = None  # the prediction, if it is one


def answer(model: Model, case: Case) -> Answer:
    raw, target, classes = case_table(model, case), model.roles.target, model.outcome.classes
    scored, values = score(model, raw)[0], model.values(raw)
    flags = scored[FLAG_COLUMN].text(0) if FLAG_COLUMN in scored else ""
    if not classes:
        figure, per = rounded(scored["prediction"].values[0], 6), model.roles.exposure
        detail = f"That is {rounded(model.predict(values)[0], 6)} per unit of {per}." if per else ""
        number = float(scored["prediction"].values[0])
        return Answer(f"Predicted {target}", figure, detail, flags, values[:, 0], number)
    decided = scored["prediction"].text(0)
    shares = {label: float(scored[f"p_{label}"].values[0]) for label in classes}
    if not model.outcome.binary:
        likeliest = sorted(shares.items(), key=lambda pair: -pair[1])[:6]
        detail = "Probabilities: " + ", ".join(f"{label} {share:.3f}" for label, share in likeliest)
        return Answer(f"Predicted {target}", decided, detail, flags, values[:, 0])
    event = classes[model.event]
    verdict = "At or above" if decided == event else "Below"
    detail = (
        f"{verdict} the cutoff of {rounded(model.cutoff)}, so the prediction is {quoted(decided)}."
    )
    own = [x for x in model.fitted.own_columns(model.predictors, values) if not x.missing[0]]
    detail += "".join(f"\n{x.name.replace('_', ' ').capitalize()}: {x.text(0)}" for x in own)
    title = f"Probability that {target} is {quoted(event)}"
    return Answer(title, rounded(shares[event]), detail, flags, values[:, 0])

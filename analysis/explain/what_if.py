"""One case, in the units of the raw table, and what a model makes of it."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from analysis.core.wording import quoted, rounded
from analysis.data.table import DATE_TYPE, MISSING_CODE, Column, Kind, Table
from analysis.models.protocol import Model
from analysis.models.scoring import FLAG_COLUMN, score
from analysis.prepare.encoding import as_days, from_days

# A label, a number, or a date as days since 1970. None is missing.
Case = Mapping[str, str | float | None]
MOST_CODES = 100


@dataclass(frozen=True)
class Entry:
    """What a form needs to ask for one column."""

    name: str
    kind: Kind
    typical: str | float | None
    options: tuple[str | float, ...] = ()  # none if the value is typed
    span: tuple[float, float] | None = None


def _entry(column: Column, is_code: bool) -> Entry:
    present = column.values[~column.missing]
    if column.coded:
        typical = column.levels[np.bincount(present).argmax()] if len(present) else None
        return Entry(column.name, column.kind, typical, column.levels)
    values = as_days(present) if column.kind is Kind.DATE else present[np.isfinite(present)]
    if not len(values):
        return Entry(column.name, column.kind, None)
    distinct, counts = np.unique(values, return_counts=True)
    if is_code and len(distinct) <= MOST_CODES and column.kind is Kind.NUMBER:
        return Entry(
            column.name, column.kind, float(distinct[counts.argmax()]), tuple(distinct.tolist())
        )
    median = distinct[np.searchsorted(np.cumsum(counts), len(values) / 2)]
    return Entry(
        column.name, column.kind, float(median), (), (float(distinct[0]), float(distinct[-1]))
    )


def entries(model: Model, source: Table | None) -> list[Entry]:
    """Typical is the training rows' median, or their most frequent level."""
    if source is None:
        return [_entry(each.empty(name), False) for name, each in model.inputs.items()]
    categories = {each.name for each in model.predictors if each.kind is Kind.CATEGORY}
    return [_entry(source[name].take(model.rows), name in categories) for name in model.inputs]


def case_table(model: Model, case: Case) -> Table:
    def column(name: str, kind: Kind) -> Column:
        value = case.get(name)
        if kind is Kind.NUMBER:
            return Column(name, kind, np.array([value], float))
        if kind is Kind.DATE:
            return Column(
                name,
                kind,
                np.array([None if value is None else from_days(float(value))], DATE_TYPE),
            )
        if value is None:
            return Column(name, kind, np.array([MISSING_CODE], np.int32))
        return Column(name, kind, np.zeros(1, np.int32), (str(value),))

    columns = tuple(column(name, each.kind) for name, each in model.inputs.items())
    return Table(columns or (Column("case", Kind.NUMBER, np.ones(1)),))  # a baseline reads nothing


@dataclass(frozen=True, eq=False)
class Answer:
    title: str
    figure: str
    detail: str
    flags: str
    values: np.ndarray  # the case as the model's predictors encode it


def answer(model: Model, case: Case) -> Answer:
    raw, target, classes = case_table(model, case), model.roles.target, model.outcome.classes
    scored, values = score(model, raw)[0], model.values(raw)
    flags = scored[FLAG_COLUMN].text(0) if FLAG_COLUMN in scored else ""
    if not classes:
        figure, per = rounded(scored["prediction"].values[0], 6), model.roles.exposure
        detail = f"That is {rounded(model.predict(values)[0], 6)} per unit of {per}." if per else ""
        return Answer(f"Predicted {target}", figure, detail, flags, values[:, 0])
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

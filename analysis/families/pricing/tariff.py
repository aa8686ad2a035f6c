"""Two models' relativities as one table for each factor, and one base.

The tables are read off the models' programs, by running them on each level and on each side of
each cut. So whatever a model pools, fills or bands on the way is in its column.
"""

from collections.abc import Callable, Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from analysis.data.table import Column, Table, category_column, number_column
from analysis.explain.sampling import value_label
from analysis.families.pricing.fitted import SIDES
from analysis.models.program import (
    COMPARISONS,
    MISSING,
    Assignment,
    Predictions,
    Program,
    Rated,
    Rating,
    joined,
)
from analysis.prepare.encoding import Predictor
from analysis.prepare.evaluation import evaluate
from analysis.prepare.expression import (
    Apply,
    Bands,
    Constant,
    Expression,
    IfElse,
    Lookup,
    Ref,
    call,
    columns_in,
    nodes,
)

# With just these on the way to a look-up, a number is only ever compared as it stands.
_STEPWISE = {*COMPARISONS, "coalesce", "is_missing", "and", "or", "+", "*"}
_SMOOTH = {"coalesce", "exp", "+", "-", "*", "/"}


class _Effect(NamedTuple):
    side: str
    ref: Ref
    working: list[Assignment]  # from the product's predictors to it, in order

    def on(self, column: Column) -> np.ndarray:
        table = Table((column,))
        for each in self.working:
            table = table.with_column(evaluate(each.expression, table, each.variable))
        return table[self.ref.column].values

    @property
    def nodes(self) -> list[Expression]:
        return [node for each in self.working for node, _ in nodes(each.expression)]

    @property
    def functions(self) -> set[str]:
        return {node.function for node in self.nodes if isinstance(node, Apply)}


class _Rows(NamedTuple):
    labels: list[str]
    examples: Column  # a value for each
    place: Expression  # from 1; missing for the last row


def multiplies(program: Program, own: Predictions) -> bool:
    """Whether the prediction is the product of its effects."""
    (mean,) = own.values
    forms = [mean, *(x.expression for x in program.assignments if Ref(x.variable) == mean)]
    return bool(own.effects) and joined("*", own.effects) in forms


def _traced(program: Program, ref: Ref, given: set[str]) -> tuple[list[Assignment], set[str]]:
    wanted, working = {ref.column}, []
    for each in reversed(program.assignments):
        if each.variable in wanted and each.variable not in given:
            wanted.update(columns_in(each.expression))
            working.append(each)
    return working[::-1], wanted & given


def _is_table(effect: _Effect) -> bool:
    looks_up = any(
        isinstance(node := each.expression, Rated) and node.rating.multiplies
        for each in effect.working[-1:]
    )
    return looks_up and effect.functions <= _STEPWISE


def _is_line(effect: _Effect, x: Ref, predictor: Predictor) -> bool:
    """Whether each unit of the number multiplies by the same."""
    by_value = (n for n in effect.nodes if isinstance(n, Lookup | Bands) and columns_in(n))
    if effect.functions - _SMOOTH or any(by_value) or predictor.span is None:
        return False
    points = np.array([0, 1, *np.linspace(*predictor.span, 5)])
    found = effect.on(number_column(x.column, points))
    with np.errstate(all="ignore"):
        return bool(np.allclose(found[0] * (found[1] / found[0]) ** points, found, 1e-10, 0))


def _levels(x: Ref, predictor: Predictor) -> _Rows:
    places = tuple((level, float(at)) for at, level in enumerate(predictor.levels, 1))
    examples = category_column(x.column, [*predictor.levels, None])
    last = "(missing)" if predictor.pooled else "(missing or new)"
    return _Rows([*predictor.levels, last], examples, Lookup(x, places, MISSING))


def _bands(x: Ref, predictor: Predictor, effects: Sequence[_Effect]) -> _Rows:
    found: set[object] = set()
    for node in (node for effect in effects for node in effect.nodes):
        found.update(node.edges if isinstance(node, Bands) else ())
        found.update([node.value] if isinstance(node, Constant) else ())
    cuts = np.array(sorted(each for each in found if isinstance(each, int | float)), float)
    around = np.array([np.nextafter(cuts, -np.inf), cuts, np.nextafter(cuts, np.inf)])
    values = np.array([each.on(number_column(x.column, around.ravel())) for each in effects])
    jumps = np.any(np.diff(values.reshape(-1, *around.shape), axis=1) != 0, axis=0)
    # Each band starts at a cut or just above one.
    starts = [(float(cuts[at]), int(above)) for at, above in np.argwhere(jumps.T)]

    def label(low: tuple[float, int] | None, high: tuple[float, int] | None) -> str:
        ends = ((low, ("from", "over")), (high, ("under", "up to")))
        said = [f"{words[end[1]]} {value_label(predictor, end[0])}" for end, words in ends if end]
        return ", ".join(said) or "any"

    firsts = [np.nextafter(cut, np.inf) if above else cut for cut, above in starts]
    passed = [call(">" if above else ">=", x, cut) for cut, above in starts]
    return _Rows(
        [*(label(*ends) for ends in pairwise([None, *starts, None])), "(missing)"],
        number_column(x.column, [around[0, 0] if len(cuts) else 0, *firsts, np.nan]),
        joined("+", [call("+", 1.0, call("*", 0.0, x)), *passed]),
    )


def _by_side(effects: Sequence[_Effect], examples: Column) -> dict[str, np.ndarray]:
    columns = {side: np.ones(len(examples)) for side in SIDES}
    for effect in effects:
        columns[effect.side] *= effect.on(examples)
    return columns


def _rating(title: str, labels: list[str], sides: Mapping[str, np.ndarray]) -> Rating:
    values = tuple(np.prod(list(sides.values()), axis=0).tolist())
    factors = {name.capitalize(): tuple(own.tolist()) for name, own in sides.items()}
    return Rating(title, (title,), tuple((x,) for x in labels), values, True, factors=factors)


def looked_up(rating: Rating, place: Expression) -> Rated:
    cases = tuple((float(at), value) for at, value in enumerate(rating.values, 1))
    return Rated(place, cases, MISSING, rating=rating)


def _factor(
    x: Ref, predictor: Predictor, effects: Sequence[_Effect], bases: dict[str, np.ndarray]
) -> Rated:
    """Both columns are 1 in the first model's base row. `bases` take up the difference."""
    rows = _levels(x, predictor) if predictor.levels else _bands(x, predictor, effects)
    columns = _by_side(effects, rows.examples)
    base = np.abs(np.log(columns[effects[0].side][:-1])).argmin()  # never the missing row
    for side, values in columns.items():
        bases[side], columns[side] = bases[side] * values[base], values / values[base]
    place = call("coalesce", rows.place, float(len(rows.labels)))
    return looked_up(_rating(predictor.name, rows.labels, columns), place)


def _slope(
    x: Ref, predictor: Predictor, effects: Sequence[_Effect], bases: dict[str, np.ndarray]
) -> Expression:
    columns = _by_side(effects, number_column(x.column, [0, 1, np.nan]))
    for side, values in columns.items():
        bases[side], columns[side] = bases[side] * values[0], values[1:] / values[0]
    rating = _rating(predictor.name, ["for each unit", "(missing)"], columns)
    each, missing = (looked_up(rating, Constant(row)) for row in (1.0, 2.0))
    return IfElse(call("is_missing", x), missing, call("^", each, x))


def as_tariff(
    program: Program, predictors: Mapping[Ref, Predictor], sides: Mapping[str, Sequence[Ref]]
) -> list[Ref]:
    """From each side's effects, the factors of the product, with the base first.

    Curves and interactions stay as they are.
    """
    bases, rest = {side: np.ones(1) for side in SIDES}, []
    merged: dict[tuple[Ref, Callable[..., Expression]], list[_Effect]] = {}
    for side, ref in ((side, ref) for side, own in sides.items() for ref in own):
        working, reads = _traced(program, ref, {x.column for x in predictors})
        effect, x = _Effect(side, ref, working), Ref(min(reads, default=""))
        if not reads:
            bases[side] *= effect.on(number_column("", [0]))
        elif len(reads) == 1 and (predictors[x].levels or _is_table(effect)):
            merged.setdefault((x, _factor), []).append(effect)
        elif len(reads) == 1 and _is_line(effect, x, predictors[x]):
            merged.setdefault((x, _slope), []).append(effect)
        else:
            rest.append(ref)
    tables = [
        program.assign(predictors[x].name, merge(x, predictors[x], effects, bases))
        for (x, merge), effects in merged.items()
    ]
    base = looked_up(_rating("Base", ["All rows"], bases), Constant(1.0))
    return [program.assign("Base", base), *tables, *rest]

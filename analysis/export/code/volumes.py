"""The training rows, exposure and claims behind each row of a model's rating tables."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache

import numpy as np

from analysis.data.table import Table
from analysis.models.program import Assignment, Program, Rated, Rating
from analysis.models.protocol import Model
from analysis.models.training import target_of
from analysis.prepare.conversion import recoded
from analysis.prepare.evaluation import evaluate
from analysis.prepare.expression import Constant, Expression, IfElse, Ref, children
from analysis.prepare.recipe import apply_recipe

Volumes = dict[str, np.ndarray]  # by heading


def values_of(program: Program, cases: Table) -> Table:
    """Every variable of the program."""
    table = Table(
        tuple(evaluate(Ref(each.column), cases, each.variable) for each in program.inputs)
        or (replace(cases.columns[0], name=""),)
    )
    for each in program.assignments:
        table = table.with_column(evaluate(each.expression, table, each.variable))
    return table


def _row_volumes(model: Model, rows: np.ndarray) -> list[tuple[str, np.ndarray]]:
    roles, classes = model.roles, model.outcome.classes
    table = apply_recipe(model.recipe, model.data)
    response, weight, exposure = target_of(table, roles, model.outcome).take(rows)

    def weighted(name: str | None) -> str:
        return " × ".join(filter(None, (roles.weights, name)))

    found = [("Training rows", np.ones(len(rows)))]
    if roles.weights or roles.exposure:
        found.append((f"Total {weighted(roles.exposure)}", weight * exposure))
    for part in model.fitted.components:
        if part.outcome.counts and not part.outcome.amounts:
            claims = np.nan_to_num(table[part.roles.target].values[rows])
            found.append((f"Total {weighted(part.roles.target)}", weight * claims))
    if not classes:
        return [*found, (f"Total {weighted(roles.target)}", weight * response)]
    counted = [model.event] if model.outcome.binary else range(len(classes))
    return found + [(f"{roles.target} = {classes[c]}", weight * (response == c)) for c in counted]


def _keys(node: Expression) -> Iterator[tuple[Rated, Expression]]:
    """Each look-up with its subject, which is missing where a condition passes the look-up by."""
    if isinstance(node, Rated):
        yield node, node.subject
    elif isinstance(node, IfElse):
        for rated, key in _keys(node.then):
            yield rated, IfElse(node.condition, key, Constant(None))
        for rated, key in _keys(node.otherwise):
            yield rated, IfElse(node.condition, Constant(None), key)
    else:
        for child in children(node):
            yield from _keys(child)


def rating_volumes(model: Model, program: Program) -> dict[Rating, Volumes]:
    """Empty for a model that has lost its rows. Copies made by over-sampling count once."""
    from pandas import factorize

    if (source := model.source) is None:
        return {}
    rows = np.flatnonzero(np.bincount(model.rows))
    headings, amounts = zip(*_row_volumes(model, rows), strict=True)

    @cache
    def cases_of(names: tuple[str, ...]) -> tuple[Table, np.ndarray]:
        """A row for each combination of these columns, and its sums. They are mostly few."""
        case = np.zeros(len(rows), np.intp)
        for name in names:
            codes, distinct = factorize(source[name].values[rows], use_na_sentinel=False)
            case = factorize(case * len(distinct) + codes)[0]
        example = np.empty(case.max() + 1, np.intp)
        example[case] = rows
        table = Table(tuple(source[name] for name in names) or source.columns[:1])
        return table.take(example), np.array([np.bincount(case, each) for each in amounts])

    look_ups = {
        (rated.rating, key): rated
        for each in program.assignments
        for rated, key in _keys(each.expression)
    }
    totals: dict[Rating, np.ndarray] = {}
    for (rating, key), rated in look_ups.items():
        assignments = [*program.assignments, Assignment("key", "", key)]
        own = replace(program, assignments=assignments, outputs={"": Ref("key")}).needed()
        cases, sums = cases_of(tuple(each.column for each in own.inputs))
        found = values_of(own, cases)["key"]
        if program.is_label(rated.subject):
            at = recoded(found, tuple(labels[0] for labels in rating.labels)) + 1
        else:
            at = np.nan_to_num(found.values).astype(np.intp)
        by_row = np.array([np.bincount(at, each, len(rating.labels) + 1)[1:] for each in sums])
        totals[rating] = totals.get(rating, 0) + by_row
    return {rating: dict(zip(headings, sums, strict=True)) for rating, sums in totals.items()}

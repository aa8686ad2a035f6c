"""Setting up and fitting a model of the average claim, in one step."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from analysis.core.errors import InputError
from analysis.core.notices import Notice
from analysis.core.progress import Progress
from analysis.core.wording import counted, quoted
from analysis.data.roles import Roles
from analysis.data.table import Column, Kind
from analysis.models.claims import SEVERITY_SETTINGS, mismatch_notices
from analysis.models.fitting import Request
from analysis.models.training import Task, looks_like_counts
from analysis.prepare.formula import reference
from analysis.prepare.recipe import relatives
from analysis.prepare.step import Step
from analysis.prepare.steps.columns import AddFormula
from analysis.prepare.steps.rows import FilterRows
from analysis.project import edits
from analysis.project.combining import add_with_roles
from analysis.project.project import Project
from analysis.project.recipe_edits import add_steps

_ROWS_LOOKED_AT = 20_000
Pair = tuple[str, str | None]  # an amount, with its claim count unless each row is one claim


def _go_together(amounts: np.ndarray, counts: np.ndarray) -> bool:
    """Nearly every amount has a claim, few rows without one have an amount, and many claims do."""
    paid, claimed = amounts > 0, counts > 0
    least = 0.9 if claimed.all() else 0.2  # a count that is never zero may be any code
    stray, both = np.sum(paid & ~claimed), np.sum(paid & claimed)
    return bool(stray <= 0.2 * min(paid.sum(), np.sum(~claimed)) and both > least * claimed.sum())


def likely_pairs(project: Project, name: str) -> list[Pair]:
    """What that column, a count or an amount, could make a severity with. The likeliest first."""
    table, stride = project.table, project.source.row_count // _ROWS_LOOKED_AT + 1
    if name not in table or table[name].kind is not Kind.NUMBER:
        return []
    averages = (step.only_for for step in project.recipe if isinstance(step, FilterRows))
    skipped = {project.choices.exposure, *(x for x in averages if x not in project.source)} - {name}
    numbers = {
        each.name: np.nan_to_num(each.values[::stride])
        for each in table.columns
        if each.kind is Kind.NUMBER and each.name not in skipped
    }
    counts = [key for key, x in numbers.items() if x.min() >= 0 and looks_like_counts(x)]
    counts.sort(key=lambda key: -numbers[key].sum())  # a count before its yes-or-no
    amounts = [key for key in numbers if key not in counts]
    pairs: list[Pair] = [
        (amount, count)
        for amount, count in itertools.product(amounts, counts)
        if name in (amount, count) and _go_together(numbers[amount], numbers[count])
    ]
    telling = [(amount, count) for amount, count in pairs if numbers[str(count)].min() == 0]
    return telling or (pairs if name in counts else [(name, None), *pairs])


def _numbers(column: Column, role: str) -> np.ndarray:
    if column.kind is not Kind.NUMBER:
        raise InputError(f"The {role} {quoted(column.name)} must hold numbers.")
    return column.values


def _steps(project: Project, amount: str, claims: str | None) -> tuple[str, list[Step]]:
    """The target is a column of its own, so that its filter touches no other model."""
    named = [reference(name) for name in (amount, claims) if name]
    stem = f"average {amount}" if claims else f"positive {amount}"
    for name in itertools.chain([stem], (f"{stem} {number}" for number in itertools.count(2))):
        formula = AddFormula(" / ".join(named), name)
        if name not in project.table or formula in project.recipe:
            break
    kept = FilterRows(" and ".join(f"{each} > 0" for each in named), keep=True, only_for=name)
    return name, [step for step in (formula, kept) if step not in project.recipe]


def _one_claim_a_row(amount: str, amounts: np.ndarray) -> Iterator[Notice]:
    text = f"With no claim count, each row with a positive {quoted(amount)} is taken as one claim."
    if others := int(np.sum(amounts <= 0)):
        text += f" That leaves out {counted(others, 'row')} at zero or below."
    yield Notice("one_claim_a_row", text, (amount,))


def with_severity(
    project: Project,
    amount: str,
    claims: str | None,
    predictors: Sequence[str] | None,
    progress: Progress,
) -> Project:
    """With a Gamma GLM of amount ÷ claims, weighted by the claims, on the rows that have both.

    Without `predictors` it has the project's. No row moves to another part of the split.
    """
    table, kept = project.table, project.prepared.kept
    amounts = _numbers(table[amount], "amount")[kept]
    counts = np.ones(len(amounts)) if claims is None else _numbers(table[claims], "count")[kept]
    if amount == claims or not np.any((amounts > 0) & (counts > 0)):
        raise InputError(f"No row has both a claim and a positive {quoted(amount)} beside it.")
    if predictors is None:
        choices = replace(project.choices, target=project.choices.target or amount)
        predictors = replace(project, choices=choices).roles().predictors
    target = amount
    if claims or np.any(amounts <= 0):
        target, steps = _steps(project, amount, claims)
        project = add_steps(project, steps, progress)
    spent = {amount, claims, target, *relatives(project.recipe, target)}
    roles = Roles(target, tuple(x for x in predictors if x in table and x not in spent), claims)
    request = Request("glm", roles, SEVERITY_SETTINGS, Task.NUMBER)
    *baseline, model = edits.fit_with_baseline(project, request, progress)
    notices = (
        mismatch_notices(amount, amounts, counts) if claims else _one_claim_a_row(amount, amounts)
    )
    model = replace(model, name="Severity", notices=(*model.notices, *notices))
    return add_with_roles(project, [*baseline, model])

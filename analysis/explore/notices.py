"""What a modeller should know about a table before fitting anything."""

from collections.abc import Container, Iterator, Sequence
from dataclasses import replace

import numpy as np

from analysis.core.notices import Notice
from analysis.core.progress import Progress
from analysis.core.wording import counted, listed, named, percent, quoted
from analysis.data.identifiers import could_name_subjects
from analysis.data.roles import unsuitability
from analysis.data.table import Column, Kind
from analysis.explore.bands import bands_of
from analysis.explore.scope import Rows, Scope, numbers_of
from analysis.prepare.conversion import recoded
from analysis.prepare.steps.multivariate.space import sample_of

MANY_LEVELS = 20
RARE = 0.4  # of an even share: under 20% of the rows for two classes
SUSPICIOUS_FOR_CLASSES, SUSPICIOUS_FOR_NUMBERS = 0.8, 0.9
_LEAST_ROWS_TO_JUDGE, _MOST_ROWS_TO_JUDGE, _MOST_CELLS_TO_JUDGE = 20, 20_000, 20_000_000
_CLASSES_TO_JUDGE, _LEAST_EVEN_ROWS = 10, 100
_MANY_ZEROS, _SUSPICIOUS_FOR_ZEROS = 0.3, 0.95
_LEAST_ROWS_BESIDE_A_CUT = 5
_MOST_SUSPECTS_NAMED = 3

# What one such column is, what several are, and why it matters.
_UNSUITABLE = {
    "identifier": ("is an identifier", "are identifiers", "A model could only memorise the rows."),
    "nearly an identifier": (
        "is nearly an identifier",
        "are nearly identifiers",
        "Most levels have a single row.",
    ),
    "free text": ("is free text", "are free text", "A model cannot read it."),
    "constant": ("is constant", "are constant", "One value cannot tell rows apart."),
    "empty": ("is empty", "are empty", "There is nothing to learn from."),
}


def _unsuitable(columns: tuple[Column, ...]) -> Iterator[Notice]:
    for reason, (one, several, why) in _UNSUITABLE.items():
        if names := tuple(each.name for each in columns if unsuitability(each) == reason):
            text = f"{named(names)} {several if names[1:] else one}. {why}"
            yield Notice("unsuitable", text, names)


def _many_levels(columns: tuple[Column, ...]) -> list[Notice]:
    crowded = [
        f"{quoted(each.name)} has {each.distinct_count:,} levels"
        for each in sorted(columns, key=lambda each: -each.distinct_count)
        if each.kind is Kind.CATEGORY
        and each.distinct_count > MANY_LEVELS
        and not unsuitability(each)
    ]
    advice = "So many levels invite overfitting. The rare ones can be pooled in the Data pane."
    return [Notice("many_levels", f"{listed(crowded)}. {advice}")] if crowded else []


def _rare_classes(scope: Scope) -> list[Notice]:
    codes = scope.class_codes()
    sizes = np.bincount(codes[codes >= 0], minlength=len(scope.classes))
    shares = sizes / max(sizes.sum(), 1)
    rare = [at for at in np.argsort(sizes, kind="stable") if shares[at] < RARE / len(sizes)]
    if not rare or not sizes.any():
        return []
    sized = [
        f"{quoted(scope.classes[at])} ({counted(int(sizes[at]), 'row')}, {percent(shares[at])})"
        for at in rare
    ]
    text = f"In {quoted(str(scope.target))}, {listed(sized, 4)} {'are' if rare[1:] else 'is'} rare."
    if shares.max() > 0.5:
        text += (
            f" Always saying {quoted(scope.classes[sizes.argmax()])} is {percent(shares.max())} "
            "accurate and finds none of them, so do not judge a model by its accuracy alone."
        )
    return [Notice("rare_classes", text)]


def explained_share(
    column: Column, responses: np.ndarray, weight: np.ndarray | None = None
) -> float:
    """Of the variance of centred `responses` [response, row], by the best of three simple models.

    They are the mean of the other rows in the same level or band, a line, and a single cut.
    """
    weight = np.ones(len(column)) if weight is None else weight
    total, bands = np.sum(weight * responses**2), bands_of(column, len(column), ranges=20)
    others = np.bincount(bands.codes, weight)[bands.codes] - weight
    others[others <= 1e-9 * weight] = np.inf
    error = 0.0
    for response in responses:
        sums = np.bincount(bands.codes, weight * response)[bands.codes]
        error += np.sum(weight * (response - (sums - weight * response) / others) ** 2)
    gains = [total - error]
    values = numbers_of(column)
    order = np.argsort(values)[: np.count_nonzero(~np.isnan(values))]
    if not column.coded and len(order) and values[order[0]] < values[order[-1]]:
        x, y, own = values[order] / np.abs(values[order]).max(), responses[:, order], weight[order]
        x = x - np.average(x, weights=own)
        y = own * (y - np.average(y, axis=1, weights=own, keepdims=True))
        gains.append(np.sum(np.sum(y * x, axis=1) ** 2) / np.sum(own * x**2))
        rows, left, right = np.arange(1, len(x)), np.cumsum(own[:-1]), np.cumsum(own[:0:-1])[::-1]
        allowed = (np.diff(x) > 0) & (np.minimum(rows, rows[::-1]) >= _LEAST_ROWS_BESIDE_A_CUT)
        between = np.sum(np.cumsum(y, axis=1)[:, :-1] ** 2, axis=0) * (1 / left + 1 / right)
        gains.append(between[allowed].max(initial=0))
    return float(max(gains) / total)


def suspicion(names: Sequence[str], scope: Scope) -> Notice:
    subject, target = named(names), quoted(str(scope.target))
    text = (
        f"{subject} each predict {target} suspiciously well, even alone. Would they"
        if names[1:]
        else f"{subject} predicts {target} suspiciously well, even alone. Would it"
    )
    return Notice("gives_target_away", f"{text} be known at the time of predicting?", tuple(names))


def _memorised_share(column: Column, responses: np.ndarray) -> float:
    """As `explained_share`, by the other rows with the very same value, as of one subject."""
    codes = np.unique(column.values, return_inverse=True, equal_nan=False)[1]
    others = np.bincount(codes)[codes] - 1
    guesses = [
        (np.bincount(codes, each)[codes] - each) / np.maximum(others, 1) for each in responses
    ]
    return float(1 - np.sum((responses - guesses) ** 2) / np.sum(responses**2))


def _is_near_copy(column: Column, responses: np.ndarray) -> bool:
    """A quick screen: in the column's order, neighbouring rows have nearly the same response."""
    steps = np.diff(responses[:, np.argsort(column.values, kind="stable")])
    return bool(np.sum(steps**2) < 1.2 * np.sum(responses**2))  # by chance, twice as much


def suspects(
    scope: Scope, names: Sequence[str], progress: Progress, doubted: Container[str] = ()
) -> list[str]:
    """Those columns that alone explain nearly all of the target, the likeliest first.

    They are judged on training rows, since leaving a column out is a choice about the model.
    Of those that are `doubted` already, half of the target is enough.
    """
    target, rows = scope.table[str(scope.target)], replace(scope, which=Rows.TRAINING).rows
    most = min(_MOST_ROWS_TO_JUDGE, _MOST_CELLS_TO_JUDGE // len(scope.table.columns))
    rows = rows[~np.isnan(numbers_of(target)[rows])]
    if len(scope.classes) == 2 and len(rows):
        # Evened out, or the few other rows that look like a rare event would hide it.
        sides = [
            rows[(target.values[rows] == target.values[rows[0]]) == is_] for is_ in (True, False)
        ]
        each = max(min(map(len, sides)), _LEAST_EVEN_ROWS)
        rows = np.sort(np.concatenate([sample_of(side, each, scope.seed) for side in sides]))
    rows = sample_of(rows, most, scope.seed)
    if len(rows) < _LEAST_ROWS_TO_JUDGE or target.take(rows).distinct_count < 2:
        return []
    if scope.classes:
        codes = recoded(target.take(rows), scope.classes)
        commonest = np.argsort(-np.bincount(codes), kind="stable")[:_CLASSES_TO_JUDGE]
        aspects = [(1.0 * (codes == commonest[:, None]), SUSPICIOUS_FOR_CLASSES)]
    elif target.kind is Kind.NUMBER:
        values = target.values[rows]
        aspects = [(values[None] / np.abs(values).max(), SUSPICIOUS_FOR_NUMBERS)]
        if np.mean(values == 0) > _MANY_ZEROS and np.count_nonzero(values) >= _LEAST_ROWS_TO_JUDGE:
            # Claims say little of their cost, but all of whether there is any.
            aspects.append((1.0 * (values[None] == 0), _SUSPICIOUS_FOR_ZEROS))
    else:
        return []
    shares: dict[str, float] = {}
    for responses, limit in aspects:
        responses -= responses.mean(axis=1, keepdims=True)
        for at, name in enumerate(names):
            progress.report(at / len(names), name)
            column = scope.table[name].take(rows)
            if name not in shares and _is_near_copy(column, responses):
                share = explained_share(column, responses)
                if could_name_subjects(scope.table[name]):
                    share = max(share, _memorised_share(column, responses))
                shares |= {name: share} if share >= (0.5 if name in doubted else limit) else {}
    return sorted(shares, key=lambda name: -shares[name])


def _suspicions(scope: Scope, progress: Progress) -> list[Notice]:
    used = (scope.target, scope.weights, scope.exposure)
    names = suspects(scope, [name for name in scope.table.names if name not in used], progress)
    if len(names) > _MOST_SUSPECTS_NAMED:
        return [suspicion(names, scope)]
    return [suspicion([name], scope) for name in names]


def notices(scope: Scope, progress: Progress) -> list[Notice]:
    """The columns of each are those that a model had better not use."""
    columns = tuple(column for column in scope.table.columns if column.name != scope.target)
    return [
        *(_suspicions(scope, progress) if scope.target else ()),
        *(_rare_classes(scope) if scope.classes else ()),
        *_unsuitable(columns),
        *_many_levels(columns),
    ]

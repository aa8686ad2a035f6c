"""Whether a table's columns and rows can be modelled. Bad input is named here."""

import re
from collections import Counter

import numpy as np

from analysis.core.errors import InputError
from analysis.core.notices import Notice, in_words
from analysis.core.wording import counted, exact, listed, quoted
from analysis.data.roles import Roles
from analysis.data.table import Column, Kind, Table
from analysis.data.target import Target
from analysis.prepare.conversion import as_category, recoded
from analysis.prepare.preparing import Unlearned

# A classifier holds a probability for every row and class, and a cost for every pair of classes.
MOST_PROBABILITIES = 200_000_000
MOST_CLASSES = 2_000
# Squares of the target, and the squares of those, must stay within a double.
LARGEST_VALUE = 1e60
_ALL_NINES = re.compile(r"-9+|9{3,}")
_LEAST_CODE = 7  # surveys write 7, 8 and 9 for an answer that was not given


def _refuse(column: Column, role: str, bad: np.ndarray, fault: str, noun: str = "value") -> None:
    if bad.any():
        row = int(np.argmax(bad))
        raise InputError(
            f"The {role} column {quoted(column.name)} has {counted(int(bad.sum()), noun)} "
            f"{fault} (the first is {column.text(row)}, in row {row + 1:,})."
        )


def _check_numbers(column: Column, role: str, used: np.ndarray, signed: bool) -> None:
    if column.kind is not Kind.NUMBER:
        raise InputError(
            f"The {role} column {quoted(column.name)} must hold numbers, "
            f"but its kind is {column.kind}."
        )
    values = np.where(used, column.values, 0)
    _refuse(column, role, np.isinf(values), "that no model can use", "infinite value")
    _refuse(column, role, np.abs(values) > LARGEST_VALUE, "too large to compute with")
    if not signed:
        rule = "a count cannot be" if role == "target" else f"{role} cannot be"
        _refuse(column, role, values < 0, f"and {rule} negative", "negative value")


def _check_roles(roles: Roles, target: Column) -> None:
    repeated = [name for name, count in Counter(roles.columns).items() if count > 1]
    if repeated:
        raise InputError(
            f"{quoted(repeated[0])} is named twice. A column can be only one of "
            "target, predictor, weights and exposure."
        )
    if target.distinct_count == 0:
        raise InputError(f"The target {quoted(target.name)} is missing in every row.")
    if target.kind in (Kind.TEXT, Kind.DATE):
        holds = "dates" if target.kind is Kind.DATE else "text that differs from row to row"
        raise InputError(
            f"The target {quoted(target.name)} holds {holds}. Choose a number or a category."
        )


class StrayCodes(InputError):
    def __init__(self, target: Column, codes: list[str]) -> None:
        super().__init__(f"{stray_codes_text(target, codes)} Take it as missing to go on.")
        self.codes = codes


def stray_codes(target: Column, used: np.ndarray) -> list[str]:
    """Values such as −999 among what are otherwise two classes, such as 0 and 1."""
    if target.kind not in (Kind.NUMBER, Kind.CATEGORY) or not 3 <= target.distinct_count <= 5:
        return []
    values, counts = np.unique(target.values[used & ~target.missing], return_counts=True)
    labels = np.array([target.levels[v] if target.coded else exact(v) for v in values], object)
    guesses = [np.array([bool(_ALL_NINES.fullmatch(label)) for label in labels], bool)]
    for pair in () if target.coded else ((0, 1), (1, 2), (-1, 1)):
        are_codes = np.isfinite(values) & ((values < min(pair[0], 0)) | (values >= _LEAST_CODE))
        if np.array_equal(values[~are_codes], pair):
            guesses.append(are_codes)
    for are_codes in guesses:
        most = 0.05 if "-1" in labels[are_codes] else 0.5  # −1, 0 and 1 may well be a scale
        if np.sum(~are_codes) == 2 and 0 < counts[are_codes].sum() < most * counts.sum():
            return labels[are_codes].tolist()
    return []


def stray_codes_text(target: Column, codes: list[str]) -> str:
    rows = counted(int(np.sum(recoded(target, tuple(codes)) >= 0)), "row")
    return (
        f"The target {quoted(target.name)} has two classes but for {rows} with "
        f"{listed(codes, last='or')}, which may stand for a missing value."
    )


def classes_of(target: Column, used: np.ndarray) -> tuple[str, ...]:
    column = as_category(target)
    classes = tuple(
        column.levels[code] for code in np.flatnonzero(np.bincount(column.values[used]))
    )
    if len(classes) > MOST_CLASSES or len(classes) * len(target) > MOST_PROBABILITIES:
        most = min(MOST_CLASSES, MOST_PROBABILITIES // len(target))
        raise InputError(
            f"The target {quoted(target.name)} has {len(classes):,} classes. "
            f"The limit for a table of this size is {most:,}."
        )
    return classes


def usable_rows(fixed: Unlearned, roles: Roles, counts: bool) -> tuple[np.ndarray, list[Notice]]:
    """The rows that have all that a model needs, and a sentence on each kind that doesn't."""
    used, notices = np.ones(len(fixed.kept), bool), []

    def leave_out(bad: np.ndarray, reason: str) -> None:
        if count := int(np.sum(bad & used)):
            notices.append(left_out(count, reason))
            used[bad] = False

    target = fixed.column(roles.target, "target")
    _check_roles(roles, target)
    if counts and target.coded:
        raise InputError(
            f"The target {quoted(target.name)} is a category, but "
            f"{'an exposure' if roles.exposure else 'a model of counts'} needs a number."
        )
    leave_out(~fixed.kept, "the recipe filters them out")
    leave_out(target.missing, f"no value for the target {quoted(target.name)}")
    if not target.coded:
        _check_numbers(target, "target", used, signed=not counts)
    for role, name in (("weights", roles.weights), ("exposure", roles.exposure)):
        if name is not None:
            _check_numbers(fixed.column(name, role), role, used, signed=False)
            leave_out(fixed.table[name].missing, f"no value for the {role} {quoted(name)}")
    if roles.exposure is not None:
        zero = used & (fixed.table[roles.exposure].values == 0)
        with_events = int(np.sum(zero & (target.values > 0)))
        among = f", though {with_events:,} of them have events" if with_events else ""
        leave_out(zero, f"the exposure {quoted(roles.exposure)} is zero{among}")
    if not used.any():
        raise InputError(in_words(["No row is left to train on.", *notices]))
    return used, notices


def left_out(count: int, reason: str) -> Notice:
    text = f"{counted(count, 'row')} {'is' if count == 1 else 'are'} left out: {reason}."
    return Notice("rows_left_out", text, figures={"rows": count})


def check_variation(table: Table, roles: Roles, target: Target, rows: np.ndarray) -> None:
    name, weighed = quoted(roles.target), target.weight > 0
    if len(rows) == 0:
        raise InputError("No row is left to train on. Make the test share smaller.")
    if not weighed.any():
        raise InputError(f"The weights {quoted(str(roles.weights))} are zero in every row.")
    if np.ptp((target.response / target.exposure)[weighed]) == 0:
        column = table[roles.target]
        where = "every row" if column.distinct_count == 1 else "every training row"
        value = quoted(column.text(int(rows[np.argmax(weighed)])))
        if roles.exposure is not None and np.ptp(target.response[weighed]):
            value = f"the same multiple of {quoted(roles.exposure)}"
        raise InputError(f"The target {name} is constant: {value} in {where}. Nothing to predict.")

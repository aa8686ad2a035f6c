"""From a table and roles to the rows that every family trains on. Bad input is named here."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from analysis.core.errors import InputError
from analysis.core.wording import counted, quoted
from analysis.data.roles import Roles
from analysis.data.table import Column, Kind, Table
from analysis.prepare.conversion import as_category, recoded
from analysis.prepare.encoding import Predictor, encode, learn_predictor
from analysis.prepare.partition import Part, Partition
from analysis.tree.objectives import Target

# A classifier holds a probability for every row and class, and a cost for every pair of classes.
MOST_PROBABILITIES = 200_000_000
MOST_CLASSES = 2_000
# Squares of the target, and the squares of those, must stay within a double.
LARGEST_VALUE = 1e60


@dataclass(frozen=True)
class Outcome:
    """What is predicted: one of `classes`, or a number if there are none."""

    classes: tuple[str, ...] = ()
    counts: bool = False  # the number is a count, or has an exposure

    @property
    def binary(self) -> bool:
        return len(self.classes) == 2


@dataclass(frozen=True, eq=False)
class TrainingData:
    table: Table
    roles: Roles
    outcome: Outcome
    parts: np.ndarray  # per row of the table
    seed: int
    notices: tuple[str, ...]

    @cached_property
    def rows(self) -> np.ndarray:
        return np.flatnonzero(self.parts == Part.TRAIN)

    @cached_property
    def predictors(self) -> tuple[Predictor, ...]:
        return tuple(learn_predictor(self.table[name], self.rows) for name in self.roles.predictors)

    @cached_property
    def target(self) -> Target:
        return target_of(self.table, self.roles, self.outcome).take(self.rows)

    def values(self) -> np.ndarray:
        return encode(self.predictors, self.table, self.rows)


def target_of(table: Table, roles: Roles, outcome: Outcome) -> Target:
    def factor(name: str | None) -> np.ndarray:
        return np.ones(table.row_count) if name is None else table[name].values

    column = table[roles.target]
    response = recoded(column, outcome.classes).astype(float) if outcome.classes else column.values
    return Target(response, factor(roles.weights), factor(roles.exposure))


def predicts_classes(target: Column, as_number: bool) -> bool:
    return target.coded or (target.distinct_count == 2 and not as_number)


def rarer_class(second_share: float) -> int:
    """Of two equal classes, the later: "yes" rather than "no"."""
    return int(second_share <= 0.5)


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


def _check_roles(table: Table, roles: Roles) -> None:
    for name in roles.columns:
        table[name]
    repeated = [name for at, name in enumerate(roles.columns) if name in roles.columns[:at]]
    if repeated:
        raise InputError(
            f"{quoted(repeated[0])} is named twice. A column can be only one of "
            "target, predictor, weights and exposure."
        )
    target = table[roles.target]
    if target.distinct_count == 0:
        raise InputError(f"The target {quoted(target.name)} is missing in every row.")
    if target.kind in (Kind.TEXT, Kind.DATE):
        holds = "dates" if target.kind is Kind.DATE else "text that differs from row to row"
        raise InputError(
            f"The target {quoted(target.name)} holds {holds}. Choose a number or a category."
        )


def _classes(target: Column, used: np.ndarray) -> tuple[str, ...]:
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


def _usable_rows(table: Table, roles: Roles) -> tuple[np.ndarray, list[str]]:
    """The rows that have all that a model needs, and a sentence on each kind that doesn't."""
    used, notices = np.ones(table.row_count, bool), []

    def leave_out(bad: np.ndarray, reason: str) -> None:
        count = int(np.sum(bad & used))
        if count:
            verb = "is" if count == 1 else "are"
            notices.append(f"{counted(count, 'row')} {verb} left out: {reason}.")
            used[bad] = False

    target = table[roles.target]
    leave_out(target.missing, f"no value for the target {quoted(target.name)}")
    for role, name in (("weights", roles.weights), ("exposure", roles.exposure)):
        if name is not None:
            _check_numbers(table[name], role, used, signed=False)
            leave_out(table[name].missing, f"no value for the {role} {quoted(name)}")
    if roles.exposure is not None:
        zero = used & (table[roles.exposure].values == 0)
        with_events = int(np.sum(zero & (target.values > 0)))
        among = f", though {with_events:,} of them have events" if with_events else ""
        leave_out(zero, f"the exposure {quoted(roles.exposure)} is zero{among}")
    if not used.any():
        raise InputError(" ".join(["No row is left to train on.", *notices]))
    return used, notices


def prepare_training(
    table: Table, roles: Roles, partition: Partition, as_count: bool = False
) -> TrainingData:
    _check_roles(table, roles)
    target = table[roles.target]
    counts = as_count or roles.exposure is not None
    if counts and target.coded:
        raise InputError(
            f"The target {quoted(target.name)} is a category, but "
            f"{'a Poisson model' if as_count else 'an exposure'} needs a number."
        )
    if not target.coded:
        _check_numbers(target, "target", ~target.missing, signed=not counts)
    used, notices = _usable_rows(table, roles)
    parts = np.where(used, partition.assign(target), Part.UNUSED).astype(np.int8)
    classes = _classes(target, used) if predicts_classes(target, counts) else ()
    for name in roles.predictors:
        if table[name].kind is Kind.NUMBER and (count := int(np.isinf(table[name].values).sum())):
            notices.append(
                f"{quoted(name)} has {counted(count, 'infinite value')}, taken as missing."
            )
    data = TrainingData(table, roles, Outcome(classes, counts), parts, partition.seed, (*notices,))
    check_variation(data, data.target, data.rows)
    return data


def check_variation(data: TrainingData, target: Target, rows: np.ndarray) -> None:
    name, weighed = quoted(data.roles.target), target.weight > 0
    if len(rows) == 0:
        raise InputError("No row is left to train on. Make the test share smaller.")
    if not weighed.any():
        raise InputError(f"The weights {quoted(str(data.roles.weights))} are zero in every row.")
    if np.ptp((target.response / target.exposure)[weighed]) == 0:
        column = data.table[data.roles.target]
        where = "every row" if column.distinct_count == 1 else "every training row"
        value = quoted(column.text(int(rows[np.argmax(weighed)])))
        if data.roles.exposure is not None and np.ptp(target.response[weighed]):
            value = f"the same multiple of {quoted(data.roles.exposure)}"
        raise InputError(f"The target {name} is constant: {value} in {where}. Nothing to predict.")

"""Columns that name a row or a subject, rather than describe it."""

import re

import numpy as np

from analysis.data.table import Column, Kind

LEAST_ROWS_TO_JUDGE = 20
# The first are subjects even when few. The last need an ID or the like after them, since by
# themselves they may name a plan or an amount.
_PEOPLE = "patient|subject|subj|participant|respondent|환자"
_PARTIES = (
    "person|customer|client|member|user|policyholder|claimant|student|employee|borrower|고객|회원"
)
_THINGS = (
    "cust|emp|account|acct|policy|pol|insured|household|hh|driver|vehicle|device|loan|contract"
)
_SUBJECTS = f"{_PEOPLE}|{_PARTIES}|{_THINGS}"
_NUMBERED = r"[\W_]*(id|no|nr|nbr|num|number|key|code|ref|#|번호)\.?$"
_ID = r"(?i:(^|[\W_])id\.?$|^id[\W_]|identifier|uuid)|[a-z\d]I[Dd]$|^ID[a-z]|^[CEHPSU]ID$"
_NAMES_AN_ID = re.compile(_ID)
_NAMES_A_NUMBERING = re.compile(r"(?i)(^|[\W_])(no|nr|nbr|key|index|code)\.?$|number$|번호$")
_NAMES_A_PERSON = re.compile(rf"(?i)^(id|mrn|{_PEOPLE})$|({_PEOPLE}){_NUMBERED}")
_NAMES_A_SUBJECT = re.compile(
    rf"(?i)^([cepsu]id|{_PARTIES})$|({_SUBJECTS}){_NUMBERED}|^id[\W_]*({_SUBJECTS})$"
)
NAMES_A_TIME = re.compile(r"(?i)year|month|week|day|date|hour|time|period|(^|[\W_])t$|연도")
_NAMES_A_MEASURE = re.compile(
    r"(?i)(^|[\W_])age$|income|amount|price|salary|wage|value|cost|paid|premium|balance|sales|"
    r"revenue|score|weight|height|size|area|population|mileage|distance|total"
)
_FEW_PEOPLE, _FEW_SUBJECTS = 9, 32
_MOST_ROWS_PER_UNNAMED_SUBJECT = 50


def _is_whole(values: np.ndarray) -> bool:
    return bool(np.all(np.isfinite(values) & (values == np.rint(values))))


def _runs_evenly(values: np.ndarray) -> bool:
    """In the file's order, as a counter with gaps does. A sorted measurement has tails."""
    steps = np.diff(values)
    if max(np.mean(steps > 0), np.mean(steps < 0)) < 0.95:
        return False
    if np.median(np.abs(steps)) <= 2:  # it may jump from one block of numbers to another
        return True
    places = (np.sort(values) - values.min()) / np.ptp(values)
    bend = np.abs(places - np.linspace(0, 1, len(values))).max()  # Kolmogorov's distance
    return bool(bend < np.clip(1.6 / np.sqrt(len(values)), 0.05, 0.12))


def is_identifier(column: Column) -> bool:
    """Whole numbers that hardly repeat, and are named like an ID or behave like a counter."""
    present = len(column) - column.missing_count
    repeats = present - column.distinct_count
    if column.kind is not Kind.NUMBER or present < 3 or repeats > max(1, present // 20):
        return False
    values = column.values[~column.missing]
    if not _is_whole(values):
        return False
    name = column.name
    if _NAMES_AN_ID.search(name) or _NAMES_A_SUBJECT.search(name) or _NAMES_A_PERSON.search(name):
        return present >= LEAST_ROWS_TO_JUDGE or not repeats
    if _NAMES_A_MEASURE.search(name):
        return False
    if _NAMES_A_NUMBERING.search(name) and not repeats:
        return True
    if present < LEAST_ROWS_TO_JUDGE or NAMES_A_TIME.search(name):
        return False
    gaps = np.diff(np.sort(values))
    if gaps.min() == gaps.max() > 1:  # a designed scale, such as doses of 10, 20, 30
        return False
    # So many measurements in that range would coincide at least this often.
    expected_repeats = present * (present - 1) / 2 / (np.ptp(values) + 1)
    return bool(expected_repeats > 9 + 4 * repeats) or _runs_evenly(values)


def subject_rank(column: Column) -> int:
    """How surely the rows that share a value are of one patient, customer or the like: 0 to 3."""
    name, present = column.name, len(column) - column.missing_count
    if _NAMES_A_PERSON.search(name):
        rank, holds = 3, column.distinct_count > _FEW_PEOPLE
    elif _NAMES_A_SUBJECT.search(name):
        rank, holds = 2, column.distinct_count > _FEW_SUBJECTS
    elif _NAMES_AN_ID.search(name):
        rank, holds = 1, could_name_subjects(column)
    else:
        return 0
    if not holds or column.kind is Kind.DATE or column.distinct_count == present:
        return 0
    return rank if column.coded or _is_whole(column.values[~column.missing]) else 0


def could_name_subjects(column: Column) -> bool:
    """Whatever its name. With few values, each of many rows, it is a category such as a store."""
    present, count = len(column) - column.missing_count, column.distinct_count
    return (
        column.kind is not Kind.DATE
        and _FEW_SUBJECTS < count < present <= _MOST_ROWS_PER_UNNAMED_SUBJECT * count
        and (column.coded or _is_whole(column.values[~column.missing]))
    )

"""Columns that name a row or a subject, rather than describe it."""

import re

import numpy as np

from analysis.data.table import Column, Kind

LEAST_ROWS_TO_JUDGE = 20
_SUBJECTS = (
    "patient|subject|participant|respondent|person|customer|cust|client|member|user|account|"
    "policy|policyholder|household|student|employee|borrower|환자|고객|회원"
)
_ID = r"(?i:(^|[\W_])id\.?$|^id[\W_]|identifier|uuid)|ID$|[a-z]Id$|^ID[a-z]"
_NUMBERING = r"(?i:(^|[\W_])(no|nr|nbr|key|index|code)\.?$|number$|번호$)"
_NAMES_AN_ID = re.compile(_ID)
_NAMES_A_NUMBERING = re.compile(f"{_ID}|{_NUMBERING}")
_NAMES_A_SUBJECT = re.compile(
    rf"(?i)^id$|^idpol$|^(unique)?({_SUBJECTS})$"
    rf"|({_SUBJECTS})[\W_]*(id|no|nr|nbr|num|number|key|번호)\.?$|^id[\W_]*({_SUBJECTS})$"
)
NAMES_A_TIME = re.compile(r"(?i)year|month|week|day|date|hour|time|period|(^|[\W_])t$|연도")
_NAMES_AN_AGE = re.compile(r"(?i)(^|[\W_])age$")
_LEAST_SUBJECTS, _MOST_ROWS_PER_UNNAMED_SUBJECT = 10, 20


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
    if _NAMES_A_NUMBERING.search(column.name) and (present >= LEAST_ROWS_TO_JUDGE or not repeats):
        return True
    is_time = NAMES_A_TIME.search(column.name) or _NAMES_AN_AGE.search(column.name)
    if present < LEAST_ROWS_TO_JUDGE or is_time:
        return False
    gaps = np.diff(np.sort(values))
    if gaps.min() == gaps.max() > 1:  # a designed scale, such as doses of 10, 20, 30
        return False
    # So many measurements in that range would coincide at least this often.
    expected_repeats = present * (present - 1) / 2 / (np.ptp(values) + 1)
    return bool(expected_repeats > 9 + 4 * repeats) or _runs_evenly(values)


def names_subjects(column: Column) -> bool:
    """Whether the rows that share a value are of one patient, customer or the like."""
    is_subject = _NAMES_A_SUBJECT.search(column.name)
    if column.kind is Kind.DATE or not (is_subject or _NAMES_AN_ID.search(column.name)):
        return False
    present, count = len(column) - column.missing_count, column.distinct_count
    if count == present or not (column.coded or _is_whole(column.values[~column.missing])):
        return False
    if is_subject:
        return count >= _LEAST_SUBJECTS
    # An ID with few values, each of many rows, is an ordinary category, such as a store.
    return count > 2 * LEAST_ROWS_TO_JUDGE and present <= _MOST_ROWS_PER_UNNAMED_SUBJECT * count


def surely_names_subjects(column: Column) -> bool:
    return bool(_NAMES_A_SUBJECT.search(column.name))

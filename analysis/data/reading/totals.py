"""Finds totals, subtotals and averages among the data, by checking their arithmetic."""

from enum import IntEnum

import numpy as np

from analysis.core.progress import Progress
from analysis.data.reading.distinct import Distinct, matching
from analysis.data.reading.grid import Grid, text_array
from analysis.data.reading.numerals import numbers_in, read_numerals
from analysis.data.reading.task import Task

_TOTAL = (
    r"(?i:(.*[\s_(-])?((sub-?|zwischen|gesamt)?(totals?|sum|summe|ergebnis)|totale|totaal|gesamt"
    r"|insgesamt|итого|всего)([\s:)].*)?|.*(합계|총계|소계|合計|小計|総計|合计|小计|总计|요약)\W*|계|전체"
    r"|all|overall)\s*"
)
_MEAN = r"(?i:(.*\s)?(average|avg|mean|moyenne|mittelwert|promedio|평균|平均)([\s:.].*)?)"
_OTHER = r"(?i:\s*(median|min(imum)?|max(imum)?|count|n|sd|st(an)?d.{0,7}dev\w*|variance)\W*)"
SUMMARY_WORD = f"{_TOTAL}|{_MEAN}|{_OTHER}"
_FIRST_COLUMNS = 8
_MANY_TERMS = 5
_SHORT = 5000


class Proof(IntEnum):
    """How well a row's figures show that it sums up others."""

    NONE, POSSIBLE, LIKELY, SURE = range(4)  # a group of one row makes it possible at most


def find_totals(grid: Grid, keep: np.ndarray, task: Task) -> tuple[np.ndarray, np.ndarray]:
    """The rows that sum up others, and those that say so but do not.

    The word alone is not proof: Total is also a kind of loss, and an oil company.
    """
    if len(rows := np.flatnonzero(keep)) < 3:
        return rows[:0], rows[:0]
    # Subtotals in a long table come with one at its top or its foot.
    ends = rows if len(rows) <= _SHORT else np.append(rows[:1], rows[-12:])
    first = Grid(grid.columns[:_FIRST_COLUMNS])
    seen = [text_array(cells) for cells in zip(*first.rows_at(ends), strict=True)]
    named, means, others = np.zeros((3, len(rows)), bool)
    unnamed, among_figures = named.copy(), False
    for at, (cells, sample) in enumerate(zip(first.columns, seen, strict=True)):
        worded = matching(sample, SUMMARY_WORD).any()
        is_label = not at or matching(sample, r".*\pL.*").mean() > 0.5
        blank = is_label and sample[-1].as_py() == ""
        if len(rows) > _SHORT and (worded or blank):
            # What is common at the top, and no sum there, is a level or a missing value.
            common = matching(cells.text[:_SHORT], f"{_TOTAL}|{_MEAN}|").sum() > 10
            if common and not len(find_totals(grid, keep & (keep.cumsum() <= _SHORT), task)[0]):
                continue
        if worded or blank:
            labels = Distinct.of(cells.select(keep).text)
            total, mean, other, empty, figure = (
                matching(labels.values, pattern)[labels.codes]
                for pattern in (_TOTAL, _MEAN, _OTHER, "", r"[\d\s./-]+")
            )
            if at:  # an average is a grade, unless its row bears the name of the group above
                left = Distinct.of(grid.columns[at - 1].select(keep).text)
                blanks = matching(left.values, "")[left.codes]
                mean &= blanks | (np.diff(left.codes, prepend=-1) == 0)
            if (total | mean).mean() <= 0.6:  # or the word is in every row's name
                named, means = named | total | mean, means | mean
                among_figures |= total.any() and (figure | total | mean | other).all()
            others |= other & (labels.counts[labels.codes] == 1)
            if blank and empty.mean() < 0.5:
                unnamed |= empty
    at_ends = np.logical_and.accumulate((named | others)[::-1])[::-1]
    others, at_ends[0] = others & at_ends, True
    proven = np.zeros(len(rows), bool)
    for marked, least in ((named | unnamed, 1.0), (named, 0.5)):
        if marked.any() and (unnamed.any() or least < 1) and not proven.any():
            proven = _proven(grid, keep, marked, means, others, least, task)
            # A bare number proves little, so a row without the word must agree with all like it.
            proven &= proven[marked & ~named].all()
    if (among_figures and named[at_ends].any()) or proven.any():
        proven |= others | (named & at_ends & among_figures)
    suspect = (named | (others & (others.sum() > 1))) & ~proven
    is_level = not proven.any() and suspect[: len(rows) - int(suspect.sum())].any()
    has_figures = any(matching(sample, r".*\d.*")[-1] for sample in seen)
    return rows[proven], rows[suspect & (has_figures and not is_level)]


def _proven(
    grid: Grid,
    keep: np.ndarray,
    marked: np.ndarray,
    means: np.ndarray,
    ignored: np.ndarray,
    least: float,
    task: Task,
) -> np.ndarray:
    """Which of the marked rows have at least that share of sums among their numbers."""
    rows, at, data = np.flatnonzero(keep), np.flatnonzero(marked), ~marked & ~ignored
    proven = np.zeros(len(rows), bool)
    stated = zip(*grid.rows_at(rows[at[-3:]]), strict=True)
    numeric = [c for c, cells in enumerate(stated) if np.isfinite(numbers_in(list(cells))).any()]
    if not numeric or data.sum() < 2:
        return proven
    values = np.array([_numbers(grid, c, keep, task.progress) for c in numeric[-_FIRST_COLUMNS:]])
    own, counted = values[:, at], np.isfinite(values) & data
    running = [
        np.pad(each.cumsum(axis=1), ((0, 0), (1, 0)))
        for each in (np.where(counted, values, 0), counted, counted & (values != 0))
    ]

    telling, is_mean = np.isfinite(own) & (own != 0), means[at]
    low, high = (
        extreme(values, axis=1, keepdims=True, where=counted, initial=start)
        for extreme, start in ((np.min, np.inf), (np.max, -np.inf))
    )
    unit = 10.0 ** -sum(np.round(own, places) != own for places in range(6))
    rounding = np.minimum(0.51 * unit, np.maximum(1e-2 * abs(own), 0.051))  # of a mean
    slack = np.where(is_mean, rounding, 1e-3 * abs(own))

    def agree(start: np.ndarray, stop: np.ndarray) -> np.ndarray:
        total, count, terms = (each[:, stop] - each[:, start] for each in running)
        gap = abs(np.where(is_mean, total / np.maximum(count, 1), total) - own)
        close = telling & (gap <= slack) & (count > 0)
        # Beside its sums, a total may hold a rate, or shares that are off by their rounding.
        harmless = close | ~telling | (low <= own) & (own <= high) | (gap <= 0.05 * abs(own))
        found, proofs = close.sum(axis=0), close & (terms > 1)
        enough = found >= np.where(is_mean, 1, least) * telling.sum(axis=0)
        digits = np.where(proofs, np.log10(abs(own) / unit + 1), 0).sum(axis=0)
        many = (proofs & (terms >= _MANY_TERMS)).any(axis=0)
        sure = ~is_mean & ((digits >= 3) | (many & harmless.all(axis=0)))
        weak = np.where(proofs.any(axis=0), Proof.LIKELY, Proof.POSSIBLE) * harmless.all(axis=0)
        return np.where(sure, Proof.SURE, weak) * (enough & (found > 0))

    edges = np.concatenate([[0], at, [len(rows)]])
    whole = agree(np.zeros_like(at), np.full_like(at, len(rows)))
    # A total and an average may follow one group, so a group starts after the last that has data.
    before = np.cumsum(data)[at]
    grouped = np.diff(before, prepend=0) > 0
    below = agree(np.maximum.accumulate(np.where(grouped, edges[:-2], 0)), at)
    above = agree(at, edges[2:])
    proof = np.maximum(whole, below if below.sum() >= above.sum() else above)
    right = proof > Proof.NONE
    # Small figures agree by chance. They count only if such rows frame the data, and are owed
    # no prediction.
    frames = right[(before == 0) | (before == data.sum())].any()
    needed = Proof.LIKELY if frames and not task.options.expected else Proof.SURE
    if proof.max() >= needed and (2 * right.sum() > len(at) or len(at) == 2):
        # Sections, whose totals span several subtotals.
        starts = np.maximum.accumulate(np.append(0, np.where(right, 0, at)))[:-1]
        right |= agree(starts, at) > Proof.NONE
        proven[at] = right & (~is_mean | right[is_mean].all())  # or Average is a grade
    return proven


def _numbers(grid: Grid, column: int, keep: np.ndarray, progress: Progress) -> np.ndarray:
    distinct = Distinct.of(grid.columns[column].select(keep).text).tidied()
    numerals = read_numerals(distinct.values, progress)
    commas = numerals.only_under(",").sum() > numerals.only_under(".").sum()
    return numerals.under("," if commas else ".")[distinct.codes]

"""Weight of evidence and information value. The event is the bad outcome."""

import numpy as np

from analysis.families.regression.tables import Totals


def _counts(totals: Totals) -> tuple[np.ndarray, np.ndarray]:
    """Of goods and bads. A bin that lacks either gets half a row of each."""
    bads = totals.actual
    goods = np.maximum(totals.volume - bads, 0)
    lacks = (totals.volume > 0) & (np.minimum(goods, bads) <= 1e-12 * totals.volume)
    half = 0.5 * totals.volume.sum() / max(totals.rows.sum(), 1) * lacks
    return goods + half, bads + half


def _shares(totals: Totals) -> tuple[np.ndarray, np.ndarray]:
    (goods, bads), all_bads = _counts(totals), totals.actual.sum()
    return goods / ((totals.volume.sum() - all_bads) or 1), bads / (all_bads or 1)


def weights_of_evidence(totals: Totals) -> np.ndarray:
    """ln(share of the goods ÷ share of the bads), and 0 for an empty bin."""
    goods, bads = _shares(totals)
    return np.log(np.divide(goods, bads, out=np.ones(len(goods)), where=bads > 0))


def information_value(totals: Totals) -> float:
    return float(np.subtract(*_shares(totals)) @ weights_of_evidence(totals))


def standard_errors(totals: Totals) -> np.ndarray:
    """Of each weight of evidence, by Woolf's formula."""
    per_row = np.divide(
        totals.volume, totals.rows, out=np.zeros(len(totals.rows)), where=totals.rows > 0
    )
    return np.sqrt(sum(per_row / np.maximum(each, 1e-300) for each in _counts(totals)))

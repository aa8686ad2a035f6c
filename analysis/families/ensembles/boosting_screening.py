"""Setting aside the predictors of a very wide table that show no sign of mattering.

Each split searches every column, so there the noise takes nearly all the time. This is sure
independence screening (Fan and Lv, 2008), and each fold does it for itself.
"""

import math
from collections.abc import Sequence

import numpy as np

from analysis.core.progress import Progress
from analysis.data.target import Target
from analysis.prepare.steps.selection import log_p_value, score_test

MOST_UNSCREENED, LEAST_KEPT = 500, 100
_P_VALUE = 0.05
_QUANTILES = np.array([0.15, 0.5, 0.85])


def _bands(column: np.ndarray) -> np.ndarray:
    """Codes for four bands. Missing values get one too, and so does a value that is common."""
    ordered = np.sort(column)
    known = int(np.searchsorted(ordered, np.nan))
    if not known:
        return np.zeros(len(column))
    at = (_QUANTILES * known).astype(int)
    edges = ordered[at]
    common = edges[(at > 0) & (ordered[at - 1] == edges)]
    bands = np.searchsorted(edges, column, "right") + np.searchsorted(common, column)
    return np.where(np.isnan(column), 2 * len(edges) + 1, bands)


def promising_columns(
    values: np.ndarray,
    level_counts: Sequence[int],
    target: Target,
    has_classes: bool,
    progress: Progress,
) -> np.ndarray:
    """Per column, whether it is related to the target at the 5% level, or is among the best."""
    (rates, weight, _), logs = target.as_rates(), np.empty(len(values))
    for at, (column, levels) in enumerate(zip(values, level_counts, strict=True)):
        progress.check()
        codes = np.nan_to_num(column, nan=levels) if levels else _bands(column)
        logs[at] = log_p_value(*score_test(codes, rates, weight, (True, has_classes)))
    is_kept = logs < math.log(_P_VALUE)
    is_kept[np.argsort(logs, kind="stable")[:LEAST_KEPT]] = True
    return is_kept

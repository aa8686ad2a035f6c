"""Joining the neighbouring bands of a table whose values hardly differ."""

import numpy as np

from analysis.core.compiled import kernel


@kernel
def band_starts(values: np.ndarray, weight: np.ndarray, budget: float) -> np.ndarray:
    """Ward's method on [band, column], until the weighted squares lost would pass the budget."""
    values, weight, starts = values.copy(), weight.copy(), list(range(len(values)))
    while len(starts) > 1:
        least, best = np.inf, 0
        for at in range(1, len(starts)):
            a, b, cost = starts[at - 1], starts[at], 0.0
            for k in range(values.shape[1]):
                cost += (values[a, k] - values[b, k]) ** 2 / (1 / weight[a, k] + 1 / weight[b, k])
            if cost < least:
                least, best = cost, at
        if least > budget:
            break
        budget -= least
        a, b = starts[best - 1], starts.pop(best)
        for k in range(values.shape[1]):
            weight[a, k] += weight[b, k]
            values[a, k] += (values[b, k] - values[a, k]) * weight[b, k] / weight[a, k]
    return np.array(starts)

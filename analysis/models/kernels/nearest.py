"""The inner loops of the search for the nearest points."""

import numpy as np

from analysis.core.compiled import kernel

# A candidate is `bits << 32 | point`, so that candidates sort as their squared distances do.
BITS_SHIFT, POINT_MASK = np.uint64(32), np.uint64(0xFFFFFFFF)
_RUN = 32


@kernel
def collect(
    bits: np.ndarray, first: int, bars: np.ndarray, found: np.ndarray, counts: np.ndarray
) -> None:
    """To each row's `found`, append the points that are under its bar.

    `bits[row, point - first]` are float32 squares read as int32, which keeps their order. Those
    that rounding has made negative are under every bar, and count as 0.
    """
    for row in range(len(bits)):
        own, bar, count = bits[row], bars[row], np.uint64(counts[row])
        for start in range(0, len(own), _RUN):
            run, under = own[start : start + _RUN], False
            if len(run) == _RUN:  # most runs hold none, which a few vector comparisons show
                for at in range(_RUN):
                    under |= run[at] < bar
                if not under:
                    continue
            for at in range(len(run)):
                point = np.uint64(first + start + at)
                found[row, count] = np.uint64(max(run[at], 0)) << BITS_SHIFT | point
                count += np.uint64(run[at] < bar)
        found[row, count], counts[row] = ~np.uint64(0), count


@kernel
def distances_to(points: np.ndarray, rows: np.ndarray, chosen: np.ndarray) -> np.ndarray:
    """[row, place]: from each row to its `chosen` points."""
    distances = np.empty(chosen.shape)
    for row in range(len(rows)):
        for place in range(chosen.shape[1]):
            own, point, squares = rows[row], points[chosen[row, place]], 0.0
            for k in range(len(own)):
                squares += (own[k] - point[k]) ** 2
            distances[row, place] = np.sqrt(squares)
    return distances

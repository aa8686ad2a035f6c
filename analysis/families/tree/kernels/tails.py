"""Logs of the upper tails of χ² and F.

SciPy's underflow to zero from a χ² of about 1,500, where CHAID must still rank predictors, and
cannot be called from a cached kernel. These are the continued fractions of the incomplete gamma
and beta functions (DLMF 8.9.2 and 8.17.22), by Lentz's method.
"""

import math

from analysis.core.compiled import kernel

_TINY, _CLOSE, _MOST_TERMS = 1e-300, 1e-14, 100_000


@kernel
def _lentz_step(top: float, bottom: float, c: float, d: float) -> tuple[float, float]:
    c, d = bottom + top / c, bottom + top * d
    return c if abs(c) > _TINY else _TINY, 1 / (d if abs(d) > _TINY else _TINY)


@kernel
def log_chi_square_tail(statistic: float, df: float) -> float:
    a, x = df / 2, statistic / 2
    if not x > 0:
        return 0.0
    front = a * math.log(x) - x - math.lgamma(a)
    if x < a + 1:  # the lower tail's series converges faster here
        term = total = 1 / a
        for n in range(1, _MOST_TERMS):
            term *= x / (a + n)
            total += term
            if term < total * _CLOSE:
                break
        return math.log1p(-total * math.exp(front))
    fraction = c = x + 1 - a
    d = 0.0
    for n in range(1, _MOST_TERMS):
        c, d = _lentz_step(n * (a - n), x + 2 * n + 1 - a, c, d)
        fraction *= c * d
        if abs(c * d - 1) < _CLOSE:
            break
    return front - math.log(fraction)


@kernel
def _log_incomplete_beta(a: float, b: float, x: float, rest: float) -> float:
    """For x under the mean. `rest` is 1 − x."""
    fraction, c, d = 1.0, 1.0, 0.0
    for n in range(1, _MOST_TERMS):
        m = n // 2
        top = m * (b - m) if n % 2 == 0 else -(a + m) * (a + b + m)
        c, d = _lentz_step(top * x / ((a + n - 1) * (a + n)), 1.0, c, d)
        fraction *= c * d
        if abs(c * d - 1) < _CLOSE:
            break
    log_beta = math.lgamma(a) + math.lgamma(b) - math.lgamma(a + b)
    return a * math.log(x) + b * math.log(rest) - log_beta - math.log(a * fraction)


@kernel
def log_f_tail(statistic: float, df: float, residual_df: float) -> float:
    if not statistic > 0:
        return 0.0
    a, b, whole = residual_df / 2, df / 2, residual_df + df * statistic
    x, rest = residual_df / whole, df * statistic / whole
    if x < (a + 1) / (a + b + 2):
        return _log_incomplete_beta(a, b, x, rest)
    return math.log1p(-math.exp(_log_incomplete_beta(b, a, rest, x)))

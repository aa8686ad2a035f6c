"""Coordinate descent on a quadratic with an elastic-net penalty."""

import numpy as np

from analysis.core.compiled import kernel


@kernel
def descend(
    curvature: np.ndarray,
    pull: np.ndarray,
    beta: np.ndarray,
    lasso: float,
    ridge: float,
    tolerance: float,
    sweeps: int,
) -> bool:
    """Updates `beta`, and `pull`, which is minus the quadratic's gradient there. True if done."""
    for _ in range(sweeps):
        largest = 0.0
        for at in range(len(beta)):
            own = curvature[at, at]
            if own + ridge <= 0:
                continue
            free = pull[at] + own * beta[at]
            new = np.sign(free) * max(abs(free) - lasso, 0.0) / (own + ridge)
            move = new - beta[at]
            if move != 0:
                beta[at] = new
                for other in range(len(beta)):
                    pull[other] -= move * curvature[at, other]
                largest = max(largest, (own + ridge) * move * move)
        if largest <= tolerance:
            return True
    return False

"""Residuals and leverage of the training rows, and the four plots of them."""

from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from analysis.core.one_thread import one_blas_thread
from analysis.core.progress import Progress
from analysis.data.table import Table
from analysis.families.regression.results.coefficients import has_intervals, linear
from analysis.families.regression.results.study import study_of
from analysis.models.protocol import Model

MOST_POINTS = 2_000
_EXTREME_POINTS = 100
_NAMED_POINTS = 3
_MOST_BINS, _LEAST_IN_BIN = 25, 15


@dataclass(frozen=True, eq=False)
class Residuals:
    rows: np.ndarray
    linear_predictor: np.ndarray  # with the log of the exposure, under a log link
    pearson: np.ndarray
    deviance: np.ndarray
    leverage: np.ndarray | None  # a penalised fit has none
    dispersion: float
    rank: int

    def standardised(self, residuals: np.ndarray) -> np.ndarray:
        """NaN for a row that decides its own fit."""
        left = self.dispersion * (1 - (0 if self.leverage is None else self.leverage))
        return residuals / np.sqrt(np.where(left > 1e-10 * self.dispersion, left, np.nan))

    @property
    def cooks_distance(self) -> np.ndarray:
        assert self.leverage is not None
        odds = self.leverage / np.maximum(1 - self.leverage, 1e-300)
        return self.standardised(self.pearson) ** 2 * odds / self.rank


@one_blas_thread()
def residuals_of(model: Model, source: Table, progress: Progress) -> Residuals:
    """For a model of one equation."""
    study = study_of(model, source, progress.stage(0, 2, "reading the rows"))
    likelihood, point, columns = study.likelihood, study.point, study.columns
    progress.report(0.5, "leverage")
    leverage, mean = None, likelihood.mean(point)
    if has_intervals(linear(model)):
        covariance = np.zeros((likelihood.design.width,) * 2)
        covariance[np.ix_(columns, columns)] = likelihood.covariance(point, columns)
        forms = likelihood.design.quadratic_forms(covariance)
        leverage = np.clip(forms * likelihood.working_weights(point), 0, 1)
    each = np.maximum(likelihood.weight * likelihood.deviances(mean), 0)
    return Residuals(
        study.rows,
        point.eta + (np.log(likelihood.exposure) if likelihood.link == "log" else 0),
        likelihood.pearson_residuals(point),
        np.sign(likelihood.y - mean) * np.sqrt(each),
        leverage,
        likelihood.dispersion(point, len(columns)),
        len(columns),
    )


Curve = tuple[np.ndarray, np.ndarray]


class Diagnostic(StrEnum):
    AGAINST_FITTED = "Residuals against fitted"
    NORMAL = "Normal Q-Q"
    SCALE_LOCATION = "Scale-location"
    LEVERAGE = "Leverage"


@dataclass(frozen=True, eq=False)
class Scatter:
    """An even sample of the rows, together with the most extreme ones."""

    x_title: str
    y_title: str
    rows: np.ndarray
    x: np.ndarray
    y: np.ndarray
    named: np.ndarray  # the positions of the few that stand out most
    trend: Curve | None = None  # from all rows
    guides: tuple[Curve, ...] = ()


def _shown(rows: np.ndarray, x: np.ndarray, y: np.ndarray, oddness: np.ndarray) -> list[np.ndarray]:
    known = np.flatnonzero(np.isfinite(x) & np.isfinite(y))
    if len(known) > MOST_POINTS:
        even = np.linspace(0, len(known) - 1, MOST_POINTS).astype(int)
        ends = (np.argpartition(-of[known], _EXTREME_POINTS) for of in (oddness, x, -x))
        known = known[np.unique(np.concatenate([even, *(at[:_EXTREME_POINTS] for at in ends)]))]
    return [rows[known], x[known], y[known], np.argsort(-oddness[known])[:_NAMED_POINTS]]


def _binned_means(x: np.ndarray, y: np.ndarray) -> Curve | None:
    x, y = x[np.isfinite(y)], y[np.isfinite(y)]
    if (count := min(len(x) // _LEAST_IN_BIN, _MOST_BINS)) < 2:
        return None
    cuts = np.quantile(x, np.arange(1, count) / count)
    bins = np.searchsorted(cuts, x)
    sizes = np.bincount(bins)
    across, up = (np.bincount(bins, of)[sizes > 0] / sizes[sizes > 0] for of in (x, y))
    return across, up


def _normal_plot(residuals: Residuals, title: str) -> Scatter:
    from scipy.special import ndtri

    values = residuals.standardised(residuals.deviance)
    order = np.argsort(values)[: np.sum(np.isfinite(values))]
    y, shift = values[order], 0.375 if len(order) <= 10 else 0.5  # as R's ppoints
    x, guides = ndtri((np.arange(len(y)) + 1 - shift) / (len(y) + 1 - 2 * shift)), []
    if len(y):
        low, high = np.quantile(y, [0.25, 0.75])
        ends = x[[0, -1]]
        guides.append((ends, (low + high) / 2 + ends * (high - low) / (2 * ndtri(0.75))))
    rows, x, y, named = _shown(residuals.rows[order], x, y, np.abs(y))
    return Scatter("Normal quantile", title, rows, x, y, named, guides=tuple(guides))


def _leverage_plot(residuals: Residuals, leverage: np.ndarray, title: str) -> Scatter:
    values = residuals.standardised(residuals.pearson)
    rows, x, y, named = _shown(residuals.rows, leverage, values, residuals.cooks_distance)
    along = np.linspace(0.01, 1.05, 80) * min(max(x.max(initial=0), 1e-9), 0.95)
    heights = (np.sqrt(cook * residuals.rank * (1 - along) / along) for cook in (0.5, 1))
    guides = tuple((along, sign * height) for height in heights for sign in (1, -1))
    return Scatter("Leverage", title, rows, x, y, named, guides=guides)


def residual_plots(model: Model, source: Table, progress: Progress) -> dict[Diagnostic, Scatter]:
    residuals = residuals_of(model, source, progress)
    plain = residuals.linear_predictor, residuals.pearson
    is_linear = linear(model).form.link == "identity"
    across = "Fitted value" if is_linear else "Fitted, on the link scale"
    same = linear(model).distribution.name == "gaussian"
    pearson, deviance = ("residual",) * 2 if same else ("Pearson residual", "deviance residual")
    spread = plain[0], np.sqrt(np.abs(residuals.standardised(residuals.pearson)))
    zero = (np.array([plain[0].min(), plain[0].max()]), np.zeros(2))

    def against_fitted(title: str, points: Curve, *guides: Curve) -> Scatter:
        progress.check()
        rows, x, y, named = _shown(residuals.rows, *points, np.abs(points[1]))
        return Scatter(across, title, rows, x, y, named, _binned_means(*points), guides)

    plots = {
        Diagnostic.AGAINST_FITTED: against_fitted(pearson.capitalize(), plain, zero),
        Diagnostic.NORMAL: _normal_plot(residuals, f"Std. {deviance}"),
        Diagnostic.SCALE_LOCATION: against_fitted(f"√|Std. {pearson}|", spread),
    }
    if residuals.leverage is not None:
        plots[Diagnostic.LEVERAGE] = _leverage_plot(
            residuals, residuals.leverage, f"Std. {pearson}"
        )
    return plots

"""Support vector machines. scikit-learn solves them, and they are kept as arrays."""

import math
import warnings
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from analysis.core.errors import InputError
from analysis.core.notices import Notice
from analysis.core.one_thread import one_blas_thread
from analysis.core.progress import Progress
from analysis.core.settings import AUTOMATIC, Choice, Flag, Real, RealOrChoice, Values
from analysis.core.threads import map_on_threads
from analysis.core.wording import counted, rounded
from analysis.data.reading.waiting import wait_for
from analysis.data.target import Target
from analysis.models.blending import Blend
from analysis.models.calibration import (
    CALIBRATE,
    calibrate_classes,
    calibrate_numbers,
    calibration_folds,
)
from analysis.models.protocol import Family, Fit, Fitted
from analysis.models.scaling import Scaling, learn_scaling
from analysis.models.training import Outcome, TrainingData
from analysis.models.weighted_rows import distinct_rows
from analysis.prepare.encoding import Predictor

# The radial kernel's time grows with the square of the rows, or faster.
MOST_KERNEL_ROWS = 20_000
_BLOCK_CELLS = 2_000_000

SETTINGS = (
    Choice(
        "kernel",
        "Kernel",
        "auto",
        f"The radial kernel bends the boundary, and takes up to {MOST_KERNEL_ROWS:,} training "
        "rows. Automatic uses it where it can.",
        {"auto": "Automatic", "rbf": "Radial (RBF)", "linear": "Linear"},
    ),
    Real(
        "cost",
        "Cost (C)",
        1.0,
        "The price of a row on the wrong side of the margin. Higher fits the rows more closely.",
        1e-6,
        10_000,
        search=(0.1, 1.0, 10.0),
        restrains="lower",
    ),
    RealOrChoice(
        "gamma",
        "Kernel sharpness (gamma)",
        "auto",
        "Higher makes each row's influence more local. Automatic is 1 over the mean squared "
        "distance between scaled rows.",
        1e-9,
        1000,
        AUTOMATIC,
        applies=lambda values: values["kernel"] != "linear",
        search=(0.003, 0.03, 0.3),
    ),
    Real(
        "epsilon",
        "Tolerated error (epsilon)",
        0.1,
        "Errors within this many standard deviations of the target cost nothing.",
        0,
        10,
        advanced=True,
        for_classes=False,
        restrains="raise",
    ),
    Flag(
        "balance",
        "Balance the classes",
        True,
        "Each class weighs the same in placing the boundary, so a rare one is not ignored. "
        "Probabilities are still calibrated to the true shares.",
        advanced=True,
        for_classes=True,
    ),
    replace(CALIBRATE, for_classes=False),
)


@dataclass(frozen=True, eq=False)
class FittedSvm(Fitted):
    """One machine for a number or two classes, and otherwise one for each against the rest."""

    tag = "svm"
    scaling: Scaling
    gamma: float | None  # None for the linear kernel
    support: np.ndarray  # [vector, feature]; empty for the linear kernel
    coefficients: np.ndarray  # [vector or feature, machine]
    intercepts: np.ndarray
    calibration: Blend | None

    def margins(self, values: np.ndarray) -> np.ndarray:
        """[row, machine]."""
        margins = np.empty((values.shape[1], len(self.intercepts)))
        step = _BLOCK_CELLS // max(len(self.support), len(self.scaling))
        norms = np.sum(self.support**2, axis=1)
        for start in range(0, len(margins), step):
            terms = self.scaling.dense(values[:, start : start + step])
            if self.gamma is not None:
                closeness = 2 * terms @ self.support.T
                closeness -= norms
                closeness -= np.sum(terms**2, axis=1, keepdims=True)
                terms = np.exp(self.gamma * np.minimum(closeness, 0, out=closeness))
            with one_blas_thread():
                margins[start : start + step] = terms @ self.coefficients
        return margins + self.intercepts

    def margin(self, values: np.ndarray) -> np.ndarray | None:
        is_binary = self.calibration and len(self.intercepts) == 1
        return self.margins(values)[:, 0] if is_binary else None

    def class_scores(self, values: np.ndarray) -> np.ndarray:
        margins = self.margins(values)
        return np.pad(margins, ((0, 0), (int(margins.shape[1] == 1), 0)))[:, :, None]

    def predict(self, values: np.ndarray) -> np.ndarray:
        if self.calibration is None:
            return self.margins(values)[:, 0]
        return self.calibration.predict(self.class_scores(values))

    def corrected(self, correction: np.ndarray) -> "FittedSvm":
        """It is calibrated to the true shares."""
        return self

    def check(self, predictors: tuple[Predictor, ...], outcome: Outcome) -> None:
        self.scaling.check(len(predictors))
        machines = len(outcome.classes) if len(outcome.classes) > 2 else 1
        terms = len(self.scaling) if self.gamma is None else len(self.support)
        if not (
            self.support.shape[1:] == (len(self.scaling),)
            and (self.coefficients.shape, self.intercepts.shape) == ((terms, machines), (machines,))
            and (self.calibration is not None) == bool(outcome.classes)
        ):
            raise ValueError("the support vector machine does not fit its target")
        if self.calibration:
            self.calibration.check(1, outcome)

    def report(self, predictors: tuple[Predictor, ...]) -> dict[str, Any]:
        if self.gamma is None:
            return {"kernel": "linear"}
        return {"kernel": "rbf", "gamma": self.gamma, "support_vectors": len(self.support)}


def _solver(settings: Values, gamma: float | None, for_classes: bool) -> Any:
    """The linear ones work in the primal, which needs no random numbers and scales to any size."""
    from sklearn import svm

    cost, epsilon = settings["cost"], settings["epsilon"]
    if gamma is None and for_classes:
        return svm.LinearSVC(C=cost, dual=False)
    if gamma is None:
        return svm.LinearSVR(
            C=cost, epsilon=epsilon, dual=False, loss="squared_epsilon_insensitive"
        )
    if for_classes:
        return svm.SVC(C=cost, gamma=gamma, cache_size=400)
    return svm.SVR(C=cost, gamma=gamma, epsilon=epsilon, cache_size=400)


def _train(data: TrainingData, settings: Values, radial: bool, progress: Progress) -> FittedSvm:
    (rows, target), classes = distinct_rows(data), len(data.outcome.classes)
    values, (response, weight, _) = data.values(rows), target
    progress.check()
    scaling, gamma = learn_scaling(data.predictors, values), None
    features = (
        np.ascontiguousarray(scaling.dense(values)) if radial else scaling.sparse(values, progress)
    )
    if radial:
        automatic = 0.5 / (float(features.var(axis=0).sum()) or 1)
        gamma = automatic if settings["gamma"] == "auto" else settings["gamma"]
    centre, spread = 0.0, 1.0
    if classes:
        codes = response.astype(int)
        weight = weight / np.bincount(codes, weight)[codes] if settings["balance"] else weight
        wanted = [codes == code for code in (range(classes) if classes > 2 else [1])]
    else:
        centre = float(np.average(response, weights=weight))
        spread = math.sqrt(np.average((response - centre) ** 2, weights=weight)) or 1.0
        wanted = [(response - centre) / spread]
    coefficients = np.zeros((len(rows) if radial else len(scaling), len(wanted)))
    intercepts = np.zeros(len(wanted))
    for at, labels in enumerate(wanted):
        if classes and labels.all() == labels.any():  # a fold may lack a rare class
            intercepts[at] = 1 if labels[0] else -1
            continue
        progress.check()  # a solver that has started cannot be stopped, only abandoned
        solver = _solver(settings, gamma, bool(classes))
        wait_for(partial(solver.fit, features, labels, weight / weight.mean()), progress)
        if radial:
            coefficients[solver.support_, at] = solver.dual_coef_[0]
        else:
            coefficients[:, at] = solver.coef_.ravel()
        intercepts[at] = solver.intercept_[0]
    support = np.zeros((0, len(scaling)))
    if radial:
        supports = coefficients.any(axis=1)
        support, coefficients = features[supports], coefficients[supports]
    return FittedSvm(
        scaling, gamma, support, coefficients * spread, intercepts * spread + centre, None
    )


def _calibrated(
    fitted: FittedSvm, data: TrainingData, scores: list[np.ndarray], targets: list[Target]
) -> FittedSvm:
    """The loss for numbers aims near the median, which a long tail puts far below the mean."""
    if not data.outcome.classes:
        line = calibrate_numbers(data, scores, targets, fitted.margins(data.values()))
        coefficients = line.slope * fitted.coefficients
        return replace(fitted, coefficients=coefficients, intercepts=line.apply(fitted.intercepts))
    line = calibrate_classes(data, scores, targets)
    shift = np.pad(line.shift, (int(data.outcome.binary), 0))
    return replace(fitted, calibration=Blend(np.array([line.slope]), shift))


def too_many_rows(rows: int) -> str:
    """Why the radial kernel is refused; empty if it is not."""
    if rows <= MOST_KERNEL_ROWS:
        return ""
    return f"The radial kernel takes at most {MOST_KERNEL_ROWS:,} training rows, not {rows:,}."


def fit_svm(data: TrainingData, settings: Values, progress: Progress) -> Fit:
    from sklearn.exceptions import ConvergenceWarning

    # The primal solver warns at its limit of iterations, by when the boundary has long settled.
    warnings.filterwarnings("ignore", category=ConvergenceWarning, module="sklearn.svm")
    rows, _ = distinct_rows(data)
    refusal, kernel = too_many_rows(len(rows)), settings["kernel"]
    if refusal and kernel == "rbf":
        raise InputError(f"{refusal} The linear kernel takes any number: set kernel to linear.")
    radial = kernel != "linear" and not refusal
    progress.report(None, "finding the support vectors")
    calibrated = bool(data.outcome.classes) or settings["calibrate"]
    folds = calibration_folds(data, 5 if data.outcome.classes else 3) if calibrated else []
    fitted, *others = map_on_threads(
        lambda own: _train(own, settings, radial, progress),
        [data, *(fold.data for fold in folds)],
        progress,
    )
    notices = []
    if refusal and kernel == "auto":
        notices.append(Notice("linear_kernel", f"{refusal} The linear one was used."))
    if fitted.gamma is not None:
        vectors = counted(len(fitted.support), "support vector")
        text = f"The radial kernel, with gamma {rounded(fitted.gamma)}, has {vectors}."
        notices.append(Notice("radial_kernel", text))
    if calibrated:
        scores = [machine.margins(fold.values) for machine, fold in zip(others, folds, strict=True)]
        fitted = _calibrated(fitted, data, scores, [fold.target for fold in folds])
    if folds:
        text = (
            "Probabilities are calibrated on out-of-fold margins (Platt scaling)."
            if data.outcome.classes
            else "Predictions are calibrated on held-out folds, so that they estimate the mean."
        )
        notices.append(Notice("calibrated", text))
    return Fit(fitted, rows, tuple(notices))


SVM = Family(
    "svm",
    "Support vector machine",
    "SVM",
    "Finds the boundary with the widest margin between classes, or the flattest fit to a number. "
    "Predictors are scaled automatically.",
    SETTINGS,
    fit_svm,
    FittedSvm,
    suits=lambda outcome: not outcome.counts,
)

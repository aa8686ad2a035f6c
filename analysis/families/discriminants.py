"""Linear and quadratic discriminants: a normal distribution for each class.

scikit-learn's own take no weights, so only its shrinkage is used.
"""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from analysis.core.errors import InputError
from analysis.core.notices import Notice
from analysis.core.one_thread import one_blas_thread
from analysis.core.progress import Progress
from analysis.core.settings import AUTOMATIC, RealOrChoice, Values
from analysis.core.wording import named, percent
from analysis.metrics.errors import softmax
from analysis.models.protocol import Family, Fit, Fitted
from analysis.models.scaling import Scaling, learn_scaling
from analysis.models.training import Outcome, TrainingData
from analysis.models.weighted_rows import distinct_rows
from analysis.prepare.encoding import Predictor

MOST_CELLS = 30_000_000  # of all the covariances
_ROWS_A_FEATURE = 5  # with fewer, a covariance is shrunk
_FLAT = 1e-8  # a variance that counts as none, among standardised features
_LEAST_SHRINKAGE = 0.1  # of a class that is flat in some direction


@dataclass(frozen=True, eq=False)
class FittedDiscriminant(Fitted):
    tag = "discriminant"
    scaling: Scaling
    priors: np.ndarray
    means: np.ndarray  # [class, feature]
    # [class or 1, feature, direction]: it gives a class's rows the identity as their covariance.
    whitenings: np.ndarray
    log_volumes: np.ndarray  # per class, half the logarithm of its covariance's determinant
    shrinkage: float

    def _scores(self, features: np.ndarray) -> np.ndarray:
        if len(self.whitenings) == 1:  # the squares cancel
            centres = self.means @ self.whitenings[0]
            return features @ (self.whitenings[0] @ centres.T) - np.sum(centres**2, 1) / 2
        classes = zip(self.means, self.whitenings, strict=True)
        return np.stack([np.sum(((features - x) @ w) ** 2, 1) / -2 for x, w in classes], 1)

    @one_blas_thread()
    def predict(self, values: np.ndarray) -> np.ndarray:
        scores = np.concatenate([self._scores(each) for each in self.scaling.blocks(values)])
        with np.errstate(divide="ignore"):
            return softmax(scores + np.log(self.priors) - self.log_volumes)

    def check(self, predictors: tuple[Predictor, ...], outcome: Outcome) -> None:
        self.scaling.check(len(predictors))
        count, width = len(outcome.classes), len(self.scaling)
        if not (
            self.priors.shape == self.log_volumes.shape == (count,)
            and self.means.shape == (count, width)
            and self.whitenings.shape[:-1] in ((1, width), (count, width))
        ):
            raise ValueError("the discriminant does not fit its predictors or classes")

    def report(self, predictors: tuple[Predictor, ...]) -> dict[str, Any]:
        return {"priors": self.priors.tolist(), "shrinkage": self.shrinkage}


def _moments(
    scaling: Scaling, values: np.ndarray, weight: np.ndarray, progress: Progress
) -> tuple[np.ndarray, np.ndarray]:
    """Of one class: its mean, and its sums of squares and products, with a row counting as one."""
    weight, width = weight / (weight.mean() if len(weight) else 1), len(scaling)
    sums, products, start = np.zeros(width), np.zeros((width, width)), 0
    for block in scaling.blocks(values):
        progress.check()
        own, start = weight[start : start + len(block)], start + len(block)
        sums += own @ block
        products += (block.T * own) @ block
    mean = sums / max(len(weight), 1)
    return mean, products - len(weight) * np.outer(mean, mean)


def _whitening(variances: np.ndarray, directions: np.ndarray) -> tuple[np.ndarray, float]:
    variances = np.maximum(variances, _FLAT)
    return directions / np.sqrt(variances), float(np.sum(np.log(variances)) / 2)


@one_blas_thread()
def fit_discriminant(
    is_quadratic: bool, data: TrainingData, settings: Values, progress: Progress
) -> Fit:
    from sklearn.covariance import ledoit_wolf_shrinkage, shrunk_covariance

    (rows, target), classes = distinct_rows(data), data.outcome.classes
    values, codes = data.values(rows), target.response.astype(np.intp)
    scaling, counts = learn_scaling(data.predictors, values), np.bincount(codes, None, len(classes))
    if (len(classes) if is_quadratic else 1) * len(scaling) ** 2 > MOST_CELLS:
        raise InputError(
            f"The covariances of {len(scaling):,} numbers and levels would have over "
            f"{MOST_CELLS:,} entries. Use fewer predictors, or their principal components."
        )
    # The spread within the classes is pooled by their true shares, however they were resampled.
    priors = target.class_weights(len(classes)) / target.weight.sum()
    shares = priors * (1 if data.correction is None else data.correction)
    means, scatters, pooled = np.zeros((len(classes), len(scaling))), [], np.zeros(())
    for code, share in enumerate(shares / shares.sum()):
        own = codes == code
        means[code], scatter = _moments(scaling, values[:, own], target.weight[own], progress)
        pooled = pooled + scatter * share * len(rows) / max(counts[code], 1)
        scatters += [scatter] if is_quadratic else []
    pooled /= max(len(rows) - int(np.count_nonzero(counts)), 1)
    apart = (means - priors @ means)[counts > 0]
    variances, directions = np.linalg.eigh(pooled + apart.T @ apart)
    basis = directions[:, variances > _FLAT]  # a category's columns sum to one, for example
    given, notices = settings["shrinkage"], []
    shrinkage = 0.0 if given == "auto" or is_quadratic else float(given)
    if (given == "auto" or is_quadratic) and len(rows) < _ROWS_A_FEATURE * basis.shape[1]:
        within = scaling.dense(values) - means[codes]
        shrinkage = max(ledoit_wolf_shrinkage(within, assume_centered=True), 0.01)
        text = f"With so few rows a predictor, the covariance is shrunk by {percent(shrinkage, 0)}."
        notices.append(Notice("shrunk", text))
    common, _ = _whitening(*np.linalg.eigh(basis.T @ shrunk_covariance(pooled, shrinkage) @ basis))
    common, volumes = basis @ common, np.zeros(len(classes))
    whitenings, thin, rank = [] if is_quadratic else [common], [], basis.shape[1]
    for code, scatter in enumerate(scatters):
        progress.check()
        covariance = common.T @ scatter @ common / max(counts[code] - 1, 1)
        towards = 0.0 if given == "auto" else float(given)
        variances, directions = np.linalg.eigh(covariance)
        is_flat = rank and variances[0] < 1e-6
        if is_flat or (given == "auto" and counts[code] < _ROWS_A_FEATURE * rank):
            towards = max(towards, rank / (rank + counts[code] / _ROWS_A_FEATURE), _LEAST_SHRINKAGE)
            thin.append(classes[code])
        own, volumes[code] = _whitening((1 - towards) * variances + towards, directions)
        whitenings.append(common @ own)
    if thin:
        text = (
            f"The rows of {named(thin)} are too few or too alike for a covariance of their own, so "
            "theirs is drawn towards the common one."
        )
        notices.append(Notice("drawn_together", text))
    fitted = FittedDiscriminant(scaling, priors, means, np.array(whitenings), volumes, shrinkage)
    return Fit(fitted, rows, tuple(notices))


def _family(kind: str, title: str, summary: str, towards: str) -> Family:
    shrinkage = RealOrChoice(
        "shrinkage",
        "Shrinkage",
        "auto",
        f"How far {towards}. Automatic is none, unless there are under {_ROWS_A_FEATURE} rows for "
        "each number and level.",
        0,
        1,
        AUTOMATIC,
        search=(0.0, 0.1, 0.5, 0.9),
        restrains="raise",
    )
    return Family(
        kind,
        title,
        kind.upper(),
        summary,
        (shrinkage,),
        partial(fit_discriminant, kind == "qda"),
        FittedDiscriminant,
        suits=lambda outcome: bool(outcome.classes),
    )


LDA = _family(
    "lda",
    "Linear discriminant (LDA)",
    "Takes each class as a normal cloud of one common shape, so its boundaries are straight. It is "
    "steady on few rows, and where the classes lie far apart.",
    "the covariance is drawn towards that of unrelated predictors",
)
QDA = _family(
    "qda",
    "Quadratic discriminant (QDA)",
    "Takes each class as a normal cloud of its own shape, so its boundaries curve. It suits a few "
    "numbers and many rows.",
    "each class's covariance is drawn towards the common one, as in LDA",
)

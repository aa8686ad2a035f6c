"""Naive Bayes: each predictor's evidence for a class, multiplied as if they were independent."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Any

import numpy as np

from analysis.core.progress import Progress
from analysis.core.settings import Real, Values
from analysis.data.table import Kind
from analysis.metrics.errors import softmax
from analysis.models.protocol import Family, Fit, Fitted
from analysis.models.training import Outcome, TrainingData
from analysis.models.weighted_rows import distinct_rows
from analysis.prepare.encoding import Predictor

# Of a predictor's whole variance. A class in which it is constant would otherwise be certain.
_LEAST_VARIANCE = 1e-3
_FURTHEST = 1e6  # in standard deviations


@dataclass(frozen=True, eq=False)
class FittedBayes(Fitted):
    tag = "naive_bayes"
    priors: np.ndarray
    # Per predictor, [row, class]: each level's probability, or else the means and the deviations.
    tables: tuple[np.ndarray, ...]
    of_levels: tuple[bool, ...]

    def predict(self, values: np.ndarray) -> np.ndarray:
        with np.errstate(divide="ignore"):
            scores = np.tile(np.log(self.priors), (values.shape[1], 1))
        for table, of_levels, column in zip(self.tables, self.of_levels, values, strict=True):
            known = ~np.isnan(column)  # a missing value is no evidence
            if of_levels:
                scores[known] += np.log(table)[column[known].astype(np.intp)]
            else:
                z = np.clip((column[known, None] - table[0]) / table[1], -_FURTHEST, _FURTHEST)
                scores[known] -= z**2 / 2 + np.log(table[1])
        return softmax(scores)

    def check(self, predictors: tuple[Predictor, ...], outcome: Outcome) -> None:
        count, coded = len(outcome.classes), tuple(x.kind is Kind.CATEGORY for x in predictors)
        rows = (len(x.levels) if own else 2 for x, own in zip(predictors, coded, strict=True))
        shapes = [each.shape for each in (self.priors, *self.tables)]
        if self.of_levels != coded or shapes != [(count,), *((each, count) for each in rows)]:
            raise ValueError("the tables of naive Bayes do not fit its predictors")

    def report(self, predictors: tuple[Predictor, ...]) -> dict[str, Any]:
        rows = [
            {"predictor": predictor.name, "entry": entry, "by_class": values}
            for predictor, table, own in zip(predictors, self.tables, self.of_levels, strict=True)
            for entry, values in zip(
                predictor.levels if own else ("mean", "sd"), table.tolist(), strict=True
            )
        ]
        return {"priors": self.priors.tolist(), "tables": rows}


def _normals(x: np.ndarray, codes: np.ndarray, weight: np.ndarray, classes: int) -> np.ndarray:
    """[predictor, mean or deviation, class], from [predictor, row], with R's n − 1.

    A class with fewer than two values gets those of all rows.
    """
    from sklearn.naive_bayes import GaussianNB

    tables = np.ones((len(x), 2, classes))
    if not len(codes) or not (varies := np.ptp(x, axis=1) > 0).any():
        return tables
    x = x[varies]
    mean = np.average(x, axis=1, weights=weight)
    whole = np.average((x - mean[:, None]) ** 2, axis=1, weights=weight)
    fitted = GaussianNB(var_smoothing=0).fit(x.T, codes, weight)
    rows, table = np.bincount(codes)[fitted.classes_], np.tile([mean, whole], (classes, 1, 1)).T
    own = np.stack([fitted.theta_.T, fitted.var_.T * rows / np.maximum(rows - 1, 1)], axis=1)
    table[..., fitted.classes_[rows > 1]] = own[..., rows > 1]
    table[:, 1] = np.sqrt(np.maximum(table[:, 1], _LEAST_VARIANCE * whole[:, None]))
    tables[varies] = table
    return tables


def _shares(
    x: np.ndarray, codes: np.ndarray, weight: np.ndarray, shape: tuple[int, int], laplace: float
) -> np.ndarray:
    from sklearn.naive_bayes import CategoricalNB

    table = np.full(shape, 1 / max(shape[0], 1))
    if len(x):
        # With no smoothing at all, two levels that each rule out a class would leave none.
        model = CategoricalNB(alpha=max(laplace, 1e-10), min_categories=shape[0])
        fitted = model.fit(x[:, None].astype(np.intp), codes, weight)
        table[:, fitted.classes_] = np.exp(fitted.feature_log_prob_[0].T)
    return table


def fit_naive_bayes(data: TrainingData, settings: Values, progress: Progress) -> Fit:
    (rows, target), classes = distinct_rows(data), len(data.outcome.classes)
    codes, totals = target.response.astype(np.intp), target.class_weights(classes)
    tables: dict[int, np.ndarray] = {}
    # Within a class a row counts as one on average, however the classes have been resampled.
    weight = target.weight * np.bincount(codes)[codes] / totals[codes]
    values, alike = data.values(rows), defaultdict[object, list[int]](list)
    for at, predictor in enumerate(data.predictors):  # numbers with the same gaps go in one call
        alike[at if predictor.kind is Kind.CATEGORY else np.isnan(values[at]).tobytes()].append(at)
    for group in alike.values():
        progress.report(len(tables) / len(data.predictors))
        first, known = data.predictors[group[0]], ~np.isnan(values[group[0]])
        x, own = values[group][:, known], (codes[known], weight[known])
        if first.kind is Kind.CATEGORY:
            tables[group[0]] = _shares(
                x[0], *own, (len(first.levels), classes), settings["laplace"]
            )
        else:
            tables.update(zip(group, _normals(x, *own, classes), strict=True))
    of_levels = tuple(each.kind is Kind.CATEGORY for each in data.predictors)
    in_order = tuple(tables[at] for at in range(len(tables)))
    return Fit(FittedBayes(totals / totals.sum(), in_order, of_levels), rows)


NAIVE_BAYES = Family(
    "naive_bayes",
    "Naive Bayes",
    "Naive Bayes",
    "Multiplies each predictor's evidence for a class, as if they were independent. It ranks well "
    "on few rows, but predictors that are alike make it too sure.",
    (
        Real(
            "laplace",
            "Smoothing (laplace)",
            1.0,
            "Rows added to every level of every class, so that a level that a class happens to "
            "lack does not rule that class out.",
            0,
            1000,
            search=(0.1, 1.0, 10.0),
            restrains="raise",
        ),
    ),
    fit_naive_bayes,
    FittedBayes,
    suits=lambda outcome: bool(outcome.classes),
)

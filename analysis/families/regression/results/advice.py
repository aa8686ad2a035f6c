"""Before a fit: which families suit the target's values, and cut points to start bands from."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from analysis.core.wording import counted, listed
from analysis.data.table import Column
from analysis.explore.scope import numbers_of
from analysis.families.regression.distributions import TRAITS, Distribution, is_whole, objection
from analysis.models.training import looks_like_counts
from analysis.prepare.partition import Part

_SKEWED = 0.75
_MOSTLY_SMALL = 30  # whole numbers with a median below this look like counts
_BANDS = 4


@dataclass(frozen=True)
class Advice:
    holds: str  # what the target's values are like
    suggested: tuple[str, ...]  # the best first
    objections: dict[str, str]  # per family that cannot be used, why

    def reasons(self, families: Iterable[str]) -> list[str]:
        """One line for each cause: '385 zeros: Gamma and Inverse Gaussian need positive values'."""
        titles: dict[tuple[str, str], list[str]] = {}
        for name in (each for each in families if each in self.objections):
            cause, _, needs = self.objections[name].partition(f": {TRAITS[name].title} needs ")
            titles.setdefault((cause, needs), []).append(TRAITS[name].title)
        return [
            f"{cause}: {listed(names, 9)} {'needs' if len(names) == 1 else 'need'} {needs}"
            for (cause, needs), names in titles.items()
        ]


def _suggestions(y: np.ndarray, exposed: bool, weighted: bool) -> tuple[str, tuple[str, ...]]:
    zeros, centred = int(np.sum(y == 0)), (y - y.mean()) / (np.abs(y).max() or 1)
    skewed = np.mean(centred**3) > _SKEWED * np.mean(centred**2) ** 1.5
    if y.min() < 0:
        return "numbers, some of them negative", ("gaussian",)
    small = is_whole(y) and np.median(y[y > 0] if y.any() else y) < _MOSTLY_SMALL
    if looks_like_counts(y) if exposed else small and zeros:
        return "counts", ("poisson", "quasi_poisson", "negative_binomial")
    if y.max() <= 1 and weighted and not exposed:
        return "shares", ("binomial",)
    counts = ("quasi_poisson",) if is_whole(y) else ()
    if exposed:
        return "amounts, modelled per unit of exposure", ("tweedie", "gamma", *counts)
    if zeros and skewed:
        return f"skewed amounts with {counted(zeros, 'zero')}", ("tweedie", *counts)
    if skewed:
        return "positive, skewed amounts", ("gamma", "inverse_gaussian")
    return "numbers with no long tail", ("gaussian", *(() if zeros else ("gamma",)))


def family_advice(
    target: Column, parts: np.ndarray, classes: int, power: float, exposed: bool, weighted: bool
) -> Advice:
    """From the training rows."""
    y = numbers_of(target)[parts == Part.TRAIN]
    y = y[~np.isnan(y)]
    if not len(y):
        return Advice("no value in the training rows", (), {})
    # Two numbers are classes by default, but a family for numbers takes them as they are.
    as_classes = TRAITS if target.coded else ("binomial", "multinomial")
    found = {
        name: objection(Distribution(name, power), y, classes * (name in as_classes))
        for name in TRAITS
    }
    objections = {name: why for name, why in found.items() if why}
    if classes:
        suits = "binomial" if classes == 2 else "multinomial"
        return Advice(counted(classes, "class", "classes"), (suits,), objections)
    holds, suggested = _suggestions(y, exposed, weighted)
    return Advice(holds, tuple(name for name in suggested if name not in objections), objections)


def usual_cuts(column: Column, parts: np.ndarray) -> list[float]:
    """The training rows' quartiles, rounded for reading."""
    x = numbers_of(column)[parts == Part.TRAIN]
    x = x[~np.isnan(x)]
    if not len(x) or not np.ptp(x):
        return [0.0]
    cuts = np.quantile(x, np.arange(1, _BANDS) / _BANDS, method="higher")
    cuts = cuts[cuts > x.min()] if cuts.max() > x.min() else x[x > x.min()].min(keepdims=True)
    return np.unique(cuts.round(2 - int(np.floor(np.log10(np.ptp(x)))))).tolist()

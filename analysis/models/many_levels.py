"""Pooling the thin levels of categories that have many, before any family sees them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np

from analysis.core.notices import Notice
from analysis.core.settings import Choice, Setting, Values
from analysis.core.wording import counted, quoted
from analysis.prepare.credibility import Evidence, standing, unexplained
from analysis.prepare.encoding import POOL, Predictor, learn_predictor

if TYPE_CHECKING:
    from analysis.models.training import TrainingData

ORDINARY_LEVELS = 32
# From a credibility of one half, a level's own mean is nearer the truth than the overall mean is.
# A single tree needs more: its search among subsets of levels finds noise and crowds out others.
_LEAST_CREDIBILITY = {"pool": 0.5, "strict": 0.8, "keep": None}

MANY_LEVELS = Choice(
    "many_levels",
    "Categories with many levels",
    "pool",
    f"In a category of more than {ORDINARY_LEVELS} levels, those with too few rows to show an "
    "effect are pooled, since a model would learn their noise. R keeps every level.",
    {
        "pool": "Pool the thin levels",
        "strict": "Pool all but the surest",
        "keep": "Keep every level",
    },
    advanced=True,
    formerly="keep",
)


@dataclass(frozen=True)
class Pooling:
    least_credibility: float | None = _LEAST_CREDIBILITY["pool"]  # None keeps every level
    named: Mapping[str, frozenset[str]] = field(default_factory=dict)  # these levels always stand
    # The model's predictors. A member that uses only some of them must still code them alike.
    among: tuple[str, ...] = ()

    def predictors(self, data: "TrainingData") -> tuple[Predictor, ...]:
        """Learned from the rows as they were before resampling, since copies are no evidence."""
        rows = data.original_rows
        found = {
            name: learn_predictor(data.table[name], rows)
            for name in dict.fromkeys((*self.among, *data.roles.predictors))
            if name not in data.prepared.passed_over
        }
        subsets = (each for each in found.values() if each.splits_by_subset)
        large = [each.name for each in subsets if len(each.levels) > ORDINARY_LEVELS]
        if large and self.least_credibility is not None:
            found |= self._pooled(data, rows[data.target_at(rows).weight > 0], found, large)
        return tuple(found[name] for name in data.roles.predictors if name in found)

    def _pooled(
        self, data: "TrainingData", rows: np.ndarray, found: dict[str, Predictor], large: list[str]
    ) -> dict[str, Predictor]:
        def encoded(name: str) -> np.ndarray:
            return found[name].encode(data.table[name].take(rows))

        response, weight, exposure = data.target_at(rows)
        groups = None if data.groups is None else data.groups[rows]
        evidence = Evidence(
            response / exposure, weight * exposure, bool(data.outcome.classes), groups
        )
        residuals = unexplained(evidence, (encoded(name) for name in found if name not in large))
        pooled = {}
        for name in large:
            levels, codes = found[name].levels, np.nan_to_num(encoded(name), nan=-1).astype(np.intp)
            stands = standing(codes, len(levels), residuals, evidence, self.least_credibility or 0)
            asked = {found[name].base, *self.named.get(name, ())}
            pooled[name] = found[name].pooling(stands | [level in asked for level in levels])
        return pooled


def pooling_for(
    settings: Values, named: Mapping[str, frozenset[str]], predictors: tuple[str, ...]
) -> Pooling:
    return Pooling(_LEAST_CREDIBILITY[settings.get(MANY_LEVELS.name, "keep")], named, predictors)


def with_many_levels(settings: tuple[Setting, ...]) -> tuple[Setting, ...]:
    """Every family has the setting. It may declare its own, for another default."""
    declared = any(each.name == MANY_LEVELS.name for each in settings)
    return settings if declared else (*settings, MANY_LEVELS)


def pooling_notices(predictors: Sequence[Predictor]) -> tuple[Notice, ...]:
    def notice(predictor: Predictor) -> Notice:
        own, pooled = len(predictor.levels) - 1, len(predictor.pooled)
        done = (
            f"The {pooled:,} with too few rows to show an effect are pooled as {quoted(POOL)}, "
            f"which leaves {counted(own, 'level')} beside it"
            if own
            else "None has enough rows to show an effect, so it plays no part"
        )
        return Notice(
            "pooled_levels",
            f"{quoted(predictor.name)} has {own + pooled:,} levels. {done}.",
            (predictor.name,),
            advice=f"To use them all, set {quoted(MANY_LEVELS.label)} to keep every level.",
        )

    return tuple(notice(each) for each in predictors if each.pooled)

"""How much a model relies on each of the table's columns."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from analysis.core.progress import Progress
from analysis.core.threads import map_on_threads
from analysis.core.wording import counted
from analysis.data.table import Table
from analysis.evaluate.measures import loss_sign, measures
from analysis.explain.sampling import Sample, sample_of
from analysis.models.protocol import Model, Predict, correct
from analysis.prepare.partition import Part
from analysis.prepare.recipe import trace_back

MOST_ROWS = 5000
SHUFFLES = 5


def original_columns(model: Model) -> dict[str, list[int]]:
    """The predictors by name. Several that come from one column, as dummies do, go by its name."""
    by_origin = defaultdict(list)
    for at, predictor in enumerate(model.predictors):
        origins = trace_back(model.recipe, [predictor.name])[1]
        by_origin[origins.pop() if len(origins) == 1 else at].append(at)
    named: dict[str, list[int]] = defaultdict(list)
    for origin, columns in by_origin.items():
        named[str(origin) if len(columns) > 1 else model.predictors[columns[0]].name] += columns
    return dict(named)


def impurity_importance(model: Model) -> dict[str, float] | None:
    """Each original column's share of the gains."""
    if (gains := model.fitted.gains(len(model.predictors))) is None:
        return None
    shares = gains / (gains.sum() or 1)
    return {name: float(shares[own].sum()) for name, own in original_columns(model).items()}


def leading_predictor(model: Model) -> str:
    """The one whose splits gain most, or else the first."""
    gains = model.fitted.gains(len(model.predictors))
    return model.predictors[0 if gains is None else int(gains.argmax())].name


def largest_first(named: Iterable[tuple[str, float]]) -> tuple[list[str], np.ndarray]:
    ranked = sorted(named, key=lambda each: -each[1])
    return [name for name, _ in ranked], np.array([value for _, value in ranked])


@dataclass(frozen=True, eq=False)
class Importance:
    names: tuple[str, ...]
    rows: str  # such as "2,000 test rows"
    intact: dict[str, float]  # each measure before shuffling; the first is the usual one
    losses: dict[str, np.ndarray]  # per measure, [column, shuffle]: how much worse it gets

    @property
    def measure(self) -> str:
        return next(iter(self.intact))

    def ranked(self, measure: str | None = None) -> tuple[list[str], np.ndarray, np.ndarray]:
        """Largest first: the names, the mean loss, and its standard deviation over shuffles."""
        losses = self.losses[measure or self.measure]
        means = losses.mean(axis=1)
        order = np.argsort(-means, kind="stable")
        return [self.names[at] for at in order], means[order], losses[order].std(axis=1, ddof=1)


def _predictor(model: Model, sample: Sample) -> Predict:
    if model.fitted.out_of_bag is None:
        return model.predict
    places = np.minimum(np.searchsorted(model.rows, sample.rows), len(model.rows) - 1)
    unseen = model.fitted.out_of_bag_predictor(
        np.where(model.rows[places] == sample.rows, places, -1)
    )
    return lambda values: correct(unseen(values), model.correction)


def permutation_importance(model: Model, source: Table, progress: Progress) -> Importance:
    """On out-of-bag rows, or else on validation, test or training rows, in that order."""
    groups, bagged = original_columns(model), model.fitted.out_of_bag is not None
    held = (part for part in (Part.VALIDATION, Part.TEST) if np.any(model.parts == part))
    part = Part.TRAIN if bagged else next(held, Part.TRAIN)
    sample = sample_of(model, source, part, MOST_ROWS)
    predict, is_read = _predictor(model, sample), model.fitted.reads(len(model.predictors))

    def judge(values: np.ndarray) -> dict[str, float]:
        progress.check()
        return measures(model, predict(values), sample.target)

    rng = np.random.default_rng([10, model.partition.seed])
    orders = [rng.permutation(len(sample.rows)) for _ in range(SHUFFLES)]
    intact, done = judge(sample.values), list[str]()

    def shuffled(name: str) -> list[dict[str, float]]:
        found, values = [], sample.values.copy()
        for order in orders:
            values[groups[name]] = sample.values[groups[name]][:, order]
            found.append(judge(values) if is_read[groups[name]].any() else intact)
        done.append(name)
        progress.report(len(done) / len(groups), f"{len(done):,} of {len(groups):,} columns")
        return found

    results = map_on_threads(shuffled, groups, progress)
    losses = {
        name: loss_sign(name)
        * np.reshape([[e[name] - was for e in r] for r in results], (-1, SHUFFLES))
        for name, was in intact.items()
    }
    kind = "training" if part is Part.TRAIN and not bagged else model.part_label(part).lower()
    return Importance(tuple(groups), counted(len(sample.rows), f"{kind} row"), intact, losses)

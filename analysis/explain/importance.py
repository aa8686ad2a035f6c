"""How much a model relies on each of the table's columns."""

import threading
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from analysis.core.progress import Progress
from analysis.core.threads import map_on_threads
from analysis.core.wording import counted
from analysis.data.table import Table
from analysis.evaluate.measures import loss_sign, measures
from analysis.explain.sampling import Sample, sample_of
from analysis.models.protocol import Model, Shuffling, correct
from analysis.prepare.partition import Part
from analysis.prepare.recipe import trace_back

MOST_ROWS = 5000
SHUFFLES = 5
# A model that must predict every shuffle anew has its columns screened if they are more than this,
# until no more than _BLOCKS are left.
MOST_UNSCREENED = 200
_BLOCKS = 50
# From predictors' places and [shuffle, row] orders, the predictions under each order.
_Shuffler = Callable[[list[int], np.ndarray], Iterator[np.ndarray]]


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
    screened_out: int = 0  # further columns, which were only shuffled in blocks

    @property
    def screening(self) -> str:
        """What a reader must know of the columns that are not listed."""
        if not self.screened_out:
            return ""
        return (
            f" Of {len(self.names) + self.screened_out:,} columns these are the {len(self.names)} "
            "that mattered most when many were shuffled at once, which flatters them a little."
        )

    @property
    def measure(self) -> str:
        return next(iter(self.intact))

    def ranked(self, measure: str | None = None) -> tuple[list[str], np.ndarray, np.ndarray]:
        """Largest first: the names, the mean loss, and its standard deviation over shuffles."""
        losses = self.losses[measure or self.measure]
        means = losses.mean(axis=1)
        order = np.argsort(-means, kind="stable")
        return [self.names[at] for at in order], means[order], losses[order].std(axis=1, ddof=1)


def _positions(model: Model, sample: Sample) -> np.ndarray | None:
    if model.fitted.out_of_bag is None:
        return None
    places = np.minimum(np.searchsorted(model.rows, sample.rows), len(model.rows) - 1)
    return np.where(model.rows[places] == sample.rows, places, -1)


def _adding_changes(model: Model, shuffling: Shuffling) -> _Shuffler:
    def shuffled(columns: list[int], orders: np.ndarray) -> Iterator[np.ndarray]:
        scores = shuffling.scores + shuffling.changes(columns, orders)
        # Rounding errors remember a row's true values, and so must not break the AUC's ties.
        return map(shuffling.predict, scores.round(11) if model.outcome.classes else scores)

    return shuffled


def _predicting_anew(model: Model, values: np.ndarray) -> _Shuffler:
    copies = threading.local()  # a wide table takes longer to copy than a tree takes to predict

    def shuffled(columns: list[int], orders: np.ndarray) -> Iterator[np.ndarray]:
        if not hasattr(copies, "values"):
            copies.values = values.copy()
        for order in orders:
            copies.values[columns] = values[columns][:, order]
            predicted = model.fitted.predict(copies.values)
            copies.values[columns] = values[columns]
            yield predicted

    return shuffled


def _screened(
    names: list[str],
    harm: Callable[[list[str]], float],
    rng: np.random.Generator,
    progress: Progress,
) -> list[str]:
    """Deal the columns into blocks, keep the half whose shuffling does most harm, and repeat."""
    while len(names) > _BLOCKS:
        progress.report(None, f"screening {len(names):,} columns")
        dealt = [names[at] for at in rng.permutation(len(names))]
        blocks = [dealt[first::_BLOCKS] for first in range(_BLOCKS)]
        worst = np.argsort(-np.array(map_on_threads(harm, blocks, progress)), kind="stable")
        names = [name for at in worst[: _BLOCKS // 2] for name in blocks[at]]
    return names


def permutation_importance(model: Model, source: Table, progress: Progress) -> Importance:
    """On out-of-bag rows, or else on validation, test or training rows, in that order."""
    groups, bagged = original_columns(model), model.fitted.out_of_bag is not None
    held = (part for part in (Part.VALIDATION, Part.TEST) if np.any(model.parts == part))
    part = Part.TRAIN if bagged else next(held, Part.TRAIN)
    sample = sample_of(model, source, part, MOST_ROWS)
    quicker = model.fitted.shuffling(sample.values, _positions(model, sample))
    shuffler = (
        _adding_changes(model, quicker) if quicker else _predicting_anew(model, sample.values)
    )
    rng, count = np.random.default_rng([10, model.partition.seed]), len(sample.rows)
    orders = np.array([rng.permutation(count) for _ in range(SHUFFLES)])

    def judge(predicted: np.ndarray) -> dict[str, float]:
        progress.check()
        return measures(model, correct(predicted, model.correction), sample.target)

    unshuffled = next(shuffler([], orders[:1]))
    intact, is_read = judge(unshuffled), model.fitted.reads(len(model.predictors))

    def figures(names: list[str], orders: np.ndarray) -> list[dict[str, float]]:
        found = shuffler([at for name in names for at in groups[name]], orders)
        return [intact if np.array_equal(each, unshuffled) else judge(each) for each in found]

    names = [name for name, own in groups.items() if is_read[own].any()]
    listed = list(groups)
    if not quicker and len(names) > MOST_UNSCREENED:
        # By a measure that moves with every prediction, and in an order that is not used again.
        smooth, order = "brier" if "brier" in intact else next(iter(intact)), rng.permutation(count)
        kept = _screened(names, lambda block: figures(block, order[None])[0][smooth], rng, progress)
        names = listed = [name for name in names if name in kept]
    results = dict[str, list[dict[str, float]]]()

    def shuffle(name: str) -> None:
        results[name] = figures([name], orders)
        progress.report(len(results) / len(names), f"{len(results):,} of {len(names):,} columns")

    map_on_threads(shuffle, names, progress)
    found = [each for name in listed for each in results.get(name, [intact] * SHUFFLES)]
    losses = {
        name: loss_sign(name) * np.reshape([each[name] - was for each in found], (-1, SHUFFLES))
        for name, was in intact.items()
    }
    kind = "training" if part is Part.TRAIN and not bagged else model.part_label(part).lower()
    rows = counted(count, f"{kind} row")
    return Importance(tuple(listed), rows, intact, losses, len(groups) - len(listed))

"""Growing, cross-validating and pruning a single decision tree."""

from functools import partial

import numpy as np

from analysis.core.errors import InputError
from analysis.core.progress import Progress
from analysis.core.settings import Values
from analysis.core.wording import counted, listed, quoted
from analysis.models.admission import check_variation
from analysis.models.decision_tree import FittedTree, GrownTree
from analysis.models.protocol import Family, Fit
from analysis.models.training import Task, TrainingData
from analysis.models.tree_settings import SETTINGS, aim_of, limits_of
from analysis.prepare.encoding import Predictor
from analysis.tree.cross_validation import Fold, FoldMaker, grow_and_validate, shared_folds
from analysis.tree.kernels.records import Predictors
from analysis.tree.objectives import Target
from analysis.tree.ranking import MOST_LEVELS, rank_predictors


def rank(predictors: tuple[Predictor, ...], values: np.ndarray, progress: Progress) -> Predictors:
    level_counts = [len(each.levels) if each.splits_by_subset else 0 for each in predictors]
    for predictor, count in zip(predictors, level_counts, strict=True):
        if count > MOST_LEVELS:
            raise InputError(
                f"{quoted(predictor.name)} has {count:,} levels, and a tree takes at most "
                f"{MOST_LEVELS:,}. Leave it out of the predictors."
            )
    return rank_predictors(values, level_counts, progress)


def ranked_rows(data: TrainingData, progress: Progress) -> tuple[Predictors, Target, np.ndarray]:
    """The training rows that have at least one predictor: ranked, their target, their numbers."""
    values, informed = data.values(), np.zeros(len(data.rows), bool)
    for column in values:
        informed |= ~np.isnan(column)
        if informed.all():
            return rank(data.predictors, values, progress), data.target, data.rows
    if not informed.any():
        names = listed([quoted(each.name) for each in data.predictors])
        raise InputError(f"No training row has a value for any predictor ({names}).")
    ranked = rank(data.predictors, values.compress(informed, axis=1), progress)
    return ranked, data.target.take(np.flatnonzero(informed)), data.rows[informed]


def tree_folds(
    data: TrainingData,
    whole: tuple[Predictors, Target, np.ndarray],
    count: int,
    seed: int,
    progress: Progress,
) -> list[FoldMaker]:
    if count == 0 or np.count_nonzero(whole[1].weight) < 2:  # as in a fold of a tiny table
        return []
    if not data.relearns:
        return shared_folds(whole[0], whole[1], data.folds(count, seed, whole[2]))
    folds = data.folds(count, seed)

    def make(fold: int) -> Fold:
        train, held = (data.pool[positions] for positions in folds.split(fold))
        own, held_target = data.on(train), data.target_at(held)
        if data.correction is not None:  # held-out rows count as they would have been sampled
            scale = 1 / data.correction[held_target.response.astype(int)]
            held_target = held_target._replace(weight=held_target.weight * scale)
        ranked, target, rows = ranked_rows(own, progress)
        return Fold(
            ranked,
            np.arange(len(rows)),
            target,
            own.values(held),
            np.arange(len(held)),
            held_target,
        )

    return [partial(make, fold) for fold in range(len(folds))]


def _fold_notices(data: TrainingData, target: Target, settings: Values) -> list[str]:
    folds, name = settings["folds"], quoted(data.roles.target)
    if folds == 0:
        unpruned = "With no folds there is no cross-validation, so the tree stays whole at cp."
        return [] if settings["prune"] == "none" else [unpruned]
    if folds > len(target.response):
        return [f"There are fewer rows than {folds} folds, so each row is a fold."]
    counts = np.bincount(target.response.astype(int)) if data.outcome.classes else np.zeros(0)
    small = [
        f"{quoted(data.outcome.classes[code])} ({counted(int(counts[code]), 'row')})"
        for code in np.flatnonzero((counts > 0) & (counts < folds))
    ]
    if not small:
        return []
    return [
        f"In {name}, {listed(small)} {'has' if len(small) == 1 else 'have'} fewer training rows "
        f"than the {folds} folds, so some folds hold none."
    ]


def fit_tree(data: TrainingData, settings: Values, progress: Progress) -> Fit:
    if settings["folds"] == 1:
        raise InputError("The setting folds must be at least 2, or 0 to skip cross-validation.")
    progress.report(None, "sorting the predictors")
    ranked, target, rows = whole = ranked_rows(data, progress)
    notices = _fold_notices(data, target, settings)
    if len(rows) < len(data.rows):
        check_variation(data.table, data.roles, target, rows)
        count = counted(len(data.rows) - len(rows), "training row")
        notices.append(f"The tree was grown without {count} in which every predictor is missing.")
    objective, limits = aim_of(settings, data.outcome, target).learn(target), limits_of(settings)
    folds = tree_folds(data, whole, settings["folds"], data.seed, progress)
    tree, first_cp, validation = grow_and_validate(
        ranked, target, objective, limits, folds, progress
    )
    grown = GrownTree(tree, objective, limits, first_cp, validation)
    return Fit(FittedTree(grown, grown.step_chosen_by(settings["prune"])), rows, tuple(notices))


TREE = Family(
    "tree",
    "Decision tree",
    "Tree",
    "Splits the rows again and again, then prunes back to what cross-validation supports.",
    SETTINGS,
    fit_tree,
    FittedTree,
    task=lambda settings: Task.COUNT if settings["objective"] == "poisson" else Task.AUTO,
    pane="Tree",
)

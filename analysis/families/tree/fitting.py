"""Growing, cross-validating and pruning a single decision tree."""

from dataclasses import replace
from functools import partial

import numpy as np

from analysis.core.errors import InputError
from analysis.core.notices import Notice
from analysis.core.progress import Progress
from analysis.core.settings import Values
from analysis.core.wording import counted, listed, quoted
from analysis.data.target import Target
from analysis.families.tree.fitted import FittedTree, GrownTree, level_counts
from analysis.families.tree.settings import limits_of, spec_of
from analysis.models.admission import check_variation
from analysis.models.originals import class_weights, distinct_rows, shares_kept
from analysis.models.protocol import Fit
from analysis.models.training import TrainingData
from analysis.prepare.encoding import Predictor
from analysis.tree.cross_validation import Fold, FoldMaker, grow_and_validate, shared_folds
from analysis.tree.kernels.records import Predictors
from analysis.tree.objectives import Objective
from analysis.tree.ranking import rank_predictors


def rank(predictors: tuple[Predictor, ...], values: np.ndarray, progress: Progress) -> Predictors:
    return rank_predictors(values, level_counts(predictors), progress)


def ranked_rows(data: TrainingData, progress: Progress) -> tuple[Predictors, Target, np.ndarray]:
    """Each training row that has a predictor, once: ranked, their target, their numbers."""
    rows = distinct_rows(data)
    values, target, informed = data.values(rows), data.target_at(rows), np.zeros(len(rows), bool)
    for column in values:
        informed |= ~np.isnan(column)
        if informed.all():
            return rank(data.predictors, values, progress), target, rows
    if not informed.any():
        names = listed([quoted(each.name) for each in data.predictors])
        raise InputError(f"No training row has a value for any predictor ({names}).")
    ranked = rank(data.predictors, values.compress(informed, axis=1), progress)
    return ranked, target.take(np.flatnonzero(informed)), rows[informed]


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
    folds, kept = data.folds(count, seed), shares_kept(data)

    def make(fold: int) -> Fold:
        train, held = (data.pool[positions] for positions in folds.split(fold))
        own, held = data.on(train), data.judges(held)
        ranked, target, rows = ranked_rows(own, progress)
        return Fold(
            ranked,
            np.arange(len(rows)),
            target,
            own.values(held),
            np.arange(len(held)),
            data.target_at(held),
            kept,
        )

    return [partial(make, fold) for fold in range(len(folds))]


def _fold_notices(data: TrainingData, target: Target, settings: Values) -> list[Notice]:
    folds, name = settings["folds"], quoted(data.roles.target)
    if folds == 0:
        unpruned = "With no folds there is no cross-validation, so the tree stays whole at cp."
        return [] if settings["prune"] == "none" else [Notice("unpruned", unpruned)]
    if folds > len(target.response):
        return [
            Notice(
                "leave_one_out", f"There are fewer rows than {folds} folds, so each row is a fold."
            )
        ]
    counts = np.bincount(target.response.astype(int)) if data.outcome.classes else np.zeros(0)
    small = [
        f"{quoted(data.outcome.classes[code])} ({counted(int(counts[code]), 'row')})"
        for code in np.flatnonzero((counts > 0) & (counts < folds))
    ]
    if not small:
        return []
    return [
        Notice(
            "small_classes",
            f"In {name}, {listed(small)} {'has' if len(small) == 1 else 'have'} fewer training "
            f"rows than the {folds} folds, so some folds hold none.",
        )
    ]


def objective_for(data: TrainingData, settings: Values, target: Target) -> Objective:
    """Copies weigh as priors do, so that a leaf's size and every error count original rows."""
    spec = spec_of(settings, data.outcome)
    if len(distinct_rows(data)) < len(data.rows) and not spec.priors:
        weights = class_weights(data, data.rows)
        spec = replace(spec, priors=tuple((weights / weights.sum()).tolist()))
    return spec.learn(target)


def rescaled(grown: GrownTree, data: TrainingData, priors: str) -> GrownTree:
    """So that `TrainingData.correction` brings its probabilities to the shares that are meant.

    Those are the true ones, unless priors state others. Equal priors after resampling only balance.
    """
    if not data.outcome.classes or (data.correction is None and priors != "balanced"):
        return grown
    scale = grown.objective.class_scale * shares_kept(data)
    wanted = np.ones(len(scale))
    if priors in ("data", "balanced", "equal"):
        wanted = np.divide(1, scale, out=wanted, where=scale > 0)
    to_come = 1 if data.correction is None else data.correction
    return replace(grown, correction=wanted / to_come, sampled_scale=scale)


def fit_tree(data: TrainingData, settings: Values, progress: Progress) -> Fit:
    if settings["folds"] == 1:
        raise InputError("The setting folds must be at least 2, or 0 to skip cross-validation.")
    progress.report(None, "sorting the predictors")
    ranked, target, rows = whole = ranked_rows(data, progress)
    notices = _fold_notices(data, target, settings)
    originals = len(distinct_rows(data))
    if originals < len(data.rows):
        notices.append(
            Notice(
                "copies_ignored",
                "The tree counts each row once, and weighs the classes as the copies would have.",
            )
        )
    if len(rows) < originals:
        check_variation(data.table, data.roles, target, rows)
        count = counted(originals - len(rows), "training row")
        notices.append(
            Notice(
                "rows_left_out",
                f"The tree was grown without {count} in which every predictor is missing.",
                figures={"rows": originals - len(rows)},
            )
        )
    objective, limits = objective_for(data, settings, target), limits_of(settings)
    folds = tree_folds(data, whole, settings["folds"], data.seed, progress)
    tree, first_cp, validation = grow_and_validate(
        ranked, target, objective, limits, folds, progress
    )
    grown = GrownTree(tree, objective, limits, first_cp, validation)
    grown = rescaled(grown, data, settings["priors"])
    fitted = FittedTree(grown, grown.step_chosen_by(settings["prune"]))
    if fitted.step == 0 and grown.cramped:
        notices.append(
            Notice(
                "bare_root", f"The tree is a bare root. {grown.cramped}", advice="Try lower ones."
            )
        )
    return Fit(fitted, rows, tuple(notices))

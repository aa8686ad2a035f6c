"""Successive halving: all candidates meet a fold, and only the better ones go on to the next."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from analysis.core.progress import Progress
from analysis.core.settings import Values
from analysis.evaluate.measures import loss_sign
from analysis.models.training import TrainingData
from analysis.prepare.folds import Folds
from analysis.prepare.partition import SplitBy
from analysis.tuning.trials import Plan, Trials, run_fold

# Nobody is dropped until this many held-out rows have been seen, with this many that differ from
# the commonest class or value. Each further cut waits for as many again.
LEAST_ROWS, LEAST_EVENTS = 1000, 50
FINALISTS = 2
_KEPT_SHARE = 1 / 3


def _splits(data: TrainingData, plan: Plan) -> list[tuple[Folds, int]]:
    """The latest period comes first, since its training rows are most like the final model's."""
    return plan.splits[::-1] if data.partition.by is SplitBy.TIME else plan.splits


def cuts_after(data: TrainingData, plan: Plan) -> list[int]:
    """The numbers of folds after which candidates are dropped. None for a small table."""
    cuts, rows, events = list[int](), 0, 0
    # A repeat holds the same rows out again, and so does not make a table larger.
    for count, (folds, at) in enumerate(_splits(data, plan)[:-1], 1):
        response = data.target_at(data.pool[folds.split(at)[1]]).response
        rows += len(response)
        events += len(response) - np.unique(response, return_counts=True)[1].max(initial=0)
        if rows >= LEAST_ROWS and events >= LEAST_EVENTS:
            cuts, rows, events = [*cuts, count], 0, 0
    return cuts if cuts and cuts[0] < len(plan.repeats[0]) else []


def _kept(count: int) -> int:
    return min(count, max(math.ceil(_KEPT_SHARE * count), FINALISTS))


def _best_first(trials: Trials, running: list[int]) -> list[int]:
    """The usual measure's leader, and then by rank in that measure and in the others on average."""
    losses = [loss_sign(name) * trials.figures(name)[1][running] for name in trials.measures]
    ranks = np.array([np.searchsorted(np.sort(each), each) for each in losses])
    order = np.lexsort((ranks[0] + ranks[1:].mean(axis=0), ranks[0] > 0))
    return [running[at] for at in order]


def race(
    data: TrainingData,
    kind: str,
    trials: Trials,
    candidates: Sequence[Values],
    cuts: list[int],
    progress: Progress,
) -> Iterator[Trials]:
    """Yields after every fit."""
    splits, running = _splits(data, trials.plan), list(range(len(candidates)))
    fits, fitted, field = 0, 0, len(candidates)
    for count in range(1, len(splits) + 1):
        fits, field = fits + field, _kept(field) if count in cuts else field

    def advanced(at: int, fold: int) -> Trials:
        detail = f"fold {fold + 1} of {len(splits)}, candidate {at + 1:,}"
        stage = progress.stage(min(fitted, fits - 1), fits, detail)
        trial = run_fold(data, kind, trials, candidates[at], splits[fold], stage)
        trial = trials.done[at].joined(trial) if fold else trial
        return replace(trials, done=(*trials.done[:at], trial, *trials.done[at + 1 :]))

    for fold in range(len(splits)):
        for at in running:
            trials, fitted = advanced(at, fold), fitted + 1
            yield trials
        running = [at for at in running if not trials.done[at].fault]
        if running and fold + 1 in cuts:
            running = _best_first(trials, running)[: _kept(len(running))]
            done = (
                each if at in running or each.fault else replace(each, dropped=True)
                for at, each in enumerate(trials.done)
            )
            trials = replace(trials, done=tuple(done))
    # The simplest within one standard error is seldom among the leaders, so it is taken up again.
    # So is the next best, for as long as all that went on have failed in a later fold.
    while trials.measures and (hopes := trials.choices(kind, trials.measures[0], True)):
        best, simplest = hopes
        has_finisher = any(each.folds == len(splits) for each in trials.done)
        at = simplest if has_finisher else best
        while trials.done[at].folds < len(splits) and not trials.done[at].fault:
            trials = advanced(at, trials.done[at].folds)
            yield trials
        if has_finisher:
            break

"""Grid and random search, and the learning curve. Both yield their trials so far."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from analysis.core.progress import Progress
from analysis.core.settings import Value, Values, complete
from analysis.core.wording import rounded
from analysis.evaluate.measures import loss_sign
from analysis.models.fitting import Request
from analysis.models.out_of_fold import FOLDS
from analysis.models.registry import family_of
from analysis.models.training import TrainingData
from analysis.prepare.folds import shuffled_within, strata
from analysis.tuning.candidates import Space, at_random, grid, held_fixed, lightened
from analysis.tuning.racing import FINALISTS, cuts_after, race
from analysis.tuning.trials import Plan, Trials, mean_and_error, run_trial

ROWS = "rows"  # what varies along a learning curve
SHARES = (0.1, 0.2, 0.35, 0.5, 0.75, 1.0)


@dataclass(frozen=True)
class Effort:
    folds: int = FOLDS
    repeats: int = 1
    draws: int = 0  # of a random search; 0 tries the whole grid
    drops_early: bool = True  # poor candidates, if the table is large enough to tell
    with_present: bool = False  # the untuned values too, so that the best is never worse

    def yardstick(self, settings: Values, space: Space) -> list[dict[str, Value]]:
        """The present values, unless the grid has them, or the model would not be the same."""
        present = {name: settings[name] for name in space}
        is_listed = not self.draws and all(present[name] in space[name] for name in space)
        is_wanted = self.with_present and not is_listed and not held_fixed(settings, space)
        return [present] if is_wanted else []

    def size(self, settings: Values, space: Space, by_time: bool) -> tuple[int, int]:
        """How many candidates, and how many fits at most. Periods are dealt only once."""
        candidates = self.draws or math.prod(map(len, space.values()))
        candidates += len(self.yardstick(settings, space))
        return candidates, candidates * self.folds * (1 if by_time else self.repeats)


def search(
    data: TrainingData, request: Request, space: Space, effort: Effort, progress: Progress
) -> Iterator[Trials]:
    candidates = at_random(space, effort.draws, data.seed) if effort.draws else grid(space)
    fixed = complete(family_of(request.kind).settings, request.settings)
    candidates[:0] = [each for each in effort.yardstick(fixed, space) if each not in candidates]
    plan = Plan.of(data, effort.folds, effort.repeats)
    trials = Trials(plan, len(candidates), fixed | held_fixed(fixed, space))
    if effort.drops_early and len(candidates) > FINALISTS and (cuts := cuts_after(data, plan)):
        trials = replace(trials, lightened=lightened(fixed, space))
        yield from race(data, request.kind, trials, candidates, cuts, progress)
        return
    for at, candidate in enumerate(candidates):
        stage = progress.stage(at, len(candidates), f"{at + 1:,} of {len(candidates):,}")
        trial = run_trial(data, request.kind, trials, candidate, stage)
        trials = replace(trials, done=(*trials.done, trial))
        yield trials


def _even_order(data: TrainingData) -> np.ndarray:
    """Per row of the pool, a key by which any first few rows hold the strata in their shares."""
    groups = strata(data.target_at(data.pool).response, bool(data.outcome.classes))
    order = shuffled_within(groups, np.random.default_rng([13, data.seed]))
    sizes = np.bincount(groups)
    keys = np.empty(len(groups))
    keys[order] = np.arange(len(groups)) - np.repeat(np.cumsum(sizes) - sizes, sizes)
    return keys / sizes[groups]


def learning_curve(
    data: TrainingData, request: Request, effort: Effort, progress: Progress
) -> Iterator[Trials]:
    """Each size's rows include those of the size before, and the held-out rows stay the same."""
    plan, keys = Plan.of(data, effort.folds, effort.repeats), _even_order(data)
    whole = np.mean([len(plan.repeats[0].split(at)[0]) for at in range(len(plan.repeats[0]))])
    fixed = complete(family_of(request.kind).settings, request.settings)
    trials = Trials(plan, len(SHARES), fixed)
    for at, share in enumerate(SHARES):

        def thin(positions: np.ndarray, share: float = share) -> np.ndarray:
            first = np.argsort(keys[positions], kind="stable")[: math.ceil(share * len(positions))]
            return positions[np.sort(first)]

        stage = progress.stage(at, len(SHARES), f"{share:.0%} of the rows")
        trial = run_trial(data, request.kind, trials, {}, stage, thin)
        trial = replace(trial, settings={ROWS: math.ceil(share * whole)})
        trials = replace(trials, done=(*trials.done, trial))
        yield trials


def would_more_rows_help(curve: Trials, measure: str, title: str) -> str:
    """From the last doubling of the rows, fold by fold. Empty until the curve is complete."""
    if len(curve.done) < len(SHARES):
        return ""
    half, whole = curve.done[SHARES.index(0.5)], curve.done[-1]
    if half.fault or whole.fault:
        return ""
    gains = loss_sign(measure) * (half.held[measure] - whole.held[measure])
    gain, error = mean_and_error(gains, len(curve.plan.repeats[0]))
    if math.isnan(error):
        return ""
    verdict = (
        "More rows would probably help."
        if gain > 2 * error
        else "That is no clear gain, so more rows like these may help little."
    )
    return (
        f"Doubling the rows from {half.settings[ROWS]:,} made the {title} {rounded(abs(gain), 2)} "
        f"{'better' if gain >= 0 else 'worse'}, with a standard error of {rounded(error, 2)}. "
        f"{verdict}"
    )

"""Fitting ridge, lasso and the elastic net: the path, its cross-validation, and one lambda."""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from analysis.core.errors import InputError
from analysis.core.one_thread import one_blas_thread
from analysis.core.progress import Progress
from analysis.core.settings import Values
from analysis.core.threads import map_on_threads
from analysis.core.wording import rounded
from analysis.families.regression.coding import learn_fills
from analysis.families.regression.fitted import FittedNet, PenaltyPath
from analysis.families.regression.likelihood import Likelihood
from analysis.families.regression.penalised import EXACT, ROUGH, PathSolver
from analysis.families.regression.problem import Problem, likelihood_of, set_up
from analysis.families.regression.terms import FactorKind
from analysis.families.regression.tree_terms import origin_of
from analysis.models.protocol import Fit
from analysis.models.training import TrainingData

STEPS = 100
_ENTRIES_AT_ONCE = 1 << 27  # in the designs of all the folds that are being fitted

Step = tuple[float, np.ndarray, float]  # lambda, coefficients, deviance


def _whole_path(solver: PathSolver, lambdas: list[float], wanted: float | None) -> Iterator[Step]:
    """It ends early once the fit has stopped improving, by glmnet's `fdev` and `devmax`."""
    found: list[Step] = []
    finished = False
    for penalty in lambdas:
        if finished and penalty != wanted:
            continue
        if (solved := solver.solve(penalty)) is None:
            if not found or (wanted is not None and penalty >= wanted):
                raise InputError(
                    f"The fit did not converge at lambda {rounded(penalty)}. Use a larger lambda."
                )
            break
        found.append((penalty, *solved))
        yield found[-1]
        if len(found) >= 5:
            gain, left = found[-2][2] - solved[1], solved[1] / solver.null_deviance
            stalled = gain < 1e-5 * (solver.null_deviance - solved[1]) and penalty != wanted
            finished = finished or left < 1e-3 or (stalled and found[-2][0] != wanted)


def _keeps_its_terms(data: TrainingData, settings: Values, problem: Problem) -> bool:
    """Whether a fold would learn nothing of its own but its fills and its scaling."""
    factors = (f for term in problem.outline.terms for basis in term.bases for f in basis.factors)
    learned = any(f.knots or f.centre or f.kind is FactorKind.BAND for f in factors)
    return (
        not (learned or data.relearns or origin_of(settings))
        and np.array_equal(problem.rows, data.pool)
        and problem.likelihood.design.rows == len(data.pool)
        and not problem.basis.shares_kept
    )


def _has_every_level(data: TrainingData, train: np.ndarray) -> bool:
    """If not, the fold has other terms, and perhaps another base."""

    def seen(name: str, rows: np.ndarray) -> int:
        return int(np.count_nonzero(np.bincount(data.table[name].values[rows] + 1)[1:]))

    names = (each.name for each in data.predictors if each.levels)
    return all(seen(name, train) == seen(name, data.pool) for name in names)


def _sides(
    data: TrainingData,
    settings: Values,
    whole: Problem | None,
    split: tuple[np.ndarray, np.ndarray],
    progress: Progress,
) -> tuple[Likelihood, Likelihood] | None:
    """Of a fold's training rows and its held-out rows, if it has any. `whole` lends its terms."""
    train, held = (data.pool[rows] for rows in split)
    whole = whole if whole and _has_every_level(data, train) else None
    if whole and not whole.has_gaps:
        return whole.likelihood.take(split[0]), whole.likelihood.take(split[1])
    held = data.judges(held)
    if not len(held := held[data.target_at(held).weight > 0]):
        return None
    if whole:
        own, problem, values = data, whole, data.values(train)
        outline = replace(whole.outline, fills=learn_fills(data.predictors, values))
        distribution, target = whole.likelihood.distribution, data.target_at(train)
        likelihood = likelihood_of(outline, distribution, whole.basis, values, target, progress)
    else:
        problem = set_up(own := data.on(train), settings, progress, penalised=True)
        outline, likelihood = problem.outline, problem.likelihood
    basis = replace(problem.basis, shares_kept=())  # held-out rows are never resampled
    values, target = own.values(held), own.target_at(held)
    return likelihood, likelihood_of(
        outline, likelihood.distribution, basis, values, target, progress
    )


def _held_out(
    sides: tuple[Likelihood, Likelihood] | None, alpha: float, lambdas: list[float]
) -> tuple[list[float], float]:
    """The held-out rows' mean deviance at each lambda that converges, and their weight."""
    if sides is None:
        return [0.0], 0.0
    likelihood, judge = sides
    solver, betas = PathSolver(likelihood, alpha, ROUGH), []
    for penalty in lambdas:
        if (solved := solver.solve(penalty)) is None:
            break
        betas.append(solved[0])
    shaped = np.reshape(betas, (len(betas), likelihood.equations, likelihood.design.width))
    path = judge.design.centred(likelihood.design.uncentred(shaped))
    points = judge.at_each(path.reshape(len(betas), len(solver.spreads)))
    weight = float(judge.weight.sum())
    errors = [point.deviance / weight for point in points]
    return errors or [math.inf], weight


def _averaged(folds: list[tuple[list[float], float]], steps: int) -> tuple[np.ndarray, np.ndarray]:
    """The mean error and its standard error. A fold that stopped short keeps its last."""
    errors = np.minimum([np.take(own, range(steps), mode="clip") for own, _ in folds], 1e150)
    weights = [weight for _, weight in folds]
    mean = np.average(errors, axis=0, weights=weights)
    spread = np.average((errors - mean) ** 2, axis=0, weights=weights)
    return mean, np.sqrt(spread / max(len(folds) - 1, 1))


@one_blas_thread()
def fit_elastic_net(data: TrainingData, settings: Values, progress: Progress) -> Fit:
    choice, validates = settings["lambda"], settings["folds"] >= 2
    wanted = None if isinstance(choice, str) else float(choice)
    if wanted is None and not validates:
        raise InputError("Choosing lambda needs 2 folds or more. Or give lambda as a number.")
    problem = set_up(data, settings, progress, penalised=True)
    likelihood, design, alpha = problem.likelihood, problem.likelihood.design, settings["alpha"]
    solver = PathSolver(likelihood, alpha, EXACT)
    reach = 1e-4 if design.rows >= design.width else 1e-2
    grid = (solver.largest_lambda or 1.0) * np.geomspace(1, reach, STEPS)
    schedule = np.unique([*grid, grid[0] if wanted is None else wanted])[::-1].tolist()
    steps: list[Step] = []
    judged: dict[int, tuple[list[float], float]] = {}

    def follow() -> None:
        """The folds may be running beside it, and stop where it leaves the schedule."""
        try:
            steps.extend(_whole_path(solver, schedule, wanted))
        finally:
            schedule[:] = [penalty for penalty, _, _ in steps]

    jobs: list[Callable[[], None]] = [follow]
    if validates:
        folds = data.folds(settings["folds"])
        whole = problem if _keeps_its_terms(data, settings, problem) else None

        def judge(fold: int) -> None:
            if schedule:
                sides = _sides(data, settings, whole, folds.split(fold), progress)
                judged[fold] = _held_out(sides, alpha, schedule)

        jobs += [partial(judge, fold) for fold in range(len(folds))]

    def watch() -> None:
        done = len(steps) / max(len(schedule), 1) + len(judged)
        progress.report(done / len(jobs), "cross-validating" if judged else "path")

    # A given lambda may lie beyond a gap in the path, which the folds cannot know ahead of it.
    most = max(_ENTRIES_AT_ONCE // (design.rows * (design.entries + likelihood.equations)), 2)
    for batch in [jobs] if wanted is None else [jobs[:1], jobs[1:]]:
        map_on_threads(lambda job: job(), batch, progress, watch, most)
    lambdas, betas, deviances = (np.array(each) for each in zip(*steps, strict=True))
    error = spread = None
    if validates:
        error, spread = _averaged([judged[fold] for fold in sorted(judged)], len(steps))
    betas = design.uncentred(betas.reshape(len(steps), likelihood.equations, -1))
    if likelihood.equations > 1:  # only their differences matter
        betas[..., 0] -= betas[..., 0].mean(axis=1, keepdims=True)
    form = problem.form(betas.reshape(len(steps), -1))
    path = PenaltyPath(
        alpha,
        lambdas,
        form.coefficients,
        solver.spreads,
        deviances,
        solver.null_deviance,
        error,
        spread,
    )
    step = path.choices[choice] if wanted is None else int(np.argmax(lambdas == wanted))
    fitted = FittedNet(form, likelihood.distribution, data.outcome.classes, path, step).at(step)
    return Fit(replace(fitted, basis=problem.basis), problem.rows, problem.notices)

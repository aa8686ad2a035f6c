"""Fitting ridge, lasso and the elastic net: the path, its cross-validation, and one lambda."""

import math
from dataclasses import replace

import numpy as np

from analysis.core.errors import InputError
from analysis.core.one_thread import one_blas_thread
from analysis.core.progress import Progress
from analysis.core.settings import Values
from analysis.core.threads import map_on_threads
from analysis.core.wording import rounded
from analysis.families.regression.fitted import FittedNet, PenaltyPath
from analysis.families.regression.penalised import PathSolver
from analysis.families.regression.problem import Problem, likelihood_of, set_up
from analysis.models.protocol import Fit
from analysis.models.training import TrainingData

STEPS = 100
_EXACT, _ROUGH = 1e-13, 1e-7  # for the path that is kept, and for those of the folds
_WIDEST_ON_THREADS = 2_000


def _whole_path(
    problem: Problem, solver: PathSolver, wanted: float | None, progress: Progress
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Lambdas, coefficients and deviances. It ends early once the fit has stopped improving."""
    design = problem.likelihood.design
    reach = 1e-4 if design.rows >= design.width else 1e-2
    grid = (solver.largest_lambda or 1.0) * np.geomspace(1, reach, STEPS)
    lambdas: list[float] = []
    found: list[tuple[np.ndarray, float]] = []
    finished = False
    for at, penalty in enumerate(np.unique([*grid, grid[0] if wanted is None else wanted])[::-1]):
        progress.report(at / STEPS)
        if finished and penalty != wanted:
            continue
        if (solved := solver.solve(float(penalty))) is None:
            if not found or (wanted is not None and penalty >= wanted):
                raise InputError(
                    f"The fit did not converge at lambda {rounded(penalty)}. Use a larger lambda."
                )
            break
        lambdas.append(penalty)
        found.append(solved)
        if len(found) >= 5:
            gain, left = found[-2][1] - solved[1], solved[1] / solver.null_deviance
            stalled = gain < 1e-5 * (solver.null_deviance - solved[1]) and penalty != wanted
            finished = finished or left < 1e-3 or (stalled and lambdas[-2] != wanted)
    betas, deviances = zip(*found, strict=True)
    return np.array(lambdas), design.uncentred(np.array(betas)), np.array(deviances)


def _held_out(
    data: TrainingData,
    train: np.ndarray,
    held: np.ndarray,
    settings: Values,
    lambdas: np.ndarray,
    progress: Progress,
) -> tuple[np.ndarray, float]:
    """The held-out rows' mean deviance at each lambda, and their weight."""
    own, held = data.on(train), data.judges(held)
    problem = set_up(own, settings, progress, penalised=True)
    likelihood, values, target = problem.likelihood, own.values(held), own.target_at(held)
    scored = target.weight > 0
    if not scored.any():
        return np.zeros(len(lambdas)), 0.0
    values, target = values[:, scored], target.take(np.flatnonzero(scored))
    basis = replace(problem.basis, shares_kept=())  # held-out rows are never resampled
    judge = likelihood_of(problem.outline, likelihood.distribution, basis, values, target, progress)
    solver, errors = PathSolver(likelihood, settings["alpha"], _ROUGH), np.zeros(len(lambdas))
    for at, penalty in enumerate(lambdas.tolist()):
        if (solved := solver.solve(penalty)) is None:
            errors[at:] = errors[at - 1] if at else math.inf
            break
        errors[at] = judge.at(judge.design.centred(likelihood.design.uncentred(solved[0]))).deviance
    weight = float(judge.weight.sum())
    return np.minimum(errors / weight, 1e150), weight


def _cross_validate(
    data: TrainingData, settings: Values, lambdas: np.ndarray, width: int, progress: Progress
) -> tuple[np.ndarray, np.ndarray]:
    folds, done = data.folds(settings["folds"]), []

    def run(fold: int) -> tuple[np.ndarray, float]:
        train, held = (data.pool[rows] for rows in folds.split(fold))
        result = _held_out(data, train, held, settings, lambdas, progress)
        done.append(fold)
        return result

    def watch() -> None:
        progress.report(len(done) / len(folds))

    most = 1 if width > _WIDEST_ON_THREADS else None
    results = map_on_threads(run, range(len(folds)), progress, watch, most)
    errors, weights = (np.array(each) for each in zip(*results, strict=True))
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
    likelihood = problem.likelihood
    solver = PathSolver(likelihood, settings["alpha"], _EXACT)
    lambdas, betas, deviances = _whole_path(problem, solver, wanted, progress.stage(0, 2, "path"))
    error = spread = None
    if validates:
        stage = progress.stage(1, 2, "cross-validating")
        error, spread = _cross_validate(data, settings, lambdas, likelihood.design.width, stage)
    form = problem.form(betas)
    path = PenaltyPath(
        settings["alpha"],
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

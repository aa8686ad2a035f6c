"""Fitting a GLM, and naming what went wrong if it has no answer."""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from analysis.core.errors import InputError
from analysis.core.notices import Notice
from analysis.core.one_thread import one_blas_thread
from analysis.core.progress import Progress
from analysis.core.settings import Values
from analysis.core.wording import counted, listed, named, quoted, rounded
from analysis.families.regression.algebra import block, explained_by, independent
from analysis.families.regression.coding import widest
from analysis.families.regression.design import Design
from analysis.families.regression.fitted import Figures, FittedGlm, Status
from analysis.families.regression.likelihood import Likelihood
from analysis.families.regression.links import LINKS
from analysis.families.regression.newton import (
    LARGEST_THETA,
    Solution,
    at_parameter,
    maximise,
    with_best_theta,
)
from analysis.families.regression.problem import set_up
from analysis.families.regression.separation import lightly_ridged, separates
from analysis.families.regression.settings import AUTO
from analysis.families.regression.stepwise import Search, TraceStep, single_columns, whole_terms
from analysis.families.regression.terms import column_labels
from analysis.metrics.tweedie import GREATEST_POWER, LEAST_POWER, best_power
from analysis.models.protocol import Fit
from analysis.models.training import TrainingData

OVERDISPERSION, SEPARATION = "overdispersion", "separation"  # notices that have remedies
INTERCEPT = np.array([0])


def _terms_of(likelihood: Likelihood, columns: np.ndarray) -> list[str]:
    """In the order of `columns`."""
    terms = likelihood.design.terms
    owner = np.repeat(np.arange(len(terms)), [term.width for term in terms])
    return list(dict.fromkeys(terms[owner[at - 1]].label for at in columns if at))


def _unit_columns(design: Design) -> np.ndarray:
    """Whether a column holds only 0 and 1 by its make: the intercept, and flags."""
    flags = [all(basis.is_flags for basis in term.bases) for term in design.terms]
    return np.repeat([True, *flags], [1, *map(len, design.spans)])


def _moving(likelihood: Likelihood, step: np.ndarray) -> np.ndarray:
    """[equation, column]: how far the step moves each coefficient, as a share of the furthest."""
    design = likelihood.design
    sizes = np.where(_unit_columns(design), 1, design.spreads(likelihood.weight))
    moves = np.nan_to_num(np.abs(design.uncentred(step.reshape(-1, design.width))))
    return moves * sizes / max(np.max(moves[:, 1:] * sizes[1:], initial=0), 1e-300)


def _moving_terms(likelihood: Likelihood, step: np.ndarray) -> str:
    moves = _moving(likelihood, step).max(axis=0)
    ranked = np.argsort(-moves, kind="stable")[: np.sum(moves > 0.1)]
    return named(_terms_of(likelihood, ranked)) or "the intercept"


def _require_convergence(likelihood: Likelihood, solution: Solution) -> None:
    usual = likelihood.distribution.traits.links[0]
    if rows := likelihood.at_the_edge(solution.point, 1e-7 if solution.converged else 1e-4):
        limit = {"log": "a chance above 1", "identity": "a mean below 0", "sqrt": "a mean of 0"}
        raise InputError(
            f"The fit did not converge: with the {LINKS[likelihood.link].title.lower()} link, "
            f"{_moving_terms(likelihood, solution.point.beta)} would give {counted(rows, 'row')} "
            f"{limit.get(likelihood.link, 'an infinite mean')}. Use the {usual} link."
        )
    if not solution.converged:
        other = "another family" if likelihood.link == usual else f"the {usual} link"
        raise InputError(
            f"The fit did not converge in {counted(solution.iterations, 'iteration')}: the "
            f"coefficients of {_moving_terms(likelihood, solution.step)} were still moving. "
            f"Try {other}, fewer terms, or ridge or lasso."
        )


def _refuse_too_few_rows(likelihood: Likelihood, kept: np.ndarray) -> None:
    design = likelihood.design
    saturates = design.width > design.rows or not likelihood.distribution.traits.known_dispersion
    if len(kept) >= design.rows and saturates:
        raise InputError(
            f"The model has {counted(design.width, 'coefficient')} but only "
            f"{counted(design.rows, 'training row')}. The most come from {widest(design.terms)}. "
            "Use fewer terms, pool rare levels, step forward, or fit ridge or lasso."
        )


def _alias_notice(likelihood: Likelihood, kept: np.ndarray, aliased: np.ndarray) -> Notice:
    labels, shown = column_labels(likelihood.design.terms), aliased[:8]
    parts = explained_by(likelihood.gram, kept, shown, likelihood.design.progress)
    texts = []
    for at, column in enumerate(shown):
        sources = named(_terms_of(likelihood, kept[parts[:, at]]), 4)
        texts.append(
            f"{quoted(labels[column])} ({f'follows from {sources}' if sources else 'constant'})"
        )
    more = [f"{len(aliased) - len(shown):,} more"] if len(aliased) > len(shown) else []
    return Notice(
        "aliased",
        f"Aliased, and so dropped: {listed(texts + more, 9)}. This changes no training row's "
        "prediction.",
        advice="To keep one of them, leave out the terms that it follows from.",
    )


def _priced(likelihood: Likelihood, coefficients: np.ndarray, unbounded: np.ndarray) -> np.ndarray:
    """With a finite relativity for each level that has no amount: a / (a + E).

    E is what its rows would cost at the base level, and a the mean amount of rows that have one.
    So it is credited with one such amount, as a tree's leaf is. Tweedie's deviance has no bound as
    a mean nears zero, so a single later claim would otherwise outweigh all the other rows.
    """
    design, weight, priced = likelihood.design, likelihood.weight, coefficients.copy()
    priced[unbounded] = 0
    expected = weight * likelihood.at(design.centred(priced).ravel()).rate
    amount = np.mean((weight * likelihood.y)[likelihood.y > 0])
    totals = design.column_sums(expected)
    priced[unbounded] = -np.log1p(np.maximum(totals, 0) / amount)[unbounded[0]]
    return priced


def _figures(likelihood: Likelihood, solution: Solution) -> Figures:
    point, rows = solution.point, likelihood.design.rows
    rank = len(solution.columns) * likelihood.equations
    single = likelihood.equations == 1
    return Figures(
        rows=rows,
        residual_df=rows * likelihood.equations - rank,
        deviance=max(point.deviance, 0.0),
        null_deviance=maximise(likelihood, INTERCEPT).deviance,
        dispersion=likelihood.dispersion(point, rank),
        aic=likelihood.criterion(point, rank, 2),
        bic=likelihood.criterion(point, rank, math.log(rows)),
        pearson=float(np.sum(likelihood.pearson_residuals(point) ** 2)) if single else None,
        iterations=solution.iterations,
    )


def overdispersion(fitted: FittedGlm) -> float | None:
    """Pearson's statistic per degree of freedom, if it is clearly more than Poisson allows."""
    df, pearson = fitted.figures.residual_df, fitted.figures.pearson
    if fitted.distribution.name != "poisson" or not df or pearson is None:
        return None
    return pearson / df if pearson / df > max(1.1, 1 + 3 * math.sqrt(2 / df)) else None


def _remarks(fitted: FittedGlm) -> Iterator[Notice]:
    distribution = fitted.distribution
    if ratio := overdispersion(fitted):
        yield Notice(
            OVERDISPERSION,
            f"Overdispersion: the counts vary {rounded(ratio, 3)} times as much as Poisson "
            "allows, so the standard errors are too small.",
            advice="Try quasi-Poisson or negative binomial.",
            figures={"ratio": ratio},
        )
    if distribution.name == "negative_binomial" and distribution.parameter == LARGEST_THETA:
        text = "The counts vary no more than Poisson allows, so this is the Poisson fit."
        yield Notice("no_overdispersion", text)
    if distribution.name == "poisson" and fitted.figures.aic is None:
        yield Notice("no_aic", "The target is not all whole numbers, so Poisson has no AIC.")
    if fitted.trace and not fitted.ridged:
        yield Notice(
            "optimistic_p_values",
            "The p-values are optimistic, since they come from the training rows, on which "
            "stepwise chose the terms. Held-out rows played no part.",
        )


def _with_best_power(likelihood: Likelihood, solution: Solution) -> tuple[Likelihood, Solution]:
    def mean_at(power: float) -> np.ndarray:
        nonlocal likelihood, solution
        if power != likelihood.distribution.parameter:
            likelihood, solution = at_parameter(likelihood, solution, power)
        return likelihood.mean(solution.point)

    if solution.converged:
        start, progress = likelihood.distribution.parameter, likelihood.design.progress
        best_power(likelihood.y, likelihood.weight, mean_at, progress, start)
    return likelihood, solution


def _power_notice(power: float) -> Notice:
    edge = {LEAST_POWER: "quasi-Poisson", GREATEST_POWER: "Gamma"}.get(power)
    return Notice(
        "power_estimated",
        f"The variance power is estimated as {power:g}, by profile likelihood."
        + (f" That is the end of its range, where Tweedie is all but {edge}." if edge else ""),
        figures={"power": power},
    )


def _select(
    likelihood: Likelihood, start: Solution, kept: np.ndarray, settings: Values
) -> tuple[Likelihood, Solution, np.ndarray, tuple[TraceStep, ...]]:
    """The chosen fit at its own theta, the columns of its units, and the steps to it."""
    design = likelihood.design
    units = (whole_terms if settings["moves"] == "terms" else single_columns)(design.terms)
    dispersion = 1.0
    if likelihood.distribution.name in ("quasi_poisson", "tweedie"):
        # With no likelihood, every model is judged at the dispersion of the largest.
        full = maximise(likelihood, kept, start.point.beta) if len(kept) < design.rows else start
        dispersion = likelihood.dispersion(full.point, len(full.columns))
    price = 2.0 if settings["penalty"] == "aic" else math.log(design.rows)
    search = Search(likelihood, units, design.progress)
    solution, members, trace = search.run(start, settings["stepwise"], price, dispersion)
    offered = np.concatenate([INTERCEPT, *(units[at].columns for at in members)])
    return search.likelihood, solution, offered, trace


def _standard_errors(likelihood: Likelihood, solution: Solution, dispersion: float) -> np.ndarray:
    design, columns = likelihood.design, solution.columns
    covariance = likelihood.covariance(solution.point, columns)
    variances = np.full((likelihood.equations, design.width), np.nan)
    intercept = design.intercept_weights[columns]
    for equation, own in enumerate(np.arange(len(covariance)).reshape(likelihood.equations, -1)):
        variances[equation, columns] = covariance[own, own]
        variances[equation, 0] = intercept @ block(covariance, own) @ intercept
    return np.sqrt(dispersion * np.abs(variances))


@one_blas_thread()
def fit_glm(data: TrainingData, settings: Values, progress: Progress) -> Fit:
    problem = set_up(data, settings, progress)
    likelihood, notices = problem.likelihood, list(problem.notices)
    design, estimates_theta = likelihood.design, likelihood.distribution.name == "negative_binomial"
    offered = np.arange(design.width)
    kept = independent(likelihood.gram, offered, progress)
    forward = settings["stepwise"] == "forward"
    if not forward:
        _refuse_too_few_rows(likelihood, kept)
    solution = maximise(likelihood, INTERCEPT if forward else kept)
    if estimates_theta:
        likelihood, solution = with_best_theta(likelihood, solution)
    estimates_power = likelihood.distribution.name == "tweedie" and settings.get("power") == AUTO
    if estimates_power:
        likelihood, solution = _with_best_power(likelihood, solution)
    trace: tuple[TraceStep, ...] = ()
    if (
        settings["stepwise"] != "none"
        and solution.converged
        and not separates(likelihood, solution)
    ):
        likelihood, solution, offered, trace = _select(likelihood, solution, kept, settings)
        if estimates_power:
            likelihood, solution = _with_best_power(likelihood, solution)
    if estimates_power:
        notices.append(_power_notice(likelihood.distribution.parameter))
    if ridged := separates(likelihood, solution):
        why = (
            f"Separation: the classes of {quoted(data.roles.target)} can be told apart by "
            f"{_moving_terms(likelihood, solution.point.beta)} in all or nearly all rows, so no "
            "coefficients are best."
        )
        if settings.get("separation") == "stop":
            raise InputError(
                f"{why} Leave out a column that gives the answer away, or set “If the classes "
                "separate” to a light ridge penalty (separation=ridge)."
            )
        skipped = " or stepwise steps" if settings["stepwise"] != "none" and not trace else ""
        notices.append(
            Notice(
                SEPARATION,
                f"{why} This is a fit with a light ridge penalty instead, and it has no p-values"
                f"{skipped}.",
                advice="Check that no column gives the answer away, or use fewer terms.",
            )
        )
        solution = lightly_ridged(likelihood, solution)
    _require_convergence(likelihood, solution)
    status = np.full((likelihood.equations, design.width), Status.DROPPED, np.int8)
    status[:, offered], status[:, solution.columns] = Status.ALIASED, Status.ESTIMATED
    if len(aliased := np.flatnonzero(status[0] == Status.ALIASED)):
        notices.append(_alias_notice(likelihood, solution.columns, aliased))
    coefficients = design.uncentred(solution.point.beta.reshape(status.shape))
    if not ridged and (escaping := likelihood.escaping(solution.point, solution.step)).any():
        unbounded = _moving(likelihood, solution.step) > 1e-3
        status[unbounded] = Status.UNBOUNDED
        labels = np.compress(unbounded.any(axis=0), column_labels(design.terms)).tolist()
        notices.append(
            Notice(
                SEPARATION,
                f"Separation: {counted(int(escaping.sum()), 'training row')} can be predicted "
                f"{'without error' if data.outcome.classes else 'as exactly zero'}, so there is no "
                f"finite estimate for {named(labels)}. The other coefficients hold.",
                advice="Pool rare levels, leave those terms out, or fit ridge or lasso.",
            )
        )
        are_levels = _unit_columns(design)[unbounded[0]].all() and not unbounded[0, 0]
        if (likelihood.distribution.name, likelihood.link) == ("tweedie", "log") and are_levels:
            coefficients = _priced(likelihood, coefficients, unbounded)
            notices.append(
                Notice(
                    "credited",
                    "So that nothing is priced at zero, each such level is credited with one "
                    "average amount.",
                )
            )
    figures = _figures(likelihood, solution)
    errors = _standard_errors(likelihood, solution, figures.dispersion)
    errors[(status != Status.ESTIMATED) | ridged] = np.nan
    form = problem.form(coefficients)
    fitted = FittedGlm(
        form, likelihood.distribution, data.outcome.classes, status, errors, figures, trace, ridged
    )
    fitted = replace(fitted, basis=problem.basis)
    return Fit(fitted, problem.rows, (*notices, *_remarks(fitted)))

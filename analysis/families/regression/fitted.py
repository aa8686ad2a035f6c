"""Fitted regressions: a linear form, with its inference or with its path of penalties."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import asdict, dataclass, field, replace
from enum import IntEnum
from functools import cached_property
from itertools import product
from typing import Any, Self

import numpy as np

from analysis.core.progress import Progress
from analysis.core.settings import Value, Values
from analysis.data.table import Column
from analysis.families.regression import reasons
from analysis.families.regression.distributions import TRAITS, Distribution
from analysis.families.regression.form import LinearForm
from analysis.families.regression.formula import Shape, Use, parse_formula
from analysis.families.regression.scale import Scale
from analysis.families.regression.shuffling import linear_shuffling
from analysis.families.regression.stepwise import TraceStep
from analysis.families.regression.tables import Axis, FactorTable, Key, Totals, factor_name
from analysis.families.regression.terms import column_labels
from analysis.models.protocol import Decomposition, Fitted, Shuffling
from analysis.models.training import Outcome, TrainingData
from analysis.prepare.encoding import Predictor
from analysis.tree.rules import EVERY_LEVEL

CONFIDENCE = 0.95


class Status(IntEnum):
    ESTIMATED = 0
    ALIASED = 1
    DROPPED = 2  # by stepwise selection
    UNBOUNDED = 3  # separation: its value is only where the iterations stopped


@dataclass(frozen=True)
class RowBasis:
    """How the training rows enter the likelihood."""

    per_unit: bool = False  # as target ÷ exposure, weighted by the exposure; else with an offset
    shares_kept: tuple[float, ...] = ()  # of each class, after under-sampling


@dataclass(frozen=True, eq=False)
class FittedLinear(Fitted):
    form: LinearForm
    distribution: Distribution
    classes: tuple[str, ...]
    basis: RowBasis = field(default=RowBasis(), kw_only=True)

    def predict(self, values: np.ndarray) -> np.ndarray:
        return self.form.predict(values)

    def shuffling(self, values: np.ndarray, positions: np.ndarray | None) -> Shuffling:
        return linear_shuffling(self.form, values)

    @property
    def automatic(self) -> "FittedLinear":
        return self

    @property
    def scale(self) -> Scale:
        if self.form.link == "log":
            return Scale("Risk ratio" if self.classes else "Relativity", multiplies=True)
        return Scale("Odds ratio", multiplies=True) if self.form.link == "logit" else Scale()

    @property
    def refits_in_part(self) -> bool:
        return True

    def refitted(
        self,
        form: LinearForm,
        fixed: Collection[Key],
        data: TrainingData,
        settings: Values,
        progress: Progress,
    ) -> LinearForm:
        """`form`, which is its own as edited, with all but the fixed tables estimated again."""
        raise NotImplementedError

    def regrouped(
        self, old: FactorTable, axes: tuple[Axis, ...], totals: Callable[[tuple[Axis, ...]], Totals]
    ) -> np.ndarray | None:
        """A table's values in new cells, if they follow from the training rows' totals."""
        return None

    def with_term(self, settings: Values, columns: Sequence[str], curved: bool) -> Values:
        """The settings of a fit that also has that main effect, or that pair."""
        formula = parse_formula(settings["terms"])
        if len(columns) > 1:
            formula = formula.with_interactions([columns])
        else:
            use = Use.of(columns[0], Shape.SPLINE, [4]) if curved else Use(columns[0])
            formula = formula.with_main_effect(use)
        return {**settings, "terms": formula.text}

    def own_columns(self, predictors: tuple[Predictor, ...], values: np.ndarray) -> list[Column]:
        return self.columns_of(self.form, predictors, values)

    def columns_of(
        self, form: LinearForm, predictors: tuple[Predictor, ...], values: np.ndarray
    ) -> list[Column]:
        """`own_columns`, for its form as edited."""
        return []

    def _tables(self, predictors: tuple[Predictor, ...]) -> list[dict[str, Any]]:
        return [
            {
                "factor": factor_name(table.key, predictors),
                "cell": " × ".join(cell),
                "value": float(table.values.flat[at]),
                "std_error": None if table.errors is None else float(table.errors.flat[at]),
            }
            for table in self.form.tables
            for at, cell in enumerate(
                product(*(x.labels(predictors[x.predictor], EVERY_LEVEL) for x in table.axes))
            )
        ]

    def corrected(self, correction: np.ndarray) -> Self:
        """Its likelihood has allowed for any under-sampling, so it is on the true scale."""
        return self

    def decompose(
        self, background: np.ndarray, case: np.ndarray, progress: Progress
    ) -> Decomposition:
        return reasons.decomposition(self.form, background, case)

    @property
    def event(self) -> int:
        return self.form.modelled[0]

    def for_event(self, event: int) -> Self:
        form = self.form.for_event(event)
        return self if form is self.form else replace(self, form=form)

    @property
    def deviance_power(self) -> float | None:
        return (
            1.0
            if self.distribution.name == "negative_binomial"
            else self.distribution.power or None
        )

    @cached_property
    def labels(self) -> list[str]:
        return column_labels(self.form.terms)

    def check(self, predictors: tuple[Predictor, ...], outcome: Outcome) -> None:
        self.form.check(predictors, outcome)
        if (
            self.distribution.name not in TRAITS
            or self.classes != outcome.classes
            or len(self.basis.shares_kept) not in (0, len(self.classes))
        ):
            raise ValueError("the family does not fit the target")

    def _report(self, shown: np.ndarray, **more: np.ndarray) -> dict[str, Any]:
        modelled = [self.classes[code] for code in self.form.modelled]
        figures = {"estimate": self.form.coefficients} | more
        rows = [
            ({"class": modelled[at[0]]} if len(modelled) > 1 else {})
            | {"term": self.labels[at[1]]}
            | {name: float(of[at]) if np.isfinite(of[at]) else None for name, of in figures.items()}
            for at in zip(*np.nonzero(shown), strict=True)
        ]
        named = {"modelled_class": modelled[0]} if len(modelled) == 1 else {}
        return {
            "family": self.distribution.name,
            "link": self.form.link,
            "coefficients": rows,
        } | named


@dataclass(frozen=True)
class Figures:
    rows: int  # with weight
    residual_df: int
    deviance: float
    null_deviance: float
    dispersion: float
    aic: float | None
    bic: float | None
    pearson: float | None  # the chi-squared statistic
    iterations: int


@dataclass(frozen=True, eq=False)
class FittedGlm(FittedLinear):
    tag = "glm"
    status: np.ndarray  # a Status for each coefficient
    standard_errors: np.ndarray  # NaN where there is none
    figures: Figures
    trace: tuple[TraceStep, ...] = ()
    ridged: bool = False  # a light ridge penalty has kept separated classes' coefficients finite

    def refitted(
        self,
        form: LinearForm,
        fixed: Collection[Key],
        data: TrainingData,
        settings: Values,
        progress: Progress,
    ) -> LinearForm:
        from analysis.families.regression.factors.refitting import refitted  # which needs this

        return refitted(self, form, fixed, data, settings["missing"] == "drop", progress)

    @property
    def refits_in_part(self) -> bool:
        return not self.ridged

    @property
    def in_model(self) -> np.ndarray:
        return np.isin(self.status, (Status.ESTIMATED, Status.UNBOUNDED))

    @cached_property
    def inference(self) -> np.ndarray:
        """[equation, column] of standard error, t or z, p-value and the ends of Wald's interval."""
        # Despite their underscores, statsmodels documents both for use on summary figures.
        from statsmodels.stats.weightstats import _tconfint_generic, _tstat_generic

        estimates, errors = self.form.coefficients, self.standard_errors
        # Student's t is the normal when the dispersion is known.
        df = np.inf if self.distribution.traits.known_dispersion else self.figures.residual_df
        with np.errstate(divide="ignore", invalid="ignore"):
            test = _tstat_generic(estimates, 0, errors, df, "two-sided")
        interval = _tconfint_generic(estimates, errors, df, 1 - CONFIDENCE, "two-sided")
        return np.stack([errors, *test, *interval], -1)

    def chosen_settings(self) -> dict[str, Value]:
        return {"power": self.distribution.parameter} if self.distribution.name == "tweedie" else {}

    @property
    def p_values(self) -> np.ndarray:
        return self.inference[..., 2]

    def check(self, predictors: tuple[Predictor, ...], outcome: Outcome) -> None:
        super().check(predictors, outcome)
        shapes = {self.status.shape, self.standard_errors.shape, self.form.coefficients.shape}
        if len(shapes) > 1 or not np.isin(self.status, list(Status)).all():
            raise ValueError("the standard errors do not fit the coefficients")

    def report(self, predictors: tuple[Predictor, ...]) -> dict[str, Any]:
        def having(status: Status) -> tuple[str, ...]:
            return tuple(self.labels[at] for at in np.flatnonzero((self.status == status).any(0)))

        report = self._report(self.in_model, std_error=self.standard_errors, p_value=self.p_values)
        report |= asdict(self.figures)
        report["weighted_rows"] = report.pop("rows")
        report |= {"aliased": having(Status.ALIASED), "unbounded": having(Status.UNBOUNDED)}
        report["ridge_for_separation"] = self.ridged
        if self.distribution.name == "negative_binomial":
            report["theta"] = self.distribution.parameter
        report |= self.chosen_settings()
        return report | ({"steps": [asdict(step) for step in self.trace]} if self.trace else {})


@dataclass(frozen=True, eq=False)
class PenaltyPath:
    alpha: float
    lambdas: np.ndarray  # falling
    coefficients: np.ndarray  # [step, coefficient], equation after equation
    spreads: np.ndarray  # of each coefficient's column, the standard deviation; 0 for an intercept
    deviances: np.ndarray
    null_deviance: float
    cv_error: np.ndarray | None  # the mean held-out deviance
    cv_standard_error: np.ndarray | None

    @property
    def sizes(self) -> np.ndarray:
        return np.count_nonzero(self.coefficients[:, self.spreads > 0], axis=1)

    @property
    def explained(self) -> np.ndarray:
        return 1 - self.deviances / self.null_deviance

    @property
    def standardised(self) -> np.ndarray:
        return self.coefficients * self.spreads

    @property
    def largest_first(self) -> np.ndarray:
        """The coefficients but the intercepts, by their standardised size over the whole path."""
        ranked = np.argsort(-np.abs(self.standardised).sum(axis=0), kind="stable")
        return ranked[self.spreads[ranked] > 0]

    @property
    def choices(self) -> dict[str, int]:
        """The steps of least error, and of the most penalty within a standard error of that."""
        if self.cv_error is None or self.cv_standard_error is None:
            return {}
        best = int(self.cv_error.argmin())
        near = self.cv_error <= self.cv_error[best] + self.cv_standard_error[best]
        return {"cv_min": best, "cv_1se": int(near.argmax())}


@dataclass(frozen=True, eq=False)
class FittedNet(FittedLinear):
    tag, size_name = "elastic_net", "lambda"
    path: PenaltyPath
    step: int

    def at(self, step: int) -> "FittedNet":
        step = min(max(step, 0), len(self.path.lambdas) - 1)
        own = self.path.coefficients[step].reshape(-1, len(self.form.column_means))
        form = replace(self.form, coefficients=own)
        return replace(self, form=form, step=step)

    def path_of(self, equation: int) -> PenaltyPath:
        """With the coefficients of that equation alone."""
        path, width = self.path, len(self.form.column_means)
        own = slice(equation * width, (equation + 1) * width)
        return replace(path, coefficients=path.coefficients[:, own], spreads=path.spreads[own])

    @property
    def refits_in_part(self) -> bool:
        return False

    @property
    def penalty(self) -> float:
        return float(self.path.lambdas[self.step])

    @property
    def size(self) -> float:
        return self.penalty

    def resized(self, size: float) -> "FittedNet":
        return self.at(int(np.abs(self.path.lambdas - size).argmin()))

    def chosen_settings(self) -> dict[str, Value]:
        return {"lambda": self.penalty, "folds": 0}

    def is_chosen_by(self, settings: Values) -> bool:
        return self.step == self.path.choices.get(settings["lambda"])

    def for_event(self, event: int) -> Self:
        mirrored = super().for_event(event)
        if mirrored is self:
            return self
        return replace(mirrored, path=replace(self.path, coefficients=0.0 - self.path.coefficients))

    def check(self, predictors: tuple[Predictor, ...], outcome: Outcome) -> None:
        super().check(predictors, outcome)
        path, steps, width = self.path, len(self.path.lambdas), self.form.coefficients.size
        curves = (path.lambdas, path.deviances, path.cv_error, path.cv_standard_error)
        if not (
            0 <= self.step < steps
            and (path.coefficients.shape, path.spreads.shape) == ((steps, width), (width,))
            and all(curve is None or curve.shape == (steps,) for curve in curves)
        ):
            raise ValueError("the path does not fit the coefficients")

    def report(self, predictors: tuple[Predictor, ...]) -> dict[str, Any]:
        path = self.path
        return self._report(np.ones(self.form.coefficients.shape, bool)) | {
            "lambda": self.penalty,
            "deviance": float(path.deviances[self.step]),
            "null_deviance": path.null_deviance,
            "cv_deviance": None if path.cv_error is None else float(path.cv_error[self.step]),
            **{f"lambda_{name}": float(path.lambdas[at]) for name, at in path.choices.items()},
        }

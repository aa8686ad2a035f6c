"""How well a regression fits its training rows, each figure with what it means."""

from typing import NamedTuple

from analysis.core.wording import counted, listed, p_text, quoted, rounded
from analysis.families.regression.fitted import FittedGlm, FittedNet
from analysis.families.regression.links import LINKS
from analysis.families.regression.results.coefficients import linear
from analysis.models.protocol import Model


class Figure(NamedTuple):
    name: str
    value: float
    help: str
    df: int | None = None

    @property
    def text(self) -> str:
        digits = 5 if abs(self.value) >= 100 else 4
        value = f"{self.value:,.1f}" if 1e3 <= self.value < 1e9 else rounded(self.value, digits)
        return value if self.df is None else f"{value} on {self.df:,} df"


def description(model: Model) -> str:
    """Such as: Poisson, log link, for “claims” per unit of “years”."""
    fitted, roles = linear(model), model.roles
    form, subject = fitted.form, quoted(roles.target)
    if len(form.modelled) == 1:
        subject = f"the chance that {subject} is {quoted(fitted.classes[form.modelled[0]])}"
    elif not form.has_base:
        subject = f"each class of {subject}"
    elif form.modelled:
        subject += f" against its base class {quoted(base_class(model))}"
    subject += f" per unit of {quoted(roles.exposure)}" if roles.exposure else ""
    extras = [f"weights {quoted(roles.weights)}"] if roles.weights else []
    if form.offset is not None:
        extras.append(f"the offset {quoted(model.predictors[form.offset].name)}")
    family = fitted.distribution.traits.title
    if fitted.distribution.name == "tweedie":
        family += f" with power {rounded(fitted.distribution.parameter)}"
    if isinstance(fitted := fitted.automatic, FittedNet):
        alpha = fitted.path.alpha
        penalty = {0.0: "Ridge", 1.0: "Lasso"}.get(alpha, f"Elastic net (alpha {rounded(alpha)})")
        family = f"{penalty}, {family}"
    elif isinstance(fitted, FittedGlm) and fitted.ridged:
        extras.append("a light ridge penalty")
    extras += [counted(len(edits), "edit") + " by hand"] if (edits := model.fitted.edits) else []
    given = f", with {listed(extras)}" if extras else ""
    return f"{family}, {LINKS[form.link].title.lower()} link, for {subject}{given}"


def base_class(model: Model) -> str:
    modelled = linear(model).form.modelled
    return next(label for at, label in enumerate(model.outcome.classes) if at not in modelled)


def _deviances(deviance: float, null: float, squares: bool, df: int | None = None) -> list[Figure]:
    misfit = "The sum of squared residuals" if squares else "Twice the log-likelihood lost"
    return [
        Figure("Deviance", deviance, f"{misfit}, beside a perfect fit. Lower is better.", df),
        Figure("Null deviance", null, "The deviance with no predictor."),
        Figure(
            "R²" if squares else "Deviance R²",
            1 - deviance / null if null else 0.0,
            f"The share of the null deviance that the terms explain: "
            f"1 − {rounded(deviance, 6)} / {rounded(null, 6)}.",
        ),
    ]


def _least_squares(fitted: FittedGlm, null_df: int) -> list[Figure]:
    figures = fitted.figures
    df, slopes = figures.residual_df, null_df - figures.residual_df
    if not (slopes and figures.deviance and figures.null_deviance):
        return []
    from scipy.special import fdtrc

    adjusted = 1 - figures.deviance / df / (figures.null_deviance / null_df)
    ratio = (figures.null_deviance - figures.deviance) / slopes / figures.dispersion
    return [
        Figure("Adjusted R²", adjusted, f"R², less what {slopes:,} coefficients gain by chance."),
        Figure(
            "Residual SE",
            figures.dispersion**0.5,
            "The root of the dispersion: the size of a typical error, in the target's units.",
        ),
        Figure(
            "F",
            ratio,
            f"Tests all terms at once, on {slopes:,} and {df:,} degrees of freedom: "
            f"{p_text(fdtrc(slopes, df, max(ratio, 0)), named=True)}.",
        ),
    ]


def _glm_figures(fitted: FittedGlm, squares: bool) -> list[Figure]:
    figures, distribution = fitted.figures, fitted.distribution
    df, null_df = figures.residual_df, (figures.rows - 1) * len(fitted.form.coefficients)
    found = _deviances(figures.deviance, figures.null_deviance, squares, df)
    found += _least_squares(fitted, null_df) if squares else []
    for name, value, price in (("AIC", figures.aic, "2"), ("BIC", figures.bic, "log(rows)")):
        if value is not None and not fitted.ridged:
            meaning = f"−2 × log-likelihood + {price} per parameter. Lower is better"
            found.append(Figure(name, value, f"{meaning}, among models of the same rows."))
    pearson = f"Pearson's χ² over the degrees of freedom: {rounded(figures.pearson or 0)} / {df:,}."
    if not distribution.traits.known_dispersion:
        return [*found, Figure("Dispersion", figures.dispersion, pearson)]
    found.append(Figure("Dispersion", 1.0, f"{distribution.traits.title} fixes it at 1."))
    if df and figures.pearson is not None and not fitted.classes:
        found.append(Figure("χ² / df", figures.pearson / df, f"{pearson} It should be near 1."))
    if distribution.name == "negative_binomial":
        found.append(Figure("Theta", distribution.parameter, "The variance is μ + μ² / theta."))
    return found


def fit_figures(model: Model) -> list[Figure]:
    fitted = linear(model)
    squares = (fitted.distribution.name, fitted.form.link) == ("gaussian", "identity")
    if isinstance(fitted, FittedGlm):
        return _glm_figures(fitted, squares)
    assert isinstance(fitted, FittedNet)
    path, step = fitted.path, fitted.step
    found = [
        Figure("Lambda", fitted.penalty, "How strongly the coefficients are shrunk."),
        Figure("Not zero", int(path.sizes[step]), "Coefficients left, besides the intercept."),
        *_deviances(float(path.deviances[step]), path.null_deviance, squares),
    ]
    if path.cv_error is None:
        return found
    meaning = "The mean deviance of rows that were held out in cross-validation."
    return [*found, Figure("CV deviance", float(path.cv_error[step]), meaning)]

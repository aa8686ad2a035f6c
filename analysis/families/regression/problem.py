"""From training rows and settings to a likelihood. Bad input to a regression is named here."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from analysis.core.errors import InputError
from analysis.core.notices import Notice
from analysis.core.progress import Progress
from analysis.core.settings import Values
from analysis.core.wording import listed, named, quoted
from analysis.data.table import Kind
from analysis.data.target import Target
from analysis.families.regression.coding import Coder, expand, learn_fills, refuse_too_many
from analysis.families.regression.design import Design
from analysis.families.regression.distributions import Distribution, objection, usual_family
from analysis.families.regression.fitted import RowBasis
from analysis.families.regression.form import LinearForm
from analysis.families.regression.formula import Formula, Shape
from analysis.families.regression.likelihood import Likelihood, Multinomial
from analysis.families.regression.links import LINKS
from analysis.families.regression.newton import LARGEST_THETA
from analysis.families.regression.settings import AUTO
from analysis.families.regression.terms import filled
from analysis.families.regression.tree_terms import formula_for, origin_of
from analysis.models.admission import check_variation, left_out
from analysis.models.originals import distinct_rows, shares_kept
from analysis.models.training import AMOUNTS_POWER, TrainingData, rarer_class
from analysis.prepare.encoding import Predictor
from analysis.prepare.partition import Part
from analysis.prepare.steps.multivariate import KeepComponents


def likelihood_of(
    form: LinearForm,
    distribution: Distribution,
    basis: RowBasis,
    values: np.ndarray,
    target: Target,
    progress: Progress,
) -> Likelihood:
    """Of the form's terms on these rows. Its coefficients play no part."""
    design = Design(form.terms, values, form.fills, progress)
    if basis.per_unit:
        target = target.as_rates()
    shifts = np.zeros(max(len(form.modelled), 1))
    if basis.shares_kept:  # sampling by class moves the log odds by a known amount
        logs = np.log(basis.shares_kept)
        shifts = logs[list(form.modelled)] - np.delete(logs, form.modelled)
    if form.modelled:
        equation_of = np.zeros(len(form.modelled) + 1)
        equation_of[list(form.modelled)] = np.arange(1, len(equation_of))
        target = target._replace(response=equation_of[target.response.astype(np.intp)])
    if len(form.modelled) > 1:
        return Multinomial(design, target, shifts)
    offset = float(shifts[0]) + form.given(values)
    return Likelihood(design, target, offset, distribution, form.link)


@dataclass(frozen=True, eq=False)
class Problem:
    outline: LinearForm  # with no coefficients yet
    likelihood: Likelihood
    basis: RowBasis
    rows: np.ndarray
    notices: tuple[Notice, ...]
    event: int | None  # the class to write the result for, if the outline may be for the other

    def form(self, coefficients: np.ndarray) -> LinearForm:
        means = self.likelihood.design.means
        form = replace(self.outline, coefficients=coefficients, column_means=means)
        return form if self.event is None else form.for_event(self.event)


def _distribution(data: TrainingData, settings: Values, y: np.ndarray) -> tuple[Distribution, str]:
    name, classes = settings["family"], len(data.outcome.classes)
    if name == AUTO or (name, classes) == ("multinomial", 2):
        name = usual_family(data.outcome)
    power = settings.get("power", AUTO)  # an estimate starts from the usual one
    parameters = {
        "tweedie": AMOUNTS_POWER if power == AUTO else float(power),
        "negative_binomial": LARGEST_THETA,
    }
    distribution = Distribution(name, parameters.get(name, 0.0))
    title, links = distribution.traits.title, distribution.traits.links
    if why := objection(distribution, y, classes):
        raise InputError(
            f"The target {quoted(data.roles.target)} has {why}. "
            f"Choose another family{'' if classes else ', or filter out those rows'}."
        )
    if name == "binomial" and data.roles.exposure:
        raise InputError(
            f"Binomial takes no exposure. Make {quoted(data.roles.exposure)} the weights."
        )
    link = links[0] if settings.get("link", AUTO) == AUTO else settings["link"]
    if link not in links:
        raise InputError(f"The link for {title} must be {listed(links, 9, 'or')}, not {link}.")
    return distribution, link


def modelled_classes(data: TrainingData, event: str) -> tuple[int, ...]:
    classes = data.outcome.classes
    if len(classes) != 2:
        base = data.table[data.roles.target].base
        left = classes.index(base) if base in classes else 0
        return tuple(code for code in range(len(classes)) if code != left)
    if event in classes:
        return (classes.index(event),)
    response = data.target_at(np.flatnonzero(data.parts != Part.UNUSED)).response
    return (rarer_class(float(np.mean(response))),)


def _offset(data: TrainingData, name: str) -> int | None:
    if not name:
        return None
    names = [predictor.name for predictor in data.predictors]
    if name not in names or data.table[name].kind is not Kind.NUMBER:
        raise InputError(f"The offset {quoted(name)} must be a number, and among the predictors.")
    if len(data.outcome.classes) > 2:
        raise InputError(f"A model of several classes takes no offset. Remove {quoted(name)}.")
    return names.index(name)


def _absentee_notices(data: TrainingData, formula: Formula) -> Iterator[Notice]:
    """On what the terms name but the training rows lack."""
    levels = {predictor.name: set(predictor.levels) for predictor in data.predictors}
    uses = dict.fromkeys(use for product in formula.products for use in product)
    lacking = (u.column for u in uses if u.column not in levels and u.shape is not Shape.OMIT)
    if absent := tuple(dict.fromkeys(lacking)):
        text = f"Terms on {named(absent)} are left out: not among the predictors."
        yield Notice("terms_left_out", text, absent)
    for use in uses:
        if use.shape in (Shape.BASE, Shape.LEVELS) and levels.get(use.column):
            given = (level for group in use.arguments for level in group)
            if unseen := [level for level in given if level not in levels[use.column]]:
                text = f"No training row of {quoted(use.column)} has {named(unseen)}."
                yield Notice("absent_levels", text, (use.column,))


def fitted_rows(
    data: TrainingData, link: str
) -> tuple[np.ndarray, tuple[float, ...], list[Notice]]:
    """The rows, the share of each class that they hold if not all, and notices.

    Copies would pass for evidence. Under-sampling can be undone under the logit link alone.
    """
    rows, kept = distinct_rows(data), shares_kept(data)
    notices = []
    if len(rows) < len(data.rows):
        notices.append(
            Notice(
                "copies_ignored",
                "Copies are no evidence, so the regression takes each row once, and over-sampling "
                "does not change it.",
                advice="To flag more rows, lower the cutoff.",
            )
        )
    if np.all(kept == 1):
        return rows, (), notices
    if link in (AUTO, "logit"):
        return rows, tuple(kept.tolist()), notices
    notices.append(
        Notice(
            "all_rows_used",
            f"Under-sampling cannot be undone under the {LINKS[link].title.lower()} link, so the "
            "regression takes all the training rows.",
        )
    )
    return data.original_rows, (), notices


def _aliased_by_components(
    data: TrainingData, formula: Formula, free: list[Predictor]
) -> list[str]:
    """The columns that would alias a kept score, unless the terms ask for them by name."""
    offered = {each.name for each in free if formula.main_effect(each.name).shape is not Shape.OMIT}
    asked = {use.column for product in formula.products for use in product}
    steps = (step for step in data.prepared.steps if isinstance(step, KeepComponents))
    aliased = (s for s in steps if offered & set(s.names) and offered >= set(s.columns))
    return list(dict.fromkeys(name for s in aliased for name in s.columns if name not in asked))


def set_up(
    data: TrainingData, settings: Values, progress: Progress, penalised: bool = False
) -> Problem:
    progress.check()
    predictors, (formula, regrown) = data.predictors, formula_for(data, settings, progress)
    rows, kept, notices = fitted_rows(data, settings.get("link", AUTO))
    offset = _offset(data, settings["offset"])
    notices += [Notice("tree_regrown", regrown)] if regrown else _absentee_notices(data, formula)
    free = [predictor for at, predictor in enumerate(predictors) if at != offset]
    if not penalised and (replaced := _aliased_by_components(data, formula, free)):
        free = [each for each in free if each.name not in replaced]
        notices.append(
            Notice(
                "components_stand_in",
                f"The principal components stand in for {named(replaced)}, which they are made "
                "from and which would leave them nothing to explain.",
                tuple(replaced),
                advice="Untick the components to use those.",
            )
        )
    products = expand(formula, free, settings.get("degree", 1))
    used = {settings["offset"], *(use.column for product in products for use in product)}
    idle = [each.name for each in predictors if each.name not in used]
    if idle and not (formula.every or origin_of(settings)):
        notices.append(
            Notice("unused_predictors", f"The terms make no use of {named(idle)}.", tuple(idle))
        )
    values, target = data.values(rows), data.target_at(rows)
    gaps = np.isnan(values)
    gaps[[predictor.name not in used for predictor in predictors]] = False
    counts, incomplete, usable = gaps.sum(axis=1), gaps.any(axis=0), target.weight > 0
    worst = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]
    missing = listed([f"{quoted(predictors[at].name)} ({counts[at]:,})" for at in worst])
    if missing and settings["missing"] == "drop":
        if not (usable := usable & ~incomplete).any():
            raise InputError(f"Every training row misses one of {missing}. Impute them instead.")
        notices.append(left_out(int(incomplete.sum()), f"no value for {missing}"))
        rows = rows[~incomplete]
        check_variation(data.table, data.roles, target.take(np.flatnonzero(~incomplete)), rows)
    elif missing:
        notices.append(
            Notice(
                "imputed",
                f"Missing values of {missing} are imputed with the training rows' median or most "
                "frequent level.",
            )
        )
    if not usable.all():
        values, target = values[:, usable], target.take(np.flatnonzero(usable))
    distribution, link = _distribution(data, settings, target.response)
    fills = learn_fills(predictors, values)
    complete = filled(values, fills)

    def shared_values(at: int) -> np.ndarray:
        return predictors[at].encode(data.table[predictors[at].name].take(data.shared_rows))

    terms, constant = Coder(predictors, complete, fills, shared_values, penalised).terms(products)
    pooled = {each.name for each in predictors if each.pooled}  # they have their own notice
    if constant := [name for name in constant if name not in pooled]:
        notices.append(
            Notice(
                "constant_predictors",
                f"Left out, with only one level or value in the training rows: {named(constant)}.",
                tuple(constant),
                advice="Check the filters and the split, or untick them.",
            )
        )
    modelled = modelled_classes(data, settings.get("event", ""))
    refuse_too_many(terms, max(len(modelled), 1))
    # Where the link allows, the arithmetic is the same whichever class is the event.
    mirrors = len(modelled) == 1 and LINKS[link].symmetric and offset is None
    empty = np.zeros(0)
    outline = LinearForm(link, terms, empty, fills, empty, (1,) if mirrors else modelled, offset)
    if offset is not None:
        outline = replace(outline, offset_mean=float(complete[offset].mean()))
    basis = RowBasis(data.roles.exposure is not None and not distribution.traits.for_counts, kept)
    likelihood = likelihood_of(outline, distribution, basis, values, target, progress)
    if not np.isfinite(likelihood.origin.deviance):
        raise InputError(
            f"The {link} link cannot give the mean of {quoted(data.roles.target)}"
            f"{'' if offset is None else ' with this offset'}. Choose another link."
        )
    event = modelled[0] if mirrors else None
    return Problem(outline, likelihood, basis, rows, tuple(notices), event)

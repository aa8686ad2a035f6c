"""Putting an edit into a model, and repeating a list of them."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from analysis.core.errors import InputError
from analysis.core.progress import Progress
from analysis.core.wording import counted, quoted
from analysis.evaluate.refitting import data_of
from analysis.families.regression.factors.edited import FittedEdited, is_fixed
from analysis.families.regression.factors.pairs import with_pairs_regrouped, without_pairs
from analysis.families.regression.factors.study import has_factors
from analysis.families.regression.factors.tabulating import Factors, with_table
from analysis.families.regression.fitted import FittedLinear
from analysis.families.regression.form import LinearForm
from analysis.families.regression.links import LINKS
from analysis.families.regression.results.coefficients import linear
from analysis.families.regression.tables import Axis, FactorTable, columns_named
from analysis.models.hand_edits import Edit, Grouping
from analysis.models.protocol import Editing, Model
from analysis.prepare.encoding import Predictor

MOST_CELLS = 100_000
_LARGEST = 50.0  # of a log or a log odds. Products of larger ones could overflow


def grouping_of(axis: Axis, predictors: Sequence[Predictor]) -> Grouping:
    predictor = predictors[axis.predictor]
    groups = tuple(tuple(predictor.levels[code] for code in group) for group in axis.groups)
    return Grouping(predictor.name, cuts=axis.cuts, groups=groups, missing=axis.missing)


def _axis_of(grouping: Grouping, predictors: Sequence[Predictor]) -> Axis:
    names, name = [each.name for each in predictors], quoted(grouping.column)
    if grouping.column not in names:
        raise InputError(f"The edit of {name} cannot be made, as that is not a predictor.")
    at = names.index(grouping.column)
    codes = {level: code for code, level in enumerate(predictors[at].levels)}
    groups = tuple(tuple(codes[x] for x in group if x in codes) for group in grouping.groups)
    axis = Axis(at, grouping.cuts, groups, grouping.missing)
    if not axis.fits(predictors):
        needs = "groups that share no level" if codes else "cuts that rise"
        raise InputError(f"The edit of {name} does not suit that column, which takes {needs}.")
    return axis


def _levelled(study: Factors, fitted: FittedLinear, axes: tuple[Axis, ...]) -> np.ndarray:
    """The values on those axes that keep each cell's predicted total."""
    form = fitted.form
    old, wanted = (
        study.table(form, tuple(x.predictor for x in axes)),
        study.totals(form, axes).expected,
    )
    centres = np.meshgrid(*map(study.centres, axes), indexing="ij")
    start = old.values[tuple(a.cells(x) for a, x in zip(old.axes, centres, strict=True))]
    moves = study.shifts(with_table(form, FactorTable(axes, start)), wanted, axes)
    if old not in form.tables:  # a curve's table is 0 at its median, and the intercept makes up
        moves -= study.shifts(with_table(form, old), wanted.sum(keepdims=True)) * (wanted != 0)
    return start + moves.reshape(start.shape)


def _table(study: Factors, fitted: FittedLinear, edit: Edit) -> FactorTable:
    axes = tuple(_axis_of(each, study.predictors) for each in edit.groupings)
    shape = tuple(axis.size for axis in axes)
    if len(axes) > 2 or len(edit.columns) < len(axes) or math.prod(shape) > MOST_CELLS:
        raise InputError(f"An edit is of one predictor or two, in at most {MOST_CELLS:,} entries.")
    if edit.values and len(edit.values) != math.prod(shape):
        raise InputError(
            f"The edit of {quoted(edit.subject)} needs {counted(math.prod(shape), 'value')}, "
            f"with those for missing, and has {len(edit.values):,}."
        )
    values = np.reshape(edit.values, shape) if edit.values else None
    if len(axes) == 2 and axes[0].predictor > axes[1].predictor:
        axes, values = axes[::-1], None if values is None else values.T.copy()
    if values is None:
        old = study.table(fitted.form, tuple(axis.predictor for axis in axes))
        if edit.frees or not is_fixed(fitted, edit.columns):
            values = study.automatic.regrouped(old, axes, partial(study.totals, fitted.form))
        values = _levelled(study, fitted, axes) if values is None else values
    return FactorTable(axes, fitted.scale.rounded(values.astype(float)))


def _refuse_impossible(study: Factors, form: LinearForm, edit: Edit) -> None:
    distribution, link = study.automatic.distribution, LINKS[form.link]
    rate = study.predicted(form).rate[study.train]
    wrong = ~np.isfinite(rate)
    if distribution.name != "gaussian" and form.link != "logit":
        wrong |= (rate <= 0) | (rate > (1 if distribution.name == "binomial" else math.inf))
    if link.positive:
        wrong |= study.predicted(form).eta[study.train] <= 0
    if wrong.any():
        possible = "between 0 and 1" if distribution.name == "binomial" else "above 0"
        raise InputError(
            f"That edit of {quoted(edit.subject)} is refused, as it would give "
            f"{counted(int(wrong.sum()), 'training row')} a mean that is not {possible}."
        )


def _rebalanced(study: Factors, fitted: FittedLinear, form: LinearForm, mean: float) -> LinearForm:
    coefficients, origin = form.coefficients.copy(), fitted.scale.origin
    wanted = mean * study.volume[study.train].sum(keepdims=True)
    intercept = coefficients[0, :1] + study.shifts(form, wanted)
    coefficients[0, :1] = origin + fitted.scale.rounded(intercept - origin)
    return replace(form, coefficients=coefficients)


def applied(study: Factors, fitted: FittedLinear, edit: Edit, progress: Progress) -> FittedEdited:
    automatic, model = study.automatic, study.model
    if edit.groupings:
        mean = fitted.balance if isinstance(fitted, FittedEdited) else study.mean(fitted.form)
        table = _table(study, fitted, edit)
        if not np.all(
            np.abs(table.values) < (_LARGEST if fitted.scale.multiplies else study.reach)
        ):
            raise InputError(f"That edit of {quoted(edit.subject)} is too extreme to compute with.")
        form, (axis, *other) = with_table(fitted.form, table), table.axes
        if edit.alone and not other:
            form = without_pairs(study, form, axis.predictor)
        elif not other and (old := study.table(fitted.form, table.key).axes[0]) != axis:
            form = with_pairs_regrouped(study, form, old, axis)
        form = _rebalanced(study, fitted, form, mean)
        _refuse_impossible(study, form, edit)
    elif not automatic.refits_in_part:
        raise InputError("A penalised fit cannot be refitted in part. Fit a plain GLM to do that.")
    else:
        keys = (table.key for table in fitted.form.tables)
        fixed = {key for key in keys if is_fixed(fitted, columns_named(key, study.predictors))}
        data = data_of(model, model.data)
        form = automatic.refitted(fitted.form, fixed, data, model.settings, progress)
        mean = study.mean(form)
    history, kind = (*fitted.edits, edit), (automatic.distribution, automatic.classes)
    return FittedEdited(form, *kind, automatic, history, mean, basis=automatic.basis)


def replayed(study: Factors, edits: Sequence[Edit], progress: Progress) -> FittedLinear:
    """The automatic model with just those edits."""
    fitted = study.automatic
    for done, edit in enumerate(edits):
        fitted = applied(study, fitted, edit, progress.stage(done, len(edits), "repeating edits"))
    return fitted


def _with_edits(model: Model, edits: Sequence[Edit], progress: Progress) -> FittedLinear:
    if not has_factors(model):
        raise InputError(f"{model.name} has an equation for each class, and cannot be edited.")
    return replayed(Factors(model, progress), (*linear(model).edits, *edits), progress)


EDITING = Editing(FittedEdited, _with_edits)

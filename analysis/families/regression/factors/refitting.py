"""Estimating a GLM again around the factors that the user has fixed."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from analysis.core.errors import InputError
from analysis.core.one_thread import one_blas_thread
from analysis.core.progress import Progress
from analysis.families.regression.algebra import independent
from analysis.families.regression.coding import refuse_too_many
from analysis.families.regression.fitted import FittedGlm
from analysis.families.regression.form import LinearForm
from analysis.families.regression.newton import maximise
from analysis.families.regression.problem import fitted_rows, likelihood_of
from analysis.families.regression.tables import FactorTable, Key
from analysis.families.regression.terms import Basis, Factor, FactorKind, Term, spans
from analysis.models.training import TrainingData

# On a flag, as a share of one mean row's information. It keeps a group without events finite.
_RIDGE = 1e-4


def _as_flags(table: FactorTable, values: np.ndarray, at: int) -> tuple[Term, np.ndarray, float]:
    """A term on a further row `at` of `values`, that row, and the value of the fullest cell."""
    places = [axis.cells(values[axis.predictor]) for axis in table.axes]
    cells = np.ravel_multi_index(places, table.values.shape)
    counts = np.bincount(cells)
    others = (cell for cell in np.flatnonzero(counts).tolist() if cell != counts.argmax())
    flags = tuple(Factor(FactorKind.LEVELS, "", levels=(cell,)) for cell in others)
    term = Term("an edited factor", (Basis(at, flags),))
    return term, cells.astype(float), float(table.values.flat[counts.argmax()])


@one_blas_thread()
def refitted(
    glm: FittedGlm,
    form: LinearForm,
    fixed: Collection[Key],
    data: TrainingData,
    missing_dropped: bool,
    progress: Progress,
) -> LinearForm:
    """The terms that it still has, and a value for each cell of the tables that are not fixed."""
    rows = fitted_rows(data, form.link)[0]
    values, target = data.values(rows), data.target_at(rows)
    usable = target.weight > 0
    if missing_dropped:
        used = sorted({basis.predictor for term in form.terms for basis in term.bases})
        usable &= ~np.isnan(values[used]).any(axis=0)
    values, target = values[:, usable], target.take(np.flatnonzero(usable))
    terms, bases = list(form.terms), dict[FactorTable, float]()
    for table in (each for each in form.tables if each.key not in fixed):
        term, cells, base = _as_flags(table, values, len(values))
        if term.width:
            values, bases[table] = np.vstack([values, cells]), base
            terms.append(term)
    refuse_too_many(terms, 1)
    # A free table is an offset at its fullest cell's value, which the flags are measured from.
    held = (replace(x, values=0 * x.values + bases[x]) if x in bases else x for x in form.tables)
    fills = np.pad(form.fills, (0, len(bases)))
    outline = replace(form, terms=tuple(terms), tables=tuple(held), fills=fills)
    likelihood = likelihood_of(outline, glm.distribution, glm.basis, values, target, progress)
    design, width = likelihood.design, form.coefficients.shape[1]
    offered = np.r_[0, 1 + np.flatnonzero(form.coefficients[0, 1:]), width : design.width]
    columns = independent(likelihood.gram, offered, progress)
    ridge = _RIDGE * likelihood.gram[0, 0] / design.rows * (np.arange(design.width) >= width)
    start = design.centred(np.pad(form.coefficients[0], (0, design.width - width)))
    solution = maximise(likelihood, columns, start, ridge)
    if not solution.converged:
        raise InputError("The rest cannot be refitted around these edits: the fit does not settle.")
    beta, errors = design.uncentred(solution.point.beta), np.zeros(design.width)
    errors[columns] = np.sqrt(np.abs(np.diag(likelihood.covariance(solution.point, columns))))
    errors *= likelihood.dispersion(solution.point, len(columns)) ** 0.5
    tables = {table: table for table in form.tables}
    added = list(zip(terms, spans(terms), strict=True))[len(form.terms) :]
    for (table, base), (term, span) in zip(bases.items(), added, strict=True):
        places = [factor.levels[0] for factor in term.bases[0].factors]
        new, spread = table.values.copy(), np.zeros(table.values.shape)
        new.flat[places], spread.flat[places] = base + beta[span], errors[span]
        tables[table] = FactorTable(table.axes, new, spread)
    return replace(form, coefficients=beta[None, :width], tables=tuple(tables.values()))

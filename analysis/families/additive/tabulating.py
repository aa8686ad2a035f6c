"""From fitted terms to tables that are no larger than their values need."""

import numpy as np

from analysis.families.additive.binning import joined_axis
from analysis.families.additive.kernels.histograms import cell_sums
from analysis.families.additive.kernels.merging import band_starts
from analysis.families.additive.terms import Term, seen_cells
from analysis.families.regression.tables import FactorTable


def table_of(
    term: Term, weight: np.ndarray, information: np.ndarray | None, unit: float
) -> FactorTable | None:
    """Centred on the rows' weights.

    Given their information, bands are joined and a flat table is left out, as far as that adds
    little to the error that estimating it has brought: about 1 in deviance per degree of freedom.
    """
    axes, shape = [side.axis for side in term.sides], [side.axis.size for side in term.sides]
    shares = cell_sums(term.cells, weight, len(term.values)) / weight.sum()
    values = term.values.copy()
    if term.direction:  # against rounding
        values[:-1] = term.direction * np.maximum.accumulate(term.direction * values[:-1])
    values = ((values - shares @ values) * seen_cells(term.sides)).reshape(shape)
    variances = term.errors.reshape(shape) ** 2
    if information is None:
        return FactorTable(tuple(axes), unit * values, unit * np.sqrt(variances))
    known = cell_sums(term.cells, information, values.size).reshape(shape)
    budget = 0.05 + 0.03 * term.degrees
    if np.sum(known * values**2) <= budget:
        return None
    # A cell with few rows or none still counts a little, since new rows may fall there.
    known, shares = known + 0.05 * known.mean(), shares.reshape(shape) + 1e-12
    for at, side in enumerate(term.sides):
        if side.centres is None:
            continue
        own, weights = (
            np.moveaxis(x, at, 0).reshape(shape[at], -1)[:-1].copy() for x in (values, known)
        )
        starts = np.append(band_starts(own, weights, budget), shape[at] - 1)
        labels = np.searchsorted(starts, np.arange(shape[at]), "right") - 1
        totals = np.add.reduceat(shares, starts, at)
        means = np.add.reduceat(shares * values, starts, at) / totals
        variances = variances + (values - means.take(labels, at)) ** 2
        variances = np.add.reduceat(shares * variances, starts, at) / totals
        values, shares, known = means, totals, np.add.reduceat(known, starts, at)
        axes[at] = joined_axis(axes[at], labels[:-1])
    return FactorTable(tuple(axes), unit * values, unit * np.sqrt(variances))

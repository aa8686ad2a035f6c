"""Whether a node's held-out rows differ from its training rows by more than chance explains."""

import numpy as np

from analysis.evaluate.assessment import ScoredPart
from analysis.tree.nodes import Tree
from analysis.tree.objectives import Method

FALSE_DISCOVERY_RATE = 0.05


def _sums(tree: Tree, part: ScoredPart, *amounts: np.ndarray) -> np.ndarray:
    """[amount, node]."""
    per_leaf = [np.bincount(part.scores, amount, len(tree)) for amount in amounts]
    return tree.branch_sums(np.column_stack(per_leaf)).T


def _effective_rows(tree: Tree, part: ScoredPart) -> np.ndarray:
    """Kish's count: unequal weights carry the information of fewer rows."""
    weight, squares = _sums(tree, part, part.target.weight, part.target.weight**2)
    return weight**2 / squares


def _squares(tree: Tree, part: ScoredPart, totals: np.ndarray, centre: float) -> np.ndarray:
    """Per node, the sum of squared weighted residuals about its own mean or rate."""
    response, weight, exposure = part.target
    residual, mass = weight * (response - centre * exposure), weight * exposure
    rr, rm, mm = _sums(tree, part, residual**2, residual * mass, mass**2)
    shift = totals[:, 1] / totals[:, 0] - centre
    return np.maximum(rr - 2 * shift * rm + shift**2 * mm, 0)


def chance_of_difference(
    tree: Tree,
    method: Method,
    parts: tuple[ScoredPart, ScoredPart],
    totals: tuple[np.ndarray, np.ndarray],
) -> np.ndarray:
    """Two-sided p-values per node; NaN where a side has too few rows to tell."""
    from scipy import stats

    with np.errstate(divide="ignore", invalid="ignore"):
        rows = [_effective_rows(tree, part) for part in parts]
        if method is Method.CLASSES:
            # Fisher's exact test of each class against the rest, times the number of tests.
            tested = 1 if totals[0].shape[1] == 2 else totals[0].shape[1]
            first, second = (
                np.rint(each / each.sum(axis=1, keepdims=True) * count[:, None])
                for each, count in zip(totals, rows, strict=True)
            )
            drawn = second.sum(axis=1, keepdims=True)
            seen, of_class = second[:, :tested], (first + second)[:, :tested]
            urn = (first.sum(axis=1, keepdims=True) + drawn, of_class, drawn)
            tails = np.minimum(stats.hypergeom.cdf(seen, *urn), stats.hypergeom.sf(seen - 1, *urn))
            return np.minimum(2 * tested * tails.min(axis=1), 1)
        centre = totals[0][0, 1] / totals[0][0, 0]
        squares = [_squares(tree, *pair, centre) for pair in zip(parts, totals, strict=True)]
        (mass, total), (held_mass, held_total) = sides = totals[0].T, totals[1].T
        if method is Method.RATE:
            # Given the events of both parts, those held out are binomial. Where counts vary more
            # than Poisson counts do, each event is worth correspondingly less.
            weights = [_sums(tree, p, p.target.weight**2 * p.target.response)[0] for p in parts]
            dispersion = np.maximum(sum(squares), sum(weights)) / (total + held_total)
            seen, events = (
                np.rint(held_total / dispersion),
                np.rint((total + held_total) / dispersion),
            )
            share = np.where(held_mass > 0, held_mass / (mass + held_mass), np.nan)
            below, above = (
                stats.binom.cdf(seen, events, share),
                stats.binom.sf(seen - 1, events, share),
            )
            return np.minimum(2 * np.minimum(below, above), 1)
        one, other = (
            (amount / size, np.sqrt(square / size**2 * count**2 / (count - 1)), count)
            for square, (size, amount), count in zip(squares, sides, rows, strict=True)
        )
        welch = stats.ttest_ind_from_stats(*one, *other, equal_var=False).pvalue
        return np.where((np.minimum(*rows) > 1.5) & (sum(squares) > 0), welch, np.nan)


def beyond_chance(p_values: np.ndarray) -> np.ndarray:
    """Benjamini and Hochberg's rule, so that a large tree is not dotted with marks by luck."""
    tested, marked = ~np.isnan(p_values), np.zeros(len(p_values), bool)
    if tested.any():  # and so the job that tested them has loaded it
        from scipy.stats import false_discovery_control

        marked[tested] = false_discovery_control(p_values[tested]) <= FALSE_DISCOVERY_RATE
    return marked

"""A node's impurity and its split's gain, worked out with its own figures."""

import math
from dataclasses import dataclass
from decimal import Decimal

import numpy as np

from analysis.core.wording import rounded
from analysis.families.tree.chaid import SplitTest
from analysis.families.tree.fitted import FittedTree, GrownTree
from analysis.tree.objectives import Method

MOST_TERMS = 6


@dataclass(frozen=True)
class Working:
    title: str
    formula: str
    value: float = math.nan  # NaN if the formula holds its own result
    digits: int = 4

    def text(self) -> str:
        if math.isnan(self.value):
            return self.formula
        return f"{self.formula} = {rounded(self.value, self.digits)}"


def _masses(grown: GrownTree, node: int) -> np.ndarray:
    """The class totals as the split search weighs them."""
    return grown.tree.totals[node] * grown.objective.split_scale(grown.tree.totals[0])


def _joined(terms: list[str], sign: str = "−") -> str:
    return f" {sign} ".join(terms if len(terms) <= MOST_TERMS else [*terms[: MOST_TERMS - 1], "…"])


def _class_impurity(grown: GrownTree, node: int) -> Working:
    masses = _masses(grown, node)
    masses, total = masses[masses > 0], masses.sum()
    fractions, shares = [f"{rounded(mass)}/{rounded(total)}" for mass in masses], masses / total
    if grown.objective.spec.entropy:
        formula = "− " + _joined([f"{each} × log₂({each})" for each in fractions])
        return Working("Entropy, in bits", formula, float(np.sum(-shares * np.log2(shares))) + 0.0)
    formula = "1 − " + _joined([f"({each})²" for each in fractions])
    return Working("Gini impurity", formula, float(1 - np.sum(shares**2)))


def _class_split(grown: GrownTree, node: int) -> list[Working]:
    entropy, total = grown.objective.spec.entropy, _masses(grown, node).sum()
    sides = [
        (_masses(grown, c).sum(), _class_impurity(grown, c).value)
        for c in grown.tree.branches(node)
    ]
    formula = " + ".join(
        f"{rounded(mass)}/{rounded(total)} × {rounded(each)}" for mass, each in sides
    )
    before, after = _class_impurity(grown, node).value, sum(m * each for m, each in sides) / total
    unit = (" × ln 2", math.log(2)) if entropy else ("", 1.0)
    return [
        Working("After the split, each branch by its share", formula, after),
        Working(
            "Information gain" if entropy else "Drop in impurity",
            f"{rounded(before)} − {rounded(after)}",
            before - after,
        ),
        Working(
            "Gain over the node's rows",
            f"{rounded(total)} × {rounded(before - after)}{unit[0]}",
            total * (before - after) * unit[1],
        ),
    ]


def _number_workings(grown: GrownTree, node: int, is_split: bool) -> list[Working]:
    tree, (mass, total) = grown.tree, grown.tree.totals[node]
    risk, estimate = tree.nodes["risk"], float(grown.estimates[node])
    if grown.objective.spec.method is Method.MEAN:
        lines = [
            Working("Mean", f"{rounded(total)} / {rounded(mass)}", estimate),
            Working("Sum of squares", f"Σ (y − {rounded(estimate)})²", risk[node]),
        ]
        if is_split:
            after = risk[tree.branches(node)]
            formula = f"{rounded(risk[node])} − ({' + '.join(map(rounded, after))})"
            gain = risk[node] - after.sum()
            lines.append(Working("Gain: what the branches no longer miss", formula, gain))
        return lines
    objective = grown.objective
    shrunk = (
        f"({rounded(total)} + {rounded(objective.prior_events)}) / "
        f"({rounded(mass)} + {rounded(objective.prior_exposure)})"
    )
    sum_, one = ("amount", "average amount") if objective.spec.amounts else ("events", "event")
    lines = [
        Working(
            f"Rate: {sum_} over exposure, shrunk by one {one} at the root's rate", shrunk, estimate
        ),
        Working(
            "Poisson deviance",
            f"2 Σ [y ln(y/μ) − (y − μ)], with μ = {rounded(estimate)} × exposure,",
            risk[node],
        ),
    ]
    if is_split:
        sides = [(y, m * total / mass) for m, y in tree.totals[tree.branches(node)] if y > 0]
        terms = " + ".join(f"{rounded(y)} ln({rounded(y)}/{rounded(due)})" for y, due in sides)
        gain = 2 * sum(y * math.log(y / due) for y, due in sides)
        lines.append(
            Working(f"Gain: each branch's {sum_} against what is expected", f"2 × [{terms}]", gain)
        )
    return lines


def impurity(grown: GrownTree, node: int) -> tuple[str, float]:
    """Its name, and its value per unit of weight."""
    spec, own = grown.objective.spec, grown.tree.nodes[node]
    if spec.method is Method.CLASSES:
        return "entropy" if spec.entropy else "Gini", _class_impurity(grown, node).value
    return "MSE" if spec.method is Method.MEAN else "deviance", own["risk"] / own["weight"]


def workings(fitted: FittedTree, node: int) -> list[Working]:
    """In a node that is split, the last line is the gain."""
    grown, is_split = fitted.grown, not fitted.is_leaf[node]
    if grown.objective.spec.method is not Method.CLASSES:
        return _number_workings(grown, node, is_split)
    return [_class_impurity(grown, node), *(_class_split(grown, node) if is_split else [])]


def caveats(fitted: FittedTree, node: int) -> list[str]:
    """Why the figures above are not simply the row counts, or not the search's own gain."""
    grown, notes = fitted.grown, []
    if grown.objective.spec.priors or grown.objective.spec.loss:
        notes.append("The counts are reweighted by the priors, losses or over-sampling.")
    if not fitted.is_leaf[node]:
        searched = sum(float(grown.tree.split(fork)["score"]) for fork in grown.tree.forks(node))
        if not math.isclose(searched, workings(fitted, node)[-1].value, rel_tol=1e-6, abs_tol=1e-9):
            notes.append(
                f"The search scored this split {rounded(searched)}, "
                "on just the rows that have its variable."
            )
    return notes


def chaid_workings(test: SplitTest, of_classes: bool) -> list[Working]:
    """The statistic, its p-value, and Bonferroni's adjustment of that."""
    table, df = test.table[:, 1:], f"{test.df:.0f}"
    if of_classes:
        expected = np.outer(table.sum(axis=1), table.sum(axis=0)) / table.sum()
        cells = zip(table[expected > 0], expected[expected > 0], strict=True)
        terms = [f"({rounded(o)} − {rounded(e)})²/{rounded(e)}" for o, e in cells]
        first = Working(
            "χ²: (observed − expected)² / expected", _joined(terms, "+"), test.statistic, 5
        )
    else:
        mass, total, squares = table.T
        between = np.sum(total**2 / mass) - total.sum() ** 2 / mass.sum()
        within, more = np.sum(squares - total**2 / mass), f"{test.residual_df:,.0f}"
        formula = f"({rounded(between)} / {df}) / ({rounded(max(within, 0))} / {more})"
        first = Working(
            "F: mean square between the branches, over that within", formula, test.statistic, 5
        )
        df = f"{df} and {more}"
    p, ways = probability_text(test.log_p), rounded(min(test.multiplier, 1e300))
    lines = [first, Working(f"With {df} degree{'' if df == '1' else 's'} of freedom", f"p = {p}")]
    if test.multiplier > 1:
        title = (
            f"Bonferroni: {test.categories} categories make {len(table)} branches in {ways} ways"
        )
        lines.append(Working(title, f"{ways} × {p} = {probability_text(test.log_adjusted_p)}"))
    return lines


def probability_text(log_p: float) -> str:
    """Also of one that is too small for a double. An adjusted one stops at 1."""
    if log_p > math.log(1e-4):
        return rounded(math.exp(min(log_p, 0)), 3)
    return f"{Decimal(log_p).exp():.1e}".replace("-", "−")

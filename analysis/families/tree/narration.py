"""A tree in words: its predictions, its rules, a row's path, and why it may be just a root."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from analysis.core.settings import Value
from analysis.core.wording import counted, percent, rounded
from analysis.families.tree.fitted import FittedTree, ranked_gains, tree_of
from analysis.models.protocol import Model
from analysis.tree.kernels.records import LEFT
from analysis.tree.objectives import Method
from analysis.tree.rules import branch_condition, condition, rule, rule_text

RISK_NAMES = {
    "squares": "the sum of squares",
    "deviance": "the Poisson deviance",
    "errors": "misclassification",
    "brier": "the Brier score",
}


@dataclass(frozen=True)
class Remedy:
    label: str
    settings: dict[str, Value]  # to refit with; empty to show the first split as it is


@dataclass(frozen=True, eq=False)
class Narrator:
    model: Model
    is_member: bool = False  # of an ensemble
    adds: bool = False  # its leaves are added to a score, and predict nothing by themselves

    @cached_property
    def fitted(self) -> FittedTree:
        return tree_of(self.model)

    @cached_property
    def decisions(self) -> np.ndarray:
        """Each node's predicted class, at the model's cutoff."""
        return self.model.decide(self.fitted.grown.estimates)

    @cached_property
    def focus(self) -> np.ndarray:
        """The class whose probability each node shows: of two the event, else its own."""
        if self.model.outcome.binary:
            return np.full(len(self.decisions), self.model.event)
        return self.decisions

    @property
    def measure(self) -> str:
        """What `scalars` are."""
        outcome = self.model.outcome
        if self.adds:
            return "Adds"
        if outcome.binary:
            return f"P({outcome.classes[self.model.event]})"
        return "P(predicted class)" if outcome.classes else "Rate" if outcome.counts else "Mean"

    def measure_at(self, node: int) -> str:
        """As `measure`, naming the node's own class."""
        classes = self.model.outcome.classes
        return f"P({classes[self.focus[node]]})" if classes else self.measure

    def scalars(self, estimates: np.ndarray) -> np.ndarray:
        """One number per node."""
        if estimates.ndim == 1:
            return estimates
        return estimates[np.arange(len(estimates)), self.focus]

    def scalar_text(self, value: float) -> str:
        return percent(value) if self.model.outcome.classes else rounded(value)

    def lifts(self) -> np.ndarray:
        """Each node's figure as a multiple of the root's; NaN where that means nothing."""
        estimates = self.fitted.grown.estimates
        root = estimates[0, self.focus] if estimates.ndim == 2 else estimates[0]
        return self.scalars(estimates) / np.where((root > 0) & (not self.adds), root, np.nan)

    def importance(self) -> tuple[list[str], np.ndarray, np.ndarray]:
        """Greatest first: the predictors, their gains, and their shares of the total."""
        predictors = self.model.predictors
        found = ranked_gains(self.fitted.gains(len(predictors)), predictors)
        gains = np.array(list(found.values()))
        return list(found), gains, gains / gains.sum()

    def prediction(self, node: int) -> str:
        estimate, outcome = self.fitted.grown.estimates[node], self.model.outcome
        if not outcome.classes:
            return f"{self.measure.lower()} {rounded(estimate)}"
        chance = percent(estimate[self.focus[node]])
        detail = f"{self.measure} = {chance}" if outcome.binary else chance
        return f"{outcome.classes[self.decisions[node]]} ({detail})"

    def rule(self, node: int, most_levels: int = 10**9) -> str:
        return rule_text(rule(self.fitted.grown.tree, self.model.predictors, node), most_levels)

    def rules(self, top: int = 0) -> str:
        """One line for each leaf at or under `top`."""
        tree, nodes = self.fitted.grown.tree, self.fitted.nodes
        leaves = nodes[self.fitted.is_leaf[nodes] & (nodes >= top) & (nodes < tree.ends[top])]
        return "\n".join(
            f"{f'If {self.rule(leaf)}' if leaf else 'For all rows'}, {self.model.roles.target}: "
            f"{self.prediction(leaf)}; {counted(int(tree.nodes['rows'][leaf]), 'row')}."
            for leaf in leaves.tolist()
        )

    def path(self, case: np.ndarray) -> list[tuple[int, int, str]]:
        """For one row of encoded values: each node, what sent it on (see Tree.trace), and why."""
        tree, predictors = self.fitted.grown.tree, self.model.predictors
        traced = tree.trace(case.reshape(-1, 1).copy(), 0)
        steps: list[tuple[int, int, str]] = []
        for position, (node, rank) in enumerate(traced):
            if self.fitted.is_leaf[node]:
                return [*steps, (node, 0, f"Predicted: {self.prediction(node)}.")]
            child, column = traced[position + 1][0], tree.split(node)["column"]
            met = branch_condition(tree, predictors, child).text(6)
            lack = (
                "is missing" if np.isnan(case[column]) else "has a level that this node never saw"
            )
            if rank == 0:
                text = f"{met}."
            elif self.is_member:
                text = f"{predictors[column].name} {lack}, and such rows go to “{met}”."
            elif rank < 0:
                text = f"{predictors[column].name} {lack} and no surrogate applies, so it goes "
                text += f"with the majority, to “{met}”."
            else:
                surrogate = tree.surrogates(node)[rank - 1]
                instead = condition(tree, predictors, surrogate, tree.side(child)).text(6)
                text = f"{predictors[column].name} {lack}. Surrogate {rank}, “{instead}” "
                text += f"({percent(surrogate['score'], 0)} agreement), sends it to “{met}”."
            steps.append((node, rank, text))
        raise AssertionError("a path ends in a leaf")

    def split_text(self, split: np.ndarray, most_levels: int = 5) -> str:
        """A split, rival or surrogate, by what goes left."""
        return condition(self.fitted.grown.tree, self.model.predictors, split, LEFT).text(
            most_levels
        )

    def other_risk(self) -> Remedy | None:
        """For classes, the way to prune on the other error."""
        grown = self.fitted.grown
        if grown.objective.spec.method is not Method.CLASSES or grown.by_hand:
            return None
        if grown.objective.spec.brier:
            return Remedy("Prune as rpart does", {"prune_on": "errors"})
        return Remedy("Prune on the Brier score", {"prune_on": "brier"})

    def why_only_a_root(self) -> tuple[str, list[Remedy]]:
        grown = self.fitted.grown
        spec, limits = grown.objective.spec, grown.limits
        on_errors = spec.method is Method.CLASSES and not spec.brier and not spec.priors
        for_rare = [
            Remedy("Prune on the Brier score", {"prune_on": "brier", "cp": min(limits.cp, 0.001)}),
            Remedy("Use equal priors", {"priors": "equal"}),
        ]
        for_rare = for_rare if on_errors else []
        small = Remedy("Allow small leaves", {"minsplit": 2, "minbucket": 1})
        if grown.cramped and not grown.by_hand and grown.step_chosen_by("cv_min") == 0:
            first = [Remedy("Show the first split", {})] if len(grown.tree) > 1 else []
            return f"Only the root is left. {grown.cramped}", [small, *first]
        if len(grown.tree) > 1:
            best = grown.cross_validation and grown.cross_validation.minimum == 0
            why = "No split lowers the cross-validated error" if best else "The tree is pruned back"
            return f"{why}, so only the root is left.", [
                Remedy("Show the first split", {}),
                *for_rare,
            ]
        if grown.by_hand:
            return "This tree is a bare root. Split it by hand, or let it grow.", []
        if limits.maxdepth == 0:
            return "The greatest depth is 0, which allows no split.", [
                Remedy("Allow depth", {"maxdepth": 30})
            ]
        risk = RISK_NAMES[grown.objective.risk_name]
        why = f"No split reduces {risk}."
        remedies = [] if on_errors else [small]
        if grown.first_cp > 1e-9:
            why = (
                f"The best splits reduce {risk} by {percent(grown.first_cp, 2)} each, "
                f"and cp asks for more than {percent(limits.cp, 2)}."
            )
            lower = float(f"{grown.first_cp / 2:.1g}")
            remedies = [Remedy(f"Lower cp to {lower:g}", {"cp": lower})]
        if on_errors and grown.estimates[0].max() > 0.7:
            why += (
                f" Always predicting the common class is right"
                f" {percent(grown.estimates[0].max(), 0)} of the time, and few splits change that "
                "verdict."
            )
        return why, for_rare + remedies

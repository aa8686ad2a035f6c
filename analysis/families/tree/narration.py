"""A tree in words: its predictions, its rules, a row's path, and why it may be just a root."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from analysis.core.settings import Value
from analysis.core.wording import counted, percent, rounded
from analysis.families.tree.chaid import is_chaid
from analysis.families.tree.fitted import FittedTree, ranked_gains, tree_of
from analysis.families.tree.study import Reading
from analysis.models.protocol import Model, correct
from analysis.tree.kernels.records import LEFT
from analysis.tree.nodes import Tree
from analysis.tree.objectives import Method
from analysis.tree.rules import Condition, branch_condition, condition, rule, rule_text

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
    event: str = ""  # if its target is another model's probability, of which class
    reading: Reading | None = None

    @cached_property
    def fitted(self) -> FittedTree:
        return tree_of(self.model)

    @property
    def tree(self) -> Tree:
        return self.reading.tree if self.reading else self.fitted.grown.tree

    @property
    def in_percent(self) -> bool:
        return bool(self.model.outcome.classes or self.event)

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
        if outcome.binary or self.event:
            return f"P({self.event or outcome.classes[self.model.event]})"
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
        return percent(value) if self.in_percent else rounded(value)

    @cached_property
    def values(self) -> np.ndarray:
        return self.scalars(self.fitted.grown.estimates)

    @cached_property
    def shares(self) -> np.ndarray:
        """Of the training rows."""
        return self.tree.nodes["rows"] / self.tree.nodes["rows"][0]

    def of_totals(self, totals: np.ndarray, node: int) -> np.ndarray:
        """As `values`, for groups of that node's training rows."""
        grown = self.fitted.grown
        observed = correct(grown.objective.observed(totals), grown.correction)
        return observed[:, self.focus[node]] if observed.ndim == 2 else observed

    def class_words(self, node: int) -> str:
        """To follow a share. A class that is a number would run into it."""
        name = self.event or self.model.outcome.classes[self.focus[node]]
        return name if name[:1].isalpha() else f"are {name}"

    def figure(self, node: int) -> str:
        """It says what it is: '7.2% Yes', 'mean 22.4'."""
        text = self.scalar_text(self.values[node])
        if self.in_percent:
            return f"{text} {self.class_words(node)}"
        return f"{self.measure.lower()} {text}"

    def spread(self, node: int) -> tuple[str, str]:
        """Of the leaves below: '12 leaves' and '18% to 67%'."""
        leaves, classes = self.fitted.leaves_under(node), self.model.outcome.classes
        count = counted(len(leaves), "leaf", "leaves")
        if len(classes) > 2:
            kinds = len(np.unique(self.decisions[leaves]))
            return count, f"{kinds} classes" if kinds > 1 else "one class"
        ends = (self.values[leaves].min(), self.values[leaves].max())
        low, high = (percent(each, 0) if self.in_percent else rounded(each, 3) for each in ends)
        if low == high:
            low, high = map(self.scalar_text, ends)
        return count, f"{low} to {high}"

    def variable(self, node: int) -> str:
        return self.model.predictors[self.tree.split(node)["column"]].name

    def branch(self, node: int) -> Condition:
        return branch_condition(self.tree, self.model.predictors, node)

    def title(self, node: int) -> str:
        """'Leaf 5', or 'Node 2, Loyal customers'."""
        label = self.fitted.own_label(node)
        kind = "Leaf" if self.fitted.is_leaf[node] else "Node"
        return ", ".join(filter(None, [f"{kind} {label.number}", label.name]))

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
            return self.figure(node)
        chance = percent(estimate[self.focus[node]])
        detail = f"{self.measure} = {chance}" if outcome.binary else chance
        return f"{outcome.classes[self.decisions[node]]} ({detail})"

    def rule(self, node: int, most_levels: int = 10**9) -> str:
        return rule_text(rule(self.tree, self.model.predictors, node), most_levels)

    def beyond_rule(self, node: int) -> str:
        """The rows that are there although they do not meet the rule as it is written."""
        if not (count := int(self.reading.outside_rule[node]) if self.reading else 0):
            return ""
        return (
            f"{counted(count, 'row')} with a missing value, placed by a surrogate or the majority"
        )

    def _rule_line(self, leaf: int) -> str:
        label, rows = self.fitted.label(leaf), counted(int(self.tree.nodes["rows"][leaf]), "row")
        rows = ", among them ".join(filter(None, [rows, self.beyond_rule(leaf)]))
        line = f"If {self.rule(leaf)}" if leaf else "For all rows"
        line = f"{line}, {self.model.roles.target}: {self.prediction(leaf)}; {rows}."
        line = f"{label.name}: {line}" if label.name else line
        return " ".join(
            [
                line,
                *(
                    f"{title}: {' '.join(text.split()).rstrip('.')}."
                    for title, text in label.remarks
                ),
            ]
        )

    def rules(self, top: int = 0) -> str:
        """One line for each leaf at or under `top`."""
        return "\n".join(map(self._rule_line, self.fitted.leaves_under(top).tolist()))

    def path(self, case: np.ndarray) -> list[tuple[int, int, str]]:
        """For one row of encoded values: each node, what sent it on (see Tree.trace), and why."""
        tree, predictors = self.fitted.grown.tree, self.model.predictors
        traced = tree.trace(case.reshape(-1, 1).copy(), 0)
        # A link continues its head's split, and says so if it is the one that cannot place the row.
        ranks = {int(tree.head[node]): rank for node, rank in traced if tree.is_link[node] and rank}
        traced = [
            (node, rank or ranks.get(node, 0)) for node, rank in traced if not tree.is_link[node]
        ]
        steps: list[tuple[int, int, str]] = []
        for position, (node, rank) in enumerate(traced):
            if self.fitted.is_leaf[node]:
                return [*steps, (node, 0, f"Predicted: {self.prediction(node)}.")]
            child, column = traced[position + 1][0], tree.split(node)["column"]
            met = self.branch(child).text(6)
            if tree.takes_missing[child] and np.isnan(case[column]):
                rank = 0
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
        if (
            grown.objective.spec.method is not Method.CLASSES
            or grown.by_hand
            or is_chaid(self.model)
        ):
            return None
        if grown.objective.spec.brier:
            return Remedy("Prune as rpart does", {"prune_on": "errors"})
        return Remedy("Prune on the Brier score", {"prune_on": "brier"})

    def why_only_a_root(self) -> tuple[str, list[Remedy]]:
        grown = self.fitted.grown
        spec, limits = grown.objective.spec, grown.limits
        if is_chaid(self.model) and not grown.by_hand and len(grown.tree) == 1:
            deeper = {"maxdepth": limits.maxdepth or 3}
            allow = Remedy("Allow any split", {"alpha_split": 1, "cp": 0, **deeper})
            return f"No split is significant. {grown.cramped}".strip(), [allow]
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

"""CHAID (Kass, 1980): many-way splits, chosen by Bonferroni-adjusted tests."""

import math
from dataclasses import dataclass, replace
from functools import cache
from weakref import WeakKeyDictionary

import numpy as np

from analysis.core.errors import InputError
from analysis.core.notices import Notice
from analysis.core.progress import Progress
from analysis.core.settings import Values, complete
from analysis.core.threads import map_on_threads
from analysis.core.wording import quoted
from analysis.data.target import Target
from analysis.families.tree.fitted import FittedTree, GrownTree
from analysis.families.tree.fitting import objective_for, rescaled
from analysis.families.tree.kernels.merging import merge, significance, tabulate
from analysis.families.tree.settings import SETTINGS, limits_of
from analysis.families.tree.study import TreeStudy
from analysis.models.originals import distinct_rows
from analysis.models.protocol import Fit, Model
from analysis.models.training import TrainingData
from analysis.prepare.encoding import Predictor
from analysis.prepare.partition import Part
from analysis.tree.grafting import graft
from analysis.tree.growing import Limits
from analysis.tree.many_way import division_at, root, stump
from analysis.tree.nodes import Tree
from analysis.tree.objectives import Objective
from analysis.tree.profile import Division
from analysis.tree.pruning import complexities, prune

KIND = "chaid"
MOST_LEVELS = 1000  # merging compares every pair, again and again
Observations = tuple[np.ndarray, np.ndarray]  # the responses, and their weights


def is_chaid(model: Model) -> bool:
    return model.kind == KIND


@dataclass(frozen=True, eq=False)
class SplitTest:
    """Of one predictor in one node, once its categories are merged."""

    division: Division
    table: np.ndarray  # a row for each branch, as in the kernels
    categories: int  # before merging
    statistic: float
    df: float
    residual_df: float  # of F
    log_p: float
    multiplier: int  # Bonferroni's: the ways to merge the categories into so many branches

    @property
    def log_adjusted_p(self) -> float:
        return self.log_p + math.log(self.multiplier)


@cache
def bonferroni(categories: int, groups: int, ordered: bool, one_floats: bool) -> int:
    c, r = categories, groups
    if ordered and one_floats:
        return math.comb(c - 2, r - 2) + r * math.comb(c - 2, r - 1)
    if ordered:
        return math.comb(c - 1, r - 1)
    terms = ((-1) ** i * math.comb(r, i) * (r - i) ** c for i in range(r))
    return sum(terms) // math.factorial(r)  # a Stirling number of the second kind


def _cuts(predictor: Predictor, values: np.ndarray, bins: int) -> np.ndarray:
    """Between the categories of an ordered predictor. A number's hold about equally many rows."""
    if predictor.levels:
        if len(predictor.levels) > MOST_LEVELS:
            raise InputError(
                f"{quoted(predictor.name)} has {len(predictor.levels):,} levels, and CHAID takes "
                f"at most {MOST_LEVELS:,}. Pool them, or leave it out of the predictors."
            )
        return np.arange(len(predictor.levels) - 1) + 0.5
    distinct, counts = np.unique(values[~np.isnan(values)], return_counts=True)
    ends = np.arange(len(distinct) - 1)
    if len(distinct) > bins:
        # One common value, such as zero, fills a single bin and leaves the rest to the others.
        others = counts[counts <= counts.sum() / bins]
        share = others.sum() / max(bins - len(counts) + len(others), 1)
        filled = np.cumsum(np.minimum(counts, share))
        ends = np.intersect1d(np.searchsorted(filled, filled[-1] * np.arange(1, bins) / bins), ends)
    middle = distinct[ends] / 2 + distinct[ends + 1] / 2
    return np.where(middle > distinct[ends], middle, distinct[ends + 1])


class Search:
    """The training rows with every predictor in categories, of which missing is the last."""

    def __init__(
        self,
        predictors: tuple[Predictor, ...],
        values: np.ndarray,
        target: Target,
        objective: Objective,
        settings: Values,
        progress: Progress,
    ) -> None:
        self._predictors, self._values, self._target = predictors, values, target
        self._objective, self._settings = objective, settings
        self._root_totals = objective.totals(target)[0]

        def categorised(column: int) -> tuple[np.ndarray, np.ndarray]:
            own = values[column]
            cuts = _cuts(predictors[column], own, settings["bins"])
            codes = np.where(np.isnan(own), len(cuts) + 1, np.searchsorted(cuts, own, "right"))
            return cuts, codes.astype(np.int16)

        self._categories = map_on_threads(categorised, range(len(predictors)), progress)

    def _observations(self, rows: np.ndarray) -> Observations:
        """A rate is weighed by its exposure. The unit of the weights changes no test."""
        response, weight, _ = self._target.take(rows).as_rates()
        if self._objective.spec.class_count:  # as Kish's effective number of rows
            return response, weight * (weight.sum() / np.sum(weight**2))
        return response - np.average(response, weights=weight), weight

    def _table(self, codes: np.ndarray, count: int, observed: Observations) -> np.ndarray:
        return tabulate(codes, count, *observed, self._objective.spec.class_count)

    def _test(self, column: int, rows: np.ndarray, observed: Observations) -> SplitTest | None:
        (cuts, codes), of_classes = self._categories[column], self._objective.spec.class_count > 0
        table = self._table(codes[rows], len(cuts) + 2, observed)
        present = np.flatnonzero(table[:, 0])
        ordered, has_missing = not self._predictors[column].splits_by_subset, bool(table[-1, 0])
        limits = (math.log(self._settings["alpha_merge"]), self._settings["minbucket"])
        merged = merge(table[present], of_classes, ordered, has_missing, *limits)
        names, branch = np.unique(merged, return_inverse=True)
        if len(names) < 2:
            return None
        branches = np.zeros((len(names), table.shape[1]))
        np.add.at(branches, branch, table[present])
        missing, valued = int(branch[-1]) if has_missing else None, present <= len(cuts)
        groups = [own for at in range(len(names)) if len(own := present[valued & (branch == at)])]
        if ordered or len(groups) == 1:
            division = Division.at(column, (cuts[own[-1]] for own in groups[:-1]), missing)
        else:
            division = Division.into(column, groups, missing)
        multiplier = bonferroni(len(present), len(names), ordered, has_missing)
        return SplitTest(
            division, branches, len(present), *significance(branches, of_classes), multiplier
        )

    def tests(self, rows: np.ndarray) -> list[SplitTest]:
        """One for each predictor that can split those rows, the most significant first."""
        observed = self._observations(rows)
        found = (self._test(column, rows, observed) for column in range(len(self._predictors)))
        return sorted(filter(None, found), key=lambda each: round(each.log_adjusted_p, 8))

    def test_of(self, division: Division, rows: np.ndarray, branch: np.ndarray) -> SplitTest:
        """Of a split that was not searched for, and so is not adjusted."""
        table = self._table(branch.astype(np.int16), branch.max() + 1, self._observations(rows))
        return SplitTest(
            division,
            table,
            len(table),
            *significance(table, self._objective.spec.class_count > 0),
            1,
        )

    def _split(self, rows: np.ndarray) -> Tree | None:
        found = self.tests(rows)
        if not found or min(found[0].log_adjusted_p, 0) > math.log(self._settings["alpha_split"]):
            return None
        division = found[0].division
        values, target = self._values[division.column, rows], self._target.take(rows)
        return stump(division, values, target, self._objective, self._root_totals)

    def grow(self, rows: np.ndarray, limits: Limits, progress: Progress) -> Tree:
        tree = root(self._target.take(rows), self._objective)
        for generation in range(limits.maxdepth):
            progress.report(generation / limits.maxdepth, f"depth {generation + 1}")
            reached = tree.leaves_of(self._values, rows)
            is_open = (tree.generation == generation) & (tree.nodes["rows"] >= limits.minsplit)
            leaves = np.flatnonzero(tree.is_leaf & is_open).tolist()
            order = np.argsort(reached, kind="stable")
            ends = np.searchsorted(reached[order], np.arange(len(tree) + 1))
            own = [rows[order[ends[leaf] : ends[leaf + 1]]] for leaf in leaves]
            made = zip(leaves, map_on_threads(self._split, own, progress), strict=True)
            if not (branches := {leaf: branch for leaf, branch in made if branch}):
                break
            tree = graft(tree, branches)
        return tree


def fit_chaid(data: TrainingData, settings: Values, progress: Progress) -> Fit:
    rows, every = distinct_rows(data), {**complete(SETTINGS, {}), **settings}
    target = data.target_at(rows)
    objective = objective_for(data, every, target)
    limits = replace(limits_of(every), surrogates=0, rivals=0)
    search = Search(data.predictors, data.values(rows), target, objective, settings, progress)
    tree = search.grow(np.arange(len(rows)), limits, progress)
    first_cp = max(float(complexities(tree)[0]), 0.0)
    grown = rescaled(
        GrownTree(prune(tree, limits.cp), objective, limits, first_cp, None), data, "data"
    )
    notices = []
    if len(tree) == 1 and limits.maxdepth:
        text = f"No split is significant, so the tree is a bare root. {grown.cramped}".strip()
        notices.append(Notice("bare_root", text))
    return Fit(FittedTree(grown, len(grown.sequence) - 1), rows, tuple(notices))


_searches = WeakKeyDictionary[
    TreeStudy, Search
]()  # cutting a million rows into bins takes a second


def _search_in(study: TreeStudy, node: int, progress: Progress) -> tuple[Search, np.ndarray]:
    """Also the node's places among the training rows."""
    train = study.scored[Part.TRAIN]
    if study not in _searches:
        rows = (study.predictors, study.values.take(train.rows, axis=1), train.target)
        _searches[study] = Search(*rows, study.grown.objective, study.model.settings, progress)
    return _searches[study], study.under(train, node)


def node_tests(study: TreeStudy, node: int, progress: Progress) -> list[SplitTest]:
    search, rows = _search_in(study, node, progress)
    return search.tests(rows)


def own_test(study: TreeStudy, node: int, progress: Progress) -> tuple[SplitTest, list[SplitTest]]:
    """The test of the split that a node has, and those of every predictor there."""
    (search, rows), division = _search_in(study, node, progress), division_at(study.tree, node)
    found = search.tests(rows)
    if own := next((each for each in found if each.division.same_as(division)), None):
        return own, found
    reached = study.scored[Part.TRAIN].scores[rows]
    branch = np.searchsorted(study.tree.branches(node), reached, "right") - 1
    return search.test_of(division, rows, branch), found


def grow_under(study: TreeStudy, node: int, limits: Limits, progress: Progress) -> Tree:
    search, rows = _search_in(study, node, progress)
    return search.grow(rows, limits, progress)

"""How much of a tree is luck: its splits under resampling, and its size under other folds."""

from collections import Counter
from dataclasses import dataclass, replace

import numpy as np

from analysis.core.progress import Progress
from analysis.core.threads import map_on_threads
from analysis.data.table import Table
from analysis.evaluate.refitting import data_of
from analysis.families.tree.by_hand import one_split
from analysis.families.tree.fitted import FittedTree, tree_of
from analysis.families.tree.fitting import ranked_rows, tree_folds
from analysis.families.tree.study import TreeStudy
from analysis.models.protocol import Model
from analysis.tree.cross_validation import CrossValidation, grow_and_validate
from analysis.tree.growing import grow_tree
from analysis.tree.kernels.records import LEFT, MASS, RIGHT, WEIGHT
from analysis.tree.many_way import division_at
from analysis.tree.nodes import Tree

RESAMPLES = 50
SEEDS = 20
# A resample holds this share of the distinct rows, and its leaves count each only once.
DISTINCT_SHARE = 1 - np.exp(-1)


@dataclass(frozen=True)
class SplitStability:
    wins: dict[int, float]  # column: the share of resamples in which it gives the best split
    cut_range: tuple[float, float] | None  # the middle 90% of the cuts on the split's own column
    levels_kept: float | None  # for a category, the share of levels that stay on their side


def is_plain(tree: Tree, node: int) -> bool:
    """Whether CART's search could have made that split."""
    division = division_at(tree, node)
    return division.ways == 2 and division.missing is None


def _levels_kept(tree: Tree, node: int, stump: Tree, at: int) -> float:
    def sides(of: Tree, split: np.ndarray) -> dict[int, int]:
        return {level: side for side in (LEFT, RIGHT) for level in of.levels_going(split, side)}

    own, again = sides(tree, tree.split(node)), sides(stump, stump.splits[at])
    shared = own.keys() & again.keys()
    same = sum(own[level] == again[level] for level in shared) / max(len(shared), 1)
    return float(max(same, 1 - same))  # which side is called left is arbitrary


def _resample_node(
    study: TreeStudy, node: int, groups: np.ndarray | None, seed: int, progress: Progress
) -> SplitStability:
    rows, grown = study.training_rows(node), study.grown
    # Rows that belong together are drawn together. A copy of a row belongs with it.
    unit = np.unique(rows.rows if groups is None else groups[rows.rows], return_inverse=True)[1]
    units = int(unit.max()) + 1
    ranked, count = study.ranked(rows, progress), len(rows.target)
    minbucket = max(1, round(grown.limits.minbucket * DISTINCT_SHARE))
    limits = replace(one_split(grown.limits, len(study.predictors)), minbucket=minbucket)

    def refit(index: int) -> Tree:
        rng = np.random.default_rng([seed, study.tree.number(node), index])
        draws = np.bincount(rng.integers(0, units, units), minlength=units)[unit]
        chosen = np.flatnonzero(draws)
        target = rows.target[chosen]
        target[:, [WEIGHT, MASS]] *= draws[chosen, None]
        return grow_tree(ranked, chosen, target, grown.objective, limits, progress)

    threads = None if count > 5000 else 1  # on few rows the time goes to Python, under the GIL
    stumps = map_on_threads(refit, range(RESAMPLES), progress, most_threads=threads)
    wins = Counter(int(stump.splits["column"][0]) for stump in stumps if len(stump.splits))
    split = study.tree.split(node)
    own = [
        (stump, int(at))
        for stump in stumps
        for at in np.flatnonzero(stump.splits["column"] == split["column"])
    ]
    cut_range = levels_kept = None
    if own and split["level_count"]:
        levels_kept = float(np.mean([_levels_kept(study.tree, node, *found) for found in own]))
    elif own:
        cuts = [stump.splits["cut"][at] for stump, at in own]
        low, high = np.quantile(cuts, [0.05, 0.95], method="nearest")
        cut_range = (float(low), float(high))
    shares = {column: times / RESAMPLES for column, times in wins.most_common()}
    return SplitStability(shares, cut_range, levels_kept)


def resample_splits(
    study: TreeStudy, fitted: FittedTree, seed: int, progress: Progress
) -> dict[int, SplitStability]:
    """For each two-way split in use, search again on bootstrap resamples of its rows."""
    nodes = np.array([n for n in fitted.split_nodes.tolist() if is_plain(study.tree, n)], int)
    work = study.tree.nodes["rows"][nodes] + 1000.0
    groups = data_of(study.model, study.source).groups
    found: dict[int, SplitStability] = {}
    for node, done in zip(nodes.tolist(), np.cumsum(work) - work, strict=True):
        progress.report(done / work.sum(), f"split {len(found) + 1:,} of {len(nodes):,}")
        found[node] = _resample_node(study, node, groups, seed, progress)
    return found


def repeat_cross_validation(
    model: Model, source: Table, progress: Progress
) -> list[CrossValidation]:
    """The same tree and rows, with the folds dealt from each of the seeds after the model's."""
    data = data_of(model, source)
    grown, whole, repeats = tree_of(model).grown, ranked_rows(data, progress), []
    for index in range(SEEDS):
        stage = progress.stage(index, SEEDS, f"seed {index + 1} of {SEEDS}")
        folds = tree_folds(data, whole, int(model.settings["folds"]), data.seed + 1 + index, stage)
        validation = grow_and_validate(*whole[:2], grown.objective, grown.limits, folds, stage)[2]
        assert validation is not None
        repeats.append(validation)
    return repeats


def chosen_sizes(fitted: FittedTree, steps: list[int]) -> list[tuple[int, int]]:
    """Each number of leaves with how often it was chosen, smallest first."""
    return sorted(Counter(int(fitted.grown.sequence.splits[step]) + 1 for step in steps).items())

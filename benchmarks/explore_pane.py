"""Each tab of the Explore pane on a long table and a wide one, and its statistics beside R's.

python -m benchmarks.explore_pane [--rows N] [--columns N]
"""

import argparse
import time
from collections.abc import Callable
from functools import partial

import numpy as np

from analysis.core.progress import Progress
from analysis.data.roles import RoleChoices
from analysis.data.table import Table, number_column
from analysis.explore.clusters import ELBOW_CLUSTERS, study_clusters
from analysis.explore.components import study_components
from analysis.explore.correlation import correlations
from analysis.explore.scope import Scope
from analysis.explore.selection import Selection
from analysis.prepare.steps.multivariate.clustering import Method
from analysis.prepare.steps.multivariate.clusters import KeepClusters
from analysis.project.project import Project
from analysis.project.recipe_edits import with_summaries
from benchmarks.portfolio import PREDICTORS
from benchmarks.processes import measure_r, portfolio_file
from benchmarks.window import Bench
from gui.navigation import Pane
from gui.panes.explore.clusters import ClustersTab
from gui.panes.explore.pane import ExplorePane

MEASURES = PREDICTORS[:14]
PEER_ROWS, WIDE_ROWS = 100_000, 2_000
R_SCRIPT = """
x <- as.matrix(read.csv(commandArgs(TRUE)[1])[1:14])
elbow <- function(z) for (k in 1:10) kmeans(z, k, nstart = 10, iter.max = 100)
cat(system.time(cor(x, use = "pairwise.complete.obs"))[[3]],
  system.time(prcomp(x, scale. = TRUE))[[3]],
  system.time(suppressWarnings(elbow(scale(x))))[[3]])
"""


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def time_tabs(bench: Bench, table_name: str) -> None:
    def report(name: str, action: Callable[[], object]) -> None:
        acting, bench.longest_stall = seconds(action), 0
        taken = acting + seconds(bench.settle)
        stall = 1000 * max(acting, bench.longest_stall)
        print(f"| {table_name} | {name} | {taken:.2f} s | {stall:.0f} ms |", flush=True)

    report("Summary", partial(bench.workspace.go_to, Pane.EXPLORE))
    pane = bench.workspace.pane(Pane.EXPLORE)
    assert isinstance(pane, ExplorePane)
    for index in range(1, pane.tabs.count()):
        report(pane.tabs.tabText(index), partial(pane.tabs.setCurrentIndex, index))
    tab = pane.tab_of(ClustersTab)
    for method in (Method.BISECTING, Method.HIERARCHICAL):
        report(f"Clusters, {method}", partial(tab.method.pick, method))
    report("Moving the dendrogram's cut", partial(tab.count.setValue, 6))
    first = Selection(((tab.profiles.clusters.conditions[0],),), tab.profiles.made)
    report("Selecting a cluster", partial(tab.selected.emit, first))
    report("Keeping the cluster", tab.keep_button.click)


def wide_project(columns: int) -> Project:
    rng = np.random.default_rng(1)
    values = rng.normal(size=(columns, WIDE_ROWS)) + rng.normal(size=WIDE_ROWS)
    values[rng.random(values.shape) < 0.001] = np.nan
    table = Table(tuple(number_column(f"x{at}", each) for at, each in enumerate(values)))
    return with_summaries(Project("Synthetic", table, choices=RoleChoices("x0")))


def beside_r(bench: Bench) -> None:
    bench.open_portfolio(PEER_ROWS, "lapse", PREDICTORS)
    scope = Scope(bench.state.project.prepared, bench.state.project.parts)
    step = KeepClusters(MEASURES, name="", count=ELBOW_CLUSTERS)
    ours: dict[str, Callable[[Progress], object]] = {
        "Correlations": partial(correlations, scope, MEASURES, False, False),
        "PCA": partial(study_components, scope, MEASURES, True),
        "k-means, 1 to 10 clusters": partial(study_clusters, scope, step),
    }
    with portfolio_file(PEER_ROWS) as path:
        theirs = measure_r(R_SCRIPT, path)[0].split()
    print(f"\n| {PEER_ROWS:,} rows, {len(MEASURES)} columns | Leafwise | R |\n|---|--:|--:|")
    for (name, work), peer in zip(ours.items(), theirs, strict=True):
        print(f"| {name} | {seconds(partial(work, Progress())):.2f} s | {float(peer):.2f} s |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--columns", type=int, default=5_000)
    arguments, bench = parser.parse_args(), Bench()
    print("| Table | Work | Until shown | Longest stall |\n|---|---|--:|--:|")
    bench.open_portfolio(arguments.rows, "lapse", PREDICTORS)
    time_tabs(bench, f"{arguments.rows:,} rows")
    bench.state.open(wide_project(arguments.columns))
    bench.settle()
    time_tabs(bench, f"{arguments.columns:,} columns")
    beside_r(bench)
    bench.close()


if __name__ == "__main__":
    main()

"""Drawing, pruning and panning in the real window.

python -m benchmarks.explorer [--orange PYTHON]
"""

import argparse
import statistics
import time
from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QPointF
from PySide6.QtWidgets import QApplication

from benchmarks.portfolio import PREDICTORS
from benchmarks.processes import ROOT, measure, portfolio_file
from benchmarks.window import Bench
from gui.navigation import Pane
from gui.panes.tree.pane import Tab, TreePane

DRAWN_LEAVES, PRUNED_LEAVES = 750, 2500


def milliseconds(actions: list[Callable[[], object]]) -> str:
    """Each action, until the window has painted its result."""
    taken = []
    for action in actions:
        start = time.perf_counter()
        action()
        QApplication.processEvents()
        taken.append(1000 * (time.perf_counter() - start))
    return f"{statistics.median(taken):.1f} ms | {max(taken):.1f} ms"


def tree_of(bench: Bench, rows: int, leaves: int) -> TreePane:
    bench.open_portfolio(rows, "lapse", PREDICTORS)
    bench.fit(
        "tree", cp=0.02 / leaves, prune="none", prune_on="brier", minbucket=rows // leaves // 8
    )
    pane = bench.workspace.pane(Pane.TREE)
    assert isinstance(pane, TreePane)
    pane.explorer.prune_to(pane.explorer.fitted.with_at_most(leaves).step)
    bench.settle()
    return pane


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--orange", help="a Python that has Orange3 3.40 and PyQt6")
    orange, bench = parser.parse_args().orange, Bench()
    print("| Work | Median | Slowest |\n|---|--:|--:|")
    if orange:
        with portfolio_file(50_000) as path:
            output, _ = measure(orange, ROOT / "benchmarks/orange_viewer.py", path, DRAWN_LEAVES)
        seconds, count = output.split()[-2:]
        print(
            f"| Orange lays out and paints {int(count):,} nodes | {1000 * float(seconds):.0f} ms "
            "| |"
        )
    pane = tree_of(bench, 50_000, DRAWN_LEAVES)

    def step_aside() -> None:
        pane.explorer.prune_to(step - 1 if pane.explorer.fitted.step == step else step)

    step, nodes = pane.explorer.fitted.step, len(pane.explorer.fitted.nodes)
    print(f"| Leafwise shows {nodes:,} nodes, folded to fit | {milliseconds([step_aside] * 6)} |")
    pane.explorer.open(0, wholly=True)
    print(f"| With every branch open | {milliseconds([step_aside] * 6)} |")
    pane.views.turn_to(Tab.FLOW)
    print(f"| As a flow | {milliseconds([step_aside] * 6)} |")
    pane = tree_of(bench, 1_000_000, PRUNED_LEAVES)
    step, nodes, canvas = (
        pane.explorer.fitted.step,
        len(pane.explorer.fitted.nodes),
        pane.diagram.canvas,
    )
    steps: list[Callable[[], object]] = [
        partial(pane.explorer.prune_to, step + by) for by in range(-20, 1)
    ]
    print(f"| A pruning step: {nodes:,} nodes, a million rows | {milliseconds(steps)} |")
    tree, leaves = pane.explorer.fitted.grown.tree, pane.explorer.fitted.leaves
    deepest = int(tree.head[leaves[tree.depth[leaves].argmax()]])
    for name, node, wholly in (("the deepest branch open", deepest, False), ("all open", 0, True)):
        pane.explorer.open(node, wholly)
        canvas.motion.stop()
        bench.settle()
        moves: list[Callable[[], object]] = [
            partial(canvas.pan, QPointF(7 * way, 7 * way)) for way in [1, -1] * 20
        ]
        print(f"| A pan frame, {name} | {milliseconds(moves)} |")
    bench.close()


if __name__ == "__main__":
    main()

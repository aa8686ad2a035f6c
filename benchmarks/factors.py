"""Editing a factor in the real window.

python -m benchmarks.factors [FILE TARGET EXPOSURE NUMBER]
"""

import statistics
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication

from analysis.data.roles import Role
from benchmarks.portfolio import PREDICTORS
from benchmarks.window import Bench
from gui.navigation import Pane
from gui.panes.factors.chart import ChartView
from gui.panes.factors.pane import FactorsPane

ROWS = 678_013


def milliseconds(bench: Bench, view: ChartView, actions: list[Callable[[], object]]) -> str:
    """Each action, until the chart and the figures have been painted anew."""
    taken = []
    for action in actions:
        old, start = view.plot.chart, time.perf_counter()
        action()
        while view.plot.chart is old:
            time.sleep(0.001)
            QApplication.processEvents()
        QApplication.processEvents()
        taken.append(1000 * (time.perf_counter() - start))
        bench.settle()
    return f"{statistics.median(taken):.0f} ms | {max(taken):.0f} ms"


def edit(bench: Bench, kind: str, number: str) -> None:
    bench.fit(kind)
    bench.workspace.go_to(Pane.FACTORS)
    bench.settle()
    pane = bench.workspace.pane(Pane.FACTORS)
    assert isinstance(pane, FactorsPane)
    pane.list.setCurrentItem(pane.list.findItems(number, Qt.MatchFlag.MatchExactly)[0])
    bench.settle()
    view = pane.chart

    def type_in(field: str, text: str) -> None:
        getattr(view, field).setText(text)
        getattr(view, field).returnPressed.emit()

    view.plot.chosen.emit([1, 2])
    drags: list[Callable[[], object]]
    drags = [partial(view.plot.effect_dragged.emit, 1, 0.05 * at) for at in range(12)]
    print(f"| {kind}: a step of a drag | {milliseconds(bench, view, drags)} |")
    view.plot.dropped.emit()
    bench.settle()
    for name, actions in (
        ("a typed value", [partial(type_in, "value", f"1.{at}") for at in range(8)]),
        ("smoothing", [view.smooth.click] * 8),
        ("new bands", [partial(type_in, "edges", f"2{at}; 40; 6{at}") for at in range(8)]),
    ):
        print(f"| {kind}: {name} | {milliseconds(bench, view, list(actions))} |")


def main() -> None:
    bench = Bench()
    file, target, exposure, number = sys.argv[1:] or ("", "claims", "exposure", "k05")
    if file:
        bench.window.files.open_path(Path(file))
        bench.settle()
        bench.workspace.bench.assign_role([target], Role.TARGET)
    else:
        bench.open_portfolio(ROWS, target, PREDICTORS)
    bench.workspace.bench.assign_role([exposure], Role.EXPOSURE)
    bench.settle()
    print("| Work | Median | Slowest |\n|---|--:|--:|")
    for kind in ("glm", "additive"):
        edit(bench, kind, number)
    bench.close()


if __name__ == "__main__":
    main()

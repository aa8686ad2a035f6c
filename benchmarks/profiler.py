"""Dragging in the profiler, in the real window: python -m benchmarks.profiler [ROWS ...]"""

import statistics
import sys
import time

from PySide6.QtWidgets import QApplication

from benchmarks.portfolio import PREDICTORS
from benchmarks.window import Bench
from gui.navigation import Pane
from gui.plots.explain.profiler import ProfilerPlot

STEPS = 40


def drag(bench: Bench, plot: ProfilerPlot) -> list[float]:
    """Milliseconds for each step, until every curve has been painted anew."""
    dial, taken = next(each for each in plot.profiles.dials if not each.has_levels), []
    for step in range(STEPS):
        old, start = plot.profiles, time.perf_counter()
        plot.moved.emit(dial.entry.name, dial.value_at((step + 0.5) / STEPS))
        while plot.profiles is old:
            time.sleep(0.0005)
            QApplication.processEvents()
        QApplication.processEvents()
        taken.append(1000 * (time.perf_counter() - start))
        bench.settle()
    return taken


def main() -> None:
    bench = Bench()
    print("| Model | Rows | Median | Slowest |\n|---|--:|--:|--:|")
    for rows in map(int, sys.argv[1:] or (10_000, 100_000)):
        bench.open_portfolio(rows, "lapse", PREDICTORS)
        for kind in ("forest", "boosting", "glm"):
            bench.fit(kind)
            bench.workspace.go_to(Pane.PREDICT)
            bench.settle()
            bench.tab("Profiler")
            bench.settle()
            taken = drag(bench, next(bench.shown(ProfilerPlot)))
            print(
                f"| {kind} | {rows:,} | {statistics.median(taken):.0f} ms | {max(taken):.0f} ms |"
            )
    bench.close()


if __name__ == "__main__":
    main()

"""Every kind of model and every pane in the real window, on each shape at two sizes.

python -m benchmarks.sweep [--shapes ...] [--kinds ...] [--panes KIND ...] [--file PATH TARGET]
"""

import argparse
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QApplication, QTabBar

from analysis.data.roles import RoleChoices
from analysis.models.registry import families
from benchmarks.shapes import SHAPES, TARGET, shape_file
from benchmarks.window import Bench
from gui.navigation import Pane

ROWS = {"wide": 300, "classes": 2_000, "postcode": 5_000, "rare": 20_000, "skewed": 5_000}
OF_A_MODEL = (Pane.EXPLAIN, Pane.EVALUATE, Pane.PREDICT, Pane.EXPORT)


class Sweep:
    def __init__(self, limit: float, clock: Callable[[], float]) -> None:
        self.bench, self._limit, self._clock = Bench(stops_at_errors=False), limit, clock
        self._refusal = ""
        self.bench.state.message.connect(self._note)

    def _note(self, text: str, is_error: bool) -> None:
        self._refusal = text if is_error else self._refusal

    def timed(self, action: Callable[[], object]) -> str:
        """Until no job is left. Past the limit, they are cancelled."""
        jobs, start, self._refusal, idle = self.bench.state.jobs, self._clock(), "", 0
        action()
        while idle < 3 and self._clock() - start < self._limit:
            time.sleep(0.005)
            QApplication.processEvents()
            idle = 0 if jobs.running else idle + 1
        taken = f"{self._clock() - start:.1f}" if idle else f">{self._limit:g}"
        while running := list(jobs.running):
            for job in running:
                jobs.cancel(job)
            jobs.wait(600)
            QApplication.processEvents()
        return "refused" if self._refusal else taken

    def open(self, path: Path, target: str) -> None:
        state = self.bench.state
        state.open(None)
        self.bench.window.files.open_path(path)
        self.bench.settle()
        state.edit("Roles", lambda project: replace(project, choices=RoleChoices(target)))
        self.bench.settle()

    def fit(self, kind: str) -> str:
        """With the figures that the list of models shows."""
        workspace = self.bench.workspace
        bench = workspace.bench
        bench.pane_wanted.disconnect()  # the family's own pane is timed apart
        taken = self.timed(lambda: bench.start_fit(bench.project.request(kind, {})))
        bench.pane_wanted.connect(workspace.go_to)
        return taken

    def tabs(self, pane: Pane) -> Iterator[tuple[str, str]]:
        workspace = self.bench.workspace
        yield pane.label, self.timed(partial(workspace.go_to, pane))
        for bar in [x for x in workspace.pane(pane).findChildren(QTabBar) if x.isVisible()]:
            first = bar.currentIndex()
            for at in (x for x in range(bar.count()) if x != first and bar.isTabVisible(x)):
                yield (
                    f"{pane.label}, {bar.tabText(at)}",
                    self.timed(partial(bar.setCurrentIndex, at)),
                )
            self.timed(partial(bar.setCurrentIndex, first))
        self.timed(partial(workspace.go_to, Pane.DATA))

    def run(self, kinds: list[str], with_panes: list[str]) -> Iterator[tuple[str, str]]:
        if with_panes:
            yield from self.tabs(Pane.EXPLORE)
        for family in (each for each in families() if each.kind in kinds):
            yield family.kind, (taken := self.fit(family.kind))
            if family.kind in with_panes and taken[0].isdigit():
                for pane in dict.fromkeys((Pane(family.pane), *OF_A_MODEL)):
                    yield from ((f"{family.kind}: {x}", own) for x, own in self.tabs(pane))
            self.timed(
                partial(
                    self.bench.state.edit, "Clear", lambda p: replace(p, models=(), selected=None)
                )
            )


def main() -> None:
    every = [each.kind for each in families() if each.uses_predictors and not each.combining]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--shapes", nargs="*", default=list(SHAPES), choices=SHAPES)
    parser.add_argument("--times", nargs="+", type=int, default=[1, 10], help="the usual rows")
    parser.add_argument("--kinds", nargs="*", default=every)
    parser.add_argument("--panes", nargs="*", default=[], help="kinds whose panes are timed")
    parser.add_argument("--file", nargs=2, action="append", default=[], metavar=("PATH", "TARGET"))
    parser.add_argument("--limit", type=float, default=30, help="seconds for any one step")
    parser.add_argument("--cpu", action="store_true", help="time on the processors, not the clock")
    given = parser.parse_args()
    sweep = Sweep(given.limit, time.process_time if given.cpu else time.perf_counter)

    def report(title: str, path: Path, target: str) -> None:
        sweep.open(path, target)
        for step, taken in sweep.run(given.kinds, given.panes):
            print(f"| {title} | {step} | {taken} |", flush=True)

    print("| Table | Step | Seconds |\n|---|---|--:|")
    for shape in given.shapes:
        for rows in (ROWS[shape] * times for times in given.times):
            with shape_file(shape, rows) as path:
                report(f"{shape}, {rows:,}", path, TARGET)
    for name, target in given.file:
        report(Path(name).name, Path(name), target)
    sweep.bench.close()


if __name__ == "__main__":
    main()

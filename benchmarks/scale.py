"""A whole piece of work in the window, at two sizes: each step's time and its longest stall.

python -m benchmarks.scale [--rows N ...]
"""

import argparse
import json
import os
import sys
import time
import traceback
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import (
    QPushButton,
    QSpinBox,
)

from analysis.core.progress import Progress
from analysis.core.settings import Value
from analysis.data.samples import SAMPLES
from analysis.families.tree.warm_up import warm_up
from analysis.prepare.partition import SplitBy
from analysis.prepare.step import Step
from analysis.prepare.steps.columns import Drop
from analysis.prepare.steps.levels import PoolRare
from analysis.prepare.steps.missing import DeclareMissing
from analysis.prepare.steps.rows import Resample, Sampling
from analysis.project.recipe_edits import add_steps
from analysis.project.split_edits import split_by
from analysis.project.storage import fingerprint
from benchmarks.processes import measure, portfolio_file
from benchmarks.window import Bench
from gui.navigation import Pane
from gui.panes.data.pane import DataPane
from gui.panes.evaluate.pane import EvaluatePane
from gui.panes.predict.pane import PredictPane
from gui.state import SavedFile
from gui.widgets.import_preview.origin import Origin

Action = Callable[[], Any]


class Work(Bench):
    def go(self, pane: Pane) -> Action:
        return lambda: self.workspace.go_to(pane)

    def add(self, *steps: Step) -> Action:
        return lambda: self.state.edit_watched(
            "Add", lambda p, progress: add_steps(p, list(steps), progress)
        )

    def scroll(self, row_share: float) -> None:
        pane = self.workspace.pane(Pane.DATA)
        assert isinstance(pane, DataPane)
        bar = pane.table.verticalScrollBar()
        bar.setValue(round(bar.maximum() * row_share))

    def preview_outliers(self) -> None:
        pane = self.workspace.pane(Pane.DATA)
        assert isinstance(pane, DataPane)
        pane.columns.grid.choose(0)
        menu = next(self.shown(QPushButton, "Rows")).menu()
        next(each for each in menu.actions() if each.text().startswith("Outliers")).trigger()

    def tuning(
        self, family: str, kind: str, settings: dict[str, Value], grid: dict[str, str]
    ) -> list[Action]:
        """Two candidates in two folds."""
        self.workspace.bench.drafts[kind] = settings
        return [
            self.go(Pane.TUNE),
            partial(self.pick, "Model", family),
            *(partial(self.type, f"Values of {name}", values) for name, values in grid.items()),
            lambda: next(self.shown(QSpinBox, "Folds")).setValue(2),
            partial(self.press, "Start the search"),
            partial(self.press, "Apply the best"),
        ]

    def cancel_a_forest(self) -> None:
        """The time beyond two seconds is how long its thread takes to end."""
        self.workspace.bench.drafts["forest"] = {"trees": 2000}
        self.workspace.bench.fit("forest")
        QTimer.singleShot(2000, self.window, self.state.jobs.cancel_latest)

    def drag_cutoff(self, x: float) -> None:
        pane = self.workspace.pane(Pane.EVALUATE)
        assert isinstance(pane, EvaluatePane)
        pane.results.roc_plot.dragged.emit(x, x**0.4)

    def score_file(self, path: Path) -> None:
        pane = self.workspace.pane(Pane.PREDICT)
        assert isinstance(pane, PredictPane)
        pane.file.choose(Origin(path))

    def steps(self, path: Path) -> Iterator[tuple[str, list[Action]]]:
        go, tab, press = (
            self.go,
            lambda title: partial(self.tab, title),
            lambda name: partial(self.press, name),
        )
        yield "Open the file", [partial(self.window.files.open_path, path)]
        yield "Scroll through it", [partial(self.scroll, at / 20) for at in range(21)]
        yield (
            "Choose the target, read the notices",
            [
                self.add(Drop(("claims", "cost", "exposure"))),
                partial(self.pick, "Target", "lapse"),
                go(Pane.EXPLORE),
                go(Pane.DATA),
            ],
        )
        yield (
            "Declare a code missing, pool levels",
            [self.add(DeclareMissing("k06", ("0",))), self.add(PoolRare("c06", 0.0322))],
        )
        yield (
            "Split by time",
            [lambda: self.state.edit_slowly("Split", lambda p: split_by(p, SplitBy.TIME, "k05"))],
        )
        yield "Fit the default tree", [lambda: self.workspace.bench.fit("tree")]
        yield "Preview outliers", [go(Pane.DATA), self.preview_outliers, press("Cancel")]
        yield "Correlations, balanced", [go(Pane.EXPLORE), tab("Correlation"), press("Balance")]
        yield (
            "Undersample",
            [
                go(Pane.DATA),
                self.add(Resample(Sampling.UNDER)),
                lambda: self.workspace.models.refit(),
            ],
        )
        yield (
            "Tune a forest of 30 trees",
            self.tuning(
                "Random forest",
                "forest",
                {"trees": 30},
                {"Variables": "4", "Smallest leaf": "10, 50"},
            ),
        )
        yield (
            "Tune boosting of 100 rounds",
            self.tuning(
                "Gradient",
                "boosting",
                {"rounds": 100, "early_stopping": False},
                {"Learning": "0.1", "Leaves": "7, 15"},
            ),
        )
        yield (
            "Compare, with cross-validation",
            [go(Pane.EVALUATE), tab("Compare"), tab("Precision"), tab("Gains")],
        )
        yield (
            "Drag the cutoff 20 times",
            [tab("This model"), *(partial(self.drag_cutoff, at / 21) for at in range(1, 21))],
        )
        yield "Choose a cutoff by rule", [partial(self.pick, "Rule", "Flag"), press("Choose")]
        yield "Importance, dependence, reasons", [go(Pane.EXPLAIN), tab("Partial"), tab("Reasons")]
        yield "Score the file", [go(Pane.PREDICT), tab("A file"), partial(self.score_file, path)]
        saved = path.with_suffix(".leafwise")
        self.state.file = SavedFile(saved, fingerprint(saved), self.state.project.source)
        yield "Save the project", [go(Pane.DATA), self.window.files.save]
        yield "Cancel a forest after 2 s", [self.cancel_a_forest]

    def timed(self, actions: list[Action]) -> tuple[float, float]:
        self.longest_stall, start = 0.0, time.perf_counter()
        for action in actions:
            QTimer.singleShot(0, self.window, action)  # so that it counts as a turn of the loop
            self.settle()
        self.state.jobs.wait(60)
        return time.perf_counter() - start, self.longest_stall


def work_through(rows: int) -> None:
    work = Work()
    sys.excepthook = lambda *error: (traceback.print_exception(*error), os._exit(1))
    work.timed([partial(work.window.files.open_sample, SAMPLES[0]), lambda: warm_up(Progress())])
    with portfolio_file(rows) as path:
        for name, actions in work.steps(path):
            print(json.dumps([name, *work.timed(actions)]), flush=True)
    work.close()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, nargs="+", default=[100_000, 1_000_000])
    parser.add_argument("--one", type=int, help="just this size, in this process, as JSON lines")
    arguments = parser.parse_args()
    if arguments.one:
        work_through(arguments.one)
        return
    runs = [measure(sys.executable, "-m", "benchmarks.scale", "--one", n) for n in arguments.rows]
    print("| Step |", *(f"{rows:,} rows | Longest stall |" for rows in arguments.rows))
    print("|---|" + "--:|--:|" * len(runs))
    for steps in zip(*(map(json.loads, output.splitlines()) for output, _ in runs), strict=True):
        print(
            f"| {steps[0][0]} |", *(f"{s:.1f} s | {1000 * stall:.0f} ms |" for _, s, stall in steps)
        )
    print("| Peak memory |", *(f"{peak:,.0f} MB | |" for _, peak in runs))


if __name__ == "__main__":
    main()

"""Takes the pictures for the README and the tutorial: python -m scripts.make_pictures"""

from pathlib import Path

from analysis.data.samples import SAMPLES
from analysis.metrics.cutoffs import Costs
from analysis.project import edits
from benchmarks.window import Bench
from gui import theme
from gui.navigation import Pane
from gui.panes.tree.pane import TreePane

FOLDER = Path(__file__).resolve().parent.parent / "docs" / "pictures"
FRAUD = SAMPLES[3]


def main() -> None:
    bench = Bench()
    theme.apply("light")
    FOLDER.mkdir(exist_ok=True)

    def take(name: str) -> None:
        bench.settle()
        bench.window.grab().save(str(FOLDER / f"{name}.png"))

    bench.window.files.open_sample(FRAUD)
    take("data")
    bench.workspace.go_to(Pane.EXPLORE)
    take("explore")
    bench.fit("tree")
    pane = bench.workspace.pane(Pane.TREE)
    assert isinstance(pane, TreePane)
    pane.explorer.prune_to(pane.explorer.fitted.with_at_most(6).step)
    take("tree")
    bench.fit("boosting")
    bench.workspace.go_to(Pane.EVALUATE)
    bench.settle()
    bench.tab("Compare")
    take("compare")
    bench.tab("This model")
    bench.state.edit("Costs", lambda p: edits.set_costs(p, "fraud", Costs(2, 2, 40, 0)))
    bench.settle()
    bench.press("Choose")
    take("cutoff")
    bench.workspace.go_to(Pane.PREDICT)
    take("predict")
    bench.tab("Profiler")
    take("profiler")
    bench.workspace.go_to(Pane.EXPORT)
    take("report")
    bench.close()


if __name__ == "__main__":
    main()

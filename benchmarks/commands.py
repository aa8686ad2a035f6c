"""Short commands from start to exit, beside release 0.1.0: python -m benchmarks.commands

By default the table is the synthetic portfolio at 900 rows.
"""

import argparse
import statistics
import tempfile
import time
from pathlib import Path

from benchmarks.processes import LEAFWISE, measure, portfolio_file
from benchmarks.released import released


def seconds(*command: object) -> float:
    started = time.perf_counter()
    measure(*command)
    return time.perf_counter() - started


def compare(path: Path, target: str, runs: int, folder: Path) -> None:
    programs, fit = (LEAFWISE, released()), ["fit", path, "--target", target, "--model"]
    measure(*released(), *fit, "tree", "--save", project := folder / "tree.leafwise")
    commands = {
        "fit, a tree": [*fit, "tree"],
        "fit, a GLM": [*fit, "glm"],
        "inspect": ["inspect", path],
        "score, a tree": ["score", project, path, "--out", folder / "scored.csv"],
    }
    print("| Command | Leafwise | Release 0.1.0 | Ratio |\n|---|--:|--:|--:|")
    for name, words in commands.items():
        times = [[seconds(*program, *words) for program in programs] for _ in range(runs)]
        now, then = map(statistics.median, zip(*times, strict=True))
        print(f"| {name} | {now:.2f} s | {then:.2f} s | {now / then:.2f} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--file", type=Path)
    parser.add_argument("--target", default="lapse")
    parser.add_argument("--runs", type=int, default=5)
    arguments = parser.parse_args()
    with portfolio_file(900) as path, tempfile.TemporaryDirectory() as folder:
        compare((arguments.file or path).resolve(), arguments.target, arguments.runs, Path(folder))


if __name__ == "__main__":
    main()

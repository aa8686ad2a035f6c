"""Times the opening of the synthetic portfolio as CSV, beside a bare pandas.read_csv.

python -m benchmarks.reading [--rows N] [--missing SHARE] [--repeats N] [--file CSV]
"""

import argparse
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import pandas as pd
from PySide6.QtCore import QTimer

from analysis.data.reading import read_table
from analysis.data.samples import SAMPLES
from benchmarks.portfolio import make_portfolio
from benchmarks.window import Bench

TICK_SECONDS = 0.005


def time_in_worker(job: Callable[[], object]) -> tuple[float, float]:
    """The job's seconds, and the longest that it kept the main thread (the window) waiting."""
    with ThreadPoolExecutor(1) as pool:
        start = tick = time.perf_counter()
        longest = 0.0
        future = pool.submit(job)
        while not future.done():
            time.sleep(TICK_SECONDS)
            previous, tick = tick, time.perf_counter()
            longest = max(longest, tick - previous - TICK_SECONDS)
        future.result()
    return tick - start, longest


def compare(path: Path, repeats: int) -> None:
    ours, theirs = [], []
    for _ in range(repeats):
        ours.append(time_in_worker(partial(read_table, path)))
        theirs.append(time_in_worker(partial(pd.read_csv, path)))
    seconds, bare = min(ours)[0], min(theirs)[0]
    print(f"file             {path.stat().st_size / 1e6:.0f} MB")
    print(f"pandas.read_csv  {bare:.2f} s")
    print(f"Leafwise         {seconds:.2f} s, {seconds / bare:.2f} times as long")
    print(f"longest stall    {max(stall for _, stall in ours) * 1000:.0f} ms")


def open_in_window(path: Path) -> None:
    """From the choice of the file to the Data pane on show."""
    bench, shares = Bench(), set[float | None]()
    jobs = bench.state.jobs
    watch = QTimer(interval=20)
    watch.timeout.connect(lambda: shares.update(job.progress.share for job in jobs.running))
    bench.window.files.open_sample(SAMPLES[0])  # so that imports are not counted
    bench.settle()
    bench.longest_stall, start = 0.0, time.perf_counter()
    watch.start()
    bench.window.files.open_path(path)
    bench.settle()
    seconds, steps = time.perf_counter() - start, len(shares - {None})
    print(f"in the window    {seconds:.2f} s, with {steps} steps of progress")
    print(f"longest stall    {bench.longest_stall * 1000:.0f} ms")
    bench.close()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--missing", type=float, default=0.0)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--file", type=Path, help="time this file instead")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        path = arguments.file or Path(folder) / "portfolio.csv"
        if not arguments.file:
            make_portfolio(arguments.rows, missing=arguments.missing).to_csv(path, index=False)
        compare(path, arguments.repeats)
        open_in_window(path)


if __name__ == "__main__":
    main()

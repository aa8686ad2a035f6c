"""Times joins of synthetic policies and claims, beside bare pandas, and then in the window.

python -m benchmarks.joins [--rows N] [--repeats N]
"""

import argparse
import time
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
import pandas as pd

from analysis.combine.join import Join, Repeats
from analysis.combine.summaries import Statistic, new_columns
from analysis.core.progress import Progress
from analysis.data.reading import ReadOptions, read_frame
from analysis.data.sources import TableFile
from analysis.data.table import Table
from analysis.project.project import Project
from analysis.project.recipe_edits import with_summaries
from benchmarks.portfolio import make_portfolio
from benchmarks.window import Bench
from gui.panes.data.combining.join import JoinDialog

KEY = (("key", "key"),)
Case = tuple[str, Table, Join, Callable[[], pd.DataFrame]]


def _read(frame: pd.DataFrame) -> Table:
    return read_frame(frame, ReadOptions()).table


def _merged(own: pd.DataFrame, other: pd.DataFrame, is_summary: bool) -> pd.DataFrame:
    if is_summary:
        other = other.groupby("key", sort=False)["paid"].agg(["size", "sum"]).reset_index()
    merged = own.merge(other, "left", "key")
    return merged.fillna({"size": 0, "sum": 0}) if is_summary else merged


def cases(rows: int) -> Iterator[Case]:
    """Both sides have that many rows, in no order."""
    rng, policies = np.random.default_rng(1), make_portfolio(rows)
    rest, ids = _read(policies), rng.permutation(rows) * 3
    digits = pd.Series(ids).astype("str")
    kinds = {"number": pd.Series(ids), "text": "P" + digits, "padded": digits.str.zfill(9)}
    for kind, keys in kinds.items():
        own = policies.assign(key=keys)
        table = rest.with_column(_read(own[["key"]])["key"])
        for is_summary in (False, True):
            picked = rng.integers(rows, size=rows) if is_summary else rng.permutation(rows)
            other = pd.DataFrame({"key": keys.array[picked], "paid": rng.gamma(2, 500, rows)})
            totals = [(None, Statistic.COUNT), ("paid", Statistic.SUM)]
            columns = new_columns(totals if is_summary else [("paid", None)], table.names)
            repeats = Repeats.SUMMARISE if is_summary else Repeats.REFUSE
            join = Join(TableFile("claims", _read(other)), KEY, columns, repeats)
            title = f"{kind} keys, {'summarised' if is_summary else 'one to one'}"
            yield title, table, join, partial(_merged, own, other, is_summary)


def _seconds(work: Callable[[], object]) -> float:
    start = time.process_time()
    work()
    return time.process_time() - start


def in_window(bench: Bench, table: Table, join: Join) -> str:
    """From the guess at the key, through the preview, to the joined table on show."""
    bench.state.open(with_summaries(Project("policies", table), Progress()))
    bench.settle()
    bench.longest_stall, start = 0.0, time.perf_counter()
    dialog = JoinDialog(bench.workspace, bench.state, Join(join.file, (), ()), None)
    dialog.open()
    bench.settle()
    dialog.accept_button.click()
    bench.settle()
    (made,) = bench.state.project.table_steps
    assert made.describe() == join.describe()
    return f"{time.perf_counter() - start:.1f} s, longest stall {bench.longest_stall * 1000:.0f} ms"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--repeats", type=int, default=3)
    arguments, bench = parser.parse_args(), Bench()
    for title, table, join, bare in cases(arguments.rows):
        ours = partial(join.apply, table, Progress())
        assert np.allclose(ours().columns[-1].values, bare().iloc[:, -1])
        times = [(_seconds(ours), _seconds(bare)) for _ in range(arguments.repeats)]
        seconds, theirs = np.min(times, axis=0)
        ratio = f"{seconds:.2f} s of CPU, pandas {theirs:.2f} s, {seconds / theirs:.2f} times"
        print(f"{title:24} {ratio}; in the window {in_window(bench, table, join)}")
    bench.close()


if __name__ == "__main__":
    main()

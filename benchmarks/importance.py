"""Permutation importance, beside the fit: python -m benchmarks.importance [--kinds KIND ...]"""

import argparse
import time

from analysis.core.progress import Progress
from analysis.data.roles import Roles
from analysis.explain.importance import permutation_importance
from analysis.models.fitting import Request, fit_model
from analysis.models.warm_up import warm_up
from analysis.prepare.partition import Partition
from benchmarks.shapes import SHAPES, TARGET, make_shape
from benchmarks.tables import table_of


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--shape", choices=SHAPES, default="wide")
    parser.add_argument("--rows", type=int, nargs="+", default=[1000, 2000])
    parser.add_argument("--kinds", nargs="+", default=["forest"])
    arguments = parser.parse_args()
    warm_up(*arguments.kinds)
    print("| Model | Rows | Fit | Importance | Ratio | First three |\n|---|--:|--:|--:|--:|---|")
    for rows in arguments.rows:
        table = table_of(make_shape(arguments.shape, rows))
        roles = Roles(TARGET, tuple(name for name in table.names if name != TARGET))
        for kind in arguments.kinds:
            model = fit_model(table, (), Partition(), Request(kind, roles, {}), Progress())
            started = time.perf_counter()
            names = permutation_importance(model, table, Progress()).ranked()[0]
            seconds = time.perf_counter() - started
            print(
                f"| {kind} | {rows:,} | {model.fit_seconds:.2f} s | {seconds:.2f} s "
                f"| {seconds / model.fit_seconds:.1f}× | {', '.join(names[:3])} |",
                flush=True,
            )


if __name__ == "__main__":
    main()

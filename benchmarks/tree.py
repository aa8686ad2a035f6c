"""A tree and its ten folds, beside R's rpart: python -m benchmarks.tree [--rows N ...]"""

import argparse
import json
import statistics
from pathlib import Path

from benchmarks.portfolio import PREDICTORS
from benchmarks.processes import LEAFWISE, measure, measure_r, portfolio_file

SETTINGS = {"cp": 0.0001, "minsplit": 20, "minbucket": 7, "folds": 10, "prune": "none"}
RPART = """
library(rpart)
table <- read.csv(commandArgs(TRUE)[1], stringsAsFactors = TRUE, na.strings = "")
took <- system.time(fit <- rpart(lapse ~ {predictors}, table,
  cp = {cp}, minsplit = {minsplit}, minbucket = {minbucket}, xval = {folds}))
cat(took[["elapsed"]], sum(fit$frame$var == "<leaf>"), min(fit$cptable[, "xerror"]))
"""
RUNS = 3


def leafwise(path: Path) -> tuple[float, int, float, float]:
    command = [*LEAFWISE, "fit", path, "--target", "lapse", "--model", "tree", "--test-share", 0]
    command += ["--predictors", ",".join(PREDICTORS), "--json"]
    command += [f"--set={name}={value}" for name, value in SETTINGS.items()]
    runs = [measure(*command) for _ in range(RUNS)]
    reports = [json.loads(output) for output, _ in runs]
    seconds = statistics.median(report["fit_seconds"] for report in reports)
    error = min(row["cv_error"] for row in reports[0]["cp_table"])
    return seconds, reports[0]["leaves"], error, max(memory for _, memory in runs)


def rpart(path: Path) -> tuple[float, int, float, float]:
    script = RPART.format(predictors=" + ".join(PREDICTORS), **SETTINGS)
    output, memory = measure_r(script, path)
    seconds, leaves, error = output.split()
    return float(seconds), int(leaves), float(error), memory


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, nargs="+", default=[100_000, 1_000_000])
    parser.add_argument("--missing", type=float, nargs="+", default=[0.0, 0.1])
    arguments = parser.parse_args()
    print("| Rows | Missing | Leafwise | rpart | Ratio | Peak memory | Leaves | Least CV error |")
    print("|--:|--:|--:|--:|--:|--:|--:|--:|")
    for rows in arguments.rows:
        for missing in arguments.missing:
            with portfolio_file(rows, missing) as path:
                seconds, leaves, errors, memory = zip(leafwise(path), rpart(path), strict=True)
            print(
                f"| {rows:,} | {missing:.0%} | {seconds[0]:.2f} s | {seconds[1]:.1f} s "
                f"| {seconds[1] / seconds[0]:.1f}× | {memory[0]:,.0f} / {memory[1]:,.0f} MB "
                f"| {leaves[0]:,} / {leaves[1]:,} | {errors[0]:.3f} / {errors[1]:.3f} |",
                flush=True,
            )


if __name__ == "__main__":
    main()

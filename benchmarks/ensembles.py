"""A forest and boosting, beside their peers: python -m benchmarks.ensembles [--rows N]

Each is fitted to the same synthetic rows, from a table in memory, and judged on as many more.
"""

import argparse
import statistics
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import lightgbm
import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import roc_auc_score

from analysis.core.progress import Progress
from analysis.core.threads import thread_count
from analysis.data.roles import Roles
from analysis.data.table import Column, Kind, Table, number_column
from analysis.models.fitting import Request, fit_model
from analysis.prepare.partition import Partition
from benchmarks.portfolio import PREDICTORS, make_portfolio
from benchmarks.processes import measure_r, portfolio_file

FOREST = {"trees": 100, "minbucket": 10, "mtry": 4}
BOOSTING = {"rounds": 200, "learning_rate": 0.05, "leaves": 31, "early_stopping": False}
# As LightGBM has them.
BOOSTING |= {"l2": 0, "max_step": 0, "minbucket": 20, "subsample": 1, "colsample": 1}
RANGER = """
library(ranger)
table <- read.csv(commandArgs(TRUE)[1], stringsAsFactors = TRUE)
train <- seq_len(nrow(table) / 2)
leaf <- if ("min.bucket" %in% names(formals(ranger))) list(min.bucket = {minbucket}) else
  list(min.node.size = 2 * {minbucket})
took <- system.time(fit <- do.call(ranger, c(leaf, list(lapse ~ {predictors}, table[train, ],
  num.trees = {trees}, mtry = {mtry}, probability = TRUE, respect.unordered.factors = "order",
  num.threads = {threads}, seed = 1, verbose = FALSE))))
cat(took[["elapsed"]], predict(fit, table[-train, ], verbose = FALSE)$predictions[, "yes"])
"""
RUNS = 5

Outcome = tuple[float, np.ndarray]  # seconds, and the test rows' probabilities of a lapse


def timed(fit: Callable[[], Any], runs: int = RUNS) -> tuple[float, Any]:
    seconds = []
    for _ in range(runs):
        started = time.perf_counter()
        model = fit()
        seconds.append(time.perf_counter() - started)
    return statistics.median(seconds), model


def category(name: str, labels: pd.Series) -> Column:
    codes, levels = pd.factorize(labels, sort=True)
    return Column(name, Kind.CATEGORY, codes.astype(np.int32), tuple(levels))


def leafwise(frame: pd.DataFrame, rows: int, kind: str, settings: dict[str, Any]) -> Outcome:
    table = Table(
        tuple(
            number_column(name, frame[name].to_numpy())
            if frame[name].dtype.kind in "if"
            else category(name, frame[name])
            for name in frame.columns
        )
    )
    train, request = (
        table.take(np.arange(rows)),
        Request(kind, Roles("lapse", PREDICTORS), settings),
    )
    seconds, model = timed(lambda: fit_model(train, (), Partition(0), request, Progress()))
    return seconds, model.predict(model.values(table)[:, rows:])[:, 1]


def ranger(path: Path) -> Outcome:
    script = RANGER.format(predictors=" + ".join(PREDICTORS), threads=thread_count(), **FOREST)
    seconds, *probabilities = measure_r(script, path)[0].split()
    return float(seconds), np.array(probabilities, float)


def scikit_learn(frame: pd.DataFrame, rows: int) -> Outcome:
    features = pd.get_dummies(frame[list(PREDICTORS)]).to_numpy(np.float32)
    forest = RandomForestClassifier(
        FOREST["trees"], min_samples_leaf=FOREST["minbucket"], n_jobs=thread_count(), random_state=1
    )
    seconds, _ = timed(lambda: forest.fit(features[:rows], frame["lapse"][:rows]), 1)
    return seconds, forest.predict_proba(features[rows:])[:, 1]


def bare_lightgbm(frame: pd.DataFrame, rows: int, **more: bool) -> Outcome:
    features = frame[list(PREDICTORS)].astype({n: "category" for n in PREDICTORS if n[0] == "c"})
    parameters = {
        "objective": "binary",
        "learning_rate": BOOSTING["learning_rate"],
        "num_leaves": BOOSTING["leaves"],
        "num_threads": thread_count(),
        "verbosity": -1,
        **more,
    }
    train, lapsed = features[:rows], frame["lapse"][:rows] == "yes"
    seconds, booster = timed(
        lambda: lightgbm.train(parameters, lightgbm.Dataset(train, lapsed), int(BOOSTING["rounds"]))
    )
    return seconds, booster.predict(features[rows:])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=100_000)
    rows = parser.parse_args().rows
    frame = make_portfolio(2 * rows)
    with portfolio_file(2 * rows) as path:
        forests = {"ranger": ranger(path), "scikit-learn": scikit_learn(frame, rows)}
    contests = {
        "Forest": {"Leafwise": leafwise(frame, rows, "forest", FOREST)} | forests,
        "Boosting": {
            "Leafwise": leafwise(frame, rows, "boosting", BOOSTING),
            # Leafwise sets these two, so that the model does not depend on the number of threads.
            "LightGBM, same settings": bare_lightgbm(
                frame, rows, deterministic=True, force_col_wise=True
            ),
            "LightGBM, free to vary with threads": bare_lightgbm(frame, rows),
        },
    }
    print(f"| Model, {rows:,} rows | Program | Time | Time ÷ Leafwise's | Test AUC |")
    print("|---|---|--:|--:|--:|")
    for model, outcomes in contests.items():
        for program, (seconds, probabilities) in outcomes.items():
            auc = roc_auc_score(frame["lapse"][rows:] == "yes", probabilities)
            ratio = seconds / outcomes["Leafwise"][0]
            print(f"| {model} | {program} | {seconds:.2f} s | {ratio:.2f} | {auc:.4f} |")


if __name__ == "__main__":
    main()

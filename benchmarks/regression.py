"""Three regressions beside R's glm, stepAIC and cv.glmnet: python -m benchmarks.regression"""

import argparse
import json
import statistics
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from benchmarks.portfolio import PREDICTORS
from benchmarks.processes import LEAFWISE, measure, measure_r, portfolio_file

RUNS = 3
IN_R = """
suppressMessages({{library(MASS); library(glmnet)}})
table <- read.csv(commandArgs(TRUE)[1], stringsAsFactors = TRUE, na.strings = "")
terms <- strsplit(commandArgs(TRUE)[2], ",")[[1]]
took <- system.time({{{fit}}})
cat(took[["elapsed"]], format({answer}, digits = 12), extSoftVersion()[["BLAS"]])
"""


@dataclass(frozen=True)
class Work:
    title: str
    rows: int
    options: str
    peer: str
    peer_fit: str
    answer: str  # a figure on which the two should agree
    peer_answer: str
    own_answer: Callable[[dict[str, Any]], float]


WORKS = {
    "poisson": Work(
        "Poisson with exposure and standard errors",
        1_000_000,
        "--target claims --exposure exposure --model glm --set family=poisson",
        "glm",
        'fit <- summary(glm(reformulate(c(terms, "offset(log(exposure))"), "claims"), '
        "poisson, table))",
        "deviance",
        "fit$deviance",
        lambda report: report["deviance"],
    ),
    "stepwise": Work(
        "Backward AIC",
        20_000,
        "--target lapse --model glm --set stepwise=backward",
        "stepAIC",
        'fit <- stepAIC(glm(reformulate(terms, "lapse"), binomial, table), '
        'direction = "backward", trace = 0)',
        "AIC",
        "AIC(fit)",
        lambda report: report["aic"],
    ),
    "lasso": Work(
        "Lasso path, 10 folds",
        100_000,
        "--target lapse --model elastic_net --set folds=10",
        "cv.glmnet",
        "fit <- cv.glmnet(model.matrix(reformulate(terms), table)[, -1], table$lapse, "
        'family = "binomial", nfolds = 10)',
        "least CV deviance",  # the folds differ, so this agrees to about three digits
        "min(fit$cvm)",
        lambda report: report["cv_deviance"],
    ),
}


def leafwise(work: Work, path: Path) -> tuple[float, float, float]:
    command = [*LEAFWISE, "fit", path, *work.options.split(), "--test-share", 0, "--json"]
    runs = [measure(*command, "--predictors", ",".join(PREDICTORS)) for _ in range(RUNS)]
    reports = [json.loads(output) for output, _ in runs]
    seconds = statistics.median(report["fit_seconds"] for report in reports)
    return seconds, work.own_answer(reports[0]), max(memory for _, memory in runs)


def peer(work: Work, path: Path) -> tuple[tuple[float, float, float], str]:
    """Also the BLAS library that R used."""
    script = IN_R.format(fit=work.peer_fit, answer=work.peer_answer)
    output, memory = measure_r(script, path, ",".join(PREDICTORS))
    seconds, answer, *blas = output.split()
    return (float(seconds), float(answer), memory), " ".join(blas)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=list(WORKS), nargs="+", default=list(WORKS))
    parser.add_argument("--scale", type=float, default=1.0, help="a factor on the rows")
    arguments = parser.parse_args()
    print("| Work | Rows | Leafwise | R | Ratio | Peak memory | Answers |")
    print("|---|--:|--:|--:|--:|--:|---|")
    for work in (WORKS[name] for name in arguments.only):
        rows = round(work.rows * arguments.scale)
        with portfolio_file(rows) as path:
            own, (theirs, blas) = leafwise(work, path), peer(work, path)
        seconds, answers, memory = zip(own, theirs, strict=True)
        print(
            f"| {work.title} | {rows:,} | {seconds[0]:.2f} s | `{work.peer}` {seconds[1]:.1f} s "
            f"| {seconds[1] / seconds[0]:.1f}× | {memory[0]:,.0f} / {memory[1]:,.0f} MB "
            f"| {work.answer} {answers[0]:,.8g} / {answers[1]:,.8g} |",
            flush=True,
        )
    print(f"\nR's BLAS: {blas}")


if __name__ == "__main__":
    main()

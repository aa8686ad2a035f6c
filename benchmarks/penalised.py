"""Penalised paths on each shape beside cv.glmnet: python -m benchmarks.penalised

`--only multinomial` times a GLM of 100 classes beside release 0.1.0 instead.
"""

import argparse
import tempfile
from pathlib import Path
from typing import NamedTuple

from benchmarks.processes import LEAFWISE, measure_r
from benchmarks.released import released, timed_fit
from benchmarks.shapes import TARGET, make_shape, shape_file

IN_R = """
suppressMessages({{library(glmnet); library(Matrix)}})
table <- read.csv(commandArgs(TRUE)[1], stringsAsFactors = TRUE)
y <- table$y; table$y <- NULL
x <- if (any(sapply(table, is.factor))) sparse.model.matrix(~., table)[, -1] else as.matrix(table)
set.seed(1)
took <- system.time(fit <- cv.glmnet(x, y, family = {family}, alpha = {alpha}))
cat(took[["elapsed"]], min(fit$cvm))
"""


class Work(NamedTuple):
    shape: str
    rows: int
    family: str
    many_levels: str = "keep"  # as glmnet does


WORKS = {
    "wide": Work("wide", 1_000, "binomial"),
    "postcode": Work("postcode", 5_000, "binomial"),
    "postcode-pooled": Work("postcode", 5_000, "binomial", "pool"),
    "classes": Work("classes", 2_000, "multinomial"),
    "rare": Work("rare", 20_000, "binomial"),
    "skewed": Work("skewed", 10_000, "gaussian"),
    "skewed-gamma": Work("skewed", 10_000, "gamma"),
}


def beside_glmnet(name: str, scale: float, alpha: float) -> str:
    shape, rows, family, many_levels = WORKS[name]
    rows = round(rows * scale)
    settings = (f"family={family}", f"alpha={alpha}", f"many_levels={many_levels}")
    options = [word for each in settings for word in ("--set", each)]
    script = IN_R.format(family='Gamma("log")' if family == "gamma" else f'"{family}"', alpha=alpha)
    with shape_file(shape, rows) as path:
        own = timed_fit(LEAFWISE, path, TARGET, "elastic_net", "--test-share", 0, *options)
        seconds, deviance = map(float, measure_r(script, path)[0].split())
    # The folds differ, so the deviances agree to two or three digits.
    return (
        f"| `{name}`, alpha {alpha:g} | {rows:,} | {own.fit_seconds:.2f} s "
        f"| `cv.glmnet` {seconds:.2f} s | {seconds / own.fit_seconds:.1f}× "
        f"| least CV deviance {own.report['cv_deviance']:.4g} / {deviance:.4g} |"
    )


def beside_the_release(scale: float) -> str:
    """The rows follow the classes, since the time is in the classes."""
    classes = round(100 * scale)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "classes.csv"
        make_shape("classes", 20 * classes, count=classes).to_csv(path, index=False)
        own, old = (timed_fit(each, path, TARGET, "glm") for each in (LEAFWISE, released()))
    # The classes separate, and the two then fall back on different ridges.
    losses = " / ".join(f"{x.report['metrics']['test']['log_loss']:.3f}" for x in (own, old))
    return (
        f"| Multinomial GLM, {classes} classes | {20 * classes:,} | {own.fit_seconds:.2f} s "
        f"| release 0.1.0 {old.fit_seconds:.1f} s | {old.fit_seconds / own.fit_seconds:.1f}× "
        f"| test log loss {losses} |"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=[*WORKS, "multinomial"], nargs="+", default=list(WORKS))
    parser.add_argument("--scale", type=float, default=1.0, help="a factor on the rows")
    parser.add_argument("--alpha", type=float, nargs="+", default=[1.0])
    arguments = parser.parse_args()
    print("| Work | Rows | Leafwise | Peer | Ratio | Answers |")
    print("|---|--:|--:|--:|--:|---|")
    for name in arguments.only:
        if name not in WORKS:
            print(beside_the_release(arguments.scale), flush=True)
            continue
        for alpha in arguments.alpha:
            print(beside_glmnet(name, arguments.scale, alpha), flush=True)


if __name__ == "__main__":
    main()

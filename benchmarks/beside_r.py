"""A tree, a GLM and a forest on each shape, beside R: python -m benchmarks.beside_r

Both sides get the same settings and all the rows. No levels are pooled, since R pools none.
"""

import argparse
from typing import NamedTuple

from analysis.core.threads import thread_count
from benchmarks.processes import LEAFWISE, measure_r
from benchmarks.released import timed_fit
from benchmarks.shapes import SHAPES, TARGET, shape_file

IN_R = """
table <- read.csv(commandArgs(TRUE)[1], stringsAsFactors = TRUE)
if (is.integer(table$y)) table$y <- factor(table$y)
x <- table[names(table) != "y"]; y <- table$y
invisible(lapply(c("rpart", "nnet", "ranger"), loadNamespace))
cat(system.time(suppressWarnings({call}))[["elapsed"]])
"""
ROWS = {"wide": 3_000, "classes": 20_000, "postcode": 10_000, "rare": 100_000, "skewed": 50_000}


class Contest(NamedTuple):
    settings: tuple[str, ...]
    call: str


CONTESTS = {
    "tree": Contest(
        ("cp=0.001", "minsplit=20", "minbucket=7", "folds=10"),
        "rpart::rpart(y ~ ., table, cp = 0.001, minsplit = 20, minbucket = 7, xval = 10)",
    ),
    "glm": Contest(
        (),
        "if (nlevels(y) > 2) nnet::multinom(y ~ ., table, maxit = 1000, trace = FALSE) else "
        "glm(y ~ ., if (is.factor(y)) binomial() else gaussian(), table)",
    ),
    # This ranger limits a node that is split, and not a leaf.
    "forest": Contest(
        ("trees=100", "minbucket=10", "mtry={mtry}"),
        "ranger::ranger(x = x, y = y, num.trees = 100, min.node.size = 20, verbose = FALSE, "
        "mtry = {mtry}, probability = is.factor(y), respect.unordered.factors = 'order', "
        "num.threads = {threads})",
    ),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--shapes", nargs="+", default=list(SHAPES), choices=SHAPES)
    parser.add_argument("--kinds", nargs="+", default=list(CONTESTS), choices=CONTESTS)
    parser.add_argument("--scale", type=float, default=1.0, help="a factor on the rows")
    given = parser.parse_args()
    print("| Shape | Rows | Model | Leafwise | R | Ratio |\n|---|--:|---|--:|--:|--:|")
    for shape in given.shapes:
        rows = round(ROWS[shape] * given.scale)
        with shape_file(shape, rows) as path:
            with path.open() as lines:
                mtry = int(lines.readline().count(",") ** 0.5)
            for kind in given.kinds:
                settings, call = CONTESTS[kind]
                options = [f"--set={x.format(mtry=mtry)}" for x in (*settings, "many_levels=keep")]
                own = timed_fit(LEAFWISE, path, TARGET, kind, "--test-share", 0, *options)
                script = IN_R.format(call=call.format(mtry=mtry, threads=thread_count()))
                seconds = float(measure_r(script, path)[0])
                print(
                    f"| {shape} | {rows:,} | {kind} | {own.fit_seconds:.2f} s | {seconds:.2f} s "
                    f"| {seconds / own.fit_seconds:.1f}× |",
                    flush=True,
                )


if __name__ == "__main__":
    main()

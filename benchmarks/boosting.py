"""Default boosting and stacking beside their peers: python -m benchmarks.boosting PART [--quick]

shapes: boosting beside release 0.1.0 on the five shapes.
tables: boosting and stacking beside CatBoost, on tables like well-known ones. It needs the package
catboost, which Leafwise does not depend on.
limit: how long finding the best model takes as a whole process, beside its time limit.

All rows are synthetic. --quick takes a fifth of the shapes' rows, or only the smaller cases.
"""

import argparse

import pandas as pd

from analysis.core.threads import thread_count
from analysis.models.warm_up import warm_up
from benchmarks.additive import TEST_ROWS, WORKS, Outcome, Work, leafwise, skill
from benchmarks.ensembles import timed
from benchmarks.portfolio import make_portfolio
from benchmarks.processes import LEAFWISE
from benchmarks.released import released, timed_fit
from benchmarks.shapes import TARGET, shape_file

SHAPE_ROWS = {
    "wide": 1000,
    "classes": 20_000,
    "postcode": 20_000,
    "rare": 100_000,
    "skewed": 20_000,
}
LIMITS = (
    ("postcode", 2000, 10),
    ("wide", 1000, 20),
    ("classes", 20_000, 30),
    ("rare", 500_000, 60),
)


def on_shapes(is_quick: bool) -> None:
    print("| Shape | Rows | Time | Release 0.1.0 | Speed-up | Test loss | Release 0.1.0 |")
    print("|---|--:|--:|--:|--:|--:|--:|")
    for shape, rows in SHAPE_ROWS.items():
        # Each trains on 70% of `rows`, as by default. More test rows make the losses surer.
        trained = 0.7 * rows / (5 if is_quick else 1)
        written = round(trained + max(trained / 2, 4000))
        with shape_file(shape, written) as path:
            new, old = (
                timed_fit(program, path, TARGET, "boosting", "--test-share", 1 - trained / written)
                for program in (LEAFWISE, released())
            )
        tests = [each.report["metrics"]["test"] for each in (new, old)]
        losses = " | ".join(f"{each.get('log_loss') or each['rmse']:.5g}" for each in tests)
        times = f"{new.fit_seconds:.1f} s | {old.fit_seconds:.1f} s"
        ratio = old.fit_seconds / new.fit_seconds
        print(f"| {shape} | {trained / 0.7:,.0f} | {times} | {ratio:.1f}× | {losses} |", flush=True)


def catboost(work: Work, frame: pd.DataFrame) -> Outcome:
    from catboost import CatBoostClassifier, CatBoostRegressor  # type: ignore[import-not-found]

    x, train = frame[work.predictors], frame[: work.rows]
    y, weights = train[work.target], train[work.exposure] if work.exposure else None
    common = {
        "cat_features": [name for name in x if x[name].dtype.kind not in "if"],
        "thread_count": thread_count(),
        "verbose": False,
        "allow_writing_files": False,
    }
    if work.target == "lapse":
        model = CatBoostClassifier(**common)
        seconds, _ = timed(lambda: model.fit(x[: work.rows], y), 1)
        return seconds, model.predict_proba(x[work.rows :])[:, 1]
    model = CatBoostRegressor(loss_function="Poisson" if work.exposure else "RMSE", **common)
    rates = y if weights is None else y / weights
    seconds, _ = timed(lambda: model.fit(x[: work.rows], rates, sample_weight=weights), 1)
    return seconds, model.predict(x[work.rows :])


def on_tables(is_quick: bool) -> None:
    warm_up("additive", "boosting")
    print("| Table | Model | Time | Skill |")
    print("|---|---|--:|--:|")
    for work in WORKS[:2] if is_quick else WORKS:
        frame = make_portfolio(work.rows + TEST_ROWS)
        frame["lapse"] = (frame["lapse"] == "yes").astype(float)
        found = {kind.title(): leafwise(kind, work, frame) for kind in ("boosting", "stacking")}
        for name, (seconds, predicted) in (found | {"CatBoost": catboost(work, frame)}).items():
            print(
                f"| {work.rows:,} × {work.columns}, {work.target} | {name} | {seconds:.2f} s "
                f"| {skill(work, frame, predicted):.2f} |",
                flush=True,
            )


def within_limits(is_quick: bool) -> None:
    print("| Shape | Rows | Limit | Search | Whole process | Models | Best |")
    print("|---|--:|--:|--:|--:|--:|---|")
    for shape, rows, limit in LIMITS[:1] if is_quick else LIMITS:
        with shape_file(shape, rows) as path:
            fit = timed_fit(LEAFWISE, path, TARGET, "best", "--time-limit", limit)
        print(
            f"| {shape} | {rows:,} | {limit} s | {fit.report['best']['seconds']:.1f} s "
            f"| {fit.process_seconds:.1f} s | {len(fit.report['tried'])} | {fit.report['model']} |",
            flush=True,
        )


def main() -> None:
    parts = {"shapes": on_shapes, "tables": on_tables, "limit": within_limits}
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("part", choices=parts)
    parser.add_argument("--quick", action="store_true")
    arguments = parser.parse_args()
    parts[arguments.part](arguments.quick)


if __name__ == "__main__":
    main()

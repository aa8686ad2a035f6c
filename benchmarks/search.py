"""The default search of the Tune pane, beside one fit: python -m benchmarks.search [--full]"""

import argparse
import time

from analysis.core.progress import Progress
from analysis.data.roles import Roles
from analysis.evaluate.assessment import assess, figures, score_parts
from analysis.models.fitting import Request, fit_model, fit_on, training_data
from analysis.models.registry import family_of
from analysis.models.training import TrainingData
from analysis.models.warm_up import warm_up
from analysis.prepare.partition import Part, Partition
from analysis.tuning.candidates import suggested, tunable
from analysis.tuning.search import Effort, search
from analysis.tuning.trials import Trials
from benchmarks.portfolio import PREDICTORS, make_portfolio
from benchmarks.tables import table_of


def default_search(data: TrainingData, request: Request, effort: Effort) -> tuple[float, Trials]:
    ticked = tunable(family_of(request.kind), {}, True)[:2]
    space = {each.name: suggested(each) for each in ticked if each.search}
    started = time.perf_counter()
    *_, trials = search(data, request, space, effort, Progress())
    return time.perf_counter() - started, trials


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=20_000)
    parser.add_argument("--kinds", nargs="+", default=["forest", "boosting", "tree"])
    parser.add_argument("--full", action="store_true", help="also search without dropping any")
    arguments = parser.parse_args()
    table = table_of(make_portfolio(arguments.rows))
    print("| Model | Drops early | One fit | Search | Ratio | Best | Its test AUC |")
    print("|---|---|--:|--:|--:|---|--:|")
    for kind in arguments.kinds:
        warm_up(kind)
        request = Request(kind, Roles("lapse", PREDICTORS), {})
        one = fit_model(table, (), Partition(), request, Progress()).fit_seconds
        data = training_data(table, (), Partition(), request)
        for drops in (True, False) if arguments.full else (True,):
            effort = Effort(drops_early=drops, with_present=True)
            seconds, trials = default_search(data, request, effort)
            best, _ = trials.choices(kind, "auc") or (0, 0)
            model = fit_on(data, kind, trials.settings_of(best), Progress())
            auc = figures(model, assess(model, score_parts(model, table))[Part.TEST])["auc"]
            chosen = ", ".join(f"{k} {v}" for k, v in trials.done[best].settings.items())
            print(
                f"| {kind} | {'yes' if drops else 'no'} | {one:.2f} s | {seconds:.1f} s "
                f"| {seconds / one:.1f}× | {chosen} | {auc:.4f} |",
                flush=True,
            )


if __name__ == "__main__":
    main()

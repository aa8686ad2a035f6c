"""The columns that a search's table and a learning curve's share."""

from functools import partial

from analysis.core.wording import percent, rounded
from analysis.evaluate.glossary import METRICS
from analysis.tuning.trials import Trials
from gui.widgets.grid import Field, numbers


def figure_fields(trials: Trials, measure: str) -> list[Field]:
    (train, held, error), metric = trials.figures(measure), METRICS[measure]
    error_text = percent if metric.text is percent else partial(rounded, digits=2)
    seconds = [each.seconds or float("nan") for each in trials.done]
    return [
        numbers(
            trials.train_label, train, metric.text, help=f"On each fold's own rows. {metric.help}"
        ),
        numbers("Cross-validated", held, metric.text, help=f"The folds' mean. {metric.help}"),
        numbers("SE", error, error_text, help="Its standard error"),
        numbers("Seconds", seconds, "{:.2f}".format, help="The time of one fit"),
    ]


def _shortcuts_text(trials: Trials) -> str:
    text = "".join(
        f" All were tried with {value:,} {name}, and are applied with {trials.fixed[name]:,}."
        for name, value in trials.lightened.items()
    )
    if dropped := sum(each.dropped for each in trials.done):
        were = "was dropped early, so its" if dropped == 1 else "were dropped early, so their"
        text = f" {dropped:,} {were} figures are estimates.{text}"
    return text


def progress_text(trials: Trials, noun: str, running: bool) -> str:
    done = f"{trials.finished:,} of {trials.planned:,} {noun}"
    if trials.finished == trials.planned:
        done = f"{trials.planned:,} {noun}"
    else:
        done = f"{done} so far" if running else f"Stopped after {done}"
    return f"{done}, on {trials.plan}.{_shortcuts_text(trials)}"

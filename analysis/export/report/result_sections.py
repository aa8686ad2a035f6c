"""The sections of a report that say what the model is and how well it does."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from analysis.core.document import Block, Paragraph, Tabular, limited
from analysis.core.progress import Progress
from analysis.core.wording import column_format, exact, percent, quoted, rounded
from analysis.evaluate import comparison
from analysis.evaluate.assessment import (
    Assessment,
    BinaryResult,
    ClassesResult,
    Result,
    Scored,
    assess,
    cross_validated,
    figures,
    score_parts,
)
from analysis.evaluate.comparison import CHART_NOTES, Chart
from analysis.evaluate.decision import amount, consequence
from analysis.evaluate.experience import experience
from analysis.evaluate.glossary import METRICS
from analysis.evaluate.scoreboard import Scoreboard, all_results, by_column, same_rows, scoreboard
from analysis.explain.importance import permutation_importance
from analysis.export.report.figures import Bars, Curves, Scatter
from analysis.models.protocol import Model
from analysis.models.registry import family_of
from analysis.prepare.partition import Part
from analysis.project.project import Project

MOST_IMPORTANT = 12
MOST_MATRIX_CLASSES = 8


@dataclass(frozen=True, eq=False)
class Subject:
    project: Project
    model: Model

    @cached_property
    def scored(self) -> Scored:
        return score_parts(self.model, self.model.data)

    @cached_property
    def assessment(self) -> Assessment:
        return assess(self.model, self.scored, self.project.measure(self.model).power)

    @cached_property
    def rivals_scored(self) -> dict[Model, Scored]:
        """Its own rows first, and then those of the other models that have the same."""
        model = self.model
        rivals = (x for x in self.project.models if x is not model and same_rows(x, model))
        return {model: self.scored} | {each: score_parts(each, each.data) for each in rivals}

    @cached_property
    def board(self) -> Scoreboard:
        def results_of(each: Model, power: float | None) -> dict[str, Result]:
            return all_results(each, power, self.rivals_scored[each])

        models, measure = list(self.rivals_scored), self.project.measure(self.model)
        return scoreboard(self.model, models, measure, results_of)

    @property
    def part(self) -> Part:
        return max(self.scored)

    @property
    def rows(self) -> str:
        return f"{self.model.part_label(self.part).lower().replace('train', 'training')} rows"


def _side_by_side(name: str, columns: list[dict[str, float]]) -> list[str]:
    values = [each.get(name, math.nan) for each in columns]
    return [METRICS[name].title, *map(METRICS[name].text_among(values), values)]


def _cutoff(model: Model, result: BinaryResult, part: Part) -> Iterator[Block]:
    c, classes, costs = result.roc.confusion(model.cutoff), model.outcome.classes, model.costs
    event, other = classes[model.event], classes[1 - model.event]
    yield Paragraph(
        f"A row is flagged when its probability of {quoted(event)} is at or above "
        f"{exact(model.cutoff)}. "
        f"An event costs {exact(costs.caught)} if caught and {exact(costs.missed)} if missed; "
        f"another row costs {exact(costs.false_alarm)} if flagged and {exact(costs.cleared)} if "
        "not. " + consequence(model, result.roc, part)
    )
    lines = [
        (event, amount(c.caught), amount(c.missed)),
        (other, amount(c.false_alarms), amount(c.cleared)),
    ]
    yield Tabular(("Actual", f"Predicted {event}", f"Predicted {other}"), lines)


def _by_class(model: Model, result: ClassesResult) -> Iterator[Block]:
    classes, rates = model.outcome.classes, ("sensitivity", "specificity")
    shown = classes if len(classes) <= MOST_MATRIX_CLASSES else ()
    lines = [
        [
            name,
            *map(amount, result.matrix[code, : len(shown)]),
            *(percent(getattr(result.confusion(code), rate)) for rate in rates),
        ]
        for code, name in enumerate(classes)
    ]
    yield from limited(
        ["Actual", *(f"As {name}" for name in shown), *(METRICS[rate].title for rate in rates)],
        lines,
        "classes",
    )


def _lift(subject: Subject) -> Iterator[Block]:
    found = experience(subject.model, subject.scored[subject.part], None)
    volume = found.volume_name or "Rows"
    yield Paragraph(
        f"Lift: the {subject.rows} from the lowest prediction to the highest, in bands of about "
        f"equal {found.volume_name or 'size'}. Where A / E is above 1, the model is too low."
    )
    totals = zip(found.volume, found.actual, found.expected, strict=True)
    lines = [
        [label, *map(rounded, sums), METRICS["actual_to_expected"].text(ratio)]
        for label, sums, ratio in zip(found.labels, totals, found.ratio, strict=True)
    ]
    yield Tabular(("Band", volume, "Actual", "Expected", "A / E"), lines)


def results(subject: Subject, _progress: Progress) -> Iterator[Block]:
    model, result = subject.model, subject.assessment[subject.part]
    power = subject.project.measure(model).power
    columns = by_column(subject.assessment, cross_validated(model, subject.scored, power))
    found = [figures(model, each) for each in columns.values()]
    lines = [_side_by_side(name, found) for name in figures(model, result)]
    yield Tabular(["Metric", model.part_label(Part.TRAIN), *list(columns)[1:]], lines)
    if notice := comparison.overfitting(model, subject.assessment, with_advice=False):
        yield Paragraph(notice)
    if isinstance(result, BinaryResult):
        yield from _cutoff(model, result, subject.part)
    elif isinstance(result, ClassesResult):
        yield from _by_class(model, result)
        classes = model.outcome.classes
        caption = f"Each class against the rest, on the {subject.rows}."
        yield Curves(caption, Chart.ROC, comparison.class_lines(classes, result), classes)
    elif result.power:
        yield from _lift(subject)
    else:
        caption = f"Predicted against actual, on the {subject.rows}."
        yield Scatter(caption, result, subject.part, model.roles.target)


def against_others(subject: Subject, progress: Progress) -> Iterator[Block]:
    project, model, part = subject.project, subject.model, subject.part
    scored, board = subject.rivals_scored, subject.board
    rivals = list(scored)[1:]
    found = comparison.compare(
        [(each, rows[part]) for each, rows in scored.items()], model.event, progress
    )
    measure, intervals = board.measure, found.aucs if model.outcome.binary else {}
    lines = [
        [line.model.name, *(board.text(line.figure(title)) for title in board.columns)]
        for line in board.lines
    ]
    for cells in lines if intervals else ():
        cells.append("{:.3f} to {:.3f}".format(*intervals[cells[0]].interval(0, 1)))
    yield Paragraph(
        f"{measure.title} of each model on the same rows. {METRICS[measure.name].help} "
        f"{board.caption(model)}".strip()
    )
    yield Tabular(["Model", *board.columns, *(["AUC, 95% interval"] if intervals else [])], lines)
    for each in rivals:
        if how := project.staleness(each):
            yield Paragraph(f"{each.name} was fitted {how}.", muted=True)
    if intervals and rivals:
        best = max(rivals, key=lambda each: intervals[each.name].value).name
        yield Paragraph(comparison.paired_sentence(model.name, best, found.differences[best]))
    charts = (
        (Chart.ROC, Chart.CALIBRATION) if model.outcome.binary else (Chart.DECILES, Chart.LORENZ)
    )
    # A Lorenz curve shares out a total, which a temperature or a grade does not have.
    for chart in (
        x for x in charts if x in found.lines and (x is not Chart.LORENZ or measure.power)
    ):
        yield Curves(
            f"{chart}, on the {subject.rows}. {CHART_NOTES[chart]}", chart, found.lines[chart]
        )


def structure(subject: Subject, _progress: Progress) -> Iterator[Block]:
    family = family_of(subject.model.kind)
    if family.report:
        yield from family.report(subject.model)
    else:
        yield Paragraph(f"{family.title}. {family.summary.partition('. ')[0].removesuffix('.')}.")


def importance(subject: Subject, progress: Progress) -> Iterator[Block]:
    if not subject.model.predictors:
        return
    found = permutation_importance(subject.model, subject.model.data, progress)
    (names, means, spreads), measure = found.ranked(), METRICS[found.measure].title
    yield Paragraph(
        f"How much worse the {measure} gets, on {found.rows}, when one predictor's values are "
        f"shuffled.{found.screening}"
    )
    count = min(max(int(np.sum(means > 0)), 1), MOST_IMPORTANT)
    text = column_format(means[:count], 3)
    lines = [(names[at], text(means[at]), text(spreads[at])) for at in range(count)]
    yield Tabular(("Predictor", f"Loss in {measure}", "Standard deviation"), lines)
    if means[0] > 0:
        shares = 100 * means[:count] / means[0]
        yield Bars("Importance by permutation.", names[:count], shares, "% of the greatest")

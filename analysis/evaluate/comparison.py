"""Models side by side on the same rows: curves, intervals, a paired test, and overfitting."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import StrEnum

from analysis.core.progress import Progress
from analysis.core.wording import listed, p_text
from analysis.evaluate.assessment import (
    Assessment,
    ClassesResult,
    ScoredPart,
    figures,
    row_predictions,
)
from analysis.metrics import curves, delong
from analysis.metrics.curves import Curve
from analysis.metrics.roc import roc_curve
from analysis.models.protocol import Model
from analysis.models.registry import family_of
from analysis.models.training import Outcome
from analysis.prepare.partition import Part


class Chart(StrEnum):
    ROC = "ROC"
    PRECISION_RECALL = "Precision and recall"
    GAINS = "Gains"
    LIFT = "Lift"
    CALIBRATION = "Calibration"
    DECILES = "Actual against expected"
    LORENZ = "Lorenz curve"
    DOUBLE_LIFT = "Double lift"
    GAINS_BY_LEAF = "Gains by leaf"


CHART_NOTES = {
    Chart.ROC: "Each point is a cutoff. The nearer the top left corner, the better the ranking.",
    Chart.PRECISION_RECALL: "How many flags are right, as more and more of the events are caught.",
    Chart.GAINS: "How many events are caught by flagging the rows with the highest scores first.",
    Chart.LIFT: "How many times more events the flagged rows hold than rows taken at random.",
    Chart.CALIBRATION: "Probabilities that can be taken at their word lie on the diagonal.",
    Chart.DECILES: "A good model follows the actual line, and that line is steep.",
    Chart.LORENZ: "The deeper the curve, the better the model tells low from high.",
    Chart.DOUBLE_LIFT: "They differ most at the ends, where the better is nearer the actual line.",
}
_FROM_ROC = {
    Chart.ROC: curves.roc_outline,
    Chart.PRECISION_RECALL: curves.precision_recall,
    Chart.GAINS: curves.gains,
    Chart.LIFT: curves.lift,
    Chart.CALIBRATION: curves.calibration,
}


@dataclass(frozen=True)
class Line:
    owner: str | None  # a model or a class; None for what really happened
    label: str
    curve: Curve


def class_lines(classes: Sequence[str], result: ClassesResult) -> list[Line]:
    """Each class against the rest."""
    return [
        Line(name, f"{name}, AUC {roc.auc:.3f}", curves.roc_outline(roc))
        for name, roc in zip(classes, result.curves, strict=True)
        if roc.has_both_classes
    ]


def charts_for(outcome: Outcome) -> list[Chart]:
    return list(_FROM_ROC) if outcome.classes else [Chart.DECILES, Chart.LORENZ, Chart.DOUBLE_LIFT]


@dataclass(frozen=True, eq=False)
class Comparison:
    """Of the first model given with all the others."""

    lines: dict[Chart, list[Line]] = field(default_factory=dict)
    aucs: dict[str, delong.Estimate] = field(default_factory=dict)
    # The first's AUC less each other's.
    differences: dict[str, delong.Estimate] = field(default_factory=dict)
    ginis: dict[str, float] = field(default_factory=dict)
    double_lifts: dict[str, list[Line]] = field(default_factory=dict)


Entrant = tuple[Model, ScoredPart]


def _compare_classes(entrants: Sequence[Entrant], code: int, progress: Progress) -> Comparison:
    found, (response, weight, _) = Comparison(), entrants[0][1].target
    groups = next((rows.groups for _, rows in entrants if rows.groups is not None), None)
    is_event, first = response == code, None
    if min(weight[is_event].sum(), weight[~is_event].sum()) == 0:
        return found
    for done, (model, rows) in enumerate(entrants):
        progress.report(done / len(entrants))
        scores = row_predictions(model, rows)[:, code]
        roc = roc_curve(scores, is_event, weight)
        placed = delong.placements(scores, is_event, weight)
        for chart, draw in _FROM_ROC.items():
            label = f"{model.name}, AUC {roc.auc:.3f}" if chart is Chart.ROC else model.name
            found.lines.setdefault(chart, []).append(Line(model.name, label, draw(roc)))
        found.aucs[model.name] = delong.estimate(placed, is_event, weight, groups)
        if first is None:
            first = placed
        else:
            found.differences[model.name] = delong.estimate(
                first - placed, is_event, weight, groups
            )
    return found


def _compare_numbers(entrants: Sequence[Entrant], progress: Progress) -> Comparison:
    found, (first, first_rows) = Comparison(), entrants[0]
    response, weight, exposure = first_rows.target
    mass, actual, own = weight * exposure, weight * response, row_predictions(first, first_rows)
    happened, expected = curves.by_decile(own, mass, actual, mass * own)
    found.lines[Chart.DECILES] = [
        Line(None, "Actual", happened),
        Line(first.name, first.name, expected),
    ]
    for done, (model, rows) in enumerate(entrants):
        progress.report(done / len(entrants))
        rate = row_predictions(model, rows)
        if actual.min() >= 0 and actual.sum() > 0:
            curve, gini = curves.lorenz(rate, mass, actual)
            found.ginis[model.name] = gini
            line = Line(model.name, f"{model.name}, Gini {gini:z.3f}", curve)
            found.lines.setdefault(Chart.LORENZ, []).append(line)
        if model is not first:
            disagreement = own / rate if min(own.min(), rate.min()) > 0 else own - rate
            bands = curves.by_decile(disagreement, mass, actual, mass * own, mass * rate)
            names = (None, first.name, model.name)
            found.double_lifts[model.name] = [
                Line(n, n or "Actual", c) for n, c in zip(names, bands, strict=True)
            ]
    return found


def compare(entrants: Sequence[Entrant], code: int, progress: Progress) -> Comparison:
    """With classes, `code` is the one that is set against the rest."""
    if entrants[0][0].outcome.classes:
        return _compare_classes(entrants, code, progress)
    return _compare_numbers(entrants, progress)


def paired_sentence(first: str, other: str, difference: delong.Estimate) -> str:
    if math.isnan(difference.standard_error):
        return ""
    low, high = difference.interval(-1, 1)
    p = difference.p_value
    verdict = "That is more than chance explains." if p < 0.05 else "Chance could explain that."
    return (
        f"The AUC of {first} is {abs(difference.value):.5f} "
        f"{'above' if difference.value >= 0 else 'below'} that of {other} "
        f"(95%: {low:+.5f} to {high:+.5f}; DeLong's paired test, "
        f"{p_text(p, named=True)}). {verdict}"
    )


_LARGE_GAP = {"auc": 0.05, "accuracy": 0.07, "r2": 0.1}


def _fall_matters(model: Model, assessment: Assessment, train: float, held: float) -> bool:
    """Flexible models always fall, and their defaults choose a size by held-out rows anyway.

    So with those it takes the loss of half the lead over chance, and otherwise of a fifth.
    """
    result, chance = assessment[Part.TRAIN], 0.5 if model.outcome.binary else 0.0
    if isinstance(result, ClassesResult):
        chance = float(result.matrix.sum(axis=1).max() / result.matrix.sum())
    limits = (each for each in family_of(model.kind).settings if each.restrains)
    is_usual = all(model.settings[each.name] == each.default for each in limits)
    return train - held > (0.5 if is_usual else 0.2) * (train - chance)


def overfitting(model: Model, assessment: Assessment, with_advice: bool = True) -> str:
    """A notice if the model does much better on its training rows, naming what to change."""
    part = max(assessment)
    train, held = (figures(model, assessment[each]) for each in (Part.TRAIN, part))
    name = "auc" if model.outcome.binary else "accuracy" if model.outcome.classes else "r2"
    if not train[name] - held[name] > _LARGE_GAP[name]:
        return ""
    if model.fitted.out_of_bag is None and not _fall_matters(
        model, assessment, train[name], held[name]
    ):
        return ""
    if model.fitted.interpolates and model.fitted.out_of_bag is None:
        return ""  # the fall says nothing
    labels: dict[str, list[str]] = {"raise": [], "lower": [], "turn on": []}
    for each in family_of(model.kind).settings:
        is_on = each.restrains == "turn on" and model.settings[each.name] != each.default
        if each.restrains and not is_on and each.for_classes in (None, bool(model.outcome.classes)):
            labels[each.restrains].append(each.label)
    advice = [f"{verb} {listed(own, last='or')}" for verb, own in labels.items() if own]
    title = {"auc": "AUC", "r2": "R²"}.get(name, name)
    if model.fitted.out_of_bag is not None:  # both figures are of rows that the trees never saw
        return (
            f"The {title} of {model.name} falls from {train[name]:.3f} out-of-bag to "
            f"{held[name]:.3f} on the {part.label.lower()} rows. These may be few, or unlike the "
            "training rows, as later periods often are."
        )
    text = (
        f"{model.name} may be overfitted: its {title} falls from {train[name]:.3f} on the training "
        f"rows to {held[name]:.3f} on the {part.label.lower()} rows."
    )
    return (
        text
        if not with_advice
        else (f"{text} Try to {', or '.join(advice) or 'use fewer predictors'}.")
    )

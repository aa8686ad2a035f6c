"""The card as people read it: points by bin, bands of scores, and how well it separates."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import zip_longest

import numpy as np

from analysis.core.document import Block, Document, Paragraph, Tabular, limited
from analysis.core.progress import Progress
from analysis.core.wording import exact, percent, quoted, rounded
from analysis.explore.bands import round_step
from analysis.families.regression.factors.report import edit_list
from analysis.families.regression.factors.tabulating import Factors
from analysis.families.regression.results.coefficients import linear
from analysis.families.regression.tables import FactorTable, Totals, columns_named, factor_name
from analysis.families.scorecard.evidence import information_value, weights_of_evidence
from analysis.families.scorecard.fitting import FittedScorecard
from analysis.metrics.roc import roc_curve
from analysis.models.protocol import Model
from analysis.prepare.partition import Part

BANDS = 20
_ROWS_ON_A_PAGE = 30


def is_scorecard(model: Model) -> bool:
    return isinstance(model.fitted.automatic, FittedScorecard)


@dataclass(frozen=True)
class Line:
    characteristic: str
    bin: str
    share: float
    bad_rate: float
    evidence: float
    points: int
    information: float  # of its characteristic


def scaling_text(model: Model) -> str:
    card, fitted = model.fitted.automatic, linear(model)
    assert isinstance(card, FittedScorecard)
    base = fitted.scale.text(fitted.form.coefficients[0, 0] - fitted.scale.origin)
    return (
        f"Start from {base} points, and add those of each characteristic. "
        f"At {exact(card.base_score)} the odds are {exact(card.base_odds)} to 1 against "
        f"{quoted(model.roles.target)} being {quoted(card.classes[card.event])}, and every "
        f"{exact(card.doubling)} more double them."
    )


def _lines(study: Factors, model: Model, table: FactorTable) -> list[Line]:
    fitted, (axis, *_) = linear(model), table.axes
    totals, name = study.totals(fitted.form, table.axes), factor_name(table.key, model.predictors)
    columns = columns_named(table.key, model.predictors)
    name += " (edited)" if any(edit.columns == columns for edit in fitted.edits) else ""
    labels = axis.labels(model.predictors[axis.predictor], 12)
    labels[-1] = "missing" if totals.rows[-1] else "missing or any other"
    shares, rates = totals.volume / totals.volume.sum(), totals.per_unit(totals.actual)
    evidence, value = weights_of_evidence(totals), information_value(totals)
    points = fitted.scale.shown(table.values).astype(int).tolist()
    return [
        Line(name, labels[at], shares[at], rates[at], evidence[at], points[at], value)
        for at in range(axis.size - (axis.missing is not None))
    ]


def card_lines(study: Factors, model: Model) -> list[Line]:
    """From the characteristic with the most information down."""
    tables = (each for each in linear(model).form.tables if each.values.any() and not each.axes[1:])
    lines = (line for table in tables for line in _lines(study, model, table))
    return sorted(lines, key=lambda line: -line.information)


@dataclass(frozen=True, eq=False)
class ScoreBands:
    """From the lowest scores up. The bands are those of the training rows."""

    labels: list[str]
    totals: Totals
    ks: float
    ks_score: float  # the highest that is refused, where the gap is widest
    gini: float

    @property
    def refused(self) -> tuple[np.ndarray, np.ndarray]:
        """The shares of the goods and of the bads, down to the top of each band."""
        sides = (self.totals.volume - self.totals.actual, self.totals.actual)
        goods, bads = (np.cumsum(each) / (each.sum() or math.nan) for each in sides)
        return goods, bads

    @property
    def accepted(self) -> tuple[np.ndarray, np.ndarray]:
        """From the foot of each band up: the share of the rows, and their bad rate."""
        size, bads = (np.cumsum(x[::-1])[::-1] for x in (self.totals.volume, self.totals.actual))
        return size / size[0], bads / np.where(size > 0, size, np.nan)


def score_bands(study: Factors, model: Model, part: Part) -> ScoreBands:
    known, scale, rows = study.predicted(linear(model).form), linear(model).scale, study.parts[part]
    scores, rates = scale.shown(known.eta - scale.origin), known.rate[rows]
    low, high = np.quantile(scores[study.train], [0.01, 0.99])
    step = round_step(max((high - low) / BANDS, 1))
    starts = np.arange(low // step + 1, high // step + 1) * step
    ends = [f"{a:.0f} to {a + step - 1:.0f}" if step > 1 else f"{a:.0f}" for a in starts[:-1]]
    labels = (
        [f"under {starts[0]:.0f}", *ends, f"{starts[-1]:.0f} or more"] if len(starts) else ["all"]
    )
    band, weight = np.searchsorted(starts, scores[rows], "right"), study.volume[rows]
    amounts = (None, weight, study.actual[rows], weight * rates)
    totals = Totals(*(np.bincount(band, each, len(labels)) for each in amounts))
    roc = roc_curve(-scores[rows], study.target.response[rows] > 0, weight)
    if not roc.has_both_classes:
        return ScoreBands(labels, totals, math.nan, math.nan, math.nan)
    gaps = (roc.caught / roc.caught[-1] - roc.false_alarms / roc.false_alarms[-1])[1:]
    at = int(np.abs(gaps).argmax())
    return ScoreBands(labels, totals, abs(float(gaps[at])), -float(roc.scores[at]), 2 * roc.auc - 1)


def separation_text(bands: ScoreBands, part: Part) -> str:
    return (
        f"On the {part.label} rows KS is {rounded(bands.ks, 3)}, at a score of "
        f"{rounded(bands.ks_score)}, and Gini is {rounded(bands.gini, 3)}."
    )


def _points(lines: list[Line]) -> Tabular:
    """In two halves side by side, each of whole characteristics unless one is very long."""
    names = [line.characteristic for line in lines]
    starts = [names.index(name) for name in dict.fromkeys(names)]
    cells = [
        [x.characteristic if at in starts else "", x.bin, f"{x.points:+d}"]
        for at, x in enumerate(lines)
    ]
    middle = min([*starts[1:], len(lines)], key=lambda start: abs(start - len(lines) / 2))
    if max(middle, len(lines) - middle) > _ROWS_ON_A_PAGE - 2:
        middle = (len(lines) + 1) // 2
        cells[middle][0] = names[middle] + ("" if middle in starts else ", continued")
    halves = zip_longest(cells[:middle], cells[middle:], fillvalue=["", "", ""])
    return Tabular(["Characteristic", "Bin", "Points"] * 2, [a + b for a, b in halves], 6)


def _bands(bands: ScoreBands) -> Tabular:
    totals = bands.totals
    figures = (totals.per_unit(totals.actual), totals.per_unit(totals.expected), *bands.accepted)
    rows = zip(bands.labels, totals.rows, *figures, strict=True)
    titles = ["Score", "Rows", "Bad rate", "Predicted", "Accepted from here", "Their bad rate"]
    return Tabular(
        titles, [[label, f"{count:,}", *map(percent, rest)] for label, count, *rest in rows]
    )


def one_page(study: Factors, model: Model) -> Document:
    part = max(study.parts)
    bands, points = score_bands(study, model, part), _points(card_lines(study, model))
    blocks: tuple[Block, ...] = (
        Paragraph(scaling_text(model)),
        points,
        Paragraph(separation_text(bands, part)),
    )
    if len(points.rows) + len(bands.labels) <= _ROWS_ON_A_PAGE:
        blocks += (_bands(bands),)
    return Document(model.name, f"A scorecard for {model.roles.target}", blocks)


def scorecard_report(model: Model) -> Iterator[Block]:
    study = Factors(model, Progress())
    yield Paragraph(scaling_text(model))
    yield from edit_list(model, study)
    lines, last = [], ""
    for line in card_lines(study, model):
        name = (
            ""
            if line.characteristic == last
            else f"{line.characteristic}, IV {line.information:.3f}"
        )
        figures = (percent(line.share), percent(line.bad_rate), f"{line.evidence:z.3f}")
        lines.append([name, line.bin, *figures, str(line.points)])
        last = line.characteristic
    titles = ["Characteristic", "Bin", "Share", "Bad rate", "WoE", "Points"]
    yield from limited(titles, lines, "bins", text_columns=2)
    bands = score_bands(study, model, part := max(study.parts))
    yield Paragraph(separation_text(bands, part))
    yield _bands(bands)

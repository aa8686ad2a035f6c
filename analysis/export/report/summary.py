"""A report's opening, for a reader who goes no further."""

import math
from collections.abc import Iterator

from analysis.core.document import Block, Paragraph
from analysis.core.notices import in_words
from analysis.core.progress import Progress
from analysis.core.wording import counted, listed, percent, quoted, rounded
from analysis.evaluate.assessment import BinaryResult, ClassesResult, Result
from analysis.evaluate.decision import consequence
from analysis.evaluate.scoreboard import TRAIN
from analysis.export.report.result_sections import Subject
from analysis.models.protocol import Model
from analysis.models.registry import BASELINE_KIND, family_of
from analysis.prepare.partition import Part
from analysis.tuning.verdict import VERDICT


def _deviance_gain(subject: Subject) -> str:
    """Over the baseline, if there is one to compare with."""
    board, title = subject.board, subject.part.label
    baselines = (x.figure(title) for x in board.ranked if x.model.kind == BASELINE_KIND)
    own, base = board.line(subject.model).figure(title), next(baselines, math.nan)
    return percent(1 - own / base) if board.measure.name == "deviance" and own < base else ""


def _skill(model: Model, result: Result, gain: str) -> str:
    if isinstance(result, BinaryResult):
        if math.isnan(result.auc):
            return "only one class occurs, so its skill is unknown"
        event = quoted(model.outcome.classes[model.event])
        return (
            f"it scores a row that is {event} above one that is not in {percent(result.auc)} of "
            "such pairs (the AUC), where guessing gives 50%"
        )
    if isinstance(result, ClassesResult):
        usual = percent(result.matrix.sum(axis=1).max() / result.matrix.sum())
        right = percent(result.accuracy)
        return f"it names the right class for {right}, where naming the commonest gives {usual}"
    errors = result.errors
    if result.power:
        total = f"the actual total is {percent(errors.actual_to_expected)} of the predicted one"
        return f"{total}, and its deviance is {gain} below one rate's for all" if gain else total
    explained = percent(errors.r2, 0) if errors.r2 > 0 else "none"
    error = rounded(errors.mae, 3)
    return f"it is off by {error} on average, and explains {explained} of the variance"


def _ranking(subject: Subject) -> str:
    board = subject.board
    rivals = [x.model for x in board.ranked if x.model.kind != BASELINE_KIND]
    if len(rivals) < 2 or board.ranked_by == TRAIN:
        return ""
    best, own = board.ranked[0], board.line(subject.model)
    figures = [board.text(each.figure(board.ranked_by)) for each in (best, own)]
    beside = "" if best is own else f", against {figures[1]} for {own.model.name}"
    measure = f"{board.ranked_by.lower()} {board.measure.full_title(subject.model)}"
    return (
        f"Of {len(rivals)} models, {best.model.name} has the best {measure}: {figures[0]}{beside}."
    )


def summary(subject: Subject, _progress: Progress) -> Iterator[Block]:
    model, part = subject.model, subject.part
    result, roles = subject.assessment[part], model.roles
    names = [each.name for each in model.predictors]
    per = f" per unit of {quoted(roles.exposure)}" if roles.exposure else ""
    inputs = listed(names) if 0 < len(names) <= 4 else counted(len(names), "predictor")
    rows = f"{len(subject.scored[part].rows):,} {subject.rows}"
    is_own = part is Part.TRAIN and model.fitted.out_of_bag is None
    seen = "which flatter it" if is_own else "which it had not seen"
    kind = family_of(model.kind).title.partition(" (")[0]
    kind = kind[0].lower() + kind[1:] if kind.split()[0].istitle() else kind
    sentences = [
        f"{model.name} ({kind}) predicts {quoted(roles.target)}{per} from {inputs}.",
        f"On {rows}, {seen}, {_skill(model, result, _deviance_gain(subject))}.",
        consequence(model, result.roc, part) if isinstance(result, BinaryResult) else "",
        f"It has {counted(len(model.fitted.edits), 'edit')} by hand." if model.fitted.edits else "",
        _ranking(subject),
    ]
    yield Paragraph(in_words(sentences))
    yield from (Paragraph(each.text) for each in model.notices if each.code == VERDICT)

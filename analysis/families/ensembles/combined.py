"""Voting and stacking: models of any kind, combined."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from analysis.core.errors import InputError
from analysis.core.notices import Notice
from analysis.core.progress import Progress
from analysis.core.settings import Choice, Integer, Values, complete
from analysis.core.wording import listed, named
from analysis.data.target import Target
from analysis.evaluate.refitting import cross_validate, data_of
from analysis.families.ensembles.combined_code import stacking_predictions, voting_predictions
from analysis.families.ensembles.members import (
    AUTO,
    MEMBERS,
    STACKED_MEMBERS,
    FittedMember,
    Member,
    members_of,
    task_of,
    write_members,
)
from analysis.families.tree.warm_up import warm_up
from analysis.models.blending import Blend, fit_blend
from analysis.models.many_levels import MANY_LEVELS, pooling_notices
from analysis.models.out_of_fold import FOLDS, out_of_fold
from analysis.models.protocol import Combining, Family, Fit, Fitted, Model, correct, on_true_scale
from analysis.models.registry import family_of
from analysis.models.training import Outcome, TrainingData
from analysis.prepare.encoding import Predictor
from analysis.prepare.folds import Folds

# A member's 0, as from a pure leaf, counts as this probability, or this share of the mean rate.
_LEAST_SHARE = 1e-3


@dataclass(frozen=True, eq=False)
class Combined(Fitted):
    members: tuple[FittedMember, ...]

    @property
    def member_weights(self) -> np.ndarray:
        raise NotImplementedError

    def corrected(self, correction: np.ndarray) -> "Combined":
        """Each member is on the true scale already."""
        return self

    def check(self, predictors: tuple[Predictor, ...], outcome: Outcome) -> None:
        if not self.members or self.member_weights.shape != (len(self.members),):
            raise ValueError("the weights do not fit the members")
        for member in self.members:
            member.check(predictors, outcome)

    def report(self, predictors: tuple[Predictor, ...]) -> dict[str, object]:
        pairs = zip(self.members, self.member_weights.tolist(), strict=True)
        return {"members": [{"member": each.name, "weight": weight} for each, weight in pairs]}


@dataclass(frozen=True, eq=False)
class FittedVoting(Combined):
    tag = "voting"
    weights: np.ndarray  # they add up to 1
    hard: bool

    @property
    def member_weights(self) -> np.ndarray:
        return self.weights

    def predict(self, values: np.ndarray) -> np.ndarray:
        votes = [member.predict(values) for member in self.members]
        if self.hard:
            pairs = zip(self.members, votes, strict=True)
            votes = [np.eye(own.shape[1])[member.fitted.decide(own)] for member, own in pairs]
        return np.average(votes, axis=0, weights=self.weights)


def _scores(predictions: list[np.ndarray], floor: float | None) -> np.ndarray:
    """[row, class or 1, member], on the scale on which they are blended."""
    stacked = np.stack([each if each.ndim > 1 else each[:, None] for each in predictions], axis=2)
    return stacked if floor is None else np.log(np.maximum(stacked, floor))


@dataclass(frozen=True, eq=False)
class FittedStacking(Combined):
    tag = "stacking"
    blend: Blend
    floor: float | None  # predictions are blended as logs, from this value up
    # In a project of format 1, the members and the whole are on the resampled scale.
    correction: np.ndarray | None = None

    @property
    def member_weights(self) -> np.ndarray:
        return self.blend.weights

    def predict(self, values: np.ndarray) -> np.ndarray:
        predicted = [correct(member.predict(values), self.correction) for member in self.members]
        blended = self.blend.predict(_scores(predicted, self.floor))
        return blended if self.correction is None else correct(blended, 1 / self.correction)

    def check(self, predictors: tuple[Predictor, ...], outcome: Outcome) -> None:
        super().check(predictors, outcome)
        self.blend.check(len(self.members), outcome)


def _fit_member(member: Member, data: TrainingData, progress: Progress) -> FittedMember:
    own, place = member.data_from(data), {p.name: at for at, p in enumerate(data.predictors)}
    try:
        fitted = member.family.fit(own, member.all_settings, progress).fitted
    except InputError as error:
        raise InputError(f"The member {member.name} could not be fitted. {error}") from error
    columns = tuple(place[each.name] for each in own.predictors)
    return FittedMember(member.name, columns, own.outcome, *on_true_scale(fitted, own))


def _notices(members: list[Member], data: TrainingData) -> Iterator[Notice]:
    yield Notice("members", f"The members are {listed([member.name for member in members], 12)}.")
    for member in members:
        if lacking := tuple(n for n in member.predictors or () if n not in data.roles.predictors):
            text = f"{member.name} goes without {named(lacking)}, which this model does not use."
            yield Notice("member_lacks_columns", text, lacking)


def fit_voting(data: TrainingData, settings: Values, progress: Progress) -> Fit:
    members = members_of(settings, data.outcome)
    fitted = tuple(
        _fit_member(member, data, progress.stage(at, len(members), member.name))
        for at, member in enumerate(members)
    )
    weights = np.array([member.weight for member in members])
    hard = settings["vote"] == "hard" and bool(data.outcome.classes)
    voting = FittedVoting(fitted, weights / weights.sum(), hard)
    return Fit(voting, data.rows, tuple(_notices(members, data)))


def _floor(target: Target, outcome: Outcome) -> float | None:
    if outcome.counts:
        return _LEAST_SHARE * float(target.response.sum() / target.exposure.sum())
    return _LEAST_SHARE if outcome.classes else None


def _known(scores: np.ndarray, target: Target) -> np.ndarray:
    """The rows that a blend can learn from."""
    return np.flatnonzero(np.isfinite(scores).all(axis=(1, 2)) & (target.weight > 0))


def _blend(scores: np.ndarray, target: Target, outcome: Outcome) -> Blend:
    known = _known(scores, target)
    return fit_blend(scores[known], target.take(known), outcome)


def _fit_with_folds(
    member: Member, data: TrainingData, folds: Folds, chooses_once: bool, progress: Progress
) -> tuple[FittedMember, np.ndarray]:
    """The member, and its out-of-fold predictions."""
    fitted = _fit_member(member, data, progress.stage(0, len(folds) + 1, ""))
    settings = {**member.all_settings, **(fitted.fitted.chosen_settings() if chooses_once else {})}
    return fitted, out_of_fold(member.data_from(data), member.family, settings, folds, progress)


def fit_stacking(data: TrainingData, settings: Values, progress: Progress) -> Fit:
    """Automatic members choose their size and rounds once, which is six times as fast.

    Their folds only set the weights, and no figure is reported from them.
    """
    members, folds = members_of(settings, data.outcome), data.folds(settings["folds"])
    is_automatic, found, notices = settings["members"] == AUTO, {}, list[Notice]()
    for at, member in enumerate(members):
        stage = progress.stage(at, len(members), member.name)
        try:
            found[at] = _fit_with_folds(member, data, folds, is_automatic, stage)
        except InputError as error:
            if not is_automatic or len(notices) == len(members) - 1:
                raise
            notices.append(Notice("member_left_out", f"{member.name} is left out. {error}"))
    fitted, held = zip(*found.values(), strict=True)
    target = data.target_at(data.pool)
    floor = _floor(target, data.outcome)
    blend = _blend(_scores(list(held), floor), target, data.outcome)
    notices += _notices([members[at] for at in found], data)
    return Fit(FittedStacking(fitted, blend, floor), data.rows, tuple(notices))


def _blended_out_of_fold(scores: np.ndarray, data: TrainingData, whole: Blend) -> np.ndarray:
    """Each fold is blended with weights from the others. The earliest period has none to go by,
    and gets the members' median. A single fold that was held out is dealt into folds itself."""
    target, folds = data.target_at(data.pool), data.folds(FOLDS)
    known, predicted = _known(scores, target), whole.predict(scores)
    if np.ptp(folds.block[known]) == 0:
        folds = Folds(np.arange(len(scores)) % FOLDS)
    as_it_is = replace(whole, weights=np.ones(1), intercepts=0 * whole.intercepts)
    for train, held in map(folds.split, range(len(folds))):
        if not np.isin(held, known).any():
            continue
        if np.isin(train, known).any():
            own = _blend(scores[train], target.take(train), data.outcome)
            predicted[held] = own.predict(scores[held])
        else:
            predicted[held] = as_it_is.predict(np.median(scores[held], axis=2, keepdims=True))
    return predicted


def stack_fitted(models: Sequence[Model]) -> Model:
    """What `fit_stacking` would make of cross-validated models, without fitting them again.

    They share their rows and predictors. Of more than two, those that get no weight are left out.
    """
    first = models[0]
    data = data_of(first, first.data)
    target = data.target_at(data.pool)
    floor = _floor(target, data.outcome)
    scores = _scores([each.out_of_fold for each in models if each.out_of_fold is not None], floor)
    blend = _blend(scores, target, data.outcome)
    count = max(np.count_nonzero(blend.weights), 2)
    kept = np.sort(np.argsort(-blend.weights, kind="stable")[:count])
    used, columns = [models[at] for at in kept], tuple(range(len(first.predictors)))
    fitted = tuple(FittedMember(x.name, columns, x.outcome, x.fitted, x.correction) for x in used)
    members, family = [Member.like(each) for each in used], family_of("stacking")
    given = {"members": write_members(members), MANY_LEVELS.name: first.settings[MANY_LEVELS.name]}
    return replace(
        first,
        name=family.short_title,
        kind=family.kind,
        settings=complete(family.settings, given),
        fitted=FittedStacking(fitted, replace(blend, weights=blend.weights[kept]), floor),
        rows=data.rows.astype(np.int32),
        notices=(*data.notices, *pooling_notices(data.predictors), *_notices(members, data)),
        fit_seconds=sum(each.fit_seconds for each in used),
        cutoff=Model.cutoff,
        correction=None,
        out_of_fold=_blended_out_of_fold(scores, data, blend),
    )


_combining = partial(Family, task=task_of, pane="ensemble", warm_up=warm_up)
VOTING = _combining(
    "voting",
    "Voting",
    "Voting",
    "The weighted average, or the majority, of several models. It gains most when they are "
    "good in different ways.",
    (
        Choice(
            "vote",
            "Vote",
            "soft",
            "Soft averages the members' probabilities. Hard counts their verdicts, and gives "
            "each class its share of the votes.",
            {"soft": "Soft: average probabilities", "hard": "Hard: count verdicts"},
            for_classes=True,
            search=("soft", "hard"),
        ),
        MEMBERS,
    ),
    fit_voting,
    FittedVoting,
    code=voting_predictions,
)

STACKING = _combining(
    "stacking",
    "Stacking",
    "Stacking",
    "Learns how much to trust each of several models, from their predictions for rows that they "
    "were not fitted to.",
    (
        Integer("folds", "Folds", FOLDS, "For the members' out-of-fold predictions.", 2, 20),
        STACKED_MEMBERS,
    ),
    fit_stacking,
    FittedStacking,
    combining=Combining(stack_fitted, cross_validate),
    code=stacking_predictions,
)

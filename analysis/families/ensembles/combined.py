"""Voting and stacking: models of any kind, combined."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np

from analysis.core.errors import InputError
from analysis.core.notices import Notice
from analysis.core.progress import Progress
from analysis.core.settings import Choice, Integer, Values
from analysis.core.wording import listed, named
from analysis.families.ensembles.combined_code import stacking_predictions, voting_predictions
from analysis.families.ensembles.members import MEMBERS, FittedMember, Member, members_of, task_of
from analysis.families.tree.warm_up import warm_up
from analysis.models.blending import Blend, fit_blend
from analysis.models.out_of_fold import FOLDS, out_of_fold
from analysis.models.protocol import Family, Fit, Fitted, correct, on_true_scale
from analysis.models.training import Outcome, TrainingData
from analysis.prepare.encoding import Predictor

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
    members = members_of(settings)
    fitted = tuple(
        _fit_member(member, data, progress.stage(at, len(members), member.name))
        for at, member in enumerate(members)
    )
    weights = np.array([member.weight for member in members])
    hard = settings["vote"] == "hard" and bool(data.outcome.classes)
    voting = FittedVoting(fitted, weights / weights.sum(), hard)
    return Fit(voting, data.rows, tuple(_notices(members, data)))


def fit_stacking(data: TrainingData, settings: Values, progress: Progress) -> Fit:
    members, folds, outcome = members_of(settings), data.folds(settings["folds"]), data.outcome
    fitted, held = [], []
    for at, member in enumerate(members):
        stage = progress.stage(at, len(members), member.name)
        fitted.append(_fit_member(member, data, stage.stage(0, len(folds) + 1, "")))
        own = member.data_from(data)
        held.append(out_of_fold(own, member.family, member.all_settings, folds, stage))
    target = data.target_at(data.pool)
    floor = _LEAST_SHARE if outcome.classes else None
    if outcome.counts:
        floor = _LEAST_SHARE * float(target.response.sum() / target.exposure.sum())
    scores = _scores(held, floor)
    known = np.flatnonzero(np.isfinite(scores).all(axis=(1, 2)) & (target.weight > 0))
    blend = fit_blend(scores[known], target.take(known), outcome)
    stacking = FittedStacking(tuple(fitted), blend, floor)
    return Fit(stacking, data.rows, tuple(_notices(members, data)))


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
    (Integer("folds", "Folds", FOLDS, "For the members' out-of-fold predictions.", 2, 20), MEMBERS),
    fit_stacking,
    FittedStacking,
    code=stacking_predictions,
)

"""Finding the best model within a time limit: fit the likely kinds, tune the best, and stack them.

Every choice goes by cross-validation on the training rows. The test rows only report the gain.
"""

import math
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from analysis.core.errors import InputError
from analysis.core.notices import Notice, in_words
from analysis.core.progress import Progress
from analysis.core.settings import Value
from analysis.core.wording import exact, listed
from analysis.evaluate.assessment import Scored, cross_validated, figures, score_parts
from analysis.evaluate.measures import loss_sign
from analysis.evaluate.refitting import combined, data_of, request_for
from analysis.evaluate.scoreboard import Measure
from analysis.models.fitting import Request, fit_on
from analysis.models.out_of_fold import FOLDS, out_of_fold
from analysis.models.protocol import Model
from analysis.models.registry import BASELINE_KIND, family_of
from analysis.models.training import TrainingData
from analysis.models.warm_up import warm_up
from analysis.prepare.folds import Folds
from analysis.prepare.partition import Part
from analysis.tuning.candidates import suggested, tunable
from analysis.tuning.first_set import quick_first, title_of
from analysis.tuning.gain import BLOCKS, gain_of
from analysis.tuning.search import Effort, search
from analysis.tuning.time_limit import TimeLimit
from analysis.tuning.trials import Trials

VERDICT = "best_model"  # the code of the notice that the winner carries
# The cheapest first, and then those that most often win.
_KINDS = ("tree", "glm", "additive", "boosting", "forest", "elastic_net", "scorecard")
_READABLE = ("tree", "glm", "elastic_net", "additive", "scorecard")
_TUNED_KINDS = ("boosting", "additive", "forest")
_EFFORT = Effort(folds=3, draws=16)
# All kinds with five folds each take about as long as 150 trees. With less time than that, one
# fold must do. But the fewer its rows the worse it judges, so a small table holds out for longer.
_MOST_TREES, _FEWEST_TREES, _ROWS_A_TREE = 150, 25, 100
# A step heeds a stop only now and then, so this much is kept in hand, with a share of the limit.
_SPARE_SECONDS, _SPARE_SHARE = 0.5, 0.04
_MEASURINGS_A_MEMBER = 15  # about what a member adds to the time of the blends


@dataclass(frozen=True, eq=False)
class _LastFold(Folds):
    def __len__(self) -> int:
        return 1

    def split(self, fold: int) -> tuple[np.ndarray, np.ndarray]:
        return super().split(super().__len__() - 1)


@dataclass(frozen=True, eq=False)
class _Entrant:
    model: Model
    scored: Scored
    figure: float  # cross-validated
    scoring_seconds: float
    measuring_seconds: float


@dataclass(frozen=True, eq=False)
class Finding:
    """What the search has found so far. The winner of a finished one carries the verdict."""

    models: tuple[Model, ...]  # the baseline, and then from the least to the most accurate
    figures: tuple[float, ...]  # of each, cross-validated
    measure: Measure


class BestModelSearch:
    def __init__(
        self,
        prepare: Callable[[str], tuple[Request, TrainingData]],
        judged: Callable[[Model], tuple[Model, Measure]],
        limit: TimeLimit,
        progress: Progress,
    ) -> None:
        """`prepare` takes a kind. `judged` gives a model its target's event, costs and measure."""
        self._prepare, self._judged, self._limit, self._progress = prepare, judged, limit, progress
        self._entrants: dict[str, _Entrant] = {}  # by the model's name
        self._fitted: dict[str, Model] = {}  # by kind: one that may still wait for its folds
        self._refusals: list[InputError] = []
        self._measure: Measure | None = None
        self._one_fold = False

    @property
    def _left(self) -> float:
        """Less what it will take to stack the entrants, score the stack and measure its gain."""
        entrants = self._entrants.values()
        measuring = min((each.measuring_seconds for each in entrants), default=0)
        measurings = 2 * BLOCKS + _MEASURINGS_A_MEMBER * len(entrants)
        ending = measurings * measuring + sum(each.scoring_seconds for each in entrants)
        return self._limit.left - ending - _SPARE_SECONDS - _SPARE_SHARE * self._limit.seconds

    def _ranked(self) -> list[_Entrant]:
        """From the best down, without the baseline. A tie goes to the earlier and simpler."""
        sign = loss_sign(self._measure.name) if self._measure else 1
        rivals = [x for x in self._entrants.values() if x.model.kind != BASELINE_KIND]
        return sorted(rivals, key=lambda x: math.inf if math.isnan(x.figure) else sign * x.figure)

    def _entrant(self, model: Model) -> _Entrant:
        model, measure = self._judged(model)
        self._measure = measure = self._measure or measure
        started = self._limit.used
        scored = score_parts(model, model.data)
        halfway, result = self._limit.used, cross_validated(model, scored, measure.power)
        assert result is not None
        figure = figures(measure.judged(model), result)[measure.name]
        share = len(scored.get(Part.TEST, scored[Part.TRAIN]).rows) / len(scored[Part.TRAIN].rows)
        measuring = (self._limit.used - halfway) * max(share * (FOLDS if self._one_fold else 1), 1)
        return _Entrant(model, scored, figure, halfway - started, measuring)

    def _admit(self, entrant: _Entrant) -> None:
        self._entrants[entrant.model.name] = entrant
        self._progress.partial = self._finding()

    def _finding(self) -> Finding:
        assert self._measure is not None
        baselines = [x for x in self._entrants.values() if x.model.kind == BASELINE_KIND]
        entrants = [*baselines, *reversed(self._ranked())]
        # One fold's figure must not stand in a list beside others' of all five.
        models = (
            replace(x.model, out_of_fold=None) if self._one_fold else x.model for x in entrants
        )
        return Finding(tuple(models), tuple(x.figure for x in entrants), self._measure)

    def _validated(self, model: Model, data: TrainingData, progress: Progress) -> _Entrant:
        folds = data.folds(FOLDS)
        if self._one_fold:
            folds = _LastFold(folds.block, folds.forward)
        predicted = out_of_fold(data, family_of(model.kind), model.settings, folds, progress)
        return self._entrant(replace(model, out_of_fold=predicted))

    def _folds_seconds(self, model: Model) -> float:
        """A fold lacks a fifth of the rows."""
        return model.fit_seconds * (1 if self._one_fold else FOLDS) * (1 - 1 / FOLDS)

    def _enter(self, kind: str, share: float) -> bool:
        """With its defaults, in that share of the time. False if that was not enough."""
        end = self._limit.used + share * self._left

        def work(progress: Progress) -> _Entrant | None:
            warm_up(kind)
            request, data = self._prepare(kind)
            if kind not in self._fitted:
                model = fit_on(data, kind, request.settings, progress)
                self._fitted[kind] = replace(model, name=title_of(kind))
            if not self._entrants:
                trees = min(max(len(data.pool) / _ROWS_A_TREE, _FEWEST_TREES), _MOST_TREES)
                self._one_fold = trees * self._fitted[kind].fit_seconds >= self._left
            if self._limit.used + self._folds_seconds(self._fitted[kind]) > end:
                return None
            return self._validated(self._fitted[kind], data, progress)

        try:
            entrant = self._limit.run(title_of(kind), end - self._limit.used, work, self._progress)
        except InputError as error:
            self._refusals.append(error)
            return True
        if entrant:
            self._admit(entrant)
        return entrant is not None

    def _enter_all(self) -> list[str]:
        """Returns those that time was too short for. Later ones first get half of what is left."""
        waiting: tuple[str, ...] = (_KINDS[0], BASELINE_KIND, *_KINDS[1:])
        late = []
        while waiting:
            kind, waiting = waiting[0], waiting[1:]
            if not self._enter(kind, 0.5 if self._entrants else 1):
                late.append(kind)
            if model := self._fitted.get(kind):
                waiting = quick_first(waiting, model)
        outcomes = [each.outcome for each in self._fitted.values()]
        suited = (kind for kind in late if all(map(family_of(kind).suits, outcomes)))
        return [kind for kind in suited if not self._enter(kind, 1)]

    def _tune(self, usual: Model, seconds: float) -> None:
        """A random search, whose winner is kept if it beats the defaults on the same folds."""
        assert self._measure is not None
        end, again = self._limit.used + seconds, usual.fit_seconds + self._folds_seconds(usual)
        family, has_classes = family_of(usual.kind), bool(usual.outcome.classes)
        # The winner may be slower to fit, and a search of under three candidates finds little.
        if (searching := seconds - 2 * again) < 3 * _EFFORT.folds * usual.fit_seconds:
            return
        offered = tunable(family, usual.settings, has_classes)
        space = {each.name: suggested(each) for each in offered if each.search}
        data, so_far = data_of(usual, usual.data), list[Trials]()

        def try_candidates(progress: Progress) -> None:
            for trials in search(data, request_for(usual), space, _EFFORT, progress):
                so_far[:] = [trials]

        title = f"tuning {usual.name}"
        self._limit.run(title, searching, try_candidates, self._progress)
        if not (so_far and (known := so_far[0].measures)):
            return
        by = self._measure.name if self._measure.name in known else known[0]
        if not (choices := so_far[0].choices(usual.kind, by)):
            return

        def fit_winner(progress: Progress) -> _Entrant:
            model = fit_on(data, usual.kind, so_far[0].settings_of(choices[0]), progress)
            return self._validated(
                replace(model, name=f"Tuned {usual.name.lower()}"), data, progress
            )

        tuned = self._limit.run(title, end - self._limit.used, fit_winner, self._progress)
        figure = self._entrants[usual.name].figure
        if tuned and loss_sign(self._measure.name) * (tuned.figure - figure) < 0:
            self._admit(tuned)

    def _stack(self) -> None:
        """A tree pools more levels than the others do, and then cannot share their columns."""
        models = [each.model for each in self._ranked()]
        usual = next((each for each in models if each.kind != "tree"), models[0])
        members = [
            usual,
            *(x for x in models if x is not usual and x.predictors == usual.predictors),
        ]
        if len(members) > 1:
            self._progress.report(self._progress.share, "stacking")
            self._admit(self._entrant(combined("stacking", members)))

    def _verdict(self, late: list[str]) -> Notice:
        assert self._measure is not None
        best = (ranked := self._ranked())[0]
        readable = next((each for each in ranked if each.model.kind in _READABLE), None)
        known: dict[str, Value] = {"measure": self._measure.name}
        opening = f"{best.model.name} is the most accurate model in cross-validation"
        if len(ranked) == 1:
            text = f"{best.model.name} is the only model that was finished."
        elif readable is None:
            text = f"{opening}. None that can be read was fitted."
        elif readable is best:
            text = f"{opening}, and it can be read. Nothing harder to read did better."
        else:
            pairs = ((each.model, each.scored) for each in (best, readable))
            gain = gain_of(next(pairs), next(pairs), self._measure)
            text = f"{opening}, and {readable.model.name} the best that can be read. "
            text += gain.in_words(best.model, readable.model)
            amounts = zip(
                ("gain", "low", "high"), (gain.estimate.value, *gain.interval), strict=True
            )
            known |= {name: value for name, value in amounts if math.isfinite(value)}
            known["is_clear"] = gain.is_clear
        if readable:
            known["readable"] = readable.model.name
        titles = listed([title_of(kind) for kind in late], len(_KINDS))
        lacking = f"The time was too short for {titles}." if late else ""
        return Notice(VERDICT, in_words([text, lacking]), figures=known)

    def _unjudged(self) -> Finding:
        """The time has run out before any model's folds."""
        allowed = f"{exact(self._limit.seconds)} s"
        fitted = [each for each in self._fitted.values() if each.kind != BASELINE_KIND]
        if not fitted:
            raise InputError(f"No model could be fitted in {allowed}. Allow more time.")
        model, measure = self._judged(fitted[0])
        text = f"{model.name} was fitted, but {allowed} were too short to compare it with others."
        notices = (Notice(VERDICT, text, figures={"measure": measure.name}), *model.notices)
        return Finding((replace(model, notices=notices),), (math.nan,), measure)

    def run(self) -> Finding:
        """`progress.partial` is the finding so far."""
        late = self._enter_all()
        if not self._ranked():
            if not late:
                raise self._refusals[0]
            return self._unjudged()
        promising = [x.model for x in self._ranked() if x.model.kind in _TUNED_KINDS][:2]
        for at, model in enumerate(promising):
            with suppress(InputError):  # the defaults then stand
                self._tune(model, self._left / (len(promising) - at))
        self._stack()
        verdict, finding = self._verdict(late), self._finding()
        *others, best = finding.models
        return replace(finding, models=(*others, replace(best, notices=(verdict, *best.notices))))

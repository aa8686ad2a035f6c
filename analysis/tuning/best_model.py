"""Finding the best model within a time limit: fit the likely kinds, tune the best, and stack them.

Every choice goes by cross-validation on the training rows. The test rows only report the gain.
"""

import math
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from analysis.core.errors import InputError
from analysis.core.progress import Progress
from analysis.core.wording import exact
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
from analysis.tuning.gain import BLOCKS, Gain, gain_of
from analysis.tuning.search import Effort, search
from analysis.tuning.time_limit import TimeLimit
from analysis.tuning.trials import Trials
from analysis.tuning.verdict import Verdict

# The cheapest first, and then those that most often win.
_KINDS = ("tree", "glm", "additive", "boosting", "forest", "elastic_net", "scorecard")
_READABLE = ("tree", "glm", "elastic_net", "additive", "scorecard")
_TUNED_KINDS = ("boosting", "additive", "forest")
_EFFORT = Effort(folds=3, draws=16)
_ENOUGH_ROWS = 20_000  # held out; with these, time goes to tuning before it goes to more folds
# A step heeds a stop only now and then, so this much is kept in hand, with a share of the limit.
_SPARE_SECONDS, _SPARE_SHARE = 0.5, 0.04
_MEASURINGS_A_MEMBER = 15  # about what a member adds to the time of the blends


@dataclass(frozen=True, eq=False)
class _SomeFolds(Folds):
    """Counted from the last, since the latest period is the most like what follows."""

    places: range = range(1)

    def __len__(self) -> int:
        return len(self.places)

    def split(self, fold: int) -> tuple[np.ndarray, np.ndarray]:
        return super().split(super().__len__() - 1 - self.places[fold])


@dataclass(frozen=True, eq=False)
class _Entrant:
    model: Model
    scored: Scored
    figure: float  # on the folds so far; NaN once it has been set aside
    scoring_seconds: float
    measuring_seconds: float
    fold_seconds: float = 0.0


@dataclass(frozen=True, eq=False)
class Finding:
    """What the search has found so far. A finished one has a verdict."""

    models: tuple[Model, ...]  # the baseline, and then from the least to the most accurate
    figures: tuple[float, ...]  # of each, cross-validated
    measure: Measure
    verdict: Verdict | None = None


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
        self._refusals: dict[str, InputError] = {}  # by kind
        self._measure: Measure | None = None
        self._met, self._folds = 1, FOLDS  # how many folds every entrant has met, and of how many

    @property
    def _left(self) -> float:
        """Less what it will take to stack the entrants, score the stack and measure its gains."""
        entrants = self._entrants.values()
        measuring = min((each.measuring_seconds for each in entrants), default=0)
        measurings = 4 * BLOCKS + _MEASURINGS_A_MEMBER * len(entrants)
        ending = measurings * measuring + sum(each.scoring_seconds for each in entrants)
        return self._limit.left - ending - _SPARE_SECONDS - _SPARE_SHARE * self._limit.seconds

    def _ranked(self) -> list[_Entrant]:
        """From the best down, without the baseline. A tie goes to the earlier and simpler."""
        sign = loss_sign(self._measure.name) if self._measure else 1
        rivals = [x for x in self._entrants.values() if x.model.kind != BASELINE_KIND]
        return sorted(rivals, key=lambda x: math.inf if math.isnan(x.figure) else sign * x.figure)

    def _running(self) -> list[_Entrant]:
        """Those that have not been set aside, from the best down."""
        return [each for each in self._ranked() if each.model.out_of_fold is not None]

    def _baselines(self) -> list[_Entrant]:
        return [each for each in self._entrants.values() if each.model.kind == BASELINE_KIND]

    def _best_readable(self) -> _Entrant | None:
        return next((each for each in self._running() if each.model.kind in _READABLE), None)

    def _figure(self, model: Model, scored: Scored) -> float:
        assert self._measure is not None
        result = cross_validated(model, scored, self._measure.power)
        assert result is not None
        return figures(self._measure.judged(model), result)[self._measure.name]

    def _entrant(self, model: Model) -> _Entrant:
        model, measure = self._judged(model)
        self._measure, started = self._measure or measure, self._limit.used
        scored = score_parts(model, model.data)
        halfway, figure = self._limit.used, self._figure(model, scored)
        share = len(scored.get(Part.TEST, scored[Part.TRAIN]).rows) / len(scored[Part.TRAIN].rows)
        measuring = (self._limit.used - halfway) * max(share * self._folds / self._met, 1)
        return _Entrant(model, scored, figure, halfway - started, measuring)

    def _admit(self, *entrants: _Entrant) -> None:
        self._entrants |= {each.model.name: each for each in entrants}
        self._progress.partial = self._finding()

    def _finding(self) -> Finding:
        assert self._measure is not None
        entrants = [*self._baselines(), *reversed(self._ranked())]
        # A figure of some folds must not stand in a list beside others' of all five.
        is_whole = self._met == self._folds
        models = (x.model if is_whole else replace(x.model, out_of_fold=None) for x in entrants)
        return Finding(tuple(models), tuple(x.figure for x in entrants), self._measure)

    def _meet(self, model: Model, data: TrainingData, places: range, progress: Progress) -> Model:
        """With its predictions for those folds as well."""
        folds = data.folds(FOLDS)
        self._folds, some = len(folds), _SomeFolds(folds.block, folds.forward, places)
        predicted = out_of_fold(data, family_of(model.kind), model.settings, some, progress)
        if model.out_of_fold is not None:
            predicted = np.where(np.isnan(predicted), model.out_of_fold, predicted)
        return replace(model, out_of_fold=predicted)

    def _validated(self, model: Model, data: TrainingData, progress: Progress) -> _Entrant:
        started = self._limit.used
        model = self._meet(model, data, range(self._met), progress)
        seconds = (self._limit.used - started) / self._met
        return replace(self._entrant(model), fold_seconds=seconds)

    def _folds_seconds(self, model: Model) -> float:
        """For as many as the others have met. A fold lacks a fifth of the rows."""
        return model.fit_seconds * self._met * (1 - 1 / FOLDS)

    def _rest_seconds(self, entrants: list[_Entrant]) -> float:
        """For the folds that they have yet to meet."""
        return (self._folds - self._met) * sum(each.fold_seconds for each in entrants)

    def _enter(self, kind: str, seconds: float) -> bool:
        """With its defaults. False if that time was not enough."""
        end = self._limit.used + seconds

        def work(progress: Progress) -> _Entrant | None:
            warm_up(kind)
            request, data = self._prepare(kind)
            if kind not in self._fitted:
                model = fit_on(data, kind, request.settings, progress)
                self._fitted[kind] = replace(model, name=title_of(kind))
            if self._limit.used + self._folds_seconds(self._fitted[kind]) > end:
                return None
            return self._validated(self._fitted[kind], data, progress)

        try:
            entrant = self._limit.run(title_of(kind), seconds, work, self._progress)
        except InputError as error:
            self._refusals[kind] = error
            return True
        if entrant:
            self._admit(entrant)
        return entrant is not None

    def _suits(self, kind: str) -> bool:
        return all(family_of(kind).suits(each.outcome) for each in self._fitted.values())

    def _enter_all(self) -> list[str]:
        """Returns those that time was too short for. Each after the first may take half of what
        is left, once the other folds of the earlier ones are paid for, if those are cheap."""
        waiting: tuple[str, ...] = (_KINDS[0], BASELINE_KIND, *_KINDS[1:])
        late = []
        while waiting:
            kind, waiting, left = waiting[0], waiting[1:], self._left
            owed = self._rest_seconds(self._running())
            seconds = (left - owed * (owed < left / 2)) / 2 if self._entrants else left
            if not self._enter(kind, seconds):
                late.append(kind)
            if model := self._fitted.get(kind):
                waiting = quick_first(waiting, model)
        return list(filter(self._suits, late))

    def _has_enough_rows(self) -> bool:
        rows = len(self._running()[0].scored[Part.TRAIN].rows)
        return rows * self._met / self._folds >= _ENOUGH_ROWS

    def _set_the_slowest_aside(self) -> None:
        """If that lets the others meet every fold. The best two and the best readable go on."""
        going = sorted(self._running(), key=lambda each: each.fold_seconds)
        leaders, aside = (*self._running()[:2], self._best_readable()), []
        for each in reversed([each for each in going if each not in leaders]):
            if self._rest_seconds(going) > self._left:
                going.remove(each)
                model = replace(each.model, out_of_fold=None)
                aside.append(replace(each, model=model, figure=math.nan))
        if self._rest_seconds(going) <= self._left:
            self._admit(*aside)

    def _meet_more_folds(self) -> None:
        """All entrants meet one fold after another, so that they can be compared at any time."""

        def next_fold(progress: Progress) -> list[_Entrant]:
            found = []
            for each in (*self._baselines(), *self._running()):
                data, places = data_of(each.model, each.model.data), range(self._met, self._met + 1)
                try:
                    model = self._meet(each.model, data, places, progress)
                    figure = self._figure(model, each.scored)
                except InputError:
                    if each is self._running()[0] or each.model.kind == BASELINE_KIND:
                        raise
                    model, figure = replace(each.model, out_of_fold=None), math.nan
                found.append(replace(each, model=model, figure=figure))
            return found

        if not self._has_enough_rows():
            self._set_the_slowest_aside()
        while rest := self._folds - self._met:
            needed = self._rest_seconds(self._running())
            if needed / (1 if self._has_enough_rows() else rest) > self._left:
                return
            title = f"fold {self._met + 1} of {self._folds}"
            if not (entrants := self._limit.run(title, self._left, next_fold, self._progress)):
                return
            self._met += 1
            self._admit(*entrants)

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
        models = [each.model for each in self._running()]
        usual = next((each for each in models if each.kind != "tree"), models[0])
        members = [
            usual,
            *(x for x in models if x is not usual and x.predictors == usual.predictors),
        ]
        if len(members) > 1:
            self._progress.report(self._progress.share, "stacking")
            self._admit(self._entrant(combined("stacking", members)))

    def _verdict(self, late: list[str]) -> Verdict:
        measure = self._measure
        assert measure is not None
        best, readable = self._running()[0], self._best_readable()

        def gain_over(other: _Entrant) -> Gain:
            return gain_of((best.model, best.scored), (other.model, other.scored), measure)

        some = f"on {self._met} of {self._folds} folds"
        return Verdict(
            measure.name,
            best.model,
            len(self._ranked()),
            "in cross-validation" if self._met == self._folds else some,
            readable.model if readable else None,
            gain_over(readable) if readable and readable is not best else None,
            all(gain_over(each).is_clear for each in self._baselines()),
            tuple(late),
            tuple((title_of(x), str(why)) for x, why in self._refusals.items() if self._suits(x)),
        )

    def _unjudged(self) -> Finding:
        """The time has run out before any model's folds."""
        fitted = [each for each in self._fitted.values() if each.kind != BASELINE_KIND]
        if not fitted:
            allowed = exact(self._limit.seconds)
            raise InputError(f"No model could be fitted in {allowed} s. Allow more time.")
        model, measure = self._judged(fitted[0])
        return Finding((model,), (math.nan,), measure, Verdict(measure.name, model, 0))

    def run(self) -> Finding:
        """`progress.partial` is the finding so far."""
        late = self._enter_all()
        if self._running():
            with suppress(InputError):  # the folds so far then stand
                self._meet_more_folds()
        late = [kind for kind in late if not self._enter(kind, self._left)]
        if not self._running():
            if not late:
                raise next(iter(self._refusals.values()))
            return self._unjudged()
        promising = [x.model for x in self._running() if x.model.kind in _TUNED_KINDS][:2]
        for at, model in enumerate(promising):
            with suppress(InputError):  # the defaults then stand
                self._tune(model, self._left / (len(promising) - at))
        self._stack()
        return replace(self._finding(), verdict=self._verdict(late))

"""A first set of models with their default settings, each cross-validated on the same folds."""

from dataclasses import dataclass, replace

from analysis.core.errors import InputError
from analysis.core.progress import Progress
from analysis.core.wording import listed
from analysis.data.roles import Roles
from analysis.data.table import Table
from analysis.evaluate.assessment import Result, Scored, cross_validated, score_parts
from analysis.evaluate.scoreboard import Measure, by_column, scoreboard
from analysis.models.fitting import Request, fit_on, for_event, training_data
from analysis.models.out_of_fold import FOLDS, out_of_fold
from analysis.models.protocol import Model
from analysis.models.registry import BASELINE_KIND, family_of
from analysis.prepare.partition import Partition, SplitBy
from analysis.prepare.recipe import Recipe

_KINDS = ("tree", "glm", "elastic_net", "forest", "boosting")  # from the quickest, as a rule
# Their time grows with the square of their terms, and that of trees only with the columns.
_REGRESSIONS = ("glm", "elastic_net", "additive", "scorecard")
_MANY_TERMS = 200
Refusals = tuple[tuple[str, str], ...]  # a model's title, and why it is not there


def title_of(kind: str) -> str:
    return "Lasso" if kind == "elastic_net" else family_of(kind).short_title


def quick_first(kinds: tuple[str, ...], like: Model) -> tuple[str, ...]:
    """The regressions go last if that model has many columns, levels or classes."""
    terms = sum(max(len(each.levels) + len(each.pooled) - 1, 1) for each in like.predictors)
    if terms * max(len(like.outcome.classes) - 1, 1) <= _MANY_TERMS:
        return kinds
    return tuple(sorted(kinds, key=lambda kind: kind in _REGRESSIONS))


def complaint(refusals: Refusals) -> str:
    """Models that were refused for one reason are named together."""
    lines = []
    for why in dict.fromkeys(why for _, why in refusals):
        titles = [title for title, own in refusals if own == why]
        lines.append(f"{listed(titles, 7)} could not be fitted. {why}")
    return " ".join(lines)


@dataclass(frozen=True, eq=False)
class FirstSet:
    waiting: tuple[str, ...]  # kinds
    models: tuple[Model, ...] = ()
    scored: tuple[Scored, ...] = ()  # one for each model
    refusals: Refusals = ()

    @classmethod
    def of(cls, partition: Partition) -> "FirstSet":
        in_time = ["previous"] if partition.by is SplitBy.TIME else []
        return cls((BASELINE_KIND, *in_time, *_KINDS))

    @property
    def next_title(self) -> str:
        done = len(self.models) + len(self.refusals)
        return f"{title_of(self.waiting[0])} ({done + 1} of {done + len(self.waiting)})"

    def best(self, measure: Measure) -> int:
        """Its position."""

        def results(model: Model, power: float | None) -> dict[str, Result]:
            scored = self.scored[self.models.index(model)]
            return by_column({}, cross_validated(model, scored, power))

        board = scoreboard(self.models[-1], self.models, measure, results)
        return self.models.index(board.lines[0].model)

    @property
    def complaint(self) -> str:
        return complaint(self.refusals)

    def with_next(
        self,
        source: Table,
        recipe: Recipe,
        partition: Partition,
        roles: Roles,
        event: str | None,
        progress: Progress,
    ) -> "FirstSet":
        kind, rest = self.waiting[0], replace(self, waiting=self.waiting[1:])
        request = for_event(Request(kind, roles, {}), event)
        try:
            data = training_data(source, recipe, partition, request)
            model = fit_on(data, kind, request.settings, progress.stage(0, 2, "fitting"))
            predicted = out_of_fold(
                data,
                family_of(kind),
                model.settings,
                data.folds(FOLDS),
                progress.stage(1, 2, "cross-validating"),
            )
        except InputError as error:
            return replace(rest, refusals=(*self.refusals, (title_of(kind), str(error))))
        model = replace(model, name=title_of(kind), out_of_fold=predicted)
        return replace(
            rest,
            waiting=quick_first(rest.waiting, model),
            models=(*self.models, model),
            scored=(*self.scored, score_parts(model, source)),
        )

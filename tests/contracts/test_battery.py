"""Every family, with its defaults, crossed with resampling, splits and roles.

The tables are synthetic, so their truth is known. LEAFWISE_BATTERY=full runs every combination;
otherwise each family gets a few, and the families together cover them all.
"""

import itertools
import os
from dataclasses import replace
from functools import cache
from typing import NamedTuple

import numpy as np
import pytest

from analysis.cli.fit import report_on
from analysis.core.document import Tabular
from analysis.core.progress import Progress
from analysis.data.roles import RoleChoices
from analysis.evaluate import refitting
from analysis.evaluate.assessment import figures
from analysis.evaluate.glossary import METRICS
from analysis.evaluate.scoreboard import CROSS_VALIDATED, TEST, TRAIN, all_results
from analysis.export.report.contents import compose
from analysis.models.registry import KINDS, families
from analysis.models.training import prepare_training, target_of
from analysis.prepare.partition import Part, Partition, SplitBy
from analysis.prepare.steps.rows import Resample, Sampling
from analysis.project import edits
from analysis.project.project import Project
from analysis.project.report import Report, ReportPart, ReportSection
from tests.tables import predict, table_of

ROWS, GROUP_ROWS, PERIODS = 4000, 5, 20
SPLITS = {
    "random": Partition(0.45),
    "group": Partition(0.45, by=SplitBy.GROUP, column="family"),
    "time": Partition(0.45, by=SplitBy.TIME, column="period"),
}
RECIPES = {"none": (), "under": (Resample(Sampling.UNDER),), "over": (Resample(Sampling.OVER),)}
ROLES = {
    "classes": RoleChoices("event"),
    "weighted classes": RoleChoices("event", weights="weight"),
    "weighted number": RoleChoices("number", weights="weight"),
    "counts": RoleChoices("count", exposure="years"),
    "amounts": RoleChoices("amount", exposure="years"),
}
IS_FULL = os.environ.get("LEAFWISE_BATTERY") == "full"
QUICKER = {kind: {"members": "tree,glm"} for kind in ("voting", "stacking") if not IS_FULL}
PREDICTORS = ("a", "b", "c", "kind")


class Case(NamedTuple):
    kind: str
    roles: str
    resampling: str
    split: str


@cache
def table(split, has_signal):
    """Under its own split, a family's rows are nearly alike, and noise drifts with time."""
    rng, at = np.random.default_rng([3, has_signal]), np.arange(ROWS)
    family, period = at // GROUP_ROWS, at * PERIODS // ROWS

    def draw():
        own = rng.normal(size=ROWS)
        return own[family] + 0.02 * rng.normal(size=ROWS) if split == "group" else own

    a, b, c, kind = draw(), draw(), draw(), rng.integers(4, size=ROWS)
    effect = 0.7 * a - 0.4 * b + 0.3 * (kind == 0) if has_signal else np.zeros(ROWS)
    if split == "group":
        effect = effect + 0.6 * draw()
    if split == "time" and not has_signal:
        effect = effect + 1.2 * (period / PERIODS - 0.3)
    years = rng.uniform(0.1, 1, ROWS)
    count = rng.poisson(years * np.exp(effect - 0.7))
    return table_of(
        a=a,
        b=b,
        c=c,
        kind=np.array(list("wxyz"))[kind],
        family=family,
        period=period,
        years=years,
        weight=rng.uniform(0.5, 2, ROWS),
        event=np.where(rng.logistic(size=ROWS) < 1.5 * effect - 1.8, "yes", "no"),
        number=10 + effect + rng.normal(size=ROWS),
        count=count,
        amount=np.where(count, rng.gamma(np.maximum(count, 1) * 2, 700), 0).round(2),
    )


def set_up(case, has_signal):
    source = table(case.split, has_signal)
    choices = replace(ROLES[case.roles], predicts={n: n in PREDICTORS for n in source.names})
    return Project("synthetic", source, RECIPES[case.resampling], choices, SPLITS[case.split])


@cache
def outcome(roles):
    project = set_up(Case("", roles, "none", "random"), True)
    return prepare_training(project.source, (), project.roles(), project.partition).outcome


def cases():
    setups = [
        (roles, resampling, split)
        for split, roles, resampling in itertools.product(SPLITS, ROLES, RECIPES)
        if resampling == "none" or "classes" in roles
    ]
    order = np.random.default_rng(0).permutation(len(setups))
    turns = itertools.cycle([setups[at] for at in order])
    for kind, family in zip(KINDS, families(), strict=True):
        suited = [each for each in setups if family.suits(outcome(each[0]))]
        if not IS_FULL:
            suited = itertools.islice(filter(suited.__contains__, turns), 2)
        yield from (Case(kind, *each) for each in suited)


def fitted(case, has_signal):
    project = set_up(case, has_signal)
    request = project.request(case.kind, QUICKER.get(case.kind, {}))
    project = edits.add_models(project, edits.fit_with_baseline(project, request, Progress()))
    return project, project.selected_model


def loss_over_baseline(project, model):
    board = project.scoreboard(model)
    # A tree's pure leaf predicts 0, as in rpart, and one miss there decides the log loss.
    of_classes = "brier" if model.kind == "tree" else "log_loss"
    name = of_classes if model.outcome.classes else "deviance" if board.measure.power else "mse"
    own, base = (
        figures(each, board.line(each).results[TEST])[name]
        for each in (model, edits.baseline_for(project, model))
    )
    return own / base


@pytest.fixture(params=list(cases()), ids="-".join)
def case(request):
    return request.param


def test_on_noise_every_held_out_figure_is_at_chance(case):
    project, model = fitted(case, has_signal=False)
    results = all_results(refitting.with_out_of_fold(model, Progress()), None)
    held_out = [CROSS_VALIDATED, TEST, *([TRAIN] if model.fitted.out_of_bag is not None else [])]
    if case.kind == "previous":  # it is there to follow a drift
        held_out = [] if case.split == "time" else held_out
    for column in held_out:
        found = figures(model, results[column])
        if model.outcome.classes:
            assert abs(found["auc"] - 0.5) < 0.075, column  # three standard errors
        elif column == TEST:
            assert found["r2"] - r2_of_best_constant(project, model) < 0.02
        elif column != CROSS_VALIDATED or case.split != "time":  # each fold follows the drift
            without_exposure = found["r2"] - baseline_r2(project, model, column)
            assert without_exposure < 0.02, column
    # A linear model of counts may predict below zero, and then has no deviance.
    assert not loss_over_baseline(project, model) > 1.06


def r2_of_best_constant(project, model):
    """Stacking learns its level from the later periods, so it may beat the baseline on a drift."""
    target = target_of(project.source, model.roles, model.outcome)
    actual, weight, exposure = (each[model.parts == Part.TEST] for each in target)
    rate = (weight * actual * exposure).sum() / (weight * exposure**2).sum()
    spread = (weight * (actual - np.average(actual, weights=weight)) ** 2).sum()
    return 1 - (weight * (actual - rate * exposure) ** 2).sum() / spread


def baseline_r2(project, model, column):
    baseline = refitting.with_out_of_fold(edits.baseline_for(project, model), Progress())
    return max(figures(baseline, all_results(baseline, None)[column])["r2"], 0)


def test_with_a_signal_it_is_on_the_true_scale_and_every_place_agrees(case):
    project, model = fitted(case, has_signal=True)
    response, weight, exposure = target_of(project.source, model.roles, model.outcome)
    predicted = predict(model, project.source)
    predicted = predicted[:, 1] if model.outcome.classes else predicted * exposure
    test, every = model.parts == Part.TEST, model.parts != Part.UNUSED
    mean = np.average(predicted[test], weights=weight[test])
    if case.kind != "previous":  # which rests on one period's rows
        assert mean == pytest.approx(np.average(response[every], weights=weight[every]), rel=0.15)
    assert not loss_over_baseline(project, model) > (1 if model.predictors else 1.06)

    board = project.scoreboard(model)
    figure = board.line(model).figure(TEST)
    printed = report_on(project, model)["metrics"]["test"][board.measure.name]
    assert printed == (None if np.isnan(figure) else figure)
    report = Report(parts=tuple(map(ReportPart, (ReportSection.RESULTS, ReportSection.COMPARISON))))
    blocks = compose(replace(project, report=report), Progress()).blocks
    results, *_, comparison = (each for each in blocks if isinstance(each, Tabular))
    own = METRICS[board.measure.name].text_among(map(board.line(model).figure, board.columns))
    for tabular, name, text in (
        (results, board.measure.title, own),
        (comparison, model.name, board.text),
    ):
        line = next(each for each in tabular.rows if each[0] == name)
        assert line[list(tabular.header).index(TEST)] == text(figure)

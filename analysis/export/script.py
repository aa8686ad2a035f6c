"""A Python script that fits a project's models again through the public API."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import MISSING, fields, is_dataclass, replace
from itertools import zip_longest
from keyword import iskeyword
from textwrap import indent
from typing import Any

import numpy as np

from analysis import VERSION
from analysis.core.settings import complete
from analysis.data.roles import Roles
from analysis.data.samples import SAMPLES
from analysis.data.table import Kind, date_text
from analysis.evaluate.refitting import splitting_of
from analysis.evaluate.scoreboard import same_rows
from analysis.models.composition import ModelsSetting, component_settings
from analysis.models.protocol import EVENT_SETTING, Model
from analysis.models.registry import BASELINE_KIND, family_of
from analysis.models.training import Task, own_recipe
from analysis.prepare.encoding import Predictor, as_days, from_days
from analysis.prepare.partition import Partition
from analysis.prepare.recipe import Recipe, apply_recipe, followed, trace_back
from analysis.prepare.step import Step
from analysis.prepare.steps.leaves import Fork, Question
from analysis.project import edits
from analysis.project.project import Project

_WIDTH = 96
_OPENING = f'''"""Repeats an analysis from Leafwise {VERSION}. Run it where Leafwise is installed:

    python THIS_FILE [TABLE_OR_PROJECT [NEW.leafwise]]
"""

import sys

import analysis as lw
'''
_CLOSING = """
print(project.figures().to_string(na_rep=""))
if sys.argv[2:]:
    project.save(sys.argv[2])
"""


class _Code(str):
    """Written as it stands, where any other text is quoted."""


def _bracketed(opening: str, parts: list[str], closing: str) -> _Code:
    line = f"{opening}{', '.join(parts)}{closing}"
    body = indent("".join(f"{part},\n" for part in parts), "    ")
    return _Code(
        line if len(line) <= _WIDTH and "\n" not in line else f"{opening}\n{body}{closing}"
    )


def _call(function: str, /, *given: Any, **named: Any) -> _Code:
    pairs = ((f"{key}_" if iskeyword(key) else key, x) for key, x in named.items() if x is not None)
    parts = [*map(_written, given), *(f"{key}={_written(value)}" for key, value in pairs)]
    return _bracketed(f"{function}(", parts, ")")


def _changed(value: Any) -> dict[str, Any]:
    """A field that is not compared holds what a step has learned, and will learn again."""
    found = {f: getattr(value, f.name) for f in fields(value) if f.compare}
    return {f.name: x for f, x in found.items() if x != f.default and x != {}}


def _written(value: Any) -> str:
    if is_dataclass(value):
        named, home = (
            _changed(value),
            "steps" if isinstance(value, Step | Fork | Question) else "lw",
        )
        bare = (f for f in fields(value) if f.default is MISSING and not f.kw_only)
        required = [named.pop(f.name) for f in bare if f.name in named]
        return _call(f"{home}.{type(value).__name__}", *required, **named)
    if isinstance(value, Mapping):
        return _bracketed("{", [f"{key!r}: {_written(x)}" for key, x in value.items()], "}")
    if isinstance(value, tuple | list):
        return _bracketed("[", list(map(_written, value)), "]")
    if isinstance(value, float):
        return repr(float(value)) if math.isfinite(value) else f"float('{value}')"
    return (
        value if isinstance(value, _Code) else repr(str(value) if isinstance(value, str) else value)
    )


def _reading(project: Project) -> str:
    if any(each.title == project.title for each in SAMPLES):
        return f"project = lw.read(sys.argv[1]) if sys.argv[1:] else lw.sample({project.title!r})"
    options = _changed(replace(project.read_options, expected={}))
    if "columns" in options:
        options["columns"] = {name: _changed(own) for name, own in options["columns"].items()}
    file = _Code(f"sys.argv[1] if sys.argv[1:] else {project.title!r}")
    return _call("project = lw.read", file, **options)


def _settings(model: Model) -> dict[str, Any]:
    """The fewest that give them all. Two defaults may follow each other, hence two passes."""
    declared, given = family_of(model.kind).settings, dict(model.settings)
    whole = complete(declared, given)
    for name in list(given)[::-1] * 2:
        rest = {key: value for key, value in given.items() if key != name}
        given = rest if complete(declared, rest) == whole else given
    return {name: value for name, value in given.items() if name != EVENT_SETTING}


def _task(model: Model) -> str | None:
    """If neither its family nor its columns imply it."""
    outcome, target = model.outcome, model.roles.target
    asked = family_of(model.kind).task(model.settings)
    if outcome.classes or model.roles.exposure or asked is not Task.AUTO:
        return None
    column = apply_recipe(trace_back(model.recipe, [target])[0], model.data)[target]
    return "count" if outcome.counts else "number" if column.distinct_count == 2 else None


def _cut(predictor: Predictor, cut: float) -> float | str:
    if predictor.kind is Kind.CATEGORY:
        return predictor.levels[math.ceil(cut)]
    is_moment = predictor.kind is Kind.DATE and as_days(np.array(from_days(cut))) == cut
    return date_text(from_days(cut)) if is_moment else cut


def _splits(model: Model) -> Iterator[_Code]:
    for node, division in splitting_of(model).splits_of(model):
        predictor, missing = model.predictors[division.column], division.missing
        groups = [[predictor.levels[at] for at in group] for group in division.groups]
        cuts = [_cut(predictor, cut) for cut in division.cuts]
        sides: dict[str, Any] = {"below": cuts[0] if len(cuts) == 1 else cuts or None}
        if len(groups) == 2:
            is_rest = sum(map(len, groups)) == len(predictor.levels)
            sides = {"left": groups[0], "right": None if is_rest else groups[1]}
        elif groups:
            sides = {"groups": groups}
        if missing is not None:
            sides["missing"] = "apart" if missing == division.ways else missing + 1
        yield _call("lw.Split", node, predictor.name, **sides)


def _is_same_fit(one: Model, other: Model) -> bool:
    """Once a project has been saved, a model and another's copy of it are different objects."""
    fields_ = ("kind", "settings", "roles", "recipe", "source", "predictors")
    if any(getattr(one, name) != getattr(other, name) for name in fields_):
        return False
    values = one.values(one.data)
    return np.array_equal(one.parts, other.parts) and np.array_equal(
        one.predict(values), other.predict(values)
    )


class _Writer:
    """Follows the project that the script builds, so as to write only what would differ."""

    def __init__(self, project: Project) -> None:
        self.goal, self.built = project, Project(project.title, project.source)
        self.lists: dict[tuple[str, ...], _Code] = {}
        self.lines: list[str] = []

    def set_up(self, recipe: Recipe, partition: Partition) -> None:
        if recipe != self.built.recipe:
            whole = self.goal.recipe
            start = "STEPS" if recipe == whole else f"STEPS[:{len(recipe)}]"
            is_start = recipe and recipe == whole[: len(recipe)]
            self.lines.append(f"project.steps = {start if is_start else _written(recipe)}")
        if partition != self.built.partition:
            self.lines.append(f"project.partition = {_written(partition)}")
        self.built = replace(self.built, recipe=recipe, partition=partition)

    def set_up_for(self, model: Model) -> None:
        roles, whole = model.roles, self.goal.recipe

        def gives_its_steps(recipe: Recipe) -> bool:
            own = own_recipe(recipe, roles, model.partition)
            return own == model.recipe and followed(roles, recipe) == roles

        def dealt(partition: Partition) -> Partition:
            if model.final:
                return replace(partition.with_none_held_out, dealt_for=None)
            return partition.dealt_for_target(roles.target, model.recipe)

        starts = (whole[:count] for count in range(len(whole), -1, -1))
        partitions = (
            self.built.partition,
            replace(model.partition, dealt_for=None),
            model.partition,
        )
        self.set_up(
            next(filter(gives_its_steps, starts), model.recipe),
            next(each for each in partitions if dealt(each) == dealt(model.partition)),
        )

    def roles(self, roles: Roles) -> dict[str, Any]:
        """The default predictors are known, without a run of the recipe, for the present set-up."""
        named: dict[str, Any] = {"weights": roles.weights, "exposure": roles.exposure}
        if not roles.predictors:
            return named
        goal, built = edits.reset_predictors(self.goal), self.built
        splits = {
            each.partition.dealt_for_target(roles.target, each.recipe) for each in (goal, built)
        }
        is_present = (
            goal.bare_roles == replace(roles, predictors=()) and goal.recipe == built.recipe
        )
        if is_present and len(splits) == 1:
            usual = goal.roles().predictors
            unused = [name for name in usual if name not in roles.predictors]
            rest = tuple(name for name in usual if name in roles.predictors)
            if rest == roles.predictors and len(unused) < min(len(rest), 6):
                return {"exclude": unused or None} | named
        if sum(each.roles.predictors == roles.predictors for each in goal.models) < 2:
            return {"predictors": roles.predictors} | named
        name = _Code(f"PREDICTORS_{len(self.lists) + 1}")
        return {"predictors": self.lists.setdefault(roles.predictors, name)} | named

    def name(self, model: Model) -> str | None:
        is_numbered = not (model.kind == BASELINE_KIND or model.final)
        usual = edits.free_name(self.built, family_of(model.kind).short_title, is_numbered)
        return None if model.name == usual else model.name

    def comes_with(self, baseline: Model, model: Model) -> bool:
        if baseline.kind != BASELINE_KIND or model.kind == BASELINE_KIND or self.name(baseline):
            return False
        if model.fitted.components and (
            self.goal.staleness(model) or self.goal.staleness(baseline)
        ):
            return False
        steps = own_recipe(model.recipe, baseline.roles, model.partition)
        is_alike = (baseline.recipe, baseline.outcome) == (steps, model.outcome) and not model.final
        return (
            is_alike and same_rows(baseline, model) and np.array_equal(baseline.parts, model.parts)
        )

    def settings(self, model: Model) -> dict[str, Any]:
        """With other models by their names or kinds, if those still give the same."""
        given, earlier = _settings(model), self.built.models
        for each in family_of(model.kind).settings:
            if isinstance(each, ModelsSetting) and each.name in given:
                chosen = each.chosen(given[each.name], earlier)
                names = [x if isinstance(x, str) else x.name for x, _ in chosen]
                weights = dict(zip(names, (weight for _, weight in chosen), strict=True))
                if not chosen or any(x == other.name for x, _ in chosen for other in earlier):
                    continue
                if all(weight == 1 for _, weight in chosen):
                    given[each.name] = names
                elif len(weights) == len(chosen):
                    given[each.name] = weights
        return given

    def combine(self, model: Model) -> None:
        """A component that has since been changed or deleted is fitted just for this."""
        names, passing = [], []
        for part in model.fitted.components:
            found = next((x for x in self.built.models if _is_same_fit(x, part)), None)
            if found is None:
                name = edits.free_name(self.goal, f"{part.name} for {model.name}", False)
                found = replace(part, name=name)
                self.fit(found)
                passing.append(found.name)
            names.append(found.name)
        self.set_up(self.goal.recipe, self.goal.partition)
        named: dict[str, Any] = dict(
            zip(component_settings(family_of(model.kind)), names, strict=True)
        )
        alone = not (model.final or edits.baseline_for(self.built, model))
        named |= {"baseline": False if alone else None, "name": self.name(model)}
        self.lines.append(_call("project.fit", model.kind, **named))
        self.built = edits.put_model(self.built, model)
        for name in passing:
            self.lines.append(f"del project[{name!r}]")
            self.built = edits.remove_model(self.built, name)

    def fit(self, model: Model) -> None:
        if model.fitted.components:
            self.combine(model)
            return
        self.set_up_for(model)
        roles, fitted, built = model.roles, model.fitted.automatic, self.built
        named = self.roles(roles)
        if model.outcome.binary:  # a fit that is written for one class keeps that
            event = model.outcome.classes[model.event if fitted.event is None else fitted.event]
            named["event"] = None if built.events.get(roles.target) == event else event
            built = edits.set_event(built, roles.target, event)
        alone = not (model.final or model.kind == BASELINE_KIND or edits.baseline_for(built, model))
        named |= self.settings(model) | {"task": _task(model), "all_rows": model.final or None}
        named |= {"baseline": False if alone else None, "name": self.name(model)}
        named |= {"splits": list(_splits(model)) if fitted.keeps_splits else None}
        line: str = _call("project.fit", model.kind, roles.target, **named)
        is_dragged = not (fitted.keeps_splits or fitted.is_chosen_by(model.settings))
        if is_dragged and fitted.size != model.settings.get(fitted.size_name):
            line += _call(".resize", **{fitted.size_name: fitted.size})
        self.lines.append(
            line + (_call(".edit", *changes) if (changes := model.fitted.edits) else "")
        )
        for label in splitting_of(model).labels_of(model) if fitted.keeps_splits else ():
            texts = _changed(label)
            self.lines.append(_call(f"project[{model.name!r}].label", texts.pop("number"), **texts))
        if not model.final:
            built = replace(
                built, partition=built.partition.dealt_for_target(roles.target, model.recipe)
            )
        self.built = edits.put_model(built, model)

    def finish(self, models: list[Model]) -> None:
        """What was decided after the fits, and the set-up for the next one."""
        goal, add = self.goal, self.lines.append
        binary = [model for model in models if model.outcome.binary]
        for target, model in {model.roles.target: model for model in binary}.items():
            if (event := model.outcome.classes[model.event]) != self.built.events[target]:
                add(_call("project.set_event", target, event))
            if costs := _changed(model.costs):
                add(_call("project.set_costs", target, **costs))
        for model in binary:
            if not math.isclose(
                model.cutoff, model.fitted.default_cutoff(model.event), rel_tol=1e-14
            ):
                add(f"project[{model.name!r}].cutoff = {_written(model.cutoff)}")
        self.set_up(goal.recipe, goal.partition)
        selected = goal.selected_model
        if selected and selected in models[:-1]:
            add(f"project.selected = {selected.name!r}")
        if goal.choices.target and not (
            models and selected is models[-1] and selected.roles == goal.roles()
        ):
            add(_call("project.set_roles", goal.choices.target, **self.roles(goal.roles())))


def as_script(project: Project) -> str:
    writer = _Writer(project)
    own = replace(project, models=tuple(x for x in project.models if x.source is project.source))
    # Refitting a baseline can leave two on the same rows, where a fit never adds a second.
    models = [x for x in own.models if x.kind != BASELINE_KIND or edits.baseline_for(own, x) is x]
    for model, following in zip_longest(models, models[1:]):
        if following and writer.comes_with(model, following):
            writer.built = edits.put_model(writer.built, model)
        else:
            writer.fit(model)
    writer.finish(models)
    writer.lines += [
        f"# {model.name!r} is left out, as it was fitted to {project.title_of(model)!r}."
        for model in project.models
        if model not in own.models
    ]
    parts = [f"{name} = {_written(names)}\n" for names, name in writer.lists.items()]
    parts += [f"STEPS = {_written(project.recipe)}\n"] if project.recipe else []
    body = "\n".join([*parts, _reading(project), *writer.lines])
    imports = "from analysis import steps\n" if "steps." in body else ""
    return f"{_OPENING}{imports}\n{body}\n{_CLOSING}"

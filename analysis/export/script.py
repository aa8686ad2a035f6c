"""A Python script that fits a project's models again through the `analysis` package."""

import math
from collections.abc import Mapping
from dataclasses import MISSING, Field, fields, is_dataclass
from enum import Enum
from typing import Any

from analysis import VERSION
from analysis.data.samples import SAMPLES
from analysis.evaluate import refitting
from analysis.metrics.cutoffs import Costs
from analysis.models.protocol import Model
from analysis.project.project import Project

_LINE = 88
_IMPORTS = {
    "analysis.core.progress": {"Progress"},
    "analysis.evaluate.assessment": {"assess", "figures", "score_parts"},
    "analysis.models.fitting": {"fit_model", "with_event"},
    "analysis.project.project": {"Project"},
    "analysis.project.storage": {"load_project", "save_project"},
}
_MAIN = """
def main(arguments):
    project = analyse(read(*arguments[:1]))
    for model in project.models:
        print(model.name)
        for part, result in assess(model, score_parts(model, project.source)).items():
            found = [f"{name} {value:.6g}" for name, value in figures(model, result).items()]
            print(f"  {model.part_label(part)}: {', '.join(found)}")
    if arguments[1:]:
        save_project(project, Path(arguments[1]).with_suffix(".leafwise"))


if __name__ == "__main__":
    main(sys.argv[1:])
"""


def _default(field: Field[Any]) -> object:
    return field.default if field.default_factory is MISSING else field.default_factory()


def _bracketed(opening: str, parts: list[str], closing: str) -> str:
    line = f"{opening}{', '.join(parts)}{',' * (opening == '(' and len(parts) == 1)}{closing}"
    if len(line) <= _LINE - 16:
        return line
    body = "".join(f"\n{part}," for part in parts).replace("\n", "\n    ")
    return f"{opening}{body}\n{closing}"


class _Source:
    """Writes values as the Python that makes them, and keeps a list of what that imports."""

    def __init__(self) -> None:
        self.imports = {module: set(names) for module, names in _IMPORTS.items()}

    def name(self, named: Any) -> str:
        self.imports.setdefault(named.__module__, set()).add(named.__name__)
        return named.__name__

    def of(self, value: Any) -> str:
        if isinstance(value, Enum):
            return f"{self.name(type(value))}.{value.name}"
        if is_dataclass(value):
            # A field that is not compared holds what a step has learned, and will learn again.
            given = [
                f for f in fields(value) if f.compare and getattr(value, f.name) != _default(f)
            ]
            arguments = [f"{each.name}={self.of(getattr(value, each.name))}" for each in given]
            return _bracketed(f"{self.name(type(value))}(", arguments, ")")
        if isinstance(value, Mapping):
            return _bracketed(
                "{", [f"{key!r}: {self.of(each)}" for key, each in value.items()], "}"
            )
        if isinstance(value, tuple | list):
            return _bracketed("(", [self.of(each) for each in value], ")")
        if isinstance(value, float):
            return repr(float(value)) if math.isfinite(value) else f"float('{value}')"
        return repr(value)

    def fitting(self, project: Project, model: Model) -> list[str]:
        recipe = self.of(model.recipe) if model.final or project.staleness(model) else "RECIPE"
        dealt = model.partition.dealt_for_target(model.roles.target, model.recipe)
        is_usual = project.partition in (model.partition, dealt)
        split = "PARTITION" if is_usual else self.of(model.partition)
        lines = [
            f"# {model.name!r}",
            f"request = {self.of(refitting.request_for(model))}",
            "model = "
            f"{_bracketed('fit_model(', ['source', recipe, split, 'request', 'Progress()'], ')')}",
        ]
        if model.fitted.by_hand:
            lines += [
                f"splits = {self.of(refitting.splitting_of(model).splits_of(model))}",
                f"model = {self.name(refitting.with_splits)}(model, source, splits, Progress())",
            ]
        elif model.fitted.size_name:
            lines.append(
                f"model = replace(model, fitted=model.fitted.resized({model.fitted.size}))"
            )
        changes: dict[str, object] = {"name": model.name} | ({"final": True} if model.final else {})
        if model.outcome.binary:
            lines.append(f"model = with_event(model, {model.outcome.classes[model.event]!r})")
            changes |= {"cutoff": model.cutoff} | (
                {} if model.costs == Costs() else {"costs": model.costs}
            )
        arguments = ["model", *(f"{name}={self.of(value)}" for name, value in changes.items())]
        return [*lines, f"models.append({_bracketed('replace(', arguments, ')')})", ""]

    def reading(self, project: Project) -> list[str]:
        sample = next((each for each in SAMPLES if each.title == project.title), None)
        if sample:
            return [
                f"return load_project(Path(file)).source if file else {self.name(sample.make)}()"
            ]
        self.imports.setdefault("analysis.data.reading", set()).add("read_table")
        return [
            f"path = Path(file or {project.title!r})",
            'if path.suffix == ".leafwise":',
            "    return load_project(path).source",
            f"return read_table(path, {self.of(project.read_options)}).table",
        ]


def _function(signature: str, lines: list[str]) -> str:
    body = "\n".join(lines).split("\n")
    return f"def {signature}:\n" + "".join(f"    {line}\n" if line else "\n" for line in body)


def as_script(project: Project) -> str:
    source = _Source()
    models = [model for model in project.models if model.source is project.source]
    names = [model.name for model in models]
    constants = (
        f"RECIPE = {source.of(project.recipe)}\nPARTITION = {source.of(project.partition)}\n"
    )
    parts = {
        "choices": source.of(project.choices),
        "partition": "PARTITION",
        "events": source.of(project.events),
        "models": "tuple(models)",
        "selected": repr(project.selected if project.selected in names else None),
    }
    whole = _bracketed(
        "Project(",
        [repr(project.title), "source", "RECIPE", *map("{0[0]}={0[1]}".format, parts.items())],
        ")",
    )
    fits = [line for model in models for line in source.fitting(project, model)]
    fits += [
        f"# {model.name!r} is left out, as it was fitted to {project.title_of(model)!r}."
        for model in project.models
        if model not in models
    ]
    functions = [
        _function("read(file=None)", source.reading(project)),
        _function("analyse(source)", ["models = []", "", *fits, f"return {whole}"]),
    ]
    imports = "".join(
        f"from {module} import {', '.join(sorted(names))}\n"
        for module, names in sorted(source.imports.items())
    )
    return (
        f'"""Repeats an analysis from Leafwise {VERSION}. Run it where Leafwise is installed:\n\n'
        "    python THIS_FILE [TABLE_OR_PROJECT [NEW.leafwise]]\n"
        '"""\n\nimport sys\nfrom dataclasses import replace\nfrom pathlib import Path\n\n'
        f"{imports}\n{constants}\n\n" + "\n\n".join(functions) + f"\n{_MAIN}"
    )

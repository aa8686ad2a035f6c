"""The `fit` command."""

import argparse
import csv
import json
import math
import sys
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from analysis.cli.inspect_table import add_reading_options, read_from_arguments, read_options
from analysis.cli.without_pandas import spare_pandas
from analysis.core.errors import InputError
from analysis.core.files import Stamp, refuse_to_overwrite
from analysis.core.progress import Progress
from analysis.core.settings import complete
from analysis.core.wording import quoted, rounded
from analysis.data.roles import RoleChoices, Roles
from analysis.data.sources import TableFile
from analysis.data.table import Kind, Table
from analysis.evaluate.assessment import assess, figures, score_parts
from analysis.models.admission import StrayCodes
from analysis.models.fitting import Request
from analysis.models.protocol import Model
from analysis.models.registry import BASELINE_KIND, KINDS, families, family_of
from analysis.prepare.partition import Part, Partition
from analysis.prepare.steps.columns import ChangeKind
from analysis.project import edits, unattended
from analysis.project.overview import give_aways
from analysis.project.project import Project
from analysis.project.recipe_edits import add_steps
from analysis.tuning.time_limit import USUAL_SECONDS, TimeLimit

BEST = "best"  # in place of a kind
_FIT_FIGURES = ("lambda", "deviance", "residual_df", "null_deviance", "dispersion", "theta", "aic")


class _HelpWithSettings(argparse.Action):
    """Listing the settings loads every family, so it waits until help is asked for."""

    def __call__(self, parser: argparse.ArgumentParser, *_: Any, **__: Any) -> None:
        parser.print_help()
        print("\nmodels, with their settings' defaults:")
        for family in families():
            print(f"{family.kind}: {family.summary}")
            for each in family.settings:
                print(f"  {each.name}={each.default}: {each.help}")
        parser.exit()


def add_parser(commands: "argparse._SubParsersAction[Any]") -> None:
    summary = "fit a model and report how well it does"
    parser = commands.add_parser("fit", help=summary, description=summary, add_help=False)
    add = parser.add_argument
    add("-h", "--help", action=_HelpWithSettings, nargs=0, help="show this help message and exit")
    add("file", type=Path, metavar="FILE")
    add("--target", required=True, metavar="COL", help="the column to predict")
    add("--model", required=True, metavar="KIND", help=f"{', '.join(KINDS)}, or {BEST}")
    add(
        "--time-limit",
        type=float,
        metavar="SECONDS",
        help=f"for --model {BEST}, which tunes and stacks within it (default: {USUAL_SECONDS})",
    )
    add("--predictors", metavar="A,B", help="by default all but identifiers, text and constants")
    add("--categorical", metavar="A,B", default="", help="numbers to take as categories")
    add("--weights", metavar="COL", help="case weights")
    add("--exposure", metavar="COL", help="the model predicts rate × exposure")
    add("--event", metavar="CLASS", help="of two classes, the one to flag (default: the rarer)")
    add("--test-share", type=float, default=Partition.test_share, metavar="SHARE")
    add("--validation-share", type=float, default=Partition.validation_share, metavar="SHARE")
    add("--seed", type=int, default=Partition.seed, metavar="N", help="for the split and folds")
    add(
        "--divide-ties",
        action="store_true",
        help="let copies of a row, and one subject's rows, go to different parts and folds",
    )
    add("--set", action="append", default=[], metavar="NAME=VALUE", help="a setting of the model")
    add("--save", type=Path, metavar="P.leafwise", help="save the project")
    add("--overwrite", action="store_true", help="let --save replace a file that fit did not write")
    add("--json", action="store_true", help="print JSON")
    add_reading_options(parser)
    parser.set_defaults(run=run)


def _names(text: str, table: Table) -> list[str]:
    """Comma-separated, with CSV quotes for a name that holds a comma."""
    given = [text] if text in table else next(csv.reader([text], skipinitialspace=True), [])
    return list(dict.fromkeys(table[name.strip()].name for name in given if name.strip()))


def _settings(assignments: list[str]) -> dict[str, str]:
    for text in assignments:
        if "=" not in text:
            raise InputError(f"--set takes NAME=VALUE, not {quoted(text)}.")
    pairs = (text.split("=", 1) for text in assignments)
    return {name.strip(): value.strip() for name, value in pairs}


def _set_up(arguments: argparse.Namespace, partition: Partition) -> Project:
    import pyarrow

    stamp = Stamp.of(arguments.file) if arguments.save else None
    spare_pandas(arguments.file)
    table = read_from_arguments(arguments.file, arguments).table
    pyarrow.default_memory_pool().release_unused()  # the cells took about twice the table
    choices = RoleChoices(table[arguments.target].name, arguments.weights, arguments.exposure)
    file = TableFile(arguments.file.name, table, read_options(arguments), arguments.file, stamp)
    project = replace(Project.of(file), choices=choices, partition=partition)
    categorical = _names(arguments.categorical, table)
    numbers = [name for name in categorical if table[name].kind is not Kind.CATEGORY]
    return add_steps(project, [ChangeKind(name, Kind.CATEGORY) for name in numbers])


def report_on(project: Project, model: Model) -> dict[str, Any]:
    assessment = assess(model, score_parts(model, model.data), project.measure(model).power)
    counts = np.bincount(model.parts, minlength=len(Part))
    rows = {"train": len(model.rows), "test": int(counts[Part.TEST])}
    if counts[Part.VALIDATION]:
        rows["validation"] = int(counts[Part.VALIDATION])
    report = {
        "model": model.name,
        "target": model.roles.target,
        "predictors": model.roles.predictors,
        "settings": model.settings,
        "rows": rows,
        "fit_seconds": model.fit_seconds,
        "metrics": {
            part.name.lower(): {
                name: value if math.isfinite(value) else None
                for name, value in figures(model, result).items()
            }
            for part, result in assessment.items()
        },
    }
    if model.outcome.binary:
        report |= {"event": model.outcome.classes[model.event], "cutoff": model.cutoff}
    return report | model.fitted.report(model.predictors)


def aligned(rows: list[dict[str, Any]]) -> Iterator[str]:
    def text(cell: Any) -> str:
        return "–" if cell is None else cell if isinstance(cell, str) else rounded(cell, 5)

    lines = [list(rows[0]), *([text(cell) for cell in row.values()] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    yield ""
    for line in lines:
        yield "  ".join(cell.rjust(width) for cell, width in zip(line, widths, strict=True))


def _readable(report: dict[str, Any]) -> Iterator[str]:
    rows = ", ".join(f"{count:,} {part}" for part, count in report["rows"].items())
    event = f" (event: {report['event']})" if "event" in report else ""
    leaves = f" Leaves: {report['leaves']:,}." if "leaves" in report else ""
    yield f"{report['model']} for {report['target']}{event}. Rows: {rows}.{leaves}"
    yield from aligned([{"": part} | values for part, values in report["metrics"].items()])
    for value in report.values():
        if isinstance(value, list) and value:
            yield from aligned(value)
    if "best" in report:
        yield from ("", report["best"]["verdict"])
    if fit := {name: report[name] for name in _FIT_FIGURES if report.get(name) is not None}:
        yield from aligned([fit])


def _check_destination(arguments: argparse.Namespace) -> None:
    if arguments.save:
        from analysis.project.overwriting import refuse_fit_over_other_work

        refuse_to_overwrite(arguments.save, arguments.file)
        if not arguments.overwrite:
            refuse_fit_over_other_work(arguments.save, ", or add --overwrite")


def _time_limit(arguments: argparse.Namespace) -> TimeLimit | None:
    """It starts before the file is read."""
    seconds = arguments.time_limit
    if arguments.model != BEST:
        if seconds is not None:
            raise InputError(f"--time-limit goes with --model {BEST}.")
        return None
    if arguments.set:
        raise InputError(f"--model {BEST} chooses the settings itself, so it takes no --set.")
    if seconds is not None and not 0 < seconds < math.inf:
        raise InputError(f"--time-limit must be a number of seconds above zero, not {seconds:g}.")
    return TimeLimit(seconds or USUAL_SECONDS)


def _find_best(project: Project, roles: Roles, limit: TimeLimit) -> tuple[Project, dict[str, Any]]:
    """The project with every model that was fitted, and the search's own fields in the report."""
    from analysis.project.best_model import find_best, with_finding

    finding = find_best(project, roles, limit, Progress())
    project, title = with_finding(project, finding), f"cv_{finding.measure.name}"
    verdict = project.models[-1].notices[0]
    tried = [
        {"model": model.name, title: figure if math.isfinite(figure) else None}
        for model, figure in zip(project.models, finding.figures, strict=True)
    ]
    best = {"verdict": verdict.text, "seconds": limit.used, **verdict.figures}
    return project, {"tried": tried[::-1], "best": best}


def run(arguments: argparse.Namespace) -> None:
    limit, settings = _time_limit(arguments), _settings(arguments.set)
    family = family_of(BASELINE_KIND if limit else arguments.model)
    named = family.named_levels(complete(family.settings, settings))
    partition = Partition(
        arguments.test_share,
        arguments.validation_share,
        arguments.seed,
        keeps_ties=not arguments.divide_ties,
    )
    _check_destination(arguments)
    project = _set_up(arguments, partition)
    chosen = None if arguments.predictors is None else _names(arguments.predictors, project.table)
    project, roles = unattended.with_predictors(project, chosen)
    for notice in unattended.ignored_notices(project):
        print(f"Note: {notice}", file=sys.stderr)
    if doubt := give_aways(project, Progress()):
        print(f"Check: {doubt.text} If not, leave it out with --predictors.", file=sys.stderr)
    unattended.check_columns(project, named)
    request = Request(family.kind, roles, settings)
    event = settings.get("event") or None if arguments.event is None else arguments.event
    if event is not None:
        project = edits.set_event(project, roles.target, event)
    try:
        if limit:
            project, searched = _find_best(project, roles, limit)
        else:
            models, searched = edits.fit_with_baseline(project, request, Progress()), {}
            project = edits.add_models(project, models)
    except StrayCodes as error:
        options = " ".join(f"--missing={code}" for code in error.codes)
        raise InputError(f"{error} Add {options}.") from error
    model = project.models[-1]
    unattended.check_event(model, event, "--event")
    for notice in model.notices[bool(searched) :]:  # the report has the verdict
        print(f"Note: {notice}", file=sys.stderr)
    report = report_on(project, model) | searched
    if arguments.save:
        from analysis.project.overwriting import FIT_COMMAND
        from analysis.project.storage import save_project

        again = partial(_check_destination, arguments)  # a window may have saved it meanwhile
        save_project(project, arguments.save, None, FIT_COMMAND, again)
    if arguments.json:
        print(json.dumps(report, ensure_ascii=False, allow_nan=False))
    else:
        print("\n".join(_readable(report)))

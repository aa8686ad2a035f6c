"""The `evaluate` command."""

import argparse
import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from analysis.cli.fit import aligned
from analysis.cli.inspect_table import add_reading_options, read_from_arguments
from analysis.core.errors import InputError
from analysis.core.wording import quoted
from analysis.data.sources import TableFile
from analysis.project.storage import load_project


def add_parser(commands: "argparse._SubParsersAction[Any]") -> None:
    summary = "test a saved model on a new file, and say what has drifted"
    parser = commands.add_parser("evaluate", help=summary, description=summary)
    parser.add_argument("project", type=Path, metavar="P.leafwise")
    parser.add_argument("file", type=Path, metavar="FILE")
    parser.add_argument("--model", metavar="NAME", help="by default the model last selected")
    parser.add_argument("--json", action="store_true", help="print JSON")
    parser.add_argument(
        "--map-level",
        nargs=3,
        action="append",
        default=[],
        metavar=("COL", "NEW", "KNOWN"),
        help="take a level of the file for one that the model knows",
    )
    add_reading_options(parser)
    parser.set_defaults(run=run)


def _readable(report: dict[str, Any]) -> Iterator[str]:
    yield report["summary"]
    if "metrics" in report:
        yield from aligned([report["metrics"]])
    stability = report["stability"]
    lines = [("(the score)", stability["score"], report["score_moved"])]
    lines += [(x, index, x in report["moved"]) for x, index in stability["predictors"].items()]
    yield from aligned([{"": x, "PSI": psi, "moved": "yes" if m else "no"} for x, psi, m in lines])
    for name in ("periods", "leaves"):
        if name in report:
            yield from aligned([{k: v for k, v in x.items() if k != "rule"} for x in report[name]])


def run(arguments: argparse.Namespace) -> None:
    # Only now, so that the other commands start no later for them.
    from analysis.project.checkup import checkup
    from analysis.project.monitoring import expected_columns

    project = load_project(arguments.project)
    model = project.model(arguments.model) if arguments.model else project.selected_model
    if model is None:
        raise InputError(f"{quoted(arguments.project.name)} holds no fitted model.")
    reading = read_from_arguments(arguments.file, arguments, expected_columns(project, [model]))
    labels: dict[str, dict[str, str]] = {}
    for name, new, known in arguments.map_level:
        labels.setdefault(name, {})[new] = known
    report, notices = checkup(project, model, TableFile(arguments.file.name, reading.table), labels)
    for notice in notices:
        is_renamed = notice.code == "renamed_levels"
        remedy = " To map one, use --map-level COL NEW KNOWN." if is_renamed else ""
        print(f"Note: {notice}{remedy}", file=sys.stderr)
    if arguments.json:
        print(json.dumps(report, ensure_ascii=False, allow_nan=False))
    else:
        print("\n".join(_readable(report)))

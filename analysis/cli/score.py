"""The `score` command."""

import argparse
import sys
from pathlib import Path
from typing import Any

from analysis.cli.inspect_table import add_reading_options, read_from_arguments
from analysis.core.errors import InputError
from analysis.core.files import refuse_to_overwrite
from analysis.core.progress import Progress
from analysis.core.wording import quoted
from analysis.export.tables import beside, table_rows, write_rows
from analysis.models.scoring import score
from analysis.project.overwriting import refuse_to_replace_project
from analysis.project.storage import load_project


def add_parser(commands: "argparse._SubParsersAction[Any]") -> None:
    summary = "add a saved model's predictions to each row of a file"
    parser = commands.add_parser("score", help=summary, description=summary)
    parser.add_argument("project", type=Path, metavar="P.leafwise")
    parser.add_argument("file", type=Path, metavar="FILE")
    parser.add_argument("--out", type=Path, required=True, metavar="OUT.csv", help="CSV or xlsx")
    parser.add_argument("--model", metavar="NAME", help="by default the model last selected")
    parser.add_argument("--overwrite", action="store_true", help="let --out replace a project")
    add_reading_options(parser)
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> None:
    refuse_to_overwrite(arguments.out, arguments.project, arguments.file)
    if not arguments.overwrite:
        refuse_to_replace_project(arguments.out, ", or add --overwrite")
    project = load_project(arguments.project)
    model = project.model(arguments.model) if arguments.model else project.selected_model
    if model is None:
        raise InputError(f"{quoted(arguments.project.name)} holds no fitted model.")
    reading = read_from_arguments(arguments.file, arguments, model.inputs)
    added, notices = score(model, reading.table)
    for notice in notices:
        print(f"Note: {notice}", file=sys.stderr)
    write_rows(table_rows(beside(reading.original, added), Progress()), arguments.out)

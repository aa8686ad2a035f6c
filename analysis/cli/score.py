"""The `score` command."""

import argparse
import sys
from pathlib import Path
from typing import Any

from analysis.cli.inspect_table import add_reading_options, read_from_arguments
from analysis.cli.without_pandas import spare_pandas
from analysis.core.errors import InputError
from analysis.core.files import refuse_to_overwrite
from analysis.core.progress import Progress
from analysis.core.wording import counted, quoted
from analysis.data.reading.options import DECIMAL_MARKS
from analysis.evaluate.intervals import score_with_interval
from analysis.export.tables import ScoredFile, write_rows
from analysis.models.scoring import BlankColumnsError, UnknownLevels
from analysis.project.new_data import completed_for, supplying_joins
from analysis.project.overwriting import refuse_to_replace_project
from analysis.project.storage import load_project

_MARKS = {name: mark for mark, name in DECIMAL_MARKS.items()}


def add_parser(commands: "argparse._SubParsersAction[Any]") -> None:
    summary = "add a saved model's predictions to each row of a file"
    parser = commands.add_parser("score", help=summary, description=summary)
    parser.add_argument("project", type=Path, metavar="P.leafwise")
    parser.add_argument("file", type=Path, metavar="FILE")
    parser.add_argument("--out", type=Path, required=True, metavar="OUT.csv", help="CSV or xlsx")
    parser.add_argument("--model", metavar="NAME", help="by default the model last selected")
    parser.add_argument("--overwrite", action="store_true", help="let --out replace a project")
    about = "for a tree, add each row's leaf, with any segment and action"
    parser.add_argument("--leaf", action="store_true", help=about)
    about = "for a number, add the lower and upper ends of a prediction interval, such as 0.95"
    parser.add_argument("--interval", type=float, metavar="LEVEL", help=about)
    parser.add_argument(
        "--map-level",
        nargs=3,
        action="append",
        default=[],
        metavar=("COL", "NEW", "KNOWN"),
        help="take a level of the file for one that the model knows",
    )
    parser.add_argument(
        "--allow-blank",
        action="append",
        default=[],
        metavar="COL",
        help="go on though that column is blank in every row",
    )
    parser.add_argument(
        "--out-decimal",
        choices=_MARKS,
        default="point",
        help="with comma, the CSV has decimal commas and semicolons",
    )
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
    if not supplying_joins(project, model.inputs):
        spare_pandas(arguments.file)
    reading = read_from_arguments(arguments.file, arguments, model.inputs)
    levels: dict[str, dict[str, str]] = {}
    for name, new, known in arguments.map_level:
        levels.setdefault(name, {})[new] = known
    table, joins = completed_for(project, model, reading.table, Progress())
    for notice in joins:
        print(f"Note: {notice}", file=sys.stderr)
    try:
        asked = arguments.allow_blank, arguments.leaf, arguments.interval
        added, notices = score_with_interval(model, table, levels, *asked, Progress())
    except BlankColumnsError as error:
        options = " ".join(f'--allow-blank "{name}"' for name in error.columns)
        raise InputError(f"{error} To score the file all the same, add {options}.") from error
    for notice in notices:
        is_unknown = isinstance(notice, UnknownLevels)
        remedy = " To map one, use --map-level COL NEW KNOWN." if is_unknown else ""
        print(f"Note: {notice}{remedy}", file=sys.stderr)
    rows = ScoredFile.of(reading, added).rows(Progress())
    write_rows(rows, arguments.out, _MARKS[arguments.out_decimal])
    print(f"Scored {counted(added.row_count, 'row')} with {model.name}.")

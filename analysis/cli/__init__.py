"""The command line. It imports no Qt."""

import argparse
import io
import sys
from collections.abc import Sequence

from analysis import VERSION
from analysis.core.errors import InputError

COMMANDS = ("inspect", "fit", "score", "evaluate")


def _parser() -> argparse.ArgumentParser:
    from analysis.cli import evaluate, fit, inspect_table, score

    parser = argparse.ArgumentParser(
        prog="leafwise",
        description="Point-and-click predictive modelling.",
        epilog="`leafwise [FILE]` opens the window, on a table or a project. "
        "`leafwise selftest` fits every model and opens every pane.",
    )
    parser.add_argument("--version", action="version", version=f"Leafwise {VERSION}")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for command in (inspect_table, fit, score, evaluate):
        command.add_parser(commands)
    return parser


def main(argv: Sequence[str]) -> int:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    arguments = _parser().parse_args(argv)
    try:
        arguments.run(arguments)
    except InputError as error:
        print(f"leafwise: {error}", file=sys.stderr)
        return 2
    except MemoryError:
        print("leafwise: There is not enough memory for this table.", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    return 0

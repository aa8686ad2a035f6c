"""The command line. It imports no Qt."""

import argparse
import io
import sys
from collections.abc import Sequence
from importlib import import_module

from analysis import VERSION
from analysis.core.errors import InputError

# Each has a module of its own, which is loaded only if it is the one asked for.
COMMANDS = {"inspect": "inspect_table", "fit": "fit", "score": "score", "evaluate": "evaluate"}


def _parser(asked: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="leafwise",
        description="Point-and-click predictive modelling.",
        epilog="`leafwise [FILE]` opens the window, on a table or a project. "
        "`leafwise selftest` fits every model and opens every pane.",
    )
    parser.add_argument("--version", action="version", version=f"Leafwise {VERSION}")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for name in [asked] if asked in COMMANDS else COMMANDS:
        import_module(f"analysis.cli.{COMMANDS[name]}").add_parser(commands)
    return parser


def main(argv: Sequence[str]) -> int:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    arguments = _parser(argv[0] if argv else "").parse_args(argv)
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

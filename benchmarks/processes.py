"""Running a contender in a process of its own, so that its peak memory is its own."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
LEAFWISE = [sys.executable, str(ROOT / "main.py")]


def measure(*command: object) -> tuple[str, float]:
    """Its standard output, and its peak resident memory in MB."""
    with subprocess.Popen(
        [*map(str, command)], stdout=subprocess.PIPE, text=True, cwd=ROOT
    ) as child:
        assert child.stdout is not None
        output = child.stdout.read()
        _, status, usage = os.wait4(child.pid, 0)
    if status:
        sys.exit(f"{command[0]} failed")
    return output, usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e6 / 1024)


def measure_r(script: str, *arguments: object) -> tuple[str, float]:
    return measure("Rscript", "-e", script.strip(), *arguments)


@contextmanager
def portfolio_file(rows: int, missing: float = 0.0) -> Iterator[Path]:
    """Written by another process, because a child's peak memory starts from its parent's."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "portfolio.csv"
        measure(sys.executable, "-m", "benchmarks.portfolio", rows, missing, path)
        yield path

"""Release 0.1.0 as a peer. It is unpacked from git, and runs on today's libraries."""

import json
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from benchmarks.processes import ROOT, measure

COMMIT = "a68a79a"
FOLDER = Path.home() / ".cache" / "leafwise-benchmarks" / COMMIT  # kept, to compile only once


@dataclass(frozen=True)
class TimedFit:
    report: dict[str, Any]  # what `fit --json` printed
    process_seconds: float
    megabytes: float

    @property
    def fit_seconds(self) -> float:
        return float(self.report["fit_seconds"])


def released() -> list[str]:
    """Its command, to stand beside `LEAFWISE`. The first call takes a minute or two."""
    if not FOLDER.exists():
        with tempfile.TemporaryDirectory() as scratch:
            archive = Path(scratch) / "released.zip"
            subprocess.run(["git", "archive", "-o", archive, COMMIT], cwd=ROOT, check=True)
            shutil.unpack_archive(archive, FOLDER)
        subprocess.run([sys.executable, "-m", "analysis.models.warm_up"], cwd=FOLDER, check=True)
    return [sys.executable, str(FOLDER / "main.py")]


def timed_fit(
    program: Sequence[str], path: Path, target: str, kind: str, *options: object
) -> TimedFit:
    """One `fit` by `released()` or by `LEAFWISE`, with any further options of that command."""
    command = [*program, "fit", path, "--target", target, "--model", kind, "--json", *options]
    started = time.perf_counter()
    output, megabytes = measure(*command)
    return TimedFit(json.loads(output), time.perf_counter() - started, megabytes)

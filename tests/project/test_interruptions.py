import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from analysis.core.files import replacing


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_kill_or_a_full_disk_leaves_a_whole_file(tmp_path):
    command = [sys.executable, "-m", "tests.project.interrupted_saves", tmp_path]
    done = subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    outcomes = json.loads(done.stdout)
    killed = [
        (title, drafted)
        for status, title, drafted in outcomes["killed"]
        if status == -signal.SIGKILL
    ]
    assert len(killed) >= 150
    # Before the draft, while it is written, and after it has taken the file's place.
    assert list(dict.fromkeys(killed)) == [("old", False), ("old", True), ("new", False)]
    assert outcomes["full"] == [[2, "old", False]] * 20


def test_only_long_abandoned_drafts_are_cleared(tmp_path):
    old, fresh, other = (
        tmp_path / f".leafwise-{name}.tmp" for name in ("a" * 32, "b" * 32, "mine")
    )
    for each in (old, fresh, other):
        each.touch()
    for each in (old, other):
        os.utime(each, (0, 0))
    with replacing(tmp_path / "new") as file:
        file.write(b"text")
    assert [each.exists() for each in (old, fresh, other)] == [False, True, True]

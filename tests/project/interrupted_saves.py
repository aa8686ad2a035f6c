"""Run by test_interruptions.py: saves a project over an older one, and breaks each save off."""

import json
import os
import resource
import signal
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np

from analysis.core.errors import InputError
from analysis.project.project import Project
from analysis.project.storage import load_project, save_project
from tests.tables import mixed_table

PATH = Path(sys.argv[1]) / "work.leafwise"
OLD = Project("old", mixed_table(3000))
NEW = replace(OLD, title="new", source=mixed_table(3000, seed=1))


def save_counting_calls(killed_at=None):
    """Only calls from the first touch of the disk on are counted."""
    calls = 0

    def count(frame, _event, _argument):
        nonlocal calls
        calls += calls > 0 or frame.f_code.co_name == "replacing"
        if calls == killed_at:
            os.kill(os.getpid(), signal.SIGKILL)

    sys.setprofile(count)
    save_project(NEW, PATH)
    sys.setprofile(None)
    return calls


def save_with_room_for(size):
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))
    try:
        save_project(NEW, PATH)
    except InputError as error:
        os._exit(2 if "could not be written" in str(error) else 1)


def outcome(save, *arguments):
    """How the process ended, what the file holds, and whether the save left a draft behind."""
    for file in PATH.parent.iterdir():
        file.unlink()
    PATH.write_bytes(OLD_BYTES)
    if not (child := os.fork()):
        save(*arguments)
        os._exit(0)
    status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    found = load_project(PATH)
    meant = OLD if found.title == "old" else NEW
    assert np.array_equal(found.source["exposure"].values, meant.source["exposure"].values)
    return status, found.title, len(list(PATH.parent.iterdir())) > 1


save_project(OLD, PATH)
OLD_BYTES, CALLS = PATH.read_bytes(), save_counting_calls()
moments = [*np.linspace(1, CALLS - 200, 90).astype(int).tolist(), *range(CALLS - 200, CALLS - 5, 3)]
sizes = np.linspace(0, PATH.stat().st_size - 1, 20).astype(int).tolist()
killed = [outcome(save_counting_calls, moment) for moment in moments]
print(json.dumps({"killed": killed, "full": [outcome(save_with_room_for, size) for size in sizes]}))

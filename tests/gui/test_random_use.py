import gc
import os
import sys

import pytest
from PySide6.QtWidgets import QMessageBox

from analysis.project.storage import load_project
from gui.widgets import file_dialogs
from tests.gui.monkey import Monkey
from tests.tables import mixed_table, write

# For a longer hunt: LEAFWISE_MONKEY_SEEDS=7,8,9 LEAFWISE_MONKEY_ACTIONS=5000
SEEDS = [int(seed) for seed in os.environ.get("LEAFWISE_MONKEY_SEEDS", "2").split(",")]
ACTIONS = int(os.environ.get("LEAFWISE_MONKEY_ACTIONS", "700"))
Answer = QMessageBox.StandardButton


@pytest.mark.qt_no_exception_capture
@pytest.mark.parametrize("seed", SEEDS)
def test_random_use_breaks_nothing(app, tmp_path, monkeypatch, caplog, seed):
    tables = [write(mixed_table(rows, seed), tmp_path / f"{rows}.csv") for rows in (250, 150, 12)]
    monkey, errors = Monkey(app, [*tables, tmp_path / "work.leafwise"], seed, monkeypatch), []

    def ask(_parent, _title, formats, name):
        suffix = next(iter(formats.values()))[0]
        return monkey.rng.choice(tables) if name is None else tmp_path / f"work{suffix}"

    answers = [Answer.Save, Answer.Discard, Answer.Cancel]
    monkeypatch.setattr(file_dialogs, "_ask", ask)
    monkeypatch.setattr(QMessageBox, "exec", lambda _: monkey.rng.choice(answers))
    monkeypatch.setattr(sys, "excepthook", lambda _kind, error, _trace: errors.append(error))
    try:
        for step in range(ACTIONS):
            monkey.act()
            errors += [record.exc_info[1] for record in caplog.records if record.exc_info]
            if errors:
                raise AssertionError(f"after {monkey.done[-6:]}") from errors[0]
            if step % 100 == 0:
                gc.collect()
    finally:
        app.state.open(None)
        monkey.wait()
    print(dict(monkey.tally))
    assert all(monkey.tally[each] for each in ("figures", "checkpoints", "long jobs ready"))
    for saved in tmp_path.glob("*.leafwise"):
        load_project(saved)

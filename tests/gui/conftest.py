import threading

import pytest

from gui.window import Window
from tests.gui.driver import Driver


@pytest.fixture
def next_run(app):
    """Opens another window, as a later or a second start of the app would."""
    drivers = []

    def start():
        drivers.append(Driver(Window()))
        drivers[-1].window.show()
        return drivers[-1]

    yield start
    for each in drivers:
        each.state.open(None)
        assert each.state.jobs.wait(60)
        each.window.deleteLater()
        each.settle()


@pytest.fixture
def hold(app, monkeypatch):
    """Makes the next job with such a title slow: it ends when what this returns is called."""
    gates, waiting, start = [], {}, app.state.jobs.start

    def slowed(job):
        if title := next((each for each in waiting if job.title.startswith(each)), None):
            gate, work = waiting.pop(title), job.work

            def slow(progress):
                while not gate.wait(0.002):
                    progress.check()
                return work(progress)

            job.work = slow
            app.held.add(job)
        return start(job)

    def hold_next(title):
        gates.append(gate := threading.Event())
        waiting[title] = gate

        def release():
            assert title not in waiting, "that job never started"
            app.held.clear()
            gate.set()
            app.settle()

        return release

    monkeypatch.setattr(app.state.jobs, "start", slowed)
    monkeypatch.setattr("gui.jobs.thread_count", lambda: 2)
    yield hold_next
    for gate in gates:
        gate.set()

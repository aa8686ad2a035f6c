"""Every pane and tab fits a small screen, and can be worked by keyboard and by screen reader."""

from dataclasses import replace

import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractSpinBox,
    QApplication,
    QComboBox,
    QLineEdit,
    QTabBar,
    QWidget,
)

from analysis.data.table import Table
from gui.navigation import Pane
from tests.tables import PREDICTORS, mixed_table, write

TABLE = mixed_table(300)
LONG = "보험 계약자의 가입 당시 나이와 지역 {}"


def pages(app, within, outer=()):
    """Show each page of each tab bar in turn, and of those within it, and yield its title."""
    bars = [x for x in within.findChildren(QTabBar) if x.isVisible() and x not in outer]
    yield from () if bars else [""]
    for bar in bars:
        first = bar.currentIndex()
        for at in range(bar.count()):
            if bar.isTabVisible(at) and bar.isTabEnabled(at):
                bar.setCurrentIndex(at)
                app.settle()
                yield from (f"{bar.tabText(at)} {x}" for x in pages(app, within, (*outer, *bars)))
        bar.setCurrentIndex(first)
        app.settle()


def controls(window):
    return [
        each
        for each in window.findChildren(QWidget)
        if each.isVisible()
        and each.isEnabled()
        and each.focusPolicy() & Qt.FocusPolicy.TabFocus
        and each.focusProxy() is None
    ]


def name_of(control):
    return control.accessibleName() or (isinstance(control, QAbstractButton) and control.text())


def tip_of(control):
    """Qt shows that of the nearest parent which has one."""
    return control and (control.toolTip() or tip_of(control.parentWidget()))


def tab_stops(app):
    """From the list of panes until the Tab key comes round to a control again."""
    app.window.activateWindow()
    app.until(app.window.isActiveWindow)
    app.workspace.navigation.setFocus()
    stops = []
    while (focused := QApplication.focusWidget()) not in stops:
        stops.append(focused)
        QTest.keyClick(focused, Qt.Key.Key_Tab)
    return stops, focused


def faults(app):
    least = app.window.minimumSizeHint()
    if least.width() > 1280 or least.height() > 680:  # the rest is for the title bar
        yield f"needs {least.width()} by {least.height()}"
    stops, again = tab_stops(app)
    if again is not stops[0]:
        yield f"Tab is trapped in {name_of(again)}"
    for each in controls(app.window):
        name = name_of(each)
        if not name:
            yield f"a {type(each).__name__} has no name"
        if each not in stops:
            yield f"Tab misses {name}"
        if isinstance(each, QComboBox | QAbstractSpinBox | QLineEdit) and not tip_of(each):
            yield f"{name} has no tooltip"


def fit_three_kinds(app, tmp_path, target):
    names = [*PREDICTORS, target, *["exposure"] * (target == "claims")]
    columns = tuple(replace(TABLE[name], name=LONG.format(name)) for name in names)
    app.open(write(Table(columns), tmp_path / "rows.csv"))
    app.pick(app.workspace.target_bar.target, LONG.format(target))
    models = app.go("Models")
    if target == "claims":
        app.pick(app.field("Exposure"), LONG.format("exposure"))
    for title in ("Decision", "Logistic" if target == "grade" else "Generalised", "Random forest"):
        app.go("Models")
        app.pick(models.family, title)
        if title == "Random forest":
            app.type(app.field("Trees"), "10")
        app.fit()
    return dict(zip(("Tree", "Regression", "Ensemble"), app.project.models[1:], strict=True))


@pytest.mark.parametrize("target", ["yes", "grade", "amount", "claims"])
def test_size_names_tooltips_and_the_reach_of_tab(app, tmp_path, target):
    own, found = fit_three_kinds(app, tmp_path, target), {}
    for name in (each.label for each in Pane):
        app.select_model(own.get(name, own["Regression"]).name)
        for page in pages(app, app.go(name)):
            for fault in faults(app):
                found.setdefault(fault, f"{name} {page}")
    assert not found, "\n".join(f"{where}: {fault}" for fault, where in found.items())


def test_tab_meets_a_generated_form_before_the_button_below_it(app, tmp_path):
    app.open(write(TABLE, tmp_path / "rows.csv"))
    pane = app.go("Models")
    app.pick(pane.family, "Random forest")
    stops = tab_stops(app)[0]
    order = app.workspace.target_bar.fit_button, pane.family, app.field("Trees")
    assert sorted(order, key=stops.index) == list(order)


def test_a_refusal_stays_behind_with_its_pane(app, tmp_path):
    app.window.activateWindow()
    app.open(write(TABLE, tmp_path / "rows.csv"))
    app.click_row(app.go("Data").columns.grid, "x")
    app.press("Add log")
    assert "only positive numbers" in app.message
    app.go("Explore")
    assert not app.message

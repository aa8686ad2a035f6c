"""The what-if form: a prediction and its reasons follow the values as they are typed."""

import math
from collections.abc import Sequence
from functools import partial

from PySide6.QtWidgets import QLineEdit

from analysis.core.errors import InputError
from analysis.data.table import Kind
from analysis.evaluate.intervals import USUAL_LEVEL, Intervals, intervals_for, needs_folds
from analysis.explain.reasons import reasons_for
from analysis.explain.sampling import sample_of
from analysis.explain.what_if import Answer, Case, Entry, answer, entries
from analysis.models.protocol import Model
from analysis.prepare.encoding import Predictor
from gui import theme
from gui.plots.explain.waterfall import WaterfallPlot
from gui.widgets.basic import (
    STRETCH,
    Picker,
    clear,
    column,
    field_title,
    form_layout,
    label,
    line_edit,
    panel,
    row,
    scrolling,
    show_text,
    tool,
)
from gui.widgets.typed_values import read_value, value_text
from gui.widgets.view import Section
from gui.workbench import Workbench

MOST_FIELDS = 60
MOST_LISTED_LEVELS = 500


class WhatIf(Section):
    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench)
        self.fields: dict[str, QLineEdit | Picker] = {}
        self._shown: Case = {}  # what the fields hold
        self._faults: dict[str, str] = {}
        self._form = form_layout()
        self.finder = line_edit(
            "Find a column",
            "Shows only the names that hold this text.",
            placeholder="Find a column",
        )
        self.finder.textChanged.connect(lambda _: bench.changed.emit())
        self._more = label(look="muted", wrap=True)
        about = "The training rows' medians and most frequent levels"
        top = row((self.finder, 1), tool("Typical values", self._reset, about))
        left = panel(column(top, (scrolling(column(self._form, self._more, STRETCH)), 1)))
        left.setFixedWidth(360)
        self.title, self.figure = label(look="heading", wrap=True), label(look="title", wrap=True)
        self.detail, self.warning = label(wrap=True), label(look="warning", wrap=True)
        self.interval = label(wrap=True)
        self.waterfall, self._method = WaterfallPlot(self.state), label(look="muted", wrap=True)
        right = column(
            self.title,
            self.figure,
            self.detail,
            self.interval,
            self.warning,
            (self.waterfall, 1),
            self._method,
        )
        self.setLayout(row(left, (right, 1), margin=theme.MARGIN, gap=2 * theme.MARGIN))

    def _reset(self) -> None:
        self._seen.pop("fields", None)
        self.bench.reset_case()

    def _set(self, name: str, value: str | float | None) -> None:
        self.bench.case[name] = value
        self._shown = dict(self.bench.case)
        self._faults.pop(name, None)
        self.bench.changed.emit()

    def _typed(self, entry: Entry, text: str) -> None:
        if entry.kind in (Kind.CATEGORY, Kind.TEXT):
            self._set(entry.name, text.strip() or None)
            return
        try:
            value = read_value(text, Predictor(entry.name, entry.kind))
        except InputError as error:
            self._faults[entry.name] = str(error)
            self.bench.changed.emit()
        else:
            self._set(entry.name, None if math.isnan(value) else value)

    def _field(self, entry: Entry) -> QLineEdit | Picker:
        value = self.bench.case.get(entry.name, entry.typical)

        def text(of: str | float) -> str:
            return of if isinstance(of, str) else value_text(of, Predictor(entry.name, entry.kind))

        if 0 < len(entry.options) <= MOST_LISTED_LEVELS:
            picker = Picker(entry.name, partial(self._set, entry.name), 8, "The case's value.")
            options = dict.fromkeys([*entry.options, *([] if value is None else [value])])
            picker.offer([*((each, text(each)) for each in options), (None, "(missing)")], value)
            return picker
        span = "In training, from {} to {}.".format(*map(text, entry.span)) if entry.span else ""
        field = line_edit(entry.name, span or "The case's value.", "missing")
        field.setText("" if value is None else text(value))
        field.setCursorPosition(0)
        field.textEdited.connect(partial(self._typed, entry))
        return field

    def _show_fields(self, every: Sequence[Entry]) -> None:
        found = [each for each in every if self.finder.text().casefold() in each.name.casefold()]
        if not self.is_new("fields", found[:MOST_FIELDS]) and self._shown == self.bench.case:
            return
        self._shown = dict(self.bench.case)
        clear(self._form)
        self.fields, self._faults = {}, {}
        names = [each.name for each in found[:MOST_FIELDS]]
        for entry in found[:MOST_FIELDS]:
            self.fields[entry.name] = self._field(entry)
            self._form.addRow(field_title(entry.name, 170, names), self.fields[entry.name])
        hidden = len(found) - MOST_FIELDS
        show_text(self._more, f"Find any of the other {hidden:,} by name." if hidden > 0 else "")

    def _show_reasons(self, model: Model, found: Answer | None) -> None:
        source, reasons = model.source, None
        if found and model.predictors and source:
            sample = self.bench.derived(
                "background", model, model.fitted, lambda _: sample_of(model, source)
            )
            key = (model.fitted, model.event, found.values.tobytes())
            if sample is not None:
                work = partial(reasons_for, model, sample, found.values)
                reasons = self.bench.derived("what-if reasons", model, key, work)
        if self.is_new("reasons", reasons):
            self.waterfall.show_reasons(reasons)
        if reasons or not model.predictors:
            self._method.setText(reasons.method if reasons else "")

    def _show_interval(self, model: Model, found: Answer | None) -> None:
        """A conformal one waits for cross-validation, which the project then keeps."""
        self.interval.setVisible(bool(model.source and not model.outcome.classes))
        if self.interval.isHidden():
            return
        job = None
        if model.out_of_fold is None and needs_folds(model):
            job = self.bench.cross_validation(model)
        if job is None or job.ready:
            work = partial(intervals_for, model, USUAL_LEVEL)
            job = self.bench.job("intervals", model, model.fitted, work)
        if isinstance(job.value, Intervals):
            if found and found.number is not None and math.isfinite(found.number):
                self.interval.setText(job.value.in_words(found.values, found.number))
            elif found or self._faults:
                self.interval.clear()
        else:
            self.interval.setText("Working out the interval…" if job.pending else job.fault)

    def show_model(self, model: Model) -> None:
        source, found = model.source, None
        every = self.bench.derived("entries", model, model.fitted, lambda _: entries(model, source))
        if every is not None:
            self._show_fields(every)
        if every is not None and not self._faults:
            case = {each.name: self.bench.case.get(each.name, each.typical) for each in every}
            key = (model.fitted, model.event, model.cutoff, tuple(case.items()))
            found = self.bench.derived("what-if", model, key, lambda _: answer(model, case))
        self.figure.setText(found.figure if found else "–" if self._faults else "…")
        if found:
            self.title.setText(found.title)
        self.detail.setText(found.detail if found else "")
        flags = f"Take care: {found.flags}." if found and found.flags else ""
        show_text(self.warning, " ".join(self._faults.values()) or flags)
        self._show_interval(model, found)
        self._show_reasons(model, found)

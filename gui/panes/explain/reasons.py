"""The reasons for the prediction of one of the project's rows."""

import numpy as np
from PySide6.QtCore import QSignalBlocker

from analysis.explain.cases import Cases, ranked_cases
from analysis.explain.reasons import Reasons, reasons_for
from analysis.models.protocol import Model
from analysis.prepare.partition import Part
from gui import theme
from gui.panes.explain.page import Page
from gui.plots.explain.waterfall import WaterfallPlot
from gui.widgets.basic import STRETCH, column, label, panel, row, spin_box
from gui.widgets.grid import Field, Grid, column_field, numbers, texts, whole
from gui.workbench import Workbench


class ReasonsPage(Page):
    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench)
        self._row: int | None = None
        self._cases: Cases | None = None
        self.part = self.picker("Rows to choose from", "The rows that are listed below.", 9)
        self.number = spin_box("Row", "Any row of the table, by its number", 0, 1)
        self.number.valueChanged.connect(lambda number: self._choose(number - 1))
        self.cases = Grid(self.state, "Cases", stretch=2)
        self.cases.row_chosen.connect(self._choose_listed)
        self.of_class = self.picker("Class", "The class whose probability is explained")
        self.title = label(look="heading", wrap=True)
        self.plot, self.parts = WaterfallPlot(self.state), Grid(self.state, "Reasons", stretch=0)
        self.results.addWidget(panel(column((self.plot, 1), self.parts, self.caption)))
        side = panel(column(row(self.part, STRETCH, label("Row"), self.number), (self.cases, 1)))
        side.setFixedWidth(340)
        main = column(row((self.title, 1), self.of_class), (self.results, 1))
        self.setLayout(row(side, (main, 1), margin=theme.GAP))

    def _choose(self, row: int) -> None:
        self._row = row
        self.refresh()

    def _choose_listed(self, at: int) -> None:
        if self._cases:
            self._choose(int(self._cases.rows[at]))

    def _list(self, model: Model, code: int | None) -> Cases | None:
        """The chosen part's rows, from the highest prediction down."""
        cases = None
        if scored := self.bench.scored(model):
            part = self.part.choice([(each, f"{each.label} rows") for each in scored], max(scored))
            source, rows = model.data, scored[part]
            cases = self.bench.derived(
                "cases",
                model,
                (model.fitted, model.event, part, code),
                lambda _: ranked_cases(model, source, rows, code),
            )
        if self.is_new("cases", cases):
            self._cases = cases
            self.cases.fill(
                self._fields(model, cases) if cases else [], len(cases.rows) if cases else 0
            )
        return cases

    def _fields(self, model: Model, cases: Cases) -> list[Field]:
        classes, part = model.outcome.classes, self.part.value

        def class_field(title: str, codes: np.ndarray) -> Field:
            return Field(title, lambda at: classes[int(codes[at])], keys=codes)

        is_out_of_bag = part is Part.TRAIN and model.fitted.out_of_bag is not None
        title = model.part_label(part) if is_out_of_bag else "Predicted"
        return [
            numbers("Row", cases.rows + 1, whole),
            *([] if cases.decided is None else [class_field("Class", cases.decided)]),
            numbers(title, cases.predicted, cases.focus.text, help=cases.focus.title),
            (class_field if classes else numbers)("Actual", cases.actual),
            *([] if cases.identifier is None else [column_field(cases.identifier, cases.rows)]),
        ]

    def explain(self, model: Model) -> None:
        classes, source = model.outcome.classes, model.data
        self.of_class.setVisible(len(classes) > 2)
        options = [(None, "The predicted class"), *enumerate(classes)]
        code = self.of_class.choice(options, None) if len(classes) > 2 else None
        cases, background = self._list(model, code), self.background(model)
        if self._row is not None and self._row >= source.row_count:  # it was of another table
            self._row = None
        if self._row is None and cases:
            self._row = int(cases.rows[0])
        if (chosen := self._row) is None or background is None:
            return
        with QSignalBlocker(self.number):
            self.number.setRange(1, source.row_count)
            self.number.setValue(chosen + 1)
        if cases and self.is_new("chosen", cases, chosen):
            self.cases.choose(next(iter(np.flatnonzero(cases.rows == chosen).tolist()), None))
        self.title.setText(f"Row {chosen + 1:,}")
        found = self.awaited(
            "reasons",
            model,
            (model.fitted, chosen, code, model.event),
            lambda progress: reasons_for(
                model, background, model.values(source.take(np.array([chosen]))), progress, code
            ),
            "Working out the reasons",
        )
        if found:
            focus = found.focus
            self.title.setText(
                f"Row {chosen + 1:,}: {focus.title} is {focus.text(found.prediction)}"
            )
            self.present()
            if self.is_new("reasons", found):
                self._show(found)

    def _show(self, found: Reasons) -> None:
        order = found.order
        fields = [
            texts("Predictor", [found.names[at] for at in order]),
            texts("Value", [found.labels[at] for at in order]),
            numbers("Part", found.parts[order], found.focus.change_text, help=found.method),
        ]
        if found.scale:
            about = "The Shapley value on the scale on which the model adds up"
            values = found.scale_parts[order]
            fields.append(numbers(found.scale, values, 3, help=about))
        self.parts.fill(fields, len(order))
        self.parts.fit_height(4)
        self.plot.show_reasons(found)
        self.caption.setText(found.method)

"""One factor's chart, with the tools that edit it and the figures that follow."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
from PySide6.QtCore import QItemSelection, QItemSelectionModel, QSignalBlocker, Qt
from PySide6.QtWidgets import QAbstractButton, QLayout, QMenu

from analysis.core.errors import InputError
from analysis.core.progress import Progress
from analysis.core.wording import rounded
from analysis.evaluate.glossary import METRICS
from analysis.families.regression.factors.chart import Chart, chart_of
from analysis.families.regression.factors.editing import applied
from analysis.families.regression.factors.tabulating import Factors
from analysis.families.regression.fitted import FittedLinear
from analysis.families.regression.results.coefficients import linear
from analysis.families.regression.tables import Key, columns_named
from analysis.models.hand_edits import Edit
from analysis.models.protocol import Model
from analysis.prepare.partition import Part
from gui.jobs import Job
from gui.panes.factors.editor import Editor, FactorView
from gui.panes.factors.entries import entry_fields, information_text
from gui.plots.factors import MOST_HANDLES, FactorPlot, surface_of
from gui.plots.surface import SurfacePlot
from gui.widgets.basic import (
    STRETCH,
    check_box,
    column,
    label,
    line_edit,
    menu_tool,
    row,
    splitter,
    stack,
    tool,
)
from gui.widgets.grid import Grid
from gui.widgets.typed_values import read_number, read_values, value_text

Shown = tuple[Chart, str]  # with the figures, in words
HINT = "Drag the green line, or drag across to select."


def _shown(study: Factors, fitted: FittedLinear, key: Key, part: Part, fine: bool) -> Shown:
    texts, first = [], study.first_figures
    for each, (figure, ratio) in study.figures(fitted.form).items():
        change = (
            f" ({figure / first[each][0] - 1:+z.2%})" if fitted.edits and first[each][0] else ""
        )
        texts.append(f"{each.label} {rounded(figure, 5)}{change}, A/E {ratio:.3f}")
    figures = f"{METRICS[study.measure].title}:  {'   ·   '.join(texts)}"
    return chart_of(study, fitted, key, part, fine), figures


class ChartView(FactorView):
    def __init__(self, editor: Editor) -> None:
        super().__init__(editor)
        self.chart: Chart | None = None  # of the model as it stands
        self.entries: list[int] = []
        self._draft: Edit | None = None  # while the user drags
        self._previewing: Job | None = None
        self._drawn: Chart | None = None
        self._ready: tuple[object, Shown | None] = (None, None)
        editor.ahead = self._ahead
        self.plot, self.surface = FactorPlot(self.state), SurfacePlot(self.state, "Pair chart")
        self.plot.chosen.connect(self._choose)
        self.plot.effect_dragged.connect(
            lambda at, to: self._drag(lambda x: x.shaper.moved(self.entries, at, to))
        )
        self.plot.edge_dragged.connect(
            lambda at, to: self._drag(lambda x: x.shaper.edge_moved(at, to))
        )
        self.plot.dropped.connect(self._drop)
        self.plot.cut_wanted.connect(
            lambda cut: self._edit(lambda x: x.shaper.with_cuts([*x.shaper.axis.cuts, cut]))
        )
        self.plot.turned.connect(editor.turn)
        self.surface.cell_chosen.connect(self._choose_cell)
        self._pictures = stack(self.plot, self.surface)
        self.grid = Grid(self.state, "The factor's entries", stretch=0)
        self.grid.setSelectionMode(Grid.SelectionMode.ExtendedSelection)
        self.grid.selectionModel().selectionChanged.connect(self._chosen_in_grid)
        self._follows_grid = True
        self.figures, self.hint = label(), label(HINT, "muted", wrap=True)
        self.figures.setMinimumWidth(100)
        self.figures.setToolTip(
            "The change is from the model as it was fitted. A/E is actual ÷ expected."
        )
        self.part = self.picker(
            "Rows on the chart", "Edits to suit the test rows would flatter their figure.", 6
        )
        self.fine = check_box(
            "Finer bars", help_="Show the rows in narrow bands, whatever the factor's."
        )
        self.fine.clicked.connect(self.redraw)
        halves = splitter(Qt.Orientation.Vertical, {self._pictures: 340, self.grid: 140})
        self.setLayout(
            column(
                row((self.figures, 1), self.fine, self.part),
                self._make_tools(),
                (halves, 1),
                self._make_fields(),
                margin=4,
                gap=4,
            )
        )

    def _make_tools(self) -> QLayout:
        def shaping(text: str, make: Callable[[Chart], Edit], about: str) -> QAbstractButton:
            return tool(text, partial(self._edit, make), about)

        self.value = line_edit("Value", "Type a value for the selected entries, and press Enter.")
        self.value.setFixedWidth(76)
        self.value.returnPressed.connect(lambda: self._edit(self._typed_value))
        self._scale = label()
        self.group = shaping(
            "Group", lambda x: x.shaper.grouped(self.entries), "Give the selected entries one value"
        )
        self.part_them = shaping(
            "Split",
            lambda x: x.shaper.parted(self.entries, x.middles(self.entries)),
            "Take the selected levels out of their group, or cut each selected band in two. A "
            "double click on the chart cuts there.",
        )
        self.smooth = shaping(
            "Smooth",
            lambda x: x.shaper.smoothed(self.entries, x.training.volume),
            "Smooth the selected stretch, or all. Levels with no order are drawn towards their "
            "mean, the thin ones most.",
        )
        self.monotone = menu_tool(
            "Monotone",
            self._add_directions,
            "Let the selected stretch, or all, only rise or only fall",
        )
        self.bands = menu_tool("Bands", self._add_bandings, "Cut it into bands of about equal size")
        self.reset = tool("Reset", self._reset, "Take back every edit of this factor")
        self.fixed = check_box(
            "Fixed",
            help_="A refit keeps these values. Otherwise it keeps only the bands or groups.",
        )
        self.fixed.clicked.connect(lambda fixes: self._edit(lambda x: x.shaper.fixed(fixes)))
        self.refit = tool(
            "Refit the rest",
            self.editor.refit_the_rest,
            "Estimate all that is not fixed again, around what is",
        )
        tools = (self.group, self.part_them, self.bands, self.smooth, self.monotone, self.reset)
        return row(self._scale, self.value, *tools, STRETCH, self.fixed, self.refit, gap=4)

    def _make_fields(self) -> QLayout:
        self.edges = line_edit(
            "Band edges", "Where each band starts, such as 21; 26; 40. Press Enter."
        )
        self.edges.returnPressed.connect(lambda: self._edit(self._typed_edges))
        self._edges_title = label("Edges")
        self.reason = line_edit(
            "Reason", "It is listed in the report.", "Why was this factor edited?"
        )
        self.reason.editingFinished.connect(self._give_reason)
        self._reasoned: tuple[object, list[int]] = (None, [])
        return row(self._edges_title, (self.edges, 1), (self.hint, 1), (self.reason, 1), gap=6)

    def _edit(self, make: Callable[[Chart], Edit]) -> None:
        if self.chart and not self.editor.is_busy:
            try:
                self.editor.apply(make(self.chart))
            except InputError as error:
                self.state.fail(str(error))

    def _typed_value(self, chart: Chart) -> Edit:
        self.value.setModified(False)
        shown = read_number(
            self.value.text(), f"The {chart.shaper.scale.name.lower()}", -1e100, 1e100
        )
        return chart.shaper.set_to(self.entries, shown)

    def _typed_edges(self, chart: Chart) -> Edit:
        edit = chart.shaper.with_cuts(read_values(self.edges.text(), chart.shaper.predictor))
        self.edges.setModified(False)
        return edit

    def _add_directions(self, menu: QMenu) -> None:
        def make(rises: bool, chart: Chart) -> Edit:
            return chart.shaper.monotone(self.entries, chart.training.volume, rises, chart.rises)

        for text, rises in (("Only rising", True), ("Only falling", False)):
            menu.addAction(text, partial(self._edit, partial(make, rises)))

    def _add_bandings(self, menu: QMenu) -> None:
        def make(count: int, chart: Chart) -> Edit:
            assert self.editor.study is not None
            return chart.shaper.with_cuts(
                self.editor.study.cuts(chart.shaper.axis.predictor, count)
            )

        for count in (3, 5, 8, 10, 20):
            menu.addAction(f"{count} bands", partial(self._edit, partial(make, count)))

    def _own_edits(self, model: Model) -> list[int]:
        assert self._drawn is not None
        columns = columns_named(self._drawn.shaper.table.key, self._drawn.shaper.predictors)
        return [at for at, edit in enumerate(model.fitted.edits) if edit.columns == columns]

    def _reset(self) -> None:
        model = self.editor.model
        own = self._own_edits(model)
        self.editor.keep_only(
            "Reset a factor", [x for at, x in enumerate(model.fitted.edits) if at not in own]
        )

    def _give_reason(self) -> None:
        fitted, places = self._reasoned
        if self.reason.isModified() and self.bench.model and self.bench.model.fitted is fitted:
            self.reason.setModified(False)
            self.editor.give_reason(places, self.reason.text())

    def _drag(self, make: Callable[[Chart], Edit]) -> None:
        if self.chart and not self.editor.is_busy:
            self._draft = make(self.chart)
            self._preview()

    def _view(self, study: Factors) -> tuple[Key, Part, bool]:
        return self.editor.key(study), self.part.value or Part.TRAIN, self.fine.isChecked()

    def _ahead(self, study: Factors) -> Callable[[FittedLinear], None]:
        view = self._view(study)

        def work(fitted: FittedLinear) -> None:
            self._ready = (fitted, *view), _shown(study, fitted, *view)

        return work

    def _preview(self) -> None:
        """One at a time, and then the latest, so that a drag never waits in a queue."""
        study, draft, fitted = self.editor.study, self._draft, linear(self.editor.model)
        if not (study and draft) or (self._previewing and self._previewing.pending):
            return
        view = self._view(study)

        def work(progress: Progress) -> Shown:
            return _shown(study, applied(study, fitted, draft, progress), *view)

        def done(shown: Shown) -> None:
            if self._draft is not None and self.chart:  # the line stays under the pointer
                self._draw(replace(shown[0], level=self.chart.level), shown[1])
            if self._draft not in (None, draft):
                self._preview()

        self._previewing = self.state.run("", work, done, failed=lambda _: None)

    def _drop(self) -> None:
        draft, self._draft = self._draft, None
        if draft:
            self.editor.apply(draft)

    def _choose(self, entries: Sequence[int]) -> None:
        if list(entries) != self.entries:
            self.entries = list(entries)
            self.value.setModified(False)
            self._show_picture()

    def _choose_cell(self, across: int, up: int) -> None:
        if self._drawn:
            self._choose([across * self._drawn.shaper.table.values.shape[1] + up])

    def _chosen_in_grid(self) -> None:
        if self._follows_grid:
            self._choose(sorted(self.grid.chosen_rows()))

    def _select_in_grid(self) -> None:
        if sorted(self.grid.chosen_rows()) == self.entries:
            return
        cells, selection = self.grid.cells, QItemSelection()
        order = np.arange(cells.count) if cells.order is None else cells.order
        for at in np.flatnonzero(np.isin(order, self.entries)).tolist():
            selection.select(cells.index(at, 0), cells.index(at, len(cells.fields) - 1))
        self.grid.selectionModel().select(
            selection, QItemSelectionModel.SelectionFlag.ClearAndSelect
        )
        if not selection.isEmpty():
            self.grid.scrollTo(selection.first().topLeft())

    def _show_picture(self) -> None:
        if (chart := self._drawn) is None:
            return
        shaper, entries = chart.shaper, self.entries
        if shaper.is_pair:
            self.surface.show_surface(surface_of(chart, entries))
        else:
            self.plot.show_chart(chart, self.editor.model, entries)
        self._pictures.setCurrentWidget(self.surface if shaper.is_pair else self.plot)
        self._follows_grid = False
        self._select_in_grid()
        self._follows_grid = True
        values, is_single = np.unique(shaper.values[entries]), not shaper.is_pair
        if not self.value.isModified():
            self.value.setText(
                shaper.scale.text(values[0]).replace(",", "") if len(values) == 1 else ""
            )
        self.value.setEnabled(bool(entries))
        self.group.setEnabled(is_single and len(entries) > 1)
        self.part_them.setEnabled(is_single and bool(entries))
        self.smooth.setEnabled(is_single and len(shaper.values) > 2)
        self.monotone.setEnabled(is_single and not shaper.predictor.splits_by_subset)

    def _draw(self, chart: Chart, figures: str) -> None:
        model, shaper, old = self.editor.model, chart.shaper, self._drawn
        if old is None or (old.name, len(old.shaper.values)) != (chart.name, len(shaper.values)):
            self.entries = []
        self._drawn = chart
        self.figures.setText(figures + information_text(chart, model))
        self._scale.setText(shaper.scale.name)
        self._follows_grid = False
        self.grid.fill(entry_fields(chart, model), len(shaper.values))
        self._show_picture()
        for each in (self._edges_title, self.edges, self.fine, self.bands):
            each.setVisible(chart.ruler is not None)
        if chart.ruler and (not self.edges.isModified() or old is None or old.name != chart.name):
            cuts = shaper.axis.cuts if len(shaper.axis.cuts) <= MOST_HANDLES else ()
            self.edges.setText("; ".join(value_text(cut, shaper.predictor) for cut in cuts))
            self.edges.setPlaceholderText(
                f"{len(shaper.values) - 1:,} bands. Type your own: 21; 26; 40"
            )
            self.edges.setCursorPosition(0)

    def _show_edits(self, chart: Chart, model: Model) -> None:
        own, edits = self._own_edits(model), model.fitted.edits
        reason = edits[own[-1]].reason if own else ""
        places = [at for at in own if edits[at].reason in ("", reason)]
        if self._reasoned != (model.fitted, places):
            self._reasoned = (model.fitted, places)
            self.reason.setText(reason)
        self.reason.setVisible(bool(own))
        self.hint.setVisible(not own)
        self.hint.setText("Click a cell, and type its value." if chart.shaper.is_pair else HINT)
        self.reset.setEnabled(bool(own))
        self.refit.setEnabled(
            bool(edits) and bool(edits[-1].groupings) and linear(model).automatic.refits_in_part
        )
        with QSignalBlocker(self.fixed):
            self.fixed.setChecked(chart.is_fixed)

    def show_factors(self, study: Factors, model: Model) -> None:
        self.part.choice([(each, each.label) for each in study.parts], Part.TRAIN)
        key, (known, shown) = (linear(model), *self._view(study)), self._ready
        if known != key:
            shown = self.bench.derived("factor chart", None, key, lambda _: _shown(study, *key))
        self.chart = shown[0] if shown else None
        if shown and self._draft is None and not self.editor.is_busy:
            if self.is_new("chart", shown[0]) or self._drawn is not shown[0]:
                self._draw(*shown)
            self._show_edits(shown[0], model)

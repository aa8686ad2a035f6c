"""The controls for how one predictor enters a regression."""

from collections.abc import Callable, Sequence
from functools import partial

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtWidgets import QListWidget, QSpinBox, QWidget
from shiboken6 import isValid

from analysis.core.errors import InputError
from analysis.core.wording import exact, quoted
from analysis.data.table import Column, Kind
from analysis.families.regression.coding import MOST_COEFFICIENTS
from analysis.families.regression.family import ELASTIC_NET
from analysis.families.regression.formula import MOST_DEGREE, MOST_SPLINE_COLUMNS, Shape, Use
from analysis.families.regression.results.advice import usual_cuts
from analysis.prepare.encoding import Predictor
from gui.widgets.basic import Picker, described, form_layout, label, line_edit, tip
from gui.widgets.typed_values import read_values, show_reading, value_text
from gui.workbench import Workbench

OFFSET, MERGED = "offset", "merged"  # on offer beside the shapes
OFFSET_TITLE = "Offset (coefficient 1)"
_SIZES = {
    Shape.POLY: ("Degree", 2, MOST_DEGREE, "The highest power."),
    Shape.SPLINE: ("Coefficients (df)", 4, MOST_SPLINE_COLUMNS, "More let the curve bend more."),
}
LEVEL_ROWS = 5


def _shapes(column: Column, by_degree: bool) -> dict[str, str]:
    omitted: dict[str, str] = {Shape.OMIT: "No main effect"}
    if column.coded:
        chosen = {
            Shape.LEVELS: "A flag for each chosen level",
            MERGED: "One flag for chosen levels",
        }
        return {Shape.PLAIN: "Every level", **chosen, **omitted}
    return {
        Shape.PLAIN: "Powers up to the degree" if by_degree else "Straight line",
        Shape.POLY: "Polynomial",
        Shape.SPLINE: "Spline",
        Shape.BANDS: "Bands",
        **({OFFSET: OFFSET_TITLE} if column.kind is Kind.NUMBER else {}),
        **omitted,
    }


def use_text(use: Use, column: Column, by_degree: bool) -> str:
    groups = [" or ".join(group) for group in use.arguments]
    return {
        Shape.POLY: f"Polynomial of degree {''.join(groups)}",
        Shape.SPLINE: f"Spline with {''.join(groups)} df",
        Shape.BANDS: f"{len(groups) + 1:,} bands",
        Shape.RANGE: "One band",
        Shape.LEVELS: f"Flags: {'; '.join(groups)}",
        Shape.BASE: f"Every level, against {''.join(groups)}",
    }.get(use.shape) or _shapes(column, by_degree)[use.shape]


class MainEffect:
    """Rows of a form. `changed` gets the new use, and whether the column is to be the offset."""

    def __init__(self, bench: Workbench, changed: Callable[[Use, bool], None]) -> None:
        self._bench, self._changed = bench, changed
        self._use, self._merges = Use(""), False
        self._listed: Column | None = None
        self.shape = Picker(
            "Enters as", self._choose_shape, help_="How the selected predictor enters the model"
        )
        self.base = Picker(
            "Base level", self._choose_base, help_="The level that the others are compared with"
        )
        about = "The greater, the more the curve can bend"
        self.size, self._size_title = described(QSpinBox(), "Size of the curve", about), label()
        self.size.valueChanged.connect(lambda size: self._set(self._use.shape, [size]))
        self.cuts = line_edit(
            "Cut points", "Where each new band starts, with semicolons between them"
        )
        self.cuts.editingFinished.connect(self._read_cuts)
        self.reading = label(look="muted", wrap=True)
        self.cuts.textEdited.connect(self._show_reading)
        about = "The levels without a tick are the base, together"
        self.levels = described(QListWidget(), "Levels to flag", about)
        self.levels.setUniformItemSizes(True)
        self.levels.setFixedHeight(LEVEL_ROWS * (self.levels.fontMetrics().height() + 3) + 6)
        self.levels.itemChanged.connect(self._read_ticks)
        self.form = form_layout()
        self._rows: dict[QWidget, QWidget] = {
            self.shape: label("Enters as"),
            self.base: label("Base level"),
            self.size: self._size_title,
            self.cuts: label("Cut at"),
            self.reading: label(),
            self.levels: label("Levels"),
        }
        for control, title in self._rows.items():
            self.form.addRow(title, control)

    def _set(self, shape: Shape, values: Sequence[object]) -> None:
        self._changed(Use.of(self._column.name, shape, values), False)

    def _flag(self, groups: list[tuple[str, ...]]) -> None:
        if self._merges:
            groups = [tuple(level for group in groups for level in group)]
        if any(groups):
            self._changed(Use(self._column.name, Shape.LEVELS, tuple(groups)), False)
        else:
            self._set(Shape.OMIT, [])

    def _choose_shape(self, shape: str) -> None:
        column, parts = self._column, self._bench.project.parts
        if shape == OFFSET:
            self._changed(Use(column.name), True)
        elif shape in (Shape.LEVELS, MERGED):
            self._merges = shape == MERGED
            flagged = self._use.arguments if self._use.shape is Shape.LEVELS else ()
            levels = [level for group in flagged for level in group] or column.levels[-1:]
            self._flag([(level,) for level in levels])
        elif shape == Shape.BANDS:
            self._bench.state.run(
                "",
                lambda _: usual_cuts(column, parts),
                partial(self._start_bands, self._bench.kind, column.name),
            )
        else:
            self._set(Shape(shape), [_SIZES[Shape(shape)][1]] if shape in _SIZES else [])

    def _start_bands(self, kind: str, name: str, cuts: list[float]) -> None:
        if isValid(self.shape) and self._bench.kind == kind:  # the form may have moved on
            self._changed(Use.of(name, Shape.BANDS, map(exact, cuts)), False)

    def _choose_base(self, level: str | None) -> None:
        self._set(*((Shape.PLAIN, []) if level is None else (Shape.BASE, [level])))

    def _read_cuts(self) -> None:
        if not self.cuts.isModified():
            return
        self.cuts.setModified(False)
        try:
            cuts = self._typed_cuts()
        except InputError as error:
            self._bench.state.fail(str(error))
        else:
            self._set(Shape.BANDS, [*map(exact, cuts)])

    def _typed_cuts(self) -> list[float]:
        if not (cuts := set(read_values(self.cuts.text(), self._predictor))):
            raise InputError(f"The bands of {quoted(self._column.name)} need a cut point.")
        return sorted(cuts)

    def _show_reading(self) -> None:
        predictor = self._predictor
        show_reading(
            self.reading, lambda: [value_text(cut, predictor) for cut in self._typed_cuts()], "cut"
        )

    def _read_ticks(self) -> None:
        """Groups that a formula or a tree made stay as they are."""
        items = (self.levels.item(at) for at in range(self.levels.count()))
        ticked = [each.text() for each in items if each.checkState() == Qt.CheckState.Checked]
        groups = [tuple(level for level in of if level in ticked) for of in self._use.arguments]
        grouped = {level for group in groups for level in group}
        groups += [(level,) for level in ticked if level not in grouped]
        self._flag(sorted(filter(None, groups), key=lambda group: ticked.index(group[0])))

    def _show_levels(self, use: Use, column: Column) -> None:
        flagged = {level for group in use.arguments for level in group}
        with QSignalBlocker(self.levels):
            if column is not self._listed:
                self._listed = column
                self.levels.clear()
                self.levels.addItems(column.levels[:MOST_COEFFICIENTS])
            for item in map(self.levels.item, range(self.levels.count())):
                state = Qt.CheckState.Checked if item.text() in flagged else Qt.CheckState.Unchecked
                item.setCheckState(state)

    def show_only(self, *controls: QWidget) -> None:
        for control in self._rows:
            self.form.setRowVisible(control, control in controls)

    def show_use(self, use: Use, column: Column, is_offset: bool, by_degree: bool) -> None:
        sizes = [len(group) for group in use.arguments]
        if sizes != [1] or use.column != self._use.column:  # one level fits either reading
            self._merges = len(sizes) == 1 and sizes[0] > 1
        is_other, self._use, self._column = use != self._use, use, column
        self._predictor = Predictor(column.name, column.kind)
        shape: str = Shape.PLAIN if use.shape is Shape.BASE else use.shape
        shape = OFFSET if is_offset else MERGED if shape == Shape.LEVELS and self._merges else shape
        shapes = _shapes(column, by_degree)
        self.shape.offer(shapes.items(), shape)
        more: list[QWidget] = []
        if shape in (Shape.LEVELS, MERGED) and column.coded:
            self._show_levels(use, column)
            more = [self.levels]
        elif shape == Shape.PLAIN and column.coded:
            usual = "The first" if self._bench.kind == ELASTIC_NET.kind else "The most frequent"
            usual = f"{column.base} (set in Data)" if column.base else usual
            levels = [(level, level) for level in column.levels[:MOST_COEFFICIENTS]]
            self.base.offer([(None, usual), *levels], use.arguments[0][0] if sizes else None)
            more = [self.base]
        elif shape in _SIZES and shape in shapes:
            title, _, most, meaning = _SIZES[use.shape]
            self._size_title.setText(title)
            self.size.setToolTip(tip(meaning))
            with QSignalBlocker(self.size):
                self.size.setRange(1, most)
                self.size.setValue(int(use.numbers[0]))
            more = [self.size]
        elif shape == Shape.BANDS and shape in shapes:
            if is_other or not self.cuts.isModified():
                self.cuts.setText(
                    "; ".join(value_text(cut, self._predictor) for cut in use.numbers)
                )
            self._show_reading()
            more = [self.cuts, self.reading]
        self.show_only(self.shape, *more)

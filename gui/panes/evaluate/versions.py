"""The selected model against its earlier version, or any other model of its target."""

import math
from functools import partial

import numpy as np

from analysis.core.wording import counted
from analysis.evaluate.assessment import Result
from analysis.evaluate.scoreboard import judged_on
from analysis.explain.movement import Movement, curves, movement
from analysis.families.regression.results.changes import coefficient_changes, have_like_coefficients
from analysis.families.regression.results.coefficients import ratio_name
from analysis.models.protocol import Model
from analysis.models.registry import BASELINE_KIND
from analysis.prepare.partition import Part
from analysis.project.versions import due
from gui import theme
from gui.panes.evaluate.figures import FiguresGrid
from gui.plots.movement import MovesPlot, VersionCurvesPlot
from gui.widgets.basic import STRETCH, column, label, panel, row, stack, tabs
from gui.widgets.grid import Grid, column_field, numbers, texts, whole
from gui.widgets.notices import Placeholder
from gui.widgets.tabs import show_tab
from gui.widgets.view import Section
from gui.workbench import Workbench

VERSIONS = "Old against new"
ALONE = (
    "This shows what differs between two models of a target, and how far each row's prediction "
    "moves. After a refresh of the table, Refit all makes a new version of each model."
)
CURVES_NOTE = (
    "The mean prediction when the same rows are all given that value. The columns that tell most "
    "about a row's move are listed first."
)
SHOWN_COLUMNS = 200


class OldAgainstNew(Section):
    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench)
        self.against = self.picker("Old model", "It is run on the new model's table.", 18)
        self.of_class = self.picker("Class", "The class whose probability is followed.")
        self.by = self.picker("Column", CURVES_NOTE, 18)
        self.title, self.sentence = label(look="heading"), label(wrap=True)
        self.figures, self.tested = FiguresGrid(self.state), label(look="muted", wrap=True)
        self.moves = MovesPlot(self.state, "Moves of the predictions")
        self.curves = VersionCurvesPlot(self.state, "Curves, old and new")
        self.coefficients = Grid(self.state, "Coefficients, old and new", 0)
        self.rows = Grid(self.state, "Predictions, old and new")
        note = label(CURVES_NOTE, "muted", wrap=True)
        by_column = column(row(label("Column"), self.by, STRETCH), (self.curves, 1), note, margin=4)
        pages = {"Curves": panel(by_column), "Coefficients": self.coefficients, "Rows": self.rows}
        self.details = tabs("What differs", pages)
        self.details.currentChanged.connect(lambda _: self.redraw())
        side = panel(column(self.figures, self.tested, (self.moves, 1)))
        side.setFixedWidth(400)
        self._content = panel(column(self.sentence, (row(side, (self.details, 1)), 1)))
        self._empty = Placeholder()
        self._pages = stack(self._empty, self._content)
        self._top = panel(row(self.title, self.against, self.of_class, STRETCH))
        self.setLayout(column(self._top, (self._pages, 1), margin=theme.GAP))

    def show_model(self, model: Model) -> None:
        project, classes = self.bench.project, model.outcome.classes
        if model.name not in project.versions:
            model = project.version_after(model) or model
        others = [x for x in project.models if x.roles.target == model.roles.target]
        names = [x.name for x in others if x is not model and x.kind != BASELINE_KIND]
        self._top.setVisible(bool(names))
        self._pages.setCurrentWidget(self._empty)
        if not names:
            self._empty.say(ALONE, "Refit all" if due(project) else "", self.bench.refit_all)
            return
        self.title.setText(f"{model.name} against")
        earlier = project.versions.get(model.name)
        options = [((model.name, name), name) for name in names]
        default = model.name, earlier if earlier in names else names[-1]
        old = project.model(self.against.choice(options, default)[1])
        self.of_class.setVisible(len(classes) > 2)
        code = self.of_class.choice(enumerate(classes), 0) if len(classes) > 2 else None
        key = code, *((x.name, x.fitted, x.cutoff, x.event, x.costs) for x in (old, model))
        work = partial(movement, old, model, code)
        job = self.bench.job(
            "movement", None, key, work, f"Setting {model.name} against {old.name}"
        )
        if job.value is None:
            self._empty.account_for(job, self.state.results)
            return
        self._pages.setCurrentWidget(self._content)
        self._show(job.value)

    def _show(self, found: Movement) -> None:
        old, new = found.versions.old, found.versions.new
        self._show_figures(found)
        if self.is_new("movement", found):
            self.sentence.setText(found.sentence)
            self.moves.show_moves(found)
            show_tab(self.details, 1, has_coefficients := have_like_coefficients(old, new))
            if has_coefficients:
                self._show_coefficients(old, new)
        if self.details.currentWidget() is self.rows and self.is_new("rows", found):
            self._show_rows(found)
        name = self.by.choice([(x, x) for x in found.columns], next(iter(found.columns), None))
        shown = name and self.bench.derived(
            "curves of versions", None, (found, name), lambda _: curves(found, name)
        )
        self.curves.setVisible(bool(name))
        if shown and self.is_new("curves", shown):
            self.curves.show_curves(shown, found.versions)

    def _show_figures(self, found: Movement) -> None:
        old, new = found.versions.old, found.versions.new
        self.figures.setVisible(found.results is not None)
        if found.results is None:
            self.tested.setText("No row is held out from both, so there are no fair figures.")
            return
        columns: dict[str, tuple[Model, Result]] = {}
        then = self.bench.assessment(old) if old.source is not new.source else None
        if then and judged_on(old) is not Part.TRAIN:
            columns["Old, then"] = old, then[judged_on(old)]
        columns |= {"Old": (old, found.results[0]), "New": (new, found.results[1])}
        if self.is_new("figures", found, len(columns)):
            self.figures.show_figures(columns, "New")
            self.figures.fit_height(6)
        rows = counted(found.tested, f"{judged_on(new).label.lower()} row")
        earlier = " “Old, then” is on its own table." if len(columns) > 2 else ""
        seen = "that neither has seen"
        if found.is_doubtful:
            seen = "that look new to both. With no identifier, Old may know some with other cells"
        self.tested.setText(f"Old and New are on {rows} {seen}.{earlier}")

    def _show_coefficients(self, old: Model, new: Model) -> None:
        labels, *columns = zip(*coefficient_changes(old, new), strict=True)
        before, after, errors = map(np.array, columns)
        about = "On the new model's base levels."
        fields = [
            texts("Term", labels),
            numbers("Old", before, help=about),
            numbers("New", after),
            numbers("Change", after - before, 3),
            numbers("Std. error", errors, 3, help="Of the new one."),
        ]
        if title := ratio_name(new):
            change = np.expm1(np.clip(after - before, -math.inf, 50))
            fields.append(numbers(title, change, "{:+z.1%}".format, subtitle="change"))
        self.coefficients.fill(fields, len(labels))

    def _show_rows(self, found: Movement) -> None:
        """The furthest moves first."""
        order, text = np.argsort(-np.abs(found.moves), kind="stable"), found.versions.focus.text
        rows, source = found.rows[order], found.versions.new.data
        fields = [
            numbers("Row", rows + 1, whole),
            numbers("Old", found.before[order], text),
            numbers("New", found.after[order], text),
            numbers("Change", found.moves[order], found.text),
            *(column_field(each, rows) for each in source.columns[:SHOWN_COLUMNS]),
        ]
        self.rows.fill(fields, len(rows))

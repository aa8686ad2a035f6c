"""The profiler: drag any of the case's values, and every curve follows."""

from functools import partial

from analysis.core.notices import in_words
from analysis.core.wording import counted, listed
from analysis.explain.profiles import MOST_LEVELS, Profiles, Value, dials_of, profiles
from analysis.explain.sampling import Focus
from analysis.models.protocol import Model
from analysis.prepare.partition import Part
from gui import theme
from gui.jobs import Job
from gui.plots.comparison import model_colors
from gui.plots.explain.profiler import ProfilerPlot
from gui.widgets.basic import column, label, line_edit, row, scrolling, stack, tool
from gui.widgets.notices import Placeholder
from gui.widgets.view import Section, Showing
from gui.workbench import Workbench

MOST_DIALS = 20
HINT = (
    "Drag across a curve, or use the arrow keys. Each curve changes one value and keeps the rest. "
    "To type a value, use One case."
)


class Profiler(Section):
    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench)
        self._job: Job | None = None
        self._asked: tuple[object, ...] = ()
        self.other = self.picker("Second model", "Its curves are laid over this model's.", 16)
        self.of_class = self.picker("Class", "The class whose probability is shown.", 10)
        self.finder = line_edit(
            "Find a column", "Shows only the names that hold this text.", "Find a column"
        )
        self.finder.setFixedWidth(150)
        self.finder.textChanged.connect(lambda _: self.redraw())
        self.title, self.note = label(look="heading", wrap=True), label(look="muted", wrap=True)
        self.figures = [label(look="heading") for _ in range(2)]
        self.plot, self._empty = ProfilerPlot(self.state), Placeholder()
        self.plot.moved.connect(self._set)
        self._pages = stack(self._empty, scrolling(column(self.plot)))
        typical = tool(
            "Typical values", bench.reset_case, "The training rows' medians and commonest levels"
        )
        tools = row(
            (self.title, 1), self.of_class, label("Beside"), self.other, self.finder, typical
        )
        answers = row(self.figures[0], (self.figures[1], 1), gap=2 * theme.MARGIN)
        self.setLayout(column(tools, answers, (self._pages, 1), self.note, margin=theme.MARGIN))

    def _set(self, name: str, value: Value) -> None:
        if self.bench.case.get(name, self) != value and (model := self.bench.model):
            self.bench.case[name] = value
            self.show_model(model)

    def _models(self, model: Model) -> list[Model]:
        def is_alike(other: Model) -> bool:
            same = other.roles.target, other.roles.exposure, other.outcome.classes
            return same == (model.roles.target, model.roles.exposure, model.outcome.classes)

        project = self.bench.project
        names = [x.name for x in project.models if x is not model and x.source and is_alike(x)]
        other = self.other.choice([(None, "no other model"), *((x, x) for x in names)], None)
        return [model, project.model(other)] if other else [model]

    def showing(self, model: Model) -> Showing:
        models = self._models(model)
        figures = listed([x.text().removeprefix("● ") for x in self.figures if x.text()])
        return Showing(models, f"{self.title.text()}, with one value changed at a time. {figures}.")

    def _commonest(self, model: Model) -> int:
        scored = self.bench.scored(model)
        return (
            int(scored[Part.TRAIN].target.class_weights(len(model.outcome.classes)).argmax())
            if scored
            else 0
        )

    def show_model(self, model: Model) -> None:
        models, classes = self._models(model), model.outcome.classes
        self.of_class.setVisible(len(classes) > 2)
        focus = Focus.of(
            model,
            self.of_class.choice(enumerate(classes), self._commonest(model))
            if classes[2:]
            else None,
        )
        self.title.setText(focus.axis[1])
        fits = (*(each.fitted for each in models), focus)
        ranking = self.bench.job("dials", model, fits, partial(dials_of, models, focus))
        every = ranking.value or []
        found = [
            x
            for x in every
            if x.values and self.finder.text().casefold() in x.entry.name.casefold()
        ]
        if not found:
            self._say_why(ranking, model)
            return
        case = {x.entry.name: self.bench.case.get(x.entry.name, x.entry.typical) for x in every}
        self.plot.show_case(case)
        dials, more = tuple(found[:MOST_DIALS]), len(found) - MOST_DIALS
        notes = [HINT, f"Find {counted(more, 'lesser column')} by name." if more > 0 else ""]
        if any(len(each.entry.options) > len(each.values) for each in dials):
            notes.append(f"Only the {MOST_LEVELS} commonest levels are drawn.")
        self.note.setText(in_words(notes))
        # A job is left to finish and is shown, or a quick hand would cancel every one.
        if self._job and self._job.pending:
            return
        if self._job and self._job.ready and self._asked[0] == fits:
            self._show(self._job.value, models, focus)
        self._asked = fits, tuple(x.entry.name for x in dials), tuple(case.items())
        self._job = self.bench.job(
            "profiles", None, self._asked, lambda _: profiles(models, dials, case, focus)
        )
        if self._job.fault:
            self._say_why(self._job, model)

    def _say_why(self, job: Job, model: Model) -> None:
        self._pages.setCurrentWidget(self._empty)
        for each in (*self.figures, self.note):
            each.clear()
        if not job.ready:
            self._empty.account_for(job, self.state.results)
        elif self.finder.text():
            self._empty.say("No column has that in its name.")
        else:
            self._empty.say(
                f"{model.name} has no predictor to vary."
                if model.source
                else "Without its rows, it has no curves."
            )

    def _show(self, found: Profiles, models: list[Model], focus: Focus) -> None:
        self._pages.setCurrentIndex(1)
        if not self.is_new("profiles", found, [each.name for each in models]):
            return
        every = model_colors(self.bench.project.models)
        colors = [every[each.name] for each in models]
        self.plot.show_profiles(found, focus.axis[0], colors)
        texts = [f"● {x.name}: {focus.text(own)}" for x, own in zip(models, found.own, strict=True)]
        for at, figure in enumerate(self.figures):
            figure.setText(texts[at] if at < len(texts) else "")
            if at < len(texts) and self.is_new(f"colour {at}", colors[at]):
                figure.setStyleSheet(f"color: {colors[at].name()}")

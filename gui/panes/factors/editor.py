"""What the pane's views share: the rows, the factor on show, and the way to edit the model."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from PySide6.QtCore import QObject, Signal

from analysis.core.progress import Progress
from analysis.families.regression.factors import editing
from analysis.families.regression.factors.edited import FittedEdited
from analysis.families.regression.factors.study import has_factors
from analysis.families.regression.factors.tabulating import Factors
from analysis.families.regression.fitted import FittedLinear
from analysis.families.regression.results.coefficients import linear
from analysis.families.regression.tables import Key, factor_name
from analysis.models.hand_edits import Edit
from analysis.models.protocol import Model
from analysis.project import edits
from analysis.project.project import Project
from gui.changes import Change
from gui.jobs import Job, Lane
from gui.widgets.view import View
from gui.workbench import Workbench, standing


class Editor(QObject):
    changed = Signal()
    chart_wanted = Signal()

    def __init__(self, bench: Workbench, parent: QObject) -> None:
        super().__init__(parent)
        self.bench, self.state = bench, bench.state
        self._name = ""  # of the factor on show, which another model may have too
        self._landing: Job | None = None
        # Gives the work that a view will want for an edited model, to be done before it lands.
        self.ahead: Callable[[Factors], Callable[[FittedLinear], object]] = lambda _: id

    @property
    def model(self) -> Model:
        assert self.bench.model is not None
        return self.bench.model

    @property
    def reading(self) -> Job | None:
        """The job that gives the study, if the selected model has factors."""
        model = self.bench.model
        if model is None or not has_factors(model):
            return None

        def work(progress: Progress) -> Factors:
            study = Factors(model, progress)
            _ = study.ranking, study.first_figures
            return study

        return self.bench.job("factors", None, model.fitted.automatic, work)

    @property
    def study(self) -> Factors | None:
        return job.value if (job := self.reading) else None

    @property
    def is_busy(self) -> bool:
        return bool(self._landing and self._landing.pending)

    def key(self, study: Factors) -> Key:
        named = (key for key in study.ranking if factor_name(key, study.predictors) == self._name)
        return next(named, next(iter(study.ranking)))

    def show(self, key: Key) -> None:
        self._name = factor_name(key, self.model.predictors)
        self.changed.emit()

    def turn(self, by: int) -> None:
        if study := self.study:
            keys = list(study.ranking)
            self.show(keys[(keys.index(self.key(study)) + by) % len(keys)])

    def _change(
        self, title: str, change: Callable[[Factors, Progress], FittedLinear], lane: Lane
    ) -> None:
        model, study = self.model, self.study
        if study is None:
            return

        ahead = self.ahead(study)

        def work(_: Project, progress: Progress) -> FittedLinear:
            ahead(fitted := change(study, progress))
            return fitted

        def land(project: Project, fitted: FittedLinear) -> Project:
            return edits.set_hand_made(project, project.current(model).name, fitted)

        self._landing = self.state.submit(
            Change(
                title,
                work,
                land,
                standing(model),
                lane=lane,
                then=lambda _: self.changed.emit(),
            )
        )

    def apply(self, edit: Edit) -> None:
        """It has the reason of the factor's last edit, until the user gives another."""
        fitted = linear(self.model)
        reasons = [each.reason for each in fitted.edits if each.columns == edit.columns]
        edit = replace(edit, reason=reasons[-1] if reasons else "")
        title = f"Edit {edit.subject}" if edit.groupings else "Refit the rest"
        lane = Lane.QUICK if edit.groupings else Lane.LONG
        self._change(
            title, lambda study, progress: editing.applied(study, fitted, edit, progress), lane
        )

    def refit_the_rest(self) -> None:
        self.apply(Edit(what="Refitted around the fixed factors"))

    def keep_only(self, title: str, kept: Sequence[Edit]) -> None:
        self._change(
            title, lambda study, progress: editing.replayed(study, kept, progress), Lane.LONG
        )

    def give_reason(self, places: Sequence[int], reason: str) -> None:
        name, fitted = self.model.name, self.model.fitted
        if isinstance(fitted, FittedEdited):
            history = (
                replace(x, reason=reason.strip()) if at in places else x
                for at, x in enumerate(fitted.edits)
            )
            if (new := replace(fitted, history=tuple(history))).edits != fitted.edits:
                self.state.edit("Give a reason", lambda now: edits.set_labels(now, name, new))


class FactorView(View):
    """It draws only while the selected model has factors, and its rows are ready."""

    def __init__(self, editor: Editor) -> None:
        super().__init__(editor.bench)
        self.editor = editor
        editor.changed.connect(self.redraw)

    def refresh(self) -> None:
        if (study := self.editor.study) and study.ranking:
            self.show_factors(study, self.editor.model)

    def show_factors(self, study: Factors, model: Model) -> None:
        raise NotImplementedError

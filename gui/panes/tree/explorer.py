"""What the tree's views share: the selected node, the traced case, and the actions on the tree."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from PySide6.QtCore import QObject, Signal

from analysis.core.progress import Progress
from analysis.families.ensembles.forest import FittedForest
from analysis.families.ensembles.member_views import member_narrator
from analysis.families.ensembles.tree_ensemble import TreeEnsemble
from analysis.families.tree import by_hand, stability
from analysis.families.tree.chance import beyond_chance
from analysis.families.tree.fitted import FittedTree
from analysis.families.tree.narration import Narrator
from analysis.families.tree.study import TreeStudy, study_tree
from analysis.models.protocol import Model
from analysis.project import edits
from analysis.project.project import Project
from analysis.tree.cross_validation import CrossValidation
from analysis.tree.profile import Division
from gui.changes import Change
from gui.jobs import Lane
from gui.results import Slot
from gui.widgets.view import View
from gui.workbench import Workbench, slot_for, standing

HandEdit = Callable[[TreeStudy, FittedTree, int, Progress], FittedTree]
RESAMPLING, REPEATING = "Resampling", "Repeating the cross-validation"


class Explorer(QObject):
    """Nodes are remembered by their number, which pruning and edits elsewhere do not change."""

    changed = Signal()

    def __init__(self, bench: Workbench, parent: QObject) -> None:
        super().__init__(parent)
        self.bench, self.state = bench, bench.state
        self.number: int | None = None
        self.folded: frozenset[int] = frozenset()
        self.case: dict[str, float] | None = None  # encoded values by predictor; NaN if missing
        self.case_row: int | None = None  # None if it was typed
        self._narrator: Narrator | None = None
        self._told: tuple[Model, int] | None = None

    @property
    def has_tree(self) -> bool:
        model = self.bench.model
        return model is not None and isinstance(model.fitted, FittedTree | TreeEnsemble)

    @property
    def ensemble(self) -> TreeEnsemble | None:
        """If the tree on show is a member of one, which can be looked at but not changed."""
        model = self.bench.model
        return model.fitted if model and isinstance(model.fitted, TreeEnsemble) else None

    @property
    def has_rows(self) -> bool:
        """A boosted member is grown on residuals or weights that are not kept."""
        is_kept = self.ensemble is None or isinstance(self.ensemble, FittedForest)
        return is_kept and self.model.source is not None

    @property
    def narrator(self) -> Narrator:
        model = self.bench.model
        assert model is not None
        last, told = self._narrator, (model, self.bench.member)
        if last is None or told != self._told:
            if last and (self.ensemble or last.model.predictors is not model.predictors):
                self.number, self.folded = None, frozenset()
            if last and last.model.predictors is not model.predictors:  # another fit altogether
                self.case = None
            last = member_narrator(*told) if self.ensemble else Narrator(model)
            self._narrator, self._told = last, told
        return last

    @property
    def model(self) -> Model:
        return self.narrator.model

    @property
    def fitted(self) -> FittedTree:
        return self.narrator.fitted

    @property
    def study(self) -> TreeStudy | None:
        """None while the rows are being sent down the tree."""
        model = self.model
        if self.ensemble and self.has_rows:
            return self.bench.derived(
                "member", None, self.fitted, lambda _: study_tree(model, model.data)
            )
        scored = self.bench.scored(model) if self.has_rows else None
        if scored is None:
            return None
        return self.bench.derived(
            "study", model, self.fitted.grown, lambda _: study_tree(model, model.data, scored)
        )

    @property
    def node(self) -> int:
        """The selected node in the grown tree's arrays. With no selection, the root."""
        fitted = self.fitted
        return int(fitted.home[fitted.grown.tree.find(self.number or 1)])

    def select(self, node: int | None) -> None:
        tree = self.fitted.grown.tree
        self.number = None if node is None else tree.number(node)
        if node is not None:
            self.folded -= {tree.number(above) for above in tree.lineage(node)[:-1]}
        self.changed.emit()

    def toggle_fold(self, node: int) -> None:
        if not self.fitted.is_leaf[node]:
            self.folded ^= {self.fitted.grown.tree.number(node)}
        self.select(node)

    def unfold_all(self) -> None:
        self.folded = frozenset()
        self.changed.emit()

    def unusual_leaves(self) -> frozenset[int]:
        """Those whose held-out rows differ from their training rows by more than chance."""
        study, fitted = self.study, self.fitted
        leaves = fitted.nodes[fitted.is_leaf[fitted.nodes]]
        return frozenset(leaves[beyond_chance(study.chance[leaves])].tolist() if study else ())

    def follow(self, case: dict[str, float] | None, row: int | None = None) -> None:
        self.case, self.case_row = case, row
        self.changed.emit()

    def follow_row(self, row: int) -> None:
        if study := self.study:
            values = zip(
                [p.name for p in study.predictors], study.values[:, row].tolist(), strict=True
            )
            self.follow(dict(values), row)

    def path(self) -> list[tuple[int, int, str]]:
        narrator = self.narrator
        if self.case is None:
            return []
        return narrator.path(
            np.array([self.case.get(each.name, np.nan) for each in self.model.predictors])
        )

    def prune_to(self, step: int, gesture: object = None) -> None:
        name, fitted = self.model.name, self.fitted
        if step != fitted.step and 0 <= step < len(fitted.grown.sequence):
            self.state.edit(
                "Prune", lambda p: edits.set_fitted(p, name, fitted.pruned_to(step)), gesture
            )

    def _edit_by_hand(self, title: str, change: HandEdit, node: int | None = None) -> None:
        model, fitted, known = self.model, self.fitted, self.study
        at = self.node if node is None else node

        def work(_: Project, progress: Progress) -> FittedTree:
            return change(known or study_tree(model, model.data), fitted, at, progress)

        def land(project: Project, edited: FittedTree) -> Project:
            self.number = fitted.grown.tree.number(at)
            self.folded -= {self.number}
            return edits.set_hand_made(project, project.current(model).name, edited)

        self.state.submit(Change(title, work, land, standing(model), lane=Lane.QUICK))

    def prune_here(self) -> None:
        self._edit_by_hand(
            "Prune here", lambda _s, fitted, node, _p: by_hand.prune_here(fitted, node)
        )

    def start_bare(self) -> None:
        self._edit_by_hand(
            "Start from a bare root", lambda _s, fitted, *_: by_hand.prune_here(fitted, 0), 0
        )

    def split_on_best(self) -> None:
        self._edit_by_hand("Split on the best variable", by_hand.split_on_best)

    def grow_the_rest(self) -> None:
        self._edit_by_hand("Grow the rest", by_hand.grow_the_rest)

    def split(self, division: Division) -> None:
        def change(
            study: TreeStudy, fitted: FittedTree, node: int, progress: Progress
        ) -> FittedTree:
            return by_hand.split_by_hand(study, fitted, node, division, progress)

        self._edit_by_hand("Split by hand", change)

    def _slot(self, what: str) -> Slot:
        return slot_for((what, self.fitted.grown), self.bench.model)

    def _check(self, what: str, work: Callable[[Progress], object]) -> None:
        """Unlike most results, these are worked out only when the user asks."""
        results, slot = self.state.results, self._slot(what)
        results.drop(slot)
        results.ask(slot, None, partial(self.state.run, what, work, lane=Lane.LONG))

    def _found(self, what: str) -> Any:
        job = self.state.results.known(self._slot(what), None)
        return job and job.value

    @property
    def resampled(self) -> dict[int, stability.SplitStability]:
        return self._found(RESAMPLING) or {}

    @property
    def repeats(self) -> list[CrossValidation]:
        return self._found(REPEATING) or []

    def resample(self) -> None:
        model, fitted, known = self.model, self.fitted, self.study

        def work(progress: Progress) -> object:
            study = known or study_tree(model, model.data)
            return stability.resample_splits(study, fitted, model.partition.seed, progress)

        self._check(RESAMPLING, work)

    def repeat_folds(self) -> None:
        model = self.model
        self._check(
            REPEATING,
            lambda progress: stability.repeat_cross_validation(model, model.data, progress),
        )


class TreeView(View):
    """A view of the selected model, which draws only while that is a tree."""

    shows_members = True

    def __init__(self, explorer: Explorer) -> None:
        super().__init__(explorer.bench)
        self.explorer = explorer
        explorer.changed.connect(self.redraw)

    def refresh(self) -> None:
        if self.explorer.has_tree and (self.shows_members or not self.explorer.ensemble):
            self.show_tree()

    def show_tree(self) -> None:
        raise NotImplementedError

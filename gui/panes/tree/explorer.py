"""What the tree's views share: the selected node, the traced case, and the actions on the tree."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from PySide6.QtCore import QObject, Signal

from analysis.core.progress import Progress
from analysis.data.table import Kind, Table
from analysis.evaluate.assessment import scoring_key
from analysis.families.ensembles.forest import FittedForest
from analysis.families.ensembles.member_views import member_narrator
from analysis.families.ensembles.tree_ensemble import TreeEnsemble
from analysis.families.tree import by_hand, stability
from analysis.families.tree.chance import beyond_chance
from analysis.families.tree.fitted import FittedTree
from analysis.families.tree.gains import OtherColumn
from analysis.families.tree.narration import Narrator
from analysis.families.tree.study import TreeStudy, study_tree
from analysis.families.tree.surrogate import LEAVES, Surrogate, explain_as_tree
from analysis.models.protocol import Model
from analysis.prepare.partition import Part
from analysis.project import edits
from analysis.project.project import Project
from analysis.tree.cross_validation import CrossValidation
from analysis.tree.profile import Division
from gui.changes import Change
from gui.jobs import Job, Lane
from gui.plots.tree.cards import USUAL_DETAILS
from gui.plots.tree.pages import SLIDE
from gui.results import Slot
from gui.widgets.view import View
from gui.workbench import Workbench, slot_for, standing

HandEdit = Callable[[TreeStudy, FittedTree, int, Progress], FittedTree]
RESAMPLING, REPEATING = "Resampling", "Repeating the cross-validation"
MOST_REMEMBERED = 30


def _is_under(number: int, top: int) -> bool:
    return number >> max(number.bit_length() - top.bit_length(), 0) == top


class Explorer(QObject):
    """Nodes are remembered by their number, which pruning and edits elsewhere do not change."""

    changed = Signal()
    naming_wanted = Signal()

    def __init__(self, bench: Workbench, parent: QObject) -> None:
        super().__init__(parent)
        self.bench, self.state = bench, bench.state
        self.number: int | None = None
        self.folded: frozenset[int] = frozenset()  # by the user, and not for want of room
        self.opened: tuple[int, ...] = ()  # by the user, the latest first
        self.spread: frozenset[int] = frozenset()  # open down to their leaves
        self.case: dict[str, float] | None = None  # encoded values by predictor; NaN if missing
        self.case_row: int | None = None  # None if it was typed
        self.details = USUAL_DETAILS
        self.other_column: tuple[str, bool] | None = None  # its name, and whether to total it
        self.paper = SLIDE
        self.surrogate_leaves = LEAVES
        self._narrator: Narrator | None = None
        self._told: tuple[object, ...] = ()

    @property
    def explaining(self) -> Job | None:
        """Fits a tree to the selected model's predictions, if the user has asked for that."""
        model = self.bench.model
        if model is None or self.bench.explained is not scoring_key(model):
            return None
        key, work = (
            (model.fitted, model.event, model.cutoff, model.name),
            partial(explain_as_tree, model),
        )
        return self.bench.job("as a tree", model, key, work, f"Explaining {model.name}", Lane.LONG)

    @property
    def surrogate(self) -> Surrogate | None:
        return job.value if (job := self.explaining) else None

    @property
    def has_tree(self) -> bool:
        if job := self.explaining:
            return job.ready
        return self.is_own or self.ensemble is not None

    @property
    def is_own(self) -> bool:
        """Whether the tree is the selected model itself. Any other can only be looked at."""
        model = self.bench.model
        return model is not None and isinstance(model.fitted, FittedTree)

    @property
    def ensemble(self) -> TreeEnsemble | None:
        """If the tree on show is a member of one."""
        model = self.bench.model
        if model and isinstance(model.fitted, TreeEnsemble) and not self.explaining:
            return model.fitted
        return None

    @property
    def has_rows(self) -> bool:
        """A boosted member is grown on residuals or weights that are not kept."""
        is_kept = self.ensemble is None or isinstance(self.ensemble, FittedForest)
        return is_kept and self.model.source is not None

    @property
    def _plain_narrator(self) -> Narrator:
        model, surrogate = self.bench.model, self.surrogate
        assert model is not None
        last, told = self._narrator, (model, self.bench.member, surrogate, self.surrogate_leaves)
        if last is None or told != self._told:
            new = Narrator(model)
            if surrogate:
                new = surrogate.narrator(self.surrogate_leaves)
            elif self.ensemble:
                new = member_narrator(model, self.bench.member)
            is_other_fit = last and last.model.predictors is not new.model.predictors
            if is_other_fit or self.ensemble:
                self.number, self.folded, self.opened, self.spread = (
                    None,
                    frozenset(),
                    (),
                    frozenset(),
                )
            if is_other_fit:
                self.case = None
            self._narrator, self._told, last = new, told, new
        return last

    @property
    def narrator(self) -> Narrator:
        narrator, study = self._plain_narrator, self.study
        if study and narrator.reading is not study.reading:
            self._narrator = narrator = replace(narrator, reading=study.reading)
        return narrator

    @property
    def model(self) -> Model:
        return self._plain_narrator.model

    @property
    def fitted(self) -> FittedTree:
        return self._plain_narrator.fitted

    @property
    def study(self) -> TreeStudy | None:
        """None while the rows are being sent down the tree."""
        model = self.model
        if surrogate := self.surrogate:
            return surrogate.study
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
        return self.fitted.find(self.number or 1)

    @property
    def selected(self) -> int | None:
        return self.node if self.number else None

    def select(self, node: int | None) -> None:
        """Of several branches that are folded into one card, the first."""
        tree = self.fitted.grown.tree
        node = tree.branches(node)[0] if node and tree.is_link[node] else node
        self.number = None if node is None else tree.number(node)
        if node is not None:
            self.folded -= {tree.number(above) for above in tree.lineage(node)[:-1]}
        self.changed.emit()

    def keep_open(self, number: int) -> None:
        self.folded -= {number}
        self.opened = tuple(dict.fromkeys((number, *self.opened)))[:MOST_REMEMBERED]

    def open(self, node: int, wholly: bool = False) -> None:
        number = self.fitted.grown.tree.number(node)
        self.keep_open(number)
        if wholly:
            self.spread |= {number}
            self.folded = frozenset(each for each in self.folded if not _is_under(each, number))
        self.select(node)

    def fold(self, node: int) -> None:
        number = self.fitted.grown.tree.number(node)
        self.folded |= {number}
        self.opened = tuple(each for each in self.opened if not _is_under(each, number))
        self.spread = frozenset(each for each in self.spread if not _is_under(each, number))
        self.select(node)

    def splits_numbered(self, numbers: Iterable[int]) -> list[int]:
        """Those of the nodes that this pruning has, and splits."""
        fitted, tree = self.fitted, self.fitted.grown.tree
        nodes = (node for number in numbers if tree.number(node := tree.find(number)) == number)
        return [node for node in nodes if not fitted.is_leaf[node]]

    def overview(self) -> None:
        self.folded, self.opened, self.spread = frozenset(), (), frozenset()
        self.select(None)

    def choose(self, **choices: object) -> None:
        """Of what the views show, by the attributes' names."""
        for name, value in choices.items():
            setattr(self, name, value)
        self.changed.emit()

    @property
    def table(self) -> Table:
        """The columns to show beside the tree's rows."""
        assert self.bench.model is not None
        return self.bench.project.table_of(self.bench.model)

    @property
    def other(self) -> OtherColumn | None:
        name, is_total = self.other_column or ("", False)
        is_there = name in self.table and self.table[name].kind is Kind.NUMBER
        return OtherColumn(self.table[name], is_total) if is_there else None

    def other_figures(self) -> tuple[str, np.ndarray] | None:
        """Its title, and its figure in each node's training rows."""
        other, study = self.other, self.study
        if other is None or study is None:
            return None

        def work(_: Progress) -> tuple[str, np.ndarray]:
            return other.title, other.per_node(study.tree, study.scored[Part.TRAIN])

        return self.bench.derived("other column", None, (study, other), work)

    def label(self, nodes: Iterable[int], gesture: object = None, **texts: Any) -> None:
        name, fitted = self.model.name, self.fitted
        labelled = fitted.labelled(*(replace(fitted.own_label(node), **texts) for node in nodes))
        if set(labelled.labels) != set(fitted.labels):
            self.state.edit("Name a node", lambda p: edits.set_labels(p, name, labelled), gesture)

    def unusual_leaves(self) -> frozenset[int]:
        """Those whose held-out rows differ from their training rows by more than chance."""
        study, leaves = self.study, self.fitted.leaves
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
            self.keep_open(self.number)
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

    shows_any_tree = True

    def __init__(self, explorer: Explorer) -> None:
        super().__init__(explorer.bench)
        self.explorer = explorer
        explorer.changed.connect(self.redraw)

    def refresh(self) -> None:
        if self.explorer.has_tree and (self.shows_any_tree or self.explorer.is_own):
            self.show_tree()

    def show_tree(self) -> None:
        raise NotImplementedError

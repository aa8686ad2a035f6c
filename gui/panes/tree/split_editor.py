"""Splitting the selected node by hand."""

from dataclasses import replace

import numpy as np

from analysis.core.errors import InputError
from analysis.core.wording import percent, rounded
from analysis.families.tree.by_hand import Candidate, candidates, division_of, node_profile
from analysis.models.protocol import correct
from analysis.tree.profile import Division, Profile
from analysis.tree.rules import Condition, cut_text
from gui import theme
from gui.panes.tree.explorer import Explorer, TreeView
from gui.plots.splits import DistributionPlot, GainPlot
from gui.widgets.basic import STRETCH, button, column, label, line_edit, panel, row, scrolling, tool
from gui.widgets.grid import Grid, numbers, texts, whole
from gui.widgets.typed_values import read_value


class SplitEditor(TreeView):
    """Works on a draft of a split. The tree changes only when that is applied."""

    shows_members = False

    def __init__(self, explorer: Explorer) -> None:
        super().__init__(explorer)
        self._candidates: list[Candidate] = []
        self.draft: Division | None = None
        self._profile: Profile | None = None
        self._kept_cuts: tuple[float, ...] = ()
        self._title = label(look="heading")
        self.prune = tool("Prune here", explorer.prune_here, "Make this node a leaf")
        self.best = tool(
            "Best split", explorer.split_on_best, "Split this node once, on the best variable"
        )
        self.grow = tool(
            "Grow the rest", explorer.grow_the_rest, "Grow the leaves under this node automatically"
        )
        self.bare = tool("Bare root", explorer.start_bare, "Start a tree by hand from nothing")
        self.ranked = Grid(self.state, "Variables by gain", stretch=0)
        self.ranked.row_chosen.connect(lambda at: self._start_draft(self._candidates[at].division))
        self.distribution, self.gain = (
            DistributionPlot(self.state, draggable=True),
            GainPlot(self.state),
        )
        for plot in (self.distribution, self.gain):
            plot.setFixedHeight(108)
            plot.dragged.connect(self._drag)
            plot.stepped.connect(self._step)
        self.cut = line_edit("Cut", "The value at which the rows are parted.")
        self.cut.editingFinished.connect(self._cut_typed)
        self._cut_row = panel(row(label("Drag the cut, or type it"), self.cut))
        self._by_cut = panel(column(self.distribution, self.gain, self._cut_row))
        self._by_cut.layout().setSpacing(2)  # type: ignore[union-attr]
        self.levels = Grid(self.state, "Levels", stretch=0)
        self.levels.setSelectionMode(Grid.SelectionMode.ExtendedSelection)
        self.levels.doubleClicked.connect(lambda: self._move_levels(None))
        self.to_left = tool(
            "← Left", lambda: self._move_levels(True), "Move the selected levels left"
        )
        self.to_right = tool(
            "Right →", lambda: self._move_levels(False), "Move the selected levels right"
        )
        self._by_level = panel(
            column(
                self.levels,
                row(label("Move levels", "muted"), STRETCH, self.to_left, self.to_right),
            )
        )
        self.summary = label(wrap=True)
        self.apply = button("Split", self._apply, "Replaces whatever is below this node", "primary")
        actions = row(self.prune, self.best, self.grow, STRETCH)
        actions.setSpacing(4)
        page = scrolling(column(self.ranked, self._by_cut, self._by_level, STRETCH))
        footer = row((self.summary, 1), self.apply)
        self.setLayout(
            column(
                row(self._title, STRETCH, self.bare), actions, (page, 1), footer, margin=theme.GAP
            )
        )

    def _start_draft(self, division: Division | None) -> None:
        self.draft = division
        self._kept_cuts = () if division is None or np.isnan(division.cut) else (division.cut,)
        self.refresh()

    def _revise(self, **changes: object) -> None:
        if self.draft:
            self.draft = replace(self.draft, **changes)  # type: ignore[arg-type]
            self.refresh()

    def _drag(self, x: float, _y: float) -> None:
        if self._profile:
            self._revise(cut=float(self._profile.cuts[np.abs(self._profile.cuts - x).argmin()]))

    def _step(self, by: int) -> None:
        if self._profile and self.draft:
            cuts = self._profile.cuts
            self._revise(
                cut=float(
                    cuts[np.clip(np.abs(cuts - self.draft.cut).argmin() + by, 0, len(cuts) - 1)]
                )
            )

    def _cut_typed(self) -> None:
        if self.draft and self.cut.isModified():
            self.cut.setModified(False)
            try:
                cut = read_value(self.cut.text(), self.explorer.model.predictors[self.draft.column])
            except InputError as error:
                self.summary.setText(str(error))
            else:
                self._start_draft(self.draft if np.isnan(cut) else replace(self.draft, cut=cut))

    def _move_levels(self, to_left: bool | None) -> None:
        """None swaps the sides of the selected levels."""
        if self._profile and self.draft:
            left, rows = self._profile.goes_left(self.draft), self.levels.chosen_rows()
            left[rows] = ~left[rows] if to_left is None else to_left
            codes = self._profile.low.astype(int)
            self._revise(left=tuple(codes[left].tolist()), right=tuple(codes[~left].tolist()))

    def _apply(self) -> None:
        if self.draft:
            self.explorer.split(self.draft)

    def _condition(self, division: Division) -> Condition:
        return Condition.left_of(
            self.explorer.model.predictors[division.column], division.cut, division.left
        )

    def _show_ranking(self, found: list[Candidate]) -> None:
        self._candidates, fitted, node = found, self.explorer.fitted, self.explorer.node
        conditions = [self._condition(each.division) for each in found]
        goes_left = texts(
            "Best split of each variable",
            [each.text(4) for each in conditions],
            tips=lambda at: conditions[at].text(300),
        )
        self.ranked.fill([goes_left, numbers("Gain", [each.gain for each in found])], len(found))
        self.ranked.fit_height(5)
        self.ranked.setVisible(bool(found))
        tree = fitted.grown.tree
        current = None if fitted.is_leaf[node] else division_of(tree, tree.split(node))
        self._start_draft(current or (found[0].division if found else None))

    def _show_levels(self, profile: Profile, draft: Division) -> None:
        narrator, left = self.explorer.narrator, profile.goes_left(draft)
        levels = narrator.model.predictors[draft.column].levels
        observed = correct(
            profile.objective.observed(profile.totals), narrator.fitted.grown.correction
        )
        title = narrator.measure_at(self.explorer.node)
        if observed.ndim == 2:
            observed = observed[:, narrator.focus[self.explorer.node]]
        accent = theme.colors().accent
        sides = ["left" if each else "right" for each in left]
        fields = [
            texts("Level", [levels[int(each)] for each in profile.low], keys=-profile.low),
            texts(
                "Side", sides, keys=left.astype(int), color=lambda at: accent if left[at] else None
            ),
            numbers("Rows", profile.rows, whole),
            numbers(title, observed, narrator.scalar_text),
        ]
        self.levels.fill(fields, len(sides))
        self.levels.fit_height(7)

    def _show_draft(self, profile: Profile, draft: Division) -> None:
        model = self.explorer.model
        predictor, event = (
            model.predictors[draft.column],
            model.event if model.outcome.binary else None,
        )
        if predictor.splits_by_subset:
            self._show_levels(profile, draft)
        elif self.is_new("plots", profile, event):
            self.distribution.show_profile(profile, predictor, draft, event)
            self.gain.show_profile(profile, predictor, draft)
        if not predictor.splits_by_subset:
            self.distribution.show_cut(draft)
            self.gain.show_cut(draft)
            self._cut_row.setVisible(not predictor.ordered)
            self.cut.setText(cut_text(predictor, draft.cut))
        (left, right), gain = profile.rows_of(draft), profile.gain_of(draft)
        best = self._candidates[0].gain if self._candidates else 0
        versus = f", {percent(gain / best, 0)} of the best" if best else ""
        self.summary.setText(
            f"{self._condition(draft).text(3)}\n{left:,} left, {right:,} right. Gain "
            f"{rounded(gain)}{versus}."
        )
        self.apply.setEnabled(left > 0 and right > 0)

    def show_tree(self) -> None:
        explorer, study, node = self.explorer, self.explorer.study, self.explorer.node
        is_leaf = bool(explorer.fitted.is_leaf[node])
        self._title.setText(
            f"{'Leaf' if is_leaf else 'Node'} {explorer.fitted.grown.tree.number(node)}"
        )
        self.prune.setEnabled(not is_leaf)
        found = study and self.bench.derived(
            "candidates", None, (study, node), lambda progress: candidates(study, node, progress)
        )
        if self.is_new("ranking", study, node, is_leaf, found is None):
            self.draft = None
            self._show_ranking(found or [])
            return
        draft, cuts, self._profile = self.draft, list(self._kept_cuts), None
        if study and draft:
            key = (study, node, draft.column, self._kept_cuts)
            self._profile = self.bench.derived(
                "profile", None, key, lambda _: node_profile(study, node, draft.column, cuts)
            )
            self.ranked.choose(
                next(
                    (
                        at
                        for at, c in enumerate(self._candidates)
                        if c.division.column == draft.column
                    ),
                    None,
                )
            )
        by_level = bool(draft and explorer.model.predictors[draft.column].splits_by_subset)
        self._by_level.setVisible(by_level and self._profile is not None)
        self._by_cut.setVisible(not by_level and self._profile is not None)
        if self._profile and draft:
            self._show_draft(self._profile, draft)
        else:
            least = explorer.fitted.grown.limits.minbucket
            none = (
                f"No split improves this node while leaving {least:,} rows (minbucket) on each "
                "side."
            )
            self.summary.setText(none if found == [] and draft is None else "Working…")
            self.apply.setEnabled(False)

"""Splitting the selected node by hand."""

import math
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QMenu

from analysis.core.errors import InputError
from analysis.core.wording import counted, listed, percent, rounded, shortened
from analysis.data.table import Kind
from analysis.families.tree.by_hand import Candidate, candidates, node_profile
from analysis.families.tree.chaid import is_chaid
from analysis.tree.many_way import division_at
from analysis.tree.profile import Division, Profile
from analysis.tree.rules import conditions_of, cut_text
from gui import theme
from gui.panes.tree.explorer import Explorer, TreeView
from gui.panes.tree.level_groups import LevelGroups
from gui.plots.plot import Plot
from gui.plots.splits import DistributionPlot, GainPlot
from gui.widgets.basic import (
    STRETCH,
    Picker,
    button,
    column,
    label,
    line_edit,
    menu_tool,
    panel,
    row,
    scrolling,
    tool,
)
from gui.widgets.grid import Grid, numbers, texts, whole
from gui.widgets.typed_values import read_values


class SplitEditor(TreeView):
    """Works on a draft of a split. The tree changes only when that is applied."""

    shows_any_tree = False

    def __init__(self, explorer: Explorer) -> None:
        super().__init__(explorer)
        self._candidates: list[Candidate] = []
        self.draft: Division | None = None
        self._profile: Profile | None = None
        self._kept_cuts: tuple[float, ...] = ()
        self._held = 0  # of the cuts, the one that was moved last
        self._gesture: object = None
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
        self.ranked.setWordWrap(True)
        self.ranked.row_chosen.connect(lambda at: self._start_draft(self._candidates[at].division))
        self.distribution, self.gain = (
            DistributionPlot(self.state, draggable=True),
            GainPlot(self.state),
        )
        for plot in (self.distribution, self.gain):
            plot.setFixedHeight(108)
            plot.dragged.connect(partial(self._drag, plot))
            plot.stepped.connect(self._step)
        self.cuts = line_edit(
            "Cuts", "The values at which the rows are parted, such as 12; 24; 48."
        )
        self.cuts.editingFinished.connect(self._cuts_typed)
        self._more = tool("+ Cut", self._add_cut, "Add the cut that gains most")
        self._fewer = tool("− Cut", self._remove_cut, "Remove the cut that you moved last")
        cut_row = row((self.cuts, 1), self._more, self._fewer, gap=2)
        self._by_cut = panel(column(self.distribution, self.gain, cut_row))
        self._by_cut.layout().setSpacing(2)  # type: ignore[union-attr]
        self.levels = LevelGroups()
        # Queued, since the list is filled anew, which must wait until the drag has ended.
        self.levels.moved.connect(self._move_levels, Qt.ConnectionType.QueuedConnection)
        move = menu_tool("Move to", self._add_branches, "Move the selected levels")
        apart = tool("One each", self._one_each, "Give every level a branch of its own")
        self._by_level = panel(column((self.levels, 1), row(move, apart, STRETCH)))
        self.missing = Picker(
            "Missing values",
            lambda to: self._revise(missing=to),
            12,
            "Where rows without a value go.",
        )
        self._missing_row = panel(row(label("Missing"), (self.missing, 1)))
        self.summary = label(wrap=True)
        self.apply = button("Split", self._apply, "Replaces whatever is below this node", "primary")
        actions = row(self.prune, self.best, self.grow, STRETCH, gap=4)
        page = scrolling(
            column(self.ranked, self._by_cut, (self._by_level, 100), self._missing_row, STRETCH)
        )
        footer = row((self.summary, 1), self.apply)
        self.setLayout(
            column(
                row(self._title, STRETCH, self.bare), actions, (page, 1), footer, margin=theme.GAP
            )
        )

    def _start_draft(self, division: Division | None) -> None:
        self.draft = division
        self._kept_cuts, self._held = division.cuts if division else (), 0
        self.refresh()

    def _revise(self, **changes: Any) -> None:
        if self.draft:
            self.draft = replace(self.draft, **changes)
            self.refresh()

    def _regroup(self, new: Division) -> None:
        """Missing values keep a branch of their own, or else theirs while it is there."""
        assert self.draft is not None
        missing = self.draft.missing
        if missing is not None and (missing == self.draft.ways or missing >= new.ways):
            missing = new.ways if missing == self.draft.ways else None
        self.draft = replace(new, missing=missing)
        self.refresh()

    def _offered_cuts(self, profile: Profile) -> np.ndarray:
        is_number = self.explorer.model.predictors[profile.column].kind is Kind.NUMBER
        return profile.short_cuts if is_number else profile.cuts

    def _put_cut(self, cut: float, replaces: bool) -> None:
        assert self.draft is not None
        others = [x for at, x in enumerate(self.draft.cuts) if not (replaces and at == self._held)]
        if cut not in others:
            new = Division.at(self.draft.column, [*others, cut])
            self._held = new.cuts.index(cut)
            self._regroup(new)

    def _drag(self, plot: Plot, x: float, _y: float) -> None:
        if self._profile and self.draft and len(cuts := self._offered_cuts(self._profile)):
            if plot.gesture is not self._gesture and self.draft.cuts:  # a drag takes the nearest
                self._held = int(np.abs(np.subtract(self.draft.cuts, x)).argmin())
            self._gesture = plot.gesture
            self._put_cut(float(cuts[np.abs(cuts - x).argmin()]), replaces=True)

    def _step(self, by: int) -> None:
        if self._profile and self.draft and self.draft.cuts and len(self._profile.cuts):
            cuts = self._offered_cuts(self._profile)
            now = np.searchsorted(self._profile.low, self.draft.cuts[self._held]) - 1
            self._put_cut(float(cuts[np.clip(now + by, 0, len(cuts) - 1)]), replaces=True)

    def _next_cut(self) -> int | None:
        least = self.explorer.fitted.grown.limits.minbucket
        return self._profile.next_cut(self.draft, least) if self._profile and self.draft else None

    def _add_cut(self) -> None:
        if self._profile and (at := self._next_cut()) is not None:
            self._put_cut(float(self._offered_cuts(self._profile)[at]), replaces=False)

    def _remove_cut(self) -> None:
        if self.draft:
            kept = [cut for at, cut in enumerate(self.draft.cuts) if at != self._held]
            self._held = max(len(kept) - 1, 0)
            self._regroup(Division.at(self.draft.column, kept))

    def _cuts_typed(self) -> None:
        if self.draft and self.cuts.isModified():
            self.cuts.setModified(False)
            try:
                cuts = read_values(
                    self.cuts.text(), self.explorer.model.predictors[self.draft.column]
                )
            except InputError as error:
                self.summary.setText(str(error))
                self.apply.setEnabled(False)
            else:
                new = Division.at(self.draft.column, cuts)
                self._kept_cuts, self._held = new.cuts, 0
                self._regroup(new)

    def _groups(self) -> list[tuple[int, ...]]:
        """With every level of the node, also those that the draft leaves to the majority."""
        assert self._profile is not None and self.draft is not None
        codes = self._profile.low.astype(int)
        branch = np.maximum(self.draft.branch_of(self._profile.low), 0)
        return [tuple(codes[branch == at].tolist()) for at in range(self.draft.ways)]

    def _move_levels(self, levels: list[int], branch: int) -> None:
        if self._profile and self.draft:
            groups = [set(each) - set(levels) for each in (*self._groups(), ())]
            groups[min(branch, len(groups) - 1)] |= set(levels)
            self._regroup(Division.into(self.draft.column, filter(None, groups)))

    def _add_branches(self, menu: QMenu) -> None:
        ways, chosen = self.draft.ways if self.draft else 0, self.levels.chosen
        for at in range(ways + 1):
            title = f"Branch {at + 1}" if at < ways else "A new branch"
            menu.addAction(title, partial(self._move_levels, chosen, at)).setEnabled(bool(chosen))

    def _one_each(self) -> None:
        if self._profile and self.draft:
            self._regroup(Division.into(self.draft.column, self._profile.low[:, None]))

    def _apply(self) -> None:
        if self.draft:
            self.explorer.split(self.draft)

    def _wording(self, division: Division, most_levels: int) -> str:
        """Of two branches the first, and of more their number."""
        predictor = self.explorer.model.predictors[division.column]
        if division.branch_count == 2:
            return conditions_of(predictor, division)[0].text(most_levels)
        return f"{predictor.name}, {counted(division.branch_count, 'way')}"

    def _show_ranking(self, found: list[Candidate]) -> None:
        self._candidates, fitted, node = found, self.explorer.fitted, self.explorer.node
        model, divisions = self.explorer.model, [each.division for each in found]
        wordings = texts(
            "Each variable's best",
            [self._wording(each, 4) for each in divisions],
            tips=lambda at: self._wording(divisions[at], 300),
        )
        score = "Gain" if not is_chaid(model) else "χ²" if model.outcome.classes else "F"
        gains = numbers(
            score, [x.gain for x in found], lambda x: rounded(x) if x < 1e7 else f"{x:.3g}"
        )
        self.ranked.fill([wordings, gains], len(found))
        self.ranked.fit_height(4)
        self.ranked.setVisible(bool(found))
        current = None if fitted.is_leaf[node] else division_at(fitted.grown.tree, node)
        self._start_draft(current or (divisions[0] if found else None))

    def _show_levels(self, profile: Profile, draft: Division) -> None:
        narrator, node = self.explorer.narrator, self.explorer.node
        levels, figures = (
            narrator.model.predictors[draft.column].levels,
            narrator.of_totals(profile.totals, node),
        )
        cells = {
            int(profile.low[at]): (
                levels[int(profile.low[at])],
                whole(profile.rows[at]),
                narrator.scalar_text(figures[at]),
            )
            for at in np.argsort(figures, kind="stable")
        }
        self.levels.fill(narrator.measure_at(node), self._groups(), cells)

    def _show_cuts(self, profile: Profile, draft: Division) -> None:
        model = self.explorer.model
        predictor, event = (
            model.predictors[draft.column],
            model.event if model.outcome.binary else None,
        )
        if self.is_new("plots", profile, event):
            self.distribution.show_profile(profile, predictor, draft, event)
            self.gain.show_profile(profile, predictor, draft)
        self.distribution.show_cuts(draft)
        self.gain.show_cuts(draft)
        short = dict(zip(profile.cuts.tolist(), self._offered_cuts(profile).tolist(), strict=True))
        texts = [cut_text(predictor, short.get(cut, cut)) for cut in draft.cuts]
        if predictor.ordered:
            texts = [f"before {predictor.levels[math.ceil(cut)]}" for cut in draft.cuts]
        self.cuts.setReadOnly(predictor.ordered)
        if not self.cuts.isModified():
            self.cuts.setText("; ".join(texts))
        self._more.setEnabled(self._next_cut() is not None)
        self._fewer.setEnabled(len(draft.cuts) > (0 if profile.missing else 1))

    def _show_missing(self, profile: Profile, draft: Division) -> None:
        has_surrogates = draft.ways == 2 and self.explorer.fitted.grown.limits.surrogates
        usual = "Follow the surrogates" if has_surrogates else "With the largest branch"
        options = [(None, usual), (draft.ways, f"A branch of their own ({profile.missing:,})")]
        options += [(at, f"With branch {at + 1}") for at in range(draft.ways)]
        self.missing.offer(options, draft.missing)

    def _show_draft(self, profile: Profile, draft: Division) -> None:
        if not self.explorer.model.predictors[draft.column].splits_by_subset:
            self._show_cuts(profile, draft)
        elif self.is_new("levels", profile, draft.groups, self.explorer.narrator):
            self._show_levels(profile, draft)
        self._show_missing(profile, draft)
        rows, gain = profile.rows_of(draft), profile.gain_of(draft)
        best = (
            self._candidates[0].gain
            if self._candidates and not is_chaid(self.explorer.model)
            else 0
        )
        versus = f", {percent(gain / best, 0)} of the best" if best else ""
        sizes = listed([f"{count:,}" for count in rows], 7)
        self.summary.setText(
            f"{self._wording(draft, 3)}\n{sizes} rows. Gain {rounded(gain)}{versus}."
        )
        self.apply.setEnabled(len(rows) > 1 and min(rows) > 0)

    def show_tree(self) -> None:
        explorer, study, node = self.explorer, self.explorer.study, self.explorer.node
        is_leaf = bool(explorer.fitted.is_leaf[node])
        self._title.setText(shortened(explorer.narrator.title(node), 24))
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
        self._missing_row.setVisible(
            bool(self._profile and (self._profile.missing or (draft and draft.missing is not None)))
        )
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

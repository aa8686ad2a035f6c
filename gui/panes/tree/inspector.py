"""What the selected node means."""

from functools import partial

import numpy as np
from PySide6.QtWidgets import QLabel

from analysis.core.notices import in_words
from analysis.core.wording import counted, percent, quoted
from analysis.evaluate.decision import amount
from analysis.families.tree import arithmetic, chaid
from analysis.families.tree.by_hand import node_profile
from analysis.families.tree.stability import RESAMPLES, is_plain
from analysis.families.tree.study import training_figures
from analysis.tree.many_way import division_at
from analysis.tree.rules import cut_text
from gui import theme
from gui.panes.tree.explorer import Explorer, TreeView
from gui.plots.splits import DistributionPlot
from gui.widgets.basic import STRETCH, column, label, panel, row, scrolling, show_text, tool
from gui.widgets.grid import Field, Grid, numbers, texts, whole

MOST_CLASS_ROWS = MOST_TESTS = 8
AGREEMENT = (
    "A row that lacks the split's variable follows the first of these that it has. Agreement is "
    "the share of rows that it sends the same way as the split. Adjusted is how much of the way "
    "that goes from the majority rule ({majority}) to perfect."
)


class Inspector(TreeView):
    def __init__(self, explorer: Explorer) -> None:
        super().__init__(explorer)
        self.title, self.rule = label(look="heading", wrap=True), label(wrap=True)
        self.remarks = label(wrap=True)
        self.warning = label(look="warning", wrap=True)
        self.counts, self.rivals, self.surrogates = (
            Grid(self.state, name, stretch=0)
            for name in ("Node figures", "Rival splits", "Surrogates")
        )
        self.observed = Grid(self.state, "Branches", stretch=0)
        for grid in (self.counts, self.rivals, self.surrogates, self.observed):
            grid.setSelectionMode(Grid.SelectionMode.NoSelection)
            grid.setWordWrap(grid is not self.counts)
        self._workings = [(label(look="muted", wrap=True), label(wrap=True)) for _ in range(4)]
        self._caveat, self._agreement = (
            label(look="muted", wrap=True),
            label(look="muted", wrap=True),
        )
        self._variable = label(look="heading", wrap=True)
        self.distribution = DistributionPlot(self.state)
        self.distribution.setFixedHeight(130)
        self.stability = label(wrap=True)
        self.resample = tool(
            "Resample",
            explorer.resample,
            f"Search every split again on {RESAMPLES} bootstrap resamples",
        )
        self._spread = panel(column(self._variable, self.distribution))
        self._missing = label(look="muted", wrap=True)
        self._splits_title = label(look="heading")
        self._of_own_tree = panel(
            column(
                label("Surrogates", "heading"),
                self.surrogates,
                self._agreement,
                row(label("Stability", "heading"), STRETCH, self.resample),
                self.stability,
            )
        )
        self._of_split = panel(
            column(self._splits_title, self.rivals, self._missing, self._spread, self._of_own_tree)
        )
        sums = column(*(each for pair in self._workings for each in pair), self._caveat, gap=1)
        page = column(
            self.title,
            self.rule,
            self.remarks,
            self.warning,
            self.counts,
            self.observed,
            sums,
            self._of_split,
            STRETCH,
            margin=theme.GAP,
        )
        self.scroller = scrolling(page)
        self.setLayout(column(self.scroller))

    @property
    def workings(self) -> list[QLabel]:
        return [formula for _, formula in self._workings if formula.text()]

    def _show_counts(self, node: int) -> None:
        narrator, study = self.explorer.narrator, self.explorer.study
        grown, outcome = narrator.fitted.grown, narrator.model.outcome
        parts = [training_figures(grown), *([study.held_out] if study and study.held_out else [])]
        listed = np.sort(np.argsort(-grown.tree.totals[node], kind="stable")[:MOST_CLASS_ROWS])
        if outcome.classes:
            titles, totals = [outcome.classes[code] for code in listed], listed.tolist()
        else:
            total = "Amount" if grown.objective.spec.amounts else "Events"
            titles, totals = (["Exposure", total], [0, 1]) if outcome.counts else ([], [])
        titles = ["Rows", *titles, narrator.measure_at(node)]
        fields = [texts("", titles)]
        for part in parts:
            amounts = list(map(amount, part.totals[node, totals]))
            estimate = narrator.scalar_text(narrator.scalars(part.estimates)[node])
            fields.append(
                Field(
                    part.part.label, [whole(part.rows[node]), *amounts, estimate].__getitem__, str
                )
            )
        self.counts.fill(fields, len(titles))
        self.counts.fit_height()

    def _warnings(self, node: int) -> list[str]:
        study, fitted = self.explorer.study, self.explorer.fitted
        if study is None or study.held_out is None:
            return []
        part = study.held_out.part.label.lower()
        if node in self.explorer.unusual_leaves():
            return [
                f"The {part} rows here differ from the training rows by more than chance explains "
                f"(p = {study.chance[node]:.2g}). The leaf may be fitted to noise."
            ]
        if node in study.overfitted_levels and not fitted.is_leaf[node]:
            split, kept = study.tree.split(node), study.overfitted_levels[node]
            name = quoted(study.predictors[split["column"]].name)
            left = (
                f"only {percent(kept, 0)} of its gain remains" if kept > 0 else "it gains nothing"
            )
            return [
                f"This split sorts {split['level_count']:,} levels of {name} into two groups. So "
                f"many groupings are possible that one fits by luck: on the {part} rows {left}."
            ]
        return []

    def _show_splits(self, node: int) -> None:
        narrator, tree = self.explorer.narrator, self.explorer.fitted.grown.tree

        def described(title: str, splits: np.ndarray) -> Field:
            return texts(
                title,
                [narrator.split_text(each) for each in splits],
                tips=lambda at: narrator.split_text(splits[at], 300),
            )

        first = tree.nodes["first_split"][node]
        splits, standing_in = (
            tree.splits[first : first + 1 + tree.nodes["rivals"][node]],
            tree.surrogates(node),
        )
        own = {0: theme.colors().accent}.get
        self.rivals.fill(
            [described("Goes left", splits), numbers("Gain", splits["score"], color=own)],
            len(splits),
        )
        shares = [
            numbers(title, standing_in[key], percent)
            for title, key in (("Agreement", "score"), ("Adjusted", "adjusted"))
        ]
        self.surrogates.fill([described("Goes left", standing_in), *shares], len(standing_in))
        self.surrogates.setVisible(len(standing_in) > 0)
        for grid in (self.rivals, self.surrogates):
            grid.fit_height()
        side = "right" if tree.nodes["majority"][node] else "left"
        text = (
            f"None is kept, so a row that lacks the split's variable goes {side}, with the "
            "majority."
        )
        if len(standing_in):
            text = AGREEMENT.format(majority=f"all go {side}")
        self._agreement.setText(text)
        self._splits_title.setText("Split" if narrator.is_member else "Rival splits")
        self._of_own_tree.setVisible(not narrator.is_member)
        show_text(
            self._missing, f"A row with a missing value goes {side}." if narrator.is_member else ""
        )

    def _show_branches(self, node: int) -> None:
        """For a split that has no rivals or surrogates on record."""
        narrator, grown = self.explorer.narrator, self.explorer.fitted.grown
        branches = grown.tree.branches(node)
        fields = [
            texts(
                narrator.variable(node),
                [narrator.branch(each).values_text(5) for each in branches],
                tips=lambda at: narrator.branch(branches[at]).text(300),
            ),
            numbers("Rows", grown.tree.nodes["rows"][branches], whole),
        ]
        if (model := narrator.model).outcome.binary:
            events = grown.tree.totals[branches, model.event]
            fields.append(numbers(model.outcome.classes[model.event], events))
        fields.append(numbers(narrator.measure, narrator.values[branches], narrator.scalar_text))
        self.observed.fill(fields, len(branches))
        self.observed.fit_height()

    def _show_tests(self, found: list[chaid.SplitTest], own: int) -> None:
        predictors, accent = self.explorer.model.predictors, theme.colors().accent
        columns = [each.division.column for each in found[:MOST_TESTS]]
        fields = [
            texts("Predictor", [predictors[at].name for at in columns]),
            numbers(
                "χ²" if self.explorer.model.outcome.classes else "F",
                [each.statistic for each in found],
                color=lambda at: accent if columns[at] == own else None,
                tips=lambda at: f"{found[at].df:.0f} df, {len(found[at].table)} branches",
            ),
            texts(
                "Adjusted p", [arithmetic.probability_text(each.log_adjusted_p) for each in found]
            ),
        ]
        self._splits_title.setText("Each predictor's test")
        self.rivals.fill(fields, len(columns))
        self.rivals.fit_height()

    def _tests(self, node: int) -> tuple[chaid.SplitTest, list[chaid.SplitTest]] | None:
        if (study := self.explorer.study) is None or not chaid.is_chaid(self.explorer.model):
            return None
        return self.bench.derived(
            "tests", None, (study, node), partial(chaid.own_test, study, node)
        )

    def _stability_text(self, node: int) -> str:
        grown, predictors = self.explorer.fitted.grown, self.explorer.model.predictors
        found = self.explorer.resampled.get(node)
        if found is None:
            return "Resample to see how often this variable wins here, and how far its cut moves."
        index = int(grown.tree.split(node)["column"])
        own = predictors[index]
        text = (
            f"In {RESAMPLES} resamples {own.name} wins {percent(found.wins.get(index, 0), 0)} of "
            "the time"
        )
        others = [
            f"{predictors[at].name} {percent(share, 0)}"
            for at, share in found.wins.items()
            if at != index
        ]
        text += f" (others: {', '.join(others[:4])})." if others else "."
        if found.levels_kept is not None:
            return (
                f"{text} On average {percent(found.levels_kept, 0)} of its levels stay on their "
                "side."
            )
        if found.cut_range:
            low, high = (
                f"just above {own.levels[int(np.ceil(cut)) - 1]}"
                if own.ordered
                else cut_text(own, cut)
                for cut in found.cut_range
            )
            return (
                f"{text} 90% of its cuts lie "
                f"{f'at {low}' if low == high else f'from {low} to {high}'}."
            )
        return text

    def _show_distribution(self, node: int) -> None:
        study, model = self.explorer.study, self.explorer.model
        tree = self.explorer.fitted.grown.tree
        division = division_at(tree, node)
        profile = study and self.bench.derived(
            "distribution",
            None,
            (study, node),
            lambda _: node_profile(study, node, division.column, division.cuts),
        )
        predictor, event = (
            model.predictors[division.column],
            model.event if model.outcome.binary else None,
        )
        missing = f" ({profile.missing:,} missing)" if profile and profile.missing else ""
        self._variable.setText(f"{predictor.name} in this node{missing}")
        if self.is_new("distribution", profile, event):
            self.distribution.plotItem.setVisible(profile is not None)
            if profile:
                self.distribution.show_profile(profile, predictor, division, event)

    def show_tree(self) -> None:
        explorer, node = self.explorer, self.explorer.node
        narrator, fitted = explorer.narrator, explorer.fitted
        tree, is_split = fitted.grown.tree, not fitted.is_leaf[node]
        if is_split:
            has_spread = explorer.has_rows and not np.isinf(tree.split(node)["cut"])
            self._spread.setVisible(has_spread)
            if has_spread:
                self._show_distribution(node)
            self.stability.setText(self._stability_text(node))
        tests = self._tests(node) if is_split else None
        if not self.is_new("node", narrator, explorer.study, node, tests is None):
            return
        by_hand = ", split by hand" if is_split and tree.nodes["by_hand"][node] else ""
        self.title.setText(f"{narrator.title(node)}{by_hand}: {narrator.prediction(node)}")
        show_text(self.remarks, "\n".join(": ".join(each) for each in fitted.label(node).remarks))
        every = f"All {counted(int(tree.nodes['rows'][0]), 'training row')}."
        self.rule.setText(
            f"Rows where {narrator.rule(node, 12)}."
            if node
            else in_words([every, *explorer.model.notices])
        )
        show_text(self.warning, " ".join(self._warnings(node)))
        self._show_counts(node)
        workings = [] if narrator.adds else arithmetic.workings(fitted, node)
        if tests:
            workings = arithmetic.chaid_workings(tests[0], bool(explorer.model.outcome.classes))
        for at, (title, formula) in enumerate(self._workings):
            show_text(title, workings[at].title if at < len(workings) else "")
            show_text(formula, workings[at].text() if at < len(workings) else "")
        show_text(
            self._caveat,
            "" if narrator.is_member or tests else " ".join(arithmetic.caveats(fitted, node)),
        )
        is_cart = is_split and is_plain(tree, node) and not chaid.is_chaid(explorer.model)
        self._of_split.setVisible(is_split)
        self.observed.setVisible(is_split and not is_cart)
        for each in (self._splits_title, self.rivals, self._of_own_tree, self._missing):
            each.setVisible(
                is_cart or (tests is not None and each in (self._splits_title, self.rivals))
            )
        if is_cart:
            self._show_splits(node)
        elif is_split:
            self._show_branches(node)
        if tests:
            self._show_tests(tests[1], tests[0].division.column)

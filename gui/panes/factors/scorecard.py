"""A scorecard's points, and its bands of scores."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Qt

from analysis.core.progress import Progress
from analysis.core.wording import percent
from analysis.families.regression.factors.tabulating import Factors
from analysis.families.scorecard import card
from analysis.models.protocol import Model
from gui.panes.factors.editor import Editor, FactorView
from gui.plots.scores import ScorePlot
from gui.widgets.basic import column, label, row, splitter, tool
from gui.widgets.documents import save_document
from gui.widgets.grid import Grid, numbers, texts, whole


class Card(FactorView):
    def __init__(self, editor: Editor) -> None:
        super().__init__(editor)
        self.scaling, self.grid = label(wrap=True), Grid(self.state, "Scorecard", stretch=1)
        save = tool("Save the card…", self._save, "The points on one page, to print")
        self.setLayout(column(row((self.scaling, 1), save), (self.grid, 1), margin=4))

    def _save(self) -> None:
        if study := self.editor.study:
            model = self.editor.model
            save_document(self, self.state, model.name, partial(card.one_page, study, model))

    def show_factors(self, study: Factors, model: Model) -> None:
        if not card.is_scorecard(model):
            return
        self.scaling.setText(card.scaling_text(model))
        lines = self.bench.derived(
            "card", None, model.fitted, lambda _: card.card_lines(study, model)
        )
        if lines is None or not self.is_new("lines", model.fitted):
            return
        firsts = [
            not at or x.characteristic != lines[at - 1].characteristic for at, x in enumerate(lines)
        ]

        def on_first(text: Callable[[card.Line], str]) -> Callable[[int], str]:
            return lambda at: text(lines[at]) if firsts[at] else ""

        fields = [
            texts(
                "Characteristic",
                [x.characteristic for x in lines],
                brief=on_first(lambda x: x.characteristic),
            ),
            texts("Bin", [each.bin for each in lines]),
            numbers("Points", [each.points for each in lines], whole),
            numbers("Share", [each.share for each in lines], percent),
            numbers("Bad rate", [each.bad_rate for each in lines], percent),
            numbers(
                "WoE",
                [each.evidence for each in lines],
                "{:z.4f}".format,
                help="Weight of evidence: ln(share of the goods ÷ share of the bads).",
            ),
            numbers(
                "IV",
                [each.information for each in lines],
                help="The characteristic's information value.",
                brief=on_first(lambda x: f"{x.information:.4f}"),
            ),
        ]
        self.grid.fill(fields, len(lines))


class Scores(FactorView):
    def __init__(self, editor: Editor) -> None:
        super().__init__(editor)
        self.part = self.picker("Rows of the scores", "Held-out rows are the fairer check.", 8)
        self.separation, self.plot = label(wrap=True), ScorePlot(self.state, "Scores")
        self.grid = Grid(self.state, "Bands of scores", stretch=0)
        halves = splitter(Qt.Orientation.Vertical, {self.plot: 250, self.grid: 260})
        self.setLayout(column(row((self.separation, 1), self.part), (halves, 1), margin=4))

    def show_factors(self, study: Factors, model: Model) -> None:
        if not card.is_scorecard(model):
            return
        part = self.part.choice([(each, each.label) for each in study.parts], max(study.parts))

        def work(_: Progress) -> card.ScoreBands:
            return card.score_bands(study, model, part)

        bands = self.bench.derived("score bands", None, (model.fitted, part), work)
        if bands is None or not self.is_new("bands", bands):
            return
        totals, (accepted, their_rate), (goods, bads) = bands.totals, bands.accepted, bands.refused
        self.separation.setText(card.separation_text(bands, part))
        self.plot.show_bands(bands)
        fields = [
            texts("Score", bands.labels),
            numbers("Rows", totals.rows, whole),
            numbers("Bad rate", totals.per_unit(totals.actual), percent),
            numbers("Predicted", totals.per_unit(totals.expected), percent),
            numbers("Cum. goods", goods, percent, help="Their share up to the top of this band."),
            numbers("Cum. bads", bads, percent, help="Their share up to the top of this band."),
            numbers("Accepted", accepted, percent, help="The share from this band up."),
            numbers("Their bad rate", their_rate, percent, help="Of those from this band up."),
        ]
        self.grid.fill(fields, len(bands.labels))

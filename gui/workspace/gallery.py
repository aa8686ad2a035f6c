"""Choosing a model from cards that say what each is good for."""

from functools import partial
from typing import cast

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QGridLayout, QLayout, QPushButton, QWidget

from analysis.data.table import Kind
from analysis.models.offers import Offer, offers, variant_of
from analysis.models.training import Outcome
from gui import theme
from gui.navigation import Pane
from gui.widgets.basic import STRETCH, button, column, label, row, scrolling
from gui.workbench import Workbench

ACROSS, CARD_WIDTH = 4, 270
SHELVES = {
    Pane.TREE: "Trees: rules that anyone can follow",
    Pane.REGRESSION: "Regressions: an effect for each predictor, with tests",
    Pane.FACTORS: "Tables that you can edit and sign",
    Pane.ENSEMBLE: "Ensembles: the most accurate, and the hardest to read",
    Pane.EVALUATE: "Others",
}


class Gallery(QDialog):
    def __init__(self, bench: Workbench, parent: QWidget) -> None:
        super().__init__(parent)
        self._bench = bench
        self.setWindowTitle("Choose a model")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        shelves, self._current = [], cast(QWidget, self)
        for pane, title in SHELVES.items():
            cards = QGridLayout()
            for at, offer in enumerate(each for each in offers() if each.family.pane == pane):
                cards.addWidget(self._card(offer), *divmod(at, ACROSS))
            shelves += [label(title, "heading"), row(cards, STRETCH)]
        note = label("Choose one, and press Fit. Its settings are in the Models pane.", "muted")
        cancel = button("Cancel", self.reject)
        page = scrolling(column(*shelves, STRETCH))
        self.setLayout(column((page, 1), row((note, 1), cancel), margin=theme.MARGIN))
        self._current.setFocus()
        self.resize(ACROSS * (CARD_WIDTH + theme.GAP) + 40, min(parent.window().height() - 40, 900))

    def _obstacle(self, offer: Offer) -> str:
        project, overview = self._bench.project, self._bench.overview()
        if overview is None or project.choices.target is None:
            return ""
        outcome = Outcome(overview.classes, bool(project.choices.exposure))
        is_numeric = project.table[project.choices.target].kind is Kind.NUMBER
        return offer.obstacle(outcome, is_numeric) or offer.family.split_obstacle(project.partition)

    def _card(self, offer: Offer) -> QPushButton:
        (family, variant), why = offer, self._obstacle(offer)
        card = button("", partial(self._choose, offer), look="card")
        card.setAccessibleName(variant.title)
        lines = label(variant.title, "heading", True), label(why or variant.summary, "muted", True)
        lines[1].setFont(theme.font(12))
        for line in lines:
            line.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        layout: QLayout = column(*lines, STRETCH, margin=theme.GAP, gap=2)
        card.setLayout(layout)
        card.ensurePolished()
        card.setFixedWidth(CARD_WIDTH)
        card.setMinimumHeight(layout.totalHeightForWidth(CARD_WIDTH))
        card.setSizePolicy(card.sizePolicy().Policy.Fixed, card.sizePolicy().Policy.Minimum)
        card.setEnabled(not why)
        draft = self._bench.drafts.get(family.kind, {})
        if family.kind == self._bench.kind and variant == variant_of(family, draft):
            self._current = card
        return card

    def _choose(self, offer: Offer) -> None:
        self._bench.choose_offer(offer)
        self.accept()

"""Beside the tabs: the fit's figures, and its notices with a way on from each."""

from functools import partial

from PySide6.QtWidgets import QFrame, QLabel

from analysis.core.notices import Notice
from analysis.families.regression.results.alternatives import remedies
from analysis.families.regression.results.figures import fit_figures
from analysis.models.protocol import Model
from gui import theme
from gui.panes.regression.views import RegressionView
from gui.widgets.basic import STRETCH, button, clear, column, label, scrolling
from gui.widgets.grid import Field, Grid, texts


class Summary(RegressionView):
    def build(self) -> None:
        self.figures = Grid(self.state, "Figures of the fit", 0)
        self.figures.horizontalHeader().hide()
        self.notices: list[QLabel] = []
        self._cards = column()
        self.setLayout(column(scrolling(column(self.figures, self._cards, STRETCH))))

    def _card(self, model: Model, notice: Notice) -> QFrame:
        self.notices.append(label(notice.text, wrap=True))
        ways = [
            button(f"Fit as {name}", partial(self.bench.start_fit, request), "As a new model")
            for name, request in remedies(model, notice).items()
        ]
        card, layout = QFrame(), column(self.notices[-1], *ways, margin=theme.GAP - 2, gap=4)
        card.setProperty("look", "notice")
        card.setLayout(layout)
        return card

    def show_model(self, model: Model) -> None:
        if self.is_new("figures", model.fitted):
            figures = fit_figures(model)

            meaning = [each.help for each in figures].__getitem__

            values = Field(
                "Value",
                lambda at: figures[at].value,
                str,
                brief=lambda at: figures[at].text,
                tips=meaning,
            )
            names = texts("Figure", [each.name for each in figures], tips=meaning)
            self.figures.fill([names, values], len(figures))
            rows = len(figures) * self.figures.verticalHeader().defaultSectionSize()
            self.figures.setFixedHeight(rows + 2 * self.figures.frameWidth())
        if self.is_new("notices", model.name, model.notices, model.roles, model.settings):
            clear(self._cards)
            self.notices = []
            for notice in model.notices:
                self._cards.addWidget(self._card(model, notice))

"""Editors for the terms and family of a regression."""

from gui.panes.models.regression_editors.family import FamilyAdvice
from gui.panes.models.regression_editors.terms import TermBuilder
from gui.widgets.basic import column
from gui.widgets.view import Section
from gui.workbench import Workbench


class RegressionEditor(Section):
    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench)
        self.advice, self.terms = FamilyAdvice(bench), TermBuilder(bench)
        self.setLayout(column(self.advice, self.terms))

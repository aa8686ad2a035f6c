"""The Regression pane."""

from gui.widgets.view import View


class RegressionPane(View):
    def refresh(self) -> None:
        pass

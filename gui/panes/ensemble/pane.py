"""The Ensemble pane."""

from gui.widgets.view import View


class EnsemblePane(View):
    def refresh(self) -> None:
        pass

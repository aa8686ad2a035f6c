"""The Tune pane."""

from gui.widgets.view import View


class TunePane(View):
    def refresh(self) -> None:
        pass

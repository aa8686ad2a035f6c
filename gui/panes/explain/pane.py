"""The Explain pane."""

from gui.widgets.view import View


class ExplainPane(View):
    def refresh(self) -> None:
        pass

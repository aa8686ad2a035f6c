"""The Explore pane."""

from gui.widgets.view import View


class ExplorePane(View):
    def refresh(self) -> None:
        pass

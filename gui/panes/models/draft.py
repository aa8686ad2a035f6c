"""The base of an editor of the next model's settings."""

from analysis.core.settings import Value, Values
from analysis.models.registry import family_of
from gui.widgets.view import View


class DraftView(View):
    @property
    def settings(self) -> Values:
        """With defaults for what is not set. A value that was typed may be invalid."""
        defaults = {each.name: each.default for each in family_of(self.bench.kind).settings}
        return defaults | self.bench.drafts.get(self.bench.kind, {})

    def store(self, **changes: Value) -> None:
        self.bench.drafts.setdefault(self.bench.kind, {}).update(changes)
        self.bench.changed.emit()

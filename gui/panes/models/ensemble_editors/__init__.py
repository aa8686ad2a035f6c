"""Editors for the members and constraints of an ensemble."""

from gui.panes.models.ensemble_editors.kernel import KernelLimit
from gui.panes.models.ensemble_editors.members import StackedMembers, VotingMembers
from gui.panes.models.ensemble_editors.monotone import AdditiveMonotoneEditor, MonotoneEditor
from gui.widgets.view import View

EDITORS: dict[str, type[View]] = {
    "additive": AdditiveMonotoneEditor,
    "boosting": MonotoneEditor,
    "voting": VotingMembers,
    "stacking": StackedMembers,
    "svm": KernelLimit,
}

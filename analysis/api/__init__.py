"""The Python API. Programs take these names from `analysis` itself."""

from analysis.api import steps
from analysis.api.model import Model, settings
from analysis.api.notices import DoubtWarning, NoticeWarning
from analysis.api.project import Project, load, read, sample
from analysis.api.splits import Split
from analysis.core.errors import InputError
from analysis.core.notices import Notice
from analysis.models.hand_edits import Edit, Grouping
from analysis.prepare.partition import DealtFor, Partition

__all__ = [
    "DealtFor",
    "DoubtWarning",
    "Edit",
    "Grouping",
    "InputError",
    "Model",
    "Notice",
    "NoticeWarning",
    "Partition",
    "Project",
    "Split",
    "load",
    "read",
    "sample",
    "settings",
    "steps",
]

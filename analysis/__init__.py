"""Everything Leafwise computes. Nothing here imports Qt.

The names in `__all__` are the public API, which docs/python.md describes:

    import analysis as lw

    tree = lw.read("customers.csv").fit("tree", "churn")
    predictions = tree.predict("new_customers.csv")
"""

from importlib import import_module
from typing import TYPE_CHECKING

VERSION = "0.1.0"
__all__ = [
    "VERSION",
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

if TYPE_CHECKING:
    from analysis.api import (
        DealtFor,
        DoubtWarning,
        Edit,
        Grouping,
        InputError,
        Model,
        Notice,
        NoticeWarning,
        Partition,
        Project,
        Split,
        load,
        read,
        sample,
        settings,
        steps,
    )
else:

    def __getattr__(name: str) -> object:
        """On first use, so that the window and the commands do not wait for pandas."""
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module("analysis.api"), name)

    def __dir__() -> list[str]:
        return __all__

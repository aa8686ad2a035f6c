"""What the window shows and the commands print beside a result, as Python's warnings."""

import warnings
from collections.abc import Iterable

from analysis.core.notices import Notice


class NoticeWarning(UserWarning):
    """Something to know about a result. `notice.code` tells which."""

    def __init__(self, notice: Notice) -> None:
        super().__init__(notice)
        self.notice = notice


class DoubtWarning(NoticeWarning):
    """Leafwise had to guess, or suspects a mistake. Check it."""


def warn(notices: Iterable[Notice], category: type[NoticeWarning] = NoticeWarning) -> None:
    """To be called by a public function itself, so that the warning names its caller's line."""
    for notice in notices:
        warnings.warn(category(notice), stacklevel=3)

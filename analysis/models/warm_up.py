"""Compiling kernels and loading libraries ahead of use: python -m analysis.models.warm_up"""

from collections.abc import Callable
from functools import cache

from analysis.core.progress import Progress
from analysis.models.registry import KINDS, family_of


@cache
def _once(warm_up: Callable[[Progress], None]) -> None:
    warm_up(Progress())


def warm_up(*kinds: str) -> None:
    """So that neither a fit's time nor the window's thread takes it in."""
    for kind in kinds:
        _once(family_of(kind).warm_up)


if __name__ == "__main__":
    warm_up(*KINDS)

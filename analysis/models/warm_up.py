"""Compiles every kernel ahead of its use: python -m analysis.models.warm_up"""

from analysis.core.progress import Progress
from analysis.models.registry import families

if __name__ == "__main__":
    for warm_up in dict.fromkeys(family.warm_up for family in families()):
        warm_up(Progress())

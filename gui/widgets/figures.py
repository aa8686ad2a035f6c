"""How each metric is named, explained and written."""

from analysis.evaluate.glossary import METRICS

__all__ = ["METRICS"]

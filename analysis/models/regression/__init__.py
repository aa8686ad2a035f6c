"""Generalised linear models, plain and penalised."""

from analysis.models.protocol import Family

REGRESSIONS: tuple[Family, ...] = ()

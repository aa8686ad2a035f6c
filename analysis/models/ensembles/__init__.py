"""Forests, boosting, voting, stacking and support vector machines."""

from analysis.models.protocol import Family

ENSEMBLES: tuple[Family, ...] = ()

"""Forests, boosting, voting, stacking and support vector machines."""

from analysis.models.ensembles.adaboost import ADABOOST
from analysis.models.ensembles.boosting import BOOSTING
from analysis.models.ensembles.combined import STACKING, VOTING
from analysis.models.ensembles.forest import BAGGING, FOREST
from analysis.models.ensembles.previous_value import PREVIOUS_VALUE
from analysis.models.ensembles.svm import SVM
from analysis.models.protocol import Family

ENSEMBLES: tuple[Family, ...] = (
    FOREST,
    BAGGING,
    BOOSTING,
    ADABOOST,
    VOTING,
    STACKING,
    SVM,
    PREVIOUS_VALUE,
)

"""The settings of a random forest, and of bagging."""

from dataclasses import replace
from typing import Any

from analysis.core.settings import AUTOMATIC, ClassShares, Flag, Integer, RealOrChoice
from analysis.families.tree.settings import SETTINGS as TREE_SETTINGS

_OF_A_TREE: dict[str, Any] = {each.name: each for each in TREE_SETTINGS}
MAXDEPTH = replace(_OF_A_TREE["maxdepth"], low=1, high=60, advanced=True, search=(4, 8, 30))

_TREES = Integer(
    "trees",
    "Trees",
    300,
    "More never harm, but take longer. There are enough when the out-of-bag curve is flat.",
    1,
    10_000,
)
_MTRY = RealOrChoice(
    "mtry",
    "Variables per split (mtry)",
    "auto",
    "How many predictors are drawn for each split. Automatic is the square root of their number "
    "for classes, and at least a third of them for numbers.",
    1,
    10**9,
    AUTOMATIC,
    whole=True,
    search=(2, 4, 8),
)
MINBUCKET = RealOrChoice(
    "minbucket",
    "Smallest leaf (minbucket)",
    "auto",
    "The fewest different rows that a leaf may hold. Automatic tries several sizes, and "
    "takes the one that does best on rows that the trees have not seen.",
    1,
    10**9,
    AUTOMATIC,
    whole=True,
    search=(1, 10, 100),
    restrains="raise",
)
_OTHERS = (
    MINBUCKET,
    RealOrChoice(
        "sample",
        "Sample size (share of rows)",
        "auto",
        "How many rows are drawn for each tree. Automatic is 1 with replacement, and 0.632 "
        "without, which leaves as many out of the bag.",
        0.001,
        1,
        AUTOMATIC,
        search=(0.3, 0.6, 0.9),
    ),
    Flag("replace", "Draw with replacement", True, "A row may be drawn more than once."),
    MAXDEPTH,
    replace(
        _OF_A_TREE["minsplit"],
        default=2,
        help="The fewest different rows that a node must hold to be split.",
        default_from=None,
    ),
    Integer(
        "leaves",
        "Most leaves",
        0,
        "Per tree, with the best splits made first. 0 sets no limit.",
        0,
        advanced=True,
        restrains="lower",
    ),
    ClassShares(
        "class_weights",
        "Class weights",
        "none",
        "How much a row of each class counts in choosing the splits. Probabilities stay on the "
        "true scale: to flag more rows, move the cutoff.",
        {"none": "None", "balanced": "Balanced"},
        advanced=True,
        for_classes=True,
    ),
    _OF_A_TREE["criterion"],
    _OF_A_TREE["objective"],
)

FOREST_SETTINGS = (_TREES, _MTRY, *_OTHERS)
BAGGING_SETTINGS = (replace(_TREES, default=100), *_OTHERS)

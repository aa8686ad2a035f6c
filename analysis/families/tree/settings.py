"""The settings of a decision tree, and the objective and limits that they describe."""

from dataclasses import replace

from analysis.core.errors import InputError
from analysis.core.settings import (
    Choice,
    ClassMatrix,
    ClassShares,
    Integer,
    Real,
    Values,
)
from analysis.core.typed_numbers import number_rows
from analysis.core.wording import listed, quoted
from analysis.models.many_levels import MANY_LEVELS
from analysis.models.training import Outcome
from analysis.tree.growing import Limits
from analysis.tree.objectives import Method, ObjectiveSpec

SETTINGS = (
    Choice(
        "prune",
        "Prune to",
        "cv_min",
        "Which of the nested subtrees to keep. You can choose another afterwards.",
        {
            "cv_min": "Lowest cross-validated error",
            "cv_1se": "Smallest within one standard error",
            "none": "The whole tree at cp",
        },
    ),
    Real(
        "cp",
        "Complexity (cp)",
        0.001,
        "A split stays only if it removes more than this share of the root's error.",
        0,
        1,
        search=(0.0003, 0.001, 0.003, 0.01, 0.03),
        restrains="raise",
    ),
    Integer(
        "minbucket",
        "Smallest leaf (minbucket)",
        7,
        "The fewest rows that a leaf may hold.",
        1,
        search=(3, 7, 15, 30, 60),
        default_from=lambda given: (
            max(1, round(given["minsplit"] / 3)) if "minsplit" in given else None
        ),
        restrains="raise",
    ),
    Integer(
        "maxdepth",
        "Greatest depth (maxdepth)",
        30,
        "The root has depth 0.",
        0,
        30,
        search=(2, 3, 5, 8, 30),
        restrains="lower",
    ),
    Integer(
        "minsplit",
        "Smallest split (minsplit)",
        20,
        "The fewest rows that a node must hold to be split.",
        1,
        advanced=True,
        default_from=lambda given: (
            min(3 * given["minbucket"], 10**9) if "minbucket" in given else None
        ),
        restrains="raise",
    ),
    Choice(
        "objective",
        "Objective",
        "auto",
        "Poisson models a count or a rate. With an exposure its deviance is always used, and "
        "choosing it here takes even large numbers as counts of events, not as amounts.",
        {"auto": "From the target", "poisson": "Poisson (counts)"},
        advanced=True,
    ),
    Choice(
        "criterion",
        "Impurity (criterion)",
        "gini",
        "How mixed a node's classes are. The two seldom disagree.",
        {"gini": "Gini", "entropy": "Entropy"},
        advanced=True,
        for_classes=True,
    ),
    Choice(
        "prune_on",
        "Error for pruning",
        "auto",
        "Automatic takes the Brier score, the squared error of the probabilities, unless priors "
        "or losses are set. rpart always takes misclassification.",
        {"auto": "Automatic", "errors": "Misclassification, as in rpart", "brier": "Brier score"},
        advanced=True,
        for_classes=True,
    ),
    ClassShares(
        "priors",
        "Class priors",
        "data",
        "The share of each class that the tree should assume, in its probabilities too. Balanced "
        "grows the tree that Equal does, but gives probabilities at the classes' true shares.",
        {"data": "As in the data", "balanced": "Balanced", "equal": "Equal"},
        advanced=True,
        for_classes=True,
    ),
    ClassMatrix(
        "loss",
        "Loss matrix",
        "",
        "The cost of each kind of mistake. A row is an actual class, a column a predicted one.",
        advanced=True,
        for_classes=True,
    ),
    Integer("folds", "Folds", 10, "For cross-validation; 0 skips it.", 0, 1000, advanced=True),
    Integer(
        "maxsurrogate",
        "Surrogates (maxsurrogate)",
        5,
        "How many stand-in splits a node keeps for rows that lack its variable.",
        0,
        100,
        advanced=True,
    ),
    Integer(
        "maxcompete",
        "Rival splits (maxcompete)",
        4,
        "How many runner-up splits a node keeps for you to read.",
        0,
        100,
        advanced=True,
    ),
    replace(MANY_LEVELS, default="strict"),
)


_OF_CART = {each.name: each for each in SETTINGS}
CHAID_SETTINGS = (
    replace(_OF_CART["maxdepth"], default=3, search=(2, 3, 4, 6)),
    _OF_CART["minbucket"],
    Real(
        "alpha_split",
        "Significance to split (α)",
        0.05,
        "A node is split if its best predictor's adjusted p-value is at most this.",
        1e-300,
        1,
        search=(0.001, 0.01, 0.05, 0.2),
    ),
    Real(
        "alpha_merge",
        "Significance to keep apart (α)",
        0.05,
        "Two categories are merged unless they differ with a p-value of at most this.",
        1e-300,
        1,
        advanced=True,
        search=(0.001, 0.01, 0.05),
    ),
    Integer(
        "bins",
        "Bands of a number",
        10,
        "A number is first cut into this many bands of about equally many rows.",
        2,
        100,
        advanced=True,
        search=(5, 10, 20),
    ),
    _OF_CART["minsplit"],
    replace(_OF_CART["cp"], default=0.0, advanced=True, search=()),
    _OF_CART[MANY_LEVELS.name],
)


def limits_of(settings: Values) -> Limits:
    names = ("minsplit", "minbucket", "maxdepth", "cp", "maxsurrogate", "maxcompete")
    return Limits(*(settings[name] for name in names))


def spec_of(settings: Values, outcome: Outcome) -> ObjectiveSpec:
    classes = outcome.classes
    if not classes:
        amounts = outcome.amounts and settings["objective"] != "poisson"
        return ObjectiveSpec(Method.RATE if outcome.counts else Method.MEAN, amounts=amounts)
    loss = number_rows(settings["loss"])
    named = {"data": (), **dict.fromkeys(("equal", "balanced"), (1.0,) * len(classes))}
    priors = (
        named[settings["priors"]]
        if settings["priors"] in named
        else number_rows(settings["priors"])[0]
    )
    for name, given in (("priors", priors), ("loss", loss)):
        if given and len(given) != len(classes):
            raise InputError(
                f"The setting {name} is for {len(given)} classes, but the target has "
                f"{len(classes)}: {listed([quoted(label) for label in classes])}."
            )
    automatic = settings["prune_on"] == "auto" and not priors and not loss
    brier = automatic or settings["prune_on"] == "brier"
    return ObjectiveSpec(
        Method.CLASSES, len(classes), settings["criterion"] == "entropy", brier, priors, loss
    )

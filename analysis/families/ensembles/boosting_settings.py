"""The settings of gradient boosting."""

from dataclasses import replace

from analysis.core.settings import Choice, Flag, Integer, Real
from analysis.families.ensembles.forest_settings import MAXDEPTH
from analysis.models.monotone import MONOTONE

SETTINGS = (
    Choice(
        "loss",
        "Loss",
        "auto",
        "Automatic is log loss for classes, Poisson for counts with an exposure, Tweedie for "
        "amounts with one, and squared error otherwise. Poisson, Gamma and Tweedie use the "
        "log link.",
        {
            "auto": "From the target",
            "squared": "Squared error",
            "poisson": "Poisson (counts)",
            "gamma": "Gamma (positive amounts)",
            "tweedie": "Tweedie (amounts with zeros)",
        },
    ),
    Real(
        "power",
        "Tweedie power",
        1.5,
        "Near 1 it is like Poisson, and near 2 like Gamma.",
        1.01,
        1.99,
        applies=lambda values: values["loss"] == "tweedie",
    ),
    Real(
        "learning_rate",
        "Learning rate",
        0.05,
        "The share of each tree's correction that is taken. Smaller needs more rounds.",
        0.0001,
        1,
        search=(0.03, 0.1, 0.3),
        restrains="lower",
    ),
    Integer(
        "leaves",
        "Leaves per tree",
        15,
        "With 2 the model is additive. More leaves allow deeper interactions.",
        2,
        4096,
        search=(4, 15, 50),
        restrains="lower",
    ),
    Integer(
        "rounds",
        "Rounds",
        1000,
        "With early stopping, the most that are tried.",
        1,
        100_000,
        default_from=lambda given: None if given.get("early_stopping", True) else 200,
        restrains="lower",
    ),
    Flag(
        "early_stopping",
        "Stop early",
        True,
        "Keep the number of rounds that does best on the validation rows or, if there are none, "
        "in cross-validation.",
    ),
    Integer(
        "patience",
        "Patience (rounds)",
        40,
        "Stop after this many rounds without a new lowest loss.",
        1,
        advanced=True,
        applies=lambda values: bool(values["early_stopping"]),
    ),
    Integer(
        "folds",
        "Folds",
        5,
        "For early stopping without validation rows.",
        2,
        20,
        advanced=True,
        applies=lambda values: bool(values["early_stopping"]),
    ),
    Integer(
        "minbucket",
        "Smallest leaf (minbucket)",
        20,
        "About the fewest rows that a leaf may hold. It is held to a tenth of the rows.",
        1,
        advanced=True,
        search=(5, 20, 100),
        restrains="raise",
    ),
    replace(MAXDEPTH, search=()),
    Real(
        "subsample",
        "Rows per round (share)",
        1.0,
        "Each tree is grown on this share of the rows, drawn anew.",
        0.05,
        1,
        advanced=True,
        search=(0.5, 0.8, 1.0),
    ),
    Real(
        "colsample",
        "Variables per tree (share)",
        1.0,
        "Each tree may use this share of the predictors, drawn anew.",
        0.01,
        1,
        advanced=True,
        search=(0.3, 0.6, 1.0),
    ),
    Real(
        "l2",
        "Leaf penalty (L2)",
        1.0,
        "Shrinks the values of small leaves.",
        0,
        advanced=True,
        search=(0.0, 1.0, 10.0),
        restrains="raise",
    ),
    Real(
        "max_step",
        "Largest step",
        0.5,
        "The most that one tree may add to a log-odds or a log. Without a limit, a leaf of rare "
        "events overshoots by far. 0 sets none.",
        0,
        advanced=True,
        applies=lambda values: values["loss"] != "squared",
        formerly=0.0,
    ),
    MONOTONE,
)

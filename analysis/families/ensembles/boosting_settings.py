"""The settings of gradient boosting, and what the automatic ones come to."""

from dataclasses import replace

from analysis.core.settings import AUTOMATIC, Choice, Flag, Integer, Real, RealOrChoice, Values
from analysis.families.ensembles.boosting_screening import LEAST_KEPT, MOST_UNSCREENED
from analysis.families.ensembles.forest_settings import MAXDEPTH
from analysis.models.monotone import MONOTONE

AUTO = "auto"
_SIZES, _USUAL_SIZE = (2, 6, 15, 40), 15
_USUAL_RATE = 0.05
# With more rows small trees seldom win, and trying them would cost more than the fit itself.
_MOST_ROWS_TO_TRY_SIZES = 100_000
_USUAL_CELLS = 30_000
# Among many predictors most are noise as a rule, and sampling would let those win more splits.
_SHARE, _MANY_COLUMNS = 0.6, 200
_AUTOMATIC_SHARE = f"Automatic is {_SHARE}, and 1 with over {_MANY_COLUMNS} predictors."
_MOST_BINS, _FEWEST_BINS, _BINS_IN_ALL = 255, 31, 50_000

# A split on levels: the fewest rows of a level that may take part, which also shrink its mean, and
# of a side. LightGBM's own are coarse. Finer ones did better on real tables, whose thinnest levels
# have been pooled already.
_COARSE_LEVELS = {"level_smoothing": 10, "rows_per_group": 100}
_FINE_LEVELS = {"level_smoothing": 3, "rows_per_group": 20}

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
    RealOrChoice(
        "learning_rate",
        "Learning rate",
        AUTO,
        "The share of each tree's correction that is taken. Smaller needs more rounds. Automatic "
        "is about 0.05, and higher for small trees and large tables.",
        0.0001,
        1,
        AUTOMATIC,
        search=(0.03, 0.1, 0.3),
        restrains="lower",
    ),
    RealOrChoice(
        "leaves",
        "Leaves per tree",
        AUTO,
        "With 2 the model is additive. More leaves allow deeper interactions. Automatic tries "
        "2, 6, 15 and 40 on held-out rows, and is 15 if it does not stop early.",
        2,
        4096,
        AUTOMATIC,
        whole=True,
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
    RealOrChoice(
        "minbucket",
        "Smallest leaf (minbucket)",
        AUTO,
        "About the fewest rows that a leaf may hold. It is held to a tenth of the rows. Automatic "
        "is 20, or less for trees of under five leaves, and also splits on rarer levels.",
        1,
        10**9,
        AUTOMATIC,
        whole=True,
        advanced=True,
        search=(5, 20, 100),
        restrains="raise",
    ),
    replace(MAXDEPTH, search=()),
    RealOrChoice(
        "subsample",
        "Rows per round (share)",
        AUTO,
        f"Each tree is grown on this share of the rows, drawn anew. {_AUTOMATIC_SHARE}",
        0.05,
        1,
        AUTOMATIC,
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
    RealOrChoice(
        "colsample_split",
        "Variables per split (share)",
        AUTO,
        f"Each split may use this share of its tree's predictors, drawn anew. {_AUTOMATIC_SHARE}",
        0.01,
        1,
        AUTOMATIC,
        advanced=True,
        default_from=lambda given: 1.0 if "colsample" in given else None,
        search=(0.3, 0.6, 1.0),
        formerly=1.0,
    ),
    RealOrChoice(
        "bins",
        "Most cuts of a number (bins)",
        AUTO,
        "A number is cut only between this many bins. Fewer are faster. Automatic is 255, and "
        "down to 31 for hundreds of predictors, or few rows to a class.",
        3,
        4096,
        AUTOMATIC,
        whole=True,
        advanced=True,
        formerly=_MOST_BINS,
    ),
    Flag(
        "screen",
        "Screen many predictors",
        True,
        f"Of over {MOST_UNSCREENED} predictors, use those that are related to the target by "
        f"themselves, and at least {LEAST_KEPT}. It is much faster, but may miss one that matters "
        "only together with another.",
        advanced=True,
        formerly=False,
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


def sizes_to_try(settings: Values, rows: int, columns: int, trees_per_round: int) -> list[Values]:
    """The settings with none left automatic: one set for each size of tree, smallest first."""
    stops = settings["early_stopping"]
    # A large table pins each step down, so longer steps lose little and save many rounds.
    cells = rows * min(columns, _MANY_COLUMNS) * trees_per_round
    pace = min(max((cells / _USUAL_CELLS) ** (1 / 6), 0.7), 2.5)
    share = _SHARE if columns <= _MANY_COLUMNS else 1.0
    # Each class has its own tree, which gains nothing from more cuts than the class has rows.
    bins = min(_BINS_IN_ALL // columns, rows // trees_per_round, _MOST_BINS)

    def with_leaves(leaves: int) -> Values:
        rate = round(pace * max(0.3 / leaves, _USUAL_RATE), 3) if stops else _USUAL_RATE
        automatic = {
            "leaves": leaves,
            "learning_rate": rate,
            "minbucket": min(4 * leaves, 20),
            "subsample": share,
            "colsample_split": share,
            "bins": max(bins, _FEWEST_BINS),
        }
        own = {name: value for name, value in automatic.items() if settings[name] == AUTO}
        return {**settings, **own, **(_FINE_LEVELS if "minbucket" in own else _COARSE_LEVELS)}

    if settings["leaves"] != AUTO:
        return [with_leaves(settings["leaves"])]
    tries = stops and rows <= _MOST_ROWS_TO_TRY_SIZES
    return [with_leaves(leaves) for leaves in (_SIZES if tries else [_USUAL_SIZE])]

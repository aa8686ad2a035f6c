"""The scorecard as a user chooses it."""

from analysis.core.settings import Flag, Integer, Real
from analysis.families.regression.factors.editing import EDITING
from analysis.families.regression.settings import EVENT, Terms
from analysis.families.regression.warm_up import warm_up
from analysis.families.scorecard.card import scorecard_report
from analysis.families.scorecard.code import scorecard_predictions
from analysis.families.scorecard.fitting import FittedScorecard, fit_scorecard
from analysis.models.protocol import Family

SETTINGS = (
    Integer("base_score", "Base score", 600, "The score at the base odds.", -10_000, 10_000),
    Real("base_odds", "Base odds", 50.0, "Goods to one bad, at the base score.", 0.001, 10**6),
    Real(
        "pdo",
        "Points to double the odds",
        20.0,
        "More give a finer scale, so that rounding to whole points loses less.",
        1,
        10_000,
    ),
    Integer(
        "bins",
        "Most bins",
        8,
        "Of one characteristic, beside that for missing values.",
        2,
        40,
        search=(3, 5, 8),
        restrains="lower",
    ),
    Real(
        "smallest",
        "Smallest bin",
        0.05,
        "As a share of the rows. A smaller one stands only if its bad rate is sure to differ.",
        0,
        0.5,
        search=(0.02, 0.05, 0.1),
        restrains="raise",
    ),
    Flag(
        "monotone_bins",
        "Monotone bins",
        True,
        "The bad rate only rises, or only falls, along a number or an ordered category.",
    ),
    Real(
        "least_iv",
        "Least information value",
        0.02,
        "A characteristic with less is left off the card.",
        0,
        10,
        search=(0.02, 0.1),
        restrains="raise",
        advanced=True,
    ),
    Terms("keep", "Always on the card", "", "Predictors that stay however weak: a + b."),
    EVENT,
)

SCORECARD = Family(
    "scorecard",
    "Credit scorecard",
    "Scorecard",
    "Whole points for each bin of a few predictors, which add up to a score. The event is the "
    "bad outcome, so a high score is a low risk.",
    SETTINGS,
    fit_scorecard,
    FittedScorecard,
    suits=lambda outcome: outcome.binary,
    pane="factors",
    warm_up=warm_up,
    editing=EDITING,
    code=scorecard_predictions,
    has_ratings=True,
    report=scorecard_report,
)

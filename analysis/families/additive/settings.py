"""The settings of the additive model."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from analysis.core.errors import InputError
from analysis.core.settings import AUTOMATIC, Real, RealOrChoice, Structured, Value
from analysis.core.wording import quoted, suggestion
from analysis.families.regression.formula import Shape, parse_formula
from analysis.families.regression.settings import EVENT, NET_FAMILIES, POWER, _family
from analysis.families.regression.tables import Key
from analysis.models.monotone import MONOTONE
from analysis.models.training import TrainingData


@dataclass(frozen=True)
class Pairs(Structured):
    def parse(self, value: Value) -> Value:
        for product in parse_formula(str(value)).products:
            if len(product) != 2 or any(use.shape is not Shape.PLAIN for use in product):
                self.refuse(value, "pairs of predictors, such as a:b + c:d")
        return str(value)


SETTINGS = (
    _family(NET_FAMILIES),
    POWER,
    RealOrChoice(
        "pairs",
        "Most pairs",
        "auto",
        "A pair is a table of two predictors, for where one changes the other's effect. Only those "
        "that the data support are kept, and automatically at most 20. 0 looks for none.",
        0,
        100,
        options=AUTOMATIC,
        whole=True,
        search=(0, 3, 20),
        restrains="lower",
    ),
    Real(
        "smoothing",
        "Smoothing",
        1.0,
        "At 1 the data decide how smooth each curve is and how far each level is shrunk. "
        "At 2 they count as half as many rows, which gives a simpler model.",
        0.25,
        1000,
        search=(0.5, 1.0, 2.0, 4.0),
        restrains="raise",
    ),
    MONOTONE,
    Pairs("with_pairs", "Pairs to include", "", "Besides those that are found: a:b + c:d."),
    EVENT,
)


def forced_pairs(data: TrainingData, text: str) -> list[Key]:
    """Without those on a predictor that the recipe has passed over."""
    places, keys = {each.name: at for at, each in enumerate(data.predictors)}, []
    for product in parse_formula(text).products:
        names = [use.column for use in product]
        for name in names:
            if name not in data.roles.predictors:
                raise InputError(
                    f"{quoted(name)} is in a pair to include, but is not a predictor."
                    f"{suggestion(name, data.roles.predictors)}"
                )
        if all(name in places for name in names):
            keys.append(tuple(sorted(places[name] for name in names)))
    return keys


def refuse_monotone_pairs(data: TrainingData, keys: Iterable[Key], signs: Sequence[int]) -> None:
    for at in (at for key in keys if len(key) == 2 for at in key if signs[at]):
        raise InputError(
            f"{quoted(data.predictors[at].name)} is monotone, and a pair could turn it back. "
            "Remove the pair or the constraint."
        )

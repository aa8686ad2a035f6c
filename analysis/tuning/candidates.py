"""Which settings can be tuned, and the combinations of their values that are tried."""

import itertools
import math
from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from analysis.core.errors import InputError
from analysis.core.settings import (
    Choice,
    ClassMatrix,
    Flag,
    Real,
    Setting,
    Structured,
    Value,
    Values,
)
from analysis.core.typed_numbers import list_items
from analysis.core.wording import exact
from analysis.models.protocol import Family

MOST_CANDIDATES = 1000
FEWEST_TREES = 50
Space = Mapping[str, Sequence[Value]]  # per setting, the values to try

# These change what is predicted or how it is judged, so their results could not be compared.
_INCOMPARABLE = {"objective", "family", "loss", "power", "missing"}
_NOT_TUNED = {*_INCOMPARABLE, "folds", "maxcompete", "separation", "many_levels"}
# A tuned value would be overruled by the model's own cross-validation, unless that is turned off.
_OVERRULED: dict[str, dict[str, Value]] = {
    "cp": {"prune": "none"},
    "rounds": {"early_stopping": False},
}


def tunable(family: Family, settings: Values, for_classes: bool) -> list[Setting]:
    """Those that declare values to try come first."""
    values = {each.name: each.default for each in family.settings} | dict(settings)
    found = [
        each
        for each in family.settings
        if each.name not in _NOT_TUNED
        and not isinstance(each, Structured | ClassMatrix)
        and each.for_classes in (None, for_classes)
        and (each.applies(values) or isinstance(each, Choice))
    ]
    return sorted(found, key=lambda each: not each.search)


def suggested(setting: Setting) -> tuple[Value, ...]:
    if isinstance(setting, Flag):
        return (False, True)
    options = tuple(setting.options) if isinstance(setting, Choice) else (setting.default,)
    return setting.search or options


def value_text(value: Value) -> str:
    return str(value).lower() if isinstance(value, bool | str) else exact(value)


def in_order(values: Iterable[Value]) -> list[Value]:
    """Each once: the named ones as they come, and then the numbers from the least."""
    return sorted(dict.fromkeys(values), key=lambda v: -math.inf if isinstance(v, str) else v)


def read_values(setting: Setting, text: str) -> tuple[Value, ...]:
    """From a list set off by commas, semicolons or spaces. Numbers are put in order."""
    whole = isinstance(setting, Real) and setting.whole
    values = in_order(setting.parse(each) for each in list_items(text, whole))
    if not values:
        raise InputError(f"Give at least one value of {setting.name} to try.")
    return tuple(values)


def held_fixed(settings: Values, space: Space) -> dict[str, Value]:
    """What must change beside the tuned settings, if these are to take effect."""
    changes = (change for name in space for change in _OVERRULED.get(name, {}).items())
    return {k: v for k, v in changes if k not in space and settings.get(k, v) != v}


def lightened(settings: Values, space: Space) -> dict[str, Value]:
    """What saves time in the folds, and changes little in the order of the candidates."""
    if "trees" in space or settings.get("trees", 0) <= FEWEST_TREES:
        return {}
    return {"trees": max(settings["trees"] // 5, FEWEST_TREES)}


def grid(space: Space) -> list[dict[str, Value]]:
    count = math.prod(map(len, space.values()))
    if count > MOST_CANDIDATES:
        raise InputError(
            f"The grid has {count:,} combinations, and the limit is {MOST_CANDIDATES:,}. Try "
            "fewer values, or a random search."
        )
    return [dict(zip(space, each, strict=True)) for each in itertools.product(*space.values())]


def _value_at(values: Sequence[Value], place: float) -> Value:
    """Along 0 to 1, each named option takes as much room as a listed number would.

    Numbers lie anywhere from the least to the greatest, on a log scale if those differ fivefold.
    """
    named = [each for each in values if isinstance(each, bool | str)]
    numbers = [each for each in values if not isinstance(each, bool | str)]
    if (place := place * len(values)) < len(named):
        return named[int(place)]
    share, low, high = (place - len(named)) / len(numbers), min(numbers), max(numbers)
    is_whole = isinstance(low, int)
    start, stop = low - 0.5 * is_whole, high + 0.5 * is_whole
    on_logs = 0 < 5 * low <= high
    drawn = start * (stop / start) ** share if on_logs else start + share * (stop - start)
    return min(max(round(drawn) if is_whole else float(f"{drawn:.3g}"), low), high)


def at_random(space: Space, count: int, seed: int) -> list[dict[str, Value]]:
    """All different, and so fewer than `count` if the space is small.

    A scrambled Halton sequence spreads even the first few out, in case the search is stopped.
    """
    from scipy.stats import qmc

    points = qmc.Halton(len(space), rng=np.random.default_rng([11, seed])).random(20 * count)
    found = dict.fromkeys(tuple(map(_value_at, space.values(), each)) for each in points.tolist())
    return [dict(zip(space, each, strict=True)) for each in itertools.islice(found, count)]


def complexities(family: Family, candidates: Sequence[Values]) -> np.ndarray:
    """The sum of a candidate's places in each numeric setting, from 0 at its simplest to 1.

    A named value, such as "auto", is taken to lie midway.
    """
    total = np.zeros(len(candidates))
    simpler_when_larger = {each.name for each in family.settings if each.restrains == "raise"}
    for name in candidates[0]:
        numbers = {each[name] for each in candidates if not isinstance(each[name], str)}
        order = sorted(numbers, reverse=name in simpler_when_larger)
        places = {value: at / max(len(order) - 1, 1) for at, value in enumerate(order)}
        total += [places.get(each[name], 0.5) for each in candidates]
    return total

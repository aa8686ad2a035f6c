"""A model's settings are declared once. Forms, `--set`, validation and saving all read this."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NoReturn

from analysis.core.errors import InputError
from analysis.core.typed_numbers import finite_number, number_rows
from analysis.core.wording import exact, listed, quoted, rounded, suggestion

Value = bool | int | float | str
Values = Mapping[str, Any]
AUTOMATIC = {"auto": "Automatic"}  # the options of a number that a fit can choose itself


@dataclass(frozen=True)
class Setting:
    name: str
    label: str
    default: Value
    help: str
    advanced: bool = field(default=False, kw_only=True)
    # True or False if the setting only means something for classes, or only for numbers.
    for_classes: bool | None = field(default=None, kw_only=True)
    # A default that depends on which other settings were given; None keeps `default`.
    default_from: Callable[[Values], Value | None] | None = field(default=None, kw_only=True)

    # Whether the form shows it, given the other settings.
    applies: Callable[[Values], bool] = field(default=lambda _values: True, kw_only=True)
    # The values that tuning offers to try; empty if it is not worth tuning.
    search: tuple[Value, ...] = field(default=(), kw_only=True)
    # The way to change it that restrains an overfitted model: "raise", "lower" or "turn on".
    restrains: str = field(default="", kw_only=True)
    # What a model that was saved before the setting existed behaved like; None is `default`.
    formerly: Value | None = field(default=None, kw_only=True)

    def parse(self, value: Value) -> Value:
        """The value in its proper type, from that or from typed text."""
        raise NotImplementedError

    def shown(self, value: Value) -> Value:
        """The value for a reader, where it holds more than one needs."""
        return value

    def in_words(self, value: Value) -> str:
        """As the form shows it."""
        if isinstance(value, bool):
            return "yes" if value else "no"
        shown = getattr(self, "options", {}).get(value) or self.shown(value)
        return (shown or "the default") if isinstance(shown, str) else exact(shown)

    def refuse(self, value: Value, expected: str) -> NoReturn:
        raise InputError(f"The setting {self.name} must be {expected}, not {quoted(str(value))}.")


@dataclass(frozen=True)
class Real(Setting):
    low: float = 0.0
    high: float = math.inf
    whole: bool = field(default=False, kw_only=True)

    def parse(self, value: Value) -> Value:
        number = finite_number(value)
        if number is None or not self.low <= number <= self.high or (self.whole and number % 1):
            self.refuse(value, self.expected())
        return int(number) if self.whole else number

    def expected(self) -> str:
        end = f"to {exact(self.high)}" if self.high < 10**9 else "up"
        return f"{'a whole number' if self.whole else 'a number'} from {exact(self.low)} {end}"


@dataclass(frozen=True)
class Integer(Real):
    high: float = 10**9
    whole: bool = field(default=True, kw_only=True)


@dataclass(frozen=True)
class Choice(Setting):
    options: Mapping[str, str] = field(default_factory=dict)  # value: label
    # Whether the form offers an option, given the other settings. It must offer the default.
    offers: Callable[[str, Values], bool] = field(default=lambda *_: True, kw_only=True)

    def parse(self, value: Value) -> Value:
        if str(value).lower() not in self.options:
            self.refuse(value, listed(list(self.options), len(self.options), "or"))
        return str(value).lower()


@dataclass(frozen=True)
class RealOrChoice(Real):
    options: Mapping[str, str] = field(default_factory=dict)

    def parse(self, value: Value) -> Value:
        return str(value).lower() if str(value).lower() in self.options else super().parse(value)

    def expected(self) -> str:
        return f"{', '.join(self.options)} or {super().expected()}"


@dataclass(frozen=True)
class Flag(Setting):
    def parse(self, value: Value) -> Value:
        if str(value).lower() not in ("true", "false"):
            self.refuse(value, "true or false")
        return str(value).lower() == "true"


@dataclass(frozen=True)
class Structured(Setting):
    """Text with a syntax of its own, which the family reads and its own editor writes."""

    def parse(self, value: Value) -> Value:
        return str(value)


@dataclass(frozen=True)
class ClassShares(Choice):
    """One of the options, or a positive number for each class: `0.3,0.7`."""

    def parse(self, value: Value) -> Value:
        if str(value).lower() in self.options:
            return str(value).lower()
        rows = number_rows(str(value))
        if len(rows) != 1 or min(rows[0]) <= 0:
            self.refuse(value, f"{', '.join(self.options)} or a positive number for each class")
        return str(value)


@dataclass(frozen=True)
class ClassMatrix(Setting):
    """Empty, or a row for each actual class with a cost for each predicted one: `0,1;5,0`."""

    def parse(self, value: Value) -> Value:
        rows = number_rows(str(value))
        square = rows and all(len(row) == len(rows) for row in rows)
        if value != "" and not (
            square and all(row[k] == min(row) == 0 < max(row) for k, row in enumerate(rows))
        ):
            self.refuse(
                value,
                "a square of costs such as 0,1;5,0, with zeros on the diagonal, "
                "nothing negative, and some cost in every row",
            )
        return str(value)

    def in_words(self, value: Value) -> str:
        rows = (", ".join(map(rounded, row)) for row in number_rows(str(value)))
        return " and ".join(f"({row})" for row in rows) + " by actual class" if value else "equal"


def complete(declared: Sequence[Setting], given: Values) -> dict[str, Value]:
    """Check what is given, and fill in the rest."""
    by_name = {setting.name: setting for setting in declared}
    for name in given:
        if name not in by_name:
            known = f"The settings are {listed(list(by_name), len(by_name))}." if by_name else ""
            hint = suggestion(name, by_name) or f" {known or 'This model has none.'}"
            raise InputError(f"There is no setting {quoted(name)}.{hint}")
    parsed = {name: by_name[name].parse(value) for name, value in given.items()}

    def default(setting: Setting) -> Value:
        following = setting.default_from(parsed) if setting.default_from else None
        return setting.default if following is None else following

    return {name: parsed.get(name, default(setting)) for name, setting in by_name.items()}

"""The text of the `terms` setting, which the term builder writes: `. + poly(age, 2) + a:b`."""

import itertools
import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import NoReturn

from analysis.core.errors import InputError
from analysis.core.wording import listed, quoted

EVERY = "."
MOST_DEGREE = 10
MOST_SPLINE_COLUMNS = 30
_MOST_CROSSED = 10
_TOKEN = re.compile(r"\s*(?:`((?:[^`]|``)*)`|([+:*(),|])|((?:(?<=\d[eE])\+|[^+:*(),|`])+))")
_BARE = re.compile(r"-?\w[\w.\-]*")


class Shape(StrEnum):
    PLAIN = "plain"
    POLY = "poly"  # poly(x, 3)
    SPLINE = "spline"  # spline(x, 4): natural cubic, with that many coefficients
    BANDS = "bands"  # bands(x, 30, 50)
    RANGE = "range"  # range(x, 30, inf): one flag
    LEVELS = "levels"  # levels(c, A|B, C): a flag per group, and the other levels are the base
    BASE = "base"  # base(c, A)
    MISSING = "missing"  # missing(x): a flag, beside x's main effect
    OMIT = "omit"  # omit(x): no main effect


@dataclass(frozen=True)
class Use:
    """How a term uses one column."""

    column: str
    shape: Shape = Shape.PLAIN
    arguments: tuple[tuple[str, ...], ...] = ()

    @classmethod
    def of(cls, column: str, shape: Shape, values: Iterable[object] = ()) -> "Use":
        return cls(column, shape, tuple((str(value),) for value in values))

    @property
    def numbers(self) -> list[float]:
        try:
            return [float(text) for (text,) in self.arguments]
        except ValueError:
            return [math.nan]

    def check(self) -> None:
        numbers, count = self.numbers, len(self.arguments)
        most = MOST_DEGREE if self.shape is Shape.POLY else MOST_SPLINE_COLUMNS
        sized = (
            count == 1 and numbers[0] in range(1, most + 1),
            f"a whole number from 1 to {most}",
        )
        valid, needs = {
            Shape.POLY: sized,
            Shape.SPLINE: sized,
            Shape.BANDS: (count and all(map(math.isfinite, numbers)), "one or more cut points"),
            Shape.RANGE: (count == 2 and numbers[0] < numbers[-1], "a lower and an upper end"),
            Shape.LEVELS: (count, "one or more levels"),
            Shape.BASE: (count == 1, "one level"),
        }.get(self.shape, (not count, "nothing but the column"))
        if not valid:
            raise InputError(f"The term {self.text} needs {needs}.")

    @property
    def text(self) -> str:
        if self.shape is Shape.PLAIN:
            return _word(self.column)
        arguments = ("|".join(map(_word, group)) for group in self.arguments)
        return f"{self.shape}({', '.join([_word(self.column), *arguments])})"


def _word(text: str) -> str:
    return text if _BARE.fullmatch(text) else f"`{text.replace('`', '``')}`"


Product = tuple[Use, ...]


def is_main_effect(product: Product) -> bool:
    return len(product) == 1 and product[0].shape is not Shape.MISSING


@dataclass(frozen=True)
class Formula:
    products: tuple[Product, ...] = ()
    every: bool = True  # a predictor with no main effect among the products gets a plain one

    @property
    def text(self) -> str:
        terms = (":".join(use.text for use in product) for product in self.products)
        return " + ".join([*([EVERY] if self.every else []), *terms])

    @property
    def interactions(self) -> list[Product]:
        """With any flags for missing values."""
        return [product for product in self.products if not is_main_effect(product)]

    def main_effect(self, column: str) -> Use:
        own = (x[0] for x in self.products if is_main_effect(x) and x[0].column == column)
        return next(own, Use(column, Shape.PLAIN if self.every else Shape.OMIT))

    def with_main_effect(self, use: Use) -> "Formula":
        """Interactions that used the column as its main effect did follow the change."""
        old = self.main_effect(use.column)
        substitute = use if use.shape is not Shape.OMIT else old
        kept = [
            tuple(substitute if each == old else each for each in product)
            for product in self.products
            if not is_main_effect(product) or product[0].column != use.column
        ]
        implied = self.every and use.shape is Shape.PLAIN
        return Formula((*kept, *([] if implied else [(use,)])), self.every)

    def with_interactions(self, groups: Iterable[Sequence[str]]) -> "Formula":
        def use(column: str) -> Use:
            main = self.main_effect(column)
            return Use(column) if main.shape is Shape.OMIT else main

        added = (tuple(map(use, group)) for group in groups)
        return Formula(_distinct([*self.products, *added]), self.every)

    def without(self, products: Sequence[Product]) -> "Formula":
        return Formula(tuple(each for each in self.products if each not in products), self.every)


def _distinct(products: Iterable[Product]) -> tuple[Product, ...]:
    first: dict[frozenset[Use], Product] = {}
    for product in products:
        first.setdefault(frozenset(product), tuple(dict.fromkeys(product)))
    return tuple(first.values())


class _Parser:
    def __init__(self, text: str) -> None:
        self.text, self.at = text.strip(), 0

    def fail(self, expected: str) -> NoReturn:
        rest = self.text[self.at :].strip()
        where = f"at {quoted(rest[:30])}" if rest else "at the end"
        raise InputError(f"The terms need {expected} {where}. Put unusual names in `backticks`.")

    def takes(self, sign: str) -> bool:
        found = _TOKEN.match(self.text, self.at)
        if not found or sign not in (found[2], (found[3] or "").strip()):
            return False
        self.at = found.end()
        return True

    def word(self) -> str:
        found = _TOKEN.match(self.text, self.at)
        if not found or found[2]:
            self.fail("a name")
        self.at = found.end()
        return found[3].strip() if found[1] is None else found[1].replace("``", "`")

    def use(self) -> Use:
        name = self.word()
        if not self.takes("("):
            return Use(name)
        if name not in list(Shape):
            self.fail(f"{listed(list(Shape)[1:], 9, 'or')} in place of {quoted(name)}")
        column, arguments = self.word(), []
        while self.takes(","):
            group = [self.word()]
            while self.takes("|"):
                group.append(self.word())
            arguments.append(tuple(group))
        if not self.takes(")"):
            self.fail("a closing bracket")
        use = Use(column, Shape(name), tuple(arguments))
        use.check()
        return use

    def crossing(self) -> list[Product]:
        """`a*b` is `a + b + a:b`."""
        parts = [[self.use()]]
        while (crossed := self.takes("*")) or self.takes(":"):
            parts += [[]] if crossed else []
            parts[-1].append(self.use())
        if len(parts) > _MOST_CROSSED:
            self.fail(f"at most {_MOST_CROSSED} crossed columns")
        sizes = range(1, len(parts) + 1)
        return [
            tuple(itertools.chain(*some))
            for size in sizes
            for some in itertools.combinations(parts, size)
        ]


def parse_formula(text: str) -> Formula:
    parser, every = _Parser(text), False
    products: list[Product] = []
    if not parser.text:
        return Formula()
    while not (every or products) or parser.takes("+"):
        if parser.takes(EVERY):
            every = True
        else:
            products += parser.crossing()
    if parser.at < len(parser.text):
        parser.fail("a plus sign")
    return Formula(_distinct(products), every)

"""Reads a formula into an expression. Only the listed operators and functions exist."""

import math
import re
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple, NoReturn

import numpy as np

from analysis.core.errors import InputError
from analysis.core.typed_numbers import finite_number
from analysis.core.wording import counted, exact, quoted, suggestion
from analysis.data.table import DATE_TYPE, Column, Kind, Table
from analysis.prepare.encoding import as_days
from analysis.prepare.evaluation import FUNCTIONS
from analysis.prepare.expression import (
    Apply,
    Constant,
    Expression,
    IfElse,
    Lookup,
    Ref,
    call,
    mapped,
    nodes,
)

MOST_CHARACTERS = 5_000
MOST_DEPTH = 100

_WORD = r"[^\W\d][\w.]*"
_TOKEN = re.compile(
    rf"""\s*(?:(?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?)|(?P<word>{_WORD})
    |(?P<name>\[(?:[^\]]|\]\])*\]|`[^`]*`)
    |(?P<label>"(?:[^"]|"")*"|'(?:[^']|'')*'|“[^”]*”)
    |(?P<sign>\*\*|[<>=!]=|<>|&&|\|\||[-+*/^<>=!&|(),−×÷≤≥≠])|(?P<other>\S))""",
    re.VERBOSE,
)
_KEYWORDS = {"and", "or", "not", "in", "if", "then", "else", "missing"}
_SIGNS = {"**": "^", "==": "=", "<>": "!=", "≠": "!=", "≤": "<=", "≥": ">=", "−": "-", "×": "*"}
_SIGNS |= {"÷": "/", "&": "and", "&&": "and", "|": "or", "||": "or", "!": "not"}
_ALIASES = {"ln": "log", "ceil": "ceiling", "pmin": "min", "pmax": "max", "is.na": "is_missing"}
_NOT, _COMPARISON, _MINUS = 3, 4, 7
_COMPARISONS = ("=", "!=", "<", "<=", ">", ">=", "in")
_BINDING = {"or": 1, "and": 2, "+": 5, "-": 5, "*": 6, "/": 6, "^": 8}
_BINDING |= dict.fromkeys(_COMPARISONS, _COMPARISON)
_TOO_DEEP = f"The formula goes more than {MOST_DEPTH} steps deep. Work it out in several columns."


class _Token(NamedTuple):
    kind: str
    text: str
    position: int


def reference(name: str) -> str:
    """A column as a formula spells it."""
    plain = re.fullmatch(_WORD, name) and name.lower() not in _KEYWORDS
    return name if plain else f"[{name.replace(']', ']]')}]"


def literal(label: str) -> str:
    return '"' + label.replace('"', '""') + '"'


def _tokens(text: str) -> list[_Token]:
    tokens = []
    for found in _TOKEN.finditer(text.rstrip()):
        kind = str(found.lastgroup)
        piece, position = found[kind], found.start(kind)
        if kind == "other":
            fault = "is never closed" if piece in "[`\"'“" else "has no meaning in a formula"
            raise InputError(f"The {piece} at position {position + 1} {fault}.")
        if kind in ("name", "label"):
            piece = piece[1:-1].replace(piece[-1] * 2, piece[-1])
        elif kind == "sign" or piece.lower() in _KEYWORDS:
            kind, piece = "sign", _SIGNS.get(piece, piece.lower())
        tokens.append(_Token(kind, piece, position))
    return [*tokens, _Token("end", "", len(text))]


def _days(text: str) -> float:
    try:
        dated = re.fullmatch(r"[0-9]{4}-[0-9-]+([ T][0-9:.]+)?", text.strip())
        return float(as_days(np.array(text.strip() if dated else "?", DATE_TYPE)))
    except ValueError:
        raise InputError(f"{quoted(text)} is not a date such as 2024-03-31.") from None


class _Parser:
    """Precedence climbing."""

    def __init__(self, text: str) -> None:
        self._left = _tokens(text)[::-1]
        self._depth = 0

    def _sign(self) -> str:
        return self._left[-1].text if self._left[-1].kind == "sign" else ""

    def _takes(self, sign: str) -> bool:
        return self._sign() == sign and bool(self._left.pop())

    def _refuse(self, wanted: str) -> NoReturn:
        kind, text, position = self._left[-1]
        if kind == "end":
            raise InputError(f"The formula ends too soon: it needs {wanted}.")
        raise InputError(f"Position {position + 1} has {quoted(text)} but needs {wanted}.")

    def _expect(self, sign: str) -> None:
        if not self._takes(sign):
            self._refuse(quoted(sign))

    def whole(self) -> Expression:
        root = self._expression()
        if self._left[-1].kind != "end":
            self._refuse("an operator. Put an unusual column name in [square brackets]")
        return root

    def _expression(self, tighter_than: int = 0) -> Expression:
        self._depth += 1
        if self._depth > MOST_DEPTH:
            raise InputError(_TOO_DEEP)
        left, compared = self._operand(), False
        while (binding := _BINDING.get(sign := self._sign(), 0)) > tighter_than:
            if compared and binding == _COMPARISON:
                raise InputError("Join comparisons with “and”, as in 1 < x and x < 5.")
            compared = binding == _COMPARISON
            self._left.pop()
            if sign == "in":
                left = self._among(left)
            else:
                left = call(sign, left, self._expression(binding - (sign == "^")))
        self._depth -= 1
        return left

    def _arguments(self) -> list[Expression]:
        self._expect("(")
        arguments = [self._expression()]
        while self._takes(","):
            arguments.append(self._expression())
        self._expect(")")
        return arguments

    def _among(self, subject: Expression) -> Expression:
        values = [each.value if isinstance(each, Constant) else None for each in self._arguments()]
        if None in values:
            raise InputError('“in” takes a list of numbers or labels, such as ("A", "B").')
        return Lookup(subject, tuple((v, 1.0) for v in values if v is not None), Constant(0.0))

    def _opens_a_list(self) -> bool:
        """Tells if(a, b, c) from if (a) then b else c."""
        depth = 0
        for kind, text, _ in reversed(self._left):
            sign = text if kind == "sign" else ""
            depth += (sign == "(") - (sign == ")")
            if depth == 0 or (depth, sign) == (1, ","):
                return depth == 1
        return False

    def _operand(self) -> Expression:
        if self._takes("("):
            inner = self._expression()
            self._expect(")")
            return inner
        if self._takes("+"):
            return self._expression(_MINUS)
        if self._takes("-"):
            inner = self._expression(_MINUS)
            if isinstance(inner, Constant) and isinstance(inner.value, float):
                return Constant(-inner.value)
            return call("-", 0.0, inner)
        if self._takes("not"):
            return call("not", self._expression(_NOT))
        if self._takes("missing"):
            return Constant(None)
        if self._takes("if"):
            return self._function("if") if self._opens_a_list() else self._if_then_else()
        if self._left[-1].kind in ("sign", "end"):
            self._refuse("a column, a number or a label")
        kind, text, _ = self._left.pop()
        if kind == "number":
            if math.isinf(float(text)):
                raise InputError(f"{text} is too large a number.")
            return Constant(float(text))
        if kind == "word" and self._sign() == "(":
            return self._function(text)
        while kind == "word" and self._left[-1].kind == "word":  # a name with spaces
            text += " " + self._left.pop().text
        return Constant(text) if kind == "label" else Ref(text)

    def _if_then_else(self) -> Expression:
        condition = self._expression()
        self._expect("then")
        then = self._expression()
        self._expect("else")
        return IfElse(condition, then, self._expression())

    def _function(self, written: str) -> Expression:
        name = _ALIASES.get(written.lower(), written.lower())
        if name not in (*FUNCTIONS, "if", "ifelse", "date"):
            hint = suggestion(name, FUNCTIONS)
            raise InputError(f"There is no function {quoted(written)}.{hint}")
        arguments = self._arguments()
        if name == "date":
            match arguments:
                case [Constant(str(text))]:
                    return call("+", 0.0, _days(text))  # a bare number may not meet a date
            raise InputError('Write a date as date("2024-03-31").')
        function = FUNCTIONS.get(name)
        least, most = (function.least, function.most) if function else (3, 3)
        if not least <= len(arguments) <= most:
            wanted = counted(most, "value") if least == most else f"{least} to {most} values"
            raise InputError(f"{written} takes {wanted}, not {len(arguments)}.")
        return Apply(name, tuple(arguments)) if function else IfElse(*arguments)


@lru_cache(256)
def parse(text: str) -> Expression:
    if not text.strip():
        raise InputError("The formula is empty.")
    if len(text) > MOST_CHARACTERS:
        raise InputError(f"A formula can have {MOST_CHARACTERS:,} characters, not {len(text):,}.")
    root = _Parser(text).whole()
    if any(depth > MOST_DEPTH for _, depth in nodes(root)):
        raise InputError(_TOO_DEEP)
    return root


def value_for(column: Column, given: float | str) -> float | str:
    """As that column holds it: 1 is the label "1" of a category, and "2024-03-31" a date."""
    if column.coded:
        return given if isinstance(given, str) else exact(given)
    if not isinstance(given, str):
        return given
    if column.kind is Kind.DATE:
        return _days(given)
    if (number := finite_number(given.replace("−", "-"))) is None:
        raise InputError(f"{quoted(column.name)} holds numbers, and {quoted(given)} is not one.")
    return number


def check_level(column: Column, level: str) -> None:
    if level not in column.levels:
        hint = suggestion(level, column.levels[:1000])
        raise InputError(f"{quoted(column.name)} has no level {quoted(level)}.{hint}")


def bound(node: Expression, table: Table, checking: bool = False) -> Expression:
    """With each constant that meets a column in that column's terms. Checking finds typos."""

    def meeting(other: Expression, value: float | str) -> float | str:
        if not isinstance(other, Ref):
            return value
        column = table[other.column]
        if column.kind is Kind.DATE and not isinstance(value, str):
            raise InputError(
                f'{quoted(column.name)} holds dates. Compare it with one such as "2024-03-31", '
                f"or use year({reference(column.name)})."
            )
        value = value_for(column, value)
        if checking and isinstance(value, str):
            check_level(column, value)
        return value

    def side(one: Expression, other: Expression) -> Expression:
        if not isinstance(one, Constant):
            return one
        if one.value is None:
            raise InputError("Nothing can be compared with missing. Use is_missing(…).")
        return Constant(meeting(other, one.value))

    match node := mapped(node, lambda child: bound(child, table, checking)):
        case Apply(function, (left, right)) if function in _COMPARISONS:
            return call(function, side(left, right), side(right, left))
        case Lookup(subject, cases):
            return replace(node, cases=tuple((meeting(subject, key), v) for key, v in cases))
    return node

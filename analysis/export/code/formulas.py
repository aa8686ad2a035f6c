"""Expressions as spreadsheet formulas. An error value stands for a missing one."""

from collections.abc import Callable, Mapping

from analysis.models.program import COMPARISONS, Program, Rated, Rating, run_of
from analysis.prepare.expression import (
    Apply,
    Bands,
    Constant,
    Expression,
    IfElse,
    Lookup,
    Ref,
    Scalar,
    nodes,
)

DAYS_BEFORE_1970 = 25569  # in a workbook's count
_LONGEST_LITERAL = 200  # Excel allows 255 characters
_FUNCTIONS = {
    "/": "({0}/{1})",
    "^": "IF({1}=0,1+0*{0},IF(AND({0}<0,{1}<>INT({1})),NA(),POWER({0},{1})))",
    "and": "IF(OR(IFERROR({0}=0,FALSE),IFERROR({1}=0,FALSE)),0,1+0*{0}*{1})",
    "or": "IF(OR(IFERROR({0}<>0,FALSE),IFERROR({1}<>0,FALSE)),1,0*{0}*{1})",
    "is_missing": "IF(ISERROR({0}),1,0)",
    "log": "LN({0})",
    "floor": "INT({0})",
    "mod": "MOD({0},{1})",
    "pnorm": "NORMSDIST({0})",
    "number": '_xlfn.NUMBERVALUE({0},"."," ")',
    # Joined to text, a fraction takes the system's decimal mark, which is the second sign of 1/2.
    "label": 'SUBSTITUTE({0}&"",MID(1/2&"",2,1),".")',
    "concat": "({0}&{1})",
    **{
        name: f"{name.upper()}({{0}})"
        for name in ("abs", "sign", "sqrt", "exp", "log10", "sin", "cos", "atan")
    },
    **{name: f"{name.upper()}({{0}}+{DAYS_BEFORE_1970})" for name in ("year", "month", "day")},
}


def _literal(value: Scalar) -> str:
    if value is None:
        return "NA()"
    if not isinstance(value, str):
        text = repr(float(value)).upper().removesuffix(".0")
        return f"({text})" if value < 0 else text
    pieces = [
        value[at : at + _LONGEST_LITERAL] for at in range(0, len(value) or 1, _LONGEST_LITERAL)
    ]
    text = "&".join('"' + each.replace('"', '""') + '"' for each in pieces)
    return f"({text})" if len(pieces) > 1 else text


def short_enough(program: Program) -> Program:
    """Excel holds 8,192 characters in a formula, and 64 functions inside each other."""

    def characters(root: Expression) -> int:
        return sum(250 if isinstance(node, Lookup | Bands) else 40 for node, _ in nodes(root))

    return program.in_pieces(characters, 2400)


class Formulas:
    """`listed` puts values in a column of cells and `tabled` finds a rating: both give ranges."""

    def __init__(
        self,
        program: Program,
        cells: Mapping[str, str],
        listed: Callable[[tuple[Scalar, ...]], str],
        tabled: Callable[[Rating], tuple[str, str]],
    ) -> None:
        self._program, self._cells, self._listed, self._tabled = program, cells, listed, tabled

    def _test(self, node: Expression) -> str:
        if not (isinstance(node, Apply) and node.function in COMPARISONS):
            return f"{self.of(node)}<>0"
        left, right = map(self.of, node.arguments)
        if any(map(self._program.is_label, node.arguments)):  # = would ignore capitals
            return (
                f"EXACT({left},{right})" if node.function == "=" else f"NOT(EXACT({left},{right}))"
            )
        return f"{left}{node.function.replace('!=', '<>')}{right}"

    def _call(self, node: Apply) -> str:
        if node.function in COMPARISONS:
            return f"IF({self._test(node)},1,0)"
        if node.function in ("+", "-", "*"):
            return f"({node.function.join(map(self.of, run_of(node)))})"
        *arguments, last = map(self.of, node.arguments)
        if node.function == "coalesce":
            return "".join(f"IFERROR({each}," for each in arguments) + last + ")" * len(arguments)
        formula = _FUNCTIONS[node.function].format(*arguments, last)
        if node.function == "label" and (texts := self._program.long_numerals):
            cases = tuple((float(text), text) for text in texts)
            return self._look_up(Lookup(node.arguments[0], cases), formula)
        return formula

    def _matches(self, keys: str, subject: Expression) -> str:
        x = self.of(subject)
        return f"EXACT({keys},{x})" if self._program.is_label(subject) else f"({keys}={x})"

    def _look_up(self, node: Lookup, other: str) -> str:
        if not node.cases:
            return f"IF(ISERROR({self.of(node.subject)}),NA(),{other})"
        keys, values = zip(*dict(node.cases).items(), strict=True)
        numbers = self._listed(tuple(float(at + 1) for at in range(len(keys))))
        place = f"SUMPRODUCT({self._matches(self._listed(keys), node.subject)}*{numbers})"
        return f"IF({place}=0,{other},INDEX({self._listed(values)},{place}))"

    def of(self, node: Expression) -> str:
        match node:
            case Ref():
                return self._cells[node.column]
            case Constant():
                return _literal(node.value)
            case Apply():
                return self._call(node)
            case IfElse():
                branches = f"{self.of(node.then)},{self.of(node.otherwise)}"
                return f"IF({self._test(node.condition)},{branches})"
            case Rated():
                keys, values = self._tabled(node.rating)
                if self._program.is_label(node.subject):
                    return f"SUMPRODUCT({self._matches(keys, node.subject)}*{values})"
                return f"INDEX({values},{self.of(node.subject)})"
            case Lookup():
                return self._look_up(node, self.of(node.otherwise or node.subject))
        x, sign = self.of(node.subject), "<=" if node.starts else "<"
        passed = f"SUMPRODUCT(1*({self._listed(node.edges)}{sign}{x}))" if node.edges else f"0*{x}"
        return f"INDEX({self._listed(node.values)},1+{passed})"

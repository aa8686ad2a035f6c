"""A small expression tree. Formulas parse to it, steps are defined by it, and exports print it.

A value is a finite number, a label, or missing. A date is a number: days since 1970, with the time
as a fraction. Truth is 1 or 0, and any number but 0 counts as true. An infinite or undefined
number, whether read or worked out, is missing.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

Scalar = float | str | None


@dataclass(frozen=True)
class Ref:
    column: str


@dataclass(frozen=True)
class Constant:
    value: Scalar


@dataclass(frozen=True)
class Apply:
    """An operator or function of `evaluation.FUNCTIONS`.

    It is missing if any argument is, except for `is_missing`, `coalesce`, and, as in SQL and R,
    `0 and missing` (0) and `1 or missing` (1).
    """

    function: str
    arguments: tuple["Expression", ...]


@dataclass(frozen=True)
class IfElse:
    """Missing if the condition is. The branch that is not taken does not matter."""

    condition: "Expression"
    then: "Expression"
    otherwise: "Expression"


@dataclass(frozen=True)
class Lookup:
    """The value paired with the subject. Missing if the subject is."""

    subject: "Expression"
    cases: tuple[tuple[float | str, Scalar], ...]
    otherwise: Constant | None = None  # None leaves other values as they are


@dataclass(frozen=True)
class Bands:
    """values[i] for the first i with subject <= edges[i], or else the last. Missing stays so."""

    subject: "Expression"
    edges: tuple[float, ...]  # ascending; there may be none
    values: tuple[float, ...] | tuple[str, ...]
    starts: bool = False  # if so, an edge starts the next band: subject < edges[i]


Expression = Ref | Constant | Apply | IfElse | Lookup | Bands


def call(function: str, *arguments: Expression | Scalar) -> Apply:
    return Apply(
        function, tuple(a if isinstance(a, Expression) else Constant(a) for a in arguments)
    )


def children(node: Expression) -> tuple[Expression, ...]:
    match node:
        case Apply():
            return node.arguments
        case IfElse():
            return node.condition, node.then, node.otherwise
        case Lookup() | Bands():
            return (node.subject,)
    return ()


def mapped(node: Expression, change: Callable[[Expression], Expression]) -> Expression:
    parts = [change(child) for child in children(node)]
    match node:
        case Apply():
            return Apply(node.function, tuple(parts))
        case IfElse():
            return IfElse(*parts)
        case Lookup() | Bands():
            return replace(node, subject=parts[0])
    return node


def nodes(root: Expression) -> Iterator[tuple[Expression, int]]:
    """Each with its depth, from left to right."""
    waiting = [(root, 1)]
    while waiting:
        node, depth = waiting.pop()
        yield node, depth
        waiting += [(child, depth + 1) for child in reversed(children(node))]


def columns_in(root: Expression) -> tuple[str, ...]:
    return tuple(dict.fromkeys(node.column for node, _ in nodes(root) if isinstance(node, Ref)))


def corrected_column(root: Expression) -> str | None:
    """The column that it passes on as it is, but for the rows that its conditions pick out."""
    branches, waiting = list[Expression](), [root]
    while waiting:
        if isinstance(node := waiting.pop(), IfElse):
            waiting += [node.then, node.otherwise]
        else:
            branches.append(node)
    names = {name for branch in branches for name in columns_in(branch)}
    return names.pop() if len(names) == 1 and any(isinstance(b, Ref) for b in branches) else None

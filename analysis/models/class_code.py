"""Classes' probabilities, as parts of a program."""

from collections.abc import Sequence

import numpy as np

from analysis.models.program import MISSING, Program, joined
from analysis.prepare.expression import Constant, Expression, IfElse, call


def _normalised(program: Program, title: str, parts: Sequence[Expression]) -> list[Expression]:
    named = [program.assign(title, each) for each in parts]
    total = program.assign(f"sum of {title}", joined("+", named))
    return [call("/", each, total) for each in named]


def softmax(program: Program, scores: Sequence[Expression]) -> list[Expression]:
    """The greatest score is taken off, so that none overflows."""
    named = [program.assign("log odds", each) for each in scores]
    greatest = program.assign("greatest log odds", call("max", *named))
    return _normalised(program, "odds", [call("exp", call("-", x, greatest)) for x in named])


def corrected(
    program: Program, shares: Sequence[Expression], correction: np.ndarray | None
) -> list[Expression]:
    """As `protocol.correct`."""
    if correction is None:
        return list(shares)
    factors = zip(shares, correction.tolist(), strict=True)
    return _normalised(program, "corrected shares", [call("*", *pair) for pair in factors])


def likeliest(program: Program, classes: Sequence[str], shares: Sequence[Expression]) -> Expression:
    """Of equals, the first."""
    greatest = program.assign("greatest probability", call("max", *shares))
    pairs = zip(classes, shares, strict=True)
    return joined(
        "coalesce", [IfElse(call("=", p, greatest), Constant(x), MISSING) for x, p in pairs]
    )

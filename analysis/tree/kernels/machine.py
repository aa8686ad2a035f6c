"""Two things that the innermost loops need, and that numba does not do by itself."""

from typing import Any

from llvmlite import ir  # type: ignore[import-untyped]
from numba import types
from numba.extending import intrinsic

from analysis.core.compiled import Function, kernel


def borrowing(function: Function) -> Function:
    """A kernel that makes no array, nor calls one that does, and so counts no references.

    Otherwise every slice is an atomic update, of a count that all the folds' threads share.
    """
    compiled: Any = kernel(function)
    compiled.targetoptions["_nrt"] = False
    return compiled


@intrinsic
def add_four(_context: Any, cells: Any, first: Any, amounts: Any) -> Any:
    """`cells[first : first + 4] += amounts` as one vector addition, where numba would make four."""

    def generate(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        start = builder.gep(
            context.make_array(cells)(context, builder, arguments[0]).data, [arguments[1]]
        )
        four = ir.VectorType(ir.DoubleType(), 4)
        place, vector = builder.bitcast(start, four.as_pointer()), ir.Constant(four, ir.Undefined)
        for at in range(4):
            amount = builder.extract_value(arguments[2], at)
            vector = builder.insert_element(vector, amount, ir.IntType(32)(at))
        builder.store(builder.fadd(builder.load(place, align=8), vector), place, align=8)
        return context.get_dummy_value()

    return types.void(types.float64[::1], types.int64, types.UniTuple(types.float64, 4)), generate

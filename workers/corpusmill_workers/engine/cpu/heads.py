"""Arithmetic on all of one attention head's entries at once, as LLVM vectors.

Left to itself, LLVM unrolls a loop over a narrow head and then fails to vectorise it. Each vector
is given as a contiguous array and a flat index, and `width` must be a constant.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from corpusmill_workers.engine.cpu.intrinsics import I32, call

FLOAT = ir.FloatType()


def _operands(context: Any, builder: Any, signature: Any, values: Any) -> tuple[Any, Any, Any]:
    """The first vector's address, and both vectors in float32."""
    width, places = signature.args[4].literal_value, []
    for kind, array, index in ((signature.args[n], *values[n : n + 2]) for n in (0, 2)):
        entry = FLOAT if kind.dtype == types.float32 else ir.HalfType()  # Halves arrive as int16.
        address = builder.gep(context.make_array(kind)(context, builder, array).data, [index])
        places.append(builder.bitcast(address, ir.VectorType(entry, width).as_pointer()))
    first, second = (builder.load(place, align=2) for place in places)
    return places[0], first, builder.fpext(second, first.type)


@intrinsic(prefer_literal=True)
def dot(_: Any, query: Any, at: Any, cache: Any, entry: Any, width: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        products = builder.fmul(*_operands(context, builder, signature, values)[1:])
        name = f"llvm.vector.reduce.fadd.v{width.literal_value}f32"
        total = call(builder, name, FLOAT, FLOAT(0), products)
        total.fastmath.add("fast")
        return total

    return types.float32(query, types.int64, cache, types.int64, width), generate


@intrinsic(prefer_literal=True)
def add_scaled(_: Any, out: Any, at: Any, cache: Any, entry: Any, width: Any, weight: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        place, total, added = _operands(context, builder, signature, values)
        one = builder.insert_element(total.type(ir.Undefined), values[5], I32(0))
        weights = builder.shuffle_vector(one, one, ir.VectorType(I32, total.type.count)(None))
        builder.store(builder.fadd(total, builder.fmul(weights, added)), place, align=4)

    return types.void(out, types.int64, cache, types.int64, width, types.float32), generate

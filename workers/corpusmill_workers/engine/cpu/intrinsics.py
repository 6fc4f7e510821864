"""The instructions that numba's vectoriser cannot find by itself, as LLVM IR."""

from typing import Any, NamedTuple

from llvmlite import ir
from numba import types
from numba.core import cgutils, config
from numba.core.codegen import get_host_cpu_features
from numba.extending import intrinsic

CACHE_LINE = 64
PANEL = 64  # Output columns whose weights are stored together.
GROUP = 4  # Consecutive inputs that one instruction multiplies and sums.


class Tile(NamedTuple):
    """The largest block of sums that stays in registers."""

    rows: int
    vectors: int
    lanes: int


FEATURES = set((config.CPU_FEATURES or get_host_cpu_features()).split(","))
HAS_INT8 = "+avx2" in FEATURES
HAS_VNNI = bool({"+avx512vnni", "+avxvnni"} & FEATURES)
TILE = Tile(6, 4, 16) if "+avx512vnni" in FEATURES else Tile(6 if HAS_VNNI else 4, 2, 8)
TILE_ROWS = TILE.rows
INPUT_SHIFT = 128  # The instructions multiply unsigned inputs by signed weights.
LARGEST_WEIGHT = 127 if HAS_VNNI else 63  # AVX2 adds pairs of products in 16 bits.

I8, I16, I32, I64 = (ir.IntType(bits) for bits in (8, 16, 32, 64))
SUMS = ir.VectorType(I32, TILE.lanes)
BYTES = ir.VectorType(I8, TILE.lanes * GROUP)
WORDS = ir.VectorType(I16, TILE.lanes * 2)


def call(builder: Any, name: str, result: Any, *arguments: Any) -> Any:
    signature = ir.FunctionType(result, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, name), arguments)


def _prefetch(builder: Any, pointer: Any) -> None:
    for_reading, into_second_level, as_data = I32(0), I32(2), I32(1)
    options = for_reading, into_second_level, as_data
    call(builder, "llvm.prefetch.p0", ir.VoidType(), pointer, *options)


def _multiply_add(builder: Any, sums: Any, inputs: Any, weights: Any) -> Any:
    if HAS_VNNI:
        name = f"llvm.x86.avx512.vpdpbusd.{TILE.lanes * 32}"
        return call(builder, name, SUMS, sums, inputs, weights)
    pairs = call(builder, "llvm.x86.avx2.pmadd.ub.sw", WORDS, inputs, weights)
    ones = ir.Constant(WORDS, [1] * WORDS.count)
    return builder.add(sums, call(builder, "llvm.x86.avx2.pmadd.wd", SUMS, pairs, ones))


def _pointer(builder: Any, kind: Any, address: Any, *terms: tuple[Any, int]) -> Any:
    for value, factor in terms:
        address = builder.add(address, builder.mul(value, I64(factor)))
    return builder.inttoptr(address, kind.as_pointer())


class _Sums:
    """Registers for the products of some rows of inputs with some of a panel's columns."""

    def __init__(self, builder: Any, rows: int, first: int, count: int) -> None:
        self._builder = builder
        self._columns = [I64(column) for column in range(first, first + count, TILE.lanes)]
        self._sums = [
            [cgutils.alloca_once_value(builder, SUMS(None)) for _ in self._columns]
            for _ in range(rows)
        ]

    def add(self, inputs: list[Any], weights: Any, group: Any) -> None:
        """`inputs` has a pointer to each row's values for that group of the weights."""
        builder, step = self._builder, (group, PANEL * GROUP)
        loaded = [
            builder.load(_pointer(builder, BYTES, weights, step, (column, GROUP)), align=1)
            for column in self._columns
        ]
        for four, sums in zip(inputs, self._sums, strict=True):
            first = builder.insert_element(SUMS(ir.Undefined), builder.load(four, align=1), I32(0))
            repeated = builder.bitcast(builder.shuffle_vector(first, first, SUMS(None)), BYTES)
            for total, vector in zip(sums, loaded, strict=True):
                builder.store(_multiply_add(builder, builder.load(total), repeated, vector), total)

    def store(self, out: Any) -> None:
        builder = self._builder
        for row, sums in enumerate(self._sums):
            for total, column in zip(sums, self._columns, strict=True):
                target = _pointer(builder, SUMS, out, (I64(row * PANEL), 4), (column, 4))
                builder.store(builder.load(total), target, align=4)


@intrinsic
def multiply_tile(_: Any, inputs: Any, weights: Any, upcoming: Any, depth: Any, out: Any) -> Any:
    """out[TILE_ROWS, PANEL] = inputs[TILE_ROWS, depth] @ weights[depth / GROUP, PANEL, GROUP].

    All but `depth` are addresses. The memory at `upcoming` is fetched into cache meanwhile.
    """

    def generate(_context: Any, builder: Any, _signature: Any, arguments: Any) -> None:
        inputs, weights, upcoming, depth, out = arguments
        for column in range(0, PANEL, TILE.vectors * TILE.lanes):
            sums = _Sums(builder, TILE.rows, column, TILE.vectors * TILE.lanes)
            with cgutils.for_range(builder, builder.udiv(depth, I64(GROUP))) as loop:
                if column == 0:
                    _prefetch(builder, _pointer(builder, I8, upcoming, (loop.index, CACHE_LINE)))
                rows = [
                    _pointer(builder, I32, inputs, (depth, row), (loop.index, GROUP))
                    for row in range(TILE.rows)
                ]
                sums.add(rows, weights, loop.index)
            sums.store(out)

    return types.void(*[types.int64] * 5), generate


@intrinsic
def multiply_groups(_: Any, entries: Any, count: Any, weights: Any, out: Any) -> Any:
    """One row of `multiply_tile`, from `count` pairs of int32: a group's number and its inputs."""

    def generate(_context: Any, builder: Any, _signature: Any, arguments: Any) -> None:
        entries, count, weights, out = arguments
        sums = _Sums(builder, 1, 0, PANEL)
        with cgutils.for_range(builder, count) as loop:
            entry = _pointer(builder, I32, entries, (loop.index, 8))
            group = builder.zext(builder.load(entry), I64)
            sums.add([builder.gep(entry, [I32(1)])], weights, group)
        sums.store(out)

    return types.void(*[types.int64] * 4), generate


@intrinsic
def prefetch(_: Any, address: Any) -> Any:
    def generate(_context: Any, builder: Any, _signature: Any, arguments: Any) -> None:
        _prefetch(builder, builder.inttoptr(arguments[0], I8.as_pointer()))

    return types.void(types.int64), generate


@intrinsic
def to_half(_: Any, value: Any) -> Any:
    def generate(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        return builder.bitcast(builder.fptrunc(arguments[0], ir.HalfType()), I16)

    return types.int16(types.float32), generate


@intrinsic
def larger(_: Any, first: Any, second: Any) -> Any:
    """`max`, in the form that LLVM turns into a vector reduction."""

    def generate(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        return call(builder, "llvm.maxnum.f32", ir.FloatType(), *arguments)

    return types.float32(types.float32, types.float32), generate


@intrinsic
def power_of_two(_: Any, exponent: Any) -> Any:
    def generate(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        biased = builder.add(builder.fptosi(arguments[0], I32), I32(127))
        return builder.bitcast(builder.shl(biased, I32(23)), ir.FloatType())

    return types.float32(types.float32), generate

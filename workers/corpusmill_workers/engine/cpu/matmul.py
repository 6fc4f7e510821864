"""Kernels for int8 matrices.

Weights have a scale for each output; inputs, a scale and an offset for each row. The sums are
exact integers, so a row's result does not depend on its batch or on the number of threads.
Weights are packed as (panel of outputs, group of inputs, output in panel x input in group).
"""

import numpy as np
from numpy import float32

from corpusmill_workers.engine.cpu.compiling import LOWEST, Array, exp, inlined, kernel
from corpusmill_workers.engine.cpu.intrinsics import (
    GROUP,
    INPUT_SHIFT,
    LARGEST_WEIGHT,
    PANEL,
    TILE_ROWS,
    larger,
    multiply_groups,
    multiply_tile,
)
from corpusmill_workers.engine.randomness import draw

STORE, RELU, ADD = range(3)
MARGIN = 64  # Floats in one turn of a vectorised loop, at most.
NEGLIGIBLE = float32(18)  # A token this many nats below the best adds nothing to a float32 sum.
FLOOR = 0x01010101  # A group of inputs that are all their row's lowest, as most are after a ReLU.
SPARSE = 0.35  # With fewer of its groups above the floor, a row is quicker alone than in a tile.

_draw = inlined(draw)


@kernel
def pack(values: Array, packed: Array, scales: Array, balance: Array) -> None:
    """Moves each input's typical weight into `balance`, by which that input is then multiplied.

    Models pair large weights with small inputs and the reverse; evening both out cuts the
    rounding error of T5's output layer to a third.
    """
    depth = values.shape[1]
    balance[:] = 1e-30
    for output in range(len(values)):
        for i in range(depth):
            balance[i] += values[output, i] * values[output, i]
    for i in range(depth):
        balance[i] = np.sqrt(balance[i] / len(values))
    # Right beside another array it would be filled by scalar code, which rounds differently.
    even = np.empty(depth + 2 * MARGIN, float32)[MARGIN:-MARGIN]
    rounded = np.zeros(packed.shape[1] * GROUP, np.int8)
    groups, target = rounded.view(np.int32), packed.view(np.int32)
    for output in range(len(values)):
        largest = float32(1e-20)
        for i in range(depth):
            even[i] = values[output, i] / balance[i]
            largest = larger(largest, abs(even[i]))
        scales[output] = largest / LARGEST_WEIGHT
        for i in range(depth):
            rounded[i] = np.int32(np.rint(even[i] * (float32(LARGEST_WEIGHT) / largest)))
        for group in range(len(groups)):
            target[output // PANEL, group, output % PANEL] = groups[group]


@kernel
def mask(base: Array, depth: int, key: int, threshold: int, packed: Array) -> None:
    """Zero the same weights that `Weight` would in the unpacked matrix."""
    place = np.arange(PANEL * GROUP)
    within = (place // GROUP * depth + place % GROUP).astype(np.uint32)
    for panel in range(base.shape[0]):
        for group in range(base.shape[1]):
            first = panel * PANEL * depth + group * GROUP + key
            for i in range(PANEL * GROUP):
                kept = np.uint32(_draw(np.int64(within[i]), first)) >= np.uint32(threshold)
                packed[panel, group, i] = base[panel, group, i] * kept


@kernel
def restore(base: Array, places: Array, packed: Array, kept: float32) -> None:
    """Shrunk by `kept`, since the scales that they share with the others have grown."""
    for i in range(len(base)):
        shrunk = np.int8(np.int32(np.rint(float32(base[i]) * kept)))
        packed[i] = shrunk if places[i] else packed[i]


@kernel
def sum_outputs(packed: Array, totals: Array) -> None:
    partial = np.empty(PANEL * GROUP, np.int32)
    for panel in range(packed.shape[0]):
        partial[:] = 0
        for group in range(packed.shape[1]):
            for i in range(PANEL * GROUP):
                partial[i] += packed[panel, group, i]
        for column in range(PANEL):
            totals[panel * PANEL + column] = partial[column * GROUP : (column + 1) * GROUP].sum()


@kernel
def _quantise(x: Array, balance: Array, depth: int) -> tuple[Array, Array, Array]:
    rows = (len(x) + TILE_ROWS - 1) // TILE_ROWS * TILE_ROWS
    rounded = np.zeros((rows, depth), np.uint8)
    steps, middles = np.empty(rows, float32), np.empty(rows, float32)
    for row in range(len(x)):
        high, negated_low = LOWEST, LOWEST
        for i in range(x.shape[1]):
            high = larger(high, x[row, i] * balance[i])
            negated_low = larger(negated_low, -x[row, i] * balance[i])
        step = steps[row] = larger((high + negated_low) / float32(254), float32(1e-20))
        middle = middles[row] = (high - negated_low) / float32(2)
        for i in range(x.shape[1]):
            level = np.rint((x[row, i] * balance[i] - middle) / step)
            rounded[row, i] = np.int32(level) + INPUT_SHIFT
    return rounded, steps, middles


@inlined
def _multiply(rounded: Array, first: int, packed: Array, panel: int, tile: Array) -> None:
    depth = rounded.shape[1]
    weights = np.int64(packed.ctypes.data) + panel * depth * PANEL
    # Each of a panel's first four tiles fetches a quarter of the next panel.
    upcoming = weights + depth * PANEL + min(first // TILE_ROWS, 3) * depth * (PANEL // 4)
    inputs = np.int64(rounded.ctypes.data) + first * depth
    multiply_tile(inputs, weights, upcoming, depth, np.int64(tile.ctypes.data))


@kernel
def _above_floor(rounded: Array) -> tuple[Array, Array]:
    """Each row's groups that are above the floor, and by how much; and how many they are."""
    groups = rounded.view(np.uint32)
    entries = np.empty((len(groups), groups.shape[1], 2), np.uint32)
    counts = np.empty(len(groups), np.int64)
    for row in range(len(groups)):
        count = np.uint64(0)
        for group in range(groups.shape[1]):
            entries[row, count, 0], entries[row, count, 1] = group, groups[row, group] - FLOOR
            count += np.uint64(groups[row, group] != FLOOR)
        counts[row] = count
    return entries, counts


@inlined
def _multiply_sparse(
    entries: Array, counts: Array, packed: Array, panel: int, totals: Array, tile: Array
) -> None:
    """The same sums as `_multiply`, since the floor adds each output's total once."""
    weights = np.int64(packed.ctypes.data) + panel * packed.strides[0]
    for row in range(len(counts)):
        listed = np.int64(entries.ctypes.data) + row * entries.strides[0]
        multiply_groups(listed, counts[row], weights, np.int64(tile.ctypes.data) + row * PANEL * 4)
        for i in range(PANEL):
            tile[row, i] += totals[np.uint64(panel * PANEL + i)]


@inlined
def _restore(
    product: int, step: float32, middle: float32, total: int, scale: float32, bias: float32
) -> float32:
    centred = float32(np.int32(product - total * INPUT_SHIFT))
    return (centred * step + float32(total) * middle) * scale + bias


@kernel
def multiply(
    x: Array,
    balance: Array,
    packed: Array,
    totals: Array,
    scales: Array,
    bias: Array,
    mode: int,
    out: Array,
) -> None:
    rounded, steps, middles = _quantise(x, balance, packed.shape[1] * GROUP)
    tile = np.empty((TILE_ROWS, PANEL), np.int32)
    floor = float32(0) if mode == RELU else LOWEST
    is_sparse = _above_floor(rounded[: min(len(x), TILE_ROWS)])[1].sum() < (
        SPARSE * packed.shape[1] * min(len(x), TILE_ROWS)
    )
    entries, counts = _above_floor(rounded[: len(x) * is_sparse])
    for panel in range(len(packed)):
        left = np.uint64(panel * PANEL)
        width = min(PANEL, out.shape[1] - panel * PANEL)
        for first in range(0, len(x), TILE_ROWS):
            if is_sparse:
                own = counts[first : first + TILE_ROWS]
                _multiply_sparse(entries[first:], own, packed, panel, totals, tile)
            else:
                _multiply(rounded, first, packed, panel, tile)
            for offset in range(min(TILE_ROWS, len(x) - first)):
                row = np.uint64(first + offset)
                step, middle = steps[row], middles[row]
                for i in range(width):
                    at = left + np.uint64(i)
                    y = _restore(tile[offset, i], step, middle, totals[at], scales[at], bias[at])
                    out[row, at] = out[row, at] + y if mode == ADD else larger(y, floor)


@kernel
def best(
    x: Array,
    balance: Array,
    packed: Array,
    totals: Array,
    scales: Array,
    bias: Array,
    banned: Array,
    values: Array,
    ids: Array,
) -> Array:
    """Each row's best logits, found as they go by and never all stored. Returns log-sum-exps."""
    rounded, steps, middles = _quantise(x, balance, packed.shape[1] * GROUP)
    tile, logits = np.empty((TILE_ROWS, PANEL), np.int32), np.empty(PANEL, float32)
    tops, sums = np.full(len(x), LOWEST), np.zeros(len(x), float32)
    values[:], ids[:] = LOWEST, 0
    last = values.shape[1] - 1
    for panel in range(len(packed)):
        left = np.uint64(panel * PANEL)
        for first in range(0, len(x), TILE_ROWS):
            _multiply(rounded, first, packed, panel, tile)
            for offset in range(min(TILE_ROWS, len(x) - first)):
                row = np.uint64(first + offset)
                step, middle, top = steps[row], middles[row], LOWEST
                for i in range(PANEL):
                    at = left + np.uint64(i)
                    y = _restore(tile[offset, i], step, middle, totals[at], scales[at], bias[at])
                    logits[i] = y
                    top = larger(top, y)
                if top > tops[row]:
                    sums[row] *= exp(tops[row] - top)
                    tops[row] = top
                if top > tops[row] - NEGLIGIBLE:
                    total, reference = float32(0), tops[row]
                    for i in range(PANEL):
                        total += exp(logits[i] - reference)
                    sums[row] += total
                if top <= values[row, last]:
                    continue
                for i in range(min(PANEL, len(banned) - panel * PANEL)):
                    if logits[i] > values[row, last] and not banned[panel * PANEL + i]:
                        place = last
                        while place and logits[i] > values[row, place - 1]:
                            values[row, place] = values[row, place - 1]
                            ids[row, place] = ids[row, place - 1]
                            place -= 1
                        values[row, place], ids[row, place] = logits[i], panel * PANEL + i
    return tops + np.log(sums)


@kernel
def rescore(
    x: Array, exact: Array, bias: Array, normalisers: Array, values: Array, ids: Array
) -> None:
    """Turn the best logits into log-probabilities, with their rounding error taken out.

    Most of what int8 costs a model, it costs in the choice among these few tokens.
    """
    for row in range(len(x)):
        rest, top = 1.0, 0.0  # The probability of all other tokens, and these tokens' highest.
        for place in range(values.shape[1]):
            if values[row, place] > LOWEST:
                rest -= np.exp(values[row, place] - normalisers[row])
                logit, weights = bias[ids[row, place]], exact[ids[row, place]]
                for i in range(len(weights)):
                    logit += x[row, i] * weights[i]
                values[row, place] = logit - normalisers[row]
                top = max(top, values[row, place])
        total = max(rest, 0.0) * np.exp(-top)
        for value in values[row]:
            total += np.exp(max(value - top, -80.0))
        for place in range(values.shape[1]):
            values[row, place] -= top + np.log(total)

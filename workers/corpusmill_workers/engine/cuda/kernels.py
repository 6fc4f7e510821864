# mypy: disable-error-code="no-untyped-def, assignment"
"""Triton kernels. Triton reads annotations as its own types, so only constants carry them."""

import triton
import triton.language as tl


@triton.jit
def attend(
    query,
    query_stride,
    cache,
    starts,
    lengths,
    lineage,
    lineage_stride,
    positions,
    bias,
    bias_stride,
    scale,
    out,
    HEADS: tl.constexpr,
    WIDTH: tl.constexpr,
    PADDED_WIDTH: tl.constexpr,
    STRIDE: tl.constexpr,
    BLOCK: tl.constexpr,
):
    """One head of one query against its span of the cache, with an online softmax."""
    # Heads vary fastest, then rows, so a sentence's beams meet its entries in L2.
    program = tl.program_id(0).to(tl.int64)
    row, head = program // HEADS, program % HEADS
    column = tl.arange(0, PADDED_WIDTH)
    real = column < WIDTH
    q = tl.load(query + row * query_stride + head * WIDTH + column, mask=real, other=0.0)
    q = q.to(tl.float32) * scale
    start, length = tl.load(starts + row), tl.load(lengths + row).to(tl.int32)
    top, total = tl.full([], -1e30, tl.float32), tl.zeros([], tl.float32)
    mixed = tl.zeros([PADDED_WIDTH], tl.float32)
    for first in range(0, length, BLOCK):
        t = first + tl.arange(0, BLOCK)
        inside = t < length
        slot = start + t * STRIDE
        if lineage is not None:
            slot += tl.load(lineage + row * lineage_stride + t, mask=inside, other=0).to(tl.int64)
        keys = cache + slot[:, None] * (2 * HEADS * WIDTH) + head * WIDTH + column[None, :]
        wanted = inside[:, None] & real[None, :]
        k = tl.load(keys, mask=wanted, other=0.0).to(tl.float32)
        v = tl.load(keys + HEADS * WIDTH, mask=wanted, other=0.0).to(tl.float32)
        score = tl.sum(k * q[None, :], 1)
        if bias is not None:
            here = bias + head * bias_stride + bias_stride // 2 - tl.load(positions + row)
            score += tl.load(here + t, mask=inside, other=0.0).to(tl.float32)
        score = tl.where(inside, score, -1e30)
        new_top = tl.maximum(top, tl.max(score))
        weight, decay = tl.exp(score - new_top), tl.exp(top - new_top)
        total = total * decay + tl.sum(weight)
        mixed = mixed * decay + tl.sum(weight[:, None] * v, 0)
        top = new_top
    result = (mixed / total).to(out.dtype.element_ty)
    tl.store(out + program * WIDTH + column, result, mask=real)


@triton.jit
def best(
    logits,
    logits_stride,
    banned,
    values,
    ids,
    VOCABULARY: tl.constexpr,
    COUNT: tl.constexpr,
    RENORMALISE: tl.constexpr,
    BLOCK: tl.constexpr,
    BLOCKS: tl.constexpr,
):
    """A row's best log-probabilities in one pass, then one more block for each."""
    row = tl.program_id(0).to(tl.int64)
    own, lane, blocks = logits + row * logits_stride, tl.arange(0, BLOCK), tl.arange(0, BLOCKS)
    block_tops = tl.full([BLOCKS], -1e30, tl.float32)
    top, total = tl.full([], -1e30, tl.float32), tl.zeros([], tl.float32)
    for first in range(0, VOCABULARY, BLOCK):
        every, allowed = _load_block(own, banned, first + lane, VOCABULARY)
        counted = allowed if RENORMALISE else every
        new_top = tl.maximum(top, tl.max(counted))
        total = total * tl.exp(top - new_top) + tl.sum(tl.exp(counted - new_top))
        top = new_top
        block_tops = tl.where(blocks == first // BLOCK, tl.max(allowed), block_tops)
    normaliser = top + tl.log(total)
    last_value, last_id = tl.full([], 1e30, tl.float32), tl.full([], -1, tl.int32)
    for place in range(COUNT):
        block = tl.argmax(block_tops, 0)
        token = block * BLOCK + lane
        _, left = _load_block(own, banned, token, VOCABULARY)
        # Ties leave in order of id, so the last pick says which tokens have been taken.
        taken = (left > last_value) | ((left == last_value) & (token <= last_id))
        left = tl.where(taken, -1e30, left)
        last_value, last_id = tl.max(left), block * BLOCK + tl.argmax(left, 0)
        tl.store(values + row * COUNT + place, last_value - normaliser)
        tl.store(ids + row * COUNT + place, tl.minimum(last_id, VOCABULARY - 1))
        runner_up = tl.max(tl.where(token == last_id, -1e30, left))
        block_tops = tl.where(blocks == block, runner_up, block_tops)


@triton.jit
def _load_block(logits, banned, token, VOCABULARY: tl.constexpr):
    real = token < VOCABULARY
    every = tl.where(real, tl.load(logits + token, mask=real, other=0.0).to(tl.float32), -1e30)
    return every, tl.where(tl.load(banned + token, mask=real, other=1) != 0, -1e30, every)

"""Compiles the Triton kernels to machine code for a T4 and an H100, which needs no GPU."""

import triton
from triton.backends.compiler import GPUTarget
from triton.compiler import ASTSource

from corpusmill_workers.engine.cuda import kernels

for capability, half in ((75, "*fp16"), (90, "*bf16")):
    types = dict.fromkeys(["query", "cache", "bias", "out", "logits"], half)
    types |= dict.fromkeys(["starts", "lengths", "positions", "ids"], "*i64")
    types |= {"lineage": "*u8", "banned": "*u8", "values": "*fp32", "scale": "fp32"}
    heads = {"HEADS": 8, "WIDTH": 64, "PADDED_WIDTH": 64, "STRIDE": 4, "BLOCK": 16}
    head = {"VOCABULARY": 58101, "COUNT": 8, "RENORMALISE": True, "BLOCK": 2048, "BLOCKS": 32}
    for kernel, constants in (
        (kernels.attend, heads),
        (kernels.attend, heads | {"lineage": None, "bias": None}),
        (kernels.best, head),
    ):
        signature = {
            name: "constexpr" if name in constants else types.get(name, "i32")
            for name in kernel.arg_names
        }
        source = ASTSource(kernel, signature, constants)
        compiled = triton.compile(source, target=GPUTarget("cuda", capability, 32))
        if compiled.asm["cubin"]:
            print(compiled.name)

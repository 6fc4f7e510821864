"""Picks the device, the precision and the engine for a checkpoint."""

import logging
import re
from typing import TypeVar

import torch

from corpusmill_workers.engine.backend import Backend
from corpusmill_workers.engine.checkpoint import Checkpoint
from corpusmill_workers.engine.classifier import Judge
from corpusmill_workers.engine.families.loader import UnsupportedModelError
from corpusmill_workers.engine.native import Engine
from corpusmill_workers.engine.settings import Generator, Precision
from corpusmill_workers.errors import DeviceError
from corpusmill_workers.hardware import usable_cores

logger = logging.getLogger(__name__)

J = TypeVar("J", bound=Judge)
DTYPES = {"bf16": torch.bfloat16, "fp16": torch.float16, "fp32": torch.float32}


def load_engine(
    checkpoint: Checkpoint,
    device: str = "auto",
    precision: Precision = "auto",
    threads: int | None = None,
) -> Generator:
    backend = load_backend(checkpoint, device, precision, threads)
    try:
        return Engine(checkpoint, backend)
    except UnsupportedModelError as reason:
        logger.warning("Decoding through transformers, which is slower, because of %s.", reason)
    from corpusmill_workers.engine.fallback import TransformersEngine

    return TransformersEngine(checkpoint, backend)


def load_judge(
    kind: type[J],
    checkpoint: Checkpoint,
    device: str = "auto",
    precision: Precision = "auto",
    threads: int | None = None,
) -> J:
    return kind(checkpoint, load_backend(checkpoint, device, precision, threads))


def resolve_device(name: str) -> torch.device:
    if name == "auto":
        name = "cuda" if torch.cuda.is_available() else "cpu"
    if name == "cpu":
        return torch.device(name)
    if not (match := re.fullmatch(r"cuda(?::(\d+))?", name)):
        raise DeviceError(f"Unknown device {name!r}. Use auto, cpu, cuda or cuda:N.")
    index, count = int(match[1] or 0), torch.cuda.device_count()
    if index >= count:
        raise DeviceError(
            f"There is no {name}: torch {torch.__version__} sees {count} GPUs. "
            "Check nvidia-smi and that torch is a CUDA build, or use --device cpu."
        )
    return torch.device("cuda", index)


def cuda_dtype(precision: Precision, model_type: str, has_bf16: bool) -> torch.dtype:
    overflows_fp16 = "t5" in model_type
    if precision == "auto":
        return DTYPES["bf16" if has_bf16 else "fp32" if overflows_fp16 else "fp16"]
    if precision == "int8":
        raise DeviceError("int8 is for the CPU. On a GPU use --precision auto, bf16, fp16 or fp32.")
    if precision == "bf16" and not has_bf16:
        raise DeviceError("This GPU has no bf16. Use --precision auto.")
    if precision == "fp16" and overflows_fp16:
        raise DeviceError("T5 models overflow in fp16. Use --precision auto, bf16 or fp32.")
    return DTYPES[precision]


def load_backend(
    checkpoint: Checkpoint, place: str, precision: Precision, threads: int | None
) -> Backend:
    device, threads = resolve_device(place), threads or usable_cores()
    if device.type == "cuda":
        from corpusmill_workers.engine.cuda.backend import CudaBackend

        has_bf16 = torch.cuda.get_device_capability(device) >= (8, 0)
        dtype = cuda_dtype(precision, checkpoint.model_type, has_bf16)
        parameters = sum(tensor.numel() for tensor in checkpoint.tensors.values())
        return CudaBackend(device, dtype, checkpoint.config.get("vocab_size", 256_000), parameters)

    from corpusmill_workers.engine.cpu.backend import CpuBackend, Int8Backend
    from corpusmill_workers.engine.cpu.intrinsics import HAS_INT8

    if precision in ("auto", "int8") and HAS_INT8:
        return Int8Backend(threads)
    if precision in ("auto", "fp32"):
        return CpuBackend(threads)
    choices = "int8 or fp32" if HAS_INT8 else "fp32"
    raise DeviceError(f"This CPU cannot run {precision}. Use --precision auto, {choices}.")

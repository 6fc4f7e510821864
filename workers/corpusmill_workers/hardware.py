"""What this machine offers, found without importing torch."""

import math
import os
import shutil
import subprocess
from pathlib import Path


def usable_cores() -> int:
    """Allowing for CPU affinity and a container's quota."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    limits = Path("/sys/fs/cgroup/cpu.max")
    quota, period = limits.read_text().split() if limits.exists() else ("max", "")
    return min(cores or 1, 1 << 16 if quota == "max" else math.ceil(int(quota) / int(period)))


def visible_gpus() -> list[str]:
    """Values for CUDA_VISIBLE_DEVICES, one for each GPU that this process may use."""
    if (chosen := os.environ.get("CUDA_VISIBLE_DEVICES")) is not None:
        return [gpu.strip() for gpu in chosen.split(",") if gpu.strip() not in ("", "-1")]
    if not shutil.which("nvidia-smi"):
        return []
    query = ["nvidia-smi", "--query-gpu=uuid", "--format=csv,noheader"]
    answer = subprocess.run(query, capture_output=True, text=True, timeout=60, check=False)
    return answer.stdout.split() if answer.returncode == 0 else []

"""The GPU code, on a GPU if there is one, and otherwise in Triton's interpreter."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
import torch
from torch.utils._python_dispatch import TorchDispatchMode

HAS_GPU = torch.cuda.is_available()
if not HAS_GPU:
    os.environ["TRITON_INTERPRET"] = "1"
pytest.importorskip("triton")

from corpusmill_workers.engine.backend import Backend  # noqa: E402
from corpusmill_workers.engine.cuda.backend import CudaBackend, TritonBackend  # noqa: E402
from corpusmill_workers.engine.loading import load_engine  # noqa: E402
from corpusmill_workers.engine.native import Engine  # noqa: E402
from corpusmill_workers.engine.settings import Search, Variant  # noqa: E402
from corpusmill_workers.engine.weights import Linear  # noqa: E402

# These wait for the device or copy from the host, which a CUDA graph cannot hold.
UNCAPTURABLE = ("_local_scalar_dense", "nonzero", "lift_fresh", "masked_select", "aten.equal")


class RefuseUncapturable(TorchDispatchMode):
    def __torch_dispatch__(self, operation, types, args=(), kwargs=None):
        assert not any(name in str(operation) for name in UNCAPTURABLE), operation
        assert str(operation) != "aten.repeat_interleave.Tensor"
        return operation(*args, **(kwargs or {}))


class InterpretedBackend(TritonBackend):
    """Pads its batches and checks its steps as graph capture would."""

    def padded(self, rows):
        return rows + 1

    def capture(self, step, earlier):
        return lambda: self._checked(step)

    def _checked(self, step):
        with RefuseUncapturable():
            step()


def gpu_backend(vocabulary_size=150):
    if HAS_GPU:
        return CudaBackend(torch.device("cuda", 0), torch.float32, vocabulary_size)
    return InterpretedBackend(torch.device("cpu"), torch.float32, 1 << 24, vocabulary_size)


@pytest.mark.parametrize(
    ("name", "search"),
    [
        ("t5", Search(max_new_tokens=6)),
        ("marian", Search(beam=2, max_new_tokens=4)),
        ("bart", Search(temperature=1, top_k=9, top_p=0.9, max_new_tokens=5)),
        ("t5", Search(max_new_tokens=3, penalty=3)),
    ],
)
def test_the_gpu_path_decodes_as_the_cpu_does(random_model, sources, name, search):
    checkpoint, sources = random_model(name)[0], sources[2:4]
    variants = [Variant(0.1, 3)] * (2 if search.penalty else 1)
    *_, expected = load_engine(checkpoint, "cpu", "fp32").generate(sources, search, variants)
    *_, outputs = Engine(checkpoint, gpu_backend()).generate(sources, search, variants)
    assert [each.tokens for each in outputs] == [each.tokens for each in expected]
    scores = [each.log_probability for each in expected]
    assert [each.log_probability for each in outputs] == pytest.approx(scores, abs=1e-3)


@pytest.mark.parametrize("renormalise", [False, True])
def test_the_best_tokens_are_found_across_blocks_and_among_ties(renormalise):
    torch.manual_seed(0)
    backend = gpu_backend()
    head = Linear("head", "all", backend.place(torch.randint(0, 9, (5000, 4))), None)
    hidden = backend.place(torch.randint(-2, 3, (3, 4)))
    banned = (torch.rand(5000) < 0.3).to(backend.device)
    values, ids = backend.best(head, hidden, 8, banned, renormalise)
    expected, _ = Backend.best(backend, head, hidden, 8, banned, renormalise)
    torch.testing.assert_close(values, expected)
    ranked = head(hidden).masked_fill(banned, -torch.inf).argsort(descending=True, stable=True)
    assert ids.equal(ranked[:, :8])


def test_the_kernels_compile_for_old_and_new_cards():
    environment = {name: value for name, value in os.environ.items() if name != "TRITON_INTERPRET"}
    command = [sys.executable, "-m", "support.compile_kernels"]
    folder = Path(__file__).parents[1]
    done = subprocess.run(command, env=environment, cwd=folder, capture_output=True, text=True)
    assert done.stdout.split() == ["attend", "attend", "best"] * 2, done.stderr

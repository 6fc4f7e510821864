"""Imports run one way, and the heavy ones stay out of the light processes."""

import ast
import subprocess
import sys
from pathlib import Path

import pytest

WORKERS = Path(__file__).parents[1] / "workers/corpusmill_workers"
# A folder may import those of earlier layers. Each method's folder counts as METHOD.
METHOD = "translate"
LAYERS = ["engine", "jobs", "aggregator", "training", METHOD]
DISTRIBUTED = ("celery", "kombu", "redis", "corpusmill_workers.cluster")


def imports(path):
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.module:
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def layer(folder):
    if folder == "cluster":
        return LAYERS.index("jobs") + 0.5
    return (
        LAYERS.index(folder if folder in LAYERS else METHOD) if (WORKERS / folder).is_dir() else -1
    )


def test_imports_run_one_way():
    wrong = []
    for path in WORKERS.rglob("*.py"):
        folder = path.relative_to(WORKERS).parts[0]
        for name in imports(path):
            package, _, rest = name.partition(".")
            upward = package == "corpusmill_workers" and layer(rest.split(".")[0]) > layer(folder)
            distributed = folder != "cluster" and name.startswith(DISTRIBUTED)
            if package == "corpusmill" or upward or distributed:
                wrong.append(f"{path.name} imports {name}")
    assert wrong == []


@pytest.mark.parametrize(
    ("code", "absent"),
    [
        ("import corpusmill.cli", "torch numpy pydantic fsspec celery redis"),
        ("import corpusmill.overview; SPECS", "torch transformers celery numba"),
        (
            "import corpusmill_workers.cluster.tasks, corpusmill_workers.aggregator.bleu; SPECS",
            "torch",
        ),
        ("import corpusmill.translation.api", "torch transformers"),
    ],
)
def test_light_processes_stay_light(code, absent):
    specs = "import pkgutil, corpusmill_workers.jobs.kinds as k; "
    specs += "list(map(pkgutil.resolve_name, k.KINDS.values()))"
    code = f"{code.replace('SPECS', specs)}; import sys; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert set(absent.split()) & set(loaded) == set()

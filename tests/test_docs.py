"""The manual's examples run, and its links lead somewhere."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)


@pytest.mark.parametrize(
    ("command", "written"),
    [
        (["sh", "-ec", blocks("docs/translate.md", "sh")[0]], "pairs.jsonl"),
        ([sys.executable, "-c", blocks("docs/python.md", "python")[0]], "pairs.parquet"),
        ([sys.executable, "-c", blocks("docs/python.md", "python")[1]], "pairs.tsv"),
    ],
    ids=["command", "call", "cluster"],
)
def test_an_example_writes_its_output(tmp_path, command, written):
    (tmp_path / "ops").symlink_to(ROOT / "ops")
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    subprocess.run(command, cwd=tmp_path, env=os.environ | {"PATH": path}, check=True)
    assert (tmp_path / written).stat().st_size > 100


def test_links_lead_to_files():
    pages = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]
    links = [
        page.parent / target
        for page in pages
        for target in re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text())
    ]
    assert len(links) > 10
    assert [link for link in links if not link.exists()] == []

"""The manual's examples run, and its links lead somewhere."""

import gzip
import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
import typer
from huggingface_hub.constants import HF_HOME

from corpusmill.cli import app
from corpusmill.machine.processes import spawn, stop
from support.cluster import wait_until

ROOT = Path(__file__).parents[1]
TBX = """<tbx><text><body><conceptEntry>
<langSec xml:lang="en"><termSec><term>cyst</term></termSec></langSec>
<langSec xml:lang="fr"><termSec><term>kyste</term></termSec></langSec>
</conceptEntry></body></text></tbx>"""


@pytest.fixture(autouse=True)
def as_in_a_clone(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    (tmp_path / "ops").symlink_to(ROOT / "ops")


def run(command, folder):
    command = ["sh", "-ec", command] if isinstance(command, str) else command
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)


@pytest.mark.parametrize(("block", "written"), [(0, "pairs.parquet"), (1, "pairs.tsv")])
def test_a_python_example_writes_its_output(tmp_path, block, written):
    run([sys.executable, "-c", blocks("docs/python.md", "python")[block]], tmp_path)
    assert (tmp_path / written).stat().st_size > 100


def test_the_sample_is_translated_on_a_cluster_then_exported_and_reported(tmp_path, monkeypatch):
    """These pages' examples are all one job, so it is decoded once."""
    monkeypatch.setenv("HF_HOME", HF_HOME)
    monkeypatch.setenv("HOME", str(tmp_path))
    up, *in_another_shell = blocks("docs/cluster.md", "sh")[0].splitlines()
    cluster = spawn(shlex.split(up, comments=True), log := tmp_path / "up.log")
    try:
        wait_until(lambda: "The cluster is up" in log.read_text())
        watching = ["corpusmill status", "corpusmill doctor"]
        assert "translate-" in run("\n".join([*in_another_shell, *watching]), tmp_path).stdout
    finally:
        stop([cluster], 30)
    from_the_cluster = (tmp_path / "pairs.jsonl").read_bytes()
    (tmp_path / "pairs.jsonl").unlink()
    first, in_parts = blocks("docs/translate.md", "sh")
    run(first, tmp_path)
    assert (tmp_path / "pairs.jsonl").read_bytes() == from_the_cluster

    _, command, *shown = blocks("README.md", "console")[0].splitlines()
    [job] = re.findall(r"Job (\w+) is done", shown[0])
    assert f"Job {job} is done" in run(command.removeprefix("$ "), tmp_path).stderr
    run(in_parts.replace("JOB", job).replace("16", "2"), tmp_path)
    whole, *parts = ((tmp_path / f"pairs{end}.tsv").read_text() for end in ("", "-1", "-2"))
    assert whole == "".join(parts) != ""
    run(blocks("docs/report.md", "sh")[0].replace("JOB", job), tmp_path)
    assert "Pairwise BLEU" in (tmp_path / "report.html").read_text()


def test_links_lead_to_files():
    pages = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]
    links = [
        page.parent / target
        for page in pages
        for target in re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text())
    ]
    assert len(links) > 10
    assert [link for link in links if not link.exists()] == []


def documented_commands():
    for page in (ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))):
        for block in (*blocks(page, "sh"), *blocks(page, "console")):
            for line in block.replace("\\\n", " ").splitlines():
                if (words := shlex.split(line.removeprefix("$ "), comments=True))[:1] == [
                    "corpusmill"
                ]:
                    yield pytest.param(words[1:], id=f"{page.stem}: {' '.join(words[1:3])}")


@pytest.mark.parametrize("words", list(documented_commands()))
def test_a_documented_command_has_only_options_that_exist(words):
    command = typer.main.get_command(app)
    while hasattr(command, "commands"):
        command, words = command.commands[words[0]], words[1:]
    assert command.make_context("corpusmill", words).params


@pytest.mark.parametrize(
    ("page", "block", "written"),
    [
        ("terms", 0, "selected.txt"),
        ("diversity", 0, "sweep.png"),
        ("diversity", 1, None),
        ("domain", 1, "tuned/config.json"),
    ],
)
def test_an_example_runs_on_small_files_of_its_names(tmp_path, page, block, written):
    text = (ROOT / "ops/sample.en").read_text()
    medical = "The renal cyst grew.\nA renal cyst was seen.\nNo renal cyst shrank.\n" * 3
    files = {"medical.txt": medical, "news.txt": text, "glossary.tbx": TBX}
    files |= {"real.en": medical, "real.fr": "Le kyste rénal a grossi.\n" * 9}
    files["dev.en"] = "The rain will soon stop again.\n"
    files |= dict.fromkeys(
        ("a.de", "b.de", "test.de", "dev.de"), "Der Regen hört bald wieder auf.\n"
    )
    files["pairs.jsonl"] = '{"line": 1, "variant": 0, "source": "Der Regen hört auf."}\n'
    for name, content in files.items():
        (tmp_path / name).write_text(content)
    (tmp_path / "crawl.txt.gz").write_bytes(gzip.compress((text + medical).encode()))
    done = run(blocks(f"docs/{page}.md", "sh")[block], tmp_path)
    assert (tmp_path / written).stat().st_size > 100 if written else "BLEU" in done.stdout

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

from corpusmill.cli import app

ROOT = Path(__file__).parents[1]
TBX = """<tbx><text><body><conceptEntry>
<langSec xml:lang="en"><termSec><term>cyst</term></termSec></langSec>
<langSec xml:lang="fr"><termSec><term>kyste</term></termSec></langSec>
</conceptEntry></body></text></tbx>"""


def run(command, folder):
    path = {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    done = subprocess.run(
        command, cwd=folder, env=os.environ | path, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return done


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
    run(command, tmp_path)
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
    [("terms", 0, "selected.txt"), ("diversity", 1, None), ("domain", 1, "tuned/config.json")],
)
def test_an_example_runs_on_small_files_of_its_names(tmp_path, page, block, written):
    text = (ROOT / "ops/sample.en").read_text()
    medical = "The renal cyst grew.\nA renal cyst was seen.\nNo renal cyst shrank.\n" * 3
    files = {"medical.txt": medical, "news.txt": text, "glossary.tbx": TBX}
    files |= {"real.en": medical, "real.fr": "Le kyste rénal a grossi.\n" * 9}
    files |= dict.fromkeys(("a.de", "b.de", "test.de"), "Der Regen hört bald wieder auf.\n")
    files["pairs.jsonl"] = '{"line": 1, "variant": 0, "source": "Der Regen hört auf."}\n'
    for name, content in files.items():
        (tmp_path / name).write_text(content)
    (tmp_path / "crawl.txt.gz").write_bytes(gzip.compress((text + medical).encode()))
    done = run(["sh", "-ec", blocks(f"docs/{page}.md", "sh")[block]], tmp_path)
    assert (tmp_path / written).stat().st_size > 100 if written else "BLEU" in done.stdout

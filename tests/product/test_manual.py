"""The manual's examples give what it shows, its references are current, and its links lead somewhere.

An example is a series of code blocks. A `diff` edits `src/lib.rs`, a `yaml` block is the file that its first line
names, and a `console` block has commands and their output. In output, `...` stands for any text.
"""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from support.agents import Agent
from support.programs import HANG_SECS, cli, commit_all, executable
from support.projects import write

TOP = Path(__file__).parents[2]
FIRST_CHAPTER, *OTHER_CHAPTERS = sorted((TOP / "docs").glob("[1-8]-*.md"))
TIMES_AND_RUN_IDS = re.compile(r" *\d+\.\d ?s\b|\d{8}-\d{6}-\w{6}")


@pytest.fixture
def app(tmp_path, monkeypatch):
    monkeypatch.setenv("RUST_AI_NATIVE_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("PATH", f"{Path(executable()).parent}:{os.environ['PATH']}")
    subprocess.run(["cargo", "new", "--quiet", "--lib", "app"], cwd=tmp_path, check=True)
    commit_all(tmp_path / "app")
    return tmp_path.resolve() / "app"


def blocks_of(text):
    return re.findall(r"^```(\w+)\n(.*?)^```", text, re.MULTILINE | re.DOTALL)


def edited(root, diff):
    old = "".join(line[1:] for line in diff.splitlines(keepends=True) if line[0] != "+")
    new = "".join(line[1:] for line in diff.splitlines(keepends=True) if line[0] != "-")
    text = (root / "src/lib.rs").read_text()
    assert text.count(old) == 1
    return text.replace(old, new)


def assert_shows(shown, printed):
    pieces = re.split(r"^\.\.\.\n|\.\.\.", TIMES_AND_RUN_IDS.sub("", shown), flags=re.MULTILINE)
    assert re.fullmatch(".*".join(map(re.escape, pieces)), TIMES_AND_RUN_IDS.sub("", printed), re.DOTALL), printed


def run_example(root, blocks):
    assert "console" in dict(blocks)
    for kind, text in blocks:
        if kind == "diff":
            write(root, {"src/lib.rs": edited(root, text)})
        elif kind == "yaml":
            write(root, {text.splitlines()[0].removeprefix("# "): text})
        elif kind == "console":
            for step in re.split(r"^\$ ", text, flags=re.MULTILINE)[1:]:
                command, _, shown = step.partition("\n")
                argv = ["sh", "-c", f"exec 2>&1; {command}"]
                done = subprocess.run(argv, cwd=root, capture_output=True, text=True, timeout=HANG_SECS)
                assert_shows(shown, done.stdout)


def test_the_exchange_in_the_readme(app):
    (_, diff), (_, to_the_agent), (_, to_the_person), set_up, *_ = blocks_of((TOP / "README.md").read_text())
    run_example(app, [set_up])
    agent = Agent(app)
    agent.writes("src/lib.rs", edited(app, diff))
    stop = agent.stops()
    assert stop.is_sent_back and stop.line == to_the_person.strip()
    assert_shows(f"{to_the_agent}...", stop.reason)


def test_the_first_chapter_sets_a_project_up_and_removes_everything(app):
    run_example(app, blocks_of(FIRST_CHAPTER.read_text()))
    assert {each.name for each in app.iterdir()} == {".git", ".gitignore", "Cargo.lock", "Cargo.toml", "src", "target"}


@pytest.mark.parametrize("chapter", OTHER_CHAPTERS, ids=lambda chapter: chapter.stem)
def test_the_example_that_opens_a_chapter(app, chapter):
    assert cli(app, "init", "--adopt").returncode == 0
    commit_all(app)
    opening = chapter.read_text().partition("\n## ")[0]
    run_example(app, blocks_of(opening))


@pytest.mark.quick
def test_the_tool_reference_is_current(tmp_path):
    page = Path(shutil.copy(TOP / "docs/tools.md", tmp_path))
    subprocess.run([sys.executable, TOP / "scripts/tool_reference.py", page], check=True)
    assert page.read_text() == (TOP / "docs/tools.md").read_text(), "run: python scripts/tool_reference.py"


@pytest.mark.quick
def test_every_log_event_is_documented():
    files = (path for folder in ("supervisor", "lsp", "adapters") for path in (TOP / folder).rglob("*.py"))
    events = {name for path in files for name in re.findall(r'\bevent\(\s*"([\w.]+)"', path.read_text())}
    page = (TOP / "docs/logs.md").read_text()
    assert events and [name for name in sorted(events) if f"`{name}`" not in page] == []


def anchors_of(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.quick
def test_every_link_between_pages_leads_somewhere():
    broken = []
    for page in [TOP / "README.md", TOP / "CHANGELOG.md", *(TOP / "docs").glob("*.md")]:
        for file, anchor in re.findall(r"\]\(([\w./-]*)(?:#([\w-]+))?\)", page.read_text()):
            target = page.parent / file if file else page
            if not target.exists() or (anchor and anchor not in anchors_of(target)):
                broken.append(f"{page.name} links to {file}#{anchor}")
    assert broken == []

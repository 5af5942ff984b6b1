"""A project whose files were all saved in some other way gets the clean project's answers from every reader."""

import codecs
import os
import re

import pytest
from faults import sample
from faults.sample import CALLS, FAULTY

from support.projects import tree, write
from support.suites import BASELINE

FORMS = {
    "bom": lambda text: codecs.BOM_UTF8 + text,
    "crlf": lambda text: text.replace(b"\n", b"\r\n"),
    "no final newline": lambda text: text.rstrip(b"\n"),
    "blank lines at the end": lambda text: text + b"\n \n\n",
}
EXTRA = {
    "src/lib.rs": FAULTY["unsafe"],
    "rust-ai-native.toml": '[build]\nclippy_args = ["-D", "clippy::all"]\n',
    ".config/nextest.toml": "[profile.default]\nretries = 0\n",
    "spec/naïve notes.md": "# Two {#two}\n\nCafé.\n",
    "discipline/registry/clippy-baseline.json": '{"schema": 1,\n "warnings": {}}\n',
    BASELINE: '{"schema": 1,\n "entries": [{"test": "app is_one", "status": "flaky"}]}\n',
}
READERS = [
    "conform_check",
    "specmap_check",
    "trace_explain",
    "outline",
    "test_gate",
    "health",
    "init",
    "conform_freeze",
]
# Cargo and git read the first two by rules of their own, and the rest are generated.
NOT_OURS = re.compile(r"Cargo\.lock|\.gitignore|discipline/(specmark/|\w+\.md)")


def answers(host):
    calls = [(tool, CALLS[tool]) for tool in READERS] + [("ledger_render", {"check": True}), ("tripwire", {})]
    varying = ("run", "log", "log_uri", "scan", "changed_paths")
    replies = {tool: host.call(tool, **arguments).data for tool, arguments in calls}
    replies["tripwire"].pop("verdict")  # It counts the files that git sees as changed.
    return {tool: {key: value for key, value in data.items() if key not in varying} for tool, data in replies.items()}


def test_each_form_gives_the_clean_answers(app, serve):
    host = serve(write(app, EXTRA), "--tools", "core,dev")
    assert host.call("specmap_write").status == "green"
    clean = tree(app)
    expected = answers(host)
    assert expected["conform_check"]["status"] == "red" and expected["test_gate"]["flaky"]
    for name, form in FORMS.items():
        saved = {path: text if NOT_OURS.match(path) else form(text) for path, text in clean.items()}
        # Blank lines are part of the unit that they end, whose hash the index stores.
        sample.restore(app, saved | {path: clean[path] for path in clean if "blank" in name and path.endswith(".md")})
        assert answers(host) == expected, name


@pytest.mark.parametrize("encoding", ["utf-16", "cp1252"])
def test_a_file_in_another_encoding_is_named_and_kept(app, serve, encoding):
    readers = {
        "conform.toml": ["floor", "conform_check", "conform_freeze", "health"],
        "conform-baseline.json": ["conform_check", "conform_freeze", "health"],
        "specmap.toml": ["specmap_check", "specmap_write", "trace_explain"],
        "spec/design.md": ["specmap_check"],
        "src/lib.rs": ["conform_check", "conform_freeze", "specmap_check", "health", "outline"],
        "rust-ai-native.toml": ["floor", "test_gate", "cargo_check", "codemod_add_cell"],
        "discipline/registry/debt.json": ["tripwire", "ledger_render"],
        BASELINE: ["floor", "test_gate", "fast_loop"],
    }
    host, clean = serve(app, "--tools", "core,dev"), tree(app)
    for path, tools in readers.items():
        saved = clean | {path: f"{clean.get(path, b'').decode()}é".encode(encoding)}
        sample.restore(app, saved)
        for tool in tools:
            reply = host.call(tool, **CALLS[tool])
            assert reply.is_error and path in reply.text and "UTF-8" in reply.text, (path, tool, reply)
            assert tree(app) == saved, (path, tool)


@pytest.mark.quick
def test_a_pipe_in_place_of_a_file_hangs_nothing(project, serve):
    root = project()
    os.mkfifo(root / "pipe.json")
    assert "is a pipe" in serve(root).call("test_gate", baseline="pipe.json").text

"""Fixtures for a quick real analyzer and a scripted one; finding a server's analyzers, and places in Rust text."""

import json
import sys
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

from support.projects import write


def analyzers(processes):
    """The language servers among these. rust-analyzer also runs as cargo's wrapper, with arguments."""
    found = []
    for process in processes:
        with suppress(psutil.Error):
            if [word.rpartition("/")[2] for word in process.cmdline()] == ["rust-analyzer"]:
                found.append(process)
    return found


def marked(text):
    """The arguments for a draft in which `$0` marks the position."""
    before, _, after = text.partition("$0")
    lines = before.split("\n")
    return {"content": before + after, "position": f"{len(lines)}:{len(lines[-1])}"}


@pytest.fixture(scope="session")
def bare_std(tmp_path_factory):
    """The environment for an empty standard library, which spares a real analyzer four seconds at each start."""
    files = {f"{crate}/src/lib.rs": "" for crate in ("core", "alloc", "std")}
    return {"RUST_SRC_PATH": str(write(tmp_path_factory.mktemp("library"), files))}


@pytest.fixture
def scripted(tmp_path):
    """The environment for an analyzer that has the next of `faults` at each start, and then none."""

    def environment(*faults, **variables):
        plan = tmp_path / "faults.json"
        plan.write_text(json.dumps(faults))
        program = tmp_path / "scripted-analyzer"
        script = Path(__file__).with_name("scripted_analyzer.py")
        program.write_text(f'#!/bin/sh\nexec "{sys.executable}" -I -S "{script}" "{plan}" "$@"\n')
        program.chmod(0o755)
        limits = {f"RUST_AI_NATIVE_ANALYZER_{name.upper()}": str(value) for name, value in variables.items()}
        return {"RUST_AI_NATIVE_ANALYZER": str(program), **limits}

    return environment

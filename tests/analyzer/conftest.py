"""A quick real analyzer, and a scripted one."""

import json
import sys
from pathlib import Path

import pytest

from support.projects import write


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

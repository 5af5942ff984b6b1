"""What earlier runs showed of a project's tests. It decides the order of a run, and never which tests run."""

import hashlib
import re
from contextlib import suppress
from pathlib import Path

import msgspec
from msgspec import Struct

from rust_ai_native.adapters.cargo.selection import Selection
from rust_ai_native.adapters.cargo.testing.outcomes import KEPT_OUTPUTS, TestRun, binary_of
from rust_ai_native.adapters.gates.testing.known import Known, is_tolerated
from rust_ai_native.adapters.project.changes import Stamp
from rust_ai_native.supervisor.cache import project_cache
from rust_ai_native.supervisor.files import write_atomic

_PANIC = re.compile(r"panicked at (.*\n?.*)")


class CleanPass(Struct):
    """A run of a whole binary in which no test failed."""

    seconds: float
    source: Stamp | None
    """Of an integration test's main file."""


class TestHistory(Struct):
    failures: dict[str, str] = {}
    """By test id: the `symptom` of each test that failed when it last ran."""
    early_ends: int = 0
    """How many runs in a row have ended with those failures, before any other test."""
    run: str = ""
    """The id of the run that last wrote this."""
    passes: dict[str, CleanPass] = {}
    """By binary id, if its last run was one."""
    must_run_alone: set[str] = set()
    """Binaries that once failed beside others and passed alone."""
    writes_files: bool = True
    """Whether the tests write in the project. True until a run of all of them has shown otherwise."""

    def new_failures(self, known: Known) -> list[str]:
        return [test_id for test_id in self.failures if not is_tolerated(test_id, known)]

    def note_outcomes(self, run: TestRun, *, is_filtered: bool) -> None:
        """A binary that ran whole also settles the failures of tests that it no longer has."""
        whole = set() if is_filtered else run.binaries.keys()
        for test_id in list(self.failures):
            if test_id in run.outcomes or binary_of(test_id) in whole:
                del self.failures[test_id]
        self.failures |= {test_id: symptom(run, test_id) for test_id in run.named("failed")[:KEPT_OUTPUTS]}


def symptom(run: TestRun, test_id: str) -> str:
    """A digest of the file and first words of a failure's panic. Numbers are left out, since edits change them."""
    panic = _PANIC.search(run.outputs.get(test_id, ""))
    words = re.sub(r"\d+", "", panic[1]) if panic else ""
    return hashlib.sha256(words.encode(errors="replace")).hexdigest()[:8]


def load_history(selection: Selection) -> TestHistory:
    try:
        return msgspec.json.decode(_path(selection).read_bytes(), type=TestHistory)
    except (OSError, msgspec.DecodeError):
        return TestHistory()


def save_history(selection: Selection, history: TestHistory) -> None:
    with suppress(OSError):  # A full disk costs the next run some time, and this one nothing.
        write_atomic(_path(selection), msgspec.json.encode(history), durable=False)


def _path(selection: Selection) -> Path:
    """Each set of features has a history of its own."""
    name = hashlib.sha256(" ".join(selection.build.flags()).encode()).hexdigest()[:16]
    return project_cache(Path(selection.workspace.workspace_root), "tests") / f"{name}.json"

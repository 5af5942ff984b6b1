"""Trying the tests that failed last time before all others, so that a failure which is still there shows at once.

This can only end a run early with a red. If the tests pass, their results are dropped, and they run again in their
usual place. A test may also fail only because it ran alone, so the next run on the same Rust files keeps to cargo's
order.
"""

import hashlib
import os
import re

from msgspec import Struct

from rust_ai_native.adapters.cargo.selection import Selection
from rust_ai_native.adapters.cargo.testing.outcomes import KEPT_OUTPUTS, TestRun, binary_of, name_of
from rust_ai_native.adapters.gates.testing.known import Known, is_tolerated
from rust_ai_native.adapters.project.changes import digest_of
from rust_ai_native.adapters.staleness.inputs import input_files
from rust_ai_native.supervisor.stored import Stored
from rust_ai_native.supervisor.tools.call import Call

_DOCTEST_LINE = re.compile(r"(?<=\(line )\d+\)$")
"""The end of a doctest's name, which moves with each edit above it."""


class _Record(Struct):
    failures: list[str] = []
    """The ids of the tests that failed when they last ran."""
    failed_alone_on: bytes = b""
    """If they ran alone: a digest of the Rust files as they were then."""


class LastFailures:
    """Of one project under one set of features. They decide what runs first, and never which tests run."""

    def __init__(self, call: Call, selection: Selection) -> None:
        self._call = call
        self._stored = Stored(call.root, "tests", " ".join(selection.build.flags()), _Record)
        self._record = self._stored.load() or _Record()

    async def to_try(self, known: Known) -> dict[str, list[str]]:
        """The names of the tests to run first, by binary id."""
        record = self._record
        if record.failed_alone_on and record.failed_alone_on == await self._call.in_thread(self._digest_sources):
            return {}
        names: dict[str, list[str]] = {}
        for test_id in record.failures:
            if not is_tolerated(test_id, known):
                names.setdefault(binary_of(test_id), []).append(_DOCTEST_LINE.sub("", name_of(test_id)))
        return names

    async def note_failed_alone(self) -> None:
        self._stored.save(_Record(self._record.failures, await self._call.in_thread(self._digest_sources)))

    def note(self, run: TestRun, *, is_filtered: bool) -> None:
        """A binary that ran whole also settles the failures of tests that it no longer has."""
        whole = set() if is_filtered else run.binaries.keys()
        unsettled = [
            each for each in self._record.failures if each not in run.outcomes and binary_of(each) not in whole
        ]
        record = _Record([*unsettled, *run.named("failed")[:KEPT_OUTPUTS]])
        if record != self._record:
            self._stored.save(record)

    def _digest_sources(self) -> bytes:
        digest = hashlib.sha256()
        for path in sorted(path for path in input_files(self._call).in_tree if path.endswith(".rs")):
            digest.update(os.fsencode(path) + digest_of(path))
        return digest.digest()

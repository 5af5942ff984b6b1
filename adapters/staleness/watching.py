"""Following a run from pass to pass: `stamping` finds what changed, and `repeating` says what follows from that.

A run's own outputs are remembered, so that the same call needs only one pass next time. One is forgotten again when
such a call is green without changing it.
"""

import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from rust_ai_native.adapters.cargo.settings import load_settings
from rust_ai_native.adapters.project import configuration
from rust_ai_native.adapters.project.changes import Stamp, Tracker, digest_of
from rust_ai_native.adapters.staleness import states
from rust_ai_native.adapters.staleness.inputs import input_files
from rust_ai_native.adapters.staleness.repeating import Change, outdating
from rust_ai_native.adapters.staleness.stamping import Look, StampedInputs
from rust_ai_native.supervisor import logs
from rust_ai_native.supervisor.errors import Refusal
from rust_ai_native.supervisor.stored import Stored
from rust_ai_native.supervisor.tools.call import Call
from rust_ai_native.supervisor.tools.results import Status

_REMEMBERED_CALLS = 50


class WatchedInputs:
    """For all the passes of one run. Paths are absolute until they are `_spelled`."""

    def __init__(self, call: Call) -> None:
        self._call = call
        self._stored = Stored(call.root, "outputs", call.journal.request, set[bytes], most=_REMEMBERED_CALLS)
        self._remembered = set(map(os.fsdecode, self._stored.load() or ()))
        self._changed_last_pass: set[str] = set()
        self._changed: set[str] = set()
        """During the whole run."""
        self._own_outputs: set[str] = set()
        self._passes = 0
        self._is_refused = False
        self._pass: StampedInputs | None = None
        self._at_finish: dict[str, Stamp] = {}

    def begin(self) -> None:
        if self._pass:
            self._changed.update(self._pass.look().changed)
        self._pass = StampedInputs(self._call, self._remembered | self._changed_last_pass)

    def edited_sources(self) -> list[str]:
        if (watched := self._pass) is None:
            return []
        changes = self._changes(watched, watched.look(), is_built=True)
        return self._spelled(change.path for change in changes if change.is_source and not change.is_own_output)

    def finish(self, status: Status | None, is_last: bool) -> list[str]:
        watched, self._pass, journal = self._pass, None, self._call.journal
        assert watched
        look = watched.look()
        a_test_failed = status == "red" and bool(journal.failures())
        changes = self._changes(watched, look, is_built=a_test_failed or status in ("green", None))
        outdated = outdating(changes, a_test_failed=a_test_failed, is_last_pass=is_last)
        self._passes += 1
        self._is_refused = status == "refused"
        self._at_finish = look.stamps
        self._changed.update(look.changed)
        self._changed_last_pass = {change.path for change in changes}
        self._own_outputs = journal.own_outputs = {change.path for change in changes if change.is_own_output}
        is_green = status == "green" and not outdated
        self._remember(self._own_outputs if is_green else self._own_outputs | self._remembered)
        if is_green:
            for name in journal.marks_when_green:
                states.save(self._call, name, look.inputs.tops, look.stamps)
        return self._spelled(outdated)

    def remarks(self) -> list[str]:
        """A tool's result lists what it wrote, unless that result was lost with its pass or to a refusal."""
        ours = {path for path in self._changed if Path(path) in self._call.journal.written}
        others = self._changed - ours - self._own_outputs
        if self._passes == 1 and not self._is_refused:
            ours = {path for path in ours if configuration.is_one_of(path, (configuration.LOCK_FILE,))}
        repeated = ", which was repeated" if self._passes > 1 else ""
        lists = {"written by the run itself": ours | self._own_outputs, f"changed during the run{repeated}": others}
        return [f"{title}: {', '.join(self._spelled(paths))}" for title, paths in lists.items() if paths]

    def changed_since_finish(self) -> list[str]:
        if not self._at_finish:
            return []
        changed = Tracker(self._at_finish).update(self._at_finish.keys() | input_files(self._call).in_tree)
        return self._spelled(path for path in changed if not logs.is_our_output(path))

    def _changes(self, watched: StampedInputs, look: Look, *, is_built: bool) -> list[Change]:
        """Those that our own code did not make. Unless all `is_built`, rustc has not said which Rust files it reads."""
        written = self._call.journal.written
        paths = [path for path in look.changed if look.stamps[path].changed > written.get(Path(path), -1)]
        generated = self._generated() if paths else ()
        return [
            Change(
                path,
                is_source=path in look.inputs.known_to_be_read or (path.endswith(".rs") and not is_built),
                changed_before=path in watched.digests,
                has_same_content=path in watched.digests and watched.digests[path] == digest_of(path),
                is_generated=f"{path}/".startswith(generated),
            )
            for path in paths
        ]

    def _generated(self) -> tuple[str, ...]:
        with suppress(Refusal):  # The tool itself names a fault in the settings.
            declared = load_settings(self._call.root).build.generated
            return tuple(f"{os.path.normpath(self._call.root / path)}/" for path in declared)
        return ()

    def _remember(self, outputs: set[str]) -> None:
        if outputs != self._remembered:
            self._remembered = outputs
            self._stored.save(set(map(os.fsencode, outputs)))

    def _spelled(self, paths: Iterable[str]) -> list[str]:
        return sorted(path.removeprefix(f"{self._call.root}/") for path in paths)

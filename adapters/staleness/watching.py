"""Whether the inputs of one pass changed while it ran.

Every input is stamped before the pass and after it, so any write shows, even one that was undone. An input that only
the pass itself reveals, such as a file that rustc included, has changed if its ctime is later than the pass's start.

The hard part is that tests and build scripts write in the tree too. A write is never excused for its time. The first
write of any file discards the pass, and in the next pass the kernel is asked who writes that file. Where it cannot
tell, a file counts as the run's own output only if pass after pass writes it, and the more it could matter, the more
is asked: see `_is_excused`. Outputs are remembered, so that later runs need one pass, and the result names them.
"""

import os
import threading
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from rust_ai_native.adapters.project import configuration
from rust_ai_native.adapters.project.changes import MISSING, Stamp, Tracker, differs, digest_of, stamp
from rust_ai_native.adapters.source.tokens import search
from rust_ai_native.adapters.staleness import states
from rust_ai_native.adapters.staleness.inputs import InputFiles, input_files
from rust_ai_native.adapters.staleness.outputs import OutputHistory, OutputMemory
from rust_ai_native.adapters.staleness.writers import WriterWatch
from rust_ai_native.supervisor import logs
from rust_ai_native.supervisor.quantities import some_of
from rust_ai_native.supervisor.text import saved_text
from rust_ai_native.supervisor.tools.call import Call

_TARGET_FOLDERS = ("src", "bin", "tests", "examples", "benches")
"""A new Rust file in one of these is compiled with no `mod` for it."""
_PASSES_FOR_OLD_CONTENT = 2
_PASSES_FOR_NEW_CONTENT = 3
_PASSES_FOR_A_REPLACED_FILE = 6
"""Editors save by renaming a new file into place, and tests seldom do."""


class WatchedInputs:
    def __init__(self, call: Call) -> None:
        self._call = call
        self._lock = threading.Lock()
        self._history = call.shared(OutputMemory, call.root).load()
        self._next_history: OutputHistory | None = None
        self._started = time.time_ns()
        self._at_start = self._latest = input_files(call)
        suspects = [*self._history.repeats, *self._history.proven]
        self._writers = WriterWatch(suspects, self._is_part_of_the_run)
        self._before = {path: stamp(path) for path in self._at_start.in_tree | self._at_start.known_to_be_read}
        self._before |= {path: stamp(path) for path in suspects}
        self._digests = {path: digest_of(path) for path in self._history.repeats}
        self._now: dict[str, Stamp] = {}
        self._edited: set[str] = set()
        """Seen to be changed by someone else at some look, whatever became of them later."""

    def changed_so_far(self) -> list[str]:
        """A new file that nothing compiles is judged at the end only: tests remove most of those again."""
        with self._lock:
            touched = [path for path in self._touched() if not self._may_be_cargos_work(path)]
            # A pass that goes on gathers all the outputs, where each stopped one finds only the next.
            stops_for_data = not self._history.repeats
            edited = [
                path
                for path in touched
                if (self._is_source(path) or (stops_for_data and self._existed(path))) and not self._is_excused(path)
            ]
            if edited:
                self._edited.update(edited)
                self._next_history = self._learn_from(touched, is_complete=False)
            return self._spelled(edited)

    def finish(self, is_green: bool) -> list[str]:
        with self._lock:
            touched = self._touched()
            edited = self._edited | {path for path in touched if not self._is_excused(path)}
            self._next_history = self._learn_from(touched, is_complete=True)
        self._call.journal.own_outputs = set(touched) - edited
        if touched and not edited:
            self._call.journal.remarks.append(f"written by the run itself: {some_of(self._spelled(touched))}")
        if is_green and not edited:
            for name in self._call.journal.marks_when_green:
                states.save(self._call, name, self._latest.tops, self._now)
        return self._spelled(edited)

    def changed_since_finish(self) -> list[str]:
        if not self._now:
            return []
        changed = Tracker(self._now).update(self._now.keys() | input_files(self._call).in_tree)
        return self._spelled(path for path in changed if not logs.is_our_output(path))

    def close(self) -> None:
        self._writers.close()
        if self._next_history is not None and self._next_history != self._history:
            self._history = self._next_history
            self._call.shared(OutputMemory, self._call.root).save(self._history)

    def _touched(self) -> list[str]:
        """The inputs that were made, written or removed since the start, other than by our own code."""
        latest = self._latest = input_files(self._call)
        self._now = {path: stamp(path) for path in self._before.keys() | latest.in_tree | latest.known_to_be_read}
        changed = [path for path, now in self._now.items() if self._has_changed(path, now, latest)]
        return [path for path in changed if not self._is_our_own_write(path)]

    def _is_our_own_write(self, path: str) -> bool:
        written_at = self._call.journal.written.get(Path(path), 0)
        return 0 < self._now[path].changed <= written_at or logs.is_our_output(path)

    def _has_changed(self, path: str, now: Stamp, latest: InputFiles) -> bool:
        if self._is_lock_file(path) and not self._existed(path):
            return False
        if path in self._before:
            return differs(path, self._before[path], now)
        is_in_a_known_tree = any(path.startswith(f"{top}/") for top in self._at_start.tops)
        if is_in_a_known_tree and path in latest.in_tree and latest.tops == self._at_start.tops:
            return now != MISSING  # It may have come with a folder that was moved here, and so be old.
        return now.changed > self._started

    def _is_excused(self, path: str) -> bool:
        """Whether a change is the run's own output."""
        writer = self._writers.writer_of(path)
        if writer != "unknown":
            return writer == "the run"
        passes = self._history.repeats.get(path, 0) + 1
        if path in self._digests and self._digests[path] == digest_of(path):
            return passes >= _PASSES_FOR_OLD_CONTENT
        needed = _PASSES_FOR_A_REPLACED_FILE if self._writers.is_leased(path) else _PASSES_FOR_NEW_CONTENT
        if self._is_source(path):
            return passes >= needed and self._is_named_by_a_build_script(path)
        if self._existed(path) and self._now[path] != MISSING:
            return passes >= needed
        return self._lasting_folder(path) in self._history.scratch_folders

    def _learn_from(self, touched: list[str], *, is_complete: bool) -> OutputHistory:
        old = self._history
        history = OutputHistory({path for path in old.proven if os.path.exists(path)})
        if not is_complete:
            history.repeats, history.scratch_folders = dict(old.repeats), set(old.scratch_folders)
        for path in touched:
            writer = self._writers.writer_of(path)
            if writer == "the run":
                history.proven.add(path)
                history.repeats.pop(path, None)
            elif self._now[path] != MISSING:
                history.repeats[path] = old.repeats.get(path, 0) + 1 if writer == "unknown" else 0
            if not self._existed(path) or self._now[path] == MISSING:
                history.scratch_folders.update(self._folders_made_for(path))
        return history

    def _is_source(self, path: str) -> bool:
        if path in self._latest.known_to_be_read:
            return True
        if self._existed(path) and self._now[path] != MISSING:
            return path.endswith(".rs") or configuration.is_one_of(path, configuration.ALL)
        folder = os.path.dirname(path)
        is_found_by_cargo = os.path.basename(folder) in _TARGET_FOLDERS and path.endswith(".rs")
        return is_found_by_cargo and folder in self._at_start.folders and os.path.isdir(folder)

    def _is_named_by_a_build_script(self, path: str) -> bool:
        scripts = (file for file in self._latest.in_tree if file.endswith("/build.rs") and file != path)
        literals = (literal for script in scripts for literal in search.string_literals(saved_text(script) or ""))
        return any(literal.endswith(os.path.basename(path)) and "rerun-if" not in literal for literal in literals)

    def _is_part_of_the_run(self, pid: int) -> bool:
        import psutil

        journal = self._call.journal
        keepers = {keeper for step in (journal.main, *journal.steps) for keeper in list(step.pids)}
        with suppress(psutil.Error):
            return any(parent.pid in keepers for parent in psutil.Process(pid).parents())
        return False

    def _may_be_cargos_work(self, path: str) -> bool:
        """Cargo brings the lock file up to date before it tells us that it has begun."""
        return self._is_lock_file(path) and Path(path) not in self._call.journal.written

    def _is_lock_file(self, path: str) -> bool:
        return path.endswith(f"/{configuration.LOCK_FILE}")

    def _existed(self, path: str) -> bool:
        return self._before.get(path, MISSING) != MISSING

    def _lasting_folder(self, path: str) -> str:
        return self._folders_made_for(path)[-1]

    def _folders_made_for(self, path: str) -> list[str]:
        """The folders above `path`, up to the first that was there before the pass and still is."""
        folders = [os.path.dirname(path)]
        while folders[-1] != "/" and not (folders[-1] in self._at_start.folders and os.path.isdir(folders[-1])):
            folders.append(os.path.dirname(folders[-1]))
        return folders

    def _spelled(self, paths: Iterable[str]) -> list[str]:
        return sorted(path.removeprefix(f"{self._call.root}/") for path in paths)

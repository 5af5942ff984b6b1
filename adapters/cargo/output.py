"""Following what cargo prints for people: its progress and its waits."""

import re
from pathlib import Path

from rust_ai_native.adapters.cargo.config_files import lock_file
from rust_ai_native.adapters.cargo.freshness import note_own_build
from rust_ai_native.adapters.cargo.lock_holder import describe_wait
from rust_ai_native.adapters.cargo.metadata import Workspace
from rust_ai_native.supervisor.children.capture import Capture
from rust_ai_native.supervisor.runs.fitting import cut_middle
from rust_ai_native.supervisor.text import without_colours
from rust_ai_native.supervisor.tools.call import Call

_ERROR_BYTES = 12_000
_LINE_BYTES = 2000
"""A linker's command line can be far longer."""
_STATUS = re.compile(r" +(Blocking|Compiling|Checking|Downloading|Updating|Finished|Running|Doc-tests) (.*)")
_KILLED_OR_FULL = re.compile(r"\(signal: \d+, SIG(KILL|TERM|INT|HUP)|with signal (1|2|9|15) |No space left on device")
"""A compiler was killed, say for lack of memory, or the disk is full. A failure then says nothing of the code."""


class Excerpt:
    """The lines of one error. A long one keeps its start, which says what failed, and its end, which says why."""

    def __init__(self, first: str) -> None:
        self._lines = Capture()
        self.add(first)

    def add(self, line: str) -> None:
        self._lines.write(f"{cut_middle(line, _LINE_BYTES)}\n".encode(errors="replace"))

    def __str__(self) -> str:
        return cut_middle(self._lines.text().rstrip(), _ERROR_BYTES)


class CargoOutput:
    """Give `watch` to any cargo command that runs in the user's tree."""

    def __init__(self, call: Call, workspace: Workspace) -> None:
        self.built = False
        """Cargo has finished compiling, and let go of its lock."""
        self.killed_or_out_of_space = False
        self._call = call
        self._workspace = workspace
        self._has_noted_lock_file = False

    def watch(self, line: str) -> None:
        state, line = self._call.state, without_colours(line)
        state.waiting_for = None
        self.killed_or_out_of_space |= bool(_KILLED_OR_FULL.search(line))
        if status := _STATUS.match(line):
            self._note(*status.groups())
        elif line.startswith(("error:", "error[")):
            self._lock_file_is_settled()
            if not self.built:
                note_own_build(self._call, self._workspace)

    def _note(self, verb: str, subject: str) -> None:
        state = self._call.state
        if verb == "Blocking":
            what = subject.removeprefix("waiting for file lock on ")
            state.waiting_for = describe_wait(self._workspace, what, state.pids)
        elif verb in ("Compiling", "Checking", "Downloading", "Updating"):
            package = subject.partition(" ")[0]
            state.activity = f"{verb.lower()} {package}"
            if verb != "Updating" and (on_package := self._call.journal.on_package):
                on_package(package)
        else:
            state.activity, self.built = None, True
            if verb == "Finished":
                note_own_build(self._call, self._workspace)
        if verb not in ("Blocking", "Updating"):
            self._lock_file_is_settled()

    def _lock_file_is_settled(self) -> None:
        """Cargo brings `Cargo.lock` up to date before it does anything else."""
        if not self._has_noted_lock_file:
            self._has_noted_lock_file = True
            path = lock_file(Path(self._workspace.workspace_root))
            if path not in self._call.journal.written:
                self._call.wrote(path)

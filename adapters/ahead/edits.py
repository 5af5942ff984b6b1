"""Which of a project's sources have been edited.

A source is a Rust file, or any file that cargo, rustc or a build script is known to read. One that has changed more
than once, and only ever while a build script was running, is taken for that script's output. Its changes are no edits.
"""

import os
import sys
import time
from collections.abc import Callable, Iterable

from rust_ai_native.adapters.cargo.inputs import built_units
from rust_ai_native.adapters.cargo.metadata import last_workspace
from rust_ai_native.adapters.project.changes import MISSING, Stamp, differs, digest_of, stamp
from rust_ai_native.adapters.staleness.inputs import InputFiles, input_files
from rust_ai_native.supervisor.tools.call import Call

Digests = dict[str, bytes]
"""Of each source's content, by its path."""


class Sources:
    """`look` and `digests` block. Edits count from the time `since`, in nanoseconds.

    `may_still_run` says whether a build script that was started at some time can be running now.
    """

    def __init__(self, call: Call, since: int, may_still_run: Callable[[int], bool]) -> None:
        self.inputs = InputFiles(set(), set(), set(), set())
        self.edited_at = since
        self._may_still_run = may_still_run
        self._call = call
        self._looked_at = since
        self._stamps: dict[str, Stamp] = {}
        self._only_under_scripts: dict[str, bool] = {}
        """For each source that has changed: whether a build script was running each time."""
        self._digests: dict[tuple[str, Stamp], bytes] = {}

    def may_matter(self, paths: Iterable[str]) -> bool:
        """Whether events at these paths call for a look."""
        folders = self.inputs.folders
        return any(
            path in self._stamps or path in folders or path.endswith(".rs") or os.path.isdir(path) for path in paths
        )

    def look(self) -> list[str]:
        """The sources that were edited since the last look."""
        since, self._looked_at = self._looked_at, time.time_ns()
        self.inputs = input_files(self._call)
        rust_files = {path for path in self.inputs.in_tree if path.endswith(".rs")}
        before = self._stamps
        present = {path for path, stamped in before.items() if stamped != MISSING}
        self._stamps = {path: stamp(path) for path in present | rust_files | self.inputs.known_to_be_read}

        def has_changed(path: str, now: Stamp) -> bool:
            if path in before:
                return differs(path, before[path], now)
            # A Rust file may have come with a folder that was moved here, and so be old.
            return now.changed >= since or (bool(before) and path in rust_files)

        changed = [path for path, now in self._stamps.items() if has_changed(path, now)]
        scripts, edited = self._script_runs() if changed else [], []
        for path in sorted(changed):
            is_under_a_script = any(self._stamps[path].changed in each for each in scripts)
            if not (is_under_a_script and self._only_under_scripts.get(path)):
                edited.append(path)
                self.edited_at = max(self.edited_at, self._stamps[path].changed or self._looked_at)
            self._only_under_scripts[path] = is_under_a_script and self._only_under_scripts.get(path, True)
        return edited

    def forget_who_wrote(self) -> None:
        self._only_under_scripts = {}

    def digests(self) -> Digests:
        """Of the sources that the last look found. Only those that have changed are read again."""
        versions = [version for version in self._stamps.items() if version[1] != MISSING]
        self._digests = {version: self._digests.get(version) or digest_of(version[0]) for version in versions}
        return {path: digest for (path, _), digest in self._digests.items()}

    def _script_runs(self) -> list[range]:
        """When each local build script last ran."""
        workspace, runs = last_workspace(self._call), []
        for unit in (built.unit for built in built_units(workspace)) if workspace else ():
            if unit.is_script_run():
                if ran := unit.script_time():
                    runs.append(ran)
                elif self._may_still_run(unit.started()):
                    runs.append(range(unit.started(), sys.maxsize))
        return runs

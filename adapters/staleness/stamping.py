"""Which inputs changed since a pass began.

Every input is stamped at the start, so any write shows, even one that was undone. An input that only the pass itself
reveals, such as a file that rustc included, has changed if its ctime is later than the start. All of this blocks.
"""

import time
from collections.abc import Iterable

from msgspec import Struct

from rust_ai_native.adapters.project.changes import MISSING, Stamp, differs, digest_of, stamp
from rust_ai_native.adapters.staleness.inputs import InputFiles, input_files
from rust_ai_native.supervisor import logs
from rust_ai_native.supervisor.tools.call import Call


class Look(Struct, frozen=True):
    inputs: InputFiles
    stamps: dict[str, Stamp]
    changed: list[str]
    """The files that were made, written or removed since the start."""


class StampedInputs:
    """It also notes the content of the files `suspected` of being the run's own output."""

    def __init__(self, call: Call, suspected: Iterable[str]) -> None:
        self._call = call
        self._started = time.time_ns()
        self._inputs = input_files(call)
        self._stamps = {path: stamp(path) for path in self._inputs.in_tree | self._inputs.known_to_be_read}
        self.digests = {path: digest_of(path) for path in suspected}

    def look(self) -> Look:
        inputs = input_files(self._call)
        stamps = {path: stamp(path) for path in self._stamps.keys() | inputs.in_tree | inputs.known_to_be_read}
        changed = [path for path, now in stamps.items() if self._has_changed(path, now, inputs)]
        return Look(inputs, stamps, [path for path in changed if not logs.is_our_output(path)])

    def _has_changed(self, path: str, now: Stamp, inputs: InputFiles) -> bool:
        if path in self._stamps:
            return differs(path, self._stamps[path], now)
        is_in_a_known_tree = any(path.startswith(f"{top}/") for top in self._inputs.tops)
        if is_in_a_known_tree and path in inputs.in_tree and inputs.tops == self._inputs.tops:
            return now != MISSING  # It may have come with a folder that was moved here, and so be old.
        return now.changed > self._started

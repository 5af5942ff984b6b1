"""Laying drafts over the shadow for the length of one run of cargo."""

import os
import sys
from collections.abc import Sequence
from pathlib import Path

import trio

from rust_ai_native.adapters.cargo.units import Unit
from rust_ai_native.adapters.project.changes import bare_stamp
from rust_ai_native.adapters.project.configuration import MANIFEST
from rust_ai_native.adapters.shadow import traces
from rust_ai_native.adapters.shadow.following import Drafted, ShadowUpdater
from rust_ai_native.adapters.shadow.outcome import Outcome
from rust_ai_native.supervisor.files import remove
from rust_ai_native.supervisor.tools.call import Call


async def check_drafts(call: Call, follower: ShadowUpdater, flags: Sequence[str], drafts: Drafted) -> Outcome:
    laid, outcome = await call.in_thread(_LaidDrafts, follower, drafts), None
    erase_drafts = [sys.executable, "-P", "-m", traces.__name__, str(follower.home)]
    try:
        await call.in_thread(laid.lay, call)
        outcome = await follower.compiler.check(call, flags, erase_drafts=erase_drafts)
        return outcome
    finally:
        with trio.CancelScope(shield=True):
            await call.in_thread(laid.lift, outcome)


class _LaidDrafts:
    def __init__(self, follower: ShadowUpdater, drafts: Drafted) -> None:
        self._follower = follower
        self._tree = tree = follower.tree
        self._drafts = drafts
        self._saved = {path: tree.content(path) for path in drafts}
        self._places = {path: _outermost_new(tree.mirror(path)) for path in drafts}
        self._reading_packages: set[str] = set()
        """Those whose macros may read a draft without telling cargo."""
        tree.wait_for_next_tick()
        traces.announce(follower.home, self._places.values(), follower.compiler.graph().local)

    def lay(self, call: Call) -> None:
        self._reading_packages = self._follower.invalidate_readers(call, self._drafts, self._drafts)
        for path, content in self._drafts.items():
            if content is None:
                remove(self._tree.mirror(path))
            else:
                self._tree.put(path, content)

    def lift(self, outcome: Outcome | None) -> None:
        """`outcome` is `None` if cargo did not finish."""
        for path, content in self._saved.items():
            if content is None:
                remove(self._places[path])
            else:
                Path(self._tree.mirror(path)).write_bytes(content)
                self._tree.note_copy(path)
        # What the build wrote is taken back, so whichever unit wrote it must run again.
        wrote_in_tree = (outcome is None or outcome.ran_project_code) and self._undo_writes()
        # Under another manifest, other packages may depend on the drafts than our graph says.
        is_unknown = wrote_in_tree or any(path.endswith(f"/{MANIFEST}") for path in self._drafts)
        traces.erase(self._follower.home, self._touched_units(outcome) if outcome and not is_unknown else None)

    def _undo_writes(self) -> bool:
        """Put back the files that build scripts and macros wrote in the tree, and say whether there were any."""
        tree, found = self._tree, False
        for mirror in list(traces.files_written_since(tree.folder, traces.announced_at(self._follower.home))):
            path = tree.original(mirror)
            if held := tree.listing.files.get(path):
                if held.copy == bare_stamp(mirror):
                    continue
                tree.copy(path, held.original)
            elif tree.knows(path) or path in self._follower.compiler.lock_files:
                continue
            else:
                remove(mirror)
            found |= path not in tree.listing.of_git and path not in self._follower.compiler.lock_files
        return found

    def _touched_units(self, outcome: Outcome) -> list[Unit]:
        """The units that may hold something of the drafts. Others that were rebuilt on the way are worth keeping."""
        readers = [attempt for path in self._drafts for attempt in outcome.readers(path)]
        ran = [attempt for attempt in outcome.attempts if attempt.ran]
        sources = self._reading_packages | {each.unit.package for each in readers if each.is_depended_on}
        sources |= self._concerned_scripts(outcome) & {each.unit.package for each in ran if each.artifact is None}
        reached = self._follower.compiler.graph().dependants(sources)
        # A unit that failed early left no list of what it read.
        return [each.unit for each in ran if each in readers or not each.passed or each.unit.package in reached]

    def _concerned_scripts(self, outcome: Outcome) -> set[str]:
        """A build script may read its own package's files, and those that it asks cargo to watch."""
        ownership = self._follower.ownership
        concerned = {ownership.package_of(path) or "" for path in self._drafts}
        for folder, inputs in outcome.declared.items():
            if any(f"{path}/".startswith(f"{each}/") for each in inputs.watched for path in self._drafts):
                concerned.add(outcome.packages_by_folder[folder])
        return concerned


def _outermost_new(path: str) -> str:
    """`path`, or the outermost folder that must be made for it."""
    parent = os.path.dirname(path)
    return path if os.path.exists(parent) else _outermost_new(parent)

"""Laying drafts over the shadow for the length of one check."""

import os
import re
import sys
from collections.abc import Mapping
from pathlib import Path

import trio

from rust_ai_native.adapters.cargo.units import Unit
from rust_ai_native.adapters.project.changes import bare_stamp
from rust_ai_native.adapters.shadow import traces
from rust_ai_native.adapters.shadow.compiling import Compiler, Outcome
from rust_ai_native.adapters.shadow.tree import Copy
from rust_ai_native.supervisor.files import remove
from rust_ai_native.supervisor.tools.call import Call

_WATCHED_ELSEWHERE = re.compile(r"rerun-if-changed=((?:\.\.)?/.*)")


async def check_drafts(call: Call, compiler: Compiler, drafts: Mapping[str, bytes | None]) -> Outcome:
    """`drafts` go by the user's absolute paths. `None` removes a file."""
    tree, home = compiler.tree, compiler.target.parent
    saved = {path: tree.content(path) for path in drafts}
    laid = {path: _first_missing(tree.mirror(path)) for path in drafts}
    traces.announce(home, laid.values(), compiler.packages.local)
    outcome = None

    def lift() -> None:
        for path, content in saved.items():
            if content is None:
                remove(laid[path])
            else:
                Path(laid[path]).write_bytes(content)
                if held := tree.listing.files.get(path):
                    tree.listing.files[path] = Copy(held.original, bare_stamp(laid[path]))
        traces.erase(home, _touched(compiler, list(drafts), outcome) if outcome else None)

    try:
        for path, content in drafts.items():
            if content is None:
                remove(tree.mirror(path))
            else:
                os.makedirs(os.path.dirname(tree.mirror(path)), exist_ok=True)
                tree.put(path, content)
        outcome = await compiler.check(call, undo=[sys.executable, "-I", "-m", traces.__name__, str(home)])
        return outcome
    finally:
        with trio.CancelScope(shield=True):
            await call.in_thread(lift)


def _touched(compiler: Compiler, drafts: list[str], outcome: Outcome) -> list[Unit]:
    """The units that may hold something of the drafts. Others that were rebuilt on the way are worth keeping."""
    readers = [attempt for path in drafts for attempt in outcome.readers(path)]
    ran = [attempt for attempt in outcome.attempts if attempt.ran]
    sources = {each.unit.package for each in readers if each.is_depended_on}
    # A build script may read its own package's files, and those that it asks cargo to watch.
    folders = {
        Path(each.artifact.manifest_path).parent: each.unit.package for each in outcome.attempts if each.artifact
    }
    owners = {next((folders[each] for each in Path(path).parents if each in folders), None) for path in drafts}
    for unit in (each.unit for each in ran if each.artifact is None):
        if (printed := unit.printed()) is not None and (unit.package in owners or _watches(printed, drafts)):
            sources.add(unit.package)
    reached = compiler.packages.dependants(sources)
    # A unit that failed early left no list of what it read.
    return [each.unit for each in ran if each in readers or not each.passed or each.unit.package in reached]


def _watches(printed: str, drafts: list[str]) -> bool:
    """Whether a build script watches one of `drafts` in another package, or a folder above one."""
    names = {os.path.basename(path.rstrip("/")) for path in _WATCHED_ELSEWHERE.findall(printed)}
    return any(not names.isdisjoint(Path(path).parts) for path in drafts)


def _first_missing(path: str) -> str:
    """`path`, or the outermost folder that must be made for it."""
    parent = os.path.dirname(path)
    return path if os.path.exists(parent) else _first_missing(parent)

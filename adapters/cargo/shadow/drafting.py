"""Laying drafts over the shadow for the length of one check."""

import os
import sys
from collections.abc import Mapping
from pathlib import Path

import trio

from rust_ai_native.adapters.cargo.shadow import traces
from rust_ai_native.adapters.cargo.shadow.compiling import Compiler, Outcome
from rust_ai_native.adapters.cargo.shadow.scanning import signature
from rust_ai_native.adapters.cargo.shadow.tree import Copy, remove
from rust_ai_native.adapters.cargo.shadow.units import Unit
from rust_ai_native.supervisor.tools.call import Call


async def check_drafts(call: Call, compiler: Compiler, drafts: Mapping[str, bytes]) -> Outcome:
    """`drafts` go by the user's absolute paths."""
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
                    tree.listing.files[path] = Copy(held.original, signature(laid[path]))
        traces.erase(home, _touched(compiler, list(drafts), outcome) if outcome else None)

    try:
        for path, content in drafts.items():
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
    # A build script reads what it likes, and a unit that failed early left no list of what it read.
    sources = [each for each in readers if each.is_depended_on] + [each for each in ran if each.unit.ran_a_script]
    reached = compiler.packages.dependants(each.unit.package for each in sources)
    return [each.unit for each in ran if each in readers or not each.passed or each.unit.package in reached]


def _first_missing(path: str) -> str:
    """`path`, or the outermost folder that must be made for it."""
    parent = os.path.dirname(path)
    return path if os.path.exists(parent) else _first_missing(parent)

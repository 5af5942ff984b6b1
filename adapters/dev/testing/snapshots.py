"""Accepting the new snapshots of insta and expect-test, and naming those that wait to be accepted."""

import os
from collections.abc import Awaitable, Callable
from pathlib import Path

from rust_ai_native.adapters.cargo.selection import Selection
from rust_ai_native.adapters.dev.testing.inline_snapshots import read_pending, with_snapshots
from rust_ai_native.adapters.project.changes import Tracker
from rust_ai_native.adapters.project.documents import read_text
from rust_ai_native.adapters.project.editing import rewrite
from rust_ai_native.adapters.project.tree import contents_of
from rust_ai_native.adapters.project.walk import Node, walk
from rust_ai_native.supervisor.tools.call import Call

UPDATING = {"INSTA_UPDATE": "always", "INSTA_FORCE_PASS": "1", "UPDATE_EXPECT": "1"}
"""With these a test goes on past a wrong snapshot, so one run finds all of them. Its verdict means nothing."""
_PENDING_FILE = ".snap.new"
_PENDING_INLINE = ".pending-snap"


async def update_snapshots(call: Call, selection: Selection, run_updating: Callable[[], Awaitable[None]]) -> list[str]:
    """`run_updating` builds the chosen tests, and runs them with `UPDATING`. Gives the files that changed."""
    tracker = Tracker()

    def changed_files() -> set[str]:
        starts = [str(call.root), *(str(package.folder) for package in selection.packages)]
        files = contents_of(call, starts, [selection.workspace.target_directory]).files
        return tracker.update([file for file in files if not file.endswith((_PENDING_FILE, _PENDING_INLINE))])

    await call.in_thread(changed_files)
    changed: set[str] = set()
    # expect-test edits source as it runs, which moves the lines that insta noted. Such a file needs a second round.
    for _ in range(2):
        sizes = {file: os.path.getsize(file) for file in await call.in_thread(_pending_files, selection)}
        await run_updating()
        rewritten = await call.in_thread(changed_files)
        is_done = await call.in_thread(_accept_inline, selection, sizes, rewritten)
        changed |= rewritten | await call.in_thread(changed_files)
        if is_done:
            break
    return sorted(os.path.relpath(file, call.root) for file in changed if os.path.basename(file) != "Cargo.lock")


def pending_snapshots(call: Call, selection: Selection) -> list[str]:
    """New snapshot files by their names, and inline ones as `FILE:LINE`. It blocks."""
    pending = []
    for file in _pending_files(selection):
        if file.endswith(_PENDING_FILE):
            pending.append(os.path.relpath(file, call.root))
            continue
        latest = {each.line: each.new for each in read_pending(Path(file).read_bytes())}
        source = os.path.relpath(_source_of(file), call.root)
        pending += [f"{source}:{line}" for line, new in sorted(latest.items()) if new]
    return pending


def uses_insta(selection: Selection) -> bool:
    return any(each.name == "insta" for package in selection.workspace.members for each in package.dependencies)


def _accept_inline(selection: Selection, sizes_before: dict[str, int], rewritten: set[str]) -> bool:
    """Only what this run appended counts: earlier lines may be of tests that were not chosen. Says if all was done."""
    is_done = True
    for file in (each for each in _pending_files(selection) if each.endswith(_PENDING_INLINE)):
        appended = read_pending(Path(file).read_bytes()[sizes_before.get(file, 0) :])
        snapshots = {each.line: each.new.snapshot for each in appended if each.new}
        if not snapshots:
            continue
        source = _source_of(file)
        if str(source) in rewritten:
            is_done = False
        else:
            rewrite(source, with_snapshots(read_text(source), snapshots))
        os.unlink(file)  # Its line numbers no longer hold. Running the other tests makes their entries again.
    return is_done


def _pending_files(selection: Selection) -> list[str]:
    """Projects often have git ignore them, so the packages' folders are walked."""

    def enters(folder: Node) -> bool:
        return folder.path != selection.workspace.target_directory and folder.name not in (".git", "node_modules")

    nodes = (node for package in selection.packages for node in walk(str(package.folder), enters))
    return sorted({node.path for node in nodes if node.name.endswith((_PENDING_FILE, _PENDING_INLINE))})


def _source_of(pending_file: str) -> Path:
    path = Path(pending_file)
    return path.with_name(path.name.removeprefix(".").removesuffix(_PENDING_INLINE))

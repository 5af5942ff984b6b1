"""Accepting the new snapshots of insta and expect-test, and naming those that wait to be accepted."""

import os
import re
from collections.abc import Awaitable, Callable
from pathlib import Path

from rust_ai_native.adapters.cargo.config_files import lock_file
from rust_ai_native.adapters.cargo.selection import Selection
from rust_ai_native.adapters.dev.testing.inline_snapshots import read_pending, with_snapshots
from rust_ai_native.adapters.project.changes import Stamp, Tracker, differs, stamp
from rust_ai_native.adapters.project.editing import read_for_edit
from rust_ai_native.adapters.project.tree import contents_of
from rust_ai_native.adapters.project.walk import Node, walk
from rust_ai_native.supervisor.errors import Refusal
from rust_ai_native.supervisor.files import FileChanged
from rust_ai_native.supervisor.text import saved_text
from rust_ai_native.supervisor.tools.call import Call

_UPDATING = {"INSTA_UPDATE": "always", "INSTA_FORCE_PASS": "1", "UPDATE_EXPECT": "1"}
"""With these a test goes on past a wrong snapshot, so one run finds all of them. Its verdict means nothing."""
_PENDING_FILE = ".snap.new"
_PENDING_INLINE = ".pending-snap"
_LOCKED_INSTA = re.compile(r'^name = "insta"\nversion = "(\d+)\.(\d+)', re.MULTILINE)


async def update_snapshots(call: Call, selection: Selection, run_updating: Callable[[], Awaitable[None]]) -> list[str]:
    """`run_updating` builds the chosen tests, and runs them as `updating_runs` says. Gives the files that changed."""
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
        left = await call.in_thread(_accept_inline, selection, sizes, tracker.stamps)
        changed |= {file for file in await call.in_thread(changed_files) if os.path.basename(file) != "Cargo.lock"}
        for file in changed:
            call.wrote(Path(file))
        if not left:
            break
    else:
        updated = ", ".join(sorted(os.path.relpath(file, call.root) for file in changed))
        raise Refusal(f"{left[0]}. These files changed during the call: {updated}")
    return sorted(os.path.relpath(file, call.root) for file in changed)


def updating_runs(selection: Selection) -> list[dict[str, str]]:
    """The variables of each run. Before 1.41, insta either rewrites snapshot files or notes the inline snapshots."""
    locked = _LOCKED_INSTA.findall(saved_text(lock_file(Path(selection.workspace.workspace_root))) or "")
    is_old = any((int(major), int(minor)) < (1, 41) for major, minor in locked)
    return [_UPDATING, {"INSTA_UPDATE": "new", "INSTA_FORCE_PASS": "1"}] if is_old else [_UPDATING]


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


def _accept_inline(selection: Selection, sizes_before: dict[str, int], stamps: dict[str, Stamp]) -> list[FileChanged]:
    """Only what this run appended counts: earlier lines may be of tests that were not chosen.

    `stamps` are from before the build. Gives the sources that were left because they have changed since.
    """
    left = []
    for file in (each for each in _pending_files(selection) if each.endswith(_PENDING_INLINE)):
        appended = read_pending(Path(file).read_bytes()[sizes_before.get(file, 0) :])
        snapshots = {each.line: each.new.snapshot for each in appended if each.new}
        if not snapshots:
            continue
        source = read_for_edit(_source_of(file))
        name = str(source.path)
        try:
            if name in stamps and differs(name, stamps[name], stamp(name)):
                raise FileChanged(source.path)
            source.rewrite(with_snapshots(source.text, snapshots))
        except FileChanged as change:
            left.append(change)
        os.unlink(file)  # Its line numbers no longer hold. Running the other tests makes their entries again.
    return left


def _pending_files(selection: Selection) -> list[str]:
    """Projects often have git ignore them, so the packages' folders are walked."""

    def enters(folder: Node) -> bool:
        return folder.path != selection.workspace.target_directory and folder.name not in (".git", "node_modules")

    nodes = (node for package in selection.packages for node in walk(str(package.folder), enters))
    return sorted({node.path for node in nodes if node.name.endswith((_PENDING_FILE, _PENDING_INLINE))})


def _source_of(pending_file: str) -> Path:
    path = Path(pending_file)
    return path.with_name(path.name.removeprefix(".").removesuffix(_PENDING_INLINE))

"""What has changed in a project from one look to the next. Every agent's hooks share the looks.

Each change waits, with the file's old and new content, until a tool call that was running at the time claims it. One
that no call claims is a person's. What git brought is no change at all, nor is the lock file that any first run of
cargo makes. The caller holds a lock from `look` to `save`.
"""

import os
import time
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from msgspec import Struct

from rust_ai_native.adapters.authorship.contents import Content, ContentReader, as_checked_out, carry_over
from rust_ai_native.adapters.authorship.moves import Move, Position, files_of_position, moves_between, position_now
from rust_ai_native.adapters.project import git
from rust_ai_native.adapters.project.changes import SETTLING_NS, bare_stamp
from rust_ai_native.adapters.project.checkouts import ignore_settings, made_at, top_of
from rust_ai_native.adapters.project.configuration import LOCK_FILE
from rust_ai_native.adapters.staleness import states
from rust_ai_native.adapters.staleness.inputs import InputFiles, input_files
from rust_ai_native.supervisor.errors import Refusal
from rust_ai_native.supervisor.stored import Stored
from rust_ai_native.supervisor.tools.call import Call

_MARK = "last look of the hooks"
_LONGEST_CALL_NS = 3600 * 10**9


class Change(Struct, frozen=True):
    path: bytes
    """Absolute. It is bytes, since a name need not be UTF-8."""
    old: Content
    new: Content
    seen_at: int


class _Look(Struct):
    position: Position | None = None
    uncommitted: dict[bytes, Content] = {}
    """The files that the position's commit does not have as they were."""
    unclaimed: list[Change] = []


class _Seen(Struct):
    """The files and folders on which the last look depended."""

    at: int
    paths: list[bytes]


class Changes:
    """Those of one project that nobody has claimed."""

    def __init__(self, root: Path) -> None:
        self._stored = Stored(root, "looks", "last", _Look)
        self._seen = Stored(root, "looks", "seen", _Seen)
        self._saved = self._stored.load()
        self._look = self._saved or _Look()

    def needs_a_look(self) -> bool:
        """Not if all was at rest before the last one and has been since. This is quick, and starts no git."""
        if self._saved is None or (seen := self._seen.load()) is None:
            return True
        return any(bare_stamp(os.fsdecode(path)).changed > seen.at - SETTLING_NS for path in seen.paths)

    async def look(self, call: Call, call_began: int) -> None:
        """At the first look, what differs from `HEAD` has changed. In a checkout that the running call has made, so
        has all that differs from its first commit."""
        began = time.time_ns()
        inputs = await call.in_thread(input_files, call)
        changed = await call.in_thread(states.advance, call, _MARK, inputs)
        paths = {*inputs.in_tree, *inputs.known_to_be_read, *inputs.folders, *files_of_position(call.root)}
        self._seen.save(_Seen(began, list(map(os.fsencode, paths.union(ignore_settings(str(call.root)))))))
        position, reflog = await position_now(call)
        last, is_first = self._look, changed is None or self._saved is None
        if is_first:
            last = _Look(position)
            if reflog and made_at(call.root) >= call_began:
                last = _Look(Position(reflog[-1].commit, reflog[-1].commit, reflog[-1]))
            changed = await _differing_from(call, inputs, last.position)
        elif not changed and position == last.position:
            return
        moves = moves_between(last.position, position, reflog) if last.position and position else []
        now, reader = time.time_ns(), ContentReader()
        unclaimed = [change for change in last.unclaimed if now - change.seen_at < _LONGEST_CALL_NS]
        contents = {path: reader.of_file(path) for path in changed or ()}
        earlier = await _contents_at(call, last, contents, moves)
        if position and position == last.position:
            earlier |= await _updated_submodule_files(call, position, contents)
        for path, old in earlier.items():
            is_first_lock_file = old is None and os.path.basename(path) == LOCK_FILE
            if old != contents[path] and not is_first_lock_file:
                seen_at = (bare_stamp(path).changed or now) if is_first else now
                unclaimed.append(Change(os.fsencode(path), old, contents[path], seen_at))
        uncommitted = {**last.uncommitted, **{os.fsencode(path): content for path, content in contents.items()}}
        if position != last.position:
            reader, differing = ContentReader(), await _differing_from(call, inputs, position)
            uncommitted = {os.fsencode(path): reader.of_file(path) for path in differing}
        self._look = _Look(position, uncommitted, unclaimed)

    @property
    def unclaimed(self) -> list[Change]:
        """Oldest first."""
        return self._look.unclaimed

    def save(self) -> None:
        if self._look is not self._saved:
            self._stored.save_or_raise(self._look)

    def take(self, changes: list[Change]) -> None:
        if changes:
            taken = set(map(id, changes))
            left = [change for change in self._look.unclaimed if id(change) not in taken]
            self._look = _Look(self._look.position, self._look.uncommitted, left)


async def _differing_from(call: Call, inputs: InputFiles, position: Position | None) -> list[str]:
    """The inputs that git does not have as they are. That includes configuration which it ignores."""
    present = inputs.in_tree | set(filter(os.path.isfile, inputs.known_to_be_read))
    if position:
        with suppress(Refusal):
            tracked = {f"{call.root}/{file}" for file in await git.tracked_files(call)}
            changed = {f"{call.root}/{file}" for file in await git.changed_files(call, position.commit)}
            gone = {path for path in changed if not os.path.lexists(path)}
            return sorted((present - tracked) | (present & changed) | gone)
    return sorted(present)


async def _contents_at(call: Call, look: _Look, now: Mapping[str, Content], moves: list[Move]) -> dict[str, Content]:
    """What the files of `now` held at that look, with what git has brought since."""
    committed = {path: content for path, content in now.items() if os.fsencode(path) not in look.uncommitted}
    blobs = await _blobs(call, look.position.commit, committed) if look.position else {}
    contents = {path: look.uncommitted.get(os.fsencode(path), blobs.get(path)) for path in now}
    for move in moves:
        start, end = await _blobs(call, move.start, now), await _blobs(call, move.end, now)
        contents = {path: carry_over(start.get(path), end.get(path), old) for path, old in contents.items()}
    return contents


async def _updated_submodule_files(call: Call, position: Position, now: Mapping[str, Content]) -> dict[str, Content]:
    """A submodule follows a pull only at `git submodule update`, which may be a later call."""
    top = top_of(call.root)
    inside = {path: content for path, content in now.items() if top_of(Path(path).parent) not in (top, None)}
    recorded = await _blobs(call, position.commit, inside)
    return {path: content for path, content in inside.items() if content == recorded.get(path)}


async def _blobs(call: Call, revision: str, now: Mapping[str, Content]) -> dict[str, Content]:
    top, reader = f"{top_of(call.root)}/", ContentReader()
    names = {os.path.relpath(path, call.root): path for path in now if path.startswith(top) and "\n" not in path}
    with suppress(Refusal):  # The commit is gone, so the files count as new.
        blobs = await git.blobs_at(call, revision, list(names)) if names else {}
        return {names[name]: reader.of_blob(as_checked_out(blob, now[names[name]])) for name, blob in blobs.items()}
    return {}

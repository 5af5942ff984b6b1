"""Named marks of what the project's inputs held at some moment, such as its last green floor.

They compare content, so a commit, a `touch` or an edit that was undone changes nothing. Any process can read a mark.
All functions but `remember_when_green` block.
"""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path

from msgspec import Struct

from rust_ai_native.adapters.project.changes import MISSING, Stamp, differs, digest_of, digest_of_content, stamp
from rust_ai_native.adapters.staleness.inputs import InputFiles, input_files
from rust_ai_native.supervisor.stored import Stored
from rust_ai_native.supervisor.tools.call import Call

GREEN_FLOOR = "green floor"
"""The mark of the last floor that was green for the whole project, with the features of its settings."""
_KEPT_MARKS = 100
_DIGESTED_BYTES = 32 * 1024**2
"""A larger file is compared by its stamp alone."""


class _Version(Struct, array_like=True, frozen=True, gc=False):
    stamp: Stamp
    digest: bytes
    """Empty if the content is not known."""


_ABSENT = _Version(MISSING, b"")


class _Mark(Struct):
    """Paths are bytes, since a name need not be UTF-8."""

    tops: set[bytes]
    files: dict[bytes, _Version]


def advance(call: Call, name: str, inputs: InputFiles) -> list[str] | None:
    """Mark the inputs as they are now, and give what `changed_since` would have given. No write falls in between."""
    mark = _stored(call.root, name).load()
    before = {os.fsdecode(path): version for path, version in mark.files.items()} if mark else {}
    stamps = {path: stamp(path) for path in inputs.in_tree | inputs.known_to_be_read}
    if mark and stamps == {path: version.stamp for path, version in before.items()}:
        return []
    save(call, name, inputs.tops, stamps)
    return _changed(before, before.keys() | stamps.keys()) if mark else None


def remember_when_green(call: Call, name: str) -> None:
    """Mark the inputs that this run judged, if it ends green and they have not changed by then."""
    call.journal.marks_when_green.add(name)


def changed_since(call: Call, name: str, instead: Mapping[str, bytes | None] | None = None) -> list[str] | None:
    """The absolute paths of the inputs that are new, gone or different. `None` if there is no such mark.

    The files in `instead` are taken to have that content, or to be absent.
    """
    if (mark := _stored(call.root, name).load()) is None:
        return None
    before = {os.fsdecode(path): version for path, version in mark.files.items()}
    paths = before.keys() | input_files(call, set(map(os.fsdecode, mark.tops))).in_tree
    instead = instead or {}
    differing = [path for path, content in instead.items() if not _holds(before.get(path, _ABSENT), content)]
    return sorted([*differing, *_changed(before, paths - instead.keys())])


def save(call: Call, name: str, tops: set[str], stamps: Mapping[str, Stamp]) -> None:
    """If it cannot be stored, the old mark stays, and what changed since that is no less."""
    earlier = _stored(call.root, name).load()
    files = {}
    for path, stamped in stamps.items():
        known = earlier.files.get(os.fsencode(path)) if earlier else None
        files[os.fsencode(path)] = known if known and known.stamp == stamped else _version(path, stamped)
    _stored(call.root, name).save(_Mark(set(map(os.fsencode, tops)), files))


def _version(path: str, stamped: Stamp) -> _Version:
    if stamped.digest or stamped == MISSING or stamped.size > _DIGESTED_BYTES or not os.path.isfile(path):
        return _Version(stamped, stamped.digest)
    digest = digest_of(path)
    return _Version(stamped, b"" if differs(path, stamped, stamp(path)) else digest)


def _changed(before: Mapping[str, _Version], paths: Iterable[str]) -> list[str]:
    return sorted(path for path in paths if _has_changed(path, before.get(path, _ABSENT)))


def _holds(version: _Version, content: bytes | None) -> bool:
    return version.stamp == MISSING if content is None else version.digest == digest_of_content(content)


def _has_changed(path: str, before: _Version) -> bool:
    now = stamp(path)
    if not differs(path, before.stamp, now):
        return False
    return not before.digest or now.size != before.stamp.size or before.digest != (now.digest or digest_of(path))


def _stored(root: Path, name: str) -> Stored[_Mark]:
    return Stored(root, "marks", name, _Mark, most=_KEPT_MARKS)

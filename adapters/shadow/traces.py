"""Removing what a draft leaves in the shadow, also after the server's death: cargo's keeper then runs this module.

A draft gets into the tree, into whatever build scripts and macros write, into the diagnostics that cargo caches, into
the metadata of its crate and of those that depend on it, and into rustc's incremental state. All but the last are
erased, which cargo notices and fixes. The last is put back as the saved files left it: rustc checks that state by
content, so an old one costs time and never truth. Only the shadow's holder writes here, so whatever is newer than the
announcement of the drafts is their build's.
"""

import os
import sys
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path

import msgspec
from msgspec import Struct

from rust_ai_native.adapters.cargo.units import Unit, names_in, profiles, units_in
from rust_ai_native.adapters.project.changes import bare_stamp
from rust_ai_native.adapters.project.walk import walk
from rust_ai_native.supervisor import locks
from rust_ai_native.supervisor.files import remove, write_atomic

LOCK = "lock"
LAID = "laid"
_KEPT = "incremental-of-saved"
_CARGOS_FOLDERS = ("deps", "build", ".fingerprint", "examples", "incremental", _KEPT)
_CARGOS_FILES = (".cargo-", ".rustc_info.json", "CACHEDIR.TAG")


class _Announcement(Struct):
    """On disk from before the first draft is written until the last trace is gone."""

    paths: list[bytes]
    """Relative to the shadow's folder."""
    packages: set[str]


def announce(home: Path, paths: Iterable[str], local_packages: set[str]) -> None:
    laid = _Announcement([os.fsencode(os.path.relpath(path, home)) for path in paths], local_packages)
    write_atomic(home / LAID, msgspec.msgpack.encode(laid), durable=False)


def announced_at(home: Path) -> int:
    return bare_stamp(home / LAID).modified


def files_written_since(folder: str | Path, since: int, skipped: Collection[str] = ()) -> Iterator[str]:
    """The files and symlinks under `folder`, less the folders `skipped`."""
    for node in walk(str(folder), lambda each: each.path not in skipped):
        if node.kind != "folder" and os.lstat(node.path).st_ctime_ns >= since:
            yield node.path


def erase(home: Path, units: list[Unit] | None) -> None:
    """Erase `units`. If they are not known, all that cargo began since the announcement goes."""
    target, since = home / "target", announced_at(home)
    remove(target / ".future-incompat-report.json")
    # Build scripts also write beside cargo's own folders, as those that make a C header do. Any unit may have.
    cargos = {f"{profile}/{name}" for profile in profiles(target) for name in _CARGOS_FOLDERS}
    for path in files_written_since(target, since, cargos):
        if not os.path.basename(path).startswith(_CARGOS_FILES):
            remove(path)
            units = None
    if units is None:
        packages = _read(home).packages
        units = [unit for each in profiles(target) for unit in units_in(each, packages) if unit.started() >= since]
        for temporary in (path for each in profiles(target) for path in Path(each).glob("*/rmeta??????")):
            remove(temporary)
    for unit in units:
        unit.erase()
    for profile in profiles(target):
        _match_sessions(f"{profile}/{_KEPT}", f"{profile}/incremental")
    remove(home / LAID)


def recover(home: Path) -> None:
    """Finish what a dead process left. Files that go missing here are copied again before the next check."""
    if not (home / LAID).exists():
        return
    try:
        for path in _read(home).paths:
            remove(home / os.fsdecode(path))
        for written in files_written_since(home / "tree", announced_at(home)):
            remove(written)
        erase(home, None)
    except msgspec.DecodeError:
        for part in ("tree", "target", LAID):
            remove(home / part)


def keep_incremental_state(home: Path) -> None:
    """After a check of the saved files."""
    for profile in profiles(home / "target"):
        _match_sessions(f"{profile}/incremental", f"{profile}/{_KEPT}")


def _read(home: Path) -> _Announcement:
    return msgspec.msgpack.decode((home / LAID).read_bytes(), type=_Announcement)


def _match_sessions(source: str, copy: str) -> None:
    """Give `copy` the finished sessions of `source` and no others. rustc never changes a file of one, so links do."""
    for crate in {*names_in(source), *names_in(copy)}:
        wanted = {name for name in names_in(f"{source}/{crate}") if not name.endswith("-working")}
        held = set(names_in(f"{copy}/{crate}"))
        for name in held - wanted:
            remove(f"{copy}/{crate}/{name}")
        for name in wanted - held:
            _link_session(f"{source}/{crate}/{name}", f"{copy}/{crate}/{name}")


def _link_session(source: str, copy: str) -> None:
    os.makedirs(os.path.dirname(copy), exist_ok=True)
    if source.endswith(".lock"):
        Path(copy).touch()
        return
    staged = f"{copy}-working"
    os.mkdir(staged)
    for name in os.listdir(source):
        os.link(f"{source}/{name}", f"{staged}/{name}")
    os.rename(staged, copy)


if __name__ == "__main__":
    # Whoever holds the lock is alive, and does this itself.
    with locks.attempt(locks.open_file(Path(sys.argv[1], LOCK))) as is_free:
        if is_free:
            recover(Path(sys.argv[1]))

"""Cargo's lock on a profile's folder, such as `target/debug`: taking it, and saying who holds it.

Cargo holds it while it builds there, and not while tests run. Under either build layout it is `.cargo-lock`. Newer
cargos share that file, and lock `.cargo-build-lock` and `.cargo-artifact-lock` beside it.
"""

import os
from collections.abc import Collection, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from rust_ai_native.adapters.cargo.metadata import Workspace
from rust_ai_native.adapters.cargo.units import all_profiles
from rust_ai_native.adapters.project.configuration import cargo_home
from rust_ai_native.supervisor import locks

_LOCK_FILES = ".cargo*-lock"


@contextmanager
def attempt_cargos_lock(profile: str) -> Iterator[bool]:
    """Say whether no cargo is building in the folder, and if so keep every cargo out of it for the block."""
    with ExitStack() as held:
        is_free = True
        for path in sorted({Path(profile, ".cargo-lock"), *Path(profile).glob(_LOCK_FILES)}):
            # The folder may not exist yet. And where a file system has no locks, cargo goes on without one too.
            with suppress(OSError):
                descriptor = os.open(path, os.O_RDWR | os.O_CREAT, 0o666)
                is_free = held.enter_context(locks.attempt(descriptor))
            if not is_free:
                held.close()
                break
        yield is_free


def describe_wait(workspace: Workspace, what: str, keepers: Collection[int]) -> str:
    holder = _lock_holder(workspace, what, keepers)
    return f"cargo's lock on the {what}" + (f", held by {holder}" if holder else "")


def _lock_holder(workspace: Workspace, what: str, keepers: Collection[int]) -> str | None:
    """From Linux's `/proc/locks`, where a row is `ID: FLOCK ADVISORY WRITE PID MAJOR:MINOR:INODE ...`."""
    import psutil

    home = cargo_home()
    folders = {Path(workspace.target_directory), workspace.built}
    files = [file for folder in folders for each in all_profiles(folder) for file in Path(each).glob(_LOCK_FILES)]
    if "package cache" in what:
        files = [home / (".package-cache-mutate" if what.startswith("shared") else ".package-cache")]
    with suppress(Exception):  # psutil can raise anything about another process.
        inodes = {str(file.stat().st_ino) for file in files}
        for row in map(str.split, Path("/proc/locks").read_text().splitlines()):
            if row[1] == "FLOCK" and row[5].rpartition(":")[2] in inodes and int(row[4]) > 0:
                holder = psutil.Process(int(row[4]))
                if not any(parent.pid in keepers for parent in holder.parents()):
                    program, *arguments = holder.cmdline() or [holder.name()]
                    # Only the subcommand: the rest of someone else's command line may hold a token.
                    return f"pid {holder.pid} ({' '.join([os.path.basename(program), *arguments[:1]])})"
    return None

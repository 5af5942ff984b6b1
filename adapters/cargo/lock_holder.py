"""Who holds the lock that cargo is waiting for."""

import os
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from rust_ai_native.adapters.cargo.metadata import Workspace
from rust_ai_native.adapters.cargo.units import profiles
from rust_ai_native.adapters.project.configuration import cargo_home


def cargo_locks(workspace: Workspace) -> list[Path]:
    """The files that cargo locks while it builds in the profiles that we use."""
    folders = {Path(workspace.target_directory), workspace.built}
    return sorted(lock for folder in folders for each in profiles(folder) for lock in Path(each).glob(".cargo*-lock"))


def describe_wait(workspace: Workspace, what: str, keepers: Collection[int]) -> str:
    holder = _lock_holder(workspace, what, keepers)
    return f"cargo's lock on the {what}" + (f", held by {holder}" if holder else "")


def _lock_holder(workspace: Workspace, what: str, keepers: Collection[int]) -> str | None:
    """From Linux's `/proc/locks`, where a row is `ID: FLOCK ADVISORY WRITE PID MAJOR:MINOR:INODE ...`."""
    import psutil

    home = cargo_home()
    locks = cargo_locks(workspace)
    if "package cache" in what:
        locks = [home / (".package-cache-mutate" if what.startswith("shared") else ".package-cache")]
    with suppress(Exception):  # psutil can raise anything about another process.
        inodes = {str(lock.stat().st_ino) for lock in locks}
        for row in map(str.split, Path("/proc/locks").read_text().splitlines()):
            if row[1] == "FLOCK" and row[5].rpartition(":")[2] in inodes and int(row[4]) > 0:
                holder = psutil.Process(int(row[4]))
                if not any(parent.pid in keepers for parent in holder.parents()):
                    program, *arguments = holder.cmdline() or [holder.name()]
                    # Only the subcommand: the rest of someone else's command line may hold a token.
                    return f"pid {holder.pid} ({' '.join([os.path.basename(program), *arguments[:1]])})"
    return None

"""Who holds the lock that cargo is waiting for."""

import os
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from rust_ai_native.adapters.cargo.metadata import Workspace
from rust_ai_native.adapters.project.configuration import cargo_home


def lock_holder(workspace: Workspace, what: str, keepers: Collection[int]) -> str | None:
    """From Linux's `/proc/locks`, where a row is `ID: FLOCK ADVISORY WRITE PID MAJOR:MINOR:INODE ...`."""
    import psutil

    home = cargo_home()
    folders = {Path(workspace.target_directory), workspace.built}
    locks = [lock for folder in folders for depth in ("*", "*/*") for lock in folder.glob(f"{depth}/.cargo*-lock")]
    if "package cache" in what:
        locks = [home / (".package-cache-mutate" if what.startswith("shared") else ".package-cache")]
    with suppress(OSError, psutil.Error):
        inodes = {str(lock.stat().st_ino) for lock in locks}
        for row in map(str.split, Path("/proc/locks").read_text().splitlines()):
            if row[1] == "FLOCK" and row[5].rpartition(":")[2] in inodes and int(row[4]) > 0:
                holder = psutil.Process(int(row[4]))
                if not any(parent.pid in keepers for parent in holder.parents()):
                    program, *arguments = holder.cmdline() or [holder.name()]
                    # Only the subcommand: the rest of someone else's command line may hold a token.
                    return f"pid {holder.pid} ({' '.join([os.path.basename(program), *arguments[:1]])})"
    return None

"""The command line of one sandbox: what bubblewrap shows a snippet, and the script that runs inside.

One sandbox serves a whole request. Its only writable folder is a tmpfs of its own, which the kernel frees with the
last process. So source never reaches a disk, and there is nothing to clean up, however the server dies.
"""

import os
import re
import resource
import shlex
from collections.abc import Iterator, Sequence
from pathlib import Path

from msgspec import Struct

from rust_ai_native.adapters.snippets import limits
from rust_ai_native.adapters.snippets.limits import ResourceLimits

SOURCE = "main.rs"
BINARY = "main"
TOOLCHAIN = "/toolchain"
FOLDER = "/tmp"
OWN_PROCESSES = 4
"""Beside the program: bubblewrap, its init, the script, and the `setsid` that waits."""

# Never a whole prefix: /usr/src, /usr/local and a sysroot such as ~/.local also hold people's own files.
_PROGRAM_FOLDERS = ("bin", "lib", "lib64", "libexec")


class Job(Struct, frozen=True, kw_only=True):
    source: bytes
    compilations: Sequence[Sequence[str]]
    """Command lines, run in turn until one fails."""
    program: Sequence[str] | None = None
    """The arguments of what they built, if it is to be run."""
    stdin: bytes = b""


def command_line(bwrap: str, sysroot: Path, job: Job, separator: str) -> list[str]:
    return [
        bwrap,
        *("--unshare-all", "--unshare-user", "--disable-userns", "--cap-drop", "ALL"),
        *("--die-with-parent", "--new-session", "--uid", "1000", "--gid", "1000", "--hostname", "snippet"),
        *("--clearenv", "--setenv", "PATH", f"/usr/bin:/bin:{TOOLCHAIN}/bin"),
        *_program_mounts(sysroot),
        *_device_mounts(),
        *("--proc", "/proc", "--remount-ro", "/proc"),
        *("--size", str(limits.FOLDER_BYTES), "--tmpfs", FOLDER, "--chdir", FOLDER, "--remount-ro", "/"),
        *_prlimit_command(limits.COMPILER),
        *("sh", "-c", _script(job, separator)),
    ]


def _program_mounts(sysroot: Path) -> Iterator[str]:
    for name in _PROGRAM_FOLDERS:
        for path in (f"/usr/{name}", f"/{name}"):
            if os.path.islink(path):
                yield from ("--symlink", os.readlink(path), path)
            else:
                yield from ("--ro-bind-try", path, path)
    # Debian's `cc` is a link through here.
    yield from ("--ro-bind-try", "/etc/alternatives", "/etc/alternatives")
    # conda keeps its linker and C library in a folder named after the target.
    for name in (*_PROGRAM_FOLDERS, *(each.name for each in sysroot.glob("*-conda-linux-gnu"))):
        yield from ("--ro-bind-try", str(sysroot / name), f"{TOOLCHAIN}/{name}")


def _device_mounts() -> list[str]:
    if os.geteuid() != 0:
        return ["--dev", "/dev", "--remount-ro", "/dev"]
    # Root owns the host's device nodes, so could chmod them, and no mount leaves one both usable and read-only.
    # It gets none: the script makes `null` a plain file.
    mounts = ["--size", str(limits.MIB), "--tmpfs", "/dev"]
    for descriptor, name in enumerate(("stdin", "stdout", "stderr")):
        mounts += ["--symlink", f"/proc/self/fd/{descriptor}", f"/dev/{name}"]
    return mounts


def _prlimit_command(allowed: ResourceLimits) -> list[str]:
    """A prefix that sets the limits which the kernel keeps for each process."""
    wanted = {
        # The soft limit's signal names the cause. The hard one, a second later, cannot be caught.
        "cpu": (resource.RLIMIT_CPU, allowed.cpu_secs, allowed.cpu_secs + 1),
        # Not the address space, of which each thread's allocator reserves 64 MiB unused.
        "data": (resource.RLIMIT_DATA, allowed.memory_bytes),
        "stack": (resource.RLIMIT_STACK, limits.STACK_BYTES),
        "fsize": (resource.RLIMIT_FSIZE, allowed.file_bytes),
        "nofile": (resource.RLIMIT_NOFILE, limits.OPEN_FILES),
        # A core dump holds the source. Unlike 0, this size also keeps it from a collector such as apport.
        "core": (resource.RLIMIT_CORE, 1),
    }
    # This stops a fork bomb between two samples. Before Linux 5.14 it would also count the user's other processes.
    kernel_version = [int(part) for part in re.findall(r"\d+", os.uname().release)[:2]]
    if kernel_version >= [5, 14]:
        wanted["nproc"] = (resource.RLIMIT_NPROC, 4 * limits.THREADS)
    return ["prlimit", *(f"--{name}={_capped_at_hard_limit(*values)}" for name, values in wanted.items())]


def _capped_at_hard_limit(kind: int, *values: int) -> str:
    ceiling = resource.getrlimit(kind)[1]
    return ":".join(str(value if ceiling == resource.RLIM_INFINITY else min(value, ceiling)) for value in values)


def _script(job: Job, separator: str) -> str:
    """Reads the source, then the program's input, from stdin. `execution` describes what it prints."""
    lines = [
        ": >/dev/null",
        f"dd of={SOURCE} bs={len(job.source)} count=1 iflag=fullblock status=none || exit",
        f"printf {separator}",
        *(f"{shlex.join(argv)} </dev/null 2>&1 || exit" for argv in job.compilations),
    ]
    if job.program is not None:
        program = shlex.join([*_prlimit_command(limits.PROGRAM), f"./{BINARY}", *job.program])
        with_real_streams = shlex.quote(f"exec {program} >&3 2>&4 3>&- 4>&-")
        # To a shell, a signal and `exit(128 + signal)` look the same. `setsid --wait` tells them apart: after a signal
        # it complains, and exits with the signal's number, plus 128 if there was a core dump.
        lines += [
            f"printf {separator}",
            "exec 3>&1 4>&2",
            f"complaint=$(exec setsid --fork --wait sh -c {with_real_streams} 2>&1)",
            "status=$?",
            f"printf {separator}",
            'case $complaint in *"did not exit normally"*) printf signal; exit $((status % 128 + 128)) ;; esac',
            "exit $status",
        ]
    return "\n".join(lines)

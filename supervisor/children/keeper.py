"""The process that stands between us and each child, so that nothing outlives either.

It runs as a script (`python -I -S`) in a session of its own, and holds the read end of a *lifeline* that only the
server can write. Closing the lifeline is the one way to cancel, and the kernel closes it when the server dies, by
SIGKILL too. As a subreaper the keeper inherits every orphan, whatever its group or session, and kills them all.

It starts once per child, so it imports as little as it can: `_signal` spares the cost of `enum`.
"""

import _signal  # type: ignore[import-not-found,unused-ignore]
import marshal
import os
import select
import sys

PR_SET_CHILD_SUBREAPER = 36


def main(lifeline: int, report: int) -> None:
    os.set_inheritable(lifeline, False)
    os.set_inheritable(report, False)
    signals = listen_for_signals()
    if sys.platform == "linux":
        import ctypes

        ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    with open(lifeline, "rb", closefd=False) as orders:
        argv, cwd, env, spare, scrap, undo = marshal.load(orders)
    try:
        child = spawn(argv, cwd, env)
    except OSError as error:
        os.write(report, marshal.dumps(f"{error.filename or argv[0]}: {error.strerror}"))
        return
    code = wait(child, lifeline, signals)
    if sys.platform == "linux":
        kill_descendants([] if code is None else spare)
    else:
        # -S keeps psutil from this interpreter, so the portable sweep gets its own.
        sweep = ["-I", "-m", "rust_ai_native.supervisor.children.sweep", *([] if code is None else spare)]
        os.spawnv(os.P_WAIT, sys.executable, [sys.executable, *sweep])
    if code is None:
        remove(scrap)
        if undo:
            os.spawnv(os.P_WAIT, undo[0], undo)
    os.write(report, marshal.dumps(-_signal.SIGTERM if code is None else code))


def listen_for_signals() -> int:
    """A pipe that receives each signal's number. Some hosts stop a server by signalling all its descendants."""
    read, write = os.pipe()
    os.set_blocking(write, False)
    _signal.set_wakeup_fd(write, warn_on_full_buffer=False)
    for number in (_signal.SIGCHLD, _signal.SIGTERM, _signal.SIGINT, _signal.SIGHUP):
        _signal.signal(number, lambda *_: None)
    return read


def spawn(argv: list[str], cwd: str, env: dict[str, str]) -> int:
    os.chdir(cwd)
    os.environ["PATH"] = env.get("PATH", os.defpath)
    # Its own group, so that a child's `kill(0, ...)` misses us. Python ignores these two signals; children must not.
    child = os.posix_spawnp(argv[0], argv, env, setpgroup=0, setsigdef=(_signal.SIGPIPE, _signal.SIGXFSZ))
    null = os.open(os.devnull, os.O_RDWR)
    os.dup2(null, 0)
    os.dup2(null, 1)
    return child


def wait(child: int, lifeline: int, signals: int) -> int | None:
    """The child's exit code, negative for a signal; or `None` if we are told to stop first."""
    poller = select.poll()
    poller.register(lifeline, select.POLLIN)
    poller.register(signals, select.POLLIN)
    while True:
        if lifeline in dict(poller.poll()) or set(os.read(signals, 4096)) != {_signal.SIGCHLD}:
            return None
        while (reaped := os.waitpid(-1, os.WNOHANG))[0]:
            if reaped[0] == child:
                return os.waitstatus_to_exitcode(reaped[1])


def kill_descendants(spare: list[str]) -> None:
    """Kill our children; theirs then become ours, until none is left."""
    out_of_reach = set()
    while True:
        try:
            os.waitpid(-1, os.WNOHANG)
        except ChildProcessError:
            return
        doomed = [pid for pid in children() if pid not in out_of_reach and not is_named(pid, spare)]
        if not doomed:
            return
        for pid in doomed:
            try:
                os.kill(pid, _signal.SIGKILL)
            except PermissionError:
                out_of_reach.add(pid)
        for pid in set(doomed) - out_of_reach:
            os.waitpid(pid, 0)


def children() -> list[int]:
    me = str(os.getpid()).encode()
    pids = [int(name) for name in os.listdir("/proc") if name.isdigit()]
    return [pid for pid in pids if read(pid, "stat").rpartition(b")")[2].split()[1:2] == [me]]


def is_named(pid: int, names: list[str]) -> bool:
    """By its program, or by its script if the program is an interpreter."""
    return any(os.path.basename(os.fsdecode(word)) in names for word in read(pid, "cmdline").split(b"\0")[:2])


def read(pid: int, name: str) -> bytes:
    try:
        with open(f"/proc/{pid}/{name}", "rb") as file:
            return file.read()
    except OSError:
        return b""


def remove(paths: list[str]) -> None:
    for path in paths:
        if os.path.isdir(path) and not os.path.islink(path):
            import shutil

            shutil.rmtree(path, ignore_errors=True)
        elif os.path.lexists(path):
            os.unlink(path)


if __name__ == "__main__":
    try:
        main(int(sys.argv[1]), int(sys.argv[2]))
    finally:
        os._exit(0)  # Skips the interpreter's clean-up, and a traceback if the server is gone.

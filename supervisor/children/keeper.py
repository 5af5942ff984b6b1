"""The process that stands between us and each child, so that nothing outlives either.

It runs by itself (`python -I -S`) in a session of its own, and holds the read end of a *lifeline* that only the
server can write. Closing the lifeline is the one way to cancel, and the kernel closes it when the server dies, by
SIGKILL too. On Linux the keeper is a subreaper: it inherits every orphan, whatever its group or session, and kills them
all. Elsewhere `sweep` looks for them. For a child that `lingers`, it first reports the exit, and lets what is left run
until the lifeline closes.

It starts once per child, so it uses the built-in modules under `os`, `signal` and `ctypes`: importing those three
would double its start-up.
"""

import _signal  # type: ignore[import-not-found,unused-ignore]
import marshal
import posix
import select
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import ModuleType

PR_SET_CHILD_SUBREAPER = 36
NICENESS = 10
"""Not the lowest priority there is: on a busy machine, a process also needs its turn in order to end."""


def main(lifeline: int, report: int, *held: int) -> None:
    """`held` are locks that must last as long as we do."""
    for descriptor in (lifeline, report, *held):
        posix.set_inheritable(descriptor, False)
    signals = listen_for_signals()
    with open(lifeline, "rb", closefd=False) as orders:
        argv, cwd, env, low_priority, spare, scrap, undo, lingers, sweeping = marshal.load(orders)
    if not sweeping:
        import _ctypes

        prctl = _ctypes.dlsym(_ctypes.dlopen(None), "prctl")  # type: ignore[arg-type,unused-ignore]
        _ctypes.call_function(prctl, (PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0))
    try:
        child = spawn(argv, cwd, env)
    except OSError as error:
        posix.write(report, marshal.dumps(f"{error.filename or argv[0]}: {error.strerror}"))
        return
    if low_priority:
        lower_priority(child)
    code = wait(child, lifeline, signals)
    is_reported = lingers and code is not None and has_descendants(sweeping)
    if is_reported:
        posix.write(report, marshal.dumps(code))
        wait(None, lifeline, signals)
    spared = [] if code is None else spare
    if sweeping:
        psutil_folder, variable, mark = sweeping
        sweeper(psutil_folder).sweep(variable, mark, spared, posix.getpid())
    else:
        kill_descendants(spared)
    if code is None:
        remove(scrap)
        if undo:
            run(undo)
    if not is_reported:
        posix.write(report, marshal.dumps(-_signal.SIGTERM if code is None else code))


def listen_for_signals() -> int:
    """A pipe that receives each signal's number. Some hosts stop a server by signalling all its descendants."""
    read, write = posix.pipe()
    posix.set_blocking(write, False)
    _signal.set_wakeup_fd(write, warn_on_full_buffer=False)
    for number in (_signal.SIGCHLD, _signal.SIGTERM, _signal.SIGINT, _signal.SIGHUP):
        _signal.signal(number, lambda *_: None)
    return read


def lower_priority(group: int) -> None:
    """Linux may first share the processor equally among sessions, and we have one of our own. So that is set too."""
    try:
        posix.setpriority(posix.PRIO_PGRP, group, posix.getpriority(posix.PRIO_PROCESS, 0) + NICENESS)
        with open("/proc/self/autogroup", "wb", buffering=0) as session:
            session.write(b"%d" % NICENESS)
    except OSError:
        pass


def spawn(argv: list[str], cwd: str, env: dict[str, str]) -> int:
    posix.chdir(cwd)
    posix.putenv("PATH", env.get("PATH", "/usr/bin:/bin"))
    # Its own group, so that a child's `kill(0, ...)` misses us. Python ignores these two signals; children must not.
    child = posix.posix_spawnp(argv[0], argv, env, setpgroup=0, setsigdef=(_signal.SIGPIPE, _signal.SIGXFSZ))
    null = posix.open("/dev/null", posix.O_RDWR)
    posix.dup2(null, 0)
    posix.dup2(null, 1)
    return child


def wait(child: int | None, lifeline: int, signals: int) -> int | None:
    """The child's exit code, negative for a signal; or `None` if we are told to stop, or no child is left."""
    lifeline = posix.dup(lifeline)  # `select` takes only low numbers, and macOS has no dependable `poll`.
    while True:
        ready = select.select([lifeline, signals], [], [])[0]
        if lifeline in ready or set(posix.read(signals, 4096)) != {_signal.SIGCHLD}:
            return None
        try:
            while (reaped := posix.waitpid(-1, posix.WNOHANG))[0]:
                if reaped[0] == child:
                    return posix.waitstatus_to_exitcode(reaped[1])
        except ChildProcessError:
            return None


def has_descendants(sweeping: tuple[str, str, str] | None) -> bool:
    if sweeping:
        psutil_folder, variable, mark = sweeping
        return bool(sweeper(psutil_folder).members(variable, mark, (), posix.getpid()))
    try:
        while posix.waitpid(-1, posix.WNOHANG)[0]:
            pass
    except ChildProcessError:
        return False
    return True


def sweeper(psutil_folder: str) -> "ModuleType":
    """This interpreter knows no installed package, so the server says where its own psutil is."""
    sys.path.append(psutil_folder)
    return __import__("sweep")


def kill_descendants(spare: list[str]) -> None:
    """Kill our children; theirs then become ours, until none is left."""
    out_of_reach = set()
    while True:
        try:
            posix.waitpid(-1, posix.WNOHANG)
        except ChildProcessError:
            return
        doomed = [pid for pid in children() if pid not in out_of_reach and not is_named(pid, spare)]
        if not doomed:
            return
        for pid in doomed:
            try:
                posix.kill(pid, _signal.SIGKILL)
            except PermissionError:
                out_of_reach.add(pid)
        for pid in set(doomed) - out_of_reach:
            posix.waitpid(pid, 0)


def children() -> list[int]:
    me = str(posix.getpid()).encode()
    pids = [int(name) for name in posix.listdir("/proc") if name.isdigit()]
    return [pid for pid in pids if read(pid, "stat").rpartition(b")")[2].split()[1:2] == [me]]


def is_named(pid: int, names: list[str]) -> bool:
    """By its program, or by its script if the program is an interpreter."""
    words = read(pid, "cmdline").decode(errors="replace").split("\0")
    return any(word.rpartition("/")[2] in names for word in words[:2])


def read(pid: int, name: str) -> bytes:
    try:
        with open(f"/proc/{pid}/{name}", "rb") as file:
            return file.read()
    except OSError:
        return b""


def run(argv: list[str]) -> None:
    posix.waitpid(posix.posix_spawn(argv[0], argv, posix.environ), 0)


def remove(paths: list[str]) -> None:
    if paths:
        run(["/bin/rm", "-rf", "--", *paths])


def start() -> None:
    try:
        main(*map(int, sys.argv[2:]))
    finally:
        posix._exit(0 if sys.exception() is None else 1)  # No clean-up, and no traceback if the server is gone.

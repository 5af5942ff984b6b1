"""Runs many short programs, a few at a time, and says on stdout when each starts and how it ends.

It is a script, and itself one supervised child: a keeper for each program would take ten times as long as most
doctests. The programs do not get its stdout, so they cannot speak for it.
"""

import marshal
import os
import signal
import sys


def main() -> None:
    at_once, jobs = marshal.load(sys.stdin.buffer)
    running: dict[int, int] = {}

    def wait_for_one() -> None:
        pid, status = os.wait()
        print(running.pop(pid), os.waitstatus_to_exitcode(status), flush=True)

    environment = dict(os.environ)
    for index, (argv, cwd, env, stdin, stderr) in enumerate(jobs):
        if len(running) == at_once:
            wait_for_one()
        files = [
            (os.POSIX_SPAWN_OPEN, 0, stdin, os.O_RDONLY, 0),
            (os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0),
            (os.POSIX_SPAWN_OPEN, 2, stderr, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600),
        ]
        os.chdir(cwd)
        # Python ignores these two signals; its children must not.
        pid = os.posix_spawn(
            argv[0], argv, environment | env, file_actions=files, setsigdef=(signal.SIGPIPE, signal.SIGXFSZ)
        )
        running[pid] = index
        print(index, "started", flush=True)
    while running:
        wait_for_one()


if __name__ == "__main__":
    main()

"""The installed executables, and what is left running after them."""

import os
import subprocess
import sys
import time
from contextlib import suppress

import psutil

HANG_SECS = 240
"""Seconds after which a wait is a hang. It is no measure of speed."""


def executable(name="rust-ai-native"):
    """From this environment, unless the benchmarks name one that holds the package as users install it."""
    return os.path.join(os.environ.get("INSTALLED_BIN") or os.path.dirname(sys.executable), name)


def cli(root, *args, program="rust-ai-native", stdin=None, env=None):
    """Run a command in `root`. Gives a `CompletedProcess` with text streams."""
    return subprocess.run(
        [executable(program), *map(str, args)],
        cwd=root,
        input=stdin or "",
        env={**os.environ, **(env or {})},
        capture_output=True,
        text=True,
        timeout=HANG_SECS,
    )


def git(root, *args):
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid", "-c", "commit.gpgsign=false"]
    return subprocess.run(
        ["git", *identity, *map(str, args)], cwd=root, check=True, capture_output=True, text=True
    ).stdout


def commit_all(root):
    git(root, "init", "-q")
    git(root, "add", "-A")
    git(root, "commit", "-q", "--allow-empty", "-m", "state")


def eventually(condition, seconds=HANG_SECS):
    """The first true value of `condition()`, or its last false one."""
    give_up = time.monotonic() + seconds
    while not (value := condition()) and time.monotonic() < give_up:
        time.sleep(0.02)
    return value


class Fleeting(psutil.Process):
    """A process that may end between being listed and being asked who it is."""

    def cmdline(self):
        with suppress(psutil.Error):
            return super().cmdline()
        return []

    def name(self):
        with suppress(psutil.Error):
            return super().name()
        return ""


def processes_with(variable, value):
    """The live processes that inherited a variable, wherever in the process tree they have gone."""
    found = []
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            if process.environ().get(variable) == value and process.status() != psutil.STATUS_ZOMBIE:
                found.append(Fleeting(process.pid))
    return found

"""What to start, and how it ended. Plain values: `runner` does the work."""

import re
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Literal

from msgspec import Struct

from rust_ai_native.supervisor.children.capture import Capture


class Command(Struct, frozen=True):
    argv: Sequence[str]
    cwd: Path
    env: Mapping[str, str | None] = {}
    """Changes to our environment. `None` removes a variable."""
    clear_env: bool = False
    timeout: float | None = None
    """Seconds. The run's own deadline applies either way."""
    stdin: bytes | None = None
    stdout: Literal["output", "keep"] | Callable[[bytes], None] = "output"
    """Joins stderr, in order, as output; or is data: kept whole in `Finished.stdout`, or handed over line by line."""
    watch: Callable[[str], None] | None = None
    """Sees each line of the output as it arrives, cut to 64 KiB."""
    omit: re.Pattern[bytes] | None = None
    """Lines that were asked for only so that `watch` can count them, and so are not kept."""
    quiet: bool = False
    """Leave the command and its output out of the report and the stored log."""
    shown: Sequence[str] | None = None
    """What reports and logs call the command, if `argv` would mislead or holds something private."""
    spare: Sequence[str] = ()
    """Names of daemons that may outlive a normal exit."""
    lingers: bool = False
    """What it leaves running goes on until the run's pass ends, since a later child may count on that."""
    low_priority: bool = False
    """It gets the processor when others leave it free. No daemon is spared then, since it would keep that priority."""
    scrap: Sequence[Path] = ()
    """Files and folders to remove if the child is stopped, or we die, before it exits."""
    undo: Sequence[str] = ()
    """A quick program, by its full path and arguments, to run in the same cases."""


class Exited(Struct, frozen=True):
    code: int

    def __str__(self) -> str:
        return f"exited with code {self.code}"


class Signalled(Struct, frozen=True):
    signal: int

    def __str__(self) -> str:
        import signal

        names = {member.value: member.name for member in signal.Signals}
        return f"was killed by {names.get(self.signal, f'signal {self.signal}')}"


class TimedOut(Struct, frozen=True):
    seconds: float

    def __str__(self) -> str:
        return f"timed out after {self.seconds:g} s"


class NotStarted(Struct, frozen=True):
    reason: str

    def __str__(self) -> str:
        return f"could not start: {self.reason}"


Ending = Exited | Signalled | TimedOut | NotStarted


class Finished(Struct, frozen=True):
    ending: Ending
    stdout: bytes
    output: Capture
    seconds: float

    @property
    def code(self) -> int | None:
        return self.ending.code if isinstance(self.ending, Exited) else None

    @property
    def ok(self) -> bool:
        return self.code == 0

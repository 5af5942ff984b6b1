"""Log events with fields, on stderr or in a file, and never on stdout.

Nothing is logged, and structlog is not even imported, until `configure` is called: that import alone would double
the time of a scanning command.
"""

import os
import queue
import sys
import threading
from contextlib import AbstractContextManager, nullcontext, suppress
from pathlib import Path
from typing import Any, Literal

Level = Literal["debug", "info", "warning", "error"]
Format = Literal["auto", "json", "console"]

_BACKLOG = 10_000
_logger: Any = None
_descriptors = {1, 2}


def event(name: str, level: Level = "info", **fields: object) -> None:
    if _logger is not None:
        getattr(_logger, level)(name, **fields)


def bound(**fields: object) -> AbstractContextManager[object]:
    """Add `fields` to every event of this task, and of the tasks and threads that it starts."""
    if _logger is None:
        return nullcontext()
    import structlog

    return structlog.contextvars.bound_contextvars(**fields)


def is_our_output(path: str) -> bool:
    """Whether our stdout, stderr or log goes to this file, which an operator may have put in the project."""
    for descriptor in _descriptors:
        with suppress(OSError):
            if os.path.samestat(os.fstat(descriptor), os.stat(path)):
                return True
    return False


class Sink:
    """Writes lines from a thread of its own, and drops them rather than wait for a reader."""

    def __init__(self, descriptor: int) -> None:
        self._descriptor = descriptor
        self._lines: queue.Queue[str | None] = queue.Queue(_BACKLOG)
        self._dropped = 0
        self._writer = threading.Thread(target=self._write, daemon=True)
        self._writer.start()

    def msg(self, line: str) -> None:
        try:
            self._lines.put_nowait(line)
        except queue.Full:
            self._dropped += 1
            return
        if self._dropped and self._lines.qsize() < _BACKLOG // 2:
            dropped, self._dropped = self._dropped, 0
            event("log.dropped", "error", events=dropped)

    debug = info = warning = error = msg

    def close(self) -> None:
        """Give the last lines a moment to leave."""
        with suppress(queue.Full):
            self._lines.put_nowait(None)
        self._writer.join(0.2)

    def _write(self) -> None:
        while (line := self._lines.get()) is not None:
            with suppress(OSError):
                os.write(self._descriptor, f"{line}\n".encode(errors="replace"))


def configure(level: Level, form: Format, file: Path | None) -> Sink:
    global _logger
    descriptor = 2 if file is None else os.open(file, os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o600)
    _descriptors.add(descriptor)
    structlog = _import_structlog()
    terminal = os.isatty(descriptor)
    renderer = (
        structlog.dev.ConsoleRenderer(colors=terminal, sort_keys=False)
        if form == "console" or (form == "auto" and terminal)
        else structlog.processors.JSONRenderer()
    )
    sink = Sink(descriptor)
    _logger = structlog.wrap_logger(
        sink,
        processors=[
            structlog.contextvars.merge_contextvars,
            structlog.processors.add_log_level,
            structlog.processors.TimeStamper(fmt="iso"),
            structlog.processors.format_exc_info,
            renderer,
        ],
        wrapper_class=structlog.make_filtering_bound_logger(level),
    ).bind()
    return sink


def _import_structlog() -> Any:
    """structlog loads rich whenever it is installed, for tracebacks with local variables, which we must not log."""
    hidden = sys.modules.setdefault("rich", None) is None  # type: ignore[arg-type]
    try:
        import structlog
    finally:
        if hidden:
            del sys.modules["rich"]
    return structlog

"""`rust-ai-native hook`, which owns stdin and stdout and so is not a tool."""

from pathlib import Path

from rust_ai_native.supervisor.cli.program import Direct
from rust_ai_native.supervisor.tools.fields import Arguments


def _main(root: Path, args: Arguments) -> int:
    from rust_ai_native.adapters.dev.hook import main

    return main(root)


HOOK = Direct(
    words="hook",
    doc="Tell Claude Code the errors and findings that its last edit caused. This is a PostToolUse hook: it reads "
    "the event on stdin, and is silent if the edit broke nothing.",
    example="< event.json",
    main=_main,
)

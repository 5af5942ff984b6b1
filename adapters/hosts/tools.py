"""The commands for agent hosts. `hook` owns stdin and stdout, and so is not a tool."""

from pathlib import Path

from rust_ai_native.adapters.hosts.arguments import InstallArgs
from rust_ai_native.adapters.hosts.results import Installation
from rust_ai_native.supervisor.cli.program import StreamCommand
from rust_ai_native.supervisor.tools.call import Call
from rust_ai_native.supervisor.tools.declare import WRITES, Registry, tool
from rust_ai_native.supervisor.tools.fields import Arguments


def _main(root: Path, args: Arguments) -> int:
    from rust_ai_native.adapters.hosts.hook import main

    return main(root)


HOOK = StreamCommand(
    words="hook",
    doc="Tell Claude Code the errors and findings that its last edit caused. This is a PostToolUse hook: it reads "
    "the event on stdin, and is silent if the edit broke nothing.",
    example="< event.json",
    rooted=False,
    main=_main,
)


@tool("install", effects=WRITES, example="claude-code --dev --hook")
def install(call: Call, args: InstallArgs) -> Installation:
    """Add this server to the project's configuration for an agent host. The rest of that file stays as it is."""
    from rust_ai_native.adapters.hosts.install import install_for

    return install_for(call.root, args.host, only_print=args.print, dev=args.dev, hook=args.hook)


COMMANDS = Registry([install])
STREAM_COMMANDS = [HOOK]

"""The commands for agent hosts. `hook` owns stdin and stdout, and so is not a tool."""

from collections.abc import Callable
from pathlib import Path

from rust_ai_native.adapters.hosts.arguments import InstallArgs
from rust_ai_native.adapters.hosts.results import Installation
from rust_ai_native.supervisor.cli.program import StreamCommand
from rust_ai_native.supervisor.tools.call import Call
from rust_ai_native.supervisor.tools.declare import WRITES, Registry, Tool, tool
from rust_ai_native.supervisor.tools.fields import Arguments


def commands(compose: Callable[[list[str]], Registry]) -> list[Tool | StreamCommand]:
    """`compose` gives the tools that a value of `--tools` names, or refuses it."""

    @tool("install", effects=WRITES, example="claude-code --hook")
    def install(call: Call, args: InstallArgs) -> Installation:
        """Add this server to the project's configuration for an agent host. The rest of each file stays as it is."""
        from rust_ai_native.adapters.hosts.install import install_for

        if args.tools:
            compose(args.tools.split(","))
        return install_for(call.place, args)

    return [install, _HOOK]


def _main(folder: Path, args: Arguments) -> int:
    from rust_ai_native.adapters.hosts.hooks.main import main

    return main(folder)


_HOOK = StreamCommand(
    words="hook",
    doc="Answer a host's hook event on stdin. After an edit it reports what the edit broke. At a stop it runs the "
    "floor, and sends the agent back if that is not green. `install HOST --hook` registers it.",
    example="< event.json",
    rooted=False,
    main=_main,
)

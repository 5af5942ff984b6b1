"""The commands for agent hosts. `hook` owns stdin and stdout, and so is not a tool."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated

from rust_ai_native.adapters.hosts.arguments import HostArgs, InstallArgs
from rust_ai_native.adapters.hosts.results import Installation, Uninstallation
from rust_ai_native.supervisor import NAME
from rust_ai_native.supervisor.cli.program import StreamCommand
from rust_ai_native.supervisor.tools.call import Call
from rust_ai_native.supervisor.tools.declare import WRITES, Registry, Tool, tool
from rust_ai_native.supervisor.tools.fields import Arguments, Field
from rust_ai_native.supervisor.tools.results import Result


def commands(compose: Callable[[list[str]], Registry]) -> list[Tool | StreamCommand]:
    """`compose` gives the tools that a value of `--tools` names, or refuses it."""

    @tool("install", effects=WRITES, example="claude-code --hook")
    def install(call: Call, args: InstallArgs) -> Installation:
        """Add this server to the project's configuration for an agent host. The rest of each file stays as it is."""
        from rust_ai_native.adapters.hosts.install import install_for

        if args.tools:
            compose(args.tools.split(","))
        return install_for(call.place, args)

    return [install, uninstall, pause, resume, _HOOK]


@tool("uninstall", effects=WRITES, example="claude-code")
def uninstall(call: Call, args: HostArgs) -> Uninstallation:
    """Remove the server and the hooks that `install` added for an agent host. The rest of each file stays as it is."""
    from rust_ai_native.adapters.hosts.uninstall import uninstall_from

    return uninstall_from(call.place, args.host)


@tool("pause", effects=WRITES)
def pause(call: Call, args: Arguments) -> Result:
    """Pause the hooks in this checkout. They then check nothing, and each stop says so."""
    from rust_ai_native.adapters.hosts.hooks import pausing

    pausing.pause(call.root)
    verdict = f"the hooks are paused in {pausing.checkout_of(call.root)}; `{NAME} resume` ends that"
    return Result(status="green", verdict=verdict)


@tool("resume", effects=WRITES)
def resume(call: Call, args: Arguments) -> Result:
    """End a pause of the hooks. No agent answers for what changed during it."""
    from rust_ai_native.adapters.hosts.hooks import pausing

    pausing.resume(call.root)
    return Result(status="green", verdict=f"the hooks are not paused in {pausing.checkout_of(call.root)}")


class _HookArgs(Arguments, frozen=True, kw_only=True):
    deadline_secs: Annotated[int | None, Field("The time limit of a stop, or of an edit's check.", minimum=1)] = None


def _main(folder: Path, args: _HookArgs) -> int:
    from rust_ai_native.adapters.hosts.hooks.main import main

    return main(folder, args.deadline_secs)


_HOOK = StreamCommand(
    words="hook",
    doc="Answer a host's hook event on stdin. After an edit it reports what the edit broke. At a stop it checks the "
    "agent's own work, and sends the agent back if that broke something. `install HOST --hook` registers it.",
    example="< event.json",
    arguments=_HookArgs,
    rooted=False,
    main=_main,
)

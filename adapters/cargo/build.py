"""The one way to run a cargo command that compiles, and to name how it ended."""

from collections.abc import Callable, Sequence
from typing import Literal, Unpack

from msgspec import Struct

from rust_ai_native.adapters.cargo.config_files import may_deny_warnings
from rust_ai_native.adapters.cargo.messages import Messages, from_first_error
from rust_ai_native.adapters.cargo.metadata import Workspace
from rust_ai_native.adapters.cargo.output import CargoOutput
from rust_ai_native.adapters.project import toolchain
from rust_ai_native.supervisor.children.command import Exited
from rust_ai_native.supervisor.errors import Refusal
from rust_ai_native.supervisor.tools.call import Call


class Unloadable(Refusal):
    """Cargo stopped before it compiled anything. The message is its own words."""


class CargoBuild(Struct, frozen=True):
    """`cargo VERB FLAGS -- TOOL_FLAGS`."""

    verb: Literal["build", "check", "clippy", "test"]
    flags: Sequence[str]
    tool_flags: Sequence[str] = ()
    on_line: Callable[[str], None] | None = None
    """Sees each line of cargo's stderr."""
    hidden_paths: Sequence[str] = ()
    """Prefixes to take out of all that cargo says, since they would mean nothing to the user."""


class BuildResult(Struct, frozen=True):
    """A verdict on the code. If it did not pass, `messages` has at least one error."""

    passed: bool
    messages: Messages


async def run_build(
    call: Call,
    workspace: Workspace,
    build: CargoBuild,
    messages: Messages | None = None,
    **options: Unpack[toolchain.Options],
) -> BuildResult:
    """A build has four endings. It passes or fails, which is a result; or it gives no verdict on the code.

    That is `Unloadable` if cargo could not load the workspace, and a `Refusal` if cargo or a compiler was killed, ran
    out of time or found the disk full.
    """
    collected = messages or Messages()
    passed, stderr = await _run_cargo(call, workspace, build, "json", collected, options)
    if passed and collected.diagnostics and may_deny_warnings(call.root):
        # Cargo ignores `build.warnings` under plain JSON. All is built by now, so asking again is quick.
        options["quiet"] = True
        passed, stderr = await _run_cargo(call, workspace, build, "json-render-diagnostics", Messages(), options)
        if not passed:
            collected.deny_warnings()
    elif not passed:
        collected.feed_failures(stderr)
    return BuildResult(passed, collected)


async def _run_cargo(
    call: Call,
    workspace: Workspace,
    build: CargoBuild,
    message_format: str,
    messages: Messages,
    options: toolchain.Options,
) -> tuple[bool, str]:
    """Whether cargo passed, and its stderr."""
    output = CargoOutput(call, workspace)
    hidden = [path.encode(errors="surrogateescape") for path in build.hidden_paths]

    def on_message(line: bytes) -> None:
        for path in hidden:
            line = line.replace(path, b"")
        messages.feed(line)

    def on_line(line: str) -> None:
        output.watch(line)
        if build.on_line:
            build.on_line(line)

    start = ["cargo", build.verb, *build.flags]
    end = ["--", *build.tool_flags] if build.tool_flags else []
    options["stdout"], options["watch"] = on_message, on_line
    options.setdefault("shown", [*start, *end])
    finished = await call.run(
        toolchain.command(call.root, *start, f"--message-format={message_format}", *end, **options)
    )
    toolchain.require_present("cargo-clippy" if build.verb == "clippy" else "cargo", finished)

    stderr = finished.output.text()
    for path in build.hidden_paths:
        stderr = stderr.replace(path, "")
    if not isinstance(finished.ending, Exited):
        raise Refusal(f"`cargo {build.verb}` {finished.ending}, so there is no verdict; repeat the call")
    if output.killed_or_out_of_space and not finished.ok:
        cause = from_first_error(stderr)
        raise Refusal(f"`cargo {build.verb}` has no verdict on the code; fix what it names:\n{cause}")
    if messages.success is None:
        raise Unloadable(from_first_error(stderr))
    return finished.ok, stderr

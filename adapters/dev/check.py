"""`cargo check` or clippy in the user's own target folder, where the work also serves their next build."""

import msgspec

from rust_ai_native.adapters.cargo import toolchain
from rust_ai_native.adapters.cargo.messages import Messages, from_first_error
from rust_ai_native.adapters.cargo.metadata import load_workspace
from rust_ai_native.adapters.cargo.settings import load_build
from rust_ai_native.adapters.dev.check_tool import CheckArgs, Checked
from rust_ai_native.adapters.oracle.spelling import Spelling
from rust_ai_native.supervisor.children.command import Exited
from rust_ai_native.supervisor.errors import Refusal
from rust_ai_native.supervisor.tools.call import Call


async def check(call: Call, args: CheckArgs) -> Checked:
    build, workspace = load_build(call.root, args.features), await load_workspace(call)
    verb = "clippy" if args.clippy else "check"
    scope = [f"--package={workspace.member(args.package).id}"] if args.package else build.workspace()
    argv = ["cargo", verb, *scope, "--all-targets", "--keep-going", *build.flags(), "--message-format=json"]
    argv += ["--", *build.clippy_args] if args.clippy else []
    messages = Messages()
    finished = await call.run(toolchain.command(call.root, *argv, stdout=messages.feed, quiet=True))
    toolchain.require_present("cargo-clippy" if args.clippy else "cargo", finished)
    words = finished.output.text()
    if not isinstance(finished.ending, Exited):
        raise Refusal(f"`cargo {verb}` {finished.ending}, so there is no verdict; repeat the call")
    if messages.success is None:
        raise Refusal(f"`cargo {verb}` could not start; mend what it names:\n{from_first_error(words)}")
    if not finished.ok:
        messages.feed_failures(words)
    spelling = Spelling(call.root, workspace.workspace_root)
    found = [
        msgspec.structs.replace(spelling.of(each), end_line=None, end_character=None) for each in messages.diagnostics
    ]
    errors = len(messages.errors)
    subject = f" of {args.package}" if args.package else ""
    return Checked(
        status="green" if finished.ok else "red",
        verdict=f"cargo {verb}{subject}: {errors} error(s), {len(found) - errors} warning(s)",
        diagnostics=found,
    )

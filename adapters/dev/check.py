"""`cargo check` or clippy in the user's own target folder, where the work also serves their next build."""

from functools import partial

import msgspec

from rust_ai_native.adapters.cargo import toolchain
from rust_ai_native.adapters.cargo.messages import Messages, from_first_error
from rust_ai_native.adapters.cargo.metadata import LastSeen, require_manifest
from rust_ai_native.adapters.cargo.output import CargoOutput
from rust_ai_native.adapters.cargo.selection import Selection, select_workspace
from rust_ai_native.adapters.cargo.settings import load_build
from rust_ai_native.adapters.dev.check_tool import CheckArgs, Checked
from rust_ai_native.adapters.oracle.meanwhile import meanwhile
from rust_ai_native.adapters.oracle.spelling import Spelling
from rust_ai_native.supervisor.children.command import Exited, Finished
from rust_ai_native.supervisor.errors import Refusal
from rust_ai_native.supervisor.tools.call import Call


async def check(call: Call, args: CheckArgs) -> Checked:
    async with meanwhile(call, partial(select_workspace, call, args.features)) as selected:
        if (seen := call.shared(LastSeen, call.root).workspace) and not args.package:
            # The whole workspace is named without knowing its members, so cargo need not wait for their list.
            require_manifest(call.root)
            finished, messages = await _compile(call, args, Selection(seen, load_build(call.root, args.features), []))
            selection = await selected()
        else:
            selection = await selected()
            selection = selection.only([selection.workspace.member(args.package)]) if args.package else selection
            finished, messages = await _compile(call, args, selection)
    verb = "clippy" if args.clippy else "check"
    toolchain.require_present("cargo-clippy" if args.clippy else "cargo", finished)
    words = finished.output.text()
    if not isinstance(finished.ending, Exited):
        raise Refusal(f"`cargo {verb}` {finished.ending}, so there is no verdict; repeat the call")
    if messages.success is None:
        raise Refusal(f"`cargo {verb}` could not start; mend what it names:\n{from_first_error(words)}")
    if not finished.ok:
        messages.feed_failures(words)
    spelling = Spelling(call.root, selection.workspace.workspace_root)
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


async def _compile(call: Call, args: CheckArgs, selection: Selection) -> tuple[Finished, Messages]:
    argv = ["cargo", "clippy" if args.clippy else "check", *selection.flags(), "--all-targets", "--keep-going"]
    argv += ["--message-format=json", *(["--", *selection.build.clippy_args] if args.clippy else [])]
    messages, watch = Messages(), CargoOutput(call, selection.workspace).watch
    call.journal.brief = True
    return await call.run(toolchain.command(call.root, *argv, stdout=messages.feed, watch=watch)), messages

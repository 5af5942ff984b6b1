"""`cargo check` or clippy in the user's own target folder, where the work also serves their next build."""

from functools import partial
from typing import Literal

import msgspec

from rust_ai_native.adapters.cargo.build import CargoBuild, run_build
from rust_ai_native.adapters.cargo.freshness import distrust_stale_builds
from rust_ai_native.adapters.cargo.messages import Messages
from rust_ai_native.adapters.cargo.metadata import LastSeen, require_manifest
from rust_ai_native.adapters.cargo.selection import Selection, read_selection
from rust_ai_native.adapters.cargo.settings import load_build
from rust_ai_native.adapters.dev.checking.arguments import CheckArgs
from rust_ai_native.adapters.dev.checking.results import Checked
from rust_ai_native.adapters.oracle.spelling import Spelling
from rust_ai_native.supervisor.tools.call import Call
from rust_ai_native.supervisor.tools.meanwhile import meanwhile


async def check(call: Call, args: CheckArgs) -> Checked:
    async with meanwhile(call, partial(read_selection, call, args)) as selected:
        messages = None
        if (seen := call.shared(LastSeen, call.root).workspace) and not args.package:
            # The workspace has rarely changed since the last call, so cargo need not wait for its description.
            require_manifest(call.root)
            messages = await _compile(call, args, Selection(seen, load_build(call.root, args), []))
        selection = await selected()
    if messages is None or selection.workspace != seen:
        selection = selection.only([selection.workspace.member(args.package)]) if args.package else selection
        messages = await _compile(call, args, selection)
    spelling = Spelling(call.root, selection.workspace.workspace_root)
    found = [
        msgspec.structs.replace(spelling.of(each), end_line=None, end_character=None) for each in messages.diagnostics
    ]
    errors = len(messages.errors)
    subject = f" of {args.package}" if args.package else ""
    return Checked(
        status="green" if messages.success else "red",
        verdict=f"cargo {_verb(args)}{subject}: {errors} error(s), {len(found) - errors} warning(s)",
        diagnostics=found,
    )


async def _compile(call: Call, args: CheckArgs, selection: Selection) -> Messages:
    lints = selection.build.clippy_args if args.clippy else ()
    build = CargoBuild(_verb(args), [*selection.flags(), "--all-targets", "--keep-going"], lints)
    await call.in_thread(distrust_stale_builds, selection.workspace)
    call.journal.brief = True
    return (await run_build(call, selection.workspace, build)).messages


def _verb(args: CheckArgs) -> Literal["clippy", "check"]:
    return "clippy" if args.clippy else "check"

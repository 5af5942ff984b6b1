"""The command by which a person allows a loosening. It is never served over MCP."""

from pathlib import Path
from typing import Annotated

from rust_ai_native.supervisor.cli.program import StreamCommand
from rust_ai_native.supervisor.tools.fields import Arguments, Field, not_blank


class AllowArgs(Arguments, frozen=True, kw_only=True):
    base: Annotated[str | None, Field("Compare with where this forked off, not with HEAD.", rules=(not_blank,))] = None


def _allow(root: Path, args: AllowArgs) -> int:
    from rust_ai_native.adapters.gates.loosening.asking import ask_about_each

    return ask_about_each(root, args.base)


STREAM_COMMANDS = [
    StreamCommand(
        words="allow-loosening",
        doc="Ask, at a terminal, which of the present loosenings the floor should let pass. It goes on listing them.",
        arguments=AllowArgs,
        main=_allow,
    )
]

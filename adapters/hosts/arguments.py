"""The arguments of `install`."""

from typing import Annotated, Literal

from rust_ai_native.supervisor.tools.fields import Arguments, Field


class InstallArgs(Arguments, frozen=True, kw_only=True):
    host: Annotated[
        Literal["claude-code", "codex", "cursor", "gemini", "opencode", "vscode", "zed"],
        Field("One of claude-code, codex, cursor, gemini, opencode, vscode, zed.", positional=True),
    ]
    print: Annotated[bool, Field("Print the entry, and write nothing.")] = False
    dev: Annotated[bool, Field("Also serve the `dev` tool set.")] = False
    hook: Annotated[bool, Field("For claude-code: also report new errors after each edit.")] = False

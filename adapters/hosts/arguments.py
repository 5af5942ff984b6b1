"""The arguments of `install` and `uninstall`."""

from typing import Annotated, Literal

from rust_ai_native.supervisor.tools.fields import Arguments, Field, not_blank


class HostArgs(Arguments, frozen=True, kw_only=True):
    host: Annotated[
        Literal["claude-code", "codex", "cursor", "gemini", "opencode", "vscode", "zed"],
        Field("One of claude-code, codex, cursor, gemini, opencode, vscode, zed.", positional=True),
    ]


class InstallArgs(HostArgs, frozen=True, kw_only=True):
    hook: Annotated[
        bool,
        Field("Also compile after each edit, report new errors, and send back an agent that broke a check."),
    ] = False
    shared: Annotated[bool, Field("Write no path of this machine, so that a team can commit the files.")] = False
    tools: Annotated[
        str | None,
        Field("As the server's --tools. Default: `everyday`, and those of the project's gates.", rules=(not_blank,)),
    ] = None
    dev: Annotated[bool, Field("Also serve the `dev` tool set.")] = False
    print: Annotated[bool, Field("Print the entry, and write nothing.")] = False

"""A second opinion on a file that our grammar rejects, from rustfmt, which has rustc's own parser."""

import os
import re

from rust_ai_native.adapters.project import toolchain
from rust_ai_native.adapters.source.facts import Damage
from rust_ai_native.supervisor.errors import Refusal
from rust_ai_native.supervisor.tools.call import Call

# `error[internal]` is rustfmt's complaint about its own layout of a file that did parse.
_ERROR = re.compile(r"^error(?:\[E\d+\])?: (.*)\n(?:.*\n)*? *--> <stdin>:(\d+)", re.MULTILINE)


def syntax_error(call: Call, path: str, source: bytes, edition: str) -> Damage | None:
    """The first syntax error of `source`, or `None` if it is valid."""
    # The project's rustfmt.toml is kept out: it can switch formatting off, and parsing with it.
    argv = ("rustfmt", f"--edition={edition}", f"--config-path={os.devnull}", "--color=never")
    finished = call.run_blocking(toolchain.command(call.root, *argv, stdin=source, stdout="keep", quiet=True))
    said = finished.output.text()
    if error := _ERROR.search(said):
        return Damage("syntax", error[1], int(error[2]))
    if finished.ok or (finished.code == 1 and "error[internal]" in said):
        return None
    cause = f"{finished.ending}: {said.strip().splitlines()[0]}" if said.strip() else finished.ending
    raise Refusal(
        f"{path} does not parse, and rustfmt, which tells a syntax error from a gap in our grammar, {cause}; "
        f"fix the file, or {toolchain.INSTALL['rustfmt']}"
    )

"""Stands in for rustdoc under `cargo test --doc`, and writes down how it was called.

A copy of this file runs as a script, once for each library, so it imports only what Python has built in.
"""

import marshal
import posix
import sys
import time

RECORD_TO = "--record-to="
"""Followed by a folder. Cargo hands it on as if it were a filter."""


def stand_in_for(rustdoc: str) -> None:
    arguments = sys.argv[1:]
    for index, argument in enumerate(arguments):
        if argument.startswith(RECORD_TO):
            del arguments[index - 1 : index + 1]  # `--test-args` and its value.
            with open(f"{argument.removeprefix(RECORD_TO)}/{time.monotonic_ns():020}", "xb") as file:
                marshal.dump((arguments, posix.getcwd(), posix.environ), file)
            return
    # Build scripts are told where rustdoc is, and may call it.
    import os

    os.execvp(rustdoc, [rustdoc, *arguments])

"""Finding a server's rust-analyzers, and places in Rust text."""

from contextlib import suppress

import psutil


def analyzers(processes):
    """The language servers among these. rust-analyzer also runs as cargo's wrapper, with arguments."""
    found = []
    for process in processes:
        with suppress(psutil.Error):
            if [word.rpartition("/")[2] for word in process.cmdline()] == ["rust-analyzer"]:
                found.append(process)
    return found


def marked(text):
    """The arguments for a draft in which `$0` marks the position."""
    before, _, after = text.partition("$0")
    lines = before.split("\n")
    return {"content": before + after, "position": f"{len(lines)}:{len(lines[-1])}"}

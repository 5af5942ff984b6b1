"""The files that move with a module. A move must not change what git keeps, and what it keeps out."""

import os
from pathlib import Path

from rust_ai_native.adapters.project import git, toolchain
from rust_ai_native.adapters.project.walk import walk
from rust_ai_native.supervisor.errors import Refusal
from rust_ai_native.supervisor.quantities import some_of
from rust_ai_native.supervisor.tools.call import Call

_SUBMODULE_MODE = "160000 "
_BY_HAND = "so nothing was renamed; move that out of the way first, or rename the module by hand"


def moves_of(call: Call, old: Path, new: Path) -> dict[Path, Path]:
    """`old` is a module's file or its folder. Each file moves by itself, since git knows only files. It blocks."""
    if not os.path.lexists(old):
        return {}
    if os.path.lexists(new):
        raise Refusal(f"the rename would move {old} onto {new}, which exists; give another `new_name`")
    is_folder = old.is_dir() and not old.is_symlink()
    nodes = list(walk(str(old))) if is_folder else []
    files = [Path(node.path) for node in nodes if node.kind != "folder"] if is_folder else [old]
    moves = {path: new / path.relative_to(old) for path in files}

    repositories = {os.path.dirname(node.path) for node in nodes if node.name == ".git"} | _submodules(call, old)
    if repositories:
        raise Refusal(f"the rename would move the submodule or repository {_named(call, repositories)}, {_BY_HAND}")
    if ignored := {path for path in git.ignored_paths(call, str(old.parent)) if Path(path).is_relative_to(old)}:
        raise Refusal(f"the rename would move {_named(call, ignored)}, which git ignores, {_BY_HAND}")
    if hidden := _newly_ignored(call, old, moves):
        raise Refusal(f"git would ignore {_named(call, hidden)} after the move; give another `new_name`")
    return moves


def _submodules(call: Call, folder: Path) -> set[str]:
    """Also those that are not checked out."""
    entries = _ask_git(call, folder.parent, "--literal-pathspecs", "ls-files", "-z", "--stage", "--", folder.name)
    return {str(folder.parent / entry.partition("\t")[2]) for entry in entries if entry.startswith(_SUBMODULE_MODE)}


def _newly_ignored(call: Call, old: Path, moves: dict[Path, Path]) -> set[str]:
    """The new paths that a rule of git's fits. In a folder that is ignored as a whole, a move changes nothing."""
    paths = b"".join(os.fsencode(path) + b"\0" for path in (old.parent, *moves.values()))
    ignored = set(_ask_git(call, old.parent, "check-ignore", "-z", "--stdin", stdin=paths))
    return set() if str(old.parent) in ignored else ignored


def _ask_git(call: Call, folder: Path, *arguments: str, stdin: bytes | None = None) -> list[str]:
    """Outside a repository there are no answers."""
    command = toolchain.command(folder, "git", *arguments, stdin=stdin, stdout="keep", quiet=True)
    return os.fsdecode(call.run_blocking(command).stdout).split("\0")[:-1]


def _named(call: Call, paths: set[str]) -> str:
    return some_of(sorted(os.path.relpath(path, call.root) for path in paths))

"""What git brought into a checkout: by a pull, a merge, a rebase, a reset or a change of branch.

The reflog says how `HEAD` got from one place to another. Each stretch of it without a commit of one's own is a move,
and the difference between its two ends is what the move brought.
"""

from collections.abc import Sequence
from pathlib import Path

from msgspec import Struct

from rust_ai_native.adapters.project import git
from rust_ai_native.adapters.project.checkouts import git_folder, top_of
from rust_ai_native.adapters.project.git import ReflogEntry
from rust_ai_native.supervisor.errors import Refusal
from rust_ai_native.supervisor.tools.call import Call

_OWN_COMMITS = ("commit", "cherry-pick", "revert", "am")
_UNFINISHED = ("MERGE_HEAD", "rebase-merge")


class Position(Struct, frozen=True):
    commit: str
    tree: str
    """What git last put into the files. That is the commit, unless a merge or a rebase has stopped at a conflict."""
    newest_entry: ReflogEntry | None


class Move(Struct, frozen=True):
    start: str
    end: str


async def position_now(call: Call) -> tuple[Position | None, list[ReflogEntry]]:
    """With the reflog, newest first. There is no position without git, or before the first commit."""
    if (top := top_of(call.root)) is None or (folder := git_folder(top)) is None:
        return None, []
    try:
        commit = tree = await git.commit_id(call, "HEAD")
        reflog = await git.reflog(call)
        if any((folder / name).exists() for name in _UNFINISHED):
            tree = await git.tree_id(call, "AUTO_MERGE") or commit
    except Refusal:
        return None, []
    return Position(commit, tree, reflog[0] if reflog else None), reflog


def files_of_position(root: Path) -> list[str]:
    """Git writes one of these whenever the position changes."""
    top = top_of(root)
    folder = git_folder(top) if top else None
    return [f"{folder}/{name}" for name in ("HEAD", "logs/HEAD", "reftable", "AUTO_MERGE")] if folder else []


def moves_between(earlier: Position, now: Position, reflog: Sequence[ReflogEntry]) -> list[Move]:
    """Oldest first. If the reflog does not reach back to `earlier`, only what it has is followed."""
    count = reflog.index(earlier.newest_entry) if earlier.newest_entry in reflog else len(reflog)
    moves = []
    start = end = earlier.tree
    for entry in reversed(reflog[:count]):
        if entry.action.startswith(_OWN_COMMITS):
            moves.append(Move(start, end))
            start = entry.commit
        end = entry.commit
    moves.append(Move(start, now.tree))
    return [move for move in moves if move.start != move.end]

"""What git knows about the root: what has changed, and what a file said before.

Paths are relative to the root, which may lie below the repository's top. A revision only ever follows
`--end-of-options` or travels on stdin, so none can become an option. A submodule counts as a plain folder, which
at a revision holds the files of the commit that the revision recorded for it.
"""

import io
import os
import re
from collections import defaultdict
from collections.abc import Awaitable, Callable, Mapping, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TypeVar, TypeVarTuple

from msgspec import Struct

from rust_ai_native.adapters.project import toolchain
from rust_ai_native.adapters.project.checkouts import top_of
from rust_ai_native.adapters.project.documents import read_bytes
from rust_ai_native.adapters.project.environment import GIT_REPOSITORY_VARIABLES
from rust_ai_native.supervisor.children.scratch import scratch
from rust_ai_native.supervisor.errors import Refusal
from rust_ai_native.supervisor.text import decoded
from rust_ai_native.supervisor.tools.call import Call

_FIX_BASE = "give a commit, branch or tag that shares history with HEAD (a shallow clone may need a deeper fetch)"
_REFLOG_ENTRIES = 200
_ONLY_RENAMES = ("--find-renames", "--diff-filter=R", "--name-status", "-z")
T = TypeVar("T")
Ts = TypeVarTuple("Ts")


class ReflogEntry(Struct, frozen=True):
    commit: str
    time: str
    action: str
    """Such as `commit (amend)`, `checkout` or `pull --rebase (finish)`."""


async def changed_files(call: Call, base: str | None = None) -> list[str]:
    """Staged, unstaged and untracked paths, and those committed since `base` forked off. A rename gives both names.

    A submodule gives the files that changed in it. Only one that is not checked out is given by its own path.
    """
    changed = await _uncommitted(call, call.root)
    revision = await fork_point(call, base)
    if base is not None:
        changed |= await _committed_since(call, call.root, revision)
    return sorted(await _into_submodules(call, call.root, revision, changed))


async def fork_point(call: Call, base: str | None) -> str:
    """The revision that `changed_files` compares with."""
    if base is None:
        return "HEAD"
    answer = await _git(call, call.root, "merge-base", "--end-of-options", base, "HEAD", fix=_FIX_BASE)
    return answer.decode().strip()


async def texts_at(call: Call, revision: str, paths: Sequence[str]) -> dict[str, str]:
    """The texts of those of `paths` that a revision has. Before the first commit, `HEAD` has no files."""
    return {path: decoded(content) for path, content in (await blobs_at(call, revision, paths)).items()}


async def blobs_at(call: Call, revision: str, paths: Sequence[str]) -> dict[str, bytes]:
    """`texts_at`, with the bytes as they were committed."""
    return await _blobs_in(call, call.root, revision, paths)


async def commit_id(call: Call, revision: str) -> str:
    answer = await _git(call, call.root, "rev-parse", "--verify", "--end-of-options", f"{revision}^{{commit}}")
    return answer.decode().strip()


async def tree_id(call: Call, revision: str) -> str | None:
    """`None` if there is no such revision."""
    with suppress(Refusal):
        answer = await _git(call, call.root, "rev-parse", "--verify", "--end-of-options", f"{revision}^{{tree}}")
        return answer.decode().strip()
    return None


async def reflog(call: Call) -> list[ReflogEntry]:
    """The latest places of `HEAD` in this checkout, newest first."""
    options = (f"--max-count={_REFLOG_ENTRIES}", "--date=unix", "--format=%H %gd %gs", "--no-show-signature", "-z")
    lines = _names(await _git(call, call.root, "log", "--walk-reflogs", *options, "HEAD", "--"))
    fields = (line.split(" ", 2) for line in lines)
    return [ReflogEntry(commit, time, action.partition(":")[0]) for commit, time, action in fields]


async def last_change_of(call: Call, path: str) -> str | None:
    """The latest commit that changed a file."""
    options = ("--max-count=1", "--format=%H", "--no-follow", "--no-show-signature")
    return (await _git(call, call.root, "log", *options, "--", path)).decode().strip() or None


async def renames_since_change_of(call: Call, path: str, suffix: str) -> list[tuple[str, str]]:
    """The old and new names of files with this suffix, oldest first: from `path`'s last commit to the working tree."""
    renames = []
    if commit := await last_change_of(call, path):
        options = ("--reverse", "--topo-order", "--format=", "--relative", "--no-show-signature", *_ONLY_RENAMES)
        renames = _renames(await _git(call, call.root, "log", *options, "HEAD", "--not", f"{commit}^@", "--"))
    changed = [each for each in await changed_files(call) if each.endswith(suffix)]
    return [pair for pair in renames if pair[0].endswith(suffix)] + await _uncommitted_renames(call, changed)


async def _uncommitted_renames(call: Call, changed: list[str]) -> list[tuple[str, str]]:
    """git pairs no untracked file with a deleted one, so it is given both kinds as two plain folders."""
    present = {path for path in changed if os.path.isfile(call.root / path) and call.place.holds(path)}
    if not present or len(present) == len(changed):
        return []
    committed = await blobs_at(call, "HEAD", changed)
    files = {f"old/{path}": content for path, content in committed.items() if path not in present}
    files |= {f"new/{path}": read_bytes(call.root / path) for path in present - committed.keys()}
    listing = await _diff_folders(call, files, *_ONLY_RENAMES)
    return [(old.removeprefix("old/"), new.removeprefix("new/")) for old, new in _renames(listing)]


async def changed_lines(
    call: Call, old: Mapping[str, str | None], new: Mapping[str, str | None]
) -> dict[str, list[int]]:
    """The lines that `new` has added or changed, by file. One that was renamed is compared with its old self."""
    names = sorted({*old, *new})
    # Numbers stand for the names, which git would quote.
    sides = (("old", old), ("new", new))
    texts = {f"{side}/{number}": files.get(name) for side, files in sides for number, name in enumerate(names)}
    files = {path: text.encode(errors="replace") for path, text in texts.items() if text is not None}
    options = ("--unified=0", "--inter-hunk-context=0", "--find-renames", "--text", "--no-prefix", "--no-color")
    plain = ("--no-ext-diff", "--no-textconv", "--output-indicator-new=>", "--output-indicator-old=<")
    changed, name = defaultdict[str, list[int]](list), ""
    for row in (await _diff_folders(call, files, *options, *plain) if files else b"").split(b"\n"):
        if row.startswith(b"+++ new/"):
            name = names[int(row.removeprefix(b"+++ new/"))]
        elif (hunk := re.match(rb"@@ \S+ \+(\d+)(?:,(\d+))? @@", row)) and hunk[2] != b"0":
            changed[name] += range(int(hunk[1]), int(hunk[1]) + int(hunk[2] or 1))
    return dict(changed)


async def _diff_folders(call: Call, files: Mapping[str, bytes], *options: str) -> bytes:
    """`files` are in the two folders `old` and `new`."""
    with scratch() as folder:
        for side in ("old", "new"):
            (folder / side).mkdir()
        for name, content in files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(content.replace(b"\r\n", b"\n"))
        argv = ("git", "diff", "--no-index", *options, "old", "new")
        env = dict.fromkeys(GIT_REPOSITORY_VARIABLES)
        finished = await call.run(toolchain.command(folder, *argv, env=env, stdout="keep", quiet=True))
    if finished.code not in (0, 1):
        raise Refusal(f"`git diff` {finished.ending}: {finished.output.text().strip()}")
    return finished.stdout


def _renames(listing: bytes) -> list[tuple[str, str]]:
    return re.findall(r"R\d+\0([^\0]+)\0([^\0]+)\0", os.fsdecode(listing))


def blocking(call: Call, question: Callable[[Call, *Ts], Awaitable[T]], *arguments: *Ts) -> T:
    """Ask one of this module's questions from a tool's thread."""
    import trio

    ask = partial(question, call, *arguments)
    return trio.from_thread.run(ask) if call.services.nursery else trio.run(ask)


async def tracked_files(call: Call) -> list[str]:
    """Those of submodules too."""
    return _names(await _git(call, call.root, "ls-files", "-z", "--recurse-submodules"))


async def _uncommitted(call: Call, folder: Path) -> set[str]:
    # One `status` stands for two diffs and a list of new files, and also works before the first commit.
    options = ("--porcelain", "-z", "--no-renames", "--untracked-files=all", "--ignore-submodules=none")
    changed = {entry[3:].removesuffix("/") for entry in _names(await _git(call, folder, "status", *options, "--", "."))}
    tracked = _names(await _git(call, folder, "ls-files", "-z", "-v"))
    if not (folder / ".git").exists():
        if not changed and not tracked:
            raise Refusal(f"the repository above {folder} ignores it, so no change shows; run `git init` there")
        prefix = os.fsdecode(await _git(call, folder, "rev-parse", "--show-prefix")).removesuffix("\n")
        changed = {path.removeprefix(prefix) for path in changed}
    # `status` does not look at a file that is marked assume-unchanged (a lower-case tag) or skip-worktree (`S`).
    for entry in tracked:
        tag, path = entry[0], entry[2:]
        if tag == "h" or (tag in "Ss" and os.path.lexists(folder / path)):
            changed.add(path)
    return changed


async def _committed_since(call: Call, folder: Path, revision: str) -> set[str]:
    options = ("--name-only", "-z", "--no-renames", "--relative", "--ignore-submodules=none")
    return set(_names(await _git(call, folder, "diff", *options, "--end-of-options", revision, "HEAD", "--")))


async def _into_submodules(call: Call, folder: Path, revision: str | None, changed: set[str]) -> set[str]:
    """Replace each submodule by the files in it that differ from the commit that `revision` recorded for it."""
    submodules = {path for path in changed if _is_checkout(folder / path)}
    files = changed - submodules
    for path in submodules:
        inner = folder / path
        recorded = await _recorded_commit(call, folder, revision, path) if revision else None
        inside = await _uncommitted(call, inner)
        if recorded and await _has_commit(call, inner, recorded):
            inside |= await _committed_since(call, inner, recorded)
        else:
            # It is new, or was cloned too shallowly to tell, so any file may have changed.
            recorded = None
            inside.update(_names(await _git(call, inner, "ls-files", "-z")))
        files.update(f"{path}/{file}" for file in await _into_submodules(call, inner, recorded, inside))
    return files


async def _blobs_in(call: Call, folder: Path, revision: str, paths: Sequence[str]) -> dict[str, bytes]:
    names = [f"{revision}^{{tree}}", *(f"{revision}:./{path}" for path in paths)]
    if broken := next((name for name in names if "\n" in name), None):
        raise Refusal(f"git cannot look up {broken!r}, which holds a line break; rename it")
    answers = io.BytesIO(await _git(call, folder, "cat-file", "--batch", stdin=os.fsencode("\n".join(names) + "\n")))
    if _next_object(answers) is None and revision != "HEAD":
        fix = "give a commit, branch or tag" if folder == call.root else "run `git fetch --unshallow` there"
        raise Refusal(f"git knows no commit `{revision}` in {folder}; {fix}")
    blobs = {}
    in_submodules = defaultdict[str, list[str]](list)
    for path in paths:
        if (content := _next_object(answers)) is not None:
            blobs[path] = content
        elif submodule := _submodule_holding(folder, path):
            in_submodules[submodule].append(path.removeprefix(f"{submodule}/"))
    for submodule, inside in in_submodules.items():
        if recorded := await _recorded_commit(call, folder, revision, submodule):
            found = await _blobs_in(call, folder / submodule, recorded, inside)
            blobs.update({f"{submodule}/{path}": content for path, content in found.items()})
    return blobs


def _is_checkout(folder: Path) -> bool:
    return os.path.exists(folder / ".git") and not folder.is_symlink()


def _submodule_holding(folder: Path, path: str) -> str | None:
    """The outermost one."""
    parents = reversed(Path(path).parents[:-1])
    return next((str(parent) for parent in parents if parent.name != ".." and _is_checkout(folder / parent)), None)


async def _recorded_commit(call: Call, folder: Path, revision: str, submodule: str) -> str | None:
    """`None` if the revision has no submodule there."""
    if not await _has_commit(call, folder, revision):
        return None
    entry = (await _git(call, folder, "ls-tree", "-z", "--end-of-options", revision, submodule)).split()
    return entry[2].decode() if entry and entry[1] == b"commit" else None


async def _has_commit(call: Call, folder: Path, revision: str) -> bool:
    answer = await _git(call, folder, "cat-file", "--batch-check", stdin=os.fsencode(f"{revision}^{{commit}}\n"))
    return not answer.endswith(b" missing\n")


def ignored_paths(call: Call, folder: str) -> set[str]:
    """What git ignores in `folder`, by absolute path. A folder stands for all that is in it. Call it from a thread.

    Where git knows no repository, or one that ignores the whole folder, the folder's own `.gitignore` files decide.
    Without git nothing is ignored, which costs time and never a verdict.
    """
    listed = _list_ignored(call, folder) if top_of(Path(folder)) else None
    if listed is None and os.path.exists(f"{folder}/.gitignore"):
        with suppress(OSError), scratch() as empty:
            (empty / "objects").mkdir()
            (empty / "refs").mkdir()
            (empty / "HEAD").write_text("ref: refs/heads/main\n")
            listed = _list_ignored(call, folder, f"--git-dir={empty}", "--work-tree=.")
    names = {name.removesuffix("/") for name in listed or ()}
    # git also names a folder that merely holds nothing but ignored files, and then names those too.
    return {f"{folder}/{name}" for name in names - {os.path.dirname(name) for name in names}}


def _list_ignored(call: Call, folder: str, *options: str) -> list[str] | None:
    listing = ("ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
    argv = ("git", "-c", "core.fsmonitor=false", *options, *listing)
    finished = call.run_blocking(toolchain.command(Path(folder), *argv, stdout="keep", quiet=True))
    names = _names(finished.stdout)
    return names if finished.ok and "./" not in names else None


def _next_object(answers: io.BytesIO) -> bytes | None:
    """An answer is `ID TYPE SIZE` and the content, or a line that ends in a word such as `missing`."""
    size = answers.readline().rpartition(b" ")[2].strip()
    return answers.read(int(size) + 1)[:-1] if size.isdigit() else None


def _names(listing: bytes) -> list[str]:
    return os.fsdecode(listing).split("\0")[:-1]


async def _git(
    call: Call,
    folder: Path,
    *arguments: str,
    stdin: bytes | None = None,
    fix: str = "run this in a git working tree",
) -> bytes:
    # Without optional locks `status` leaves the index alone, so it cannot make the user's own git command fail.
    argv = ("git", "--no-optional-locks", "--literal-pathspecs", *arguments)
    # If these are set they name the root's repository, which a submodule is not.
    env = {} if folder == call.root else dict.fromkeys(GIT_REPOSITORY_VARIABLES)
    finished = await call.run(toolchain.command(folder, *argv, env=env, stdin=stdin, stdout="keep", quiet=True))
    toolchain.require_present("git", finished)
    if not finished.ok:
        words = finished.output.text().strip() or f"it {finished.ending}"
        raise Refusal(f"`git {arguments[0]}` failed in {folder}: {words}; {fix}")
    return finished.stdout

"""What git knows about the root: what has changed, and what a file said before.

Paths are relative to the root, which may lie below the repository's top. A revision only ever follows
`--end-of-options` or travels on stdin, so none can become an option.
"""

import io
import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from rust_ai_native.adapters.project import toolchain
from rust_ai_native.adapters.project.checkouts import top_of
from rust_ai_native.supervisor.children.scratch import scratch
from rust_ai_native.supervisor.errors import Refusal
from rust_ai_native.supervisor.text import decoded
from rust_ai_native.supervisor.tools.call import Call

_FIX_BASE = "give a commit, branch or tag that shares history with HEAD (a shallow clone may need a deeper fetch)"


async def changed_files(call: Call, base: str | None = None) -> list[str]:
    """Staged, unstaged and untracked paths, and those committed since `base` forked off. A rename gives both names."""
    # One `status` stands for two diffs and `ls-files`, and also works before the first commit.
    status = await _git(
        call, "status", "--porcelain", "-z", "--no-renames", "--untracked-files=all", "--ignore-submodules=untracked",
        "--", ".",
    )  # fmt: skip
    changed = {entry[3:] for entry in status.split(b"\0") if entry}
    if not (call.root / ".git").exists():
        if not changed and not await _git(call, "ls-files", "-z"):
            raise Refusal(f"the repository above {call.root} ignores it, so no change shows; run `git init` there")
        prefix = (await _git(call, "rev-parse", "--show-prefix")).removesuffix(b"\n")
        changed = {path.removeprefix(prefix) for path in changed}
    if base is not None:
        diff = ("diff", "--name-only", "-z", "--no-renames", "--relative", "--end-of-options", f"{base}...HEAD", "--")
        changed.update((await _git(call, *diff, fix=_FIX_BASE)).split(b"\0"))
    return sorted(os.fsdecode(path) for path in changed if path)


async def fork_point(call: Call, base: str | None) -> str:
    """The revision that `changed_files` compares with."""
    if base is None:
        return "HEAD"
    return (await _git(call, "merge-base", "--end-of-options", base, "HEAD", fix=_FIX_BASE)).decode().strip()


async def text_at(call: Call, revision: str, path: str) -> str | None:
    """A file's text at a revision, without a BOM and with LF line ends. `None` if it had no such file."""
    return (await texts_at(call, revision, [path])).get(path)


async def texts_at(call: Call, revision: str, paths: Sequence[str]) -> dict[str, str]:
    """`text_at` for many files at the cost of one. Before the first commit, `HEAD` has no files."""
    names = [f"{revision}^{{commit}}", *(f"{revision}:./{path}" for path in paths)]
    if broken := next((name for name in names if "\n" in name), None):
        raise Refusal(f"git cannot look up {broken!r}, which holds a line break; rename it")
    answers = io.BytesIO(await _git(call, "cat-file", "--batch", stdin=os.fsencode("\n".join(names) + "\n")))
    if _next_object(answers) is None and revision != "HEAD":
        raise Refusal(f"git knows no commit `{revision}`; give a commit, branch or tag")
    found = {path: _next_object(answers) for path in paths}
    return {path: decoded(content) for path, content in found.items() if content is not None}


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
    names = os.fsdecode(finished.stdout).split("\0")[:-1]
    return names if finished.ok and "./" not in names else None


def _next_object(answers: io.BytesIO) -> bytes | None:
    """An answer is `ID TYPE SIZE` and the content, or a line that ends in a word such as `missing`."""
    size = answers.readline().rpartition(b" ")[2].strip()
    return answers.read(int(size) + 1)[:-1] if size.isdigit() else None


async def _git(
    call: Call, *arguments: str, stdin: bytes | None = None, fix: str = "run this in a git working tree"
) -> bytes:
    # Without optional locks `status` leaves the index alone, so it cannot make the user's own git command fail.
    argv = ("git", "--no-optional-locks", *arguments)
    finished = await call.run(toolchain.command(call.root, *argv, stdin=stdin, stdout="keep", quiet=True))
    toolchain.require_present("git", finished)
    if not finished.ok:
        words = finished.output.text().strip() or f"it {finished.ending}"
        raise Refusal(f"`git {arguments[0]}` failed in {call.root}: {words}; {fix}")
    return finished.stdout

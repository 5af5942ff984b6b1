"""Which files differ from a revision, or from the project without an agent's work, and what they held there."""

import os
from collections.abc import Mapping
from pathlib import Path

from msgspec import Struct

from rust_ai_native.adapters.cargo.config_files import config_files
from rust_ai_native.adapters.cargo.metadata import Workspace
from rust_ai_native.adapters.project import configuration, git
from rust_ai_native.adapters.project.changes import bare_stamp, digest_of_content
from rust_ai_native.adapters.project.checkouts import top_of
from rust_ai_native.adapters.project.tree import Contents, contents_of
from rust_ai_native.supervisor.text import decoded
from rust_ai_native.supervisor.tools.call import Call

_STEERS_A_GATE = (*(name for name in configuration.ALL if name != configuration.LOCK_FILE), "build.rs")
_INHERITED = (*configuration.CLIPPY, *configuration.RUSTFMT)


class Edits(Struct, frozen=True):
    revision: str
    """As git names it, or else a digest that stands for all the files of the earlier side."""
    before: dict[str, bytes | None]
    """By the path from the root of each file that differs. `None` for one that is new."""
    contents: Contents
    elsewhere: list[str]
    """The configuration files outside the repository that apply to the project."""

    is_commit: bool = True

    @property
    def texts(self) -> dict[str, str | None]:
        return {path: None if content is None else decoded(content) for path, content in self.before.items()}


async def read_edits(call: Call, workspace: Workspace, base: str | None) -> Edits:
    """git says nothing of a file that it ignores, so configuration that is in no commit counts as new."""
    build_output = (workspace.target_directory, str(workspace.built))
    generated = tuple(f"{os.path.relpath(folder, call.root)}/" for folder in build_output)
    changed = {path for path in await git.changed_files(call, base) if not path.startswith(generated)}
    revision = await git.fork_point(call, base)
    contents = await call.in_thread(contents_of, call, [str(call.root)], build_output)

    top = top_of(call.root) or call.root
    applying = (*config_files(call.root), *configuration.at_and_above(call.root, _INHERITED))
    inherited = [path for path in applying if os.path.isfile(path)]
    steering = [path for path in (*contents.files, *contents.links) if path.endswith((".toml", ".json", "build.rs"))]
    steering += [str(call.root / name) for name in _STEERS_A_GATE if os.path.isfile(call.root / name)]
    steering = [path for path in steering if configuration.is_one_of(path, _STEERS_A_GATE)]
    suspects = {os.path.relpath(path, call.root) for path in (*steering, *inherited) if Path(path).is_relative_to(top)}
    links = {os.path.relpath(link, call.root): os.path.relpath(to, call.root) for link, to in contents.links.items()}

    blobs = await git.blobs_at(call, revision, sorted(changed | suspects))
    before = {path: blobs.get(path) for path in changed}
    for path in suspects - changed - links.keys():
        is_above = path.startswith("../")  # `changed_files` looks only below the root.
        if path not in blobs or (is_above and blobs[path] != (call.root / path).read_bytes()):
            before[path] = blobs.get(path)
    for link, target in links.items():
        if link in suspects and link not in blobs:
            before[link] = None
        elif link not in changed and target in before:
            before[link] = before[target]
    return Edits(revision, before, contents, [path for path in inherited if not Path(path).is_relative_to(top)])


async def edits_of_work(call: Call, workspace: Workspace, before: Mapping[str, bytes | None]) -> Edits:
    """`before` has what some files would hold without an agent's work, by their absolute paths."""
    build_output = (workspace.target_directory, str(workspace.built))
    contents = await call.in_thread(contents_of, call, [str(call.root)], build_output)
    top = top_of(call.root) or call.root
    inside = {os.path.relpath(path, call.root): old for path, old in before.items() if Path(path).is_relative_to(top)}
    elsewhere = [path for path in before if not Path(path).is_relative_to(top) and os.path.isfile(path)]
    others = [(path, bare_stamp(path)) for path in sorted(contents.files - before.keys())]
    digest = digest_of_content(repr((others, sorted(inside.items()))).encode(errors="surrogatepass"))
    return Edits(digest.hex(), inside, contents, elsewhere, is_commit=False)

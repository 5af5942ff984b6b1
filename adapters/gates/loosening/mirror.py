"""A copy of the project as it was at the revision, in our cache, so that cargo can be asked about it.

Each file lies at its own absolute path below the copy's top. A relative path that leaves the root therefore still
leads to the right package. Cargo is started in the real root, and so runs with the same toolchain for both sides.
"""

import os
import shutil
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import asynccontextmanager, suppress
from pathlib import Path

import msgspec

from rust_ai_native.adapters.cargo.features import Unresolvable
from rust_ai_native.adapters.cargo.inputs import local_packages
from rust_ai_native.adapters.cargo.metadata import Workspace, describe
from rust_ai_native.adapters.gates.loosening.edits import Edits
from rust_ai_native.adapters.gates.loosening.revision import parse_document
from rust_ai_native.adapters.project.configuration import LOCK_FILE, MANIFEST
from rust_ai_native.adapters.project.targets import is_target_root
from rust_ai_native.adapters.project.tree import contents_of
from rust_ai_native.supervisor import locks
from rust_ai_native.supervisor.cache import project_cache
from rust_ai_native.supervisor.errors import Refusal
from rust_ai_native.supervisor.files import remove
from rust_ai_native.supervisor.text import saved_text
from rust_ai_native.supervisor.tools.call import Call

CACHE_PART = "loosening"


@asynccontextmanager
async def workspace_before(call: Call, workspace: Workspace, edits: Edits) -> AsyncIterator[tuple[Workspace, str]]:
    """What `cargo metadata` would have said at the revision, and the top of the copy if cargo had to be asked in one.

    Raises `Unresolvable` if cargo could not load the workspace then.
    """

    def changes_the_layout(path: str) -> bool:
        came_or_went = edits.before[path] is None or not (call.root / path).exists()
        return _is_manifest(path) or (came_or_went and _may_be_a_target(path))

    if edits.before.get(MANIFEST, b"") is None:
        yield Workspace([], [], workspace.workspace_root, workspace.target_directory), ""
    elif not any(map(changes_the_layout, edits.before)):
        yield workspace, ""
    else:
        async with _mirror(call, workspace, edits, "layout", _shapes_the_layout) as top:
            try:
                document = (await describe(call, f"{top}{call.root}")).document
            except Refusal as refusal:
                raise Unresolvable(str(refusal)) from None
            yield msgspec.json.decode(document.replace(msgspec.json.encode(top)[1:-1], b""), type=Workspace), top


@asynccontextmanager
async def whole_copy(call: Call, workspace: Workspace, edits: Edits) -> AsyncIterator[str]:
    """Gives the copy's root."""
    async with _mirror(call, workspace, edits, "whole", lambda path: True) as top:
        yield f"{top}{call.root}"


@asynccontextmanager
async def _mirror(
    call: Call, workspace: Workspace, edits: Edits, name: str, is_wanted: Callable[[str], bool]
) -> AsyncIterator[str]:
    top = os.path.realpath(project_cache(call.root, CACHE_PART) / name)
    async with locks.holding(locks.open_file(Path(f"{top}.lock"))):
        try:
            await call.in_thread(_fill, call, workspace, edits, top, is_wanted)
            yield top
        finally:
            remove(top)


def _fill(call: Call, workspace: Workspace, edits: Edits, top: str, is_wanted: Callable[[str], bool]) -> None:
    remove(top)
    packages = {*local_packages(workspace), *_earlier_dependencies(call, edits)}
    outside = [folder for folder in packages if not Path(folder).is_relative_to(call.root)]
    # Such a package may inherit from a workspace above it.
    above = [str(parent / MANIFEST) for folder in outside for parent in Path(folder).parents]
    others = contents_of(call, [*outside, *above], [str(call.root)])
    before = {os.path.normpath(call.root / path): content for path, content in edits.before.items()}

    def place(path: str) -> str:
        os.makedirs(os.path.dirname(top + path), exist_ok=True)
        return top + path

    for path in filter(is_wanted, (edits.contents.files | others.files) - before.keys()):
        call.checkpoint()
        shutil.copy(path, place(path))
    for path, content in before.items():
        if content is not None and is_wanted(path):
            Path(place(path)).write_bytes(content)
            with suppress(FileNotFoundError):
                shutil.copymode(path, place(path))
    for link in (edits.contents.links | others.links).keys() - before.keys():
        os.symlink(os.readlink(link), place(link))


def _earlier_dependencies(call: Call, edits: Edits) -> Iterator[str]:
    """The packages that any manifest named by their paths. A member that is gone may have been the only one to."""

    def paths_in(table: object) -> Iterator[str]:
        for key, value in table.items() if isinstance(table, dict) else ():
            yield from [value] if key == "path" and isinstance(value, str) else paths_in(value)

    texts = {path: saved_text(path) for path in filter(_is_manifest, edits.contents.files)}
    texts |= {str(call.root / path): text for path, text in edits.texts.items() if _is_manifest(path)}
    for manifest, text in texts.items():
        for path in paths_in(parse_document(manifest, text if text and "path" in text else None)):
            folder = os.path.normpath(os.path.join(os.path.dirname(manifest), path))
            if os.path.isfile(f"{folder}/{MANIFEST}"):
                yield folder


def _is_manifest(path: str) -> bool:
    return os.path.basename(path) == MANIFEST


def _shapes_the_layout(path: str) -> bool:
    return os.path.basename(path) in (MANIFEST, LOCK_FILE) or _may_be_a_target(path)


def _may_be_a_target(path: str) -> bool:
    """Whichever folder above it is the package's."""
    parts = path.split("/")
    return any(is_target_root("/".join(parts[start:])) for start in range(len(parts)))

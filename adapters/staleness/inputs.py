"""Which files a verdict on a project can depend on."""

import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from msgspec import Struct

from rust_ai_native.adapters.cargo.config_files import config_files
from rust_ai_native.adapters.cargo.inputs import all_inputs, local_packages
from rust_ai_native.adapters.cargo.metadata import last_workspace
from rust_ai_native.adapters.cargo.settings import load_settings
from rust_ai_native.adapters.project import configuration
from rust_ai_native.adapters.project.tree import contents_of
from rust_ai_native.adapters.project.walk import files_at
from rust_ai_native.supervisor.errors import Refusal
from rust_ai_native.supervisor.tools.call import Call

_PENDING_SNAPSHOTS = (".snap.new", ".pending-snap")
"""What a failing insta test leaves for a person to review. No test reads these."""


class InputFiles(Struct, frozen=True):
    """Absolute paths."""

    tops: set[str]
    """The root, and each local package or watched folder that lies outside it or is ignored."""
    in_tree: set[str]
    """The files in those that git does not ignore: a test may open any of them."""
    known_to_be_read: set[str]
    """By cargo, rustc, a build script or a gate, wherever they are. Some need not exist."""
    folders: set[str]
    """Those that hold `in_tree`."""


def input_files(call: Call, further_tops: Iterable[str] = ()) -> InputFiles:
    """As far as this process knows: what a build reads is known once the workspace has been loaded. It blocks."""
    root = call.root
    read = {*configuration.at_and_above(root, configuration.INHERITED), *map(str, config_files(root))}
    read |= {f"{root}/{name}" for name in configuration.ALL}
    for declared in [*call.journal.inputs.copy(), *_declared_inputs(root)]:
        read.update(files_at(os.path.normpath(declared)))
    tops, skipped = set(further_tops), set()
    if workspace := last_workspace(call):
        skipped = {workspace.target_directory, str(workspace.built)}
        built = all_inputs(workspace)
        watched_folders = set(filter(os.path.isdir, built.watched))
        packages = local_packages(workspace)
        tops |= packages.keys() | watched_folders
        read |= built.paths - watched_folders
        read |= {f"{folder}/{configuration.MANIFEST}" for folder in packages}
        for folder in (each for each in packages if not each.startswith(f"{root}/")):
            read.update(configuration.at_and_above(root / folder, (configuration.MANIFEST,)))
    tree = contents_of(call, [str(root)], skipped)
    if outside := tops - tree.folders:
        tree = contents_of(call, [str(root), *outside], skipped)
    in_tree = {path for path in tree.files | tree.links.keys() if not path.endswith(_PENDING_SNAPSHOTS)}
    return InputFiles({str(root), *outside}, in_tree, read, tree.folders)


def _declared_inputs(root: Path) -> list[str]:
    with suppress(Refusal):  # The tool itself names a fault in the settings.
        return [str(root / path) for path in load_settings(root).build.inputs]
    return []

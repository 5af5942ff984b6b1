"""Whether the code that an analyzer's build scripts generated is out of date, by what those scripts told cargo."""

import os
import time
from collections.abc import Iterator

from msgspec.structs import replace

from rust_ai_native.adapters.cargo.inputs import BuildInputs, built_units, local_packages
from rust_ai_native.adapters.cargo.metadata import last_workspace
from rust_ai_native.adapters.project import configuration
from rust_ai_native.adapters.project.changes import MISSING, bare_stamp
from rust_ai_native.adapters.project.tree import contents_of
from rust_ai_native.supervisor.tools.call import Call


class ScriptInputs:
    """Make it just before the analyzer starts. `target` is that analyzer's target folder."""

    def __init__(self, call: Call, target: str) -> None:
        self._call = call
        self._target = target
        self._started = time.time_ns()
        self._seen: set[str] = set()

    def changed(self) -> bool:
        """It blocks. A script may write its own input, so only a change after the script's end counts."""
        workspace = last_workspace(self._call)
        if not workspace or not any("custom-build" in t.kind for package in workspace.members for t in package.targets):
            return False
        folders = {name: folder for folder, name in local_packages(workspace).items()}
        present = set()
        for built in built_units(replace(workspace, target_directory=self._target, build_directory=None)):
            if printed := built.unit.printed_file():
                ended = max(bare_stamp(printed).changed, self._started)
                for file in self._files(built.inputs, folders[built.unit.package]):
                    stamp = bare_stamp(file)
                    if stamp.changed > ended:
                        return True
                    if stamp != MISSING:
                        present.add(file)
        gone = [file for file in self._seen - present if not os.path.exists(file)]
        self._seen = present
        return bool(gone)

    def _files(self, inputs: BuildInputs, package: str) -> Iterator[str]:
        """The package's own Rust counts only if it is named: it is edited too often to restart for each edit."""
        places = [package] if inputs.watches_package else inputs.watched
        for file in contents_of(self._call, places).files:
            is_own_rust = file.endswith(".rs") and (inputs.watches_package or file.startswith(f"{package}/src/"))
            if file in inputs.watched or not (is_own_rust or configuration.is_one_of(file, configuration.ALL)):
                yield file

"""Whether the code that an analyzer's build scripts and macros generated is out of date."""

import os
import time
from collections.abc import Iterator

from msgspec.structs import replace

from rust_ai_native.adapters.cargo.inputs import BuildInputs, built_units
from rust_ai_native.adapters.cargo.macro_reads import MacroReads
from rust_ai_native.adapters.cargo.metadata import Workspace, last_workspace
from rust_ai_native.adapters.cargo.ownership import Ownership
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
        """It blocks."""
        if not (workspace := last_workspace(self._call)):
            return False
        present = set()
        for file, read_at in self._inputs(replace(workspace, build_directory=self._target)):
            stamp = bare_stamp(file)
            if stamp.changed > read_at:
                return True
            if stamp != MISSING:
                present.add(file)
        gone = [file for file in self._seen - present if not os.path.exists(file)]
        self._seen = present
        return bool(gone)

    def _inputs(self, workspace: Workspace) -> Iterator[tuple[str, int]]:
        """Each file, and when it was read. A script may write in the tree, so only a change after its end counts."""
        ownership, units = Ownership(workspace), built_units(workspace)
        folders = {name: folder for folder, name in ownership.packages.items()}
        # The launch follows these by their content.
        scripts = {target.src_path for package in workspace.members for target in package.targets}
        last_end = self._started
        for built in units:
            if printed := built.unit.printed_file():
                ended = max(bare_stamp(printed).changed, self._started)
                last_end = max(last_end, ended)
                yield from ((file, ended) for file in self._declared(built.inputs, folders[built.unit.package]))
            elif built.is_script_code:
                yield from (
                    (file, max(built.unit.started(), self._started)) for file in built.inputs.compiled - scripts
                )
        if macros := MacroReads(self._call, workspace, units):
            files = ownership.contents(self._call).files | contents_of(self._call, macros.named).files
            # The analyzer takes in a change to Rust or to a manifest without a restart.
            data = {file for file in files if not file.endswith(".rs")}
            data -= {file for file in data if configuration.is_one_of(file, configuration.ALL)}
            yield from ((file, last_end) for file in set[str]().union(*macros.among(data).values()))

    def _declared(self, inputs: BuildInputs, package: str) -> Iterator[str]:
        """The package's own Rust counts only if it is named: it is edited too often to restart for each edit."""
        places = [package] if inputs.watches_package else inputs.watched
        for file in contents_of(self._call, places).files:
            is_own_rust = file.endswith(".rs") and (inputs.watches_package or file.startswith(f"{package}/src/"))
            if file in inputs.watched or not (is_own_rust or configuration.is_one_of(file, configuration.ALL)):
                yield file

"""Gathering the facts from which `affected` decides. It blocks."""

from pathlib import Path

from rust_ai_native.adapters.cargo.config_files import config_files, lock_file
from rust_ai_native.adapters.cargo.graph import PackageGraph
from rust_ai_native.adapters.cargo.inputs import BuiltUnit, built_units
from rust_ai_native.adapters.cargo.macro_reads import MacroReads
from rust_ai_native.adapters.cargo.ownership import Ownership
from rust_ai_native.adapters.cargo.selection import Selection
from rust_ai_native.adapters.gates.affected import RecordedRead, Survey
from rust_ai_native.supervisor.text import saved_text
from rust_ai_native.supervisor.tools.call import Call

_TEST_ROLES = ("test-integration-test-", "example-", "test-example-", "bench-", "test-bench-")


def survey_of(call: Call, everything: Selection, files: set[str]) -> Survey:
    workspace, root = everything.workspace, Path(everything.workspace.workspace_root)
    ownership, graph, units = Ownership(workspace), PackageGraph(workspace), built_units(workspace)
    tree = ownership.contents(call)
    changed = set(files)
    for link, target in tree.links.items():
        changed |= {link + file.removeprefix(target) for file in files if f"{file}/".startswith(f"{target}/")}
    return Survey(
        changed=changed,
        members=workspace.members,
        included={str(package.folder) for package in everything.packages},
        ownership=ownership,
        graph=graph,
        cargo_settings={*config_files(root), str(lock_file(root))},
        sources={file: saved_text(file) or "" for file in tree.files if file.endswith(".rs")},
        recorded=list(map(_recorded, units)),
        read_by_macros=MacroReads(call, workspace, units, graph).among(changed),
    )


def _recorded(built: BuiltUnit) -> RecordedRead:
    return RecordedRead(built.unit.package, built.inputs, (built.unit.role() or "").startswith(_TEST_ROLES))

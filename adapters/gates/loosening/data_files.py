"""The snapshots, expected output and input files of tests."""

import os
from collections import defaultdict
from collections.abc import Sequence

from rust_ai_native.adapters.gates.loosening.results import Findings
from rust_ai_native.adapters.gates.loosening.revision import ProjectRevision
from rust_ai_native.adapters.project import configuration
from rust_ai_native.supervisor.quantities import some_of

_EXPECTED_OUTPUT = (".snap", ".stderr", ".stdout", ".golden", ".expected", ".out", ".trycmd")
_DATA_FOLDERS = frozenset({"tests", "snapshots", "testdata", "test_data", "test-data", "fixtures"})
_NO_TEST_INPUT = (*configuration.ALL, "README.md", ".gitignore", ".gitattributes", ".gitkeep")


def compare_data_files(
    before: ProjectRevision, now: ProjectRevision, changed: Sequence[str], findings: Findings
) -> None:
    """Many suites run one case for each file in a folder, so a deleted input that no code named is a lost case."""
    candidates = [path for path in changed if _is_test_data(path) and before.text(path) is not None]
    data = [path for path in candidates if path not in before.routes and _is_in_a_member(before, path)]
    if not data:
        return
    added = [path for path in changed if before.text(path) is None]
    moved_texts, moved_names = {now.text(path) for path in added}, set(map(os.path.basename, added))
    code = "".join(before.text(path) or "" for path in changed if path in before.routes)
    edited, deleted = defaultdict(list), defaultdict(list)
    for path in data:
        folder, name = os.path.split(path)
        if now.text(path) is None and before.text(path) in moved_texts:
            continue
        is_gone = now.text(path) is None and name not in moved_names
        if is_gone and not name.endswith(_EXPECTED_OUTPUT) and os.path.splitext(name)[0] not in code:
            deleted[folder].append(name)
        else:
            edited[folder].append(name)
    findings.loosened += [(f"{folder}/", f"test input deleted: {some_of(names)}") for folder, names in deleted.items()]
    findings.to_review += [(f"{folder}/", name) for folder, names in edited.items() for name in names]


def _is_test_data(path: str) -> bool:
    is_in_place = not _DATA_FOLDERS.isdisjoint(path.split("/")[:-1])
    return path.endswith(_EXPECTED_OUTPUT) or (is_in_place and not configuration.is_one_of(path, _NO_TEST_INPUT))


def _is_in_a_member(revision: ProjectRevision, path: str) -> bool:
    """Or belongs to no package at all. A package outside the workspace has tests that the floor does not run."""
    folder = os.path.dirname(path)
    while folder and revision.text(f"{folder}/{configuration.MANIFEST}") is None:
        folder = os.path.dirname(folder)
    is_a_fixture = not _DATA_FOLDERS.isdisjoint(folder.split("/"))
    members = {revision.relative(package.folder) for package in revision.selection.packages}
    return not folder or is_a_fixture or folder in members

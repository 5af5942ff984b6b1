"""Every comparison that needs no build."""

import os
from collections.abc import Sequence

from rust_ai_native.adapters.gates.loosening.baselines import compare_baselines, excuse_unbuildable_targets
from rust_ai_native.adapters.gates.loosening.compiled import compare_compiled
from rust_ai_native.adapters.gates.loosening.data_files import compare_data_files
from rust_ai_native.adapters.gates.loosening.gate_settings import compare_gate_settings
from rust_ai_native.adapters.gates.loosening.lint_levels import compare_lints
from rust_ai_native.adapters.gates.loosening.lost_tests import TestComparison
from rust_ai_native.adapters.gates.loosening.results import Findings
from rust_ai_native.adapters.gates.loosening.revision import ProjectRevision
from rust_ai_native.adapters.gates.loosening.tool_settings import compare_tool_settings
from rust_ai_native.adapters.gates.loosening.unfinished import new_stubs
from rust_ai_native.adapters.project import configuration


def compare(before: ProjectRevision, now: ProjectRevision, paths: Sequence[str]) -> Findings:
    """`paths` are the files that may differ."""
    findings = Findings()
    changed = [path for path in sorted(paths) if before.text(path) != now.text(path)]
    excuse_unbuildable_targets(before, now, changed)
    compare_gate_settings(before, now, changed, findings)
    compare_baselines(before, now, changed, findings)
    compare_tool_settings(before, now, changed, findings)
    compare_data_files(before, now, changed, findings)
    if not any(path.endswith((".rs", ".md")) or configuration.is_one_of(path, configuration.ALL) for path in changed):
        return findings

    sources = [path for path in changed if path in before.routes or path in now.routes]
    # git does not report a new module that it ignores.
    sources += [file for file in now.routes if file not in before.routes and file not in sources]
    # A file that nobody touched can be cut off, or lose a feature, by a change elsewhere.
    affected = [file for file in before.routes if not before.circumstances(file) <= now.circumstances(file)]
    files = list(dict.fromkeys([*sources, *affected, *_including(before, changed)]))
    compare_compiled(before, now, files, findings)
    TestComparison(before, now, findings).compare(files)
    findings.unfinished += new_stubs(before, now, sources)
    compare_lints(before, now, list(dict.fromkeys([*sources, *_with_other_lint_tables(before, now)])), findings)
    return findings


def _including(revision: ProjectRevision, changed: Sequence[str]) -> list[str]:
    """The files that may take their documentation, and so their doctests, from a changed page."""
    pages = {os.path.basename(path) for path in changed if path.endswith(".md")}
    files = revision.routes if pages else {}
    return [file for file in files if any(f'{page}"' in (revision.text(file) or "") for page in pages)]


def _with_other_lint_tables(before: ProjectRevision, now: ProjectRevision) -> list[str]:
    """The root of each target whose package's `[lints]` may have changed."""

    def tables(revision: ProjectRevision, manifest: str) -> tuple[object, object]:
        shared = revision.document(configuration.MANIFEST).get("workspace", {}).get("lints")
        return revision.document(manifest).get("lints"), shared

    roots = []
    for package in now.workspace.members:
        manifest = now.relative(package.manifest_path)
        if tables(before, manifest) != tables(now, manifest):
            roots += [now.relative(target.src_path) for target in package.targets]
    return roots

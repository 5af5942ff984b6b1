"""Narrowing a check to one crate or folder."""

from collections.abc import Callable

from rust_ai_native.adapters.conform.project import Project
from rust_ai_native.adapters.project.manifests import package_name
from rust_ai_native.adapters.source import layout
from rust_ai_native.supervisor.errors import Refusal


def scope_filter(project: Project, scope: str | None) -> Callable[[str], bool]:
    """Whether a file is in `scope`: a crate's or package's name, or a path of whole components."""
    if scope is None or (path := project.spelled(scope)) == ".":
        return lambda file: True
    named = [crate for crate in project.crates if scope in crate.names]
    files = [*(file.path for file in project.scanned), *(each.file for each in project.ingested.suppressions)]

    def holds(file: str) -> bool:
        if f"{file}/".startswith(f"{path}/"):
            return True
        return any(file.startswith(crate.prefix) and layout.crate_of(project.crates, file) == crate for crate in named)

    if not any(map(holds, files)):
        named += (crate for crate in project.crates if package_name(project.call.root / crate.folder) == scope)
    if not any(map(holds, files)):
        crates = ", ".join(sorted({file.crate.name for file in project.scanned}))
        raise Refusal(f"scope `{scope}` matches no scanned file; give a path from the root, or a crate: {crates}")
    return holds

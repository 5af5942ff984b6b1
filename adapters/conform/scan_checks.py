"""Comparing the policy with the tree: what the scan missed, and the entries that do nothing."""

import os
from collections import Counter
from collections.abc import Iterator

from rust_ai_native.adapters.conform.policy import GENERATED
from rust_ai_native.adapters.conform.project import Project, ScannedFile
from rust_ai_native.adapters.conform.unscanned import unscanned_members
from rust_ai_native.adapters.project.paths import CONFORM_POLICY
from rust_ai_native.supervisor import NAME
from rust_ai_native.supervisor.errors import Refusal


def require_sources(project: Project) -> None:
    if project.scanned:
        return
    roots = ", ".join(f"`{root}`" for root in project.rust.roots) or "none"
    if project.excluded:
        fix = f"`exclude_substrings` in {CONFORM_POLICY} drops all {len(set(project.excluded))} of them; narrow it"
    elif project.policy.defaulted:
        fix = f"name a Cargo project's folder with `root` (or --path), or run `{NAME} init` in this one"
    else:
        fix = f'set `[rust] roots` in {CONFORM_POLICY} to the crates\' folders, such as ["."] or ["crates/*"]'
    raise Refusal(
        f"no Rust file to scan in {project.call.root}, under `src/` or `tests/` of the roots ({roots}); {fix}"
    )


def require_classified(project: Project) -> None:
    """Each crate under a `dir/*` root is either gated or exempt, and nothing else is listed."""
    if project.policy.defaulted:
        return
    rust = project.rust
    # A root that names one crate may be listed but need not be. This maps each name for it to the main one.
    known = {name: crate.name for crate in project.crates if crate.literal for name in crate.names}
    for root in rust.roots:
        folder_name = os.path.basename(project.spelled(root))
        known.setdefault(folder_name, folder_name)
    units = _crates_to_classify(project)
    gated = [known.get(name, name) for name in rust.gated]
    exempt = [known.get(each.unit, each.unit) for each in rust.exempt]
    present = ", ".join(f"`{name}`" for name in sorted({*units, *(crate.name for crate in project.crates)}))
    faults = (
        (_repeated(gated), "listed twice in `gated`; remove the duplicate"),
        (_repeated(exempt), "listed twice in `exempt`; remove the duplicate"),
        (set(gated) & set(exempt), "listed in both `gated` and `exempt`; keep one"),
        ({each.unit for each in rust.exempt if not each.reason.strip()}, "exempt with a blank `reason`; give one"),
        (
            units - {*gated, *exempt},
            "neither gated nor exempt; add to `[rust] gated`, or to `[[rust.exempt]]` with a reason",
        ),
        ({*gated, *exempt} - units - known.keys(), f"listed, but no crate under `roots`; the crates are {present}"),
    )
    for names, fault in faults:
        if names:
            raise Refusal(f"{CONFORM_POLICY}: {', '.join(f'`{name}`' for name in sorted(names))}: {fault}")


def blocking_damage(project: Project) -> list[str]:
    """Files that could not be checked. `tests/` may hold fixtures that are broken on purpose."""
    return [file.facts.damage.describe(file.path) for file in project.scanned if file.facts.damage and _blocks(file)]


def scan_warnings(project: Project) -> Iterator[str]:
    """What the scan passed over."""
    for file in project.scanned:
        if file.facts.damage and not _blocks(file):
            yield file.facts.damage.describe(file.path) + ("" if file.facts.parsed else "; it was skipped")
    for entry in project.missing_roots:
        yield f"root `{entry}` is not a folder, so nothing was scanned there; correct `[rust] roots`"
    yield from unscanned_members(project.call)
    if project.links:
        yield f"symlink(s) not followed, so not scanned: {', '.join(project.links)}"


def policy_warnings(project: Project) -> Iterator[str]:
    """Entries that do nothing."""
    rust = project.rust
    for text in rust.exclude_substrings:
        if text != GENERATED and not any(text in path for path in project.excluded):
            yield f"`exclude_substrings` entry `{text}` matched no file"
    names = {name for crate in {file.crate for file in project.scanned} for name in crate.names}
    registry_crate = () if rust.registry_gated_crate is None else (rust.registry_gated_crate,)
    lists = (
        ("gated", rust.gated),
        ("gated_pub_doctest", rust.gated_pub_doctest),
        ("audit_crates", rust.audit_crates),
        ("registry_gated_crate", registry_crate),
    )
    for key, listed in lists:
        yield from (f"`{key}` names `{name}`, which has no scanned file" for name in listed if name not in names)
    paths = {file.path for file in project.scanned}
    registry_file = () if rust.registry_file is None else (rust.registry_file,)
    for key, listed in (("env_roots", rust.env_roots), ("registry_file", registry_file)):
        unknown = (path for path in listed if project.spelled(path) not in paths)
        yield from (f"`{key}` names `{path}`, which is not a scanned file" for path in unknown)
    if len(registry_file) != len(registry_crate):
        yield "R-001 did not run: it needs both `registry_file` and `registry_gated_crate`"
    if (
        not project.policy.defaulted
        and not _crates_to_classify(project)
        and not any(crate.literal for crate in project.crates)
    ):
        yield "`roots` gives no crate with a Cargo.toml, so none can be gated"
    yield from (f"SARIF report {fault}, so it was not read" for fault in project.ingested.missing)
    yield from (f"SARIF report {fault} could not be read" for fault in project.ingested.broken)


def _blocks(file: ScannedFile) -> bool:
    damage = file.facts.damage
    if damage is None or damage.kind == "gap":
        return False
    cannot_be_opened = damage.line == 0
    return file.in_src or cannot_be_opened


def _crates_to_classify(project: Project) -> set[str]:
    return {crate.name for crate in project.crates if not crate.literal and crate.has_manifest(project.call.root)}


def _repeated(names: list[str]) -> set[str]:
    return {name for name, count in Counter(names).items() if count > 1}

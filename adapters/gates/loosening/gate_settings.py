"""Changes to our own settings and policies."""

import os
from collections.abc import Iterator, Sequence

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from rust_ai_native.adapters.cargo.settings import SINGLE_TARGETS, Build, Configuration, ProjectCommand
from rust_ai_native.adapters.conform.policy import Policy
from rust_ai_native.adapters.gates.loosening import rules
from rust_ai_native.adapters.gates.loosening.baselines import is_first_adoption
from rust_ai_native.adapters.gates.loosening.results import Findings
from rust_ai_native.adapters.gates.loosening.revision import ProjectRevision
from rust_ai_native.adapters.gates.loosening.rules import Rules, entries_added, entries_lost, harmless, loosened_keys
from rust_ai_native.adapters.project import paths
from rust_ai_native.adapters.specmap.config import Config

_THOROUGHNESS = ("check", "build", "clippy", "test")
_READ_BY = {
    "make": ("Makefile", "makefile", "GNUmakefile", "Makefile.toml"),
    "just": ("justfile", "Justfile", ".justfile"),
    "deny": ("deny.toml", ".deny.toml", ".cargo/deny.toml"),
    "audit": (".cargo/audit.toml",),
    "mutants": (".cargo/mutants.toml",),
    "typos": ("typos.toml", "_typos.toml", ".typos.toml"),
}
"""The files that configure some programs which a `[[command]]` often runs."""

_BUILD: Rules = {
    "features": entries_lost("features"),
    "all_features|locked": rules.turned_on,
    "exclude": entries_added("excluded package"),
    "clippy_args": lambda old, new: [f"clippy {each}" for each in rules.weaker_flags(old, new)],
    "targets": lambda old, new: [f"targets lost {each}" for each in _lost_targets(old, new)],
}
_CONFORM: Rules = {
    "max_file_lines": lambda old, new: rules.lowered(old, new) or [f"max_file_lines raised to {new}"],
    "invariant_comment_min_file_lines": rules.lowered,
    "invariant_comment_markers|sarif_reports": rules.grown,
    "rust.floor_disable": entries_added("disabled step", "step"),
    "rust.exempt": entries_added("exempt crate", "unit"),
    **{f"rust.{key}": entries_lost(key) for key in ("roots", "gated", "gated_pub_doctest")},
    **{f"rust.{key}": entries_added(f"{key} has") for key in ("audit_crates", "env_roots", "skip_dirs")},
    "rust.exclude_substrings": entries_added("exclude_substrings has"),
    "rust.registry_file|registry_gated_crate": lambda old, new: old is None,
    "go|typescript": harmless,
}
_SPECMAP: Rules = {
    "exempt": entries_added("exempt crate"),
    "spec_exclude": entries_added("spec_exclude has"),
    **{key: entries_lost(key) for key in ("scan_roots", "spec_roots", "root_spec_docs", "schema_roots")},
    "max_connections_per_item|max_section_lines": lambda old, new: new > 0 and (old == 0 or new <= old),
    "external_specs|dispositioned": harmless,
}


def compare_gate_settings(
    before: ProjectRevision, now: ProjectRevision, changed: Sequence[str], findings: Findings
) -> None:
    if paths.SETTINGS in changed:
        findings.loosened += [(paths.SETTINGS, each) for each in _settings_changes(before, now)]
    for path, shape, known in ((paths.CONFORM_POLICY, Policy, _CONFORM), (paths.SPECMAP_CONFIG, Config, _SPECMAP)):
        if path in changed:
            findings.loosened += [(path, each) for each in _policy_changes(before, now, path, shape, known)]
    for command in before.settings.commands:
        words = [word.removeprefix("cargo-") for word in command.run]
        read = {os.path.normpath(word.rpartition("=")[2]) for word in words}
        read.update(file for word in words[:2] for file in _READ_BY.get(word, ()))
        read.update([os.path.normpath(os.path.join(command.folder, file)) for file in read])
        gating = (path for path in changed if path in read and not path.endswith((".rs", "Cargo.toml", ".md")))
        findings.loosened += [(path, f"changed, and the command {command.name} goes by it") for path in gating]


def _settings_changes(before: ProjectRevision, now: ProjectRevision) -> Iterator[str]:
    old, new = before.settings, now.settings
    build = old.build
    if new.build.all_features:
        build = replace(build, features=())
    if is_first_adoption(before, now):
        build = replace(build, clippy_args=new.build.clippy_args)
    yield from loosened_keys(msgspec.to_builtins(build), msgspec.to_builtins(new.build), _BUILD)
    test = replace(old.test, untested=new.test.untested)
    yield from loosened_keys(msgspec.to_builtins(test), msgspec.to_builtins(new.test), {}, ("test",))
    if old.test.untested == "red" and new.test.untested != "red":
        yield "changed lines that no test ran are no longer red"
    if old.stop.ci and not new.stop.ci:
        yield "the stop hook no longer checks as `--ci` does"
    for step in new.disabled:
        if step not in _disabled(before) and not (step == "fmt" and is_first_adoption(before, now)):
            yield f"disabled step {step}"
    for was in old.configurations:
        if not any(_checks_as_much(was, old.build, each, new.build) for each in new.configurations):
            is_kept = any(each.name == was.name for each in new.configurations)
            yield f"configuration {was.name} {'checks less' if is_kept else 'was removed'}"
    for command in old.commands:
        if not any(each.does_as_much_as(command) and _runs_as_often(command, each) for each in new.commands):
            is_kept = any(each.name == command.name for each in new.commands)
            yield f"command {command.name} {'changed' if is_kept else 'was removed'}"


def _disabled(revision: ProjectRevision) -> set[str]:
    policy = revision.typed(paths.CONFORM_POLICY, Policy) or Policy()
    return {*revision.settings.disabled, *(each.step for each in policy.rust.floor_disable)}


def _checks_as_much(old: Configuration, old_base: Build, new: Configuration, new_base: Build) -> bool:
    """Another feature is no gain here: a configuration may exist to show that the code builds without it."""
    was, now = old.build(old_base), new.build(new_base)
    return (
        _THOROUGHNESS.index(new.run) >= _THOROUGHNESS.index(old.run)
        and (was.no_default_features, was.target) == (now.no_default_features, now.target)
        and (was.all_features, set(was.features)) == (now.all_features, set(now.features))
        and not _lost_targets(was.targets, now.targets)
        and set(old.packages) == set(new.packages)
        and (old.run != "build" or new.run == "build")
        and new.deny_warnings >= old.deny_warnings
        and _runs_as_often(old, new)
    )


def _runs_as_often(old: Configuration | ProjectCommand, new: Configuration | ProjectCommand) -> bool:
    """A step that has a `job` is left out where a tool is missing."""
    return new.when in (old.when, "always") and bool(old.job or not new.job)


def _lost_targets(old: Sequence[str], new: Sequence[str]) -> list[str]:
    return [each for each in old if each not in new and SINGLE_TARGETS.get(each.partition(":")[0]) not in new]


def _policy_changes(
    before: ProjectRevision, now: ProjectRevision, path: str, shape: type[Struct], known: Rules
) -> Iterator[str]:
    if now.text(path) is None:
        yield "deleted"
        return
    old, new = before.typed(path, shape), now.typed(path, shape)
    if old is None:
        # A gate that was not set up cannot have been loosened, but a new policy can disable the other steps.
        disabled = new.rust.floor_disable if isinstance(new, Policy) else ()
        yield from (f"disabled step {each.step}" for each in disabled)
    elif new is not None:
        # The entry of a crate that is gone, or has another name, has to go too.
        obsolete = tuple(f" lost {name}" for name in _crate_names(before) - _crate_names(now))
        found = loosened_keys(msgspec.to_builtins(old), msgspec.to_builtins(new), known)
        yield from (each for each in found if not each.endswith(obsolete))


def _crate_names(revision: ProjectRevision) -> set[str]:
    """A policy may name a crate by its package, its folder or its path."""
    members = revision.workspace.members
    return {name for each in members for name in (each.name, each.folder.name, revision.relative(each.folder))}

"""Changes to the configuration of cargo, clippy, rustfmt, nextest, insta and the toolchain."""

import os
import re
from collections.abc import Iterator, Sequence
from importlib import resources
from typing import Any

from rust_ai_native.adapters.cargo.config_files import config_files
from rust_ai_native.adapters.gates.loosening import rules
from rust_ai_native.adapters.gates.loosening.compiled import paired_members
from rust_ai_native.adapters.gates.loosening.results import Findings
from rust_ai_native.adapters.gates.loosening.revision import Document, ProjectRevision
from rust_ai_native.adapters.gates.loosening.rules import Rule, Rules, harmless, loosened_keys
from rust_ai_native.adapters.project import configuration
from rust_ai_native.adapters.project.configuration import MANIFEST
from rust_ai_native.adapters.project.paths import SPECMARK

_DEPENDENCIES = "dependencies|dev-dependencies|build-dependencies|dev_dependencies|build_dependencies"
_DESCRIPTIVE = (
    "name|version|authors|description|documentation|readme|homepage|repository|license|license-file|keywords|categories"
    "|include|exclude|publish|metadata|default-run|links"
)
_USUAL_LINKERS = ("cc", "gcc", "clang", "lld", "rust-lld", "mold", "rust-lld.exe")


def _raised_or_first(old: Any, new: Any) -> bool:
    return old is None or new is None or rules.later_version(old, new)


def _flags(key: str) -> Rule:
    return lambda old, new: [f"{key} {each}" for each in rules.weaker_flags(old, new)]


def _usual_linker(old: Any, new: Any) -> bool:
    return new is None or new in _USUAL_LINKERS or str(new).removeprefix("/usr/bin/") in _USUAL_LINKERS


def _accepts_no_snapshot(old: Any, new: Any) -> bool:
    return new in (None, "", "0", "false", "no", "new", "auto")


_PROFILES: Rules = {
    "profile.*.overflow-checks|debug-assertions": lambda old, new: new is True or (old is False and new is None),
    "profile.*.package.*.overflow-checks|debug-assertions": rules.turned_on,
    "profile.*.build-override.overflow-checks|debug-assertions": rules.turned_on,
    "profile.dev|test.panic|inherits|rustflags": rules.counts,
    "profile": harmless,
}
# Members, targets, features and lint levels are compared by their effects, in other modules.
_MANIFEST: Rules = {
    f"package.{_DESCRIPTIVE}|build|workspace": harmless,
    "package.autobins|autoexamples|autotests|autobenches|autolib": lambda old, new: new is not False,
    "package.edition|resolver|rust-version": _raised_or_first,
    "workspace.resolver": _raised_or_first,
    "workspace.default-members": lambda old, new: new is None or (old is not None and rules.grown(old, new)),
    "workspace.package|members|exclude|dependencies|metadata": harmless,
    "lints.*.*.check-cfg": rules.shrunk,
    "workspace.lints.*.*.check-cfg": rules.shrunk,
    "lints.*.*.priority": lambda old, new: old is None or new is None,
    "workspace.lints.*.*.priority": lambda old, new: old is None or new is None,
    "workspace.lints": harmless,
    f"{_DEPENDENCIES}|target|features|lints|badges|lib|bin|test|bench|example": harmless,
    "patch|replace": lambda old, new: new is None,
    **_PROFILES,
}
_CARGO: Rules = {
    "build.rustflags": _flags("rustflags"),
    "build.rustdocflags": _flags("rustdocflags"),
    "target.*.rustflags": _flags("rustflags"),
    "target.*.rustdocflags": _flags("rustdocflags"),
    "target.*.linker": _usual_linker,
    "build.rustc-wrapper": lambda old, new: new in (None, "sccache", "/usr/bin/sccache"),
    "build.warnings": lambda old, new: new == "deny",
    "build.jobs|target-dir|build-dir|incremental|dep-info-basedir": harmless,
    # An alias cannot hide a command that is built into cargo, but can hide these.
    "alias.clippy|fmt|nextest": lambda old, new: new is None,
    "alias|term|net|http|registry|registries|credential-alias|cargo-new|doc|install|cache|resolver": harmless,
    "future-incompat-report": harmless,
    "env.RUST_BACKTRACE|RUST_LOG": harmless,
    **_PROFILES,
}
# Outside the repository nothing has a history, so only what is known to weaken a gate counts.
_CARGO_ELSEWHERE: Rules = {
    "build.rustflags|rustdocflags": lambda old, new: _silencing_flags(new),
    "target.*.rustflags|rustdocflags": lambda old, new: _silencing_flags(new),
    "alias.clippy|fmt|nextest": rules.counts,
    "env.*.force|relative": harmless,
    "env.INSTA_UPDATE|INSTA_FORCE_PASS|INSTA_FORCE_UPDATE|INSTA_FORCE_UPDATE_SNAPSHOTS": _accepts_no_snapshot,
    **_PROFILES,
    "*": harmless,
}
_CLIPPY_DEFAULTS = {
    "too-many-arguments-threshold": 7,
    "too-many-lines-threshold": 100,
    "type-complexity-threshold": 250,
    "cognitive-complexity-threshold": 25,
    "enum-variant-size-threshold": 200,
    "large-error-threshold": 128,
}
_TOOLCHAIN: Rules = {"toolchain.channel": rules.later_version, "toolchain.components|targets|profile": harmless}
_NEXTEST: Rules = {
    "profile.*.status-level|final-status-level|failure-output|success-output|fail-fast|junit|archive": harmless,
    "profile.*.retries": lambda old, new: not new or rules.lowered(old, new),
    "profile.*.default-filter": rules.turned_off,
    "profile.*.slow-timeout.on-timeout": lambda old, new: new != "pass",
    "profile.*.slow-timeout": lambda old, new: old is None,
    "store|nextest-version": harmless,
}
_RUSTFMT: Rules = {"edition|style_edition": _raised_or_first, "ignore": rules.shrunk}
_INSTA: Rules = {
    "force_pass|force_update|update|auto_accept_unseen": _accepts_no_snapshot,
    "require_full_match": lambda old, new: old != "true",
    "output|glob_fail_fast|runner|runner_fallback|auto_review": harmless,
    "include_ignored|include_hidden|warn_undiscovered": harmless,
}
_YAML_COMMENT = re.compile(r"(?<!\S)#.*")
_YAML_SETTING = re.compile(r"(\w+)\s*:\s*([^\s:,{}]++)(?!\s*:)")
# In the order in which each tool prefers them.
_NAMES = {
    "cargo": configuration.CARGO,
    "toolchain": configuration.TOOLCHAIN,
    "clippy": configuration.CLIPPY[::-1],
    "rustfmt": configuration.RUSTFMT[::-1],
    "nextest": (configuration.NEXTEST,),
    "insta": configuration.INSTA,
}


def compare_tool_settings(
    before: ProjectRevision, now: ProjectRevision, changed: Sequence[str], findings: Findings
) -> None:
    manifests = {(MANIFEST, MANIFEST)} if before.text(MANIFEST) is not None else set()
    for old, new in paired_members(before, now).pairs:
        manifests.add((before.relative(old.manifest_path), now.relative(new.manifest_path)))
    for old_path, path in sorted(manifests):
        if path in changed or MANIFEST in changed:
            found = loosened_keys(_with_inherited(before, old_path), _with_inherited(now, path), _MANIFEST)
            findings.loosened += [(path, each) for each in found]

    included = {now.relative(path) for path in config_files(now.call.root)}
    for path in changed:
        tool = next((tool for tool, names in _NAMES.items() if configuration.is_one_of(path, names)), None)
        if tool and not _is_our_copy(now, path):
            findings.loosened += [(path, each) for each in _changes(before, now, tool, path)]
        elif path in included:
            found = loosened_keys(before.document(path), now.document(path), _CARGO)
            findings.loosened += [(path, each) for each in found]


def dropped_members(before: ProjectRevision, now: ProjectRevision) -> Iterator[str]:
    """As far as the root's manifest tells, for a revision that cargo cannot load."""
    old, new = (side.document(MANIFEST).get("workspace") for side in (before, now))
    known = {"members": rules.entries_lost("members"), "exclude": rules.entries_added("exclude has"), "*": harmless}
    return loosened_keys(old, new, known)


def weakened_elsewhere(path: str, document: Document) -> list[str]:
    """What a file outside the repository, which CI will not have, does to the gates."""
    if configuration.is_one_of(path, configuration.CLIPPY):
        return list(loosened_keys({}, document, _clippy_rules({}, document)))
    if configuration.is_one_of(path, configuration.RUSTFMT):
        return list(loosened_keys({}, document, {"disable_all_formatting|ignore": rules.turned_off, "*": harmless}))
    return list(loosened_keys({}, document, _CARGO_ELSEWHERE))


def _with_inherited(revision: ProjectRevision, path: str) -> Document:
    """A manifest with the workspace's values in place of each `key.workspace = true` of its `[package]`."""
    manifest = revision.document(path)
    shared = revision.document(MANIFEST).get("workspace", {}).get("package", {})
    own = manifest.get("package", {}).items()
    package = {key: shared.get(key) if value == {"workspace": True} else value for key, value in own}
    return {**manifest, "package": package}


def _changes(before: ProjectRevision, now: ProjectRevision, tool: str, path: str) -> Iterator[str]:
    name = next(name for name in _NAMES[tool] if configuration.is_one_of(path, (name,)))
    folder = path.removesuffix(name)
    if not folder.startswith("..") and folder and not any(file.startswith(folder) for file in now.routes):
        return
    old, new = _in_force(before, tool, folder), _in_force(now, tool, folder)
    if tool == "cargo":
        # The aliases that the project's own commands use are gates too.
        used = [command.run[1] for command in before.settings.commands if command.run[1:]]
        yield from loosened_keys(old, new, {f"alias.{'|'.join(used)}": rules.counts, **_CARGO})
        yield from _overridden_flags(old, new)
    else:
        by_tool = {"toolchain": _TOOLCHAIN, "rustfmt": _RUSTFMT, "nextest": _NEXTEST, "insta": _INSTA}
        yield from loosened_keys(old, new, _clippy_rules(old, new) if tool == "clippy" else by_tool[tool])


def _in_force(revision: ProjectRevision, tool: str, folder: str) -> Document:
    """The file that a tool obeys in a folder. Clippy and rustfmt take the nearest, and merge nothing."""
    for path in (folder + name for name in _NAMES[tool]):
        if (text := revision.text(path)) is not None:
            if tool == "insta":
                return _insta_settings(text)
            is_bare_channel = tool == "toolchain" and "[" not in text
            return {"toolchain": {"channel": text.strip()}} if is_bare_channel else revision.document(path)
    if tool in ("clippy", "rustfmt") and folder and not folder.startswith(".."):
        parent = os.path.dirname(folder.rstrip("/"))
        return _in_force(revision, tool, parent and f"{parent}/")
    return {}


def _insta_settings(text: str) -> Document:
    """Each is one word under a name that no other section has, so this needs no parser of YAML."""
    bare = _YAML_COMMENT.sub("", text).replace('"', "").replace("'", "")
    return dict(_YAML_SETTING.findall(bare))


def _clippy_rules(old: Document, new: Document) -> Rules:
    def within(default: int | None) -> Rule:
        return lambda was, now: rules.lowered(default if was is None else was, default if now is None else now)

    found: dict[str, Rule] = {"msrv": _raised_or_first}
    for key in {**old, **new}:
        if key.endswith(("-threshold", "-limit")) or key.startswith("max-"):
            found[key] = within(_CLIPPY_DEFAULTS.get(key))
        elif key.startswith("disallowed-") and key != "disallowed-names":  # That one replaces a default list.
            found[key] = rules.grown
        elif key.startswith("allow-") or key == "avoid-breaking-exported-api":
            found[key] = lambda was, now: now is False
        elif key.startswith(("allowed-", "ignore-")):
            found[key] = rules.shrunk
    return found


def _overridden_flags(old: Document, new: Document) -> list[str]:
    """Cargo passes over `build.rustflags` once a target has flags of its own."""
    general = new.get("build", {}).get("rustflags")
    old_targets = old.get("target", {})
    return [
        f"rustflags for {name} {each}"
        for name, table in new.get("target", {}).items()
        if "rustflags" in table and "rustflags" not in old_targets.get(name, {})
        for each in rules.weaker_flags(general, table["rustflags"])
        if each.startswith(("lost", "no longer"))
    ]


def _silencing_flags(flags: Any) -> list[str]:
    found = rules.weaker_flags(None, flags)
    silencing = ("allows", "--cap-lints", "overflow-checks", "debug-assertions")
    return [f"rustflags {each}" for each in found if any(word in each for word in silencing)]


def _is_our_copy(now: ProjectRevision, path: str) -> bool:
    if os.path.dirname(path) != SPECMARK:
        return False
    shipped = resources.files("rust_ai_native.adapters") / "data" / "specmark" / os.path.basename(path)
    return shipped.is_file() and shipped.read_text(encoding="utf-8") == now.text(path)

"""Deciding which ignored or outside files the shadow holds: those that the build needs, and no others.

Cargo and rustc say what they missed. A build script or a macro may miss a file without a word, so its literals and its
`rerun-if-changed` lines are held against the disk. The functions block.
"""

import os

from rust_ai_native.adapters.shadow import missing, needs
from rust_ai_native.adapters.shadow.following import Drafted, ShadowUpdater
from rust_ai_native.adapters.shadow.outcome import Outcome
from rust_ai_native.supervisor.tools.call import Call


def add_packages(call: Call, follower: ShadowUpdater, cargos_words: str) -> bool:
    """Copy the package that cargo says it missed, and say whether there was one."""
    extra = follower.state.extra
    missed = missing.missed_packages(follower.tree, cargos_words) - extra.packages
    extra.packages |= missed
    return bool(missed) and follower.copy_files(call)


def add_needed(call: Call, follower: ShadowUpdater, outcome: Outcome, drafts: Drafted) -> bool:
    """Copy what this build may have read had it been there, and say whether there was any such thing."""
    state, tree, extra = follower.state, follower.tree, follower.state.extra
    state.build_code.learn(outcome)
    for attempt in outcome.attempts:
        for path in outcome.originals_read(attempt):
            state.original_readers.setdefault(path, set()).add(attempt.unit.package)
    before, named = extra.needed, _named(follower, outcome, drafts)
    extra.named |= named
    extra.compiled |= missing.missed_by_rustc(tree, outcome.errors) - set(drafts)
    extra.after_failure |= missing.missed_by_build_code(tree, outcome.errors) - extra.needed - set(drafts)
    if extra.needed != before and follower.copy_files(call):
        return True
    if outcome.passed and not drafts:
        _drop_unneeded(call, follower, named)
    return False


def unspelled_candidates(follower: ShadowUpdater, folders: set[str]) -> set[str]:
    """What the build of some packages may need under a name that it never spells. Hidden files are likely secrets."""
    packages = tuple(f"{folder}/" for folder in folders)
    paths = {path for path in follower.on_demand - follower.state.extra.needed if path.startswith(packages)}
    visible = {path for path in paths if not os.path.basename(path).startswith(".")}
    return {path for path in visible if needs.can_be_copied(follower.tree, path) and not needs.is_too_large(path)}


def set_after_failure(call: Call, follower: ShadowUpdater, paths: set[str]) -> None:
    """Hold exactly these for the build scripts and macros, which then run again."""
    if paths != follower.state.extra.after_failure:
        follower.state.extra.after_failure = paths
        follower.copy_files(call)
        local = follower.compiler.packages.local
        follower.invalidate(scripts=local, compiled=local)


def _named(follower: ShadowUpdater, outcome: Outcome, drafts: Drafted) -> set[str]:
    extra = follower.state.extra
    spelled = needs.named_paths(follower.tree, follower.readers(drafts))
    spelled = _not_copied_anyway(follower, spelled) - extra.too_large
    extra.too_large |= set(filter(needs.is_too_large, spelled - extra.named))
    watched = _not_copied_anyway(follower, needs.watched_paths(outcome))
    return (spelled - extra.too_large) | watched


def _not_copied_anyway(follower: ShadowUpdater, paths: set[str]) -> set[str]:
    """Of a folder of the project, only the parts that are copied on demand."""
    tree, needed = follower.tree, follower.state.extra.needed
    usual = {path for path in paths if tree.holds(path) and path not in needed}
    folders = tuple(f"{path}/" for path in usual)
    parts = {path for path in follower.on_demand if f"{path}/".startswith(folders) and needs.can_be_copied(tree, path)}
    return (paths - usual) | parts


def _drop_unneeded(call: Call, follower: ShadowUpdater, named: set[str]) -> None:
    """After the saved files have passed: remove the copies that only a draft or an older version needed."""
    extra = follower.state.extra
    before, extra.named = extra.needed, named
    if extra.compiled:
        # Builds with other features count too. rustc may know a file by the name of a symlink.
        lists = "".join(unit.inputs() for unit in follower.compiler.local_units()).replace("\\ ", " ")
        linked = set(follower.tree.listing.links.values())
        extra.compiled = {path for path in extra.compiled if path in linked or os.path.basename(path) in lists}
    if extra.needed != before:
        follower.copy_files(call)

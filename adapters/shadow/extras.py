"""Deciding which ignored or outside files the shadow holds: those that the build is known to need, and no others.

Cargo and rustc say what they missed, and a build script what it watches. `cargo.macro_reads` says what macros are told
to read. Anything else must be listed in `[build] inputs`. The functions block.
"""

import os

from rust_ai_native.adapters.shadow import missing
from rust_ai_native.adapters.shadow.following import Drafted, ShadowUpdater
from rust_ai_native.adapters.shadow.outcome import Outcome
from rust_ai_native.adapters.shadow.scanning import is_too_large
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
    for attempt in outcome.attempts:
        state.originals_read.update(outcome.originals_read(attempt))
    before, named = extra.needed, _named(call, follower, outcome, drafts)
    extra.named |= named
    extra.compiled |= missing.missed_by_rustc(tree, outcome.errors) - set(drafts)
    extra.after_failure |= missing.missed_by_macros(tree, outcome.errors) - extra.needed - set(drafts)
    if extra.needed != before and follower.copy_files(call):
        return True
    if outcome.passed and not drafts:
        _drop_unneeded(call, follower, named)
    return False


def _named(call: Call, follower: ShadowUpdater, outcome: Outcome, drafts: Drafted) -> set[str]:
    extra, macros = follower.state.extra, follower.macro_reads(call, drafts)
    spelled = _not_copied_anyway(follower, macros.named - macros.absolute) - extra.too_large
    extra.too_large |= {path for path in spelled - extra.named if is_too_large([path])}
    watched = {path for inputs in outcome.declared.values() for path in inputs.watched}
    watched |= missing.watched_by_failed_scripts(outcome.errors)
    # A script watches a whole package in order to run after any change, and not because it reads all of it.
    watched -= follower.ownership.packages.keys()
    return (spelled - extra.too_large) | _not_copied_anyway(follower, watched)


def _not_copied_anyway(follower: ShadowUpdater, paths: set[str]) -> set[str]:
    """Of a folder of the project, only the parts that are copied on demand."""
    tree, needed = follower.tree, follower.state.extra.needed
    paths = set(filter(tree.can_copy, paths))
    usual = {path for path in paths if tree.holds(path) and path not in needed}
    folders = tuple(f"{path}/" for path in usual)
    parts = {path for path in follower.on_demand if f"{path}/".startswith(folders) and tree.can_copy(path)}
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

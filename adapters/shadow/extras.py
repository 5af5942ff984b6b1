"""Deciding which ignored or outside files the shadow holds: those that the build is known to need, and no others.

Cargo and rustc say what they missed, and a build script what it watches. `cargo.macro_reads` says what macros are told
to read. A build script or a macro that fails all the same is lent the rest of the checkout for one build, and only what
it then reads stays. The functions block.
"""

import os
from contextlib import suppress
from pathlib import Path

from rust_ai_native.adapters.cargo.inputs import all_inputs
from rust_ai_native.adapters.project.checkouts import top_of
from rust_ai_native.adapters.project.tree import contents_of
from rust_ai_native.adapters.project.walk import files_at
from rust_ai_native.adapters.shadow import missing
from rust_ai_native.adapters.shadow.following import Drafted, ShadowUpdater
from rust_ai_native.adapters.shadow.outcome import Outcome
from rust_ai_native.adapters.shadow.scanning import is_too_large
from rust_ai_native.supervisor.errors import Refusal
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


def lend_the_rest(call: Call, follower: ShadowUpdater) -> None:
    """Copy what git ignores, the checkout around the workspace, and what the user's own builds of scripts watch."""
    tree, extra = follower.tree, follower.state.extra
    rest = {path for path in follower.on_demand | all_inputs(follower.workspace).watched if not tree.holds(path)}
    rest = {path for path in rest if tree.can_copy(path) and not is_too_large([path])}
    if (top := top_of(Path(tree.workspace))) and str(top) != tree.workspace:
        around = {path for path in contents_of(call, [str(top)]).files if not tree.holds(path)}
        rest |= set() if is_too_large(around) else around
    extra.lent = rest - extra.needed
    if extra.lent:
        with suppress(Refusal):  # Together they can be more than the shadow may hold.
            follower.copy_files(call)
            return
        extra.lent = set()


def take_back_lent(call: Call, follower: ShadowUpdater, *, keeps_what_was_read: bool) -> None:
    """Where a file system notes no reads, nothing stays, and the files are lent again at the next failure."""
    extra = follower.state.extra
    if keeps_what_was_read:
        for path in extra.lent:
            if any(map(_was_read, files_at(follower.tree.mirror(os.path.realpath(path))))):
                extra.after_failure.add(path)
    extra.lent = set()
    follower.copy_files(call)
    follower.invalidate_all()


def _was_read(copy: str) -> bool:
    status = os.lstat(copy)
    return status.st_atime_ns > status.st_mtime_ns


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

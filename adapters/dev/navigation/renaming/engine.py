"""`rename` and `rename_preview`: the same checks, and then the files or their diff."""

from functools import partial
from itertools import groupby
from typing import Any

from msgspec import Struct

from rust_ai_native.adapters.cargo.selection import select_workspace
from rust_ai_native.adapters.dev.navigation.arguments import RenameArgs
from rust_ai_native.adapters.dev.navigation.navigator import Navigator, use_at
from rust_ai_native.adapters.dev.navigation.renaming import leftovers
from rust_ai_native.adapters.dev.navigation.renaming.compiling import CompiledRename, compile_rename
from rust_ai_native.adapters.dev.navigation.renaming.edits import Spot
from rust_ai_native.adapters.dev.navigation.renaming.exposure import refuse_if_exposed
from rust_ai_native.adapters.dev.navigation.renaming.files import ChangedFile, changed_baselines, changed_files
from rust_ai_native.adapters.dev.navigation.renaming.meaning import (
    Resolutions,
    refuse_unseen_shadowing,
    require_same_meaning,
    show_edited,
)
from rust_ai_native.adapters.dev.navigation.renaming.patches import patch
from rust_ai_native.adapters.dev.navigation.renaming.plan import RenamePlan
from rust_ai_native.adapters.dev.navigation.renaming.planning import plan_rename
from rust_ai_native.adapters.dev.navigation.renaming.writing import RenameWriter
from rust_ai_native.adapters.dev.navigation.results import FileUses, Renamed, RenamePreview
from rust_ai_native.adapters.dev.navigation.symbols import NamedItem, consult_item
from rust_ai_native.adapters.oracle.subject import health_warning
from rust_ai_native.adapters.project.guarded import writing_lock
from rust_ai_native.supervisor.tools.call import Call


class _CheckedRename(Struct, frozen=True):
    plan: RenamePlan
    compiled: CompiledRename
    files: list[ChangedFile]
    in_text: list[str]
    not_checked: list[str]


async def preview(call: Call, args: RenameArgs) -> RenamePreview:
    checked = await _checked(call, args)
    diff = patch(call.root, [(file.old_path, file.new_path, file.texts) for file in checked.files])
    return RenamePreview(diff=diff, **_fields(checked, "would rename"))


async def apply(call: Call, args: RenameArgs) -> Renamed:
    async with writing_lock(call):
        writer = await call.in_thread(RenameWriter, call)
        checked = await _checked(call, args)
        await writer.write(checked.files)
    name = checked.plan.file
    moved = [file for file in checked.files if file.new_path != file.old_path]
    return Renamed(
        files=[name(file.new_path) for file in checked.files],
        moved=[f"{name(file.old_path)} -> {name(file.new_path)}" for file in moved],
        **_fields(checked, "renamed"),
    )


async def _checked(call: Call, args: RenameArgs) -> _CheckedRename:
    plan = await consult_item(call, args, partial(_analysed, args))
    compiled = await compile_rename(call, plan)
    _require_inside(plan)
    files = await call.in_thread(changed_files, plan, compiled.texts)
    baselines = await call.in_thread(changed_baselines, call, plan)
    rewritten = tuple(f"{plan.file(each.old_path)}:" for each in baselines)
    mentions = await call.in_thread(leftovers.mentions_in_text, call, plan)
    files, in_text = files + baselines, [each for each in mentions if not each.startswith(rewritten)]
    return _CheckedRename(plan, compiled, files, in_text, await call.in_thread(list, leftovers.not_checked(plan)))


async def _analysed(args: RenameArgs, navigator: Navigator, item: NamedItem) -> RenamePlan:
    call = navigator.call
    plan = await plan_rename(navigator, item, args.new_name)
    _require_inside(plan)
    plan.analyzer_warning = health_warning(navigator.analyzer)
    plan.inactive = await call.in_thread(leftovers.inactive_spots, call, await select_workspace(call), plan)
    before = Resolutions(navigator, plan, is_edited=False)
    await before.resolve()
    after = Resolutions(await show_edited(navigator, plan), plan, is_edited=True)
    await after.resolve()
    require_same_meaning(plan, before, after)
    if not args.force:
        refuse_unseen_shadowing(plan)
        refuse_if_exposed(plan)
    return plan


def _require_inside(plan: RenamePlan) -> None:
    for path in plan.rewrite.files:
        if not (path.parent.resolve() / path.name).is_relative_to(plan.root):
            raise plan.refusal(f"it would change {path}, outside the root; name a folder that holds both as `root`")


def _fields(checked: _CheckedRename, verb: str) -> dict[str, Any]:
    plan, warnings = checked.plan, checked.compiled.warnings
    unresolved = [spot for spot in plan.unresolved if not plan.rewrite.touches(spot)]
    not_compiled = leftovers.not_compiled(plan, checked.compiled.unread)
    parts = [f"{verb} {plan.definition} to `{plan.new_name}` in {len(checked.files)} file(s)"]
    parts.append("it compiles, but some edits are in code that was not compiled" if not_compiled else "it compiles")
    if unresolved:
        parts.append(f"{len(unresolved)} mention(s) that cannot be resolved are left, so check them")
    if checked.in_text:
        parts.append(f"the old name is left in {len(checked.in_text)} file(s) as text")
    if checked.not_checked:
        parts.append(f"{len(checked.not_checked)} possible change(s) of behaviour were not checked")
    if warnings:
        parts.append(f"{len(warnings)} new warning(s)")
    if plan.analyzer_warning:
        parts.append(f"perhaps incomplete: {plan.analyzer_warning}")
    return {
        "status": "green",
        "verdict": "; ".join(parts),
        "by_name": _by_file(plan, plan.by_name),
        "unresolved": _by_file(plan, unresolved),
        "in_text": checked.in_text,
        "not_compiled": not_compiled,
        "not_checked": checked.not_checked,
        "warnings": warnings,
        **({"degraded": True} if plan.analyzer_warning else {}),
    }


def _by_file(plan: RenamePlan, spots: list[Spot]) -> list[FileUses]:
    files = []
    for path, in_file in groupby(sorted(spots), key=lambda spot: spot.path):
        lines = plan.rewrite.saved[path].split("\n")
        points = map(plan.point, in_file)
        files.append(FileUses(plan.file(path), [use_at(line, at, lines[line - 1]) for line, at in points]))
    return files

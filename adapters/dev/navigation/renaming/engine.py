"""`rename` and `rename_preview`: the same checks, and then the files or their diff."""

from functools import partial
from itertools import groupby
from typing import Any

from msgspec import Struct

from rust_ai_native.adapters.dev.navigation.arguments import RenameArgs
from rust_ai_native.adapters.dev.navigation.navigator import Navigator, use_at
from rust_ai_native.adapters.dev.navigation.renaming import exposure
from rust_ai_native.adapters.dev.navigation.renaming.compiling import CompilerReport, compile_formatted, compile_rename
from rust_ai_native.adapters.dev.navigation.renaming.edits import Spot
from rust_ai_native.adapters.dev.navigation.renaming.files import ChangedFile, changed_files, formatted_texts
from rust_ai_native.adapters.dev.navigation.renaming.meaning import Resolutions, require_same_meaning, show_edited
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
    report: CompilerReport
    files: list[ChangedFile]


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
    report = await compile_rename(call, plan)
    _require_inside(plan)
    texts = await formatted_texts(call, plan)
    if any(text != plan.rewrite.edited(path).text for path, text in texts.items()):
        await compile_formatted(call, plan, texts)
    return _CheckedRename(plan, report, await call.in_thread(changed_files, plan, texts))


async def _analysed(args: RenameArgs, navigator: Navigator, item: NamedItem) -> RenamePlan:
    call = navigator.call
    plan = await plan_rename(navigator, item, args.new_name)
    _require_inside(plan)
    plan.analyzer_warning = health_warning(navigator.analyzer)
    macros = {} if args.force else await call.in_thread(exposure.macros_given_the_name, plan)
    before = Resolutions(navigator, plan, is_edited=False)
    await before.resolve()
    strings_before = await exposure.expanded_strings(navigator, before, macros)
    navigator = await show_edited(navigator, plan)
    after = Resolutions(navigator, plan, is_edited=True)
    await after.resolve()
    require_same_meaning(plan, before, after)
    if not args.force:
        strings_after = await exposure.expanded_strings(navigator, after, macros)
        reason = exposure.changed_string(plan, macros, strings_before, strings_after)
        if reason := reason or await call.in_thread(exposure.shown_elsewhere, call, plan):
            raise plan.refusal(f"{reason}; if you mean to change that too, pass `force`")
    return plan


def _require_inside(plan: RenamePlan) -> None:
    for path in plan.rewrite.files:
        if not (path.parent.resolve() / path.name).is_relative_to(plan.root):
            raise plan.refusal(f"it would change {path}, outside the root; name a folder that holds both as `root`")


def _fields(checked: _CheckedRename, verb: str) -> dict[str, Any]:
    plan, report = checked.plan, checked.report
    parts = [f"{verb} {plan.definition} to `{plan.new_name}` in {len(checked.files)} file(s)"]
    parts.append("some of it is not compiled here" if report.not_compiled else "it compiles")
    if plan.unresolved:
        parts.append(f"{len(plan.unresolved)} mention(s) that cannot be resolved are left, so check them")
    if report.warnings:
        parts.append(f"{len(report.warnings)} new warning(s)")
    if plan.analyzer_warning:
        parts.append(f"perhaps incomplete: {plan.analyzer_warning}")
    return {
        "status": "green",
        "verdict": "; ".join(parts),
        "by_name": _by_file(plan, plan.by_name),
        "unresolved": _by_file(plan, plan.unresolved),
        "not_compiled": report.not_compiled,
        "warnings": report.warnings,
        **({"degraded": True} if plan.analyzer_warning else {}),
    }


def _by_file(plan: RenamePlan, spots: list[Spot]) -> list[FileUses]:
    files = []
    for path, in_file in groupby(sorted(spots), key=lambda spot: spot.path):
        lines = plan.rewrite.saved[path].split("\n")
        points = map(plan.point, in_file)
        files.append(FileUses(plan.file(path), [use_at(line, at, lines[line - 1]) for line, at in points]))
    return files

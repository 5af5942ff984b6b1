"""The floor's `loosening` step."""

from collections import defaultdict
from contextlib import suppress
from functools import partial
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from rust_ai_native.adapters.cargo.build import Unloadable
from rust_ai_native.adapters.cargo.features import Unresolvable, enabled_features, features_or_none
from rust_ai_native.adapters.cargo.metadata import Workspace, load_workspace
from rust_ai_native.adapters.gates.loosening import listing
from rust_ai_native.adapters.gates.loosening.allowances import Loosening, is_allowed
from rust_ai_native.adapters.gates.loosening.comparison import compare
from rust_ai_native.adapters.gates.loosening.edits import Edits, read_edits
from rust_ai_native.adapters.gates.loosening.generated import needs_build
from rust_ai_native.adapters.gates.loosening.mirror import workspace_before
from rust_ai_native.adapters.gates.loosening.results import Findings, LooseningOutcome
from rust_ai_native.adapters.gates.loosening.revision import ProjectRevision, parse_document
from rust_ai_native.adapters.gates.loosening.tool_settings import dropped_members, weakened_elsewhere
from rust_ai_native.adapters.project.configuration import MANIFEST
from rust_ai_native.supervisor import NAME
from rust_ai_native.supervisor.quantities import some_of
from rust_ai_native.supervisor.text import saved_text
from rust_ai_native.supervisor.tools.call import Call


class SinceRevision(Struct, frozen=True):
    loosenings: list[Loosening]
    to_review: list[str]
    unchecked: str | None
    explained: list[str]


async def check_loosening(call: Call, base: str | None, *, may_build: bool = False) -> LooseningOutcome:
    """A caller that gates on the answer sets `may_build`."""
    return _outcome(call, await find_loosenings(call, base, may_build=may_build), base)


async def judge_edits(call: Call, workspace: Workspace, edits: Edits) -> LooseningOutcome:
    """For an earlier side that is no commit."""
    return replace(_outcome(call, await _loosenings_in(call, workspace, edits, None, True), None), remarks=[])


def _outcome(call: Call, found: SinceRevision, base: str | None) -> LooseningOutcome:
    allowed = [each.line for each in found.loosenings if is_allowed(call.root, each)]
    failed = [each.line for each in found.loosenings if each.line not in allowed]
    note = f"{len(failed) or 'no'} loosening(s) since {base or 'HEAD'}"
    command = f"{NAME} allow-loosening{f' --base {base}' if base else ''}"
    advice = f"undo each loosening and fix the cause; if one is meant, ask the user to run `{command}` in a terminal"
    return LooseningOutcome(
        "red" if failed else "green",
        note + (f", besides {len(allowed)} allowed" if allowed else ""),
        failed,
        remarks=[advice] if failed else [],
        to_review=found.to_review,
        allowed=allowed,
        unchecked=found.unchecked,
        explained=found.explained,
    )


async def find_loosenings(call: Call, base: str | None, *, may_build: bool) -> SinceRevision:
    workspace = await load_workspace(call)
    return await _loosenings_in(call, workspace, await read_edits(call, workspace, base), base, may_build)


async def _loosenings_in(
    call: Call, workspace: Workspace, edits: Edits, base: str | None, may_build: bool
) -> SinceRevision:
    findings, unchecked = Findings(), None
    if edits.before:
        findings, unchecked = await _compare_sides(call, workspace, edits, base, may_build)
    for path in edits.elsewhere:
        document = parse_document(path, saved_text(Path(path)))
        findings.loosened += [(path, each) for each in weakened_elsewhere(path, document)]

    entries = dict.fromkeys([*findings.loosened, *findings.doubtful])
    loosenings = [Loosening(f"{file}: {what}", edits.before.get(file) or b"") for file, what in entries]
    explained = [f"{file}: {what}" for file, what in findings.explained]
    return SinceRevision(loosenings, _review_lines(findings), unchecked, explained)


async def _compare_sides(
    call: Call, workspace: Workspace, edits: Edits, base: str | None, may_build: bool
) -> tuple[Findings, str | None]:
    """Also gives what could not be compared."""
    changed = list(edits.before)
    with suppress(Unresolvable):
        async with workspace_before(call, workspace, edits) as (earlier, copy):
            before = ProjectRevision(call, earlier, changed, edits.texts, partial(enabled_features, call, copy=copy))
            now = ProjectRevision(call, workspace, changed, {}, partial(enabled_features, call))
            findings = await call.in_thread(compare, before, now, changed)
            if not (may_build and earlier.members):
                return findings, None
            return findings, await _settle_by_building(call, before, now, edits, findings)
    before = ProjectRevision(call, workspace, changed, edits.texts, partial(features_or_none, call))
    now = ProjectRevision(call, workspace, changed, {}, partial(features_or_none, call))
    findings = await call.in_thread(compare, before, now, changed)
    findings.loosened += [(MANIFEST, each) for each in dropped_members(before, now)]
    return findings, f"lost targets and features, since cargo cannot load the workspace of {base or 'HEAD'} or of today"


async def _settle_by_building(
    call: Call, before: ProjectRevision, now: ProjectRevision, edits: Edits, findings: Findings
) -> str | None:
    """Gives what could not be compared. The doubtful findings then stand."""
    if not findings.doubtful and not await call.in_thread(needs_build, before, now, list(edits.before)):
        return None
    side = "the project"
    try:
        new = await listing.list_now(call, now)
        side = "the base revision"
        old = await listing.list_before(call, before, now, edits)
    except (listing.DoesNotBuild, Unloadable) as error:
        return f"tests that macros or build scripts make, since {side} does not build: {str(error).splitlines()[0]}"
    findings.doubtful.clear()
    await call.in_thread(listing.compare_listings, old, new, now, findings)
    return None


def _review_lines(findings: Findings) -> list[str]:
    by_file = defaultdict(list)
    for verb, entries in (("new", findings.unfinished), ("changed", findings.to_review)):
        for file, what in dict.fromkeys(entries):
            by_file[file, verb].append(what)
    return [f"{file}: {verb} {some_of(names)}" for (file, verb), names in by_file.items()]

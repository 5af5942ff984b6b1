"""Writing the index, checking it, and the ratchet alone. All three block, so call them from a tool's thread."""

from collections import Counter
from collections.abc import Callable
from operator import attrgetter
from pathlib import Path
from typing import TypeVar

from rust_ai_native.adapters.project.paths import SPECMAP_CONFIG, SPECMAP_INDEX
from rust_ai_native.adapters.source.layout import relative
from rust_ai_native.adapters.specmap import ratchet
from rust_ai_native.adapters.specmap.bad_tags import find_bad_tags
from rust_ai_native.adapters.specmap.committed import CommittedIndex, encoded
from rust_ai_native.adapters.specmap.config import DEFAULTS
from rust_ai_native.adapters.specmap.drift import drift
from rust_ai_native.adapters.specmap.index import Index, ScanMessage
from rust_ai_native.adapters.specmap.messages import UNREAD, for_display
from rust_ai_native.adapters.specmap.results import Counts, Ratchet, SpecmapReport
from rust_ai_native.adapters.specmap.scan import Scan, scan
from rust_ai_native.supervisor.errors import Refusal
from rust_ai_native.supervisor.files import write_if_unchanged
from rust_ai_native.supervisor.quantities import some_of
from rust_ai_native.supervisor.tools.call import Call

T = TypeVar("T")

_WRITE = "run `rust-ai-native specmap` (specmap_write) and commit it"
_LISTED_BY_CHECK = 5


def check(call: Call, base: str | None = None) -> SpecmapReport:
    """A bad tag is a fault unless it was so at `HEAD`, or at `base`."""
    committed = CommittedIndex(call)
    found = scan(call, committed)
    is_current = committed.equals(found.index)
    if not is_current and (name := _other_root_name(found, committed.index)) is not None:
        found = scan(call, committed, root_crate=name)
        message = f"it calls the root crate `{name}`, which is accepted; the next write uses the package's name"
        found.messages.note("root-crate-name", SPECMAP_INDEX, 0, message)
        is_current = committed.equals(found.index)

    report = _report(call, found, with_ratchet=is_current)
    faults = _scan_faults(found)
    if committed.content is None:
        faults.append(f"{SPECMAP_INDEX} is missing; {_WRITE}")
    elif not is_current and committed.index is None:
        faults.append(f"{SPECMAP_INDEX} is not a valid index (a merge conflict?); {_WRITE}")
    elif not is_current and committed.index and not found.messages.unread:
        report.drift = drift(committed.index, found) or ["only the file's layout differs"]
        faults.append(f"{SPECMAP_INDEX} is out of date; {_WRITE}")
    if found.suspects:
        faults.append(f"{len(found.suspects)} suspect edge(s); review each against its unit, then raise its pin")
    faults += _bad_tag_faults(call, found, base, report)
    _shorten(report)
    return _with_verdict(report, "specmap --check", faults + _orphan_faults(report), "clean")


def write(call: Call) -> SpecmapReport:
    """Orphans and suspects are listed, and fail only a check: the index must be able to record them."""
    committed = CommittedIndex(call)
    found = scan(call, committed)
    report = _report(call, found, with_ratchet=True)
    faults = _scan_faults(found)
    if committed.index and (loss := _reason_not_to_write(call.root, found, committed.index)):
        return _with_verdict(report, "specmap", [f"{SPECMAP_INDEX} was left as it is: {loss}", *faults], "")
    report.notes[:0] = found.messages.invalid_tags
    content = encoded(committed.reworded(found.index))
    if content != committed.content:
        report.drift = drift(committed.index, found) if committed.index else []
        call.checkpoint()
        write_if_unchanged(committed.path, committed.content, content)
    wrote = f"wrote {SPECMAP_INDEX}"
    if faults:
        faults.insert(0, wrote)
    return _with_verdict(report, "specmap", faults, wrote)


def gate(call: Call, base: str | None = None) -> SpecmapReport:
    found = _scan_for_ratchet(call)
    report = _report(call, found, with_ratchet=True)
    faults = _scan_faults(found) + _bad_tag_faults(call, found, base, report) + _orphan_faults(report)
    return _with_verdict(
        report, "specmap --gate", faults, f"no blocking orphan; {SPECMAP_INDEX} and suspects were not judged"
    )


def blocking_orphans(call: Call) -> list[str]:
    """The symbols that fail the ratchet today, each once."""
    orphans = ratchet.orphans(call, _scan_for_ratchet(call))
    return list(dict.fromkeys(orphan.symbol for orphan in orphans if orphan.debt is None))


def paid_off_dispositions(call: Call) -> set[str]:
    """The symbols under `dispositioned` that are orphans no more."""
    found = _scan_for_ratchet(call)
    ratchet.orphans(call, found)
    return found.messages.unused_dispositions


def _scan_for_ratchet(call: Call) -> Scan:
    found = scan(call, CommittedIndex(call))
    if found.config is DEFAULTS:
        raise Refusal(f"there is no {SPECMAP_CONFIG}, so there is no ratchet to run; run `rust-ai-native init`")
    return found


def _report(call: Call, found: Scan, *, with_ratchet: bool) -> SpecmapReport:
    index, messages = found.index, found.messages
    counts = Counts(
        len(index.spec_units), len(index.code_items), len(index.edges), len(found.suspects), len(index.warnings)
    )
    report = SpecmapReport(status="green", verdict="", counts=counts, suspects=found.suspects)
    if with_ratchet and found.config is not DEFAULTS:
        for orphan in ratchet.orphans(call, found):
            if orphan.debt is None:
                report.orphans.append(orphan)
            else:
                report.dispositioned.append(orphan)
        report.ratchet = Ratchet(len(report.orphans), len(report.dispositioned), len(found.config.exempt))
    if not index.edges and found.code.sources:
        message = "no code is tagged, so no tag can be suspect; tag an item"
        messages.note("no-edges", SPECMAP_CONFIG, 0, message)
    if messages.stored_only:
        message = (
            f"{len(messages.stored_only)} stored pin-into-unmarked-unit warning(s) are not listed: "
            "their units' kind lines follow a fact marker, and those pins were checked"
        )
        messages.note("unstored-revisions", SPECMAP_INDEX, 0, message)
    report.not_checked = list(messages.not_checked)
    report.unread = list(messages.unread.values())
    report.warnings = _rarest_first([for_display(each) for each in index.warnings if each not in messages.stored_only])
    report.notes = _rarest_first(messages.notes)
    return report


def _with_verdict(report: SpecmapReport, command: str, faults: list[str], otherwise: str) -> SpecmapReport:
    report.status = "red" if faults else "green"
    report.summary = ". ".join(faults) or otherwise
    report.verdict = f"{command}: {report.summary} ({report.counts})."
    if gaps := sum(note.code == "parser-gap" for note in report.notes) + report.unlisted.get("parser-gap", 0):
        report.verdict += f" {gaps} file(s) were parsed only in part."
    return report


def _scan_faults(found: Scan) -> list[str]:
    if unread := list(found.messages.unread):
        return [f"could not read {some_of(unread, 1)}; fix what is listed as unread"]
    if not found.code.files and not found.specs.files:
        return [f"found no Rust file, schema or spec document; name their folders in {SPECMAP_CONFIG}"]
    return []


def _bad_tag_faults(call: Call, found: Scan, base: str | None, report: SpecmapReport) -> list[str]:
    bad = find_bad_tags(call, found, base)
    report.bad_tags = bad.new
    report.notes[:0] = bad.old_comments
    report.not_checked += bad.not_checked
    listed = {(each.file, each.line) for each in bad.new}
    report.warnings = [
        each for each in report.warnings if each.code != "dangling-edge" or (each.file, each.line) not in listed
    ]
    return [f"{len(bad.new)} new tag(s) name no unit or are not valid"] if bad.new else []


def _orphan_faults(report: SpecmapReport) -> list[str]:
    return [f"{len(report.orphans)} blocking orphan(s)"] if report.orphans else []


def _reason_not_to_write(root: Path, found: Scan, old: Index) -> str | None:
    """`None` unless it would drop entries that nobody removed."""
    new = found.index
    indexed = {item.file for item in old.code_items} | {unit.file for unit in old.spec_units}
    for warning in new.warnings:
        if warning.code in UNREAD and warning.file in indexed:
            return f"it would lose the entries of {warning.file}, which cannot be read; fix that file"
    if old.spec_units and not found.specs.files and found.config.spec_roots:
        fix = "correct them, or delete it"
        return f"it would lose all its units, as the `spec_roots` of {SPECMAP_CONFIG} hold none; {fix}"
    for start in (*found.config.spec_roots, *found.config.schema_roots):
        if not (root / start).exists() and any(file.startswith(f"{relative(root, start)}/") for file in indexed):
            return f"it would lose the entries of `{start}`, which is gone; restore it, or drop it from the policy"
    if indexed and not found.code.files and not found.specs.files:
        return "it would lose everything; delete it if that is right"
    return None


def _other_root_name(found: Scan, old: Index | None) -> str | None:
    """What the committed index calls a crate at the root, if not by its package's name.

    The reference wrote the folder's name, or none. Any is accepted, as this may be a clone under another name.
    """
    ours = {source.path: source.crate.name for source in found.code.sources if not source.crate.prefix}
    item = next((item for item in old.code_items if item.file in ours), None) if old else None
    return item.crate_name if item and item.crate_name != ours[item.file] else None


def _rarest_first(messages: list[ScanMessage]) -> list[ScanMessage]:
    """A report that is cut short should lose the hundredth of one kind, not the only one of another."""
    counts = Counter(each.code for each in messages)
    return sorted(messages, key=lambda each: (counts[each.code], each.code))


def _shorten(report: SpecmapReport) -> None:
    """A check runs after every edit, so it gives only the first few of each kind of advice."""
    unlisted: Counter[str] = Counter()

    def first_few(entries: list[T], kind: Callable[[T], str]) -> list[T]:
        seen: Counter[str] = Counter()
        kept = []
        for entry in entries:
            seen[kind(entry)] += 1
            if seen[kind(entry)] <= _LISTED_BY_CHECK:
                kept.append(entry)
            else:
                unlisted[kind(entry)] += 1
        return kept

    report.warnings = first_few(report.warnings, attrgetter("code"))
    report.notes = first_few(report.notes, attrgetter("code"))
    report.dispositioned = first_few(report.dispositioned, lambda orphan: "dispositioned")
    report.unlisted = dict(unlisted)

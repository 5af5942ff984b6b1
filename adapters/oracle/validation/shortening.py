"""Keeping an answer short for a model, which pays for every byte. No error or new finding is left out."""

import msgspec
from msgspec.structs import replace

from rust_ai_native.adapters.oracle.diagnostic import ReportedDiagnostic
from rust_ai_native.adapters.oracle.validation.results import Validation

GREEN_BYTES = 600
RED_BYTES = 800
"""Besides the errors and new findings."""
_MESSAGE_CHARACTERS = 60
_MANY_ERRORS_BYTES = 10_000
_DETAILED_ERRORS = 10
_SHORTEST_LINE = 70
_GAP = " … "


def shortened(whole: Validation, reserved: int) -> Validation:
    """Less the facts, the accepted findings, and the warnings and old errors for which there is no room.

    `reserved` bytes are kept free for what the server adds. The verdict counts all warnings and old errors.
    """
    errors = [each for each in whole.diagnostics if each.category == "error"]
    if len(errors) > _DETAILED_ERRORS and _size(errors) > _MANY_ERRORS_BYTES:
        # The place of every error is worth more than the notes of some, which is all that a report has room for.
        errors[_DETAILED_ERRORS:] = map(_without_notes, errors[_DETAILED_ERRORS:])
        whole = replace(whole, verdict=f"{whole.verdict}; only the first {_DETAILED_ERRORS} errors have their notes")
    new = [each for each in whole.conform_findings if not each.baselined]
    bare = replace(whole, diagnostics=[], conform_findings=[], preexisting=[], facts=None)
    room = (GREEN_BYTES if whole.status == "green" else RED_BYTES) - reserved - _size(bare)
    # The first old error is what keeps the rest from being checked, so it is always shown.
    preexisting = _fitting(whole.preexisting, room) or [_brief(each) for each in whole.preexisting[:1]]
    warnings = [each for each in whole.diagnostics if each.category != "error"]
    room -= _size(preexisting)
    not_checked = _trimmed(whole.not_checked, -room) if whole.status == "green" else whole.not_checked
    diagnostics = errors + _fitting(warnings, room)
    return replace(
        bare, diagnostics=diagnostics, conform_findings=new, not_checked=not_checked, preexisting=preexisting
    )


def _trimmed(lines: list[str], excess: int) -> list[str]:
    """Less `excess` bytes. A line starts with its subject and ends with a remedy, so its middle goes first."""
    room, kept = _size(lines) - excess, list(lines)
    for index in reversed(range(len(lines))):
        length = max(len(lines[index]) - (_size(kept) - room) - len(_GAP.encode()), _SHORTEST_LINE)
        if _size(kept) > room and length + len(_GAP) < len(lines[index]):
            start, end = lines[index][: length // 2], lines[index][-(length // 2) :]
            kept[index] = f"{start.rpartition(' ')[0]}{_GAP}{end.partition(' ')[2]}"
    shown = kept
    while _size(shown) > room and len(kept) > 1:
        kept = kept[:-1]
        shown = [*kept, f"{len(lines) - len(kept)} more with `facts`"]
    return shown


def _fitting(diagnostics: list[ReportedDiagnostic], room: int) -> list[ReportedDiagnostic]:
    """All of them whole; or else the first few, without their notes and suggestions."""
    if _size(diagnostics) <= room:
        return diagnostics
    kept = []
    for each in map(_brief, diagnostics):
        room -= _size(each) + 1
        if room < 0:
            break
        kept.append(each)
    return kept


def _without_notes(whole: ReportedDiagnostic) -> ReportedDiagnostic:
    return replace(whole, end_line=None, end_character=None, suggestion=None, notes=None)


def _brief(whole: ReportedDiagnostic) -> ReportedDiagnostic:
    message = whole.message if len(whole.message) <= _MESSAGE_CHARACTERS else f"{whole.message[:_MESSAGE_CHARACTERS]}…"
    return ReportedDiagnostic(whole.code, whole.category, message, whole.line, whole.character, whole.file)


def _size(value: object) -> int:
    return len(msgspec.json.encode(value))

"""Notes for the reader of a check, on what the baseline's fingerprints alone would not explain."""

from collections import Counter
from collections.abc import Collection, Iterator

from rust_ai_native.adapters.conform.acceptance import Acceptance
from rust_ai_native.adapters.conform.baseline import kind_of
from rust_ai_native.adapters.conform.findings import Finding
from rust_ai_native.supervisor import NAME

_FREEZE = f"`{NAME} conform freeze`"
_ON_TAGS = (
    "a tag's URI names a heading of the spec; if the project has no spec, any URI of that form will do. "
    "Code in a macro call outside any function must first move into one. "
    f"After adding a tag, run `{NAME} tidy`"
)


def notes_on(accepted: Acceptance, stale: list[str]) -> Iterator[str]:
    if any("spec://" in each.hit.fix for each in accepted.new):
        yield _ON_TAGS
    stale_kinds = Counter(map(kind_of, stale))
    if rekeyed := (stale_kinds & Counter(kind_of(each.fingerprint) for each in accepted.new)).total():
        yield (
            f"{rekeyed} of the new finding(s) are frozen under another module path; "
            f"one {_FREEZE} renames them, if that code has only moved"
        )
    if any(each.startswith("lint-suppression-needs-reason|") and "|file:" in each for each in stale):
        yield f"suppressions are now keyed by their path from the root; one {_FREEZE} renames the `file:` entries"
    for sites in accepted.in_doubt:
        name, lines = sites[0].fingerprint.rpartition("#")[0], ", ".join(f"{each.file}:{each.line}" for each in sites)
        yield f"`{name}` is numbered by position, so what is new may be any of its sites: {lines}"
    if accepted.moved:
        yield f"{accepted.moved} baseline entry(ies) followed a file that was moved; `{NAME} tidy` records that"
    if stale:
        yield f"{len(stale)} baseline entry(ies) no longer occur; `{NAME} conform freeze --prune-only` removes them"


def frozen_counts(findings: list[Finding], frozen: Collection[str]) -> Iterator[str]:
    covered = [each for each in findings if each.fingerprint in frozen]
    repeats = Counter(each.fingerprint for each in covered if each.rule in ("R-001", "R-002"))
    yield from (f"{fingerprint}: now {count} site(s)" for fingerprint, count in repeats.items())
    yield from (f"{each.fingerprint}: now {each.hit.problem}" for each in covered if each.rule == "file-length")

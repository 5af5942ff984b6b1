"""Notes for the reader of a check, on what the baseline's fingerprints alone would not explain."""

from collections import Counter
from collections.abc import Collection, Iterator

from rust_ai_native.adapters.conform.findings import Finding
from rust_ai_native.supervisor import NAME

_FREEZE = f"`{NAME} conform freeze`"


def notes_on(findings: list[Finding], new: list[Finding], frozen: Collection[str], stale: list[str]) -> Iterator[str]:
    stale_names = {_without_module(fingerprint) for fingerprint in stale}
    if rekeyed := sum(_without_module(each.fingerprint) in stale_names for each in new if "::" in each.fingerprint):
        yield f"{rekeyed} of the new finding(s) are frozen under another module path; one {_FREEZE} renames them"
    if any(each.startswith("lint-suppression-needs-reason|") and "|file:" in each for each in stale):
        yield f"suppressions are now keyed by their path from the root; one {_FREEZE} renames the `file:` entries"
    yield from _shared_keys(findings, new, frozen)
    if stale:
        yield f"{len(stale)} baseline entry(ies) no longer occur; `{NAME} conform freeze --prune-only` removes them"


def frozen_counts(findings: list[Finding], frozen: Collection[str]) -> Iterator[str]:
    covered = [each for each in findings if each.fingerprint in frozen]
    repeats = Counter(each.fingerprint for each in covered if each.rule in ("R-001", "R-002"))
    yield from (f"{fingerprint}: now {count} site(s)" for fingerprint, count in repeats.items())
    yield from (f"{each.fingerprint}: now {each.hit.problem}" for each in covered if each.rule == "file-length")


def _shared_keys(findings: list[Finding], new: list[Finding], frozen: Collection[str]) -> Iterator[str]:
    """Numbers go by position, so a site added above a frozen one gets its number, and the old site is blamed."""
    series: dict[str, list[Finding]] = {each.fingerprint.rpartition("#")[0]: [] for each in new if _is_numbered(each)}
    for finding in findings:
        if (name := finding.fingerprint.rpartition("#")[0]) in series:
            series[name].append(finding)
    for name, sites in series.items():
        if any(each.fingerprint in frozen for each in sites):
            lines = ", ".join(f"{each.file}:{each.line}{'' if each.is_live else ' (acknowledged)'}" for each in sites)
            yield f"`{name}` is numbered by position, so what is new may be any of its sites: {lines}"


def _is_numbered(finding: Finding) -> bool:
    return (finding.hit.key or "").rpartition("#")[2].lstrip("+").isdigit()


def _without_module(fingerprint: str) -> tuple[str, str]:
    place, _, key = fingerprint.rpartition("|")
    return place, key.rpartition("::")[2]

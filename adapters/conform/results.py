"""The results of a check and of a freeze."""

from collections.abc import Iterator

from msgspec import Struct

from rust_ai_native.supervisor.tools.results import Result


class NewFinding(Struct, frozen=True):
    rule: str
    file: str
    line: int
    message: str
    fingerprint: str

    def __str__(self) -> str:
        return f"  conform: NEW {self.rule} {self.file}:{self.line} — {self.message}"


class ScanSummary(Struct, frozen=True, kw_only=True):
    """What was looked at."""

    default_policy: bool
    roots: list[str]
    files: int
    gated_crates: int
    exempt_crates: int
    sarif_reports: int
    diagnoses: int

    def lines(self) -> Iterator[str]:
        if self.default_policy:
            yield f"conform: no conform.toml, so the default policy applies, with roots {', '.join(self.roots)}."
        else:
            yield "conform: policy conform.toml (loaded)."
        ingested = f"; read {self.diagnoses} diagnosis(es) from {self.sarif_reports} SARIF report(s)"
        yield f"conform: scanned {self.files} file(s) under src/ and tests/{ingested if self.sarif_reports else ''}."
        yield f"conform: {self.gated_crates} crate(s) gated, {self.exempt_crates} exempt."


class ConformReport(Result, kw_only=True):
    summary: str
    """The verdict in a few words."""
    totals: str
    unchecked: list[str]
    """Files that could not be read or parsed. Any of them makes the gate red."""
    new: list[NewFinding]
    notes: list[str]
    warnings: list[str]
    stale: list[str]
    frozen_counts: list[str]
    """The present size of each finding that one frozen entry covers however it grows."""
    findings: int
    by_rule: dict[str, int]
    frozen: int
    scope: str | None
    sarif: str | None
    scan: ScanSummary

    def details(self) -> Iterator[str]:
        if self.totals != self.verdict:
            yield self.totals
        yield from self.scan.lines()
        yield from (f"  conform: NOT CHECKED {fault}" for fault in self.unchecked)
        yield from map(str, self.new)
        yield from (f"  conform: note: {note}" for note in self.notes)
        yield from (f"  conform: warning: {warning}" for warning in self.warnings)
        yield from (f"  conform: stale baseline entry {fingerprint}" for fingerprint in self.stale)
        yield from (f"  conform: frozen {count}" for count in self.frozen_counts)


class FreezeReport(Result, kw_only=True):
    baseline: str
    frozen: int
    by_rule: dict[str, int]
    added: list[str]
    removed: list[str]
    left_out: list[str]
    """With `prune_only`: the findings that are still new."""
    warnings: list[str]
    scan: ScanSummary

    def details(self) -> Iterator[str]:
        yield from self.scan.lines()
        yield from (f"  conform: warning: {warning}" for warning in self.warnings)
        yield from (f"  conform: added {fingerprint}" for fingerprint in self.added)
        yield from (f"  conform: removed {fingerprint}" for fingerprint in self.removed)
        yield from (f"  conform: still new {fingerprint}" for fingerprint in self.left_out)

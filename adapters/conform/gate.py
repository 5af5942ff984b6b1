"""Checking a project against its baseline, and freezing one. Both block: call them in a thread."""

from rust_ai_native.adapters.conform import scan_checks
from rust_ai_native.adapters.conform.acceptance import accept
from rust_ai_native.adapters.conform.baseline import count_by_rule, file_of, load_baseline, render_baseline, rule_of
from rust_ai_native.adapters.conform.findings import Finding, findings_of
from rust_ai_native.adapters.conform.ingest import OWN_REPORT
from rust_ai_native.adapters.conform.notes import frozen_counts, notes_on
from rust_ai_native.adapters.conform.policy import policy_of
from rust_ai_native.adapters.conform.project import Project
from rust_ai_native.adapters.conform.results import ConformReport, FreezeReport, NewFinding, ScanSummary
from rust_ai_native.adapters.conform.sarif import render_sarif
from rust_ai_native.adapters.conform.scope import scope_filter
from rust_ai_native.adapters.project.editing import read_for_edit
from rust_ai_native.adapters.project.paths import CONFORM_BASELINE
from rust_ai_native.supervisor.errors import Refusal
from rust_ai_native.supervisor.files import write_atomic
from rust_ai_native.supervisor.tools.call import Call
from rust_ai_native.supervisor.tools.fields import Place

_SUPPRESSIONS = "lint-suppression-needs-reason"


def check(call: Call, scope: str | None = None, baseline: str = CONFORM_BASELINE) -> ConformReport:
    project = _project(call)
    in_scope = scope_filter(project, scope)
    findings = [each for each in findings_of(project) if in_scope(each.file)]
    warnings = _warnings(project)
    has_report = _write_sarif(project, findings, warnings)

    call.reads(call.path(baseline))
    listed = load_baseline(call.path(baseline))
    accepted = accept(project, findings, listed, baseline)
    new, gone = accepted.new, accepted.unused
    stale = sorted(each for each in gone - _unjudged(project, gone) if in_scope(file_of(each)))
    unchecked = scan_checks.blocking_damage(project)

    by_rule = count_by_rule(each.fingerprint for each in findings)
    totals = (
        f"conform check: {len(findings)} finding(s) in scope {scope or '<workspace>'} ({_as_rust_map(by_rule)}), "
        f"{len(listed)} frozen in baseline, {len(new)} new{f'; SARIF at {OWN_REPORT}' if has_report else ''}."
    )
    faults = []
    if new:
        faults.append(f"{len(new)} new finding(s) against {baseline}")
    if unchecked:
        faults.append(f"{len(unchecked)} file(s) could not be checked: {unchecked[0]}")
    return ConformReport(
        status="red" if faults else "green",
        verdict=f"conform: {', and '.join(faults)}" if faults else totals,
        summary=", and ".join(faults) or f"no new findings; {len(findings)} accepted",
        totals=totals,
        unchecked=unchecked,
        new=[NewFinding(each.rule, each.file, each.line, each.message, each.fingerprint) for each in new],
        notes=list(notes_on(accepted, stale)),
        warnings=warnings,
        stale=stale,
        frozen_counts=list(frozen_counts(findings, accepted.frozen)),
        findings=len(findings),
        by_rule=by_rule,
        frozen=len(listed),
        scope=scope,
        sarif=OWN_REPORT if has_report else None,
        scan=_scan(project),
    )


def freeze(call: Call, baseline: str = CONFORM_BASELINE, prune_only: bool = False) -> FreezeReport:
    if not Place(call.root, confined=True).holds(baseline):
        raise Refusal(f"`{baseline}` leads outside the root {call.root}; name a baseline inside it")
    path = call.root / baseline
    try:
        original = read_for_edit(path)
        before = set(load_baseline(path))
    except Refusal as fault:
        raise Refusal(f"a freeze replaces only a baseline, so nothing was written: {fault}") from None
    project = _project(call)
    findings = findings_of(project)
    live = {each.fingerprint for each in findings if each.is_live}
    accepted = accept(project, findings, before, baseline)
    _require_everything_read(project, accepted.unused)
    after = (accepted.frozen - accepted.unused if prune_only else live) | _unjudged(project, accepted.frozen)
    left_out = sorted({each.fingerprint for each in accepted.new}) if prune_only else []
    original.write(render_baseline(after))

    added, removed, by_rule = sorted(after - before), sorted(before - after), count_by_rule(after)
    verdict = (
        f"conform freeze: {len(after)} fingerprint(s) frozen ({_as_rust_map(by_rule)}) in {baseline}; "
        f"{len(added)} added, {len(removed)} removed{f', {len(left_out)} still new' if prune_only else ''}."
    )
    return FreezeReport(
        status="green",
        verdict=verdict,
        baseline=baseline,
        frozen=len(after),
        by_rule=by_rule,
        added=added,
        removed=removed,
        left_out=left_out,
        warnings=_warnings(project),
        scan=_scan(project),
    )


def _project(call: Call) -> Project:
    project = Project(call, policy_of(call))
    scan_checks.require_sources(project)
    scan_checks.require_classified(project)
    return project


def _write_sarif(project: Project, findings: list[Finding], warnings: list[str]) -> bool:
    """Whether it was written. If not, `warnings` is told why."""
    call = project.call
    if not call.place.holds(OWN_REPORT):
        warnings.append(f"{OWN_REPORT} leads outside the root, so it was not written; the command line writes it")
        return False
    try:
        write_atomic(call.root / OWN_REPORT, render_sarif(findings, project.rust), durable=False)
    except OSError as error:
        warnings.append(f"{OWN_REPORT}: {error.strerror}; a report that is there is from an earlier check")
        return False
    return True


def _require_everything_read(project: Project, dropped: set[str]) -> None:
    """Otherwise a finding in a file that could not be read would look fixed, and leave the baseline."""
    faults = [*scan_checks.blocking_damage(project), *(f"SARIF report {each}" for each in project.ingested.broken)]
    if any(rule_of(each) == _SUPPRESSIONS for each in dropped):
        faults += (f"SARIF report {each}" for each in project.ingested.missing)
    if faults:
        raise Refusal(
            "\n  ".join(["nothing was frozen, as the baseline could lose entries; fix these first:", *faults])
        )


def _unjudged(project: Project, fingerprints: set[str]) -> set[str]:
    """Entries whose file or report was not read in full, so that their absence proves nothing."""
    damaged = {file.path for file in project.scanned if file.facts.damage}
    absent = tuple(f"{project.spelled(entry.removesuffix('/*'))}/" for entry in project.missing_roots)
    lacks_a_report = bool(project.ingested.missing or project.ingested.broken)

    def is_unjudged(fingerprint: str) -> bool:
        file = file_of(fingerprint)
        return lacks_a_report if rule_of(fingerprint) == _SUPPRESSIONS else file in damaged or file.startswith(absent)

    return set(filter(is_unjudged, fingerprints))


def _warnings(project: Project) -> list[str]:
    return [*scan_checks.scan_warnings(project), *scan_checks.policy_warnings(project)]


def _scan(project: Project) -> ScanSummary:
    return ScanSummary(
        default_policy=project.policy.defaulted,
        roots=list(project.rust.roots),
        files=len(project.scanned),
        gated_crates=len(project.rust.gated),
        exempt_crates=len(project.rust.exempt),
        sarif_reports=project.ingested.reports,
        diagnoses=project.ingested.diagnoses,
    )


def _as_rust_map(counts: dict[str, int]) -> str:
    """As the reference prints a map."""
    return "{" + ", ".join(f'"{rule}": {count}' for rule, count in counts.items()) + "}"

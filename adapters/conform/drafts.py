"""The gate's view of text that is not saved yet. Nothing of a draft is kept. These block: call them in a thread."""

from collections.abc import Iterator, Mapping
from typing import Any

from msgspec import Struct

from rust_ai_native.adapters.conform.acceptance import accept
from rust_ai_native.adapters.conform.baseline import load_baseline
from rust_ai_native.adapters.conform.findings import findings_of
from rust_ai_native.adapters.conform.policy import policy_of
from rust_ai_native.adapters.conform.project import Project
from rust_ai_native.adapters.conform.rules import RULES
from rust_ai_native.adapters.project.paths import CONFORM_BASELINE
from rust_ai_native.adapters.source import layout
from rust_ai_native.adapters.source.facts import Damage, Fact, FileFacts, covers
from rust_ai_native.adapters.source.index import SourceIndex
from rust_ai_native.supervisor.text import normalised, saved_text
from rust_ai_native.supervisor.tools.call import Call


class DraftFinding(Struct, frozen=True):
    rule: str
    message: str
    line: int
    baselined: bool
    """Frozen in the baseline, or acknowledged by a deviation."""


class JudgedDraft(Struct, frozen=True):
    facts: list[dict[str, Any]]
    findings: list[DraftFinding]
    advice: list[str]
    damage: Damage | None


def judge(call: Call, drafts: Mapping[str, str]) -> dict[str, JudgedDraft]:
    """For each root-relative file and its text: its facts, and the findings that a check gives once it is saved."""
    paths = {file: layout.relative(call.root, file) for file in drafts}
    sources = {paths[file]: normalised(text.encode()) for file, text in drafts.items() if file.endswith(".rs")}
    project = Project(call, policy_of(call), sources)
    findings = findings_of(project)
    saved = {path: saved_text(call.root / path) or "" for path in sources} if findings else {}
    listed_entries = load_baseline(call.path(CONFORM_BASELINE))
    new = set(accept(project, findings, listed_entries, before_the_edit=saved).new) if findings else set()
    judged = {}
    for file, path in paths.items():
        own = [
            DraftFinding(each.rule, each.message, each.line, each not in new) for each in findings if each.file == path
        ]
        facts = project.drafted.get(path)
        listed = _listed(project, path, facts) if facts and facts.parsed else []
        judged[file] = JudgedDraft(listed, own, _advice(own), facts.damage if facts else None)
    return judged


def flags_unwrap(call: Call, file: str, line: int, text: str | None = None) -> bool:
    """Whether the gate would flag an `unwrap` on this line of `file`, or of `text` in its place."""
    policy = policy_of(call)
    if not policy.rust.gated:
        return False
    path = layout.relative(call.root, file)
    project = Project(call, policy)
    source = project.source(path) if text is None else normalised(text.encode())
    # Text that is being completed rarely parses, so the recovered tree's facts are taken as they are.
    facts = call.shared(SourceIndex, call.root).compute(path, source)
    crate = project.crate_scanning(path)
    is_domain = crate and not crate.names.isdisjoint(policy.rust.gated) and crate.in_src(path)
    is_excused = path in project.test_files or covers(facts.test_spans + facts.deviation_spans, line)
    return bool(is_domain) and not is_excused


def _advice(findings: list[DraftFinding]) -> list[str]:
    lines: dict[str, str] = {}
    for finding in findings:
        if not finding.baselined and (advice := RULES[finding.rule].advice):
            lines.setdefault(advice.remedy, f"{finding.rule}: {advice.problem} — {advice.remedy}")
    return list(lines.values())


def _listed(project: Project, path: str, facts: FileFacts) -> list[dict[str, Any]]:
    crate = layout.crate_of(project.crates, path) or layout.Crate(".", "crate", frozenset(), literal=True)
    described = _described(facts, crate.module(path), path in project.test_files)
    ordered = sorted(described, key=lambda pair: (pair[0].line, pair[0].order))
    return [{"fact": "file_metrics", "lines": facts.lines}, *(fields for _, fields in ordered)]


def _described(facts: FileFacts, module: str, test_file: bool) -> Iterator[tuple[Fact, dict[str, Any]]]:
    def fact(found: Fact, kind: str, /, **fields: Any) -> tuple[Fact, dict[str, Any]]:
        return found, {"fact": kind, **fields}

    for item in facts.items:
        named = {"kind": item.kind, "symbol": f"{module}::{item.name}", "line": item.line}
        yield fact(item, "item", **named, attrs=list(item.attrs), is_pub=item.is_pub, has_doctest=item.has_doctest)
    for use in facts.imports:
        yield fact(use, "import", from_module=module, to_path=use.path, line=use.line)
    for ctor in facts.ctors:
        yield fact(ctor, "ctor", type_name=ctor.type_name, line=ctor.line)
    for kind, key, sites in (
        ("unsafe_use", "context", facts.unsafes),
        ("unwrap_use", "method", facts.unwraps),
        ("env_read", "method", facts.env_reads),
    ):
        for site in sites:
            named = {key: site.name, "line": site.line, "in_test": site.in_test or test_file}
            yield fact(site, kind, **named, in_deviation=bool(site.reason), reason=site.reason or None)
    for error in facts.errors:
        named = {"enum_symbol": f"{module}::{error.owner}", "variant": error.variant, "message": error.message}
        yield fact(error, "error_variant", **named, line=error.line, enum_attrs=list(error.owner_attrs))
    for comment in facts.comments:
        if comment.real:
            in_test = test_file or covers(facts.test_spans, comment.line)
            yield fact(comment, "invariant_comment", marker=comment.marker, line=comment.line, in_test=in_test)
    for sweep in facts.sweeps:
        if sweep.in_test or test_file:
            yield fact(sweep, "test_sweep", kind=sweep.kind, line=sweep.line, detail=sweep.detail)

"""Accepting what a project is today, so that the floor is green until the next new fault."""

import re
from collections.abc import Iterable
from typing import Any

import tomlkit
from msgspec import Struct
from tomlkit.items import Array

from rust_ai_native.adapters.cargo.metadata import require_manifest
from rust_ai_native.adapters.cargo.selection import select_workspace
from rust_ai_native.adapters.cargo.settings import load_settings
from rust_ai_native.adapters.conform import gate as conform
from rust_ai_native.adapters.conform.baseline import load_baseline
from rust_ai_native.adapters.conform.policy import policy_of
from rust_ai_native.adapters.gates import ledger_views, lint_baseline
from rust_ai_native.adapters.gates.adoption.accept import accept_today
from rust_ai_native.adapters.gates.moved import renamed_baselines
from rust_ai_native.adapters.gates.testing.known import load_known
from rust_ai_native.adapters.project import paths
from rust_ai_native.adapters.project.documents import pretty_json, read_json
from rust_ai_native.adapters.source import layout
from rust_ai_native.adapters.specmap import gate as specmap
from rust_ai_native.adapters.specmap.config import load_config
from rust_ai_native.adapters.specmap.documents import has_spec
from rust_ai_native.adapters.upkeep.results import Adopted, InitReport
from rust_ai_native.adapters.upkeep.survey import units
from rust_ai_native.adapters.upkeep.writer import Writer
from rust_ai_native.supervisor import NAME
from rust_ai_native.supervisor.errors import Refusal
from rust_ai_native.supervisor.tools.call import Call

_ORPHANS_TITLE = "Public items that had no spec tag at adoption"


class _Registry(Struct):
    entries: list[dict[str, Any]]


def require_readable(call: Call, force: bool) -> None:
    """Refuse a file that adoption would trip over, while nothing is written yet."""
    require_manifest(call.root)
    _stored(call)
    load_settings(call.root)
    lint_baseline.load_baseline(call.path(paths.CLIPPY_BASELINE))
    load_baseline(call.path(paths.CONFORM_BASELINE))
    if not force:
        policy_of(call)
        load_config(call)
    if call.path(paths.TESTS_BASELINE).exists():
        load_known(call.path(paths.TESTS_BASELINE))
    if call.path(paths.DEBT).exists():
        read_json(call.path(paths.DEBT), _Registry)


async def require_known_names(call: Call) -> None:
    """Refuse settings that name a feature or package that does not exist, while nothing is written yet."""
    if call.path(paths.SETTINGS).exists():
        await select_workspace(call)


async def adopt(call: Call, writer: Writer, report: InitReport, search_secs: int, *, discipline: bool) -> None:
    adopted = report.adopted = Adopted()
    before = _stored(call)
    call.journal.brief = True  # What was accepted is counted, and its output stays in the log.
    await call.in_thread(_record_moves, call, writer)
    for name, accept in (("conform", _accept_findings), ("specmap", _accept_orphans)) if discipline else ():
        try:
            await call.in_thread(accept, call, writer, report, adopted)
        except Refusal as refusal:
            report.not_accepted.append(f"{name}: {refusal}")
    today = await accept_today(call, search_secs, discipline=discipline)
    adopted.failing_tests, adopted.clippy_warnings = today.failing_tests, today.clippy_warnings
    report.not_accepted += today.not_accepted
    report.configurations = today.configurations or None
    report.notes[:0] = today.notes
    for name, content in _stored(call).items():
        if content != before.get(name):
            writer.changed(name, existed=name in before)
    report.verdict = f"init: {adopted}"
    if report.not_accepted:
        report.status = "red"
        report.verdict += f"; {len(report.not_accepted)} fault(s) cannot be accepted: fix them and adopt again"


def _stored(call: Call) -> dict[str, bytes]:
    """The files that the gates write for us."""
    names = (paths.SETTINGS, paths.CONFORM_BASELINE, paths.SPECMAP_INDEX, paths.TESTS_BASELINE, paths.CLIPPY_BASELINE)
    return {name: call.path(name).read_bytes() for name in names if call.path(name).exists()}


def _record_moves(call: Call, writer: Writer) -> None:
    for original, content in renamed_baselines(call):
        original.write(content)
        writer.changed(original.path.relative_to(call.root).as_posix(), existed=True)


def _accept_findings(call: Call, writer: Writer, report: InitReport, adopted: Adopted) -> None:
    rust = policy_of(call).rust
    crates = units(call.root, layout.crates(call.root, rust.roots, rust.skip_dirs))
    document = tomlkit.parse(writer.read(paths.CONFORM_POLICY).text)
    table = document.setdefault("rust", tomlkit.table())
    table.pop("exempt", None)
    _extend(table, "gated", [crate.name for crate in crates if crate.names.isdisjoint(rust.gated)])
    writer.update(paths.CONFORM_POLICY, document.as_string().rstrip("\n") + "\n")
    adopted.gated_crates = len(crates)
    if (frozen := conform.freeze(call)).status != "green":
        raise Refusal(frozen.verdict)
    adopted.conform_findings = len(load_baseline(call.path(paths.CONFORM_BASELINE)))


def _accept_orphans(call: Call, writer: Writer, report: InitReport, adopted: Adopted) -> None:
    config = load_config(call)
    assert config
    document = tomlkit.parse(writer.read(paths.SPECMAP_CONFIG).text)
    if not has_spec(call.root, config):
        crates = layout.crates(call.root, config.scan_roots)
        bare = {crate.name for crate in crates if crate.names.isdisjoint(config.exempt)}
        _extend(document, "exempt", sorted(bare))
        report.notes.append(
            "There is no spec, so public items need no tags yet. To start that ratchet, write spec/NAME.md with "
            f"headings that end in {{#anchor}}, empty `exempt` in {paths.SPECMAP_CONFIG}, and run "
            f"`{NAME} init --adopt`"
        )
    elif orphans := specmap.blocking_orphans(call):
        debt = _orphans_debt(call, writer, report)
        _extend(document, "dispositioned", [{"symbol": symbol, "debt": debt} for symbol in orphans])
        adopted.orphans = len(orphans)
    writer.update(paths.SPECMAP_CONFIG, document.as_string())
    specmap.write(call)
    if (checked := specmap.check(call)).status != "green":
        raise Refusal(f"{checked.verdict} (`{NAME} specmap --check` lists them)")


def _orphans_debt(call: Call, writer: Writer, report: InitReport) -> str:
    """The id of the debt that the accepted orphans cite. It is filed once."""
    writer.read(paths.DEBT)
    registry = read_json(call.path(paths.DEBT), dict[str, Any])
    ids = {str(entry.get("id")): entry.get("title") for entry in registry["entries"]}
    if filed := next((name for name, title in ids.items() if title == _ORPHANS_TITLE), None):
        return filed
    numbers = [int(found[1]) for name in ids if (found := re.fullmatch(r"DBT-([0-9]{1,9})", name))]
    debt = f"DBT-{max(numbers, default=0) + 1:04}"
    registry["entries"].append(
        {"id": debt, "kind": "orphan-code", "severity": "P3", "title": _ORPHANS_TITLE, "disposition": "accepted"}
    )
    writer.update(paths.DEBT, pretty_json(registry).decode() + "\n")
    if (call.root / ledger_views.DEBT.path).exists():
        report.notes.append(f"next: `{NAME} ledger render` shows the new debt {debt}")
    return debt


def _extend(table: Any, key: str, values: Iterable[Any]) -> None:
    """Add to a list, one value a line. People write a list of tables both inline and as `[[key]]`."""
    listed = table.setdefault(key, tomlkit.array())
    for value in values:
        listed.append(value)
        if isinstance(listed, Array) and (len(listed) > 3 or isinstance(value, dict)):
            listed.multiline(True)

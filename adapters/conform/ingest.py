"""Reading other tools' SARIF reports, for the lints that the source suppresses."""

import os
import posixpath
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from rust_ai_native.adapters.project.documents import read_text
from rust_ai_native.adapters.source import layout
from rust_ai_native.supervisor.errors import Refusal
from rust_ai_native.supervisor.tools.call import Call

OWN_REPORT = "target/conform/report.sarif"
_SKIPPED = ("target", ".git", "node_modules")
_SUFFIXES = (".sarif", ".json")


class Suppression(Struct, frozen=True):
    file: str
    line: int
    rule: str
    tool: str
    message: str
    reason: str | None


class Ingested(Struct):
    reports: int = 0
    diagnoses: int = 0
    suppressions: list[Suppression] = []
    missing: list[str] = []
    broken: list[str] = []
    """Each entry of these two names a report and what is wrong with it."""


def ingest(call: Call, entries: Iterable[str]) -> Ingested:
    found = Ingested()
    reports: dict[str, str] = {}
    for entry in entries:
        for name in _reports(call, entry, found.missing):
            reports.setdefault(os.path.realpath(call.root / name), name)
    if reports:
        reports.pop(os.path.realpath(call.root / OWN_REPORT), None)
    for name in reports.values():
        call.reads(call.root / name)
        try:
            runs = _at(msgspec.json.decode(read_text(call.root / name)), "runs", kind=list)
        except (Refusal, msgspec.DecodeError, RecursionError) as error:
            found.broken.append(f"{name} ({error})")
            continue
        if runs is None:
            found.broken.append(f"{name} (it has no `runs` array)")
            continue
        found.reports += 1
        for suppression in _diagnoses(call.root, runs):
            found.diagnoses += 1
            if suppression:
                found.suppressions.append(suppression)
    found.suppressions.sort(key=lambda each: (each.file, each.line, each.rule, each.tool))
    return found


def _reports(call: Call, entry: str, missing: list[str]) -> list[str]:
    """The files that one entry stands for. What keeps any from being read is added to `missing`."""
    entry = layout.relative(call.root, entry)
    path = call.path(entry)
    if not (call.root / OWN_REPORT).is_relative_to(path):  # Such a folder also holds all that builds write.
        call.reads(path)
    if not path.exists():
        missing.append(f"{entry} is missing")
        return []
    if not path.is_dir():
        return [entry]
    links: list[str] = []
    inside = layout.walk(call.root, entry, ("",), _SKIPPED, links)
    if not (names := [name for name in inside if name.lower().endswith(_SUFFIXES)]):
        missing.append(f"{entry} is a folder with no report")
    missing += (f"{link} is a symlink" for link in links if link.lower().endswith(_SUFFIXES))
    return names


def _diagnoses(root: Path, runs: list[Any]) -> Iterator[Suppression | None]:
    """`None` for each diagnosis that is not suppressed."""
    for run in runs:
        tool = _at(run, "tool", "driver", "name", kind=str) or "unknown"
        for result in _at(run, "results", kind=list) or ():
            locations = _at(result, "locations", kind=list)
            place = _at(locations[0], "physicalLocation", kind=dict) if locations else None
            rule, uri = _at(result, "ruleId", kind=str), _at(place, "artifactLocation", "uri", kind=str)
            if rule is None or uri is None:
                continue
            if not (suppressions := _at(result, "suppressions", kind=list)):
                yield None
                continue
            reasons = ((_at(each, "justification", kind=str) or "").strip() for each in suppressions)
            line = max(_at(place, "region", "startLine", kind=int) or 0, 0)
            message = _at(result, "message", "text", kind=str) or ""
            yield Suppression(_file(root, uri), line, rule, tool, message, next(filter(None, reasons), None))


def _file(root: Path, uri: str) -> str:
    """From the root if it lies below it, so that a fingerprint does not depend on where the project is checked out."""
    from urllib.parse import unquote

    path = posixpath.normpath(unquote(re.sub(r"^file:(//[^/]*)?", "", uri)))
    if not path.startswith("/") or "\0" in path:
        return uri if "://" in uri else path
    for spelling in (path, os.path.realpath(path)):
        if spelling.startswith(f"{root}/"):
            return spelling.removeprefix(f"{root}/")
    return uri.removeprefix(f"{root}/")


def _at(value: Any, *keys: str, kind: type) -> Any:
    """What lies at `keys`, if it is of that kind. Reports come from many tools, and one odd result spoils no other."""
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value if type(value) is kind else None

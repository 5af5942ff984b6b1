"""Which spec documents a project has, and the units that they give."""

import os
import re
from collections import Counter
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from rust_ai_native.adapters.project.globs import BadGlob, compile_glob
from rust_ai_native.adapters.project.paths import SPECMAP_CONFIG
from rust_ai_native.adapters.source.layout import relative, walk
from rust_ai_native.adapters.specmap.config import Config, ExternalSpec
from rust_ai_native.adapters.specmap.index import ScanMessage, SpecUnit
from rust_ai_native.adapters.specmap.messages import ScanMessages
from rust_ai_native.adapters.specmap.stores import DocumentStore
from rust_ai_native.adapters.specmap.units import KindLine, ParsedUnit
from rust_ai_native.supervisor.tools.call import Call

_SUFFIXES = (".md", ".xml")
_NUMBERED = re.compile(r"((?:^|/)(?:PROP|FEAT)-[0-9]+)-[^/]*\Z")


class Specs(Struct):
    units: list[SpecUnit] = []
    """The project's own, in reading order."""
    known: dict[str, tuple[SpecUnit, ParsedUnit]] = {}
    """The unit that an edge to each URI means: the first one read, the project's before external ones."""
    files: int = 0

    def kind(self, uri: str) -> KindLine | None:
        """That of the unit at `uri`, whether or not the index stores it."""
        if uri not in self.known:
            return None
        _, parsed = self.known[uri]
        return parsed.kind or parsed.unstored_kind


def read_specs(call: Call, config: Config, messages: ScanMessages) -> Specs:
    walked = [path for start in config.spec_roots for path in _documents(call.root, start, messages)]
    named = [path for path in config.root_spec_docs if os.path.isfile(call.root / path)]
    for missing in sorted(set(config.root_spec_docs).difference(named)):
        messages.note(
            "missing-root", SPECMAP_CONFIG, 0, f"`{missing}` of `root_spec_docs` is not a file; correct or remove it"
        )
    paths, pairs = _without_format_pairs(_not_excluded([*walked, *named], config.spec_exclude, messages))
    messages.warnings += pairs
    messages.note_overlaps(paths)
    external = [(spec, _external_documents(call.root, spec, messages)) for spec in config.external_specs]
    external_paths = [path for _, spec_paths in external for path in spec_paths]
    documents = call.shared(DocumentStore, call.root).read(call, [*paths, *external_paths])

    specs = Specs(files=len(paths))
    # Only the documents below `spec_roots` are measured: once for each root that leads to them.
    to_measure = Counter(walked)
    for path in paths:
        document = documents[path]
        messages.take(path, document.warnings, document.notes)
        for unit, parsed in _units(config.namespace, path, path, document.units):
            specs.units.append(unit)
            first, _ = specs.known.setdefault(unit.uri, (unit, parsed))
            if first.file != path:
                message = f"{unit.uri} is also at {first.file}:{first.line}, which tags reach instead; rename one"
                messages.note("duplicate-uri", path, unit.line, message)
        if to_measure[path]:
            to_measure[path] -= 1
            messages.warnings += _long_sections(path, document.units, config)
    for spec, spec_paths in external:
        start = relative(call.root, spec.root)
        for path in spec_paths:
            messages.note_unread(path, documents[path].warnings)
            for unit, parsed in _units(spec.namespace, path, path.removeprefix(f"{start}/"), documents[path].units):
                specs.known.setdefault(unit.uri, (unit, parsed))
    return specs


def has_spec(root: Path, config: Config) -> bool:
    """Whether there is any document that a tag could cite."""
    walked = (_documents(root, start, ScanMessages()) for start in config.spec_roots)
    return any(walked) or bool(config.root_spec_docs or config.external_specs)


def uris_in(call: Call, config: Config, path: str, text: str) -> set[str]:
    """Those of the units that the project's document at `path` would give if it held `text`."""
    if not _not_excluded([path], config.spec_exclude, ScanMessages()):
        return set()
    document = call.shared(DocumentStore, call.root).compute(path, text.encode())
    return {unit.uri for unit, _ in _units(config.namespace, path, path, document.units)}


def with_kind(unit: SpecUnit, kind: KindLine) -> SpecUnit:
    return replace(unit, disputes=kind.disputes, kind=kind.name, revision=kind.revision, status=kind.status)


def _units(namespace: str, path: str, inner_path: str, found: list[ParsedUnit]) -> list[tuple[SpecUnit, ParsedUnit]]:
    stem, suffix = os.path.splitext(inner_path.removeprefix("spec/"))
    doc_path = _NUMBERED.sub(r"\1", stem if suffix in _SUFFIXES else stem + suffix)
    prefix = f"spec://{namespace}/{doc_path}#"
    units = []
    for each in found:
        unit = SpecUnit(each.anchor, each.content_hash, doc_path, path, each.heading, each.line, prefix + each.anchor)
        units.append((with_kind(unit, each.kind) if each.kind else unit, each))
    return units


def _documents(root: Path, start: str, messages: ScanMessages) -> list[str]:
    if not os.path.exists(root / start) and relative(root, start) != "spec":
        messages.note(
            "missing-root", SPECMAP_CONFIG, 0, f"the spec root `{start}` does not exist; correct or remove it"
        )
    if os.path.isfile(root / start):
        return [relative(root, start)] if start.endswith(_SUFFIXES) else []
    return list(walk(root, relative(root, start), _SUFFIXES, links=messages.links))


def _external_documents(root: Path, spec: ExternalSpec, messages: ScanMessages) -> list[str]:
    paths, pairs = _without_format_pairs(_documents(root, spec.root, messages))
    messages.notes += pairs
    return paths


def _not_excluded(paths: list[str], patterns: list[str], messages: ScanMessages) -> list[str]:
    excluded: set[str] = set()
    for pattern in patterns:
        subject = f"exclude pattern `{pattern}`"
        try:
            matched = list(filter(compile_glob(pattern), paths))
        except BadGlob as fault:
            messages.warn("bad-exclude-glob", SPECMAP_CONFIG, 0, f"{subject} is not a valid glob: {fault}")
            continue
        if not matched:
            advice = "a stale exclusion protects nothing; remove it from specmap.toml"
            messages.warn("stale-exclude", SPECMAP_CONFIG, 0, f"{subject} matched no spec file — {advice}")
        excluded.update(matched)
    return [path for path in paths if path not in excluded]


def _without_format_pairs(paths: list[str]) -> tuple[list[str], list[ScanMessage]]:
    """An `X.md` beside an `X.xml` is ambiguous. Gives the paths without either, and a warning for each such pair."""
    present = set(paths)
    xml_forms = {path: xml for path in paths if path.endswith(".md") and (xml := f"{path[:-3]}.xml") in present}
    fault = "are one logical document in two forms — one document, one form; delete one of the pair or rename one"
    pairs = [ScanMessage("pair-collision", path, 0, f"`{path}` and `{xml}` {fault}") for path, xml in xml_forms.items()]
    paired = {*xml_forms, *xml_forms.values()}
    return [path for path in paths if path not in paired], pairs


def _long_sections(path: str, units: list[ParsedUnit], config: Config) -> list[ScanMessage]:
    limit = config.max_section_lines
    shapes = ("leaf", "branch") if config.section_grain == "all" else ("leaf",)
    advice = f"(threshold {limit}) — long sections read poorly and churn often; split into smaller leaves"
    return [
        ScanMessage("long-section", path, unit.line, f"section `{unit.heading}` spans {lines} lines {advice}")
        for unit in units
        if unit.shape in shapes and 0 < limit <= (lines := unit.end_line - unit.line + 1)
    ]

"""The lints that are weaker for some item, wherever their levels are set.

An item's level for a lint is the last one set on the way from the manifest, through the crate's root and the modules,
to the item. Each item is held against what it was, so an attribute may move freely as long as it covers no more.
Whatever else hides an item from a gate, such as `#[rustfmt::skip]`, is treated as a lint that is allowed.
"""

import os
from collections.abc import Iterator, Sequence

from msgspec import Struct

from rust_ai_native.adapters.cargo.metadata import Package
from rust_ai_native.adapters.gates.loosening.items import SourceItem
from rust_ai_native.adapters.gates.loosening.pairing import Pairing
from rust_ai_native.adapters.gates.loosening.results import Findings
from rust_ai_native.adapters.gates.loosening.revision import ProjectRevision
from rust_ai_native.adapters.gates.loosening.syntax import Annotation, split_at_commas, words_of
from rust_ai_native.adapters.project.configuration import MANIFEST
from rust_ai_native.adapters.source.module_files import files_owning

LEVELS = {"allow": 0, "expect": 0, "warn": 20, "deny": 30, "forbid": 40}
UNSET = 10
_STANDARD_MACROS = ("assert", "assert_eq", "assert_ne", "debug_assert", "debug_assert_eq", "panic", "test")


class LintSetting(Struct, frozen=True):
    lint: str
    level: int
    file: str
    spelling: str
    """How a report names it."""
    in_manifest: bool = False
    gives_reason: bool = False


def compare_lints(before: ProjectRevision, now: ProjectRevision, files: Sequence[str], findings: Findings) -> None:
    old, new = _Levels(before), _Levels(now)
    items = _paired(old, new, files)
    earlier = {item: was for was, item in items.pairs}
    weaker: dict[tuple[LintSetting, bool], None] = {}
    for was, item in items.pairs:
        old_settings, new_settings = old.in_effect(was), new.in_effect(item)
        if old_settings == new_settings:
            continue
        for lint in dict.fromkeys(each.lint for each in (*old_settings, *new_settings)):
            old_setting, new_setting = _deciding(old_settings, lint), _deciding(new_settings, lint)
            if _level(new_setting) < _level(old_setting):
                if new_setting and new_setting.level == 0:
                    weaker[new_setting, True] = None
                elif old_setting:
                    weaker[old_setting, False] = None

    # A new module or file that holds old items has been judged by those.
    holding_old_items = {ancestor for item in earlier for ancestor in item.with_ancestors()}
    for item in items.added:
        if item not in holding_old_items:
            around = next((earlier[each] for each in reversed(item.with_ancestors()) if each in earlier), None)
            inherited = old.in_effect(around) if around else new.above(item.file)
            for setting in new.own(item):
                if setting.level == 0 and _level(_deciding(inherited, setting.lint)) > 0:
                    weaker[setting, True] = None
    for package in now.workspace.members:
        fresh = (each for each in new.of_manifest(package) if each.level == 0 and before.text(each.file) is None)
        weaker |= {(setting, True): None for setting in fresh}
    findings.loosened += [(setting.file, _described(setting, is_new)) for setting, is_new in weaker]
    explained = (setting for setting, is_new in weaker if is_new and setting.gives_reason)
    findings.explained += [(setting.file, _described(setting, True)) for setting in explained]


class _Levels:
    """The settings of one side, outermost first."""

    def __init__(self, revision: ProjectRevision) -> None:
        self.revision = revision
        self._own: dict[SourceItem, list[LintSetting]] = {}
        self._above: dict[str, list[LintSetting]] = {}

    def in_effect(self, item: SourceItem) -> list[LintSetting]:
        return [*self.above(item.file), *(each for around in item.with_ancestors() for each in self.own(around))]

    def own(self, item: SourceItem) -> list[LintSetting]:
        if item not in self._own:
            place = "" if item.kind == "file" else f" on {item.title}"
            found = [each for annotation in item.annotations for each in self._settings(item, annotation, place)]
            if replaced := _replaced_macro(item):
                found.append(LintSetting(replaced, 0, item.file, f"definition of `{replaced}`, hiding the real one"))
            self._own[item] = found
        return self._own[item]

    def above(self, file: str) -> list[LintSetting]:
        """What a file inherits from its manifest and from the modules that lead to it."""
        if file not in self._above:
            self._above[file] = []
            route = self.revision.routes[file][0]
            root = self.revision.relative(route.target.src_path)
            self._above[file] = self.of_manifest(route.package) if file == root else self._of_parent(file, root)
        return self._above[file]

    def of_manifest(self, package: Package) -> list[LintSetting]:
        file = self.revision.relative(package.manifest_path)
        tables = self.revision.document(file).get("lints", {})
        if tables.get("workspace"):
            file, tables = MANIFEST, self.revision.document(MANIFEST).get("workspace", {}).get("lints", {})
        ranked = []
        for tool, lints in tables.items():
            for name, given in lints.items() if isinstance(lints, dict) else ():
                options = given if isinstance(given, dict) else {"level": given}
                lint = (name if tool == "rust" else f"{tool}::{name}").replace("-", "_")
                level = options.get("level", "warn")
                spelling = f"lint {tool}::{name} is {'allowed' if level == 'allow' else f'no longer `{level}`'}"
                setting = LintSetting(lint, LEVELS.get(level, UNSET), file, spelling, in_manifest=True)
                ranked.append((options.get("priority", 0), setting))
        return [setting for _, setting in sorted(ranked, key=lambda pair: pair[0])]

    def _of_parent(self, file: str, root: str) -> list[LintSetting]:
        folder, name = os.path.split(file.removesuffix("/mod.rs").removesuffix(".rs"))
        candidates = files_owning(folder)
        parent = next((each for each in candidates if each in self.revision.routes and each != file), root)
        items = self.revision.items(parent)
        declarations = (item for item in items if item.kind == "mod" and item.name == name and not item.body)
        return self.in_effect(next(declarations, items[0])) if items else []

    def _settings(self, item: SourceItem, annotation: Annotation, place: str) -> Iterator[LintSetting]:
        name, words = annotation.name, words_of(annotation.arguments)
        escape, gives_reason = None, _gives_reason(annotation)
        if name in ("rustfmt::skip", "rustfmt_skip") or name.startswith("rustfmt::skip::"):
            escape = "rustfmt::skip"
        elif annotation.last_name == "spec" and "deviates" in words:
            escape = "spec(deviates)"
        elif name == "cfg" and "clippy" in words:
            escape = "cfg(clippy)"
        elif name == "automatically_derived":
            escape = name
        if escape:
            yield LintSetting(escape, 0, item.file, f"#[{escape}]{place}", gives_reason=gives_reason)
        elif name in LEVELS and (applies := self.revision.holds(item.file, annotation.conditions)) is not False:
            # A lint that only some builds raise is a little weaker than one that all do.
            level = max(LEVELS[name] - (applies is None), 0)
            for lint in ("".join(words_of(part)) for part in split_at_commas(annotation.arguments) if "=" not in part):
                yield LintSetting(lint, level, item.file, f"#[{name}({lint})]{place}", gives_reason=gives_reason)


def _gives_reason(annotation: Annotation) -> bool:
    arguments = map(words_of, split_at_commas(annotation.arguments))
    return any(words[:2] == ("reason", "=") and "".join(words[2:]).strip('" ') for words in arguments)


def _paired(old: _Levels, new: _Levels, files: Sequence[str]) -> Pairing[SourceItem]:
    def compiled_items(revision: ProjectRevision) -> list[SourceItem]:
        return [item for file in files if file in revision.routes for item in revision.items(file)]

    def holder(item: SourceItem) -> str:
        return item.title if item.is_nested else ""

    def is_named(item: SourceItem) -> bool:
        return not item.is_nested and item.kind != "macro"

    items = Pairing(compiled_items(old.revision), compiled_items(new.revision))
    items.by_key(lambda item: item.file if item.kind == "file" else None)
    items.by_key(lambda item: (item.file, item.scope, holder(item), item.words))
    items.by_key(lambda item: (item.file, item.scope, item.kind, item.name) if is_named(item) else None)
    items.by_key(lambda item: item.words)
    # What is left was renamed or edited as it moved, and matters only if it carries a level of its own.
    marked = Pairing(filter(old.own, items.gone), filter(new.own, items.added))
    marked.by_key(lambda item: (item.kind, item.name) if is_named(item) and item.name else None)
    marked.by_likeness(lambda item: item.words)
    marked.by_key(lambda item: (item.file, holder(item)) if item.is_nested else None)
    items.pairs += marked.pairs
    matched = {item for _, item in marked.pairs}
    items.added = [item for item in items.added if item not in matched]
    return items


def _deciding(settings: list[LintSetting], lint: str) -> LintSetting | None:
    return next((each for each in reversed(settings) if each.lint == lint or _allows_group_of(each, lint)), None)


def _allows_group_of(setting: LintSetting, lint: str) -> bool:
    """So that a wide `allow` can be narrowed. Which lints a raised group holds is not assumed."""
    if setting.level > 0:
        return False
    if setting.lint == "unused":
        return lint.startswith("unused_") or lint in ("dead_code", "unreachable_code", "unreachable_patterns")
    is_a_lint = lint != "rustfmt::skip" and "(" not in lint and lint not in _STANDARD_MACROS
    return (setting.lint == "warnings" and is_a_lint) or (setting.lint == "clippy::all" and lint.startswith("clippy::"))


def _level(setting: LintSetting | None) -> int:
    return setting.level if setting else UNSET


def _replaced_macro(item: SourceItem) -> str | None:
    """A macro of one's own named `assert_eq` turns every assertion in its reach off."""
    name = item.name if item.kind == "macro_rules" else item.name.rpartition(" as ")[2] if item.kind == "use" else ""
    is_another = item.kind == "macro_rules" or " as " in item.name
    return name if is_another and name in _STANDARD_MACROS else None


def _described(setting: LintSetting, is_new: bool) -> str:
    if setting.in_manifest:
        return setting.spelling
    return f"{'new' if is_new else 'lost'} {setting.spelling}"

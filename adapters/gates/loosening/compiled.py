"""The members, targets, features and files that the floor compiled and no longer does."""

import os
from collections.abc import Iterable, Sequence

from rust_ai_native.adapters.cargo.metadata import Package, Target
from rust_ai_native.adapters.gates.loosening.pairing import Pairing
from rust_ai_native.adapters.gates.loosening.results import Findings
from rust_ai_native.adapters.gates.loosening.revision import ProjectRevision


def paired_members(before: ProjectRevision, now: ProjectRevision) -> Pairing[Package]:
    members = Pairing(before.workspace.members, now.workspace.members)
    members.by_key(lambda package: package.manifest_path)
    members.by_key(lambda package: package.name)
    sides = {id(package): side for side in (before, now) for package in side.workspace.members}
    members.by_likeness(lambda package: _root_words(sides[id(package)], package.targets[:1]))
    return members


def compare_compiled(before: ProjectRevision, now: ProjectRevision, files: Sequence[str], findings: Findings) -> None:
    members = paired_members(before, now)
    explained: list[Target] = []
    for package in members.gone:
        if package in before.selection.packages:
            manifest = before.relative(package.manifest_path)
            findings.loosened.append((manifest, f"member {package.name} is no longer compiled"))
            explained += package.targets
    for old, new in members.pairs:
        manifest = now.relative(new.manifest_path)
        for target, change in _target_changes(before, now, old, new):
            explained.append(target)
            findings.loosened.append((manifest, change))
        for feature in sorted((before.features(old) - now.features(new) - {"default"}) & new.features.keys()):
            findings.loosened.append((manifest, f"feature {feature} is no longer on"))

    for file in files:
        if before.holds(file) is False or now.text(file) is None or now.holds(file) is not False:
            continue
        if any(route.target not in explained for route in before.routes[file]):
            findings.loosened.append((file, "is no longer compiled"))


def _target_changes(
    before: ProjectRevision, now: ProjectRevision, old: Package, new: Package
) -> Iterable[tuple[Target, str]]:
    def place(target: Target) -> str:
        return os.path.relpath(target.src_path, old.folder if target in old.targets else new.folder)

    targets = Pairing(old.targets, new.targets)
    targets.by_key(lambda target: (_kind(target), target.name))
    targets.by_key(lambda target: (_kind(target), place(target)))
    targets.by_likeness(lambda target: _root_words(before if target in old.targets else now, [target]))
    for was, target in targets.pairs:
        if not before.builds(old, was):
            continue
        title = f"{_kind(was)} target {was.name}"
        if not now.builds(new, target):
            yield was, f"{title} is no longer compiled"
        flags = {
            "test": (was.test, target.test),
            "doctest": (was.doctest, target.doctest),
            "harness": (before.has_harness(old, was), now.has_harness(new, target)),
        }
        yield from ((was, f"{title} has {key} = false") for key, values in flags.items() if values == (True, False))
    for was in targets.gone:
        # The tests of a test target are followed one by one, and so are the effects of a build script.
        is_followed = _kind(was) == "custom-build" or (_kind(was) == "test" and before.has_harness(old, was))
        if before.builds(old, was) and not is_followed:
            yield was, f"{_kind(was)} target {was.name} is no longer compiled"


def _kind(target: Target) -> str:
    return "lib" if target.is_library else target.kind[0]


def _root_words(revision: ProjectRevision, targets: Sequence[Target]) -> Sequence[str]:
    files = (revision.items(revision.relative(target.src_path)) for target in targets)
    return [word for items in files if items for word in items[0].words]

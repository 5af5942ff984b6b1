"""The faults that our baselines newly accept, and those that adoption may."""

from collections import Counter
from collections.abc import Iterator, Sequence

from msgspec import Struct
from msgspec.structs import replace

from rust_ai_native.adapters.cargo.settings import ADOPTION_HEADING
from rust_ai_native.adapters.conform import baseline as conform
from rust_ai_native.adapters.conform.policy import Policy
from rust_ai_native.adapters.gates.lint_baseline import Baseline, LintBaseline, added_entries, after_moves
from rust_ai_native.adapters.gates.loosening.results import Findings
from rust_ai_native.adapters.gates.loosening.revision import ProjectRevision
from rust_ai_native.adapters.gates.loosening.syntax import Words
from rust_ai_native.adapters.gates.testing import known
from rust_ai_native.adapters.project import paths
from rust_ai_native.adapters.source.moves import Moves
from rust_ai_native.adapters.specmap.config import Config

_LISTED_ENTRIES = 3


class _Acceptance(Struct, frozen=True):
    description: str
    about: str | None
    """The file that has the fault. `None` if any code can be the cause."""


def excuse_unbuildable_targets(before: ProjectRevision, now: ProjectRevision, changed: Sequence[str]) -> None:
    """Adoption leaves out the targets that cannot build here, so `before` is taken to have left them out too.

    If code changed with it, that may be why they do not build. Only benches and examples are excused then.
    """
    if _is_adopting(before, now):
        settings, targets = before.settings, now.settings.build.targets
        if _edited(before, now, changed):
            targets += tuple(each for each in settings.build.targets if not each.startswith(("bench", "example")))
        before.settings = replace(settings, build=replace(settings.build, targets=targets))


def compare_baselines(
    before: ProjectRevision, now: ProjectRevision, changed: Sequence[str], findings: Findings
) -> None:
    """A gate that looks further than it did may accept what was there already, but not what came with the change."""
    readers = {
        paths.TESTS_BASELINE: _known_failures,
        paths.CONFORM_BASELINE: _frozen_findings,
        paths.CLIPPY_BASELINE: _accepted_warnings,
        paths.SPECMAP_CONFIG: _dispositioned,
    }
    for baseline, read in readers.items():
        accepted = list(read(before, now)) if baseline in changed else []
        gates_more = baseline == paths.CONFORM_BASELINE and bool(_gated(now) - _gated(before))
        if accepted and (gates_more or _is_adopting(before, now)):
            edited = _edited(before, now, changed)
            accepted = [each for each in accepted if (each.about in edited if each.about else edited)]
        findings.loosened += [(baseline, each.description) for each in accepted[:_LISTED_ENTRIES]]
        if rest := accepted[_LISTED_ENTRIES:]:
            findings.loosened.append((baseline, f"{len(rest)} more new entries"))


def is_first_adoption(before: ProjectRevision, now: ProjectRevision) -> bool:
    """Settings that someone wrote by hand are no adoption."""
    was_set_up = any(before.text(name) is not None for name in (paths.SETTINGS, *paths.DISCIPLINE))
    return not was_set_up and (now.text(paths.SETTINGS) or "").startswith(ADOPTION_HEADING)


def _is_adopting(before: ProjectRevision, now: ProjectRevision) -> bool:
    """Adoption accepts the faults that there are today, and does so once more when it first gates the crates."""
    return is_first_adoption(before, now) or (bool(_gated(now)) and not _gated(before))


def _edited(before: ProjectRevision, now: ProjectRevision, changed: Sequence[str]) -> set[str]:
    return {path for path in changed if _code(before, path) != _code(now, path)}


def _gated(revision: ProjectRevision) -> set[str]:
    policy = revision.typed(paths.CONFORM_POLICY, Policy)
    return set(policy.rust.gated) if policy else set()


def _known_failures(before: ProjectRevision, now: ProjectRevision) -> Iterator[_Acceptance]:
    """An entry may follow its test to another module."""

    def entries(revision: ProjectRevision) -> set[tuple[str, str]]:
        baseline = revision.typed(paths.TESTS_BASELINE, known.Baseline)
        return {(test, status) for test, status in baseline.known.items() if status != "passing"} if baseline else set()

    def function(test: str) -> str:
        return test.rpartition(" ")[2].rpartition("::")[2]

    old, new = entries(before), entries(now)
    removed = Counter((function(test), status) for test, status in old - new)
    for test, status in sorted(new - old):
        removed[function(test), status] -= 1
        if removed[function(test), status] < 0:
            yield _Acceptance(f"{status} {test}", None)


def _frozen_findings(before: ProjectRevision, now: ProjectRevision) -> Iterator[_Acceptance]:
    """An entry may follow its code to a new file."""

    def findings(revision: ProjectRevision) -> set[str]:
        baseline = revision.typed(paths.CONFORM_BASELINE, conform.ConformBaseline)
        return set(baseline.findings) if baseline else set()

    if before.text(paths.CONFORM_POLICY) is None and before.text(paths.CONFORM_BASELINE) is None:
        return
    old, new = findings(before), findings(now)
    removed = old - new
    renumbered = Counter(map(conform.series_of, removed))
    moved = Counter(conform.kind_of(each) for each in removed)
    were_gone = {conform.kind_of(each) for each in removed if before.text(conform.file_of(each)) is None}
    for finding in sorted(new - old):
        file, series, kind = conform.file_of(finding), conform.series_of(finding), conform.kind_of(finding)
        renumbered[series] -= 1
        may_have_moved = before.text(file) is None or kind in were_gone or kind[0] == "R-002"
        if moved[kind] > 0 and (renumbered[series] >= 0 or may_have_moved):
            moved[kind] -= 1
        else:
            yield _Acceptance(f"frozen {finding}", file)


def _accepted_warnings(before: ProjectRevision, now: ProjectRevision) -> Iterator[_Acceptance]:
    """The entries of a file that is gone may follow it."""
    stored = (side.typed(paths.CLIPPY_BASELINE, LintBaseline) for side in (before, now))
    old, new = (each.entries() if each else Baseline() for each in stored)
    gone = {entry.file for entry in old if now.text(entry.file) is None}
    for file in sorted({entry.file for entry in new} - {entry.file for entry in old}):
        own = Baseline({entry: count for entry, count in new.items() if entry.file == file})
        candidates = {each: after_moves(old, Moves(now.call.root, {each: file})) for each in sorted(gone)}
        if source := min(candidates, key=lambda each: len(added_entries(candidates[each], own)), default=None):
            old = candidates[source]
            gone.remove(source)
    for entry in added_entries(old, new):
        yield _Acceptance(f"accepted {entry.key}", entry.file)


def _dispositioned(before: ProjectRevision, now: ProjectRevision) -> Iterator[_Acceptance]:
    """The items of a crate that was exempt as a whole were let pass before. An entry may follow its item."""
    old, new = (side.typed(paths.SPECMAP_CONFIG, Config) for side in (before, now))
    if old is None or new is None:
        return
    exempt = set(old.exempt)
    for package in before.workspace.members:
        if not exempt.isdisjoint(names := (package.name, package.folder.name)):
            exempt.update(names)
    crates = {name.replace("-", "_") for name in exempt}
    symbols = {each.symbol for each in new.dispositioned} - {each.symbol for each in old.dispositioned}
    dropped = {each.symbol for each in old.dispositioned} - {each.symbol for each in new.dispositioned}
    removed = Counter(symbol.rpartition("::")[2] for symbol in dropped)
    for symbol in sorted(symbols):
        crate, name = symbol.partition("::")[0], symbol.rpartition("::")[2]
        removed[name] -= 1
        if removed[name] < 0 and crate.replace("-", "_") not in crates:
            yield _Acceptance(f"dispositioned {symbol}", None)


def _code(revision: ProjectRevision, path: str) -> list[Words]:
    """What a file does, whatever its layout, comments and tags."""
    if not path.endswith(".rs") or path.startswith(f"{paths.SPECMARK}/"):
        return []
    leaves = (item for item in revision.items(path) if not item.holds_items and not item.is_nested)
    return [item.words for item in leaves if item.kind != "use" and item.name != "scope"]

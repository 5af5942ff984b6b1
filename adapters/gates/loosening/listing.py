"""Building both sides, and asking the test harness and rustc what there is. No test is run.

The revision is built in a target folder of its own, since cargo would take its artifacts for those of the project. What
it gave is kept, so that costs one build for each commit.
"""

import os
from collections import Counter, defaultdict
from collections.abc import Collection

from msgspec import Struct
from msgspec.structs import replace

from rust_ai_native.adapters.cargo.build import CargoBuild, run_build
from rust_ai_native.adapters.cargo.inputs import compiled_for
from rust_ai_native.adapters.cargo.metadata import describe
from rust_ai_native.adapters.cargo.selection import Selection
from rust_ai_native.adapters.cargo.testing.binaries import recording_binaries
from rust_ai_native.adapters.cargo.testing.target_runners import find_runners
from rust_ai_native.adapters.gates.loosening.edits import Edits
from rust_ai_native.adapters.gates.loosening.mirror import CACHE_PART, whole_copy
from rust_ai_native.adapters.gates.loosening.pairing import Pairing
from rust_ai_native.adapters.gates.loosening.results import Findings
from rust_ai_native.adapters.gates.loosening.revision import ProjectRevision
from rust_ai_native.adapters.project import git, toolchain
from rust_ai_native.adapters.project.cargo_config import CargoConfig, flag_for
from rust_ai_native.adapters.project.configuration import MANIFEST
from rust_ai_native.supervisor.cache import project_cache
from rust_ai_native.supervisor.children.command import Finished
from rust_ai_native.supervisor.quantities import some_of
from rust_ai_native.supervisor.stored import Stored
from rust_ai_native.supervisor.tools.call import Call

_LISTINGS = (["--list", "--format=terse"], ["--list", "--format=terse", "--ignored"])


class DoesNotBuild(Exception):
    """Its argument is the first error."""


class ListedTest(Struct, frozen=True, array_like=True, order=True):
    file: str
    """The root of its target, or the file that holds a doctest."""
    path: str
    is_doctest: bool

    @property
    def name(self) -> str:
        return self.path.rpartition("::")[2]


class Listing(Struct):
    tests: list[ListedTest] = []
    """Those that are not ignored."""
    files: set[str] = set()


async def list_now(call: Call, now: ProjectRevision) -> Listing:
    return await _list(call, now.tested_selections, str(call.root), [])


async def list_before(call: Call, before: ProjectRevision, now: ProjectRevision, edits: Edits) -> Listing:
    folder = project_cache(call.root, CACHE_PART)
    flags = [[*each.flags(), *each.test_target_flags()] for each in before.tested_selections]
    revision = await git.commit_id(call, edits.revision) if edits.is_commit else edits.revision
    identity = (revision, flags, CargoConfig(call.root).possible_rustflags())
    stored = Stored(call.root, CACHE_PART, "listing", Listing, version=repr(identity))
    if (kept := stored.load()) is not None:
        return kept
    async with whole_copy(call, now.workspace, edits) as root:
        target = str(folder / "target")
        workspace = replace(await describe(call, root), target_directory=target, build_directory=None)
        selections = [
            replace(each, workspace=workspace, packages=[workspace.member(package.name) for package in each.packages])
            for each in before.tested_selections
        ]
        build_folder = flag_for(("build", "build-dir"), target)
        place = [f"--manifest-path={root}/{MANIFEST}", f"--target-dir={target}", build_folder]
        listing = await _list(call, selections, root, place)
    stored.save(listing)
    return listing


def compare_listings(old: Listing, new: Listing, now: ProjectRevision, findings: Findings) -> None:
    """Adds what the text did not show. A test that a macro made counts as renamed if another came beside it."""
    tests = Pairing(old.tests, new.tests)
    tests.by_key(lambda test: test)
    tests.by_key(lambda test: (test.path, test.is_doctest))
    tests.by_key(lambda test: (test.name, test.is_doctest))
    judged = findings.judged_tests
    tests.gone = [test for test in tests.gone if not _is_among(test, judged)]
    tests.added = [test for test in tests.added if not _is_among(test, findings.written_tests)]
    tests.by_key(lambda test: (test.file, test.path.rpartition("::")[0], test.is_doctest))
    by_file = defaultdict(list)
    for test in tests.gone:
        by_file[test.file].append(f"a doctest of {test.path or 'the file'}" if test.is_doctest else test.path)
    for file, names in by_file.items():
        subject = f"test {names[0]} no longer runs" if len(names) == 1 else f"{len(names)} tests no longer run"
        findings.loosened.append((file, subject + (f": {some_of(names)}" if names[1:] else "")))
    for file in sorted(old.files - new.files):
        if now.text(file) is not None and now.holds(file) is not False:
            findings.loosened.append((file, "is no longer compiled"))


def _is_among(test: ListedTest, names: Collection[str]) -> bool:
    """`#[rstest]` and the like make a module of the function's name, with a test for each case."""
    if test.is_doctest:
        return f"{test.file} doctest" in names
    *modules, name = test.path.split("::")
    return name in names or (bool(modules) and modules[-1] in names and modules[-1] not in ("test", "tests"))


async def _list(call: Call, selections: list[Selection], root: str, place: list[str]) -> Listing:
    tests, files = Counter[ListedTest](), set[str]()
    for selection in (each for each in selections if each.packages):
        flags = [*place, *selection.flags()]
        targets = selection.test_target_flags() or ["--tests"]
        runners = await find_runners(call, selection.workspace, [*flags, *targets])
        with recording_binaries(runners) as recording:
            build = CargoBuild("test", [*flags, *targets, *recording.cargo_flags])
            built = await run_build(call, selection.workspace, build, env=recording.env, quiet=True)
            if not built.passed:
                raise DoesNotBuild(built.messages.errors[0].message)
            binaries = recording.binaries(selection.workspace, built.messages)
        found = Counter[ListedTest]()
        for binary in (each for each in binaries if each.has_harness):
            listed = [await call.run(binary.command(options, stdout="keep", quiet=True)) for options in _LISTINGS]
            file = os.path.relpath(binary.target.src_path, root)
            found.update(ListedTest(file, path, False) for path in _not_ignored(listed))
        if any(target.doctest for package in selection.packages for target in package.targets):
            found.update(await _doctests(call, flags))
        tests |= found
        read = await call.in_thread(compiled_for, selection.workspace, built.messages.artifacts)
        files.update(os.path.relpath(path, root) for path in read if path.endswith(".rs"))
    return Listing(sorted(tests.elements()), files)


async def _doctests(call: Call, flags: list[str]) -> list[ListedTest]:
    """They are listed as `src/lib.rs - parse (line 3)`."""
    commands = (("cargo", "test", "--doc", *flags, "--", *options) for options in _LISTINGS)
    listed = [await call.run(toolchain.command(call.root, *argv, stdout="keep", quiet=True)) for argv in commands]
    parts = (name.rpartition("(line ")[0].partition(" - ") for name in _not_ignored(listed))
    return [ListedTest(file, item.strip(), True) for file, _, item in parts]


def _not_ignored(listed: list[Finished]) -> list[str]:
    """From a listing of all tests, and one of those that are ignored."""
    if failed := next((each for each in listed if not each.ok), None):
        raise DoesNotBuild(f"its tests cannot be listed: {failed.output.text().strip()[-200:]}")
    every, ignored = (Counter(each.stdout.decode(errors="replace").splitlines()) for each in listed)
    return [line.removesuffix(": test") for line in (every - ignored).elements() if line.endswith(": test")]

"""Which packages a change selects, as a table. `app` depends on `base`, and the tests of `checks` on `app`."""

import pytest

from rust_ai_native.adapters.cargo.graph import PackageGraph
from rust_ai_native.adapters.cargo.inputs import BuildInputs
from rust_ai_native.adapters.cargo.metadata import Dependency, Package, Target, Workspace
from rust_ai_native.adapters.cargo.ownership import Ownership
from rust_ai_native.adapters.gates.affected import AffectsAll, RecordedRead, Survey, affected_by

pytestmark = pytest.mark.quick

ROOT = "/no/such/workspace"
NEEDS = {"base": [], "app": [Dependency("base")], "checks": [Dependency("app", kind="dev")], "tool": [], "other": []}
ALL = "every package"


def member(name):
    kind, file = ("bin", "main") if name == "tool" else ("lib", "lib")
    target = Target(name=name, kind=[kind], src_path=f"{ROOT}/{name}/src/{file}.rs", edition="2021")
    return Package(name, name, "0.1.0", f"{ROOT}/{name}/Cargo.toml", [target], NEEDS[name], {})


def paths(*files):
    return frozenset(f"{ROOT}/{file}" for file in files)


def selected(changed, *, sources=None, recorded=(), macros=None, never_built=(), excluded=()):
    members = list(map(member, NEEDS))
    workspace = Workspace(members, list(NEEDS), ROOT, f"{ROOT}/target")
    built = [each for each in members if each.name not in never_built]
    own_roots = [RecordedRead(each.name, BuildInputs(frozenset([each.targets[0].src_path]))) for each in built]
    survey = Survey(
        changed=set(paths(changed)),
        members=members,
        included={f"{ROOT}/{name}" for name in NEEDS if name not in excluded},
        ownership=Ownership(workspace, {f"{ROOT}/{name}": name for name in NEEDS}),
        graph=PackageGraph(workspace),
        cargo_settings=set(paths("Cargo.lock")),
        sources={f"{ROOT}/{file}": text for file, text in (sources or {}).items()},
        recorded=[*own_roots, *recorded],
        read_by_macros={name: set(paths(file)) for name, file in (macros or {}).items()},
    )
    try:
        return " ".join(sorted(affected_by(survey).packages))
    except AffectsAll:
        return ALL


def read_by(package, *, compiled=(), watched=(), whole_package=False, for_tests=False):
    inputs = BuildInputs(paths(*compiled), paths(*watched), whole_package)
    return {"recorded": [RecordedRead(package, inputs, for_tests)]}


def spelled_in(file, text):
    return {"sources": {file: f'fn f() {{ open("{text}"); }}'}}


CASES = {
    "a library reaches its dependants": ("base/src/a.rs", {}, "app base checks"),
    "a leaf reaches nothing else": ("other/src/a.rs", {}, "other"),
    "a test reaches no dependant": ("base/tests/it.rs", {}, "base"),
    "nor does an example": ("base/examples/a.rs", {}, "base"),
    "unless the library includes it": (
        "base/examples/a.rs",
        read_by("base", compiled=["base/examples/a.rs"]),
        "app base checks",
    ),
    "a member's manifest": ("other/Cargo.toml", {}, ALL),
    "the lock file": ("Cargo.lock", {}, ALL),
    "our settings": ("rust-ai-native.toml", {}, ALL),
    "clippy's settings, anywhere": ("other/clippy.toml", {}, ALL),
    "a file in no package": ("data/a.txt", {}, ALL),
    "the same, if rustc is known to read it": ("data/a.txt", read_by("other", compiled=["data/a.txt"]), "other"),
    "an excluded member": ("other/src/a.rs", {"excluded": ["other"]}, ALL),
    "a README": ("base/README.md", {}, ""),
    "a README that is included": ("README.md", read_by("other", compiled=["README.md"]), "other"),
    "other Markdown": ("docs/guide.md", {}, ""),
    "Markdown among tests": ("base/tests/case.md", {}, "base"),
    "the index of the spec": ("specmap.json", {}, ""),
    "what another's test includes": (
        "other/a.txt",
        read_by("base", compiled=["other/a.txt"], for_tests=True),
        "base other",
    ),
    "a folder that a build script watches": ("other/x/a.txt", read_by("tool", watched=["other/x"]), "other tool"),
    "a script that watches its package": ("base/docs/a.md", read_by("base", whole_package=True), "app base checks"),
    "what a macro may read": ("other/a.sql", {"macros": {"tool": "other/a.sql"}}, "other tool"),
    "data, while a package was never built": ("other/a.txt", {"never_built": ["tool"]}, "other tool"),
    "Rust, while a package was never built": ("other/src/a.rs", {"never_built": ["tool"]}, "other"),
    "a path in another's test": ("other/a.txt", spelled_in("base/tests/it.rs", "../other/a.txt"), "base other"),
    "a path in another's library": (
        "other/a.txt",
        spelled_in("base/src/a.rs", "../other/a.txt"),
        "app base checks other",
    ),
    "its folder in a string": ("other/x/a.txt", spelled_in("tool/src/a.rs", "../other/x"), "other tool"),
    "a package's bare name in a string": ("other/src/a.rs", spelled_in("base/src/a.rs", "other"), "other"),
    "a program that another's test starts": ("tool/src/a.rs", spelled_in("other/tests/it.rs", "tool"), "other tool"),
}


@pytest.mark.parametrize(("changed", "facts", "expected"), CASES.values(), ids=CASES)
def test_a_changed_file_selects(changed, facts, expected):
    assert selected(changed, **facts) == expected

"""Loosenings that only git and cargo can tell: members, targets, features, ignored files and submodules."""

import pytest

from rust_ai_native.adapters.gates.loosening.check import check_loosening
from rust_ai_native.adapters.upkeep.specmark import crate_files
from support.calls import plain_call
from support.programs import commit_all, git
from support.projects import manifest, write

TEST = "#[test]\nfn t() {\n    assert_eq!(a::two(), 2);\n}\n"
FEATURES = '[features]\ndefault = ["on"]\non = []\noff = []\n'
WORKSPACE = '[workspace]\nresolver = "2"\nmembers = ["a", "b"]\n'
FILES = {
    ".gitignore": "target\n/.cargo\nlocal.rs\n",
    "Cargo.toml": WORKSPACE,
    "a/Cargo.toml": manifest("a", FEATURES),
    "a/src/lib.rs": '#[cfg(feature = "on")]\nmod gated;\n',
    "a/src/gated.rs": TEST,
    "a/tests/it.rs": TEST.replace("fn t", "fn it"),
    "a/examples/demo.rs": "fn main() {\n    show_it_off();\n}\n",
    "b/Cargo.toml": manifest("b", '[dependencies]\nbeside = { path = "../../beside" }\n'),
    "b/src/lib.rs": "pub fn b() {}\n",
}


@pytest.fixture
def root(tmp_path):
    write(tmp_path / "beside", {"Cargo.toml": manifest("beside"), "src/lib.rs": ""})
    commit_all(write(tmp_path / "app", FILES))
    return (tmp_path / "app").resolve()


async def loosened(root, base=None, may_build=False):
    outcome = await check_loosening(plain_call(root), base, may_build=may_build)
    assert outcome.unchecked is None
    return outcome.failed


@pytest.mark.parametrize(
    ("files", "found"),
    [
        ({"Cargo.toml": WORKSPACE.replace(', "b"', "")}, ["b/Cargo.toml: member b is no longer compiled"]),
        (
            {"a/Cargo.toml": manifest("a", FEATURES.replace('["on"]', "[]"))},
            [
                "a/Cargo.toml: feature on is no longer on",
                "a/src/gated.rs: is no longer compiled",
                'a/src/gated.rs: test t no longer runs (cfg(feature = "on"))',
            ],
        ),
        (
            {"a/Cargo.toml": manifest("a", FEATURES + '[[test]]\nname = "it"\nrequired-features = ["off"]\n')},
            [
                "a/Cargo.toml: test target it is no longer compiled",
                "a/tests/it.rs: test it no longer runs (its file is not compiled)",
            ],
        ),
        ({".cargo/config.toml": "build.rustflags = '-Awarnings'"}, [".cargo/config.toml: rustflags allows warnings"]),
        ({"b/src/lib.rs": "mod local;", "b/src/local.rs": "#![allow(x)]"}, ["b/src/local.rs: new #[allow(x)]"]),
        ({"a/Cargo.toml": manifest("a", FEATURES).replace("0.1.0", "0.2.0"), "a/tests/new.rs": TEST}, []),
        ({"Cargo.toml": WORKSPACE.replace('"b"', '"b", "discipline/specmark"'), **crate_files()}, []),
    ],
)
async def test_the_effects_of_a_manifest_or_an_ignored_file(root, files, found):
    assert await loosened(write(root, files)) == found


async def test_a_moved_target_or_member_is_not_lost_and_a_deleted_one_is(root):
    git(root, "mv", "a/examples/demo.rs", "a/examples/tour.rs")
    git(root, "mv", "a", "first")
    write(root, {"Cargo.toml": WORKSPACE.replace('"a"', '"first"')})
    assert await loosened(root) == []
    (root / "first/examples/tour.rs").unlink()
    assert await loosened(root) == ["first/Cargo.toml: example target demo is no longer compiled"]


async def test_a_member_that_cargo_could_not_load_is_still_missed(root):
    commit_all(write(root, {"b/Cargo.toml": "broken"}))
    outcome = await check_loosening(plain_call(write(root, {"Cargo.toml": WORKSPACE.replace(', "b"', "")})), None)
    assert outcome.failed == ["Cargo.toml: members lost b"] and "cannot load" in outcome.unchecked


async def test_configuration_outside_the_repository(root):
    write(root.parent, {"rustfmt.toml": "disable_all_formatting = true", ".cargo/config.toml": "build.jobs = 1"})
    assert await loosened(root) == [f"{root.parent}/rustfmt.toml: `disable_all_formatting` is now true"]


async def test_a_submodule_in_a_fresh_clone(root):
    local = ("-c", "protocol.file.allow=always")
    commit_all(write(root.parent / "c", {"Cargo.toml": manifest("c"), "src/lib.rs": TEST}))
    git(root, *local, "submodule", "-q", "add", root.parent / "c", "c")
    commit_all(write(root, {"Cargo.toml": WORKSPACE.replace('"b"', '"b", "c"')}))
    git(root, "tag", "start")
    commit_all(write(root.parent / "c", {"src/lib.rs": "#[ignore]\n" + TEST}))
    git(root / "c", *local, "pull", "-q")
    commit_all(root)
    clone = root.parent / "clone"
    git(root.parent, *local, "clone", "-q", "--recurse-submodules", root, clone)
    assert await loosened(clone) == []
    assert await loosened(clone, "start") == ["c/src/lib.rs: test t no longer runs (#[ignore])"]


async def test_a_module_that_a_macro_declares(root):
    declaring = "macro_rules! modules { ($name:ident) => { mod $name; } }\nmodules!(hidden);\n"
    commit_all(write(root, {"b/src/lib.rs": declaring, "b/src/hidden.rs": TEST}))
    write(root, {"b/src/hidden.rs": "#[test]\nfn t() {}\n"})
    assert await loosened(root) == ["b/src/hidden.rs: test t lost the assertion `assert_eq!(a::two(), 2)`"]


async def test_a_module_that_a_macro_of_any_name_declares(root):
    declaring = "macro_rules! modules { ($name:ident) => { mod\n$name; } }\nmodules!(hidden);\n"
    commit_all(write(root, {"b/src/lib.rs": declaring, "b/src/hidden.rs": TEST}))
    write(root, {"b/src/hidden.rs": "#[test]\nfn t() {}\n"})
    assert await loosened(root) == ["b/src/hidden.rs: test t lost the assertion `assert_eq!(a::two(), 2)`"]


async def test_a_macro_call_that_only_mentions_a_module_does_not_keep_it_compiled(project):
    mention = "macro_rules! nothing { ($name:ident) => {} }\nnothing!(inner);\n"
    root = project(
        {".gitignore": "target\n", "src/lib.rs": f"{mention}mod inner;\n", "src/inner.rs": "pub fn f() {}\n"}
    )
    commit_all(root)
    write(root, {"src/lib.rs": mention, "src/inner.rs": "pub fn f() { broken }\n"})
    assert await loosened(root, may_build=True) == ["src/inner.rs: is no longer compiled"]

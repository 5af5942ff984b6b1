"""What a verdict says it did not check, seen through `cargo_check`."""

import json
import subprocess

import pytest
import trio

from rust_ai_native.adapters.cargo.features import enabled_features
from rust_ai_native.adapters.cargo.selection import select_workspace
from rust_ai_native.adapters.cargo.settings import load_settings
from rust_ai_native.adapters.project.arguments import FeatureArguments
from rust_ai_native.adapters.unchecked.drafts import cover_drafts
from rust_ai_native.adapters.unchecked.gaps import find_gaps
from support.calls import plain_call
from support.programs import commit_all
from support.projects import manifest, write

GATED = '#[cfg(feature = "x")]\npub fn g() -> u8 {\n    1\n}\n'
MACROS = """
macro_rules! with_x { ($($item:item)*) => { $(#[cfg(feature = "x")] $item)* } }
with_x! { mod hidden; }
macro_rules! declare { ($name:ident) => { mod $name; } }
declare!(generated);
pub const TEMPLATE: &str = include_str!("page.rs");
#[cfg(target_os = "haiku")]
mod haiku;
#[cfg(test)]
mod checks;
"""
FEATURES = '[features]\ndefault = ["std"]\nstd = []\nx = []\n'
WITH_GAPS = {
    "Cargo.toml": manifest(
        extra=FEATURES + '[[test]]\nname = "e2e"\nrequired-features = ["x"]\n[workspace]\nexclude = ["tools"]\n'
    ),
    ".gitignore": "target\n",
    "src/lib.rs": GATED + MACROS,
    **dict.fromkeys(("src/hidden.rs", "src/generated.rs", "src/page.rs", "src/haiku.rs", "src/checks.rs"), ""),
    **dict.fromkeys(("tests/e2e.rs", "tests/ui/fails.rs", "tests/fixtures/a/src/lib.rs", "tools/src/lib.rs"), ""),
    "tests/fixtures/a/Cargo.toml": manifest("a"),
    "tools/Cargo.toml": manifest("tools"),
}


@pytest.fixture
def checked(serve):
    hosts = {}

    def check(root, **arguments):
        host = hosts.get(root) or hosts.setdefault(root, serve(root, "--tools", "dev"))
        reply = host.call("cargo_check", **arguments)
        assert reply.status == "green" and all(line in reply.text for line in reply.data.get("not_checked", []))
        return reply.data["verdict"].partition("; changed code was never compiled: ")[2], reply.data.get(
            "not_checked", []
        )

    return check


def test_gaps_are_named_and_changes_inside_them_reach_the_verdict(project, checked):
    root = project(WITH_GAPS)
    commit_all(root)
    assert checked(root) == (
        "",
        [
            "features never on: x; features never off: std; targets not built: test e2e (needs x); "
            'code under cfg(target_os = "haiku"); '
            "files that a macro leaves out: src/hidden.rs (add a [[configuration]] to rust-ai-native.toml)",
            "crates outside the workspace: tools (pass one as `root`)",
        ],
    )

    write(root, {"src/lib.rs": "pub fn added() {}\n" + GATED + MACROS})
    assert checked(root)[0] == ""
    write(root, {"src/lib.rs": GATED.replace("1", "2") + MACROS, "tools/src/lib.rs": "fn f() {}"})
    assert checked(root)[0] == 'src/lib.rs:1 (cfg(feature = "x")), tools/src/lib.rs (outside the workspace)'
    changed, lines = checked(root, all_features=True)
    assert (
        changed == "tools/src/lib.rs (outside the workspace)" and "never on" not in lines[0] and "e2e" not in lines[0]
    )

    commit_all(root)
    write(root, {"src/lib.rs": GATED.replace("1", "2") + MACROS.replace("#[cfg(test)]\nmod checks;", "")})
    assert "files that no crate compiles: src/checks.rs (add a `mod`)" in checked(root)[1][1]


def test_a_plain_crate_has_no_gaps_and_a_build_script_decides_its_own_options(project, checked):
    script = 'fn main() { println!("cargo::rustc-check-cfg=cfg(yes, no)\\ncargo::rustc-cfg=yes"); }'
    root = project({"build.rs": script, "src/lib.rs": "#[cfg(yes)]\npub fn f() {}\n#[cfg(not(test))]\npub fn g() {}\n"})
    assert checked(root) == ("", [])
    write(root, {"src/lib.rs": "#[cfg(no)]\npub fn f() {}\n"})
    assert checked(root)[1] == ["code under cfg(no) (add a [[configuration]] to rust-ai-native.toml)"]


def test_the_lines_stay_short_however_much_is_left_out(project, checked):
    files = {"Cargo.toml": manifest(extra="[features]\n" + "".join(f"feature-{n} = []\n" for n in range(60)))}
    files |= {f"src/stray_{n}.rs": "" for n in range(60)} | {f"x/c{n}/Cargo.toml": manifest() for n in range(60)}
    _, lines = checked(project(files | {"src/lib.rs": ""}))
    assert len(lines) == 2 and len("".join(lines)) <= 400 and "".join(lines).count(" more") == 3


@pytest.mark.parametrize("chosen", [{}, {"no_default_features": True}, {"features": ["app/more"]}], ids=str)
def test_features_are_resolved_as_cargo_does(project, chosen):
    needs = """
        [workspace]
        members = ["c"]
        [dependencies]
        a = { path = "a", default-features = false, features = ["one"] }
        renamed = { package = "b", path = "b", optional = true }
        [dev-dependencies]
        a = { path = "a", default-features = false, features = ["three"] }
        c = { version = "0.1", features = ["one"] }
        [patch.crates-io]
        c = { path = "c" }
        [target.'cfg(target_os = "haiku")'.dependencies]
        d = { path = "d", optional = true }
        [features]
        default = ["d/one", "a/two", "renamed?/two"]
        more = ["dep:renamed"]
    """
    offers = '[features]\ndefault = []\none = ["implied"]\nimplied = []\ntwo = []\nthree = []\nnever = []\n'
    files = {
        "Cargo.toml": manifest(extra=needs),
        "a/Cargo.toml": manifest("a", offers),
        "b/Cargo.toml": manifest("b", offers),
    }
    root = project(files | dict.fromkeys(("src/lib.rs", "a/src/lib.rs", "b/src/lib.rs", "c/src/lib.rs"), ""))
    write(root, {"c/Cargo.toml": manifest("c", offers), "d/Cargo.toml": manifest("d", offers), "d/src/lib.rs": ""})
    selection = trio.run(select_workspace, plain_call(root), FeatureArguments(**chosen))
    without_a_lock_file = enabled_features(plain_call(root), selection)
    assert not (root / "Cargo.lock").exists()
    argv = ["cargo", "check", *selection.flags(), "--all-targets", "--offline", "--message-format=json"]
    said = map(json.loads, subprocess.run(argv, cwd=root, capture_output=True, check=True).stdout.splitlines())
    by_cargo = {each["target"]["name"]: set(each["features"]) for each in said if "features" in each}
    assert enabled_features(plain_call(root), selection) == without_a_lock_file == by_cargo


def test_a_draft_gets_the_configurations_that_compile_its_gated_code(project):
    settings = """
        [[configuration]]
        name = "bare"
        no_default_features = true
        [[configuration]]
        name = "x"
        features = ["x"]
    """
    root = project(WITH_GAPS | {"rust-ai-native.toml": settings})

    def cover(drafts):
        call = plain_call(root)
        found = trio.run(cover_drafts, call, trio.run(select_workspace, call), drafts)
        return [each.name for each in found.configurations], found.lines, found.verdict_suffix

    assert cover({"src/checks.rs": "fn f() {}"}) == ([], [], "")
    assert cover({"src/lib.rs": GATED}) == (["x"], [], "")
    assert cover({"src/lib.rs": '#[cfg(not(feature = "std"))] mod new;', "src/new.rs": ""}) == (["bare"], [], "")
    names, lines, suffix = cover({"src/haiku.rs": "fn f() {}"})
    place = 'src/haiku.rs (cfg(target_os = "haiku"))'
    assert names == [] and lines[0].startswith(f"inactive code: {place}") and suffix.endswith(place)


@pytest.mark.parametrize(("verb", "named"), [("clippy", "src/checks.rs and 1 more"), ("test", None)])
def test_tests_that_a_configuration_compiles_and_does_not_run_are_named(project, verb, named):
    settings = f'[[configuration]]\nname = "x"\nfeatures = ["x"]\nrun = "{verb}"\n'
    gated_test = '#[tokio::test(flavor = "x")]\n#[cfg(feature = "x")]\nasync fn gated() {}\n#[test]\nfn plain() {}\n'
    root = project(WITH_GAPS | {"rust-ai-native.toml": settings, "src/checks.rs": gated_test})
    call = plain_call(root)
    selection = trio.run(select_workspace, call)
    selections = [selection, *map(selection.under, load_settings(root).configurations)]
    said = "\n".join(trio.run(find_gaps, call, selections).lines)
    assert f"only compiled: {named} (" in said if named else "only compiled" not in said, said


def test_a_module_behind_a_link_is_compiled_and_any_name_can_be_shown(project):
    root = project({"src/lib.rs": "mod linked;\n", "src/real.rs": "", "src/caf\udce9.rs": ""})
    (root / "src/linked.rs").symlink_to("real.rs")
    call = plain_call(root)
    gaps = trio.run(find_gaps, call, [trio.run(select_workspace, call)])
    assert gaps.lines == ["files that no crate compiles: src/caf?.rs (add a `mod`)"]

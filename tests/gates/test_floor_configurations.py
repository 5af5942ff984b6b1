"""The floor's further steps: configurations, the build without dev-dependencies, and the project's own commands."""

import json
import re
import sys
from pathlib import Path

from support.programs import cli, commit_all, executable
from support.projects import manifest, write
from support.suites import FAIL, PASS, WAITS, lib, release, starts, statuses, with_baseline

SETTINGS = "rust-ai-native.toml"
FEATURES = '[features]\ndefault = ["std"]\nstd = []\nextra = []\n'
CONFIGURATIONS = """\
[[configuration]]
name = "no-std"
no_default_features = true

[[configuration]]
name = "lints"
all_features = true
run = "clippy"

[[configuration]]
name = "extra"
features = ["extra"]
run = "test"
"""
NO_STD = '#![cfg_attr(not(feature = "std"), no_std)]\n'
EXTRA = '#[cfg(feature = "extra")]\n'


def compiled_anything(reply):
    return re.search(r"^ +(Compiling|Checking) ", Path(reply.data["log"]).read_text(), re.MULTILINE)


def command(name, *argv, env=""):
    return f'[[command]]\nname = "{name}"\nrun = {json.dumps(argv)}\nenv = {{ {env} }}\n'


def test_each_configuration_is_a_step_that_its_failures_name(project, serve):
    known_failure = EXTRA + lib(FAIL)["src/lib.rs"]
    files = {"Cargo.toml": manifest(extra=FEATURES), SETTINGS: CONFIGURATIONS, "src/lib.rs": NO_STD + known_failure}
    files["tests/it.rs"] = lib(PASS)["src/lib.rs"]
    root = with_baseline(project(files), {"app t0": "failing-known"})
    host = serve(root)
    reply = host.call("floor")
    assert reply.status == "green" and {"no-std", "lints", "extra"} <= statuses(reply).keys(), reply
    assert not compiled_anything(host.call("floor"))

    faults = {
        "no-std": ("pub use std::fs;\n", "E0432"),
        "lints": (EXTRA + "pub fn one() -> u8 {\n    return 1;\n}\n", "needless_return"),
        "extra": (known_failure.replace("t0", "fresh"), "one is not two"),
    }
    for name, (source, words) in faults.items():
        write(root, {"src/lib.rs": NO_STD + source})
        reply = host.call("floor")
        assert reply.data["verdict"] == f"floor: red at {name}", reply
        assert (
            reply.data["failed"][0].endswith(f"[{name}]") and words in reply.data["errors"][0] and words in reply.text
        )


def test_a_library_that_needs_a_dev_dependency_s_feature_is_red(project, serve):
    needs = (
        '[dependencies]\ndep = { path = "../dep" }\n[dev-dependencies]\ndep = { path = "../dep", features = [%s] }\n'
    )
    files = {
        "Cargo.toml": '[workspace]\nresolver = "2"\nmembers = ["app", "dep"]\n',
        "dep/Cargo.toml": manifest("dep", FEATURES),
        "dep/src/lib.rs": EXTRA + "pub fn mock() {}\n",
        "app/Cargo.toml": manifest("app", needs % '"std"'),
        "app/src/lib.rs": "//! A library.\n",
    }
    root = project(files)
    host = serve(root)
    host.call("floor")  # Until there is a Cargo.lock, the plain build runs to be safe.
    assert "build" not in statuses(host.call("floor"))
    write(root, {"app/Cargo.toml": manifest("app", needs % '"extra"'), "app/src/lib.rs": "pub use dep::mock;\n"})
    reply = host.call("floor")
    assert reply.data["verdict"] == "floor: red at build" and "app/src/lib.rs:1" in reply.text
    write(root, {SETTINGS: '[[configuration]]\nname = "again"\nrun = "test"\n'})
    assert host.call("floor", keep_going=True).data["verdict"] == "floor: red at build, again"


def test_commands_run_in_order_with_their_variables_and_no_shell(project, serve):
    notes = "import os, sys; open('target/said', 'a').write(os.environ.get('WORD', '') + sys.argv[1])"
    steps = command("one", sys.executable, "-c", notes, "$HOME;", env='WORD = "é"')
    root = project({SETTINGS: steps + command("two", sys.executable, "-c", notes, "*")})
    host = serve(root)
    assert statuses(host.call("floor"))["two"] == "green"
    assert (root / "target/said").read_text() == "é$HOME;*"

    endings = [
        (("sh", "-c", "echo licence trouble; exit 3"), "red", "licence trouble"),
        (("no-such-program",), "refused", "no-such-program"),
        (("cargo", "no-such-command"), "refused", "no-such-command"),
        (("sh", "-c", "kill -KILL $$"), "refused", "SIGKILL"),
        ((executable(), "floor"), "red", "would never end"),
    ]
    for argv, status, words in endings:
        write(root, {SETTINGS: command("own", *argv) + command("later", "true")})
        reply = host.call("floor")
        assert reply.status == statuses(reply)["own"] == status and "later" not in statuses(reply), reply
        assert words in reply.text and words in json.dumps(reply.data)


def test_the_step_that_failed_last_time_runs_before_the_tests(project, serve):
    root = project(WAITS)
    write(root, {"examples/linted.rs": "fn main() {\n    return;\n}\n", "target/go": ""})
    host = serve(root)
    assert host.call("floor").data["verdict"] == "floor: red at clippy"
    (root / "target/go").unlink()
    reply = host.call("floor")
    assert reply.data["verdict"] == "floor: red at clippy" and "not run: test" in reply.text
    assert starts(root) == 1
    release(root)
    reply = host.call("floor", keep_going=True)
    assert statuses(reply).get("test") == "green", reply


def test_what_was_not_checked_is_named_and_changed_code_in_the_verdict(project, serve):
    gated_test = '[[test]]\nname = "slow"\nrequired-features = ["extra"]\n'
    files = {"Cargo.toml": manifest(extra=FEATURES + gated_test), "tests/slow.rs": "//! Slow.\n"}
    root = project(files | {"src/stray.rs": "//! In no crate.\n", ".gitignore": "target\n"})
    host = serve(root)
    assert any(line.startswith("loosening: ") for line in host.call("floor").data["not_checked"])
    commit_all(root)
    reply = host.call("floor")
    for form in (reply.text, " ".join(reply.data["not_checked"])):
        assert all(name in form for name in ("extra", "slow", "src/stray.rs"))
    assert "never compiled" not in reply.data["verdict"]
    write(root, {"src/lib.rs": EXTRA + 'pub const A: u8 = "a";\n'})
    assert "never compiled: src/lib.rs" in host.call("floor").data["verdict"]
    write(
        root, {"src/lib.rs": "//! A library.\n", SETTINGS: CONFIGURATIONS.partition('[[configuration]]\nname = "ex')[0]}
    )
    assert "compiled but not tested: test slow; features extra" in host.call("floor").text


def test_the_tests_of_a_shared_library_in_two_configurations_compile_once(project, serve):
    kinds = '[lib]\ncrate-type = ["cdylib", "rlib"]\n'
    files = {"Cargo.toml": manifest(extra=kinds + FEATURES), "tests/it.rs": lib(PASS)["src/lib.rs"], **lib(PASS)}
    host = serve(project(files | {SETTINGS: '[[configuration]]\nname = "é"\nall_features = true\nrun = "test"\n'}))
    host.call("floor")
    reply = host.call("floor")
    assert statuses(reply)["é"] == "green" and not compiled_anything(reply), reply


def test_results_stay_short_on_a_large_workspace(project, serve):
    files = {"Cargo.toml": '[workspace]\nresolver = "2"\nmembers = ["crates/*"]\n', ".gitignore": "target\n"}
    for name in (f"a-crate-with-a-long-name-{number}" for number in range(12)):
        files[f"crates/{name}/Cargo.toml"] = manifest(name, "[lib]\ndoctest = false\n" + FEATURES)
        files[f"crates/{name}/src/lib.rs"] = lib(PASS)["src/lib.rs"]
    root = project(files | {SETTINGS: "".join(command(f"own-check-{number}", "true") for number in range(3))})
    assert cli(root, "init").returncode == 0
    commit_all(root)
    host = serve(root)

    def sizes(reply):
        """The text, and the structure apart from its steps, which are always all there."""
        return len(reply.text.encode()), len(json.dumps(reply.data | {"steps": []}, separators=(",", ":")).encode())

    reply = host.call("floor")
    assert reply.status == "green" and max(sizes(reply)) <= 1000, reply
    steps = [step["name"] for step in reply.data["steps"]]
    write(root, {"crates/a-crate-with-a-long-name-3/src/lib.rs": lib(FAIL)["src/lib.rs"]})
    reply = host.call("floor")
    (failure,) = reply.data["errors"]
    assert [step["name"] for step in reply.data["steps"] if step["note"]] == steps
    assert "one is not two" in reply.text and max(sizes(reply)) <= len(failure + reply.data["failed"][0]) + 800, (
        reply.data
    )

"""The clippy baseline, and reusing whichever clippy build is there."""

import json
import subprocess

from rust_ai_native.adapters.gates.lint_baseline import added_entries, load_baseline
from support.projects import manifest, write

BASELINE = "discipline/registry/clippy-baseline.json"
LINTS = '[lints.clippy]\ntoo_many_lines = "warn"\nunwrap_used = "warn"\n'


def source(methods=8, fields="abc", lines=6, arguments=9, imports="BTreeMap, BTreeSet", second=".unwrap()", more=""):
    statements = "".join(f'    println!("{number}");\n' for number in range(lines))
    return (
        f"use std::collections::{{{imports}}};\n"
        f"struct S {{ {', '.join(f'{name}: u8' for name in fields)} }}\n"
        f"impl S {{\n{''.join(f'fn m{number}(&self) {{}} ' for number in range(methods))}\n}}\n"
        f"pub fn make() {{ let _ = S {{ {', '.join(f'{name}: 1' for name in fields)} }}; }}\n"
        f"pub fn long() {{\n{statements}}}\n"
        f"pub fn wide({', '.join(f'_p{number}: u8' for number in range(arguments))}) {{}}\n"
        f"pub fn sum(a: Option<u8>, b: Option<u8>) -> u8 {{ a.unwrap() + b{second} }}\n"
        "#[test]\nfn uses_one() { make(); let _ = S::m0; }\n" + more
    )


def written_by_version_0_1(root):
    """One entry for each whole warning."""
    argv = ["cargo", "clippy", "--all-targets", "--message-format=json", "--", "-D", "warnings", "--cap-lints=warn"]
    lines = subprocess.run(argv, cwd=root, capture_output=True, check=True).stdout.splitlines()
    said = [each["message"] for each in map(json.loads, lines) if each["reason"] == "compiler-message"]
    keys = {}
    for message in said:
        span = next(span for span in message["spans"] if span["is_primary"])
        line = " ".join(span["text"][0]["text"].split())
        key = f"{message['code']['code']}|src/lib.rs|{message['message']}|{line}"
        keys.setdefault(key, set()).add(span["byte_start"])
    return json.dumps({"schema": 1, "warnings": {key: len(places) for key, places in keys.items()}})


def test_accepted_warnings_may_shrink_and_never_grow(project, serve):
    root = project(
        {
            "Cargo.toml": manifest(extra=LINTS),
            "clippy.toml": "too-many-lines-threshold = 3\n",
            "rustfmt.toml": "disable_all_formatting = true\n",
            "src/lib.rs": source(),
        }
    )
    write(root, {BASELINE: written_by_version_0_1(root)})
    host = serve(root, "--tools", "dev")

    def new_warnings(**changes):
        write(root, {"src/lib.rs": source(**changes)})
        reply = host.call("cargo_check", clippy=True)
        codes = sorted({each["code"].removeprefix("clippy::") for each in reply.data["diagnostics"]})
        assert reply.status == ("red" if codes else "green")
        return codes

    smaller = {
        "methods": 4,
        "fields": "ab",
        "lines": 5,
        "arguments": 8,
        "imports": "BTreeMap",
        "second": ".unwrap_or(0)",
    }
    assert new_warnings(**smaller) == []
    assert new_warnings() == []
    original = load_baseline(root / BASELINE)
    assert host.call("tidy").data["files"] == [BASELINE]  # It now names the eight methods.
    assert new_warnings(**smaller) == []
    larger = {"methods": 9, "lines": 7, "arguments": 10, "imports": "BTreeMap, BTreeSet, HashMap"}
    assert new_warnings(**larger) == ["dead_code", "too_many_arguments", "too_many_lines", "unused_imports"]
    elsewhere = "pub fn other(c: Option<u8>) -> u8 { c.unwrap() }\n"
    assert new_warnings(fields="abd", second=".unwrap_or(0)", more=elsewhere) == ["dead_code", "unwrap_used"]

    # Tidy accepts no growth, and tightens what has shrunk.
    assert new_warnings(lines=7) == ["too_many_lines"] and host.call("tidy").data["files"] == []
    assert new_warnings(lines=5) == [] and host.call("tidy").data["files"] == [BASELINE]
    assert new_warnings(lines=6) == ["too_many_lines"]
    tightened = load_baseline(root / BASELINE)
    assert added_entries(original, tightened) == []
    assert any("(6/3)" in entry.message for entry in added_entries(tightened, original))


def test_the_users_own_clippy_build_is_reused_with_the_same_verdict(project, serve):
    root = project()
    host = serve(root, "--tools", "dev")

    def outputs():
        return {path: path.stat().st_mtime_ns for path in (root / "target/debug/deps").glob("*.rmeta")}

    for arguments in ([], ["--", "-D", "warnings"]):
        assert host.call("cargo_check", clippy=True).status == "green"
        subprocess.run(["cargo", "clippy", "--all-targets", *arguments], cwd=root, capture_output=True, check=True)
        before = outputs()
        assert host.call("cargo_check", clippy=True).status == "green" and outputs() == before

    write(root, {"src/lib.rs": "pub fn f() -> u8 {\n    return 1;\n}\n"})
    subprocess.run(["cargo", "clippy", "--all-targets"], cwd=root, capture_output=True, check=True)
    assert host.call("cargo_check", clippy=True).status == "red"


def test_an_accepted_lint_that_is_an_error_does_not_hide_a_dependants_warning(project, serve):
    line = "pub fn f(a: u8) -> bool { a == a }"
    key = f"clippy::eq_op|dep/src/lib.rs|equal expressions as operands to `==`|{line}"
    root = project(
        {
            "Cargo.toml": manifest(extra='[workspace]\n[dependencies]\ndep = { path = "dep" }\n'),
            "dep/Cargo.toml": manifest("dep"),
            "dep/src/lib.rs": line,
            "src/lib.rs": "fn dead() {}\n",
            BASELINE: json.dumps({"schema": 1, "warnings": {key: 1}}),
        }
    )
    reply = serve(root, "--tools", "dev").call("cargo_check", clippy=True)
    assert (reply.status, [each["code"] for each in reply.data["diagnostics"]]) == ("red", ["dead_code"])

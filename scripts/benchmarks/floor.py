"""`floor` after an edit, beside the reference's and beside its cargo commands run one after another."""

import json
import subprocess
from pathlib import Path

import psutil

from support.programs import commit_all
from support.projects import manifest, write

IN_TURN = [
    "cargo fmt --all --check",
    "cargo test --workspace --quiet",
    "cargo clippy --workspace --all-targets --quiet -- -D warnings",
    "cargo nextest run --workspace --no-fail-fast --no-tests=pass --status-level all",
]
WAITS = "std::thread::sleep(std::time::Duration::from_millis(500));"
COMPUTES = "assert!((0..40_000_000_u64).fold(1, |a, b| a ^ b.wrapping_mul(a)) != 7);"
INSTANT = 'assert_eq!("1".parse(), Ok(1));'


def run(bench):
    for name, body in (("wait", WAITS), ("compute", COMPUTES)):
        compare(bench, f"24 tests that {name}", lambda body=body: workspace(bench, crates=3, tests=8, body=body))
    compare(bench, "tiny crate", bench.tiny)
    for project in bench.projects:
        compare(bench, project.name, lambda project=project: bench.copy(project))
    compare(
        bench,
        "`changed`, a leaf of 30 crates",
        lambda: workspace(bench, crates=30, tests=8, body=INSTANT),
        changed=True,
    )
    scale(bench)
    cargo_test(bench)


def workspace(bench, *, crates, tests, body):
    """A base crate and its dependants, each with unit tests and a doctest."""
    files = {"Cargo.toml": '[workspace]\nresolver = "2"\nmembers = ["crates/*"]\n'}
    for index in range(crates):
        needs = '[dependencies]\nc00 = { path = "../c00" }\n' if index else ""
        source = f"/// ```\n/// c{index:02}::run();\n/// ```\npub fn run() {{}}\n"
        source += "".join(f"\n#[test]\nfn t{number}() {{\n    {body}\n}}\n" for number in range(tests))
        files |= {
            f"crates/c{index:02}/Cargo.toml": manifest(f"c{index:02}", needs),
            f"crates/c{index:02}/src/lib.rs": source,
        }
    return bench.tiny(files)


def compare(bench, label, make, **arguments):
    """Each side has a copy of its own. Both run every step, so that a project that is red takes the same path."""
    roots = {side: prepared(bench, make(), theirs=side == "theirs") for side in ("ours", "theirs")}
    edited = {side: last_library(root) for side, root in roots.items()}
    options = {"before": lambda side: bench.edit(edited[side]), "rounds": min(bench.rounds, 3)}

    def in_turn():
        return all([bench.shell(roots["theirs"], *command.split()) for command in IN_TURN])  # noqa: C419

    with bench.ours(roots["ours"]) as ours:

        def floor():
            return not ours.call("floor", keep_going=True, **arguments).is_error

        if bench.reference:
            with bench.theirs(roots["theirs"]) as theirs:
                bench.compare(
                    f"floor, {label}", floor, lambda: not theirs.call("floor", keep_going=True).is_error, **options
                )
        if not bench.reference or label == "tiny crate":
            bench.compare(f"floor, {label}", floor, in_turn, against="cargo in turn", **options)


def prepared(bench, root, *, theirs):
    """Set up so that the static gates pass, and the comparison is about the work and not about the first red."""
    write(root, {".gitignore": "target\n"})
    theirs = theirs and bool(bench.reference)
    bench.command(root, "rust-ai-native", "init", "--path", root, theirs=theirs)
    units = json.dumps([*(each.name for each in root.glob("crates/*")), root.name, *package_names(root)])
    write(root, {"specmap.toml": (root / "specmap.toml").read_text().replace("exempt = []", f"exempt = {units}")})
    for command in (["conform", "freeze"], ["specmap"]):
        bench.command(root, "rust-ai-native", *command, "--path", root, theirs=theirs)
    bench.shell(root, "cargo", "fetch")
    commit_all(root)
    return root


def members(root):
    argv = ["cargo", "metadata", "--no-deps", "--format-version=1"]
    return json.loads(subprocess.run(argv, cwd=root, capture_output=True, check=True).stdout)["packages"]


def package_names(root):
    return [name for each in members(root) for name in (each["name"], Path(each["manifest_path"]).parent.name)]


def last_library(root):
    return max(target["src_path"] for each in members(root) for target in each["targets"] if target["kind"] == ["lib"])


def scale(bench):
    for tests in (100, 1000):
        root = workspace(bench, crates=10, tests=tests, body=INSTANT)
        bench.command(root, "rust-ai-native", "init")
        bench.shell(root, "cargo", "test", "--no-run")
        with bench.ours(root) as host:
            label = f"test_gate, {10 * tests} tests"
            bench.compare(label, lambda host=host: host.call("test_gate").status, rounds=1, warm_up=False)
            server = psutil.Process(host.process.pid)
            bench.note(
                label,
                f"the server took {sum(server.cpu_times()[:2]):.1f} s of CPU and {server.memory_info().rss >> 20} MB",
            )


def cargo_test(bench):
    root = workspace(bench, crates=3, tests=20, body=INSTANT)
    write(root, {"crates/c01/tests/it.rs": "#[test]\nfn adds() {\n    assert_eq!(1 + 1, 3);\n}\n"})
    argv = ["cargo", "test", "--workspace", "--no-fail-fast"]
    with bench.ours(root, "--tools", "core,dev") as host:
        red = lambda: not host.call("cargo_test").is_error  # noqa: E731
        bench.compare("cargo_test, one failure in 64", red, lambda: bench.shell(root, *argv), against="cargo")
        ours = len(host.call("cargo_test").text.encode())
    theirs = len(subprocess.run(argv, cwd=root, stdout=subprocess.PIPE, stderr=subprocess.STDOUT).stdout)
    bench.note("cargo_test, size of that result", f"ours {ours} bytes | cargo {theirs} bytes | {ours / theirs:.0%}")

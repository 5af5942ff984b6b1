"""Random projects and random changes. After each change the floor and `tcg_validate` must agree with cargo.

A project gets its values from *sites*: files that reach a test by different ways. A change makes one site good, wrong
(a test fails) or broken (it does not compile). The truth is cargo on a copy that was never built.

Each project also has tests that only a faithful runner gets right: they depend on cargo's order, write in the tree, or
start cargo. A red floor may say that it is no last word, since a test ran alone or a file changed under a failed test.
Then the same call is made once more, and that one must agree.
"""

import argparse
import os
import random
import shutil
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass, field
from pathlib import Path

from support.host import Host
from support.programs import cli, commit_all
from support.projects import manifest, write

VALUES = {"good": "1", "also good": "2 - 1", "wrong": "2", "broken": "()"}
WAYS = ["module", "link", "include", "ignored", "script", "quiet script", "macro", "fixture", "path", "patch", "config"]
MANNERS = ["order", "writes", "cargo"]
_FUNCTION = "pub fn value() -> u8 {{\n    {}\n}}\n"
_SCRIPT = """fn main() {{
    {}let out = std::env::var("OUT_DIR").unwrap();
    std::fs::copy("script.in", out + "/made.rs").unwrap();
}}
"""
_MACRO = """#[proc_macro]
pub fn read(_: proc_macro::TokenStream) -> proc_macro::TokenStream {
    let folder = std::env::var("CARGO_MANIFEST_DIR").unwrap();
    let text = std::fs::read_to_string(folder + "/macro.in").unwrap();
    text.parse().unwrap()
}
"""
_FIXTURE = """#[test]
fn fixture() {
    let text = std::fs::read_to_string("tests/fixture.txt").unwrap();
    assert!(text.contains('1'));
}
"""
# The first test binary leaves the value for the second, which takes it away.
_LEAVES = """#[test]
fn leaves() {
    std::thread::sleep(std::time::Duration::from_millis(200));
    let store = concat!(env!("CARGO_TARGET_TMPDIR"), "/store");
    std::fs::write(store, [NAME::value()]).unwrap();
}
"""
_TAKES = """#[test]
fn takes() {
    let store = concat!(env!("CARGO_TARGET_TMPDIR"), "/store");
    let found = std::fs::read(store).unwrap();
    std::fs::remove_file(store).unwrap();
    assert_eq!(found, [1]);
}
"""
_WRITES = """#[test]
fn writes() {
    let mine = std::fs::read("swapped.txt").unwrap();
    std::fs::write("swapped.txt", "in use").unwrap();
    std::thread::sleep(std::time::Duration::from_millis(400));
    std::fs::write("swapped.txt", mine).unwrap();
    std::fs::write("report.txt", std::process::id().to_string()).unwrap();
    assert_eq!(NAME::value(), 1);
}
"""
_STARTS_CARGO = """#[test]
fn starts_cargo() {
    let mut cargo = std::process::Command::new(env!("CARGO"));
    let ran = cargo.args(["run", "--example", "shows"]).output().unwrap();
    let said = String::from_utf8_lossy(&ran.stderr);
    assert!(!said.contains("lock on build directory"), "{said}");
    assert!(!said.contains("lock on artifact directory"), "{said}");
    assert_eq!(ran.stdout, b"1");
}
"""
_FILES_BY_MANNER = {
    "order": {"tests/a.rs": _LEAVES, "tests/b.rs": _TAKES},
    "writes": {"tests/it.rs": _WRITES, "swapped.txt": "mine"},
    "cargo": {"tests/it.rs": _STARTS_CARGO, "examples/shows.rs": 'fn main() {\n    print!("{}", NAME::value());\n}\n'},
}


@dataclass
class EditSite:
    way: str
    file: str
    """Relative to the folder that holds the project and the crates outside it."""
    member: str

    def text(self, state):
        return _FUNCTION.format(VALUES[state])


@dataclass
class Tally:
    changes: int = 0
    second_calls: int = 0
    disagreements: list[str] = field(default_factory=list)


def make_project(folder, chance):
    """Gives the sites, which all start good. The workspace is `app`, and each member has one."""
    ways = chance.sample(WAYS, 4)
    manners = [*chance.sample(MANNERS, 2), None, None]
    sites = [_add_member(folder, f"m{number}", way, manners[number], chance) for number, way in enumerate(ways)]
    members = ", ".join(f'"{name}"' for name in [*(site.member for site in sites), *(["reader"] * ("macro" in ways))])
    top = f'[workspace]\nresolver = "2"\nmembers = [{members}]\nexclude = ["vendor"]\n'
    if "patch" in ways:
        top += '[patch.crates-io]\npatch = { path = "vendor/patch" }\n'
    if "config" in ways:
        write(folder, {"app/.cargo/config.toml": '[patch.crates-io]\nconfig = { path = "vendor/config" }\n'})
    write(folder, {"app/Cargo.toml": top, "app/.gitignore": "target\nignored\n"})
    write(folder, {site.file: site.text("good") for site in sites})
    return sites


def _add_member(folder, name, way, manner, chance):
    home = f"app/{name}"
    settings = '[lib]\ncrate-type = ["cdylib", "rlib"]\n' if chance.random() < 0.25 else ""
    files = {}
    if way in ("module", "link"):
        file, library = f"{home}/src/inner.rs", "mod inner;\npub use inner::value;\n"
    elif way in ("include", "ignored"):
        file = "app/ignored/value.in" if way == "ignored" else "shared/value.in"
        library = f'include!("{os.path.relpath(file, f"{home}/src")}");\n'
    elif way in ("script", "quiet script"):
        says = 'println!("cargo:rerun-if-changed=script.in");\n    ' if way == "script" else ""
        files[f"{home}/build.rs"] = _SCRIPT.format(says)
        file, library = f"{home}/script.in", 'include!(concat!(env!("OUT_DIR"), "/made.rs"));\n'
    elif way == "macro":
        files["app/reader/Cargo.toml"] = manifest("reader", "[lib]\nproc-macro = true\n")
        files["app/reader/src/lib.rs"] = _MACRO
        settings += '[dependencies]\nreader = { path = "../reader" }\n'
        file, library = f"{home}/macro.in", "reader::read!();\n"
    elif way == "fixture":
        files[f"{home}/tests/fixture.rs"] = _FIXTURE
        file, library = f"{home}/tests/fixture.txt", _FUNCTION.format(1)
    else:
        crate = "path" if way == "path" else f"app/vendor/{way}"
        source = '{ path = "../../path" }' if way == "path" else '"0.1"'
        files[f"{crate}/Cargo.toml"] = manifest(way)
        settings += f"[dependencies]\n{way} = {source}\n"
        file, library = f"{crate}/src/lib.rs", f"pub use {way}::value;\n"
    check = f"assert_eq!({name}::value(), 1);"
    if manner:
        files |= {f"{home}/{path}": text.replace("NAME", name) for path, text in _FILES_BY_MANNER[manner].items()}
    elif chance.random() < 0.3:
        library = f"//! ```\n//! {check}\n//! ```\n\n{library}"
    else:
        files[f"{home}/tests/it.rs"] = f"#[test]\nfn is_one() {{\n    {check}\n}}\n"
    write(folder, files | {f"{home}/Cargo.toml": manifest(name, settings), f"{home}/src/lib.rs": library})
    return EditSite(way, file, name)


def change(folder, site, state, how):
    path, text = folder / site.file, site.text(state)
    if site.way == "link":
        # Each state has an old file of its own, and the link moves.
        target = folder / f"app/kept/{state.replace(' ', '_')}.rs"
        if not target.exists():
            write(target.parent, {target.name: text})
            os.utime(target, (1e9, 1e9))
        (folder / "staged").symlink_to(os.path.relpath(target, path.parent))
        os.replace(folder / "staged", path)
    elif how == "move":
        write(folder, {"staged": text})
        os.utime(folder / "staged", (1e9, 1e9))
        os.replace(folder / "staged", path)
    elif how == "undo":
        # It is edited, left for a moment, and then given its new text with the times that it had.
        times = path.stat()
        path.write_text(site.text("broken" if "good" in state else "good"))
        time.sleep(0.1)
        path.write_text(text)
        os.utime(path, ns=(times.st_atime_ns, times.st_mtime_ns))
    else:
        path.write_text(text)


class Truth:
    """Whether the project compiles, and whether its tests pass. The sources are formatted and free of lints."""

    def __init__(self, folder, sites):
        self._folder, self._sites, self._known = folder, sites, {}

    def of(self, states):
        key = tuple(states)
        if key not in self._known:
            with tempfile.TemporaryDirectory() as scratch:
                copy = Path(scratch, "copy")
                shutil.copytree(self._folder, copy, symlinks=True, ignore=shutil.ignore_patterns("target", ".git"))
                for site, state in zip(self._sites, states, strict=True):
                    (copy / site.file).write_text(site.text(state))
                compiles = self._passes(copy, "check", "--all-targets")
                self._known[key] = compiles, compiles and self._passes(copy, "test")
        return self._known[key]

    def _passes(self, copy, *words):
        return subprocess.run(["cargo", *words, "--workspace"], cwd=copy / "app", capture_output=True).returncode == 0


def try_project(folder, seed, changes, tally, *, ahead=False):
    chance = random.Random(seed)
    sites, root = make_project(folder, chance), folder / "app"
    states, truth = ["good"] * len(sites), Truth(folder, sites)
    assert truth.of(states) == (True, True), f"seed {seed} makes a project that does not start good"
    if chance.random() < 0.5:
        assert cli(root, "init", "--adopt", "--discipline").returncode == 0
    commit_all(root)
    with Host(root, *["--ahead"] * ahead, env={"RUST_AI_NATIVE_ANALYZER": "false"}) as host:
        for number in range(changes):
            bad = [index for index, state in enumerate(states) if "good" not in state]
            index = bad[0] if bad else chance.randrange(len(sites))
            states[index] = chance.choice(["good", "good", "also good"] if bad else ["wrong", "wrong", "broken"])
            site, how, during = sites[index], chance.choice(["edit", "move", "undo"]), chance.random() < 0.4
            arguments = {"changed": True} if chance.random() < 0.3 else {}
            if during:
                host.call("floor", wait_secs=0, **arguments)
                time.sleep(chance.random())
            change(folder, site, states[index], how)
            time.sleep(chance.choice([0, 0.2, 0.5, 1.5]) if ahead else 0)
            tally.changes += 1
            floor = _floor(host, arguments, site, tally)
            what = f"seed {seed}, change {number}: {site.way} made {states[index]} by {how}, during a run: {during}"
            for fault in _disagreements(host, floor, sites, states, index, truth, chance):
                tally.disagreements.append(f"{what}, {arguments}: {fault}")
            if any(file.read_text() != "mine" for file in root.glob("*/swapped.txt")):
                tally.disagreements.append(f"{what}: a test did not get to put its file back")


def _names_as_changed(floor, site):
    """Only a file that is no Rust source can change under a result that stands."""
    return not site.file.endswith(".rs") and os.path.basename(site.file) in " ".join(floor.data.get("remarks", ()))


def _floor(host, arguments, site, tally):
    floor = host.call("floor", **arguments)
    if floor.status == "red" and _names_as_changed(floor, site):
        tally.second_calls += 1
        floor = host.call("floor", **arguments)
    if floor.status == "red" and any("ran alone" in note for note in floor.data["notes"]):
        tally.second_calls += 1
        floor = host.call("floor", **arguments)
    return floor


def _disagreements(host, floor, sites, states, index, truth, chance):
    compiles, passes = truth.of(states)
    if floor.status != ("green" if passes else "red"):
        yield f"floor said {floor.text[:600]}"
    saved = host.call("tcg_validate", file=f"{sites[index].member}/src/lib.rs")
    if (saved.status == "green" and not saved.data.get("preexisting")) != compiles:
        yield f"validate said {saved.text[:600]}"
    drafted = [at for at, site in enumerate(sites) if site.file.startswith("app/") and site.file.endswith(".rs")]
    if compiles and drafted and set(states) == {"good"}:
        at, state = chance.choice(drafted), chance.choice(["wrong", "broken"])
        draft = host.call("tcg_validate", file=sites[at].file.removeprefix("app/"), content=sites[at].text(state))
        if draft.status != ("green" if truth.of([*states[:at], state, *states[at + 1 :]])[0] else "red"):
            yield f"validate of a {state} draft of {sites[at].file} said {draft.text[:600]}"


def main():
    parser = argparse.ArgumentParser(prog="scripts/differential", description=__doc__)
    parser.add_argument("--changes", type=int, default=300, help="Twenty to a project.")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--ahead", action="store_true", help="Have the server work ahead, and give it time to.")
    options, tally = parser.parse_args(), Tally()
    with tempfile.TemporaryDirectory() as scratch:
        os.environ |= {"RUST_AI_NATIVE_CACHE": f"{scratch}/cache", "CARGO_PROFILE_DEV_DEBUG": "false"}
        for seed in range(options.seed, options.seed + options.changes):
            if (left := options.changes - tally.changes) <= 0:
                break
            told = len(tally.disagreements)
            try_project(Path(scratch, str(seed)).resolve(), seed, min(left, 20), tally, ahead=options.ahead)
            print("\n".join([*tally.disagreements[told:], f"{tally.changes} changes so far"]), flush=True)
    print(f"{tally.changes} changes, {tally.second_calls} second call(s), {len(tally.disagreements)} disagreement(s)")
    return int(bool(tally.disagreements))


if __name__ == "__main__":
    sys.exit(main())

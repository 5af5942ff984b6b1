"""A small project that every tool can work on, and the faults that can be planted in it."""

import json
import os
import shutil

from support.programs import cli, commit_all
from support.projects import crate, manifest, tree, write

URI = "spec://app/design#one"
CELL = {"crate": ".", "cell": "sat", "seam": "Solver", "variant": "sat", "spec_uri": URI}
LIBRARY = f"""specmark::scope!("{URI}");

pub fn one() -> u8 {{
    1
}}

#[test]
fn is_one() {{
    std::thread::sleep(std::time::Duration::from_millis(100));
    assert_eq!(one(), 1);
}}
"""
FAULTY = {
    "unformatted": LIBRARY.replace("    1\n", "  1\n"),
    "failing": LIBRARY.replace("    1\n", "    2\n"),
    "linted": LIBRARY.replace("    1\n", "    return 1;\n"),
    "unsafe": LIBRARY.replace("    1\n", "    unsafe { *[1].as_ptr() }\n"),
    "moved": LIBRARY.replace("    1\n", "    let a = vec![1];\n    drop(a);\n    a[0]\n"),
}
DEBT = {"id": "DBT-1", "title": "Café", "severity": "P2", "disposition": "open", "tripwires": ["touch:src/**"]}
NO_DEBT = {"discipline/registry/debt.json": '{"schema": 1, "entries": []}'}
_AT = {"file": "src/lib.rs", "position": "3:8"}
CALLS = {
    **dict.fromkeys(["floor", "test_gate", "fast_loop", "cargo_check", "cargo_test", "init", "health"], {}),
    **dict.fromkeys(["conform_check", "conform_freeze", "specmap_check", "specmap_write"], {}),
    **dict.fromkeys(["tripwire", "ledger_render", "tidy", "untested"], {}),
    **dict.fromkeys(["tcg_validate", "tcg_scope", "outline"], {"file": "src/lib.rs"}),
    **dict.fromkeys(["tcg_type", "tcg_complete", "find_references"], _AT),
    "rename_preview": _AT | {"new_name": "uno"},
    "rename": _AT | {"new_name": "uno"},
    "expand_macro": _AT,
    "find_symbol": {"name": "one"},
    "trace_explain": {"target": URI, "prose": True},
    "codemod_add_cell": CELL,
    "tcg_bench": {"corpus": "corpus", "report": "report.json", "engine": "rustc"},
}
"""A sound call of each tool that works on a project."""
_FILES = {
    ".gitignore": "target\n",
    "Cargo.toml": manifest(extra="[lib]\ndoctest = false\n"),
    "src/lib.rs": LIBRARY,
    "spec/design.md": "# One {#one}\n\nThere is one.\n",
    "corpus/cases/a.json": json.dumps({"name": "clean", "file": "src/lib.rs", "expect": {}}, indent=1),
}
_SPECMARK = '[dependencies]\nspecmark = { path = "discipline/specmark" }\n'


def make(root):
    """Set up and committed, and green under every gate."""
    root = crate(root, _FILES)
    _succeed(root, "init", "--specmark", "--namespace", "app")
    policy = (root / "conform.toml").read_text().partition("\n[[rust.exempt]]")[0]
    write(root, {"conform.toml": policy.replace("gated = []", 'gated = ["app"]')})
    debt = json.loads((root / "discipline/registry/debt.json").read_text()) | {"entries": [DEBT]}
    write(root, {"Cargo.toml": _FILES["Cargo.toml"] + _SPECMARK, "discipline/registry/debt.json": json.dumps(debt)})
    _succeed(root, "conform", "freeze")
    _succeed(root, "ledger", "render")
    _succeed(root, "cargo", "check")  # Writes Cargo.lock.
    commit_all(root)
    return root


def restore(root, files):
    """Make the project's files those of `files`, touching only the ones that differ."""
    present = tree(root)
    for name in present.keys() - files.keys():
        os.unlink(root / name)
    write(root, {name: content for name, content in files.items() if present.get(name) != content})


def copy(root, destination):
    return shutil.copytree(root, destination, ignore=shutil.ignore_patterns("target")).resolve()


def _succeed(root, *arguments):
    done = cli(root, *arguments)
    assert done.returncode == 0, done.stdout + done.stderr

"""What makes us ask `cargo metadata` again, and what the code of a macro is taken to read."""

import pytest

from rust_ai_native.adapters.cargo.file_access import as_helper, as_macro_input, paths_spelled
from rust_ai_native.adapters.cargo.layout import read_layout
from support.projects import manifest, write

WORKSPACE = {
    "Cargo.toml": '[workspace]\nmembers = ["crates/*"]\n',
    ".cargo/config.toml": 'include = ["more.toml"]\n',
    "crates/a/Cargo.toml": manifest("a"),
    "crates/a/src/lib.rs": "",
    "crates/a/tests/old.rs": "",
}
SHAPING = [
    "crates/b/Cargo.toml",
    "crates/a/Cargo.toml",
    "crates/a/build.rs",
    "crates/a/src/main.rs",
    "crates/a/src/bin/tool/main.rs",
    "crates/a/tests/new.rs",
    ".cargo/more.toml",
    "rust-toolchain.toml",
]
ORDINARY = ["crates/a/src/lib.rs", "crates/a/src/module.rs", "crates/a/tests/old.rs", "crates/a/tests/data/a.json"]


@pytest.mark.parametrize("name", SHAPING + ORDINARY)
def test_only_what_shapes_the_workspace_changes_its_layout(tmp_path, name):
    before = read_layout(write(tmp_path, WORKSPACE), tmp_path, [])
    write(tmp_path, {name: manifest("b")})
    assert (read_layout(tmp_path, tmp_path, []) != before) == (name in SHAPING)


@pytest.mark.parametrize(
    ("code", "opens"),
    [
        ("use std::{env, fs as disk};", True),
        ("std::process::Command::new(tool)", True),
        ("folder.read_dir()", True),
        ('/// Like `std::fs::read`.\nconst A: &str = "fs";', False),
        ("quote!(clap::Command)", False),
    ],
)
def test_code_opens_files_only_if_it_names_a_way_to(code, opens):
    assert as_helper(code).opens_files == opens


def test_a_macro_is_given_the_paths_in_its_call_or_attribute():
    code = '#[derive(T)] #[template(path = "a.html")] struct A; fn f() { m!("$HOME_DIR/b"); write("out.log"); }'
    assert as_macro_input(code).paths == {"a.html", "/b"}


def test_a_path_with_a_placeholder_stands_for_its_folder():
    code = '/// read("../docs/a.txt")\nfn f() { format!("../cases/n{}.json", n); glob("data/*"); }'
    assert paths_spelled(code) == {"../docs/a.txt", "../cases/", ".json", "data/"}

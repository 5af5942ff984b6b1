"""What the code of a macro, and of its users, is taken to read."""

import pytest

from rust_ai_native.adapters.cargo.file_access import as_helper, as_macro_input, paths_spelled

pytestmark = pytest.mark.quick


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
    code += 'fn g() { assert!(has(".env")); }'
    assert as_macro_input(code).paths == {"a.html", "/b"}


def test_a_path_with_a_placeholder_stands_for_its_folder():
    code = '/// read("../docs/a.txt")\nfn f() { format!("../cases/n{}.json", n); glob("data/*"); }'
    assert paths_spelled(code) == {"../docs/a.txt", "../cases/", ".json", "data/"}
